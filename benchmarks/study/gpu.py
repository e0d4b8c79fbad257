"""Time the `paper` preset on a GPU, compare the GPU with the CPU, and store the figures for the performance page.

    python -m benchmarks.study.gpu

It needs only what training needs: no Dask, Altair or nbdev.
"""

import json
from typing import Any

import numpy as np
import torch

import dal_wild as dw
from benchmarks import STORED
from benchmarks.study.cases import race
from dal_wild.benchmark.jobs import environment
from dal_wild.learner.presets import get_learner
from dal_wild.problems.registry import PAPER_PROBLEMS

ROWS = 1080  # the labels halfway through a run


def step_ms(name: str, device: str, steps: int) -> float:
    """The median of three warm fits, over their steps. A fit ends by reading its loss, so it waits for the GPU."""
    problem = dw.get_problem(name)
    x = problem.space.sample(ROWS, seed=0)
    y = problem(x)
    model = get_learner("paper", name).set_params(steps=steps, warm_steps=steps, device=device, random_state=0)
    model.fit(x, y)
    seconds, _ = race(3, fit=lambda: model.fit(x, y))
    return 1e3 * seconds["fit"] / steps


def agreement() -> dict[str, Any]:
    """One short training on each device from the same weights, and then every method's picks with that model."""
    damp = dw.get_problem("damp")
    x, pool = np.split(damp.space.sample(2760, seed=0), [200])
    y = damp(x)
    predictions = []  # the CPU's, then the GPU's
    picks = []
    for device in ("cpu", "cuda"):
        model = dw.Ensemble(steps=50, device=device, random_state=0).fit(x, y)
        predictions.append(model.predict(pool))
        given: dict[str, Any] = {"x": x, "y": y, "model": model, "space": damp.space, "seed": 0, "device": device}
        picks.append({name: set(dw.select(name, pool, 40, **given).tolist()) for name in dw.METHODS})
    shared = {name: len(picks[0][name] & picks[1][name]) for name in dw.METHODS}
    return {
        "largest_difference": float(np.abs(predictions[0] - predictions[1]).max() / y.std()),
        "shared_picks": shared,
    }


def laptop_seconds(device: str) -> float:
    """The time of one whole run with the `laptop` preset."""
    return sum(dw.run_al("robo", "gsxy", 64, seed=100, device=device).seconds.values())


if __name__ == "__main__":
    torch.set_num_threads(1)
    results = {
        "machine": environment("cuda"),
        "agreement": agreement(),
        "paper_step_ms": {name: step_ms(name, "cuda", 100) for name in PAPER_PROBLEMS},
        "laptop_run_seconds": {device: laptop_seconds(device) for device in ("cpu", "cuda")},
    }
    text = json.dumps(results, indent=1) + "\n"
    (STORED / "gpu.json").write_text(text)
    print(text)
