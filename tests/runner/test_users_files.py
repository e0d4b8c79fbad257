"""`run` changes nothing that a user wrote, stores results in the table's units, and leaves nothing behind."""

import codecs
import io
import multiprocessing
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dal_wild import Integer
from dal_wild.campaign.jobs import run_jobs
from dal_wild.campaign.saved import SavedCampaign
from dal_wild.campaign.table_store import TableStore, WorkbookStore
from dal_wild.errors import InputError
from dal_wild.runner.command import new_run_folder
from dal_wild.runner.results import parse_line
from dal_wild.runner.simulator import SimulatorError
from dal_wild.tables.setup import start_runs

LINE = {"x": (0.1, 1)}
CSV = Path("runs.csv")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def at_once(monkeypatch):
    """A stand-in for the process that watches a simulator's children, which takes most of a short campaign's time."""

    class NoWatch(io.StringIO):
        def check(self): ...

    monkeypatch.setattr("dal_wild.runner.simulations.Watch", NoWatch)


def pick(runs, k):
    runs.add_pending(runs.space.sample(k, np.random.default_rng(len(runs))), ["random"] * k)


def run(store, simulator, budget=1, **options):
    runs = store.load()
    run_jobs(runs, store, simulator, pick, budget, **options)
    return runs


def answering(*answers):
    """A simulator that gives these answers in turn, and raises those that are errors."""
    left = list(answers)

    def simulate(inputs):
        if isinstance(answer := left.pop(0), Exception):
            raise answer
        return answer

    return simulate


ENCODINGS = [
    *((b"", name, None, "Größe é") for name in ("utf_8", "cp1252")),
    *((b"", "cp1251", named, "Проба") for named in (None, "cp1251")),
    (b"", "shift_jis", "shift_jis", "試料ソ"),
    (codecs.BOM_UTF8, "utf_8", None, "Δ試"),
    (codecs.BOM_UTF16_LE, "utf_16_le", None, "Δ試"),
    (codecs.BOM_UTF16_BE, "utf_16_be", None, "Δ試"),
]
NOTES = ["{}", " {} ", '"{}"', '"{}{separator} a"', ' "a ""{}"""', '"{}\nagain"', '5" {}', "'=1+{}", ""]
NUMBERS = ["0.5", "0.50", " 0.5", '"0.5"', "5e-1", "+.5 "]
ROWS = st.tuples(*map(st.sampled_from, (NOTES, NUMBERS, [*NUMBERS, "<0.5", "FAILED", "TBD"], ["\n", "\r\n"])))


def test_after_any_run_every_cell_that_the_user_wrote_has_the_same_bytes(at_once):
    @given(st.sampled_from(ENCODINGS), st.sampled_from(",;\t|"), st.lists(ROWS, min_size=1, max_size=3), st.booleans())
    def check(encoding, separator, rows, ends_open):
        mark, codec, named, word = encoding
        typed = [([f"{word} trials"], "\n"), ([f'"{word}"', " x", '"t"'], "\r\n"), (["first", "0.25", "0.75"], "\n")]
        typed += [([note.format(word, separator=separator), x, t], end) for note, x, t, end in rows]
        text = "".join(separator.join(cells) + end for cells, end in typed)
        CSV.write_bytes(mark + (text.rstrip("\r\n") if ends_open else text).encode(codec))
        simulator = answering({"t": 1.5, "mesh": "𝛼, é"}, ArithmeticError("Δt ≤ 0; é"), {"t": "<0.05"})
        run(TableStore(CSV, ["t"], LINE, encoding=named), simulator, budget=3)

        after = CSV.read_bytes()
        assert after.startswith(mark)
        after = after.removeprefix(mark)
        for number, (cells, end) in enumerate(typed, 1):
            own = separator.join(cells).encode(codec)
            assert after.startswith(own)
            end = "\n" if ends_open and number == len(typed) else end
            added, _, after = after.removeprefix(own).partition(end.encode(codec))
            assert number == 2 or not added.decode(codec).strip(separator)
        new = start_runs(["t"], LINE, CSV, encoding=named).frame()[-3:]
        assert new["t"].tolist() == [1.5, "failed", "<0.05"]
        assert (new["mesh"].iloc[0], new["failure_notes"].iloc[1]) == ("𝛼, é", "ArithmeticError: Δt ≤ 0; é")

    check()


def test_a_retried_row_keeps_its_other_cells_and_lined_up_columns_their_spaces(at_once):
    CSV.write_text('x,t,note\n "0.50" ,failed: no licence,  "a, b"\n')
    run(TableStore(CSV, ["t"], LINE), answering(2.5, 3.5), retry_failed=True)
    assert CSV.read_text().splitlines()[1].startswith(' "0.50" ,2.5,  "a, b",')
    (path := Path("runs.dat")).write_text("#  x        t\n   0.50     1.0E+00\n")
    run(TableStore(path, ["t"], LINE), answering(2.5))
    assert path.read_text().startswith('#  x        t picked_by dal_wild_run\n   0.50     1.0E+00 "" ""\n')


@pytest.mark.parametrize(
    ("content", "encoding", "cause"),
    [(b"x,t,n\n0.5,1,\x87\x90\n", "cp932", "Save it in UTF-8"), (b'x,t,n\n0.5,1,"5 inch\n', None, "row 2: a quote")],
)
def test_a_file_that_could_not_keep_its_bytes_is_refused(content, encoding, cause):
    CSV.write_bytes(content)
    with pytest.raises(InputError, match=cause):
        run(TableStore(CSV, ["t"], LINE, encoding=encoding), answering(1.0))
    assert CSV.read_bytes() == content


@pytest.mark.parametrize("exists", [True, False])
def test_a_parquet_table_is_never_changed(at_once, exists):
    path = Path("runs.parquet")
    own = pd.DataFrame({"x": [0.2, 0.4], "t": pd.array([3, 4], "Int64")}, pd.Index(["a", "b"], name="sample"))
    if exists:
        own.to_parquet(path)
    run(WorkbookStore(path, ["t"], LINE), answering(2.5))
    before = path.read_bytes()
    run(WorkbookStore(path, ["t"], LINE), answering("<0.05"), budget=2)
    assert (path.read_bytes(), sorted(os.listdir())) == (before, ["runs.parquet", "runs.runs.csv"])
    assert start_runs(["t"], LINE, path).frame()["t"].tolist() == [3, 4] * exists + [2.5, "<0.05"]
    if exists:
        pd.testing.assert_frame_equal(pd.read_parquet(path), own)


def test_several_sheets_are_read_with_the_runs_beside_each(at_once):
    with pd.ExcelWriter(path := Path("runs.xlsx")) as book:
        pd.DataFrame({"x": [0.2], "t": [1]}).to_excel(book, sheet_name="one", index=False)
        pd.DataFrame({"T": [2], "X": [0.4]}).to_excel(book, sheet_name="two", index=False)
    run(WorkbookStore(path, ["t"], LINE, sheet="one"), answering(3))
    run(WorkbookStore(path, ["t"], LINE, sheet=["one", "two"]), answering(4, 5), budget=3)
    runs = start_runs(["t"], LINE, path, sheet=["one", "two", "ONE"])
    assert runs.y.ravel().tolist() == [1, 2, 3, 4, 5]
    assert list(map(str, runs.rows))[1:4] == ["2 of two", "2 of runs.one.runs.csv", "2 of runs.two.runs.csv"]


@pytest.mark.parametrize(
    ("table", "answer", "stored", "written"),
    [
        ("x,t\n0.2,400 ms", parse_line("t = 1.776 s"), 1776, "1776 ms"),
        ("x,t\n0.2,400 ms", parse_line("t=1.776s"), 1776, "1776 ms"),
        ("x,t\n0.2,400 ms", parse_line("t = 1.776 [s]"), 1776, "1776 ms"),
        ("x,t\n0.2,400 ms", parse_line("t = < 0.5 s"), 500, "<500 ms"),
        ("x,t\n0.2,400 ms", {"t": "2 min"}, 120_000, "120000 ms"),
        ("x,t\n0.2,400 ms", "1.776 s", 1776, "1776 ms"),
        ("x,t\n0.2,400 ms", 1.776, 1.776, "1.776 ms"),
        ("x,t\n0.2,0:45", parse_line("t = 1.5 h"), 90, "1:30"),
        ("x,t\n0.2,20 °C", parse_line("t = 21.5 degC"), 21.5, "21.5 °C"),
        ("x,t (ms)\n0.2,400", "1.776 s", 1776, "1776"),
        ("x,t\n-,ms\n0.2,400", parse_line("t = 1.776 s"), 1776, "1776"),
        ("x,t\n0.2,43%", 57.5, 57.5, "57.5%"),
    ],
)
def test_a_solvers_result_is_stored_in_the_tables_unit(at_once, table, answer, stored, written):
    CSV.write_text(table)
    runs = run(TableStore(CSV, ["t*"], LINE), answering(answer))
    assert CSV.read_text().splitlines()[-1].split(",")[1] == written
    SavedCampaign("c.json").save(runs)
    for same in (runs, start_runs(["t*"], LINE, CSV), SavedCampaign("c.json").load()):
        assert same.y[-1, 0] == stored


def test_other_outputs_and_standard_errors_are_converted_too(at_once):
    CSV.write_text("x,t,t_se,mass,length\n0.2,400 ms,5,500 g,3 m\n")
    space = {"inputs": LINE, "targets": {"t": {"standard_error": "t_se"}}}
    run(TableStore(CSV, ["t"], space), answering(parse_line("t = 1 s, t_se = 0.1 s, mass = 1.2 kg, length = 2 ft")))
    assert CSV.read_text().splitlines()[-1].split(",")[1:5] == ["1000 ms", "100", "1200 g", "2 ft"]


@pytest.mark.parametrize(
    ("cell", "line", "kept"),
    [
        ("400 ms", "t = 1.776 K", "t = 1.776 K cannot be converted to ms"),
        ("43%", "t = 0.57", "t = 0.57 stands among percentages"),
    ],
)
def test_a_result_that_cannot_be_converted_stops_the_runner_and_is_kept(at_once, cell, line, kept):
    CSV.write_text(f"x,t\n0.2,{cell}\n")
    with pytest.raises(SimulatorError, match=kept):
        run(TableStore(CSV, ["t"], LINE), answering(parse_line(line)), budget=3, k=2)
    runs = start_runs(["t"], LINE, CSV)
    assert (runs.pending.tolist(), kept in CSV.read_text()) == ([False, True, True], True)
    run(TableStore(CSV, ["t"], LINE), answering(50, 60, 70), budget=3)
    assert (start_runs(["t"], LINE, CSV).y[1:, 0].tolist(), kept in CSV.read_text()) == ([50, 60, 70], False)


def test_a_simulator_may_give_the_reason_for_a_failure_as_its_result(at_once):
    runs = run(TableStore(CSV, ["t"], LINE), answering({"t": "failed: diverged"}, 1.0), budget=2)
    assert runs.frame()[["t", "failure_notes"]].iloc[0].tolist() == ["failed", "diverged"]


@pytest.mark.parametrize("others", [{}, {"x": (0, 1)}, {"x": (0, 1), "gas": ["air", "argon"]}])
def test_each_input_reaches_a_function_with_its_own_type(at_once, others):
    def simulate(inputs):
        assert isinstance(inputs.get("x", 0.5), float) and isinstance(inputs.get("gas", ""), str)
        return len(range(inputs["n"]))

    runs = run(TableStore(CSV, ["t"], {"n": Integer(1, 9), **others}), simulate, budget=2).frame()
    assert runs["t"].tolist() == runs["n"].tolist()


def test_a_killed_runners_files_are_cleared_and_none_is_left(at_once):
    for name in ("run.lock", "write.lock", "unsaved"):
        Path(f".runs.csv.{name}").touch()
    run(TableStore(CSV, ["t"], LINE), answering(1.0))
    assert os.listdir() == ["runs.csv"]


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only the superuser can act as two users")
@pytest.mark.parametrize("name", ["runs.csv", "runs.parquet"])
def test_a_second_user_can_run_a_shared_table(at_once, name, request):
    folder = Path(tempfile.mkdtemp())  # pytest's own folders are private
    request.addfinalizer(lambda: shutil.rmtree(folder))
    kind = TableStore if name.endswith(".csv") else WorkbookStore

    def work(budget):
        run(kind(folder / name, ["t"], LINE), lambda _: len(new_run_folder(folder / "runs", 1).name), budget)

    def work_as_another():
        os.chdir(folder)
        os.setgid(65534)
        os.setuid(65534)
        work(budget=2)

    folder.chmod(0o777)
    own = pd.DataFrame({"x": [0.2], "t": [1]})
    own.to_csv(folder / name, index=False) if kind is TableStore else own.to_parquet(folder / name)
    (folder / name).chmod(0o666)
    work(budget=1)
    (folder / f".{kind(folder / name, ['t']).path.name}.run.lock").touch(0o644)
    second = multiprocessing.get_context("fork").Process(target=work_as_another)
    second.start()
    second.join()
    assert second.exitcode == 0
    assert start_runs(["t"], LINE, folder / name).measured.sum() == 3
    assert not list(folder.glob(".*"))


def test_a_lock_that_is_held_is_open_to_every_user():
    with TableStore(CSV, ["t"], LINE).claim():
        assert Path(".runs.csv.run.lock").stat().st_mode & 0o666 == 0o666
