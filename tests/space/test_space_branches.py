"""Inputs that apply only sometimes, and periodic ones, from the file to the picks."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import dal_wild as dw
from dal_wild.cli.main import main
from dal_wild.space.core import Space
from dal_wild.space.dependence import find_branches
from dal_wild.space.frames import to_frame

CURES = {
    "cure": ["oven", "uv"],
    "oven_temp": {"low": 80, "high": 160, "integer": True, "when": "cure == 'oven'"},
    "uv_dose": {"low": 10, "high": 50, "log": True, "when": "cure == 'uv'"},
    "minutes": [5, 60],
}


def cured(n=24, absent=np.nan, seed=0):
    rng = np.random.default_rng(seed)
    in_oven = np.arange(n) % 2 == 0
    temp, dose, minutes = rng.integers(80, 161, n), rng.integers(10, 51, n), rng.integers(5, 61, n)
    columns = {
        "cure": np.where(in_oven, "oven", "uv"),
        "oven_temp": np.where(in_oven, temp, absent),
        "uv_dose": np.where(in_oven, absent, dose),
        "minutes": minutes,
    }
    return pd.DataFrame(columns).assign(hardness=np.where(in_oven, temp / 5, dose) + minutes / 10)


def assert_one_cure_each(runs, absent=np.nan):
    in_oven = runs["cure"] == "oven"
    np.testing.assert_array_equal(runs["uv_dose"][in_oven].astype(float), np.full(in_oven.sum(), absent))
    np.testing.assert_array_equal(runs["oven_temp"][~in_oven].astype(float), np.full((~in_oven).sum(), absent))
    assert runs["oven_temp"][in_oven].between(80, 160).all()
    assert runs["uv_dose"][~in_oven].between(10, 50).all()


@pytest.mark.parametrize("absent", [np.nan, 0])
def test_a_table_shows_where_its_inputs_apply(absent, tmp_path):
    table, new = tmp_path / "runs.csv", tmp_path / "new.csv"
    cured(absent=absent).to_csv(table, index=False)
    main(["suggest", str(table), "--target", "hardness", "-k", "10", "-o", str(new)])
    suggested = pd.read_csv(new)
    assert set(suggested["cure"]) == {"oven", "uv"}
    assert_one_cure_each(suggested, absent)


def test_a_stray_gap_is_named():
    runs = cured()
    runs.loc[1, "oven_temp"], runs.loc[4, "oven_temp"] = 100, np.nan
    with pytest.warns(UserWarning, match="oven_temp was not recorded"):
        assert "oven_temp" not in dw.Campaign("hardness", data=runs).runs.space.branches
    with pytest.warns(UserWarning, match="row 4: oven_temp was not recorded"):
        dw.Campaign("hardness", CURES, data=runs)


def test_a_batch_of_one_branch_does_not_make_the_others_input_a_result():
    campaign = dw.Campaign("hardness", data=cured(), method="random")
    campaign.ask(6, fix={"cure": "oven"})
    assert "when cure == 'uv'" in dw.Campaign("hardness", data=campaign.data).describe()


def test_independent_columns_seldom_look_like_branches():
    rng = np.random.default_rng(0)
    tables = [pd.DataFrame({"a": rng.choice(list("xyz"), 9), "b": rng.choice([0, 0, 1, 2], 9)}) for _ in range(200)]
    assert sum(bool(find_branches(table)) for table in tables) <= 4


def test_optunas_conditional_parameters_are_inferred():
    rng = np.random.default_rng(0)
    layers, is_sgd = np.tile([1, 2, 3], 8), np.arange(24) % 2 == 0
    trials = pd.DataFrame({"params_layers": layers, "params_optimiser": np.where(is_sgd, "sgd", "adam")})
    trials["params_width_2"] = np.where(layers >= 2, rng.integers(8, 200, 24), np.nan)
    trials["params_schedule"] = np.where(is_sgd, rng.choice(["step", "cosine"], 24), None)
    new = dw.Campaign("value", data=trials.assign(value=rng.normal(size=24)), method="random").ask(20)
    assert (new["params_width_2"].isna() == (new["params_layers"] == 1)).all()
    assert ((new["params_schedule"] == "none") == (new["params_optimiser"] == "adam")).all()


@pytest.fixture(scope="module")
def campaign():
    return dw.Campaign("hardness", CURES, data=cured())


def test_the_model_pays_no_attention_to_an_input_that_does_not_apply(campaign):
    designs = pd.DataFrame({"cure": "oven", "oven_temp": 120, "uv_dose": [None, 0, 15, 900], "minutes": 30})
    predicted = campaign.predict(designs)
    assert predicted["hardness"].nunique() == 1
    assert predicted["hardness"][0] == pytest.approx(27, abs=0.5)
    assert (predicted["warning"] == "").all()


def test_goals_keep_to_the_branches(campaign):
    best = campaign.best(3, maximize="hardness")
    assert_one_cure_each(best)
    assert best["uv_dose"].iloc[0] > 45
    mild = campaign.best(1, maximize="hardness", where="uv_dose <= 15")
    assert mild["cure"].item() == "oven"
    assert campaign.best(1, maximize="hardness", where="uv_dose + hardness <= 45")["cure"].item() == "oven"


def test_a_campaign_is_run_saved_and_told(tmp_path):
    def simulate(run):
        assert pd.isna(run["uv_dose"]) == (run["cure"] == "oven")
        return run["oven_temp"] / 5 if run["cure"] == "oven" else run["uv_dose"]

    campaign = dw.Campaign("hardness", CURES, method="gsx")
    assert_one_cure_each(campaign.run(simulate, 6, k=3, path=tmp_path / "c.json"))
    asked = campaign.ask(4)
    campaign.save()
    again = dw.Campaign.load(tmp_path / "c.json")
    asked.assign(hardness=1.0).to_csv(tmp_path / "told.csv", index=False)
    again.tell(tmp_path / "told.csv")
    assert again.data["hardness"].map(float).notna().tolist() == [True] * 10


def test_a_pool_may_have_both_branches():
    pool = cured(60, seed=1).drop(columns="hardness")
    assert_one_cure_each(dw.Campaign("hardness", data=cured(), pool=pool, method="gsx").ask(8))


def test_constraints_count_an_absent_input_as_zero():
    wax = {"low": 5, "high": 15, "when": "finish == 'matt'"}
    inputs = {"finish": ["gloss", "matt"], "filler": [0, 60], "resin": [30, 90], "wax": wax}
    space = Space.read({"inputs": inputs, "constraints": ["resin + filler + wax == 100"]})
    anywhere = Space.read(inputs).sample(100, 1)
    for x in (space.sample(200, 0), space.feasible.snap(anywhere)):
        runs = to_frame(space, x)
        np.testing.assert_allclose(runs[["filler", "resin", "wax"]].sum(axis=1), 100)
        assert (runs["wax"].between(5, 15) == (runs["finish"] == "matt")).all()
        assert 0.4 < runs["wax"].isna().mean() < 0.6
        assert space.feasible.runnable(x).all()
    closed = Space.read({"inputs": inputs, "constraints": ["wax >= 7"]})
    assert set(to_frame(closed, closed.sample(5, 0))["finish"]) == {"matt"}


def test_a_nested_grid_is_listed_as_brute_force_lists_it():
    inputs = {
        "cure": ["oven", "uv"],
        "lamp": {"categories": ["led", "arc"], "when": "cure == 'uv'"},
        "power": {"levels": [1, 2, 3], "when": "lamp == 'led'"},
        "time": {"levels": [1, 2]},
    }
    space = Space.read({"inputs": inputs, "constraints": ["power * time <= 4"]})
    branches = [("oven", "", 0), ("uv", "arc", 0), *(("uv", "led", power) for power in (1, 2, 3))]
    expected = [(*branch, time) for branch, time in product(branches, (1, 2)) if branch[2] * time <= 4]
    listed = to_frame(space, space.feasible.every_point()).fillna({"lamp": "", "power": 0})
    assert sorted(listed.itertuples(index=False, name=None)) == sorted(expected)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"when": "curing == 'uv'"}, "when.*curing"),
        ({"when": "b > 2"}, "depends on 'b' itself"),
        ({"when": True}, "condition in quotes"),
        ({"otherwise": 0}, "otherwise needs one"),
        ({"periodic": True, "log": True}, "periodic range cannot"),
        ({"periodic": True, "step": 4}, "does not divide"),
    ],
)
def test_a_bad_entry_names_its_cause(entry, cause):
    with pytest.raises(ValueError, match=cause):
        Space.read({"cure": ["oven", "uv"], "b": {"low": 1, "high": 10} | entry})


COMPASS = {"heading": {"low": 0, "high": 360, "periodic": True}, "span": [1, 3]}


def test_a_periodic_input_wraps_round():
    rng = np.random.default_rng(0)
    runs = pd.DataFrame({"heading": rng.integers(360, size=30), "span": rng.uniform(1, 3, 30).round(2)})
    campaign = dw.Campaign("lift", COMPASS, data=runs.assign(lift=runs["span"] * np.cos(np.radians(runs["heading"]))))
    predicted = campaign.predict(pd.DataFrame({"heading": [0, 360, 350, -10, 710], "span": 2}))
    np.testing.assert_allclose(predicted["lift"], 2 * np.cos(np.radians([0, 0, 10, 10, 10])), atol=0.02)
    assert predicted["lift"].round(5).nunique() == 2
    assert (predicted["warning"] == "").all()
    best = campaign.best(1, maximize="lift")["heading"].item()
    assert min(best, 360 - best) <= 5
    assert campaign.ask(4, where="heading >= 300", maximize="lift")["heading"].between(300, 360).all()


def test_periodic_points_decode_as_they_were():
    space = dw.Space({"hour": dw.Real(0, 24, step=1, periodic=True), "phase": dw.Real(-3, 3, periodic=True)})
    x = space.sample(200, seed=0)
    back = space.decode(space.encode(x))
    np.testing.assert_allclose(back[:, 1], x[:, 1])
    np.testing.assert_array_equal(back[:, 0] % 24, x[:, 0] % 24)
