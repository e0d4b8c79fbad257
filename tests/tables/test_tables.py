"""Users' files, from the command line and back."""

import io
import os
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import dal_wild as dw
from dal_wild.cli.main import main

CLEAN = "speed,größe,drag\n10,0.5,1.25\n1500,1.75,failed\n30,2.125,\n45.5,0.25,3.5\n"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lab_table(n=24):
    rng = np.random.default_rng(0)
    runs = pd.DataFrame({"speed": rng.uniform(10, 80, n).round(1), "alloy": rng.choice(["=steel", "brass"], n)})
    return runs.assign(drag=runs["speed"] ** 2, lift=runs["speed"] * (runs["alloy"] == "brass"))


def test_a_week_of_suggest_append_predict_and_status(capsys):
    lab_table().to_csv("runs.csv", sep=";", decimal=",", index_label="No")
    suggest = ["suggest", "runs.csv", "--target", " DRAG", "--target", "li*", "-k", "6", "-o", "next.csv"]
    assert main(suggest) == 0
    assert "speed: " in capsys.readouterr().err
    header, *lines = Path("next.csv").read_text().splitlines(keepends=True)
    assert header == "No;speed;alloy;drag;lift;picked_by\n"
    assert "." not in "".join(lines)
    assert ";'=steel;" in "".join(lines)

    Path("next.csv").write_text(header + lines[0].replace(";;;", ";7,5;1;"))
    assert main(suggest) == 2
    assert "holds results that are not in the table" in capsys.readouterr().err
    with open("runs.csv", "a") as file:
        file.writelines([lines[0].replace(";;;", ";7,5;1;"), lines[1].replace(";;;", ";failed;;"), *lines[2:]])
    assert main(suggest) == 0
    assert not set(Path("next.csv").read_text().splitlines(keepends=True)) & set(lines)

    Path("designs.csv").write_text("ALLOY,id,speed\nBrass,007,40\n")
    capsys.readouterr()
    assert main(["predict", "runs.csv", "designs.csv", "--target", "drag"]) == 0
    predicted = pd.read_csv(io.StringIO(capsys.readouterr().out), dtype={"id": str}).iloc[0]
    assert predicted["id"] == "007"
    assert predicted["drag_low"] < 1600 < predicted["drag_high"]

    assert main(["status", "runs.csv", "--target", "drag"]) == 0
    printed = capsys.readouterr()
    assert "25 done, 4 pending, 1 failed" in printed.out
    assert "lift (not in the runs still to do)" in printed.err
    assert Path("runs-status.png").read_bytes().startswith(b"\x89PNG")


def test_a_pools_rows_come_back_whole_and_text_stays_text():
    lab_table(5).drop(columns="lift").to_csv("runs.csv", index=False)
    pool = lab_table(5)[["alloy", "speed"]].assign(speed=lambda r: r["speed"] + [0, 0, 1, 1, 1])
    pool.assign(id=["a", "b", "007", "=HYPERLINK(1)", "e"]).to_csv("pool.tsv", sep="\t", index=False)
    for output in ("next.xlsx", "next.parquet"):
        assert main(["suggest", "runs.csv", "--target", "drag", "--pool", "pool.tsv", "-k", "5", "-o", output]) == 0
    cells = [row[3] for row in openpyxl.load_workbook("next.xlsx").active.iter_rows(min_row=2)]
    assert {(cell.value, cell.data_type) for cell in cells} == {("007", "s"), ("=HYPERLINK(1)", "s"), ("e", "s")}
    batch = pd.read_parquet("next.parquet").set_index("id")
    assert batch.loc["007", "speed"] == pool["speed"][2]
    assert batch["drag"].isna().all()


def test_a_start_from_a_space_alone(capsys):
    Path("space.toml").write_text("[inputs]\np = { low = 1, high = 1e4, log = true }\nt = { levels = [1, 2.5] }")
    assert main(["suggest", "--space", "space.toml", "--target", "drag", "-k", "8"]) == 0
    start = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert list(start) == ["p", "t", "drag", "picked_by"]
    Path("runs.csv").write_text("Drag;T;P;notes\n")
    assert main(["suggest", "runs.csv", "--space", "space.toml", "--target", "drag", "-k", "8"]) == 0
    under_header = pd.read_csv(io.StringIO(capsys.readouterr().out), sep=";")
    assert list(under_header) == ["Drag", "T", "P", "notes", "picked_by"]
    assert under_header["P"].equals(start["p"])
    assert sorted((2 * np.log10(start["p"])).astype(int)) == list(range(8))


def test_an_input_is_never_overwritten(capsys):
    Path("runs.csv").write_text(CLEAN, encoding="utf-8")
    os.link("runs.csv", "alias.csv")
    for output in ("./runs.csv", "alias.csv"):
        assert main(["suggest", "runs.csv", "--target", "drag", "-o", output]) == 2
        assert "would overwrite the input" in capsys.readouterr().err
    assert Path("runs.csv").read_text(encoding="utf-8") == CLEAN


def test_python_asks_what_the_command_asks(capsys):
    lab_table().to_csv("runs.csv", index=False)
    assert main(["suggest", "runs.csv", "--target", "drag"]) == 2
    with pytest.raises(ValueError, match="--ignore lift") as caught:
        dw.Campaign("drag", data="runs.csv")
    assert str(caught.value) in capsys.readouterr().err


def test_units_go_back_in_their_form_and_predictions_do_not_replace_typed_results(capsys):
    runs = lab_table(10).drop(columns="lift")
    runs.assign(speed=runs["speed"].map("{} m/s".format)).to_csv("runs.csv", index=False)
    assert main(["suggest", "runs.csv", "--target", "drag", "-k", "3", "-o", "next.csv"]) == 0
    batch = pd.read_csv("next.csv")
    assert batch["speed"].str.fullmatch(r"\d\d(\.\d)? m/s").all()
    batch.to_csv("designs.csv", index=False)
    batch.assign(drag=7.5).to_csv("next.csv", index=False)
    assert main(["predict", "runs.csv", "designs.csv", "--target", "drag", "-o", "next.csv"]) == 2
    assert "next.csv has changed" in capsys.readouterr().err
    assert (pd.read_csv("next.csv")["drag"] == 7.5).all()


@pytest.mark.parametrize("flags", [[], ["--encoding", "cp1251"]])
def test_names_go_back_as_the_bytes_that_they_were(flags, capsysbinary):
    runs = (
        lab_table(6)
        .drop(columns="lift")
        .assign(alloy=["=steel", "brass"] * 3)
        .rename(columns={"speed": "время"})
        .replace("brass", "латунь")
    )
    runs.to_csv("runs.csv", index=False, encoding="cp1251")
    common = ["runs.csv", "--target", "drag", *flags]
    assert main(["suggest", *common]) == 0
    printed = capsysbinary.readouterr()
    assert ("время" if flags else "cp1252 is assumed") in printed.err.decode()
    assert main(["suggest", *common, "-o", "next.csv"]) == 0
    assert main(["run", *common, "--command", "echo 1", "--budget", "3", "--quiet"]) == 0
    for content in (printed.out, Path("next.csv").read_bytes(), Path("runs.csv").read_bytes()):
        table = pd.read_csv(io.BytesIO(content), encoding="cp1251")
        assert table.columns[0] == "время"
        assert set(table["alloy"].str.lstrip("'")) == {"=steel", "латунь"}
