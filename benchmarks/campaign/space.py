"""The cost of drawing and snapping constrained points, and how reliably totals are found in small tables.

`python -m benchmarks.campaign.space` takes about a minute and writes space.json in stored/. Times are CPU seconds.
"""

import json
import time

import numpy as np
import pandas as pd

from benchmarks import STORED
from dal_wild.space.core import Space
from dal_wild.space.dependence import find_followers, find_totals

SIZES = (8192, 40_000)
TABLES = 1000


def mixture(count: int, at_most: int | None = None, **more: float) -> dict:
    "Parts from 0 to 100 that add up to 100, of which `at_most` are used."
    inputs = {f"p{i}": {"low": 0, "high": 100} | more for i in range(count)}
    constraints = [{"sum": list(inputs), "equals": 100}]
    if at_most:
        constraints.append({"nonzero": list(inputs), "at_most": at_most})
    return {"inputs": inputs, "constraints": constraints}


BALL = {f"x{i}": [-1, 1] for i in range(10)}
SPACES = {
    "no constraints, 10 inputs": {"inputs": BALL},
    "a ratio": {"inputs": {"power": [50, 400], "speed": [10, 200]}, "constraints": ["power / speed <= 3"]},
    "10 parts": mixture(10),
    "30 parts": mixture(30),
    "12 parts in steps of 5": mixture(12, step=5),
    "3 of 10 parts": mixture(10, at_most=3),
    "3 of 30 parts": mixture(30, at_most=3),
    "a ball, 2e-6 of its box": {"inputs": BALL, "constraints": [" + ".join(f"{x}^2" for x in BALL) + " <= 0.25"]},
}


def seconds(spec: dict, n: int) -> dict[str, float]:
    "The time to draw `n` points, and to snap them after a push of 5% of each range."
    rng = np.random.default_rng(0)
    start = time.process_time()
    space = Space.read(spec)
    x = space.sample(n, rng)
    drawn = time.process_time()
    snapped = space.feasible.snap(x + 0.05 * (space.high - space.low) * rng.normal(size=x.shape))
    done = time.process_time()
    assert space.feasible.runnable(x).all()
    assert space.feasible.runnable(snapped).all()
    return {"sample": round(drawn - start, 2), "snap": round(done - drawn, 2)}


def false_alarms() -> dict[str, int]:
    "How many tables of 3 to 15 rows and 2 to 10 independent, rounded columns seem to have a total or a follower."
    alarms = {"tables": TABLES, "totals": 0, "followers": 0}
    for seed in range(TABLES):
        rng = np.random.default_rng([1, seed])
        rows = rng.integers(3, 16)
        scales = rng.choice([1, 2, 10, 50, 100], rng.integers(2, 11))
        table = pd.DataFrame(rng.random((rows, len(scales))) * scales).round(int(rng.integers(3))).add_prefix("x")
        alarms["totals"] += bool(find_totals(table))
        table["category"] = rng.choice(list("abcd")[: rng.integers(2, 5)], rows)
        alarms["followers"] += bool(find_followers(table, ["category"]))
    return alarms


def share_found(rows: int, tables: int = 100) -> float:
    "How often exactly the right total is found: 2 to 6 fractions, rounded to 0.01, beside three other columns."
    found = 0
    for seed in range(tables):
        rng = np.random.default_rng([2, seed])
        parts = pd.DataFrame(rng.dirichlet(np.ones(rng.integers(2, 7)), rows)).add_prefix("p")
        table = parts.join(pd.DataFrame(rng.random((rows, 3)) * [1, 50, 100]).add_prefix("x")).round(2)
        found += [(names, total) for names, total, _ in find_totals(table)] == [(list(parts), 1)]
    return found / tables


if __name__ == "__main__":
    results = {
        "seconds": {name: {n: seconds(spec, n) for n in SIZES} for name, spec in SPACES.items()},
        "false alarms": false_alarms(),
        "share of totals found, by rows": {rows: share_found(rows) for rows in (4, 6, 12, 50)},
    }
    (STORED / "space.json").write_text(json.dumps(results, indent=1) + "\n")
