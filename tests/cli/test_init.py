"""A table's own file: `init` or an answered question writes it, every command reads it, and flags overrule it."""

import io
import shlex
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dal_wild as dw
from dal_wild.cli import opening
from dal_wild.cli.main import build_parser, main
from dal_wild.space.schema import DeclaredGoal
from dal_wild.tables.own_file import likely_bounds


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    runs = pd.DataFrame({"run": range(1, 15), "temp": rng.integers(40, 100, 14), "gas": "argon"})
    runs["time (h)"] = rng.uniform(1, 9, 14).round(1)
    runs["yield"] = (100 / (1 + np.exp((60 - runs["temp"]) / 6))).round(1)
    runs["waste"] = (runs["temp"] / 20 + runs["time (h)"] / 10).round(2)
    runs.to_csv("runs.csv", index=False)
    return runs


@pytest.fixture
def typing(monkeypatch):
    """Stands in for a terminal at which these lines are typed."""

    def type_lines(*lines):
        monkeypatch.setattr(opening, "on_a_terminal", lambda: True)
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines)))

    return type_lines


def command(line):
    return main(shlex.split(line))


def opened(flags=""):
    return opening.open_campaign(build_parser().parse_args(shlex.split(f"suggest runs.csv {flags}"))).runs


def own_file():
    return tomllib.loads(Path("runs.toml").read_text())


def test_after_init_the_commands_need_no_flags(capsys, runs):
    assert command("init runs.csv --maximize yield --where 'waste <= 4'") == 0
    assert own_file() == {
        "ignore": ["run"],
        "inputs": {
            "temp": {"low": runs["temp"].min(), "high": runs["temp"].max(), "integer": True},
            "time (h)": {"low": runs["time (h)"].min(), "high": runs["time (h)"].max(), "step": 0.1},
            "gas": {"categories": ["argon"]},
        },
        "targets": {"yield": {"low": 0, "high": 100}, "waste": {}},
        "goal": {"maximize": ["yield"], "where": ["waste <= 4"]},
    }
    assert len(Path("runs.toml").read_text().splitlines()) <= 20

    def answer(line):
        capsys.readouterr()
        assert command(line) == 0
        return pd.read_csv(io.StringIO(capsys.readouterr().out))

    best = answer("best runs.csv -k1").iloc[0]
    assert best["waste"] <= 4 and 80 < best["yield"] < best["yield_high"] <= 100
    assert answer("best runs.csv -k1 --minimize yield")["temp"].item() < 50
    assert answer("suggest runs.csv -k2")["gas"].tolist() == ["argon"] * 2
    assert "chance" in answer("predict runs.csv runs.csv")
    assert command("run runs.csv --command 'echo 50 3' --budget 1 --quiet") == 0
    assert pd.read_csv("runs.csv").iloc[-1][["yield", "waste"]].tolist() == [50, 3]


def test_flags_overrule_the_file_field_by_field():
    assert command("init runs.csv --maximize yield --where 'temp <= 90' --ignore waste") == 0
    assert (opened().targets, opened().inputs) == (["yield"], ["gas", "temp", "time (h)"])
    assert opened("--minimize waste").schema.goal == DeclaredGoal(minimize=("waste",), where=("temp <= 90",))
    assert opened("--where 'waste <= 3'").schema.goal == DeclaredGoal(maximize=("yield",), where=("waste <= 3",))
    for flags in ("--minimize waste", "--where 'waste <= 3'", "--target waste"):
        assert opened(flags).targets == ["waste", "yield"]
    assert opened("--ignore 'TIME (h)' --input run").inputs == ["gas", "run", "temp"]
    assert opened("--target 'time (h)'").inputs == ["gas", "temp"]
    Path("space.toml").write_text("[inputs]\ntemp = [0, 200]\n[targets.yield]\nhigh = 150")
    space = opened("--space space.toml").space
    assert (space.names, space.target("yield").low, space.target("yield").high) == (("temp",), 0, 150)


def test_python_reads_the_file_too_and_a_saved_campaign_keeps_the_goal():
    assert command("init runs.csv --minimize yield --ignore waste") == 0
    dw.Campaign(data="runs.csv").save("saved.json")
    campaign = dw.Campaign.load("saved.json")
    campaign.change_space({"temp": (45, 90)})
    assert campaign.best(1)["temp"].item() < 50
    assert dw.Problem.from_table("runs.csv", "waste").dim_y == 1


def test_a_space_alone_chooses_no_more_targets_than_it_did():
    Path("space.toml").write_text("[inputs]\ntemp = [0, 200]\n[targets.waste]\nlow = 0\n[targets.yield]")
    assert opened("--space space.toml --maximize yield").targets == ["yield"]
    assert opened("--space space.toml").targets == ["waste", "yield"]


def test_in_a_script_a_doubt_is_an_error_with_flags_to_paste_and_nothing_is_written(capsys):
    assert command("suggest runs.csv --maximize yield") == 2
    assert opened(f"--maximize yield {capsys.readouterr().err.splitlines()[-1]}").targets == ["yield"]
    assert [path.name for path in Path().iterdir()] == ["runs.csv"]


def test_init_marks_its_doubts_and_never_replaces_a_file(capsys):
    assert command("init runs.csv --maximize yield") == 0
    text = Path("runs.toml").read_text()
    assert '"waste",  # CHECK: probably a result' in text
    assert command("init runs.csv --maximize waste") == 2
    assert "already exists" in capsys.readouterr().err and Path("runs.toml").read_text() == text


@pytest.mark.parametrize(
    "line", ["suggest runs.csv -k1", "run runs.csv --command 'echo 50' --budget 1", "init runs.csv"]
)
def test_on_a_terminal_enter_accepts_and_saves(typing, line):
    typing("")
    assert command(f"{line} --maximize yield") == 0
    assert (own_file()["ignore"], own_file()["goal"]) == (["waste", "run"], {"maximize": ["yield"]})
    assert opened().targets == ["yield"]  # nothing more is typed, so nothing more is asked


def test_on_a_terminal_a_line_can_be_changed(typing, capsys):
    typing("waste", "--target wste", "--target waste --ignore 'time (h)'", "")
    assert opened("--maximize yield").targets == ["waste", "yield"]
    assert (list(own_file()["targets"]), list(own_file()["inputs"])) == (["waste", "yield"], ["temp", "gas"])
    assert "Did you mean 'waste'" in capsys.readouterr().err


def test_no_answer_accepts_nothing_and_a_file_of_the_users_stays(typing):
    typing()
    assert command("suggest runs.csv --maximize yield") == 2
    assert not Path("runs.toml").exists()
    Path("runs.toml").write_text(mine := '[goal]  # mine\nmaximize = "yield"\n')
    typing("")
    assert opened().targets == ["yield"] and Path("runs.toml").read_text() == mine


def test_the_file_keeps_patterns_codes_sheets_and_paths(runs):
    Path("lab").mkdir()
    runs = runs.rename(columns={"yield": "R_1", "waste": "R_2"}).assign(R_3=1.0)
    runs.loc[:1, "R_1"] = -999
    with pd.ExcelWriter("lab/runs.xlsx") as book:
        for sheet, rows in {"one": runs[:7], "two": runs[7:], "old": runs}.items():
            rows.to_excel(book, sheet_name=sheet, index=False)
    Path("wanted.csv").write_text("R_1,R_2\n50,3\n")
    assert command("init lab/runs.xlsx --target 'R_*' --ignore R_3 --sheet one --sheet two --match wanted.csv") == 0
    started = dw.Campaign(data="lab/runs.xlsx").runs
    assert (started.targets, started.counts.tolist()) == (["R_1", "R_2"], [12, 14])
    assert started.schema.goal.match.samefile("wanted.csv")


@pytest.mark.parametrize(
    ("heading", "results", "bounds"),
    [
        ("Yield", [3, 97], (0, 100)),
        ("solids (%)", [3, 40], (0, 100)),
        ("yield", [0.2, 0.9], (0, None)),
        ("yield", [20, 130], (0, None)),
        ("yield (t/ha)", [3, 9], (None, None)),
        ("yield strength", [30, 90], (None, None)),
        ("change (%)", [-3, 9], (None, None)),
        ("defects", [0, 0, 7], (0, None)),
    ],
)
def test_bounds_are_proposed_only_where_the_results_suggest_them(heading, results, bounds):
    found = likely_bounds(heading, np.array([*results, np.nan]))
    assert (found.low, found.high) == bounds
