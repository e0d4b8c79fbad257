"""settings.ini and the command line's flags."""

from pathlib import Path

import pytest

from dal_wild.benchmark.settings import DEFAULTS, read_settings
from dal_wild.cli.main import main


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_projects_file_is_the_papers_grid():
    assert read_settings(Path(__file__).parents[2] / "settings.ini", results="results") == read_settings(steps=50)
    assert read_settings() == DEFAULTS | {"results": Path("results")}


@pytest.mark.parametrize(
    "text",
    [
        "[study]\nproblems = sine, robo\ngammas = 2, 8\nsteps = 5",
        "\ufeff[Study]\r\n\r\nPROBLEMS: Sine ROBO\r\nGammas=2;8,\r\nsteps = 5  # short\r\n",
        "# mine\n[other]\na = 1\n[study]\nproblems =\n  'sine'\n  \"robo\"\ngammas = [2.0, 8]\nsteps = '5'",
    ],
)
def test_a_file_as_people_type_it(text):
    Path("settings.ini").write_bytes(text.encode())
    study = read_settings(seeds=[7])
    assert [study[key] for key in ("problems", "gammas", "steps", "seeds")] == [["sine", "robo"], [2, 8], 5, [7]]


def test_flags_override_the_file(capsys):
    Path("settings.ini").write_text("[study]\nproblems = sine\nmethods = random gsx\nseeds = 0 1 2\npreset = tiny")
    assert main(["sweep", "--dry-run", "--gammas", "2,4", "8", "--seeds", "5"]) == 0
    assert capsys.readouterr().out.startswith("4 runs: 0 stored in results, 4 to do.")
    assert not Path("results").exists()


@pytest.mark.parametrize(
    "text",
    [
        "vary = k=10,40 hidden=(8,8),(16,) batch_size=none,32",
        "vary =\n  K: 10 40\n  hidden = (8, 8); (16,)\n  batch_size = [None, 32]",
        "[Vary]\nk = 10, 40\nhidden = (8, 8) (16,)\nbatch_size = None, 32",
    ],
)
def test_vary_as_people_type_it(text):
    Path("settings.ini").write_text(f"[study]\n{text}")
    assert read_settings()["vary"] == {"k": [10, 40], "hidden": [(8, 8), (16,)], "batch_size": [None, 32]}


def test_vary_and_budget_on_the_command_line(capsys):
    Path("settings.ini").write_text("[study]\nproblems = sine\nmethods = random qbc_div\nseeds = 0\nbudget = 200")
    flags = ["--preset", "tiny", "--gammas", "4", "--noise", "0.1", "--vary", "k=10,40", "weight=0.2,0.5,0.8"]
    assert main(["sweep", "--dry-run", *flags]) == 0
    assert capsys.readouterr().out.startswith("8 runs:")  # for each k, random once and qbc_div three times
    assert read_settings(steps=3)["budget"] is None


@pytest.mark.parametrize(
    ("text", "arguments", "cause"),
    [
        ("[study]\ngamma = 2", [], "Did you mean 'gammas'"),
        ("[study]\nseeds = 0-4", [], "seeds must be whole numbers, not '0-4'"),
        ("[study]\nsteps = 5, 6", [], "steps takes one value"),
        ("[study]\nmethods =", [], "methods is empty"),
        ("[study]\nresults =", [], "results is empty"),
        ("[study]\nsteps = 1\nsteps = 2", [], "'steps' in section 'study' already exists"),
        ("problems = sine", [], "no section headers"),
        ("[study]\nk = 10, 40", [], "write vary k="),
        ("[study]\nvary = 10, 40", [], "vary must name settings"),
        ("[study]", ["--vary", "member=2,3"], "Did you mean 'members'"),
        ("[study]", ["--vary", "k="], "no values for 'k'"),
        ("[study]", ["--vary", "k=0"], "k must be"),
        ("[study]", ["--vary", "steps=5,10"], "write 'learner.steps'"),
        ("[study]", ["--vary", "members=1,2"], "member"),
        ("[studies]", [], "must have one [study] section"),
        ("[study]", ["--problems", "robot"], "Did you mean 'robo'"),
        ("[study]", ["--gammas", "0.5"], "at least 1"),
        ("[study]", ["--workers", "0"], "workers must be"),
        ("[study]", ["--settings", "absent.ini"], "absent.ini"),
        ("[study]", ["--out", "settings.ini"], "settings.ini is a file"),
    ],
)
def test_bad_input_names_the_cause(text, arguments, cause, capsys):
    Path("settings.ini").write_text(text)
    assert main(["sweep", "--dry-run", *arguments]) == 2
    assert cause in capsys.readouterr().err
