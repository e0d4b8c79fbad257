"""A repeat's result fills its pending run, even if it equals the first result."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dal_wild.campaign.jobs import run_jobs
from dal_wild.campaign.saved import SavedCampaign
from dal_wild.campaign.table_store import TableStore, WorkbookStore
from dal_wild.tables.setup import start_runs
from dal_wild.tables.writing import check_output

pytestmark = pytest.mark.filterwarnings("ignore:.*have been told before")

LINE = {"a": (0, 10)}
FIRST = pd.DataFrame({"a": [1.5, 4.25], "y": [18.0, 87.9]})


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ask_for_repeat(runs, k=1):
    return runs.add_pending(np.array([[4.25], [8.0]][:k]), ["repeat", "auto"][:k])


def as_file(frame, name="told.csv"):
    frame.to_csv(name, index=False)
    return name


def assert_repeated(runs, result=87.9):
    assert runs.y[:3, 0].tolist() == [18, 87.9, result]
    assert runs.picked_by[:3].tolist() == ["", "", "repeat"]
    assert not runs.pending.any()


@pytest.mark.parametrize("result", [87.9, 8.79])
@pytest.mark.parametrize("k", [1, 2])
@pytest.mark.parametrize("columns", [["a", "y", "picked_by"], ["a", "y"]], ids=["marked", "unmarked"])
@pytest.mark.parametrize("form", ["frame", "new index", "file", "whole table", "rounded"])
def test_a_told_repeat_counts_once(form, columns, k, result):
    runs = start_runs(["y"], LINE, FIRST)
    batch = ask_for_repeat(runs, k).assign(y=[result, 20.0][:k])[columns]
    told = {
        "frame": lambda: batch,
        "new index": lambda: batch.reset_index(drop=True),
        "file": lambda: as_file(batch),
        "whole table": lambda: as_file(pd.concat([FIRST, batch])),
        "rounded": lambda: as_file(batch.round({"a": 1})),
    }[form]()
    for _ in range(1 if isinstance(told, pd.DataFrame) and k == 1 else 2):  # a DataFrame of one row always counts
        runs.record(told)
        assert_repeated(runs, result)
        assert len(runs) == 2 + k


@pytest.mark.parametrize("rows", [[0, 1], [1]])
def test_an_old_file_does_not_confirm_itself(rows):
    runs = start_runs(["y"], LINE)
    runs.record(as_file(FIRST.iloc[rows]))
    ask_for_repeat(runs)
    SavedCampaign("c.json").save(runs)
    runs = SavedCampaign("c.json").load()
    before = runs.frame()
    for old in ("told.csv", before, as_file(FIRST.iloc[rows].assign(picked_by="dal_wild:auto"), "marked.csv")):
        runs.record(old)
        assert runs.pending.tolist() == [False] * len(rows) + [True]


def test_a_longer_table_without_the_repeat_leaves_it_pending():
    runs = start_runs(["y"], LINE, FIRST)
    ask_for_repeat(runs, 2)
    runs.record(as_file(pd.concat([FIRST, pd.DataFrame({"a": [8.0], "y": [20.0]})])))
    assert runs.pending.tolist() == [False, False, True, False]


def test_a_repeat_typed_into_the_table_is_merged():
    store = TableStore(path := Path(as_file(FIRST)), ["y"], LINE)
    runs = store.load()
    ask_for_repeat(runs)
    store.save(runs)
    path.write_text(path.read_text().replace("4.25,,", "4.25,87.9,"))
    store.save(runs)
    assert_repeated(runs)
    assert_repeated(start_runs(["y"], LINE, path))


@pytest.mark.parametrize("kind", ["json", "csv", "xlsx"])
def test_the_runner_repeats_a_run(kind):
    SavedCampaign("runs.json").save(start_runs(["y"], LINE, FIRST))
    FIRST.to_excel("runs.xlsx", index=False)
    as_file(FIRST, "runs.csv")

    def store():
        if kind == "json":
            return SavedCampaign("runs.json")
        return (TableStore if kind == "csv" else WorkbookStore)(f"runs.{kind}", ["y"], LINE)

    opened = store()
    run_jobs(opened.load(), opened, lambda run: 87.9, ask_for_repeat, budget=1, k=1)
    assert_repeated(store().load())


def test_a_repeats_result_is_not_overwritten_until_it_is_copied():
    batch = pd.DataFrame({"a": [4.25], "y": [87.9], "picked_by": "dal_wild:repeat"})
    path = Path(as_file(batch, "next.csv"))
    for table in (FIRST, pd.concat([FIRST, batch.assign(y="pending")])):
        with pytest.raises(ValueError, match="would be lost"):
            check_output(path, runs=start_runs(["y"], LINE, table))
    for copied in (batch, batch[["a", "y"]]):
        check_output(path, runs=start_runs(["y"], LINE, pd.concat([FIRST, copied])))
