"""Users' files, through the command line."""

import io
import os
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dal_wild as dw
from dal_wild.cli.main import main
from dal_wild.tables.sheet import decimal_marks, to_number

CLEAN = "speed,größe,drag\n10,0.5,1.25\n1500,1.75,failed\n30,2.125,\n45.5,0.25,3.5\n"
ROWS = [[10, 0.5, 1.25], [1500, 1.75, "failed"], [30, 2.125, None], [45.5, 0.25, 3.5]]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name="runs.csv", **options):
    table = dw.Campaign("drag", data=name, **options).table
    return table.frame()[[*table.inputs[::-1], *table.targets]].to_numpy().tolist()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        ("sep=;\n" + CLEAN.replace(",", ";").replace(".", ",").replace("1500", "1.500")).encode(),
        ("Drag, week 12\n,,\n" + CLEAN.upper().replace(",", " , ").replace("\n", "\n,,,\n")).encode(),
        CLEAN.replace("1500", '"1,500"').replace("failed", "NaN").replace("30,", "speed,größe,drag\n30,").encode(),
    ],
    ids=["plain", "windows", "legacy", "utf-16 tabs", "german", "title and gaps", "thousands and second header"],
)
def test_a_file_as_people_save_it(content):
    Path("runs.csv").write_bytes(content)
    assert read() == ROWS


def test_workbooks_and_parquet():
    book = openpyxl.Workbook()
    book.active.append(["About these runs"])
    page = book.create_sheet("runs")
    for row in (["Title"], [], ["speed", "größe", "drag"], *ROWS):
        page.append(row)
    book.save("runs.xlsx")
    assert read("runs.xlsx") == ROWS
    page["C4"] = "=A4/8"
    book.save("runs.xlsx")
    with pytest.raises(ValueError, match="row 4, column 'drag': '=A4/8' is not a number"):
        read("runs.xlsx")
    book.copy_worksheet(page)
    book.save("runs.xlsx")
    with pytest.raises(ValueError, match="--sheet"):
        read("runs.xlsx")
    columns = {"speed": [10, 1500, 30, 45.5], "größe": [0.5, 1.75, 2.125, 0.25], "drag": [1.25, np.nan, None, 3.5]}
    pq.write_table(pa.table(columns), "runs.parquet")
    assert read("runs.parquet") == ROWS


@given(st.floats(-1e12, 1e12), st.sampled_from(["{!r}", "{:.3f}", "{:,.3f}", "{:,.0f}", "{:.4E}"]), st.booleans())
def test_numbers_read_back_in_either_convention(value, style, german):
    text, swap = style.format(value), str.maketrans(".,", ",.") if german else {}
    marks = decimal_marks([text.translate(swap), "0.5".translate(swap)])
    assert to_number(text.translate(swap), marks) == float(text.replace(",", ""))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("1.75", "1.7.5"), "runs.csv, row 3, column 'größe': '1.7.5' is not a number"),
        (CLEAN.replace("1.75", ""), "row 3, column 'größe': the cell is empty"),
        (CLEAN.replace("3.5", "#DIV/0!"), "row 5, column 'drag': '#DIV/0!' is not a number"),
        (CLEAN.replace("3.5", "inf"), "row 5, column 'drag'"),
        (CLEAN.replace("3.5", "3,5"), "row 5: '5' lies beyond the header"),
        ("speed;drag\n1,250;3\n2,500;4", "row 2, column 'speed': '1,250' could have a decimal or a thousands mark"),
        (CLEAN + "Total,4,5", "row 6, column 'speed': 'Total' looks like a summary"),
        (CLEAN.replace("größe", "Speed"), "two columns called"),
        (CLEAN.replace("drag", "drg"), "Did you mean 'drg'"),
        (
            "n,a,drag\n" + "".join(f"{n},{n % 3}.5,1\n" for n in (1, 2, 4, 5, 7, 8)),
            "'n' of runs.csv may be an input or an id",
        ),
        ("", "is empty"),
        ("speed,drag\n", "has no inputs"),
    ],
)
def test_a_bad_file_names_the_cause(text, cause, capsys):
    Path("runs.csv").write_text(text, encoding="utf-8")
    assert main(["suggest", "runs.csv", "--target", "drag"]) == 2
    assert cause in capsys.readouterr().err


def lab_table(n=24):
    rng = np.random.default_rng(0)
    runs = pd.DataFrame({"speed": rng.uniform(10, 80, n).round(1), "alloy": rng.choice(["=steel", "brass"], n)})
    return runs.assign(drag=runs["speed"] ** 2, lift=runs["speed"] * (runs["alloy"] == "brass"))


def test_bookkeeping_columns_are_left_out_and_said_to_be():
    extras = {
        "counter": np.random.default_rng(0).permutation(24) + 101,
        "Sample ID": np.arange(24) * 17,
        "tag": [f"A-{i}" for i in range(24)],
        "when": pd.date_range("2026-01-01", periods=24),
        "Test date": 46000 + np.arange(24) // 8,
        "Notes": ["ok", "rerun"] * 12,
        "seen": ["smoke", *[None] * 23],
    }
    campaign = dw.Campaign(["drag", "lift"], data=lab_table().assign(**extras))
    assert campaign.table.inputs == ["alloy", "speed"]
    assert all(f"{name} (" in campaign.describe() for name in extras)
    assert "counter" in dw.Campaign(["drag", "lift"], data=lab_table().assign(**extras), inputs="counter").table.inputs


def test_a_category_is_the_same_however_it_is_typed():
    runs = lab_table(8).assign(alloy=["steel", "Steel.", " STEEL", "brass"] * 2)
    assert dw.Campaign(["drag", "lift"], data=runs).table.domain.kinds[0].levels == ("brass", "steel")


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
    assert "lift (another result)" in printed.err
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


def test_real_tables(uci_data):
    folder = Path(os.environ["DAL_WILD_DATA"]) / "tables"
    building = dw.Campaign("Y?", data=folder / "ENB2012_data.xlsx").table
    assert (building.x.shape, building.targets) == ((768, 8), ["Y1", "Y2"])
    slump = dw.Campaign(["slump*", "flow*", "compressive*"], data=folder / "slump_test.data").table
    assert (slump.x.shape, slump.left_out) == ((103, 7), {"%No": "row numbers"})
