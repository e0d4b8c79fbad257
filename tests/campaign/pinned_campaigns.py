"""A dozen varied campaigns, with their picks, predictions and printed output.

pinned_campaigns.json holds what they gave, and test_pinned_campaigns.py compares the two, so that a change of structure
cannot alter behaviour unseen. The model is a Gaussian process with nothing to optimise, which gives the same picks on
any processor. After a deliberate change, say why in its commit, and:

    python tests/campaign/pinned_campaigns.py > tests/campaign/pinned_campaigns.json
"""

import json
import warnings

import numpy as np
import pandas as pd
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

import dal_wild as dw

MODEL = GaussianProcessRegressor(Matern(1.7, nu=2.5), alpha=1e-3, optimizer=None)
BOX = {"temp": (20, 90), "Time": (1, 8), "conc": dw.Real(0.01, 10, log=True)}
KINDS = {
    "speed": {"low": 100, "high": 900, "step": 50},
    "blades": dw.Integer(2, 9),
    "plate": dw.Levels([1, 1.5, 3]),
    "alloy": ["steel", "brass", "zinc"],
    "angle": (0, 20),
}
PARTS = dict.fromkeys(("sand", "lime", "ash", "water"), (0, 70))
MASSES = {"input": "alloy", "values": {"steel": 7.8, "brass": 8.5, "zinc": 7.1}}


def table(n, seed):
    """Runs of a user's own, from which a space is inferred."""
    rng = np.random.default_rng(seed)
    a = rng.integers(10, 60, n)
    columns = {"a": a, "b": 100 - a, "dose": rng.uniform(1, 3, n).round(2), "base": rng.choice(["K", "Na", "Li"], n)}
    return pd.DataFrame(columns)


def results(runs):
    """Two smooth functions of whatever columns the runs have."""
    settings = runs.drop(columns=["y", "z", "picked_by"], errors="ignore").dropna(axis=1)
    numbers = [
        column.map(lambda cell: ord(cell[0]) % 7 if isinstance(cell, str) else np.log1p(cell)).to_numpy(float)
        for _, column in sorted(settings.items())
    ]
    phase = sum(values / (1 + place) for place, values in enumerate(numbers))
    return runs.assign(y=np.sin(phase).round(4), z=(phase + np.cos(numbers[0])).round(4))


# Each campaign's arguments, and those of its `ask`.
CASES = {
    "box": ({"space": BOX}, {}),
    "box, with a goal": ({"space": BOX}, {"maximize": "y", "where": ["z <= 5", "temp * Time < 400"]}),
    "every kind of input": ({"space": KINDS}, {"fix": {"blades": 4}}),
    "a Sobol sequence": ({"space": KINDS, "method": "sobol"}, {}),
    "a small grid": ({"space": {"a": dw.Integer(1, 6), "b": ["x", "y", "w"], "c": dw.Levels([1, 2, 5])}}, {}),
    "a mixture": ({"space": {"inputs": PARTS, "constraints": ["sand + lime + ash + water == 100"]}}, {"minimize": "z"}),
    "two ingredients": (
        {"space": {"inputs": PARTS, "constraints": [{"nonzero": ["sand", "lime", "ash"], "at_most": 2}]}},
        {},
    ),
    "a column that follows": (
        {"space": {"inputs": KINDS, "follows": {"mass": MASSES}, "constraints": ["mass * plate <= 22"]}},
        {"match": {"y": 0.2}},
    ),
    "one value a batch": ({"space": {"inputs": BOX | {"oven": {"low": 50, "high": 80, "per_batch": True}}}}, {}),
    "an inferred space": ({"data": results(table(24, 0))}, {"maximize": "y"}),
    "old runs outside the space": (
        {"data": results(table(24, 1)), "space": {"a": (20, 40), "dose": (1.5, 2), "base": ["K", "Cs"]}},
        {},
    ),
    "a pool": ({"data": results(table(14, 2)), "pool": table(150, 3), "method": "gsxy"}, {}),
}


def text(frame):
    return frame.to_csv(index=False, float_format="%.4g").splitlines()


def summary(arguments, wishes):
    """The campaign's description, two batches with a failure between them, its predictions and its best settings."""
    campaign = dw.Campaign(["y", "z"], model=MODEL, seed=3, **arguments)
    first = campaign.ask(12)
    told = results(first).astype({"y": object, "z": object})
    told.iloc[-1, told.columns.get_indexer(["y", "z"])] = "failed"
    campaign.tell(told)
    second = campaign.ask(3, **wishes)
    return {
        "description": campaign.describe().splitlines(),
        "first": text(first),
        "second": text(second),
        "predictions": text(campaign.predict(second)[["y", "z", "warning"]]),
        "best": text(campaign.best(2, maximize="y").iloc[:, :4]),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps({name: summary(*case) for name, case in CASES.items()}, indent=1))
