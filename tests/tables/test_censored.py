"""Limits of detection, and results beyond a target's declared bounds."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dal_wild.campaign.jobs import run_jobs
from dal_wild.campaign.journal import Journal
from dal_wild.campaign.outcomes import judged
from dal_wild.campaign.saved import SavedCampaign
from dal_wild.campaign.table_store import TableStore
from dal_wild.problems.table import read_measurements
from dal_wild.runner.results import read_results
from dal_wild.runner.simulator import Outcome
from dal_wild.space.schema import DeclaredTarget
from dal_wild.space.schema_file import to_plain
from dal_wild.tables.settings import Designs
from dal_wild.tables.setup import change_space, start_runs
from dal_wild.tables.writing import write_table

LINE = {"a": (0, 10)}


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def results(*y):
    return pd.DataFrame({"a": np.arange(len(y)) + 0.5, "y": pd.Series(y, dtype=object)})


def saved(*y, name="runs.csv"):
    Path(name).write_text("a;y\n" + "".join(f"{a};{cell}\n" for a, cell in enumerate(y, 1)), encoding="utf-8")
    return name


def pick(runs, k):
    runs.add_pending(np.arange(len(runs), len(runs) + k)[:, None] + 1.0, ["auto"] * k)


@pytest.mark.parametrize(
    ("number", "limit", "value", "side"),
    [
        ("0.3", "<0.05", 0.05, -1),
        ("3", "<=2", 2, -1),
        ("3", "≤ 2", 2, -1),
        ("3", "> 300", 300, 1),
        ("63%", "≥90%", 90, 1),
        ("63%", ">= 90", 90, 1),
        ("0,3", "<1,250", 1.25, -1),
        ("3", "<0,05", 0.05, -1),
        ("3 mg", "<500 µg", 0.5, -1),
        ("5:1", ">20:1", 20, 1),
        ("0:45", ">2:00", 120, 1),
        ("3", "＜1e-3", 0.001, -1),
        ("3", "< -4", -4, -1),
    ],
)
def test_a_limit_is_read_and_kept_as_typed(number, limit, value, side):
    runs = start_runs(["y"], LINE, saved(number, limit))
    change_space(runs, {"a": (0, 20)})
    SavedCampaign("c.json").save(runs)
    for version in (runs, SavedCampaign("c.json").load()):
        assert (version.y[1, 0], version.censored.tolist()) == (value, [[0], [side]])
        assert version.frame()["y"][1] == limit
    assert runs.censored.dtype == np.int8


@pytest.mark.parametrize("ending", [".csv", ".xlsx", ".parquet"])
def test_limits_stay_with_their_targets_in_every_kind_of_file(ending):
    runs = start_runs(["z", "y"], LINE, results("≥90", 1.5, "failed").assign(z=[2.5, "<0.05", "failed"]))
    write_table(runs.frame(), path := Path(f"out{ending}"), runs.style)
    again = start_runs(["z", "y"], LINE, path)
    assert again.censored.tolist() == [[1, 0], [0, -1], [0, 0]]
    np.testing.assert_array_equal(again.y, [[90, 2.5], [1.5, 0.05], [np.nan] * 2])
    assert Designs(runs.table(path, ["y"]), runs.space, targets=["y"]).frame["y"].tolist() == ["≥90", 1.5, "failed"]


def test_a_told_limit_fills_its_run_once_and_is_not_its_bare_number():
    runs = start_runs(["y"], LINE)
    pick(runs, 2)
    runs.record(saved("<2", 5))
    with pytest.warns(UserWarning, match="told before"):
        runs.record(saved("≤ 2", 5))
    runs.record(saved(2, 5))
    assert runs.frame()["y"].tolist() == ["<2", 5, 2]


def test_two_writers_keep_each_others_limits():
    runs = start_runs(["y", "z"], LINE)
    pick(runs, 1)
    SavedCampaign("c.json").save(runs)
    stores = [SavedCampaign("c.json") for _ in range(2)]
    for store, copy, cell in zip(stores, [s.load() for s in stores], [{"y": "< 1"}, {"z": "≥9"}], strict=True):
        copy.record(pd.DataFrame([{"a": 1} | cell]))
        store.save(copy)
    assert SavedCampaign("c.json").load().frame()[["y", "z"]].to_numpy().tolist() == [["< 1", "≥9"]]


@pytest.mark.parametrize(
    ("first", "returned", "written", "value"),
    [
        ("0.5", "< 1.250", "< 1.250", 1.25),
        ("0,5", "< 1.250", "< 1,25", 1.25),
        ("5 mg", {"y": ">2 g"}, ">2 g", 2000),
        ("5", {"y": ">2 g"}, ">2", 2),
    ],
)
def test_a_simulators_limit_reads_back_from_the_users_table(first, returned, written, value):
    store = TableStore(saved(first), ["y"], LINE)
    run_jobs(store.load(), store, lambda run: returned, pick, budget=1)
    assert Path("runs.csv").read_text().splitlines()[2].split(";")[1] == written
    again = start_runs(["y"], LINE, "runs.csv")
    assert (again.y[1, 0], abs(again.censored[1, 0])) == (value, 1)


@pytest.mark.parametrize("text", ["y\n<0.05", "y,<0.05", "y,z\n<0.05,>3"])
def test_a_solvers_file_may_hold_only_limits(text):
    Path("out.csv").write_text(text)
    assert read_results(Path("out.csv"))["y"] == "<0.05"


def test_a_limit_outlasts_the_journal():
    runs = start_runs(["y"], LINE)
    pick(runs, 1)
    with Journal(Path("c.json")) as journal:
        journal.add(runs, runs.entries[0], Outcome(1, ["≥90"]))
        journal.write()
    with Journal(Path("c.json")) as journal:
        ended, _ = judged(runs, *journal.read(runs)[0])
    assert (ended.y[0], ended.limits) == (90, {0: "≥90"})


def test_a_limit_is_never_a_code_for_failure():
    assert not start_runs(["y"], LINE, results(2.8, ">9999", 2.5, 3.9, ">9999")).failed.any()
    space = {"inputs": {"a": [0, 10]}, "targets": {"y": {"failed": [300]}}}
    changed = start_runs(["y"], LINE, results(">300", 300))
    change_space(changed, space)
    for runs in (changed, start_runs(["y"], space, results(">300", 300))):
        assert runs.frame()["y"].tolist() == [">300", "failed"]
    pick(runs, 1)
    assert [judged(runs, runs.entries[2], Outcome(1, [y]))[0].failed for y in (">300", 300.0)] == [False, True]


def test_a_column_with_limits_is_numeric_and_no_input():
    runs = results(1.2, 3.1, 2.2, 4.5, 0.7, 5.1)
    lead = ["<0.05"] * 4 + [0.3, 0.7]
    with pytest.raises(ValueError, match=r"impurity +ignore +probably a result"):
        start_runs(["y"], data=runs.assign(impurity=lead))
    for space in (None, LINE | {"dose": (0, 1)}):
        with pytest.raises(ValueError, match=r"row 0, column 'dose': '<0.05' is a limit.*--target"):
            start_runs(["y"], space, runs.assign(dose=lead)[["a", "dose", "y"]])
    sieved = start_runs(["y"], data=runs.assign(size=["<45 µm", ">90 µm"] * 3)[["a", "size", "y"]])
    assert sieved.space.categories("size") == ("<45 µm", ">90 µm")


def test_a_first_row_whose_only_number_is_a_limit_is_a_run():
    Path("runs.csv").write_text("solvent,y\nwater,<0.05\nethanol,3\nacetone,4\n")
    Path("one.csv").write_text("solvent,y,z\nwater,<0.05,<1\nethanol,3,4\n")
    space = {"inputs": {"solvent": {"categories": ["water", "ethanol", "acetone"]}}}
    assert [len(start_runs(["y"], space, name)) for name in ("runs.csv", "one.csv")] == [3, 2]


@pytest.mark.parametrize("cell", ["<LOD", "< LOQ", "n.d.", "ND", "b.d.l.", "not detected", ">"])
def test_a_limit_without_a_number_says_what_to_type(cell):
    with pytest.raises(ValueError, match=r"row 3, column 'y'.*Type the limit.*<0\.05"):
        start_runs(["y"], LINE, saved(1, cell))


def test_a_benchmark_takes_no_limit_for_a_value():
    assert read_measurements(results(1.5, "<0.05", 2.5, 0.7), "y").y.ravel().tolist() == [1.5, 2.5, 0.7]


BREACHES = [
    ({"low": 0, "high": 10}, 11.5, "reaches 11.5, above its declared high of 10"),
    ({"low": 0, "high": 10}, -0.5, "reaches -0.5, below its declared low of 0"),
    ({"scale": "log"}, 0.0, "reaches 0, which its declared log scale"),
]


def bounded(declared):
    return {"inputs": {"a": [0, 10]}, "targets": {"y": declared}}


@pytest.mark.parametrize(("declared", "result", "words"), BREACHES)
def test_a_typed_result_beyond_a_bound_is_refused(declared, result, words):
    with pytest.raises(ValueError, match=f"runs.csv, rows 3, 5: 'y' {words}"):
        start_runs(["y"], bounded(declared), saved(5, result, 10, result))
    runs = start_runs(["y"], bounded(declared), results(5, 10 + 2e-15))
    with pytest.raises(ValueError, match=f"results, row 1: 'y' {words}"):
        runs.record(results(6, result))
    assert (len(runs), runs.space.target("y")) == (2, DeclaredTarget(**declared))


@pytest.mark.parametrize(("declared", "result", "words"), BREACHES)
def test_a_stored_or_simulated_result_overrules_the_bound(declared, result, words):
    SavedCampaign("c.json").save(start_runs(["y"], LINE, results(5, result)))
    content = json.loads(Path("c.json").read_text()) | {"dal_wild_campaign": 2, "space": bounded(declared)}
    Path("c.json").write_text(json.dumps(content))
    store = TableStore(saved(5), ["y"], bounded(declared))
    with pytest.warns(UserWarning, match=words):
        run_jobs(store.load(), store, lambda run: result, pick, budget=1)
    for runs in (SavedCampaign("c.json").load(), start_runs(["y"], bounded(declared), "runs.csv")):
        assert runs.y.ravel().tolist() == [5, result]
        assert words in runs.describe()
        assert sum(part is not None for part in vars(runs.space.target("y")).values()) == len(declared) - 1
        assert to_plain(runs.schema)["targets"]["y"] == declared
