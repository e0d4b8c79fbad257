"""Inputs that nobody chooses, and values that nobody wrote down."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dal_wild as dw
from dal_wild.campaign.saved import SavedCampaign
from dal_wild.cli.main import main
from dal_wild.tables.settings import Designs, read_settings_of
from dal_wild.tables.setup import start_runs
from dal_wild.tables.typed import Table

GIVEN = {
    "humidity": {"low": 20, "high": 80, "integer": True, "given": True},
    "lot": {"categories": ["A", "B", "none"], "given": True},
    "temp": [20, 90],
}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def gaps(runs):
    return {name: np.flatnonzero(own).tolist() for name, own in zip(runs.inputs, runs.unrecorded.T, strict=True)}


@pytest.mark.parametrize("space", [None, {"gas": {"low": 300, "high": 700, "integer": True}, "base": ["K", "Na"]}])
def test_a_run_counts_without_a_value_and_keeps_its_cell(space):
    Path("runs.csv").write_text("gas,base,y\n,K,1\nNA,Na,2\n?,K,3\n300,?,4\n700,,5\n500,Na,6\n400,K,7\n")
    runs = start_runs(["y"], space, "runs.csv")
    SavedCampaign("saved.json").save(runs)
    assert "rows 2, 3, 4: gas was not recorded" in runs.describe() and "rows 5, 6: base was" in runs.describe()
    for own in (runs, SavedCampaign("saved.json").load()):
        assert gaps(own) == {"base": [3, 4], "gas": [0, 1, 2]}
        assert own.space.categories("base") == ("K", "Na") and own.measured.all()
        assert own.space.feasible.runnable(own.x).all()
        assert own.frame()[:5].to_numpy()[:, :2].tolist() == [
            [None, "K"],
            ["NA", "Na"],
            ["?", "K"],
            [300, "?"],
            [700, None],
        ]


def test_declared_categories_keep_their_meaning():
    table = pd.DataFrame({"region": ["NA", "EU", "?"], "additive": [None, "tin", "NA"], "t": 1, "y": [1, 2, 3]})
    runs = start_runs(["y"], {"region": ["NA", "EU"], "additive": ["none", "tin"], "t": [0, 2]}, table)
    SavedCampaign("saved.json").save(runs)
    for own in (runs, SavedCampaign("saved.json").load()):
        assert gaps(own) == {"additive": [2], "region": [2], "t": []}
        assert own.entries[0].settings == ("none", "NA", 1)


def test_nothing_is_missing_where_an_input_does_not_apply():
    space = {"cure": ["oven", "uv"], "dose": {"low": 10, "high": 50, "when": "cure == 'uv'"}}
    table = pd.DataFrame({"cure": ["oven", "oven", "uv", "uv"], "dose": [None, "NA", None, 12], "y": [1, 2, 3, 4]})
    runs = start_runs(["y"], space, table)
    assert gaps(runs) == {"cure": [], "dose": [2]}
    assert runs.frame()["dose"].tolist() == [None, "NA", None, 12]
    with pytest.raises(ValueError, match="row 2, column 'dose': the cell is empty"):
        Designs(Table.from_frame("designs", table), runs.space)


def test_other_text_a_row_without_inputs_and_a_fixed_gap_are_refused():
    space = {"a": [0, 9], "b": [0, 9]}
    with pytest.raises(ValueError, match="row 2, column 'a': 'lots' is not a number"):
        start_runs(["y"], space, pd.DataFrame({"a": [None, 1, "lots"], "b": 1, "y": 1}))
    with pytest.raises(ValueError, match="row 1: every input is empty"):
        start_runs(["y"], space, pd.DataFrame({"a": [1, None], "b": [1, "?"], "y": 1}))
    runs = start_runs(["y"], GIVEN)
    with pytest.raises(ValueError, match="'NA' is not a number"):
        read_settings_of({"humidity": "NA"}, runs.space, runs.style)


def test_a_placeholder_meets_the_constraints_if_any_value_could():
    inputs = {"a": [0, 100], "b": [0, 100], "c": [0, 100], "gas": ["air", "argon"]}
    space = {"inputs": inputs, "constraints": ["a + b + c == 100", "gas == 'air' or a <= 60"]}
    rows = [[70, 20, None, None], [10, None, None, "air"], [90, 80, None, "air"]]
    runs = start_runs(["y"], space, pd.DataFrame(rows, columns=list(inputs)).assign(y=1))
    assert runs.x[0].tolist() == [70, 20, 10, 0]
    assert runs.space.feasible.allow(runs.x).tolist() == [True, True, False]
    assert runs.x[1, 0] == 10 and runs.x[2, :2].tolist() == [90, 80] and np.isfinite(runs.x).all()


def test_a_total_is_found_in_spite_of_gaps():
    parts = pd.DataFrame(np.random.default_rng(0).multinomial(70, [0.5, 0.3, 0.2], 30) + 10, columns=list("abc"))
    table = parts.astype(float).assign(y=range(30))
    table.loc[[1, 4, 9, 16, 25], "b"] = np.nan
    runs = start_runs(["y"], data=table)
    assert runs.x.tolist() == parts.to_numpy().tolist()
    assert runs.space.low[1] == table["b"].min()


def test_a_benchmark_takes_no_placeholder():
    table = pd.DataFrame({"a": [1, 5, None, 4, 9, 2], "b": [3, 1, 4, 1, 5, 9], "y": [2, 7, 1, 8, 3, 8]})
    with pytest.raises(ValueError, match="row 2, column 'a': the cell is empty"):
        dw.Problem.from_table(table, "y")


def test_suggestions_leave_given_inputs_empty_and_results_fill_them_in():
    base = start_runs(["y"], GIVEN)
    assert base.space.given.tolist() == [True, True, False]
    batch = base.add_pending(np.array([[30.0, 0, 40.4], [70, 1, 80.2]]), ["auto"] * 2)
    assert batch[["humidity", "lot"]].isna().all(axis=None)
    assert gaps(base) == {"humidity": [0, 1], "lot": [0, 1], "temp": []}
    done = batch.assign(humidity=[61, 22], lot=["B", "A"], y=[1.0, 2.0])
    done.assign(temp=[40, 80])[::-1].drop(columns="picked_by").to_csv("rounded.csv", index=False)
    for told in (done, "rounded.csv"):
        runs = base.copy()
        runs.record(told)
        assert runs.frame()[["humidity", "lot", "y"]].to_numpy().tolist() == [[61, "B", 1], [22, "A", 2]]
        assert not runs.unrecorded.any() and runs.picked_by.tolist() == ["auto"] * 2
    assert base.cancel(batch[["temp"]][:1]) == 1


def test_a_value_that_is_found_later_completes_its_run():
    runs = start_runs(["y"], GIVEN)
    table = pd.DataFrame({"humidity": [None, 30], "lot": "A", "temp": [40, 60], "y": [1.0, 2.0]})
    with pytest.warns(UserWarning, match="row 0: humidity was not recorded"):
        runs.record(table)
    runs.record(table.assign(humidity=[55, 30]))
    assert runs.frame()["humidity"].tolist() == [55, 30]


def test_a_pools_candidate_is_matched_whatever_its_given_value():
    runs = start_runs(["y"], GIVEN, pool=pd.DataFrame({"temp": [40, 41, 80], "humidity": [30, None, 30]}))
    assert runs.candidates.unrecorded.tolist() == [[False, True, False], [True, True, False], [False, True, False]]
    batch = runs.add_pending(runs.pool_x[[0, 2]], ["auto"] * 2, [0, 2])
    assert batch["humidity"].isna().all()
    runs.record(pd.DataFrame({"temp": [41, 80], "humidity": 50, "lot": "A", "y": [1.0, 2.0]}))
    SavedCampaign("saved.json").save(runs)
    loaded = SavedCampaign("saved.json").load()
    assert (loaded.pending.tolist(), loaded.x[:, 2].tolist()) == ([True, False, False], [40, 80, 41])
    assert loaded.space.given.tolist() == [True, True, False] and loaded.candidates.unrecorded.sum() == 4


def test_designs_may_lack_only_given_inputs():
    space = start_runs(["y"], GIVEN).space
    designs = Designs(Table.from_frame("designs", pd.DataFrame({"temp": [30, 40], "humidity": ["NA", 25]})), space)
    assert designs.unrecorded.tolist() == [[True, True, False], [False, True, False]]
    assert space.feasible.runnable(designs.x).all()
    assert designs.frame.to_dict("list") == {"temp": [30, 40], "humidity": ["NA", 25]}
    for temp in (None, "NA"):
        with pytest.raises(ValueError, match="row 0, column 'temp'"):
            Designs(Table.from_frame("designs", pd.DataFrame({"temp": [temp], "humidity": 25})), space)
    with pytest.raises(ValueError, match=r"pool, row 2, column 'base': '\?' is no value"):
        start_runs(["y"], pool=pd.DataFrame({"base": ["K", "Na", "?", "K"], "temp": [30, 40, 55, 70]}))


def test_a_flag_makes_an_input_given_and_ties_it_to_no_other():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"solvent": ["oil", "water", "ether"] * 8, "temp": rng.integers(20, 90, 24), "y": range(24)})
    table["lot"] = table["solvent"].map({"oil": "A", "water": "B", "ether": "C"})
    table.loc[22:, ["lot", "y"]] = None
    runs = start_runs(["y"], data=table, given="LOT", pool=table[["solvent", "temp"]])
    assert (runs.space.categories("lot"), gaps(runs)["lot"], runs.notes) == (("A", "B", "C"), [22, 23], ())
    runs = start_runs(["y"], data=table[:22], given="lot")
    assert (runs.inputs, runs.space.given.tolist()) == (["lot", "solvent", "temp"], [True, False, False])
    assert not start_runs(["y"], runs.schema, table, inputs="lot").space.given.any()


@pytest.mark.parametrize(
    ("inputs", "options", "cause"),
    [
        ({"a": {"low": 0, "high": 1, "per_batch": True}}, {"given": "a"}, "is given, so nobody chooses it"),
        (GIVEN | {"dose": {"low": 0, "high": 1, "when": "lot == 'A'"}}, {}, "'lot' is given"),
        (GIVEN, {"given": "tmep"}, "Did you mean 'temp'"),
    ],
)
def test_a_given_input_that_cannot_be_meant_is_refused(inputs, options, cause):
    with pytest.raises(ValueError, match=cause):
        start_runs(["y"], inputs, **options)


def test_a_simulator_reports_a_given_input_into_the_users_table():
    before = "temp,humidity,y\n30,NA,1\n60,40,2\n45,50,4\n"
    Path("runs.csv").write_text(before)
    command = "run runs.csv --target y --given humidity --budget 2 --quiet --command 'echo y=3 humidity=47'"
    assert main(shlex.split(command)) == 0
    lines = Path("runs.csv").read_text().splitlines()
    assert [line.split(",")[:3] for line in lines[:4]] == [line.split(",") for line in before.splitlines()]
    assert [line.split(",")[1:3] for line in lines[4:]] == [["47", "3"]] * 2
