"""`Problem.from_table` beyond a campaign's limits. The campaign's own reader is the reference."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import dal_wild as dw
from dal_wild.errors import InputError
from dal_wild.problems import table as reader
from dal_wild.tables import columnar


@pytest.fixture
def as_large(monkeypatch):
    """`Problem.from_table`, with even a small table read as a large one is."""

    def read(*arguments, **options):
        with monkeypatch.context() as patch:
            patch.setattr(columnar, "MAX_RUNS", 0)
            patch.setattr(columnar, "SAMPLE_ROWS", 60)
            patch.setattr(columnar, "HEAD_BYTES", 4000)
            patch.delattr(reader, "_read_as_runs")
            return dw.Problem.from_table(*arguments, **options)

    return read


def runs(n=200):
    """Every kind of column, with a category that first varies after the rows that are sampled."""
    rng = np.random.default_rng(0)
    oil = rng.choice(["thin", "thick", "Öl"], n)
    frame = pd.DataFrame(
        {
            "id": np.arange(1, n + 1),
            "speed": rng.uniform(-50, 50, n),
            "oil": oil,
            "viscosity": pd.Series(oil).map({"thin": 1.5, "thick": 9.25, "Öl": 4.0}),
            "dose": (10 ** rng.uniform(-2, 2, n)).round(4),
            "blades": rng.integers(2, 40, n),
            "steel": ["mild"] * 100 + ["hard", "mild"] * (n // 2 - 50),
            "load": rng.uniform(1, 3, n).round(2),
            "wear": rng.uniform(1, 9, n).round(3),
            "noise_db": rng.uniform(60, 90, n).round(1),
        }
    )
    frame.loc[150, "load"] = 900.0  # far from the rest, but no reason for a log scale
    frame.loc[[3, 120], "wear"] = np.nan
    return frame


def assert_same(large, small):
    assert large.space.inputs == small.space.inputs
    assert large.space.names == small.space.names
    assert (large.identity, large.description) == (small.identity, small.description)


OPTIONS = {"targets": ["wear", "noise_db"], "ignore": ["id"]}
FILES = {
    "plain.csv": {},
    "german.csv": {"sep": ";", "decimal": ",", "encoding": "cp1252", "lineterminator": "\r\n"},
    "marked.csv": {"encoding": "utf-8-sig", "quoting": 1},
    "unicode.txt": {"sep": "\t", "encoding": "utf-16"},
}


@pytest.mark.parametrize("form", ["frame", "runs.parquet", *FILES])
def test_a_table_is_the_same_problem_whether_small_or_large(as_large, tmp_path, form):
    source = runs() if form == "frame" else tmp_path / form
    if form in FILES:
        runs().to_csv(source, index=False, **FILES[form])
    elif form != "frame":
        runs().to_parquet(source)
    large = as_large(source, **OPTIONS)
    assert_same(large, dw.Problem.from_table(runs(), **OPTIONS))
    assert len(large.rows.x) == 198


def test_titles_comments_words_units_and_totals_are_read_alike(as_large, tmp_path):
    frame = runs().astype({"wear": object, "load": object})
    frame.loc[[5, 130, 131, 132], "wear"] = ["failed", "<0.5", "pending", -999]
    frame["load"] = frame["load"].map("{} kg".format)
    lines = frame.to_csv(index=False).splitlines()
    total = f"Total,,,,,,,,,{frame['noise_db'].sum():.1f}"
    file = tmp_path / "runs.csv"
    file.write_text("\n".join(["Rig 2", "", *lines[:90], "# new belt", "", *lines[90:], total]), encoding="utf-8")
    large = as_large(file, **OPTIONS, failed=-999)
    assert_same(large, dw.Problem.from_table(file, **OPTIONS, failed=-999))
    assert len(large.rows.x) == 194
    with pytest.raises(InputError, match="row 138: is -999 a result for 'wear'"):
        as_large(file, **OPTIONS)


def test_a_declared_space_is_read_alike(as_large):
    space = {"inputs": {"dose": {"low": 0.1, "high": 10}, "oil": {"categories": ["thick", "thin", "Öl"]}}}
    assert_same(as_large(runs(), "wear", space=space), dw.Problem.from_table(runs(), "wear", space=space))


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("abc", "row 172, column 'speed': 'abc' is not a number"),
        ("", "row 172, column 'speed': the cell is empty"),
        ("1,2", "equally wide"),
    ],
)
def test_a_bad_cell_far_down_is_named(as_large, tmp_path, cell, cause):
    frame = runs().astype({"speed": object})
    frame.loc[170, "speed"] = "HERE"
    (tmp_path / "runs.csv").write_text(frame.to_csv(index=False).replace("HERE", cell), encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        as_large(tmp_path / "runs.csv", **OPTIONS)


def numbers(rows, inputs):
    values = np.random.default_rng(0).normal(size=(rows, inputs + 1))
    return pd.DataFrame(values, columns=[*(f"x{number}" for number in range(inputs)), "y"])


def test_a_word_in_the_last_row_of_a_long_file_is_read(tmp_path):
    frame = numbers(30_000, 2)
    (tmp_path / "long.csv").write_text(frame.to_csv(index=False) + "0.5,0.5,failed\n")
    problem = dw.Problem.from_table(tmp_path / "long.csv", "y")
    assert np.array_equal(np.hstack(problem.rows), frame)
    assert problem.description == "The 30,000 complete rows of a table of 30,001"


def test_a_long_table_keeps_every_number_in_a_few_times_its_memory(monkeypatch):
    monkeypatch.setattr(columnar, "SAMPLE_ROWS", 100)  # a fixed cost, which would hide the rest
    frame = numbers(25_000, 30)
    tracemalloc.start()
    problem = dw.Problem.from_table(frame, "y")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(np.hstack(problem.rows), frame)
    assert peak < 4 * frame.to_numpy().nbytes


def test_a_wide_file_keeps_every_number(tmp_path):
    frame = numbers(40, 510)
    frame.to_csv(tmp_path / "wide.csv", index=False)
    assert np.array_equal(np.hstack(dw.Problem.from_table(tmp_path / "wide.csv", "y").rows), frame)


def test_more_is_refused_before_any_cell_is_read(tmp_path, monkeypatch):
    monkeypatch.delattr(columnar, "_as_frame")
    monkeypatch.delattr(columnar.LargeTable, "cells")
    long = pd.DataFrame({"x": np.zeros(1_000_001, np.int8), "y": 1})
    long.to_parquet(tmp_path / "long.parquet")
    (tmp_path / "long.csv").write_text("x,y\n" + "0,1\n" * len(long))
    for source in (long, tmp_path / "long.parquet", tmp_path / "long.csv"):
        with pytest.raises(InputError, match="limit of 1,000,000 rows"):
            dw.Problem.from_table(source, "y")
    with pytest.raises(InputError, match="1,001 columns that may be inputs; the limit is 1,000"):
        dw.Problem.from_table(numbers(3, 1001), "y")
