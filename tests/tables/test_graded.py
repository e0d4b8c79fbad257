"""Results that are words or grades: from tables and simulators to numbers, into conditions, and back."""

import operator
import shlex
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dal_wild.campaign.outcomes import judged
from dal_wild.campaign.saved import SavedCampaign
from dal_wild.cli.main import main
from dal_wild.runner.results import as_values, parse_line
from dal_wild.runner.simulator import Outcome
from dal_wild.space.derived import categories_of
from dal_wild.space.expressions import Condition
from dal_wild.tables.settings import Designs
from dal_wild.tables.setup import change_space, start_runs
from dal_wild.tables.typed import Table

TASTES = ["poor", "fair", "good"]
NAN = np.nan


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def space_with(levels=None):
    return {"inputs": {"x": [0, 9]}, "targets": {"y": {"levels": levels} if levels else {}}}


def table_of(cells, first=0):
    return pd.DataFrame({"x": range(first, first + len(cells)), "y": cells})


def reloaded(runs):
    SavedCampaign("saved.json").save(runs)
    return SavedCampaign("saved.json").load()


@pytest.mark.parametrize(
    ("declared", "cells", "y", "grades"),
    [
        (TASTES, ["Good", "poor", "FAIR", "failed", None], [2, 0, 1, NAN, NAN], (0, 1, 2)),
        (["none", "<1 day", "-"], ["-", "none", "<1 day", "failed", None], [2, 0, 1, NAN, NAN], (0, 1, 2)),
        ([1, 2, 5], [5, 1, 2, "failed", None], [5, 1, 2, NAN, NAN], (1, 2, 5)),
        (None, ["Yes", "no", "NO", "failed", None], [1, 0, 0, NAN, NAN], (0, 1)),
        (None, ["FAIL", "pass", "fail", "failed", None], [0, 1, 0, NAN, NAN], (0, 1)),
        (None, ["TRUE", "false", "True", "failed", None], [1, 0, 1, NAN, NAN], (0, 1)),
        (None, [0, 1, 0, "failed", None], [0, 1, 0, NAN, NAN], None),
    ],
)
def test_levels_become_numbers_and_come_back_as_typed(declared, cells, y, grades):
    started = start_runs(["y"], space_with(declared), table_of(cells))
    told = start_runs(["y"], space_with(declared))
    told.record(table_of(cells))
    moved = reloaded(started)
    change_space(moved, {"x": [0, 20]})
    for runs in (started, told, moved):
        np.testing.assert_array_equal(runs.y[:, 0], y)
        assert (runs.space.target("y").grades, runs.frame()["y"].tolist()) == (grades, cells)
        assert (runs.failed.tolist(), runs.censored.any()) == ([False, False, False, True, False], False)
        assert not declared or runs.space.target("y").levels == tuple(declared)


def test_booleans_are_results_also_among_yes_and_no():
    runs = start_runs(["y"], data=table_of([True, False, True]))
    assert (runs.y[:, 0].tolist(), runs.space.target("y").levels) == ([1, 0, 1], ("false", "true"))
    runs = start_runs(["y"], space_with(), table_of(["yes", "no"]))
    runs.record(table_of([True, False], first=5))
    assert runs.y[:, 0].tolist() == [1, 0, 1, 0]


def test_fail_is_a_failed_run_until_there_is_a_pass():
    assert start_runs(["y"], data=table_of([0.4, "fail", 0.7])).failed.tolist() == [False, True, False]
    assert start_runs(["y"], data=table_of(["yes", "fail", "no"])).failed.tolist() == [False, True, False]
    runs = start_runs(["y"], space_with(), table_of(["Fail", "failed"]))
    assert runs.failed.all()
    runs = reloaded(runs)
    runs.record(table_of(["Pass"], first=5))
    np.testing.assert_array_equal(runs.y[:, 0], [0, NAN, 1])
    assert (runs.failed.tolist(), runs.frame()["y"].tolist()) == ([False, True, False], ["Fail", "failed", "Pass"])


def test_new_levels_renumber_the_results():
    runs = start_runs(["y"], space_with(TASTES), table_of(["good", "poor"]))
    change_space(runs, space_with(["awful", *TASTES]))
    assert runs.y[:, 0].tolist() == [3, 1]
    with pytest.raises(ValueError, match="'poor' is not one of fair, good"):
        change_space(runs, space_with(TASTES[1:]))


@pytest.mark.parametrize(
    ("declared", "cells", "cause"),
    [
        (TASTES, ["good", "great"], "row 1, column 'y': 'great' is not one of poor, fair, good"),
        ([1, 2, 3], [1, 2.5], "row 1: 'y' reaches 2.5, which is not one of its declared levels"),
        (None, ["good", "poor"], "list their levels"),
        (None, [0.4, "yes"], "'yes' is not a number"),
        (["good"], [], "two or more"),
        (["good", "Good"], [], "distinct"),
        ([3, 2, 1], [], "rising order"),
        ([1, "many"], [], "unless all levels are words"),
        (["failed", "passed"], [], "cannot be a level"),
    ],
)
def test_what_is_no_level_is_refused(declared, cells, cause):
    with pytest.raises(ValueError, match=cause):
        start_runs(["y"], space_with(declared), table_of(cells))


def test_designs_show_their_results_as_typed():
    runs = start_runs(["y"], space_with(TASTES))
    designs = Designs(Table.from_frame("designs", table_of(["Good", None])), runs.space, runs.style, runs.targets)
    assert designs.frame["y"].tolist() == ["Good", None]


@pytest.mark.parametrize("sign", ["<", "<=", "==", "!=", ">=", ">"])
@pytest.mark.parametrize("level", TASTES)
def test_a_condition_names_a_level(sign, level):
    names = {"<": "lt", "<=": "le", "==": "eq", "!=": "ne", ">=": "ge", ">": "gt"}
    compare = getattr(operator, names[sign])
    categories = categories_of(start_runs(["y"], space_with(TASTES)).space, ["y"])

    def holds(text):
        return (Condition(text, ["x", "y"], categories).excess({"y": np.arange(3.0)}) <= 0).tolist()

    assert holds(f"Y {sign} '{level.upper()}'") == [compare(own, TASTES.index(level)) for own in range(3)]
    assert holds(f"'{level}' {sign} y") == [compare(TASTES.index(level), own) for own in range(3)]
    assert holds("y in ['poor', 'good']") == [True, False, True] and holds("y >= 1") == [False, True, True]
    with pytest.raises(ValueError, match="Did you mean 'good'"):
        holds("y >= 'godo'")


def test_a_goal_makes_graded_columns_targets_without_a_question():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.integers(0, 90, 12), "cooled": ["yes", "no"] * 6, "taste": TASTES * 4})
    table = table.assign(sets=rng.choice(["no", "yes"], 12), cost=rng.uniform(1, 9, 12).round(1))
    table.assign(clear=rng.choice(["pass", "fail"], 12)).to_csv("runs.csv", index=False)
    Path("space.toml").write_text(f"[targets.taste]\nlevels = {TASTES}")
    where = """--where "taste >= 'fair' and clear == 'pass' and cooled == 'yes'" """
    assert main(shlex.split(f"init runs.csv --space space.toml --maximize sets --minimize cost {where}")) == 0
    text = Path("runs.toml").read_text()
    assert "CHECK" not in text and list(tomllib.loads(text)["inputs"]) == ["x", "cooled"]
    levels = {name: entry.get("levels") for name, entry in tomllib.loads(text)["targets"].items()}
    assert levels == {"taste": TASTES, "sets": ["no", "yes"], "clear": ["fail", "pass"], "cost": None}


@pytest.mark.parametrize(
    ("declared", "values", "y", "cell"),
    [
        (None, as_values(np.True_), 1, "True"),
        (None, as_values({"y": False, "steps": 3}), 0, "False"),
        (None, parse_line("y = Yes"), 1, "Yes"),
        (None, parse_line("no"), 0, "no"),
        (None, parse_line("fail"), NAN, "failed"),
        (["fail", "pass"], parse_line("y: FAIL"), 0, "FAIL"),
        (["fail", "pass"], as_values(1.0), 1, "pass"),
        (["fail", "pass"], as_values("failed: no licence"), NAN, "failed"),
        (TASTES, as_values("good"), 2, "good"),
        (TASTES, parse_line('{"y": "great"}'), NAN, "failed"),
    ],
)
def test_a_simulator_returns_a_level(declared, values, y, cell):
    runs = start_runs(["y"], space_with(declared))
    runs.add_pending(np.array([[3.0]]), ["auto"])
    ended, _ = judged(runs, runs.entries[0], Outcome(1, values))
    runs.set_entries([ended])
    for own in (runs, reloaded(runs)):
        np.testing.assert_array_equal(own.y, [[y]])
        assert own.frame()["y"].tolist() == [cell]


def test_run_writes_a_programs_words_and_goes_on_from_them():
    Path("space.toml").write_text("[inputs]\nx = [0, 9]")
    for budget, word in [(2, "Yes"), (3, "no")]:
        flags = f"--space space.toml --target y --budget {budget} --quiet --command 'echo y = {word}'"
        assert main(shlex.split(f"run runs.csv {flags}")) == 0
    assert pd.read_csv("runs.csv")["y"].tolist() == ["Yes", "Yes", "no"]
    assert start_runs(["y"], data="runs.csv").y[:, 0].tolist() == [1, 1, 0]
