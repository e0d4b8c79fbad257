"""A cell is read as a person reads it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dal_wild.errors import InputError
from dal_wild.tables.outputs import check_output
from dal_wild.tables.setup import start_runs
from dal_wild.tables.units import Form, read_quantity
from dal_wild.tables.writing import write_table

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
