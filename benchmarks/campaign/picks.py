"""A campaign's picks on real tables, its way around failures, and its speed. Its accuracy is in wild/run.py."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import dal_wild as dw
from benchmarks.wild.functions import Function
from benchmarks.wild.tables import real_tables

REPLAY_SEEDS = 5
FAILURE_SEEDS = 3


def replay() -> dict[str, Any]:
    """The default method against `random` on a table's own rows: a start of 40 rows and three batches of 40."""
    rows = []
    for name in ("airfoil", "building energy"):
        table = real_tables()[name]
        curves = dw.replay_table(table.frame, table.targets, seeds=range(REPLAY_SEEDS), steps=3, k=40)
        summary = dw.summarize(curves).query("method != 'random'")
        rows += summary.filter(regex="method|nauc|error_ratio").assign(table=name).to_dict("records")
    return {"rows": rows, "seeds": REPLAY_SEEDS}


def failures() -> dict[str, Any]:
    """The share of each of five batches of 20 that fails, when `robo` fails in a fifth of its space."""
    robo = dw.get_problem("robo")

    def simulator(run: pd.Series) -> Any:
        if run["base"] > 0.2 and run["angle_1"] > 0:
            raise RuntimeError("The arm hit the ceiling.")
        return robo([run])[0]

    shares = []
    for seed in range(FAILURE_SEEDS):
        campaign = dw.Campaign(["reach", "height"], robo.space, seed=seed)
        with tempfile.TemporaryDirectory() as folder:
            runs = campaign.run(simulator, budget=100, k=20, path=f"{folder}/campaign.json")
        failed = (runs["reach"] == "failed").to_numpy()
        shares.append(failed.reshape(5, 20).mean(axis=1))
    return {"by_batch": np.mean(shares, axis=0).tolist(), "seeds": FAILURE_SEEDS}


def ask(runs: int) -> dict[str, Any]:
    """The first `ask(10)` of a process, which has to fit the model, after random runs of a function of 8 inputs."""
    function = Function("Borehole", 8)
    points = np.random.default_rng(0).random((runs, function.dim))
    campaign = dw.Campaign("flow", function.bounds, data=function.frame(points).assign(flow=function.truth(points)))
    began = time.perf_counter()
    campaign.ask(10)
    return {"seconds": time.perf_counter() - began}


CAMPAIGNS: dict[str, Callable[[], dict[str, Any]]] = {"campaign/replay": replay, "campaign/failures": failures}
ASKS: dict[str, Callable[[], dict[str, Any]]] = {f"ask/{runs}": partial(ask, runs) for runs in (100, 2000, 20_000)}
