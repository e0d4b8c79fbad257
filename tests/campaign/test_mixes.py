"""Every command works, without a warning, on seeded mixes of features. `MIXES=200 pytest …` tries more."""

import os
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge

import dal_wild as dw
from dal_wild.space.frames import to_frame, to_points

pytestmark = pytest.mark.filterwarnings("error")

LIGANDS = {"L1": [1.0, 5.0], "L2": [2.0, 3.0], "L3": [4.0, 4.0]}
INPUTS = {
    "branch": {"cure": {"categories": ["uv", "oven"]}, "dose": {"low": 1, "high": 5, "when": "cure == 'uv'"}},
    "per batch": {"oven": {"low": 50, "high": 80, "step": 10, "per_batch": True}},
    "scatter": {"wall": {"low": 1, "high": 40, "log": True, "scatter": 0.5}},
    "periodic": {"heading": {"low": 0, "high": 360, "periodic": True}},
    "descriptors": {"ligand": {"categories": list(LIGANDS), "descriptors": {"names": ["u", "v"], "values": LIGANDS}}},
    "sources": {"mesh": {"categories": ["coarse", "fine"], "real": "fine", "cost": {"coarse": 1, "fine": 3}}},
}
OTHERS = [
    "constraint",
    "pool",
    "spectrum",
    "own model",
    "tiny",
    "constant",
    "failures",
    "gaps",
    "limits",
    "typo",
    "repeats",
]
GOALS = [
    {"maximize": "y"},
    {"minimize": "z", "where": ["y >= 1", "price <= 2.5"]},
    {"maximize": "y", "minimize": ["z", "price"]},
    {"match": {"y": 1.2}, "maximize": "b", "where": "ratio <= 5"},
    {"minimize": "a", "where": "y > 1000"},
    {"maximize": "ratio", "minimize": "a", "where": "y > 1000"},
    {"minimize": "price"},
]


@dataclass
class Mix:
    """A campaign with some of the features."""

    seed: int
    features: set[str] = field(init=False)

    def __post_init__(self):
        self.rng = np.random.default_rng(self.seed)
        self.features = {name for name in (*INPUTS, *OTHERS) if self.rng.random() < 0.3}
        inputs = {"a": [0, 1], "b": [0, 1]}
        for name in sorted(self.features & INPUTS.keys()):
            inputs |= INPUTS[name]
        self.spec = {"inputs": inputs, "constraints": ["a + b <= 1.5"] * ("constraint" in self.features)}
        self.space = dw.Space.read(self.spec)

    def settings(self, n):
        return to_frame(self.space, self.space.sample(n, self.rng))

    def results(self, run):
        y = 1 + np.sin(3 * run["a"]) * run["b"] + 0.02 * self.rng.normal()
        curve = {f"R_{i}": np.cos(i * run["a"] / 9) for i in range(18 * ("spectrum" in self.features))}
        return {"y": y, "z": 2.0 if "constant" in self.features else 1 + run["a"] ** 2, **curve}

    def table(self, fewest):
        runs = self.settings(fewest if "tiny" in self.features else 18)
        runs = pd.concat([runs, runs[: 3 * ("repeats" in self.features)], self.settings(4)], ignore_index=True)
        runs = runs.join(runs.apply(self.results, axis=1, result_type="expand").astype(object))
        spare, changes = runs.index[-4:], {"failures": "failed", "gaps": None, "limits": ">1.1", "typo": 55.0}
        for row, (feature, cell) in zip(spare, changes.items(), strict=True):
            runs.loc[row, runs.columns[self.space.dim :] if feature == "failures" else "y"] = cell
        return runs.drop([row for row, feature in zip(spare, changes, strict=True) if feature not in self.features])

    def campaign(self):
        model = [Ridge(), ExtraTreesRegressor(4)][self.seed % 2] if "own model" in self.features else None
        runs, pool = self.table(5 if model is None else 10), self.settings(300) if "pool" in self.features else None
        space = self.spec | {"derived": {"price": "2 * a + b", "ratio": "y / z"}}
        return dw.Campaign(list(runs)[self.space.dim :], space, data=runs, pool=pool, model=model)

    def check(self, found, is_batch=False):
        assert len(found) and not found.duplicated(self.space.names).any()
        assert self.space.feasible.allow(to_points(self.space, found)).all()
        if "branch" in self.features:
            assert found["dose"].isna().equals(found["cure"] == "oven")
        if is_batch and "per batch" in self.features:
            assert found["oven"].nunique() == 1


@pytest.mark.parametrize("seed", range(int(os.environ.get("MIXES", 10))))
def test_every_command_survives(seed, tmp_path):
    mix, goal = Mix(seed), GOALS[seed % len(GOALS)]
    print(sorted(mix.features), goal)
    campaign, designs = mix.campaign(), mix.settings(3)
    found = campaign.predict(designs, where=goal.get("where", "y <= 1.2"))
    for name in ("y", "z", "ratio", "chance"):
        assert np.isfinite(found[name]).all() and (found[f"{name}_low"] <= found[f"{name}_high"]).all()
    best = campaign.find_best(2, None, **goal)
    mix.check(best.table)
    if "where" in goal or "chance" in best.table:  # the column is left out if no run can miss
        assert best.table["chance"].between(0, 1).all()
    assert "nan" not in f"{best} {campaign.status(trend=seed % 3 == 0, **goal)}"
    for wishes in ({}, goal, {"around": designs[:1], "where": "y <= 1.2"}):
        mix.check(batch := campaign.ask(2, **wishes), is_batch=True)
        assert len(batch) == 2
    campaign.save(tmp_path / "c.json")
    loaded = dw.Campaign.load(tmp_path / "c.json", model=campaign.model)
    pd.testing.assert_frame_equal(loaded.predict(designs), campaign.predict(designs))
    budget = 6 * 3 + 3 if "sources" in mix.features else 6 + 1
    assert len(loaded.run(mix.results, budget, k=7, **goal)) > len(campaign.data)
