"""A cell is read as a person reads it."""

from pathlib import Path
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from dal_wild.errors import InputError
from dal_wild.tables.cells import Form, read_quantity
from dal_wild.tables.setup import start_runs
from dal_wild.tables.writing import check_output, write_table

LINE = {"x": (0, 9)}


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def with_result(cell):
    pd.DataFrame({"x": [1, 2, 3], "y": [0.5, 0.7, cell]}).to_csv("runs.csv", index=False)
    return start_runs(["y"], LINE, "runs.csv")


@given(st.floats(-1e20, 1e20, width=64), st.floats(0, 1e20), st.sampled_from([" ± ", "±", " +/- ", "+-"]))
def test_a_spread_never_changes_the_number(value, spread, sign):
    assert read_quantity(f"{value:.6g}{sign}{spread:.2g}", ".") == (float(f"{value:.6g}"), Form())


@pytest.mark.parametrize(
    ("cell", "read"),
    [
        ("12.3 ± 4e-05", (12.3, "")),
        ("12.3 ± 0.4 ms", (12.3, "ms")),
        ("12.3 s ± 40 ms", (12.3, "s")),
        ("1200 ± 1 000", (1200, "")),
        ("12.3 ± 0.4 ± 0.1", None),
        ("1.5 ± 0.1 × 10^3", None),
    ],
)
def test_each_side_of_a_spread_is_read_on_its_own(cell, read):
    quantity = read_quantity(cell, ".")
    assert (quantity and (quantity[0], quantity[1].unit)) == read


@pytest.mark.parametrize("cell", ["inf", "-inf", "Inf", "+Infinity", "−∞", np.inf])
def test_an_infinite_result_is_a_failed_run(cell):
    assert with_result(cell).failed.tolist() == [False, False, True]
    assert start_runs(["y"], LINE, pd.DataFrame({"x": [1, 2], "y": [0.5, cell]})).failed.tolist() == [False, True]


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        ("failed: diverged", "diverged"),
        ("FAILED - no licence (again)", "no licence (again)"),
        ("Error (mesh, 3 cells)", "mesh, 3 cells"),
        ("timed out, after 2 h", "after 2 h"),
        ("failed to converge", "failed to converge"),
    ],
)
def test_a_failed_run_may_give_its_reason(cell, reason):
    runs = with_result(cell)
    assert runs.frame().iloc[2].tolist() == [3, "failed", reason]
    write_table(runs.add_pending(np.array([[4.0]]), ["auto"]), Path("next.csv"), runs.style)
    with Path("runs.csv").open("a") as table:
        table.write(Path("next.csv").read_text().splitlines()[1])
    Path("next.csv").write_text(Path("next.csv").read_text() + "\n")
    check_output(Path("next.csv"), runs=start_runs(["y"], LINE, "runs.csv"))


@pytest.mark.parametrize("cell", ["error: 0.3", "failsafe: on", "passed: barely"])
def test_other_text_is_still_refused(cell):
    with pytest.raises(InputError, match="row 4, column 'y'"):
        with_result(cell)


def test_a_unit_in_the_heading_is_the_columns_unit():
    Path("runs.csv").write_text("x,y (ms)\n1,400\n2,500\n3,1.5 s\n")
    assert start_runs(["y*"], LINE, "runs.csv").y.ravel().tolist() == [400, 500, 1500]


def write_times(path, number_format, shown):
    """A workbook whose column y has the times 1:30:00 and 0:45:00, in a format that shows them so."""
    days = [1.5 / 24, 0.75 / 24]
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in [["x", "y"], *enumerate(days)]:
            book.active.append(row)
            book.active.cell(book.active.max_row, 2).number_format = number_format
        book.save(path)
    elif path.suffix == ".xls":
        book = xlwt.Workbook()
        page = book.add_sheet("runs")
        for row, (x, y) in enumerate([["x", "y"], *enumerate(days)]):
            page.write(row, 0, x)
            page.write(row, 1, y, xlwt.easyxf(num_format_str=number_format))
        book.save(path)
    else:
        cell = '<table:table-cell office:value-type="{}" {}><text:p>{}</text:p></table:table-cell>'.format
        rows = [cell("string", "", "x") + cell("string", "", "y")]
        for x, (stored, text) in enumerate(zip(["PT01H30M00S", "PT00H45M00S"], shown, strict=True)):
            rows.append(cell("float", f'office:value="{x}"', x) + cell("time", f'office:time-value="{stored}"', text))
        table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
        body = f'<office:spreadsheet><table:table table:name="runs">{table}</table:table></office:spreadsheet>'
        prefix = "urn:oasis:names:tc:opendocument:xmlns"
        spaces = " ".join(f'xmlns:{name}="{prefix}:{name}:1.0"' for name in ("office", "table", "text", "manifest"))
        content = f"<office:document-content {spaces}><office:body>{body}</office:body></office:document-content>"
        with ZipFile(path, "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", f"<manifest:manifest {spaces}/>")
            archive.writestr("content.xml", content)


@pytest.mark.parametrize("ending", [".xlsx", ".xls", ".ods"])
@pytest.mark.parametrize(
    ("number_format", "shown", "numbers"),
    [
        ("h:mm", ["1:30", "0:45"], [90, 45]),
        ("[hh]:mm", ["01:30", "00:45"], [90, 45]),
        ('[$-es-ES]h:mm" hrs";@', ["1:30 hrs", "0:45 hrs"], [90, 45]),
        ("h:mm:ss", ["1:30:00", "0:45:00"], [5400, 2700]),
        ("[mm]:ss", ["90:00", "45:00"], [5400, 2700]),
    ],
)
def test_a_time_in_a_workbook_counts_the_smallest_part_that_it_shows(ending, number_format, shown, numbers):
    write_times(path := Path(f"runs{ending}"), number_format, shown)
    runs = start_runs(["y"], LINE, path)
    assert runs.y.ravel().tolist() == numbers
    write_table(runs.frame(), Path("next.xlsx"), runs.style)
    assert start_runs(["y"], LINE, "next.xlsx").y.ravel().tolist() == numbers
