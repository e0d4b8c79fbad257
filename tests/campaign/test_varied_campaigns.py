"""A dozen varied campaigns with the default model, each through two batches with a failure between them."""

import numpy as np
import pandas as pd
import pytest

import dal_wild as dw
from dal_wild.space.frames import to_points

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


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", CASES)
def test_new_runs_and_best_settings_are_allowed_and_no_run_is_asked_for_twice(name):
    arguments, wishes = CASES[name]
    campaign = dw.Campaign(["y", "z"], seed=3, **arguments)
    first = campaign.ask(12)
    told = results(first).astype({"y": object, "z": object})
    told.iloc[-1, told.columns.get_indexer(["y", "z"])] = "failed"
    campaign.tell(told)
    second = campaign.ask(3, **wishes)
    best = campaign.best(2, maximize="y")

    space = campaign.runs.space
    asked = pd.concat([first, second])
    assert len(asked) == 15
    assert not asked[~asked["picked_by"].str.endswith("repeat")].duplicated(campaign.runs.inputs).any()
    for settings in (asked, best):
        assert space.feasible.allow(to_points(space, settings)).all()
    for name, value in wishes.get("fix", {}).items():
        assert (second[name] == value).all()
    predicted = campaign.predict(best[campaign.runs.inputs])
    assert (predicted["y_low"] < predicted["y"]).all()
    np.testing.assert_allclose(predicted["y"], best["y"], atol=0.1 * (best["y_high"] - best["y_low"]).max())
