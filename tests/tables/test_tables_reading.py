"""Files as people save them give the same table as a clean one, or a message that names the cause."""

import datetime
import re
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from dal_wild.cli.main import main
from dal_wild.tables.cells import MINUTES, SECONDS, Form, decimal_marks, read_quantity, to_number
from dal_wild.tables.reading import read_table
from dal_wild.tables.setup import start_runs
from dal_wild.tables.typed import Table

CLEAN = "speed,größe,drag\n10,0.5,1.25\n1500,1.75,failed\n30,2.125,\n45.5,0.25,3.5\n"
HEADER = ["speed", "größe", "drag"]
ROWS = [[10, 0.5, 1.25], [1500, 1.75, "failed"], [30, 2.125, None], [45.5, 0.25, 3.5]]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name="runs.csv", **options):
    frame = start_runs(["drag"], data=name, **options).frame().iloc[:, :3].astype(object)
    return frame.where(frame.notna(), None).to_numpy().tolist()


def saved(text, name="runs.csv"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book, book.active


FILES = {
    "plain": CLEAN,
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "legacy": CLEAN.replace("\n", "\r").encode("cp1252"),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "german": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ",").replace("1500", "1.500"),
    "title and gaps": "Drag, week 12\n,,\n" + CLEAN.upper().replace(",", " , ").replace("\n", "\n,,,\n"),
    "wordy title": "The drag of the new wing in week twelve\n" + CLEAN,
    "settings above": "target,drag\nruns,4\n" + CLEAN,
    "thousands": CLEAN.replace("1500", '"1,500"').replace("failed", "NaN"),
    "second header": CLEAN.replace("30,", "speed,größe,drag\n30,"),
    "batch with its header": CLEAN.replace("30,2.125,", "speed,größe,drag,picked_by\n30,2.125,,dal_wild:auto"),
    "comments": '# a log,"unclosed\n' + CLEAN.replace("30,", "#\n# restarted, with 2 cores\n#20,1,7\n30,"),
    "commented header": "# " + CLEAN,
    "solver columns": "# made by a solver\n#  " + CLEAN.replace(",", "  \t ").replace("1500", "1.5D+03"),
    "row of units": CLEAN.replace("drag\n", "drag\nm/s,-,N\n"),
    "some units": CLEAN.replace("drag\n", "drag\n,[mm],\n"),
    "units in cells": CLEAN.replace("10,", "10 m/s,").replace("1500", "1500 m/s").replace("1.25", "1.25N"),
    "words": CLEAN.replace("failed", "Diverged").replace("2.125,", "2.125,PENDING"),
    "dashes for units": CLEAN.replace("drag\n", "drag\n-,-,-\n"),
    "comsol": "% Model: wing.mph\n% " + CLEAN.replace(",", "   "),
    "from R": CLEAN.replace("2.125,", "2.125,NA").replace("speed", '"speed"'),
    "footer": CLEAN + ",Overall mean:,2.4\nTotal,4,5\n",
    "subtotal": CLEAN.replace("30,", "Subtotal,2.25,1.25\n30,"),
    "published": CLEAN.replace("1.25", "1.25 ± 0.1"),
}


@pytest.mark.parametrize("kind", FILES)
def test_a_file_as_people_save_it(kind):
    assert read(saved(FILES[kind])) == ROWS


@pytest.mark.parametrize(
    ("kind", "note"),
    [
        ("comments", "row 7: skipped"),
        ("from R", "row 4: no result"),
        ("row of units", "row 2: read"),
        ("footer", "rows 6, 7: left out"),
        ("legacy", "cp1252 is assumed"),
    ],
)
def test_what_is_skipped_or_assumed_is_named(kind, note):
    assert note in " ".join(start_runs(["drag"], data=saved(FILES[kind])).notes)


def test_utf_8_is_never_taken_for_a_code_page():
    table = read_table(saved("additive,drag\n芳傲姬括,−2.98\n" + "tin,1\n" * 20), ["drag"])
    assert (table.cells["additive"][2], table.numbers("drag")[0]) == ("芳傲姬括", -2.98)


@pytest.mark.parametrize("encoding", ["cp1251", "shift_jis", "utf-16-le"])
def test_a_named_encoding(encoding):
    assert read_table(saved("время,drag\n1,2\n".encode(encoding)), ["drag"], encoding=encoding).names[0] == "время"
    assert read_table(saved("время,drag\n1,2\n".encode("utf-8-sig")), ["drag"], encoding=encoding).names[0] == "время"


@pytest.mark.parametrize(
    ("last", "runs"),
    [("sum,3,0.79", 4), ("mean,5,0.9", 4), ("sum,3,", 4), ("Mean,4,0.81", 3), ("Sum,,2.43", 3), (",Average:,0.7", 3)],
)
def test_a_category_named_sum_is_not_a_summary(last, runs):
    text = "pooling,layers,drag\nmax,2,0.81\nfirst,4,0.77\nmax,6,0.85\n" + last
    assert len(read_table(saved(text), ["drag"])) == len(read_table(pd.read_csv("runs.csv"), ["drag"])) == runs


def test_a_mean_under_a_category_named_sum():
    text = "pooling,layers,drag\nmax,2,0.81\nfirst,4,0.77\nmax,6,0.85\nsum,3,0.79\nMean,3.75,0.805"
    assert read_table(saved(text), ["drag"]).cells["pooling"].tolist() == ["max", "first", "max", "sum"]


def test_a_summary_under_ids_is_left_out_whatever_its_numbers():
    assert len(read_table(saved("id,speed,drag\nS1,1,2\nS2,2,5\nS3,4,3\nMean,9,9"), ["drag"])) == 3


def test_ids_with_a_hash_are_not_comments():
    table = read_table(saved("#,speed,drag\n#1,10,1\n#2,20,2\n# a pause\n,30,\n"), ["drag"])
    assert table.cells["speed"].to_dict() == {2: "10", 3: "20", 5: "30"}


def test_a_first_run_of_words_is_not_a_row_of_units():
    assert len(read_table(saved("metal,gas,drag\ntin,N,failed\ntin,Ar,2\nzinc,N,3\n"), ["drag"])) == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("1.75", "1.7.5"), "runs.csv, row 3, column 'größe': '1.7.5' is not a number"),
        (CLEAN.replace("1.75", "-"), "row 3, column 'größe': '-' is not a number"),
        (CLEAN.replace("3.5", "#DIV/0!"), "row 5, column 'drag': '#DIV/0!' is not a number"),
        (CLEAN.replace("45.5", "#REF!"), "row 5, column 'speed'"),
        (CLEAN.replace("3.5", "1e999"), "row 5, column 'drag'"),
        (CLEAN.replace("3.5", "<LOD"), "row 5, column 'drag'"),
        (CLEAN.replace("45.5", "45k"), "'45k' is not a number without a unit"),
        (CLEAN.replace("3.5", "3,5"), "row 5: '5' lies beyond the header"),
        (CLEAN.replace("failed", '"failed'), "row 3: a quote"),
        ("speed;drag\n1,250;3\n2,500;4", "row 2, column 'speed': '1,250' could have a decimal or a thousands mark"),
        ("temp,drag\n20 °C,3\n300 K,4", "'300 K' is not a number in °C"),
        ("share,drag\n43%,3\n60%,4\n0.5,2", "row 4, column 'share': '0.5' stands among percentages"),
        (CLEAN.partition("\n")[2], "header is missing"),
        ("10,1.5\n20,2.5\n", "header is missing"),
        ("tin,10,1.5\nzinc,20,failed\nlead,30,2\n", "header is missing"),
        ("speed,400,410,drg,lift\n1,2,3,4,5\n", "Did you mean 'drg'"),
        ("скорость,сила\n1,2\n".encode("cp1251"), "cp1252 is assumed"),
        (CLEAN.replace("größe", "Speed"), "two columns called"),
        (CLEAN.replace("drag", "drg"), "Did you mean 'drg'"),
        (b"speed,drag\n\x81\x8d,1\n", "UTF-8"),
        ("wind speed drag\n10 1\n20 2\n", "3 words in its header"),
        ("", "is empty"),
        ("speed,drag\n", "has no inputs"),
    ],
)
def test_a_bad_file_names_the_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        read(saved(text))


@given(st.floats(-1e12, 1e12), st.sampled_from(["{!r}", "{:.3f}", "{:,.3f}", "{:,.0f}", "{:.4E}"]), st.booleans())
def test_numbers_read_back_in_either_convention(value, style, german):
    text = style.format(value)
    swap = str.maketrans(".,", ",.") if german else {}
    marks = decimal_marks([text.translate(swap), "0.5".translate(swap)])
    assert to_number(text.translate(swap), marks) == float(text.replace(",", ""))


FORMS = [Form("%"), Form("N", " "), Form("mL/min", " "), Form(prefix="$"), Form("°C"), Form(MINUTES), Form(SECONDS)]


@given(st.integers(0, 10**6), st.sampled_from(FORMS), st.sampled_from(".,"))
def test_a_number_reads_back_from_its_form(count, form, mark):
    value = float(count) if form.is_clock else count / 100
    assert read_quantity(form.write(value, mark), mark) == (value, form)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["30 min", "2 h", "1h 30min"], [30, 120, 90]),
        (["500 mg", "0.3 g", "0"], [500, 300, 0]),
        (["0", "5 wt%", "10 wt%"], [0, 5, 10]),
        (["0:30", "1:15", "26:00"], [30, 75, 1560]),
        ([datetime.timedelta(hours=25), datetime.time(0, 1, 30)], [90_000, 90]),
        (["2a", "3a", "4a"], None),
        (["2D", "3D"], None),
        (["70:30", "25:75"], None),
    ],
)
def test_columns_with_units(cells, numbers):
    table = Table.from_frame("runs", pd.DataFrame({"x": cells}))
    assert (table.numbers("x").tolist() if table.is_numeric("x") else None) == numbers


def test_workbooks_sheets_and_formulas():
    book, _ = workbook(["About these runs"])
    page = book.create_sheet("runs")
    for row in (["Title"], [], HEADER, *ROWS):
        page.append(row)
    book.save("runs.xlsx")
    assert read("runs.xlsx") == ROWS
    book.copy_worksheet(page)
    page["C7"] = "=A4/8"
    book.save("runs.xlsx")
    with pytest.raises(ValueError, match="--sheet"):
        read("runs.xlsx")
    with pytest.raises(ValueError, match="row 7, column 'drag': '=A4/8' is not a number"):
        read("runs.xlsx", sheet="RUNS")
    assert read("runs.xlsx", sheet="runs copy") == ROWS


@pytest.mark.parametrize(("stored", "on_load"), [("0", "1"), ("0", "0"), ("2.5", "1")])
def test_a_formula_that_a_script_wrote_as_0_is_not_a_result(stored, on_load):
    book, _ = workbook(["speed", "drag"], [10, "=A2/4"], [20, "=A3/8"])
    book.calculation.fullCalcOnLoad = on_load == "1"
    book.save("empty.xlsx")
    with ZipFile("empty.xlsx") as source, ZipFile("runs.xlsx", "w") as archive:
        for part in source.namelist():
            archive.writestr(part, re.sub(r"<v ?/>|<v></v>", f"<v>{stored}</v>", source.read(part).decode()))
    if (stored, on_load) == ("0", "1"):
        with pytest.raises(ValueError, match=r"row 2, column 'drag': '=A2/4' .* never calculated"):
            read("runs.xlsx")
    else:
        assert read("runs.xlsx") == [[10, float(stored)], [20, float(stored)]]


def write_xlsx(path):
    book, page = workbook(["alloy", "humidity", "drag"], ["steel", 0.43, 1], [None, 0.07, 2], ["brass", 0.605, 3])
    page.merge_cells("A2:A3")
    page.row_dimensions[4].hidden = True
    for cell in page["B"][1:]:
        cell.number_format = "0.0%"
    book.save(path)


def write_xls(path):
    book = xlwt.Workbook()
    page = book.add_sheet("runs")
    for column, name in enumerate(["alloy", "humidity", "drag"]):
        page.write(0, column, name)
    page.write_merge(1, 2, 0, 0, "steel")
    page.write(3, 0, "brass")
    for row, humidity in enumerate([0.43, 0.07, 0.605], 1):
        page.write(row, 1, humidity, xlwt.easyxf(num_format_str="0%"))
        page.write(row, 2, row)
    page.row(3).hidden = True
    book.save(path)


def write_ods(path):
    def cell(kind, value, more=""):
        content = f"<text:p>{value}</text:p>"
        number = "" if kind == "string" else f'office:value="{value}"'
        return f'<table:table-cell office:value-type="{kind}" {number} {more}>{content}</table:table-cell>'

    def row(*cells, more=""):
        padding = '<table:table-cell table:number-columns-repeated="1000"/>'
        return f"<table:table-row {more}>{''.join(cells)}{padding}</table:table-row>"

    rows = [
        row(more='table:number-rows-repeated="2"'),
        row(*(cell("string", name) for name in ["alloy", "humidity", "drag"])),
        row(cell("string", "steel", 'table:number-rows-spanned="2"'), cell("percentage", 0.43), cell("float", 1)),
        row("<table:covered-table-cell/>", cell("percentage", 0.07), cell("float", 2)),
        row(cell("string", "brass"), cell("percentage", 0.605), cell("float", 3), more='table:visibility="filter"'),
        row(more='table:number-rows-repeated="1048000"'),
    ]
    prefix = "urn:oasis:names:tc:opendocument:xmlns"
    spaces = " ".join(f'xmlns:{name}="{prefix}:{name}:1.0"' for name in ("office", "table", "text", "manifest"))
    body = f'<office:spreadsheet><table:table table:name="runs">{"".join(rows)}</table:table></office:spreadsheet>'
    with ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", f"<manifest:manifest {spaces}/>")
        content = f"<office:document-content {spaces}><office:body>{body}</office:body></office:document-content>"
        archive.writestr("content.xml", content)


WRITERS = {"runs.xlsx": write_xlsx, "runs.xls": write_xls, "runs.ods": write_ods}


@pytest.mark.parametrize("name", WRITERS)
def test_merged_cells_percentages_and_hidden_rows(name):
    WRITERS[name](name)
    assert read(name) == [["steel", 43, 1], ["steel", 7, 2], ["brass", 60.5, 3]]
    started = start_runs(["drag"], data=name)
    assert started.style.form("humidity") == Form("%")
    assert f"row {started.rows[-1]}: hidden" in " ".join(started.notes)


@pytest.mark.parametrize("name", [*WRITERS, "runs.parquet"])
def test_a_damaged_file_gives_a_message(name):
    WRITERS.get(name, pd.DataFrame({"speed": [1], "drag": [2]}).to_parquet)(name)
    content = Path(name).read_bytes()
    for damaged in (content[: len(content) // 3], content[:60] + content[260:], CLEAN):
        with pytest.raises(ValueError, match=f"{name} cannot be read"):
            read(saved(damaged, name))


def test_headings_over_several_columns():
    rows = [["inlet", None, "outlet", None, "drag"], ["T", "p", "T", "p", None], [1, 2, 3, 4, 5]]
    book, page = workbook(*rows)
    for cells in ("A1:B1", "C1:D1", "E1:E2"):
        page.merge_cells(cells)
    book.save("runs.xlsx")
    pd.DataFrame(rows).to_csv("runs.csv", header=False, index=False)
    for name in ("runs.xlsx", "runs.csv"):
        table = read_table(name, ["drag"])
        assert (table.names, len(table)) == (["inlet T", "inlet p", "outlet T", "outlet p", "drag"], 1)


def test_cells_far_from_the_table():
    book, page = workbook(HEADER, *ROWS)
    page["XFD900"].number_format = "0.0"
    book.save("runs.xlsx")
    assert read("runs.xlsx") == ROWS
    page["XFD1048576"] = "stray"
    book.save("runs.xlsx")
    with pytest.raises(ValueError, match="reaches to column XFD"):
        read("runs.xlsx")


def test_parquet_and_the_index_of_pandas():
    columns = {"speed": [10, 1500, 30, 45.5], "größe": [0.5, 1.75, 2.125, 0.25], "drag": [1.25, np.nan, None, 3.5]}
    pq.write_table(pa.table(columns), "runs.parquet")
    assert read("runs.parquet") == ROWS
    pd.DataFrame(columns, index=[7, 2, 40, 11]).to_parquet("runs.parquet")
    assert read_table("runs.parquet", ["drag"]).names == HEADER
    assert "speed" in start_runs(["drag"], data=pd.DataFrame(columns).set_index("speed")).space.ordered_names


@pytest.mark.parametrize(("target", "cause"), [("R_*", "2,501 targets"), ("R_0", "2,502 columns that may be inputs")])
def test_a_wide_table_is_refused_by_its_header(target, cause):
    names = ["a", "b", *(f"R_{number}" for number in range(2501))]
    with pytest.raises(ValueError, match=cause):  # and not for the row that does not fit
        start_runs([target], data=saved(",".join(names) + "\n" + "1," * 3000))


def test_a_number_after_plus_or_minus_is_noted_in_any_target():
    table = pd.DataFrame({"a": [1.0, 2.5, 4.1], "y": [1.0, 2.0, 3.0], "z": ["1.5", "2.5 ± 0.1", "3"]})
    assert "row 1: the number after ± is not used" in " ".join(start_runs(["y", "z"], {"a": (0, 5)}, table).notes)


RUNS_ABOVE = "speed,angle,drag\n10,1,1.5\n20,5,2.5\n30,2,3.5\n40,3,\n\n"


@pytest.mark.parametrize(
    "below",
    [
        "Factor,Low,High\nspeed,10,40\nangle,1,5\n",
        "Legend\nspeed,in m/s\n\nangle,in degrees\n",
        "speed,10,40\n",
        "All at 20 °C\n",
    ],
)
def test_a_table_ends_before_a_legend_and_says_so(below):
    started = start_runs(["drag"], data=saved(RUNS_ABOVE + below))
    assert (len(started), started.measured.sum()) == (4, 3)
    assert "the table ends at row 5" in started.describe()
    assert main(["run", "runs.csv", "--target=drag", "--command=echo 1", "--budget=1"]) == 2  # it would add below it
    assert Path("runs.csv").read_text(encoding="utf-8") == RUNS_ABOVE + below


@pytest.mark.parametrize("below", ["Week two,with a new fan\n50,4,4.5\n", "5O,4,4.5\n", "angle,speed,drag\n4,50,4.5\n"])
def test_what_may_be_a_run_is_never_taken_for_a_legend(below):
    with pytest.raises(ValueError, match="row 7"):
        start_runs(["drag"], data=saved(RUNS_ABOVE + below))
