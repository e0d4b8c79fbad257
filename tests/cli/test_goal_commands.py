"""Goals on the command line, which must also tell the inputs from the results."""

import io
import re
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from made_up import designs, table

from dal_wild.cli.main import main
from dal_wild.space import schema_file
from dal_wild.tables import editing, reading, setup
from dal_wild.tables.cells import JOB

INPUTS = "[inputs]\na = [0, 1]\nb = [0, 1]\n"
DERIVED = '[derived]\nprice = "2 * a + b"\nprofit = "gain - waste"\n'
SIMULATOR = """
def simulate(run):
    off = (run["b"] - 0.5) ** 2
    return {"gain": run["a"] - 2 * off, "waste": run["a"] ** 2 + off}

def curve(run):
    return [run["a"], run["b"]]

def on_a_mesh(run):
    return run["a"] * run["b"] + (run["mesh"] == "coarse")
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, lab):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("dal_wild.analysis.export.save_chart", lambda chart, stem, _: stem.with_suffix(".png").touch())
    table(16, gain="a - 2 * (b - 0.5) ** 2", waste="a ** 2 + (b - 0.5) ** 2").round(5).to_csv("runs.csv", index=False)
    (lab / "lab_front.py").write_text(SIMULATOR)


@pytest.fixture
def command(capsys):
    """Run a command, with a space file if one is given. Returns what it printed, and its messages."""

    def run(*arguments, space=None, status=0):
        if space is not None:
            Path("space.toml").write_text(space)
        code = main([*arguments, *["--space=space.toml"] * (space is not None)])
        printed = capsys.readouterr()
        assert code == status, printed.err
        return printed

    return run


def read(printed):
    return pd.read_csv(io.StringIO(printed.out))


with_and_without_a_space = pytest.mark.parametrize("space", [None, INPUTS], ids=["inferred", "declared"])


@with_and_without_a_space
def test_repeated_and_mixed_aims_all_count(command, space):
    printed = command("best", "runs.csv", "--minimize=waste", "--maximize=gain", space=space)
    found = read(printed)
    assert len(found) == 5 and found["gain"].is_monotonic_decreasing and found["waste"].is_monotonic_decreasing
    assert "along the trade-off" in printed.err and "best trade-offs so far are in rows" in printed.err
    assert (
        "best trade-offs so far are in row"
        in command("status", "runs.csv", "--minimize=waste", "--minimize=gain", space=space).out
    )
    batch = read(command("suggest", "runs.csv", "--match", "gain=0.5", "--minimize=waste", "-k3", space=space))
    assert list(batch) == ["a", "b", "gain", "waste", "picked_by"] and batch["a"].max() < 0.7


@with_and_without_a_space
@pytest.mark.parametrize("others", [["--target=waste"], ["--ignore=waste"]])
def test_the_least_input_that_still_gives_enough(command, space, others):
    found = read(command("best", "runs.csv", "--minimize=a", "--where", "gain >= 0.6", *others, "-k1", space=space))
    assert found["a"][0] == pytest.approx(0.61, abs=0.03) and "a_low" not in found


@with_and_without_a_space
def test_run_reads_the_roles_as_the_other_commands_do(command, space):
    goal = ["--minimize=a", "--where", "gain >= 0.6", "--where", "waste <= 0.9"]
    printed = command("run", "runs.csv", *goal, "--simulator=lab_front:simulate", "--budget=2", "-k1", space=space)
    assert "Targets: gain, waste" in printed.err
    assert pd.read_csv("runs.csv")["a"][16:].tolist() == pytest.approx([0.6, 0.6], abs=0.08)


def test_a_role_in_question_costs_no_second_reading_or_inference(command):
    pd.read_csv("runs.csv")[["a", "b"]].mul(0.9).to_csv("pool.csv", index=False)
    with (
        patch.object(reading, "table_under", wraps=reading.table_under) as parse,
        patch.object(setup, "infer_schema", wraps=setup.infer_schema) as infer,
    ):
        command("suggest", "runs.csv", "--maximize=gain", "--where", "waste <= 0.9", "--pool=pool.csv", "-k1")
    assert ([call.args[1].name for call in parse.call_args_list], infer.call_count) == (["runs.csv", "pool.csv"], 1)


@pytest.mark.parametrize("space", [None, DERIVED, INPUTS + DERIVED], ids=["no space", "derived", "declared"])
@pytest.mark.parametrize(
    "line",
    [
        "suggest runs.csv --pool pool.csv --maximize gain --where waste<=0.9 -k1",
        "predict runs.csv pool.csv --target gain --target waste",
        "predict runs.csv pool.csv --target gain --where waste<=0.9",
        "run runs.csv --pool pool.csv --maximize gain --where waste<=0.9 --simulator lab_front:simulate --budget 1",
    ],
)
def test_each_file_is_parsed_once(command, line, space):
    pd.read_csv("runs.csv")[["a", "b"]].mul(0.9).to_csv("pool.csv", index=False)
    with (
        patch.object(reading, "table_under", wraps=reading.table_under) as parse,
        patch.object(editing, "table_under", parse),
        patch.object(schema_file, "_read_file", wraps=schema_file._read_file) as read_space,
    ):
        command(*line.split(), space=space)
    assert [call.args[1].name for call in parse.call_args_list] == ["runs.csv", "pool.csv"]
    assert read_space.call_count == (space is not None)


def test_a_sheet_of_runs_is_not_taken_for_the_designs_beside_it(command):
    with pd.ExcelWriter("book.xlsx") as book:
        pd.read_csv("runs.csv").to_excel(book, sheet_name="old", index=False)
        pd.DataFrame({"a": [0.2, 0.3], "b": [0.4, 0.5]}).to_excel(book, sheet_name="new", index=False)
    printed = command("predict", "runs.csv", "book.xlsx", "--target=gain", "--target=waste", status=2)
    assert "['new', 'old']" in printed.err


def test_run_needs_no_target_but_those_of_a_derived_aim(command):
    command("run", "runs.csv", "--maximize=profit", "--simulator=lab_front:simulate", "--budget=1", space=DERIVED)
    assert pd.read_csv("runs.csv")[["gain", "waste"]].count().tolist() == [17, 17]


def test_a_derived_column_in_the_table_is_not_asked_about(command):
    pd.read_csv("runs.csv").eval("profit = gain - waste").to_csv("runs.csv", index=False)
    printed = command("suggest", "runs.csv", "--target=gain", "--maximize=profit", "-k1", space=DERIVED)
    assert "Targets: gain, waste" in printed.err and "profit (computed from its formula)" in printed.err


def test_run_starts_a_table_for_a_goal_and_goes_on(command):
    goal = ["--target=waste", "--maximize=gain", "--where", "waste <= 0.5", "--where", "price <= 2"]
    for budget in (6, 9):
        command("run", "new.csv", *goal, "--simulator=lab_front:simulate", f"--budget={budget}", space=INPUTS + DERIVED)
    runs = pd.read_csv("new.csv")
    assert len(runs) == 9 and runs[["gain", "waste"]].notna().all(axis=None) and runs.eval("2 * a + b <= 2").all()


def test_an_aim_may_be_named_as_a_target_too_before_there_is_a_table(command):
    batch = read(command("suggest", "--target=y", "--maximize=Y", "--minimize=z", "--match", "z=1", space=INPUTS))
    assert list(batch) == ["a", "b", "y", "z", "picked_by"]


def test_a_goal_waits_for_the_simulator_to_name_a_patterns_columns(command):
    arguments = ["run", "new.csv", "--target=R_*", "--maximize=R_1", "--where", "R_2 <= 0.5", "--budget=7", "-k5"]
    Path("new.csv").write_text(f"a,b,picked_by,{JOB}\n0.5,0.5,dal_wild:start,1\n")
    command(*arguments, "--simulator=lab_front:curve", space=INPUTS)
    assert pd.read_csv("new.csv")["R_2"].count() == 7


@pytest.mark.parametrize("space", [DERIVED, INPUTS + DERIVED], ids=["inferred", "declared"])
def test_derived_columns_are_aims_and_conditions(command, space):
    found = read(command("best", "runs.csv", "--maximize=profit", "--where", "price <= 1.1", "-k1", space=space))
    assert next(iter(found)) == "profit" and found["price"][0] <= 1.1
    assert (found["a"][0], found["b"][0]) == pytest.approx((0.32, 0.47), abs=0.04)
    designs(a=[0.5, 0.95], b=0.5).to_csv("designs.csv", index=False)
    found = read(command("predict", "runs.csv", "designs.csv", "--where", "profit >= 0.15", space=space))
    np.testing.assert_allclose(found[["price", "profit", "chance"]], [[1.5, 0.25, 1], [2.4, 0.05, 0]], atol=0.03)


def test_a_condition_on_a_category_needs_no_space(command):
    pd.read_csv("runs.csv").assign(base=["K", "Na"] * 8)[["base", "a", "b", "gain"]].to_csv("runs.csv", index=False)
    assert set(read(command("best", "runs.csv", "--maximize=gain", "--where", "base == 'Na'"))["base"]) == {"Na"}


def test_seven_aims_are_refused(command):
    table(8, **dict.fromkeys("tuvwxyz", "a + b"), noise=0.1).to_csv("runs.csv", index=False)
    printed = command("suggest", "runs.csv", *(f"--maximize={name}" for name in "tuvwxyz"), status=2)
    assert "7 aims, and the limit is 6" in printed.err


@pytest.mark.parametrize("name", ["suggest", "best", "status", "predict", "explain", "run"])
def test_every_command_names_a_surprising_result(command, name):
    runs = table(24, noise=1.0, y="8 + 6 * a").round(3)
    runs.loc[10, "y"] = 87.5
    runs.to_csv("runs.csv", index=False)
    runs[["a", "b"]].to_csv("designs.csv", index=False)
    more = {"best": ["--maximize=y"], "predict": ["designs.csv"], "run": ["--command=echo 9", "--budget=1"]}
    printed = command(name, "runs.csv", *more.get(name, []), "--target=y")
    assert re.search(r"[Rr]ow 12\b.*87\.5", printed.out + printed.err)


def test_runs_around_a_design(command):
    space = INPUTS.replace("[0, 1]", "{ low = 0, high = 1, scatter = 0.03 }")
    designs(a=0.6, b=0.5).to_csv("design.csv", index=False)
    goal = ["--around=design.csv", "--where", "gain >= 0.55", "--target=waste"]
    assert set(read(command("suggest", "runs.csv", *goal, "-k2", space=space))["picked_by"]) == {"dal_wild:around"}
    command("run", "runs.csv", *goal, "--simulator=lab_front:simulate", "--budget=2", space=space)
    assert pd.read_csv("runs.csv")["picked_by"][16:].tolist() == ["dal_wild:around"] * 2


def test_a_budget_counts_cost_and_the_table_is_all_the_state(command):
    space = INPUTS + 'mesh = { categories = ["coarse", "fine"], real = "fine", cost = { coarse = 0.5, fine = 5 } }'
    for budget in (22, 22, 28):
        command("run", "new.csv", "--target=y", "--simulator=lab_front:on_a_mesh", f"--budget={budget}", space=space)
        assert budget - 5 < pd.read_csv("new.csv")["mesh"].map({"coarse": 0.5, "fine": 5}).sum() <= budget
    assert "Source coarse" in command("status", "new.csv", "--target=y", space=space).out
