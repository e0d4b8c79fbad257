"""What is written reads back, and nothing that a person typed is lost."""

import json
import os
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.comments import Comment

from dal_wild.atomic import atomic
from dal_wild.tables.editing import TableChanged, TableFile
from dal_wild.tables.reading import read_table
from dal_wild.tables.setup import start_runs
from dal_wild.tables.text import SEPARATORS, field_to_cell, split_rows
from dal_wild.tables.typed import Style
from dal_wild.tables.writing import ENDINGS, as_text, check_output, write_table

BATCH = pd.DataFrame({"speed": [30.5, 60], "drag": None, "lift": None, "picked_by": "dal_wild:auto"})
NEXT = Path("next.csv")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("ending", ENDINGS)
def test_new_rows_are_written_as_the_old_ones_were(ending):
    Path("runs.csv").write_text("wet;force;hold time;alloy;y\n43%;80,4 N;0:30;=steel;1\n60%;-3 N;2:15;brass;2\n")
    started = start_runs(["y"], data="runs.csv")
    style = Style.from_plain(json.loads(json.dumps(started.style.to_plain())))
    batch = pd.DataFrame(
        {"wet": [57.0], "force": [-1.5], "hold time": [90.0], "alloy": ["=steel"], "y": [float("nan")]}
    )
    assert as_text(batch, style).splitlines()[1] == "57%;-1,5 N;1:30;'=steel;"
    write_table(batch, path := Path(f"next{ending}"), style)
    (back,) = started.read(started.table(path, ["y"]))
    assert dict(zip(started.inputs, back.settings, strict=True)) == batch.drop(columns="y").iloc[0].to_dict()
    assert back.pending


@given(st.lists(st.text("ab =+-@,;|\"'1", min_size=1), min_size=2, max_size=2), st.sampled_from(SEPARATORS))
def test_any_text_reads_back_and_none_is_a_formula(texts, separator):
    texts = [" ".join(text.lstrip("' ").split()) or None for text in texts]
    lines = as_text(pd.DataFrame([texts], columns=["a", "b"], dtype=object), Style(separator)).splitlines(keepends=True)
    _, (_, fields) = split_rows(lines, separator)
    assert [field_to_cell(field) for field in fields] == texts
    assert not any(field.startswith(("=", "@", "+a", "-a")) for field in fields)


def test_text_stays_text_in_a_workbook():
    write_table(pd.DataFrame({"id": ["007", "=HYPERLINK(1)"]}), Path("next.xlsx"), Style())
    cells = openpyxl.load_workbook("next.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [("007", "s"), ("=HYPERLINK(1)", "s")]


def runs_with(*lines):
    Path("runs.csv").write_text("\n".join(["speed,drag,lift", "10,1,2", "80,3,4", *lines]))
    return start_runs(["drag", "lift"], data="runs.csv")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("60,,,", "60,7.5,,"),
        ("60,,,dal_wild:auto", "60,,,dal_wild:auto,smoke at the end"),
        ("60,,,", "60,NaN,,"),
        ("60,,,dal_wild:auto", "60,,,ask Tuesday"),
        ("drag", "Drag force"),
        ("speed,", "Tuesday's runs\nspeed,"),
        ("60,", "# ask about the fan\n60,"),
        ("60,", "61,"),
    ],
)
def test_an_output_that_was_edited_is_kept(old, new):
    runs = runs_with("30.5,,", "60,,")
    write_table(BATCH, NEXT, Style(), runs)
    write_table(BATCH, NEXT, Style(), runs)
    NEXT.write_text(edited := NEXT.read_text().replace(old, new))
    with pytest.raises(ValueError, match=r"next.csv has changed since it was written"):
        write_table(BATCH, NEXT, Style(), runs)
    assert NEXT.read_text() == edited


def test_results_that_were_copied_over_may_be_replaced():
    write_table(BATCH, NEXT, Style())
    NEXT.write_text(NEXT.read_text().replace("60,,", "60,7.50,failed"))
    for copied in ("60,7.5,", "60,7.6,failed"):
        with pytest.raises(ValueError, match="not in the table"):
            check_output(NEXT, runs=runs_with("30.5,,", copied))
    check_output(NEXT, runs=runs_with("30.5,1,1", "60,7.5,failed"))


@pytest.mark.parametrize("addition", ["sheet", "comment", "nothing"])
def test_a_workbook_with_more_than_our_rows_is_kept(addition):
    write_table(BATCH, path := Path("next.xlsx"), Style())
    book = openpyxl.load_workbook(path)
    book.active["B2"] = 7.5
    if addition == "sheet":
        book.create_sheet("raw").append([1.5])
    if addition == "comment":
        book.active["B2"].comment = Comment("smoke", "me")
    book.save(path)
    runs = runs_with("30.5,7.5,", "60,,")
    if addition == "nothing":
        check_output(path, runs=runs)
    else:
        with pytest.raises(ValueError, match="would be lost"):
            check_output(path, runs=runs)


def test_an_output_leaves_nothing_beside_it_unless_the_cache_cannot_be_written(tmp_path_factory, monkeypatch):
    cache = tmp_path_factory.mktemp("cache")
    (cache / "a file").touch()
    for folder, beside in ((cache / "a file", [".next.csv.written"]), (cache, [])):
        monkeypatch.setenv("DAL_WILD_CACHE", str(folder))
        for _ in range(2):
            write_table(BATCH, NEXT, Style())
        assert sorted(os.listdir()) == [*beside, "next.csv"]
    monkeypatch.setattr("dal_wild.tables.writing.MOST_CHECKSUMS", 2)
    for number in range(4):
        write_table(BATCH, Path(f"{number}.csv"), Style())
    assert len(os.listdir(cache / "outputs")) == 2


def test_other_files_are_kept():
    Path("notes.txt").write_text("a week of notes")
    with pytest.raises(ValueError, match=r"notes.txt already exists"):
        check_output(Path("notes.txt"), runs=runs_with())
    os.link("runs.csv", "alias.csv")
    with pytest.raises(ValueError, match="would overwrite the input"):
        check_output(Path("alias.csv"), [Path("runs.csv")])


def test_permissions_and_links_are_kept_and_errors_name_the_file():
    write_table(BATCH, real := Path("shared/batch.csv"), Style())
    real.chmod(0o640)
    NEXT.symlink_to(real)
    write_table(BATCH[:1], NEXT, Style())
    assert (NEXT.is_symlink(), real.stat().st_mode & 0o777, len(pd.read_csv(real))) == (True, 0o640, 1)
    with pytest.raises(OSError, match=r"No space left: 'next.csv'"), atomic(NEXT):
        raise OSError(28, "No space left")
    assert not list(Path("shared").glob(".*.tmp"))
    real.chmod(0o440)
    with pytest.raises(PermissionError, match=r"next.csv cannot be written: it is read-only"):
        write_table(BATCH, NEXT, Style())
    real.chmod(0o640)
    Path(".~lock.next.csv#").touch()
    with pytest.raises(PermissionError, match=r"next.csv is open"):
        write_table(BATCH, NEXT, Style())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_text_file_is_updated_in_place(encoding):
    before = 'Größe; week 12\r\nspeed;wet;drag\r\nm/s;-;N\r\n10,50; "43%";1,25\r\n# new fan\r\n30;60%;'
    Path("runs.csv").write_bytes(before.encode(encoding))
    file = TableFile(Path("runs.csv"), ["drag"])
    assert file.update({6: {"DRAG": 3.5}}, [{"speed": 22.5, "wet": 51}]) == [7]
    assert Path("runs.csv").read_bytes() == f"{before}3,5\r\n22,5;51%;\r\n".encode(encoding)
    file.update({7: {"drag": "failed", "failure_notes": "=Δp;\ntoo high"}})
    assert read_table("runs.csv", ["drag"]).cells.loc[7].tolist() == ["22,5", "51%", "failed", "=Δp;\ntoo high"]


@pytest.mark.parametrize(
    "text",
    [
        "speed,drag\n10,1\n30,,dal_wild:auto\n",
        "speed,drag\n10,1\nspeed,drag,picked_by\n30,,dal_wild:auto\n",
        '# speed drag\n10 1\n30 "" dal_wild:auto\n',
        "speed,drag,,\n10,1,smoke,\n30,,,dal_wild:auto\n,,,\n",
    ],
)
def test_new_columns_go_beside_what_was_pasted_beyond_the_header(text):
    Path("runs.txt").write_text(text)
    file = TableFile(Path("runs.txt"), ["drag"])
    file.update(append=[{"speed": 50, "steps": 7, "picked_by": "dal_wild:random"}])
    runs = start_runs(["drag"], {"speed": [0, 90]}, "runs.txt")
    assert (runs.picked_by.tolist(), runs.frame()["steps"].tolist()) == (["", "auto", "random"], [None, None, "7"])
    assert ("smoke" in text) == ("smoke" in runs.frame().to_numpy())


@pytest.mark.parametrize("ending", [".csv", ".tsv"])
def test_a_table_grows_from_its_header(ending):
    file = TableFile.create(path := Path(f"runs{ending}"), ["speed", "drag"])
    rows = file.update(append=[{"speed": speed} for speed in (10, 20, 30.25, 40)])
    file.update({rows[0]: {"drag": 1.5}, rows[1]: {"drag": "failed", "failure_notes": "no licence"}})
    file.remove([rows[3]])
    runs = start_runs(["drag"], data=path)
    assert (runs.rows.tolist(), runs.x[:, 0].tolist()) == (rows[:3], [10, 20, 30.25])
    assert (runs.y[0, 0], runs.failed.tolist()) == (1.5, [False, True, False])
    other = TableFile(path, ["drag"])
    other.update({rows[2]: {"drag": 9}})
    with pytest.raises(TableChanged):
        file.update(append=[{"speed": 99}])
    file.reload()
    assert file.update(append=[{"speed": 50}]) == [rows[3]]
    assert file.table().numbers("drag", results=True)[2] == 9


def test_a_simulators_log_in_a_cell_leaves_the_table_readable():
    file = TableFile.create(Path("runs.csv"), ["speed", "drag", "dal_wild_run"])
    file.update(append=[{"speed": 1, "drag": "failed", "failure_notes": 'it\0said "no"\n1,2,3,4,5'}])
    assert file.table().cells["failure_notes"].tolist() == ['it said "no"\n1,2,3,4,5']


@pytest.mark.parametrize("ending", [".xlsx", ".parquet"])
def test_a_workbook_or_a_parquet_file_is_not_updated(ending):
    write_table(BATCH, path := Path(f"runs{ending}"), Style())
    with pytest.raises(ValueError, match="is a workbook"):
        TableFile(path, ["drag"])
