"""A command on a small table loads, compiles and keeps no more than it needs."""

import gc
import json
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

from dal_wild import Integer, Space
from dal_wild.cli.main import main

COMMANDS = [
    "suggest runs.csv --target y -k 2",
    "suggest runs.csv --maximize y -k 2",
    "best runs.csv --maximize y",
    "predict runs.csv designs.csv --target y",
    "status runs.csv --target y",
]
NEVER_NEEDED = {
    *("torch", "dask", "tqdm", "openpyxl", "pyarrow.parquet", "dal_wild.runner.core"),
    *("sklearn.ensemble", "sklearn.linear_model", "sklearn.compose", "sklearn.neighbors"),
}
FOR_A_CHART = {"altair", "vl_convert", "jinja2"}

# After each command, it notes the modules that are loaded and the functions that have been compiled.
WATCHED = """
import json, sys
from numba.core.event import install_recorder
from dal_wild.cli.main import main

seen = {}
with install_recorder("numba:compile") as recorder:
    for command in sys.argv[1:]:
        assert main(command.split()) == 0
        seen[command] = list(sys.modules), [event.data["dispatcher"].__name__ for _, event in recorder.buffer]
with open("seen.json", "w") as file:
    json.dump(seen, file)
"""


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{run / 30:.3f},{'pqr'[run % 3]},{(run / 30) ** 2 + run % 3:.4f}" for run in range(30)]
    Path("runs.csv").write_text("\n".join(["a,b,y", *rows]))
    Path("designs.csv").write_text("a,b\n0.5,q\n")


def test_a_later_process_compiles_nothing_and_loads_no_library_in_vain():
    for command in COMMANDS:
        assert main(command.split()) == 0  # which stores the compiled code
    subprocess.run([sys.executable, "-c", WATCHED, *COMMANDS], check=True, capture_output=True)
    for command, (loaded, compiled) in json.loads(Path("seen.json").read_text()).items():
        needless = NEVER_NEEDED if command.startswith("status") else NEVER_NEEDED | FOR_A_CHART
        assert (needless & set(loaded), compiled) == (set(), []), command


def test_a_grid_that_is_too_large_to_list_is_not_built():
    feasible = Space({"a": Integer(1, 1000), "b": Integer(1, 1000)}).feasible
    tracemalloc.start()
    points, (_, peak) = feasible.every_point(), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert points is None
    assert peak < 1_000_000  # the grid is 16 MB
    assert len(Space({"a": Integer(1, 1000), "b": Integer(1, 100)}).feasible.every_point()) == 100_000


def test_a_file_that_a_users_method_leaves_open_is_written_out():
    Path("mine.py").write_text(
        "log = open('log.txt', 'w')\ndef first(context):\n    log.write('called')\n    return list(range(context.k))"
    )
    program = "import sys; from dal_wild.cli.main import main; sys.exit(main())"
    subprocess.run([sys.executable, "-c", program, *COMMANDS[0].split(), "--method", "mine:first"], check=True)
    assert "called" in Path("log.txt").read_text()


def test_a_call_from_python_leaves_the_garbage_collector_as_it_was():
    before = gc.get_threshold()
    assert main(["example", "glue"]) == 0
    assert gc.get_threshold() == before
