"""What each part of `auto` buys, and how it fares away from the study's conditions. Nothing here is timed."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from itertools import product
from multiprocessing import get_context
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

import dal_wild as dw
from dal_wild.checks import Array
from dal_wild.methods.auto import Auto
from dal_wild.problems.registry import PAPER_PROBLEMS

N_TEST = 4000


def friedman(x: Array) -> Array:
    """Friedman's first function, which uses five of its ten inputs."""
    u = (x.T + 1) / 2
    return 10 * np.sin(np.pi * u[0] * u[1]) + 20 * (u[2] - 0.5) ** 2 + 10 * u[3] + 5 * u[4]


def peaks(x: Array) -> Array:
    """Two Gaussian bumps, each in four of the six inputs."""
    tall = np.exp(-3 * ((x[:, :4] - 0.3) ** 2).sum(axis=1))
    low = 0.5 * np.exp(-2 * ((x[:, 2:] + 0.4) ** 2).sum(axis=1))
    return tall + low


def cliff(x: Array) -> Array:
    """A slope, with a jump across a curved surface."""
    above = x[:, 0] + 0.5 * np.sin(3 * x[:, 1]) > x[:, 2] ** 2
    return above + 0.3 * x[:, 1]


def waves(x: Array) -> Array:
    """Three mixtures of twelve plane waves, in twenty inputs that matter less and less."""
    rng = np.random.default_rng(5)
    frequencies = rng.normal(size=(20, 12)) * np.linspace(0.9, 0.1, 20)[:, None]
    mixtures = rng.normal(size=(12, 3))
    return np.sin(x @ frequencies + np.arange(12)) @ mixtures


# Functions that are not in the study, each with its number of inputs.
OWN = {"friedman": (friedman, 10), "peaks": (peaks, 6), "cliff": (cliff, 3), "waves": (waves, 20)}


@dataclass(frozen=True)
class Condition:
    """A change to the study's protocol. Noise is a share of each output's spread, and never touches the test set."""

    noise: float = 0
    noisy_share: float = 1  # of the first input's range
    extra_inputs: int = 0
    k: int = 40
    steps: int = 20

    def problem(self, name: str, seed: int) -> dw.Problem:
        """The problem of that name, under this condition."""
        if name in OWN:
            function, inputs = OWN[name]
            clean = dw.Problem(name, function, {f"x{i}": (-1, 1) for i in range(inputs)})
        else:
            clean = dw.get_problem(name)
        spread = clean(clean.space.sample(500, seed=0)).std(axis=0) if self.noise else 0
        rng = np.random.default_rng(seed)

        def oracle(x: Array) -> Array:
            x = x[:, : clean.dim_x]
            y = clean(x)
            if not self.noise or len(x) == N_TEST:  # the test set is known by its size
                return y
            noisy = clean.space.encode(x)[:, :1] >= 1 - 2 * self.noisy_share
            return y + self.noise * spread * noisy * rng.normal(size=y.shape)

        return dw.Problem(name, oracle, clean.space.inputs | {f"unused{i}": (0, 1) for i in range(self.extra_inputs)})


CONDITIONS = {
    "noise of 10%": (Condition(noise=0.1), PAPER_PROBLEMS),
    "ten irrelevant inputs": (Condition(extra_inputs=10), PAPER_PROBLEMS),
    "k = 5": (Condition(k=5, steps=30), PAPER_PROBLEMS),
    "k = 200": (Condition(k=200, steps=6), PAPER_PROBLEMS),
    "other functions": (Condition(), tuple(OWN)),
    "noise of 50%": (Condition(noise=0.5), ("robo", "friedman")),
    "noise of 50% in a quarter of the space": (Condition(noise=0.5, noisy_share=0.25), ("robo", "friedman")),
}
AUTO = dw.METHODS["auto"]
ABLATIONS = {
    "without the shared error": replace(AUTO, pick=Auto(shared=0)),
    "without disagreement in the error's size": replace(AUTO, pick=Auto(disagreement=0)),
    "with a uniform shortlist": replace(AUTO, pick=Auto(focus=0)),
    "without the noise guard": replace(AUTO, pick=Auto(ridge=0)),
    "without conditioning on the batch": replace(AUTO, pick=Auto(noise=1e6)),
} | {
    f"with a pool of {n:,}": replace(AUTO, own_pool=lambda request, n=n: request.space.sample(n, request.rng))
    for n in (80, 640, 40_000)
}


def curve(condition: Condition, name: str, method: str, seed: int) -> pd.DataFrame:
    chosen = ABLATIONS.get(method, method)
    problem = condition.problem(name, seed)
    run = dw.run_al(problem, chosen, None, seed, condition.steps, "laptop", k=condition.k, n_test=N_TEST)
    return run.curve.assign(problem=name, method=method, gamma=np.nan, seed=seed)


def curves(condition: Condition, *grid: Iterable[Any]) -> pd.DataFrame:
    """A run for each problem, method and seed, on all cores."""
    cases = list(product([condition], *grid))
    with patch.dict(os.environ, OMP_NUM_THREADS="1"), ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        return pd.concat(pool.map(curve, *zip(*cases, strict=True)), ignore_index=True)


def scores(results: pd.DataFrame) -> dict[str, Any]:
    """Each method's scores against `random`: on each problem, and overall."""

    def records(table: pd.DataFrame) -> list[dict[str, Any]]:
        kept = table.query("method != 'random'").filter(regex="^(problem|method|nauc|error_ratio)")
        return kept.round(4).to_dict("records")

    return {"rows": records(dw.summarize(results)), "overall": records(dw.rank(results, alone=True))}


def robustness(name: str) -> dict[str, Any]:
    """`auto` beside `random` on five seeds, under one of the `CONDITIONS`."""
    condition, problems = CONDITIONS[name]
    results = curves(condition, problems, ["random", "auto"], range(5))
    return scores(results) | {"k": condition.k, "steps": condition.steps}


def ablation() -> dict[str, Any]:
    """20 steps on three seeds, beside the shipped runs of `auto` and `random`."""
    shipped = dw.load_results().query("method in ['random', 'auto'] and seed < 3 and step <= 20")
    ablated = curves(Condition(), PAPER_PROBLEMS, ABLATIONS, range(3))
    return scores(pd.concat([shipped[ablated.columns], ablated], ignore_index=True))


def ceiling() -> dict[str, Any]:
    """The step at which a learner with 10,000 random labels from the start reaches `random`'s final error."""
    final = dw.load_results().query("method == 'random' and step == 50").groupby("problem")["mse"].mean()
    steps = {}
    for name in ("sine", "robo", "hydr"):
        runs = [dw.run_al(name, "random", None, seed, 35, k=1, n_start=10_000) for seed in range(5)]
        reached = np.mean([run.curve["mse"] for run in runs], axis=0) <= final[name]
        steps[name] = int(reached.argmax()) if reached.any() else None
    return {"steps": steps}


AUTO_CHECKS: dict[str, Callable[[], dict[str, Any]]] = {"auto/ablation": ablation, "auto/ceiling": ceiling} | {
    f"auto/robustness/{name}": lambda name=name: robustness(name) for name in CONDITIONS
}
