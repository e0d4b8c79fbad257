"""`dal-wild example`, and the simulated laboratory that it copies."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from dal_wild.cli.main import main

GLUE = ["designs.csv", "lab.py", "space.toml"]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def names_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def lab(*arguments):
    return subprocess.run([sys.executable, "lab.py", *arguments], capture_output=True, text=True)


def test_the_files_go_to_a_folder_of_the_examples_name_or_of_yours():
    assert main(["example", "glue"]) == main(["example", "slab", "new/place"]) == 0
    assert names_in("glue") == GLUE
    assert names_in("new/place") == ["deck.ini.template", "designs.csv", "slab.py", "space.toml"]


def test_one_taken_name_stops_the_whole_copy(capsys):
    Path("space.toml").write_text("mine")
    assert main(["example", "glue", "."]) == main(["example", "glue", "space.toml"]) == 2
    assert "already has space.toml" in capsys.readouterr().err
    assert names_in(".") == ["space.toml"] and Path("space.toml").read_text() == "mine"


def test_the_lab_appends_to_a_table_that_was_edited():
    main(["example", "glue", "."])
    Path("next.csv").write_text("resin,filler,oven,minutes,stirring\nepoxy,0,130,90,200\nepoxy,0,180,90,200\n")
    assert lab("next.csv", "runs.csv").returncode == 0
    edited = pd.read_csv("runs.csv").iloc[:, ::-1].assign(notes="mine")
    Path("runs.csv").write_text(edited.to_csv(index=False).rstrip())
    assert lab("next.csv", "runs.csv").returncode == 0
    runs = pd.read_csv("runs.csv")
    assert runs["run"].tolist() == [1, 2, 3, 4] and runs["notes"].count() == 2
    assert runs["strength"][1::2].tolist() == ["failed", "failed"]
    assert runs["strength"][::2].astype(float).tolist() == pytest.approx([20, 20], abs=1.5)


@pytest.mark.parametrize("row", ["10,100,30,500,wax", "ten,100,30,500,epoxy", "10,100"])
def test_the_lab_writes_nothing_for_a_bad_batch(row):
    main(["example", "glue", "."])
    Path("next.csv").write_text(f"filler,oven,minutes,stirring,resin\n10,100,30,500,epoxy\n{row}\n")
    assert lab("next.csv", "runs.csv").stderr.startswith("lab.py: ")
    assert not Path("runs.csv").exists()
