"""Blocks: which columns are, what a model gets of them, and what they mean for the same run."""

import shlex
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dal_wild.campaign.saved import SavedCampaign
from dal_wild.campaign.store import merge
from dal_wild.cli.main import build_parser, main
from dal_wild.cli.opening import open_campaign
from dal_wild.tables.blocks import block_column
from dal_wild.tables.roles import InDoubt
from dal_wild.tables.setup import change_space, start_runs

SPACE = {"temp": [20, 90]}
DAYS = pd.date_range("2026-03-02", periods=6).repeat(4)


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    temp = rng.integers(20, 90, 24)
    return pd.DataFrame({"date": DAYS.strftime("%Y-%m-%d"), "temp": temp, "y": rng.normal(temp / 30).round(2)})


@pytest.mark.parametrize("space", [None, SPACE])
def test_dates_that_repeat_are_a_block_unless_they_are_ignored(table, space):
    runs = start_runs(["y"], space, table)
    assert runs.blocks["date"].tolist() == DAYS.tolist() and runs.blocks["date"].dtype.kind == "M"
    assert (runs.inputs, runs.left_out) == (["temp"], {})
    assert "Blocks: date" in runs.describe()
    ignoring = start_runs(["y"], space, table, ignore="date")
    change_space(ignoring, {"temp": [0, 99]})
    ignoring.record(table.assign(y=table["y"] + 1))
    assert ignoring.blocks.shape == (48, 0)


def test_time_stamps_a_second_date_and_a_simulators_dates_are_no_blocks(table):
    stamps = (DAYS + pd.to_timedelta(range(24), "min")).astype(str)
    assert start_runs(["y"], data=table.assign(date=stamps)).left_out == {"date": "dates"}
    assert list(start_runs(["y"], data=table.assign(tested=DAYS + pd.Timedelta(days=7))).blocks) == ["date"]
    simulated = table.drop(columns="date").assign(dal_wild_run=range(1, 25), built="2026-01-01")
    assert start_runs(["y"], SPACE, simulated).blocks.shape == (24, 0)


@pytest.mark.parametrize(
    ("cells", "dates"),
    [
        (["11/3/26", "13/3/26", None], ["2026-03-11", "2026-03-13", None]),
        (["3/11/26", "3/13/26"], ["2026-03-11", "2026-03-13"]),
        (["2.3.2026", "9.3.2026"], ["2026-03-02", "2026-03-09"]),
        (["3/2/2026", "3/9/2026"], ["2026-03-02", "2026-03-09"]),
        (["2026-03-02", "13/03/2026", "NA"], ["2026-03-02", "2026-03-13", None]),
        ([20260302, "2 Mar 2026", "2026-03-02T09:30"], ["2026-03-02", "2026-03-02", "2026-03-02 09:30"]),
    ],
)
def test_dates_are_read_in_the_order_that_their_column_shows(cells, dates):
    assert block_column(cells).tolist() == [pd.Timestamp(date) for date in dates]


@pytest.mark.parametrize("cells", [["3-Mar", "4-Mar"], ["9:30 am", "1:00 pm"], ["2026-03-02", "spare"]])
def test_what_is_no_whole_date_stays_text(cells):
    assert block_column(cells).dtype == object and block_column(cells).tolist() == cells


def test_a_declared_block_has_one_spelling_and_gaps(table):
    table["Plate"] = [1, 1.0, "1", None, "?", "spare", "SPARE", 2] * 3
    plates = start_runs(["y"], data=table, blocks="plate").blocks["Plate"]
    assert plates.dtype == object and plates[:8].tolist() == ["1", "1", "1", None, None, "spare", "spare", "2"]


@pytest.mark.parametrize(
    ("space", "options", "cause"),
    [
        (None, {"blocks": "dtae"}, "Did you mean 'date'"),
        ({"blocks": ["plate"]}, {}, "plate"),
        (None, {"blocks": "y"}, "also"),
        (None, {"blocks": "date", "ignore": "date"}, "also"),
        ({"blocks": ["temp"], "inputs": SPACE}, {}, "both a block and an input"),
    ],
)
def test_a_block_that_cannot_be_meant_is_refused(table, space, options, cause):
    with pytest.raises(ValueError, match=cause):
        start_runs(["y"], space, table, **options)


def test_a_column_that_relabels_the_blocks_is_no_silent_input(table):
    table.insert(1, "week", np.arange(24) // 8 + 10)
    assert start_runs(["y"], data=table).left_out == {"week": "it goes with date"}
    with pytest.raises(InDoubt) as question:
        start_runs(["y"], data=table.rename(columns={"week": "KW"}))
    assert question.value.flags == ["--ignore", "KW"]
    oven = table.rename(columns={"week": "oven"}).assign(oven=np.repeat([120, 80, 120, 100, 80, 100], 4))
    assert start_runs(["y"], data=oven).inputs == ["oven", "temp"]  # set once a day, but a setting


def test_new_runs_leave_blocks_empty_and_told_runs_bring_theirs():
    pool = pd.DataFrame({"temp": [30, 50, 70], "plate": "old", "jar": ["A1", "B2", "C3"]})
    runs = start_runs(["y"], {"inputs": SPACE, "blocks": ["plate", "day"]}, pool=pool)
    batch = runs.add_pending(runs.pool_x[:2], ["auto"] * 2, [0, 1])
    assert batch[["plate", "day"]].isna().all(axis=None) and batch["jar"].tolist() == ["A1", "B2"]
    before = runs.entries[0].content
    runs.record(batch[:1].assign(plate="P1"))
    assert runs.entries[0].content != before
    runs.record(batch[["temp"]].assign(y=[1.0, 2.0], day=pd.Timestamp("2026-03-02")))
    assert runs.blocks.to_dict("list") == {"plate": ["P1", None], "day": [pd.Timestamp("2026-03-02")] * 2}


def test_the_same_settings_in_another_block_are_another_run():
    first = pd.DataFrame({"plate": "P1", "temp": [30, 50], "y": [1.0, 2.0], "z": None})
    base = start_runs(["y", "z"], SPACE, first, blocks="plate")
    for told, count in [({"z": 5.0, "y": None}, 2), ({"z": 5.0, "y": None, "plate": "P2"}, 4), ({"plate": "P2"}, 4)]:
        runs = base.copy()
        runs.record(first.assign(**told))
        assert len(runs) == count
    ours, theirs = base.copy(), base.copy()
    ours.record(first.assign(plate="P2"))
    theirs.record(first.assign(plate="P3"))
    assert sorted(merge(base, ours, theirs).blocks["plate"]) == ["P1", "P1", "P2", "P2", "P3", "P3"]


def test_dates_that_are_told_become_a_block_and_are_saved(table):
    runs = start_runs(["y"], SPACE)
    for row in range(24):
        runs.record(table[row : row + 1])
    SavedCampaign("saved.json").save(runs)
    loaded = SavedCampaign("saved.json").load()
    change_space(loaded, {"temp": [0, 99]})
    assert loaded.blocks["date"].tolist() == runs.blocks["date"].tolist() == DAYS.tolist()


def test_init_proposes_blocks_and_flags_overrule_them(table):
    who = np.tile(["Ann", "Bob"], 12)
    table.insert(1, "operator", who)
    table.assign(y=table["y"] + 9 * (who == "Ann")).to_csv("runs.csv", index=False)
    assert main(shlex.split("init runs.csv --maximize y")) == 0
    assert tomllib.loads(Path("runs.toml").read_text())["blocks"] == ["date", "operator"]

    def opened(flags):
        runs = open_campaign(build_parser().parse_args(shlex.split(f"suggest runs.csv {flags}"))).runs
        return sorted(runs.blocks), runs.inputs

    assert opened("") == (["date", "operator"], ["temp"])
    assert opened("--ignore date --input operator") == ([], ["operator", "temp"])
    assert opened("--block temp --input operator") == (["date", "temp"], ["operator"])
