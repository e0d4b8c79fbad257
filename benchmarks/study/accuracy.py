"""Whether the `laptop` learner's speed costs accuracy. Nothing here is timed."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import dal_wild as dw
from dal_wild.learner.presets import get_learner
from dal_wild.problems.registry import PAPER_PROBLEMS


def longer_training() -> dict[str, Any]:
    """`gsx` and `qbc` at γ = 64 beside `random`, with the preset's training and with four times as much."""
    rows = []
    for problem in ("sine", "robo"):
        for factor in (1, 4):
            learner = get_learner("laptop", problem)
            learner.set_params(steps=factor * learner.steps, warm_steps=factor * learner.warm_steps)
            curves = [
                dw.run_al(problem, method, 64, seed, preset=learner).curve.assign(method=method, seed=seed)
                for seed in (0, 1, 2)
                for method in ("random", "gsx", "qbc")
            ]
            summary = dw.summarize(pd.concat(curves).assign(problem=problem, gamma=64))
            rows += summary[["problem", "method", "nauc", "error_ratio"]].assign(factor=factor).to_dict("records")
    return {"rows": rows}


def train_and_test() -> dict[str, Any]:
    """Test error over training error, with 480 and with 2,080 random labels."""
    rows = []
    for problem in PAPER_PROBLEMS:
        for steps in (10, 50):
            run = dw.run_al(problem, "random", steps=steps)
            training_error = np.mean((run.model.predict(run.x) - run.y) ** 2)
            ratio = run.curve["mse"].iloc[-1] / training_error
            rows.append({"problem": problem, "labels": len(run.x), "ratio": ratio})
    return {"rows": rows}


CHECKS: dict[str, Callable[[], dict[str, Any]]] = {
    "accuracy/longer_training": longer_training,
    "accuracy/train_and_test": train_and_test,
}
