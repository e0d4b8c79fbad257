"""How well a campaign finds an optimum, beside BoTorch's default model with qLogNEI.

python -m benchmarks.campaign.goals ours              # or botorch; each does only what goals.json lacks
python -m benchmarks.campaign.goals ours --develop    # the development functions, printed and not stored
"""

import json
import warnings
from argparse import ArgumentParser
from typing import Any

import numpy as np
import pandas as pd
import torch
from botorch import test_functions as functions
from botorch.acquisition import qLogNoisyExpectedImprovement
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from botorch.optim import optimize_acqf
from botorch.sampling import SobolQMCNormalSampler
from filelock import FileLock
from gpytorch.mlls import ExactMarginalLogLikelihood
from scipy.stats import qmc

import dal_wild as dw
from benchmarks import STORED

RESULTS = STORED / "goals.json"
BUDGET, BATCH = 80, 10
NOISE = 0.1  # of the function's spread
SEEDS = (0, 1)
DEVELOPMENT_SEEDS = (100,)


class Task:
    """A function to minimise over the unit cube, with its values in units of its spread."""

    def __init__(self, function: Any, noisy: bool = False) -> None:
        self.function = function
        self.dim = function.dim
        self.noise = NOISE if noisy else 0.0
        self.name = f"{type(function).__name__} {self.dim}D" + (", noisy" if noisy else "")
        self.spread = 1.0
        self.spread = float(self(qmc.Sobol(self.dim, seed=0).random(4096)).std())
        sign = 1 if function.is_minimization_problem else -1
        self.lowest = sign * function.optimal_value / self.spread

    def __call__(self, u: np.ndarray) -> np.ndarray:
        low, high = self.function.bounds
        values = self.function.evaluate_true((low + torch.tensor(u) * (high - low)).clamp(low, high)).numpy()
        return (values if self.function.is_minimization_problem else -values) / self.spread

    def measure(self, u: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self(u) + self.noise * rng.normal(size=len(u))


DEVELOPMENT = [
    Task(functions.Branin()),
    Task(functions.Hartmann(3)),
    Task(functions.Rosenbrock(4)),
    Task(functions.StyblinskiTang(5)),
    Task(functions.Ackley(6, bounds=[(-5, 10)] * 6)),
    Task(functions.Branin(), noisy=True),
]
HELD_OUT = [
    Task(functions.Beale()),
    Task(functions.SixHumpCamel()),
    Task(functions.HolderTable()),
    Task(functions.DixonPrice(4)),
    Task(functions.Levy(4)),
    Task(functions.Shekel()),
    Task(functions.Michalewicz(5)),
    Task(functions.Hartmann(6)),
    Task(functions.EggHolder(), noisy=True),
    Task(functions.Cosine8(), noisy=True),
]


def ours(task: Task, u: np.ndarray, y: np.ndarray, rng: np.random.Generator, seed: int) -> dict[str, Any]:
    """A campaign with `minimize`. At 40 and 80 runs, also whether the first row of `best` holds its promise."""
    names = [f"x{i}" for i in range(task.dim)]
    campaign = dw.Campaign(
        "y", dict.fromkeys(names, (0, 1)), data=pd.DataFrame(u, columns=names).assign(y=y), seed=seed
    )
    kept = []
    while len(campaign.data) < BUDGET:
        batch = campaign.ask(BATCH, minimize="y")
        campaign.tell(batch.assign(y=task.measure(batch[names].to_numpy(float), rng)))
        if len(campaign.data) in (BUDGET // 2, BUDGET):
            first = campaign.best(minimize="y")[:1]
            truth = task(first[names].to_numpy(float))[0]
            kept.append(bool(first["y_low"].iloc[0] <= truth <= first["y_high"].iloc[0]))
    return {"points": campaign.data[names].to_numpy(float), "inside_interval": kept}


def botorch(task: Task, u: np.ndarray, y: np.ndarray, rng: np.random.Generator, seed: int) -> dict[str, Any]:
    """`SingleTaskGP` and qLogNEI with 128 draws, optimised one point at a time from the 4 best of 256 starts."""
    torch.manual_seed(seed)
    bounds = torch.tensor([[0.0] * task.dim, [1.0] * task.dim], dtype=torch.float64)
    while len(u) < BUDGET:
        model = SingleTaskGP(torch.tensor(u), -torch.tensor(y)[:, None])
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        acquisition = qLogNoisyExpectedImprovement(model, torch.tensor(u), SobolQMCNormalSampler(torch.Size([128])))
        options = {"maxiter": 50, "sample_around_best": True}
        new = optimize_acqf(
            acquisition, bounds, BATCH, 4, 256, options, sequential=True, retry_on_optimization_warning=False
        )[0].numpy()
        u, y = np.vstack([u, new]), np.concatenate([y, task.measure(new, rng)])
    return {"points": u}


TOOLS = {"ours": ours, "botorch": botorch}


def measure(tool: str, task: Task, seed: int) -> dict[str, Any]:
    """One campaign, from a start that both tools share. Regret is its best run's true value less the optimum."""
    rng = np.random.default_rng(seed)
    start = qmc.Sobol(task.dim, seed=seed).random(16)[:BATCH]
    found = TOOLS[tool](task, start, task.measure(start, rng), rng, seed)
    regret = np.minimum.accumulate(task(found.pop("points")))[BATCH - 1 :: BATCH] - task.lowest
    return {"tool": tool, "function": task.name, "seed": seed, "regret": [float(f"{r:.4g}") for r in regret]} | found


def stored() -> list[dict[str, Any]]:
    return json.loads(RESULTS.read_text()) if RESULTS.exists() else []


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("tool", choices=TOOLS)
    parser.add_argument("--develop", action="store_true")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    for seed in DEVELOPMENT_SEEDS if args.develop else SEEDS:
        for task in DEVELOPMENT if args.develop else HELD_OUT:
            if args.develop:
                print(measure(args.tool, task, seed), flush=True)
            elif (args.tool, task.name, seed) not in [(row["tool"], row["function"], row["seed"]) for row in stored()]:
                row = measure(args.tool, task, seed)
                with FileLock(RESULTS.with_suffix(".lock")):
                    RESULTS.write_text("[\n" + ",\n".join(map(json.dumps, [*stored(), row])) + "\n]\n")


if __name__ == "__main__":
    main()
