"""Problems and methods that are named as `module:name`."""

import json
import sys
from pathlib import Path

import pandas as pd
import pytest

import dal_wild as dw
from dal_wild.cli.main import main
from dal_wild.methods.registry import get_method

RIG = """
from functools import partial
import dal_wild as dw

Beam = dw.Problem("beam", lambda x: x[:, 0] * x[:, 1] ** 3, {"load": (0, 10), "length": (0.5, 2)})
span = 3

def from_row(context, first=0):
    return range(first, first + context.k)

Later = partial(from_row, first=2)
named = dw.Method("the first", from_row, identity="1")
"""


@pytest.fixture(autouse=True)
def in_the_users_folder(tmp_path, monkeypatch):
    """As for an installed command, Python does not look in that folder by itself."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [folder for folder in sys.path if folder])
    Path("lab_Rig.py").write_text(RIG)
    yield
    for name in [name for name in sys.modules if name.startswith("lab_")]:
        del sys.modules[name]


def test_a_name_gives_the_run_that_the_object_gives():
    by_name = dw.run_al("lab_Rig:Beam", "lab_Rig:Later", 2, steps=1, preset="tiny")
    rig = sys.modules["lab_Rig"]
    pd.testing.assert_frame_equal(by_name.curve, dw.run_al(rig.Beam, rig.Later, 2, steps=1, preset="tiny").curve)
    names = [get_method(f"lab_Rig.py:{name}").name for name in ("from_row", "Later", "named")]
    assert names == ["from_row", "Later", "the first"]


def test_a_sweep_takes_names_from_the_file_and_the_flags_to_its_workers():
    Path("settings.ini").write_text("[study]\nproblems = lab_Rig:Beam\ngammas = 2\nseeds = 0\nsteps = 1\npreset = tiny")
    assert main(["sweep", "--methods", "RANDOM,lab_Rig:Later", "--workers", "1"]) == 0
    stored = dw.load_results("results")
    assert set(zip(stored["problem"], stored["method"], strict=True)) == {("beam", "random"), ("beam", "Later")}
    expected = dw.run_al("lab_Rig:Beam", "lab_Rig:Later", 2, steps=1, preset="tiny").curve
    assert stored.query("method == 'Later'")["mse"].tolist() == pytest.approx(expected["mse"].tolist())


@pytest.mark.parametrize(
    ("flag", "name", "cause"),
    [
        ("--problems", "lab_rigs:Beam", "No module named 'lab_rigs'"),
        ("--problems", "lab_Rig:beam", "has no attribute 'beam'"),
        ("--problems", "lab_Rig:from_row", "is a function, not a Problem"),
        ("--problems", "lab_Rig:", "as module:name"),
        ("--problems", "lab_Rig.Beam", "module:name"),
        ("--problems", "other/lab_Rig.py:Beam", "There is no file"),
        ("--problems", "lab_exits:Beam", "SystemExit: 3"),
        ("--problems", "random:Beam", "already has a module called 'random'"),
        ("--methods", "lab_Rig:span", "not a Method"),
        ("--methods", "from_row", "module:name"),
    ],
)
def test_a_wrong_name_says_why(flag, name, cause, capsys):
    Path("lab_exits.py").write_text("raise SystemExit(3)")
    Path("random.py").write_text(RIG)
    assert main(["sweep", "--dry-run", flag, name]) == 2
    assert cause in capsys.readouterr().err


def test_two_files_of_one_name_are_not_taken_for_each_other():
    Path("other").mkdir()
    Path("other/lab_Rig.py").write_text(RIG)
    dw.get_problem("lab_Rig:Beam")
    with pytest.raises(ValueError, match="already has a module called 'lab_Rig'"):
        dw.get_problem("other/lab_Rig.py:Beam")


def test_opening_a_campaign_imports_nothing_that_its_file_names():
    saved = json.loads((Path(__file__).parents[1] / "released" / "simulator.json").read_text(encoding="utf-8"))
    saved["settings"]["method"] = "lab_Rig:from_row"
    Path("sent.json").write_text(json.dumps(saved))
    with pytest.raises(ValueError, match="Unknown method"):
        dw.Campaign.load("sent.json")
    assert "lab_Rig" not in sys.modules
