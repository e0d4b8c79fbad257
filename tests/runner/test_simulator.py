"""Simulators: real programs and real signals."""

import json
import logging
import math
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import LocalCluster
from hypothesis import given
from hypothesis import strategies as st

import dal_wild as dw
from dal_wild.cli.main import main
from dal_wild.runner.command import Command, fill
from dal_wild.runner.results import as_values, parse_line, parse_output, read_results
from dal_wild.runner.simulations import Simulations
from dal_wild.runner.simulator import SimulatorError, Supervisor

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the solvers are shell scripts that use setsid")

# A solver that leaves a child, a child that ignores SIGTERM, and a daemon. Each of the four notes its pid in $1.
STUBBORN = """
sleep 600 & echo $! >> $1
(trap '' TERM INT HUP; exec sleep 600) & echo $! >> $1
(setsid sleep 600 & echo $! >> $1)
echo $$ >> $1
wait
"""


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def script(text, name="solver"):
    Path(name).write_text("#!/bin/sh\n" + text)
    Path(name).chmod(0o755)


def simulate(simulator, *runs, **options):
    """The outcomes of these inputs, in order."""
    outcomes = []
    with Simulations(simulator, list(runs[0]), **options) as simulations:
        for number, inputs in enumerate(runs, start=1):
            simulations.submit(number, inputs)
        while simulations.running:
            outcomes += simulations.wait()
    return sorted(outcomes, key=lambda outcome: outcome.run)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def noted_pids():
    return [int(pid) for pid in Path("pids").read_text().split()] if Path("pids").exists() else []


def survivors():
    alive = []
    for pid in noted_pids():
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                alive.append(pid)
    return alive


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("0.5", [0.5]),
        (" -1.5D+02, 3 ;.5e1\r", [-150, 3, 5]),
        ("[1. 2.]", [1, 2]),
        ("(1.5, 2)", [1.5, 2]),
        ('{"drag": 1.5, "B": [1, 2], "ok": true}', {"drag": 1.5, "B_0": 1, "B_1": 2, "ok": True}),
        ("{'drag': 1.5}", {"drag": 1.5}),
        ("drag=1.5 lift = -2 mesh=fine", {"drag": 1.5, "lift": -2, "mesh": "fine"}),
        ("Drag force (N): 1.5, lift: inf;", {"Drag force (N)": 1.5, "lift": math.inf}),
        ("force = 2.507 N", {"force": 2.507, "force_unit": "N"}),
        ("a=1 kN b: 2 [m/s], c = 3 %", {"a": 1, "a_unit": "kN", "b": 2, "b_unit": "[m/s]", "c": 3, "c_unit": "%"}),
        ("drag=1.5 lift force=2", {"drag": 1.5, "lift force": 2}),
        ("   2.507e+00 force", {"force": 2.507}),
        ("3.5 < 0.05, ≥90", [3.5, "<0.05", "≥90"]),
        ("lead = <= 0.05 ppm", {"lead": "<=0.05", "lead_unit": "ppm"}),
        ('["<0.05", 2]', ["<0.05", 2]),
    ],
)
def test_last_lines(line, expected):
    assert parse_line(line) == expected


@pytest.mark.parametrize(
    "line",
    [
        "",
        "Done.",
        "Finished in 12 s",
        "Error: diverged",
        "step 3: 0.5 of 7",
        '{"drag": 1',
        "f = 2,5 N",
        "f = 2 e-3",
        "f = 2 diverged",
        "f => 2",
        "residual < 1e-6",
    ],
)
def test_chatter_is_not_taken_for_results(line):
    with pytest.raises(ValueError, match="no results"):
        parse_line(line)


@pytest.mark.parametrize(
    "text",
    [
        "drag,lift\n1.5,2\n",
        '\ufeff"drag"; "lift"\r\n\r\nN;N\r\n1.5;2\r\n;\r\n',
        "Solver 3.1\n# drag\tlift\n1.5\t2",
        "drag,1.5\nlift,2",
        "Report;;\ndrag;lift;\n1,5;2;",
        "name,value\ndrag,1.5\nlift,2",
    ],
)
def test_csv_files(text):
    Path("out.CSV").write_text(text, encoding="utf-8")
    assert read_results(Path("out.CSV")) == {"drag": 1.5, "lift": 2}


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("out.csv", "Inner_Iter,drag\n1,9\n2,1.5", {"Inner_Iter": 2, "drag": 1.5}),
        ("out.csv", "time,u,v\n0.0,1,2\n5e-1,3,4", {"u_0": 1, "u_0.5": 3, "v_0": 2, "v_0.5": 4}),
        ("out.csv", "liters,u\n1,5\n2,6", {"u_1": 5, "u_2": 6}),
        ("out.csv", "u\n5\n6", {"u_0": 5, "u_1": 6}),
        ("results.out", "  2.507e+00 force\n  1.0e-01 mass\n", {"force": 2.507, "mass": 0.1}),
        ("results.out", "2.5\n0.1\n", [2.5, 0.1]),
    ],
)
def test_files_with_several_rows(name, text, expected):
    Path(name).write_text(text)
    assert read_results(Path(name)) == expected


@pytest.mark.parametrize(("name", "text"), [("a.csv", "x,u\n1,5\n1,6"), ("a.dat", "0 5\n1 6"), ("a.out", "u=5\nu=6")])
def test_rows_that_are_no_curve_are_refused(name, text):
    Path(name).write_text(text)
    with pytest.raises(ValueError, match=f"Cannot read {name}"):
        read_results(Path(name))


def test_dakotas_lines_are_read_together_and_no_others_are():
    assert parse_output(["9 force", "2.5 force", "0.1 mass"]) == {"force": 2.5, "mass": 0.1}
    assert parse_output(["step = 1", "force = 2.5"]) == {"force": 2.5}


def test_returned_values():
    assert as_values(np.array([[1, 2]])) == as_values((np.float32(1), np.array([2]))) == [1, 2]
    assert as_values(pd.Series({"a": np.int64(1), "b": np.array([2.0])})) == {"a": 1, "b": 2}
    assert as_values({"a": "1.5\n", "b": Decimal(2), "id": "007"}) == {"a": 1.5, "b": 2, "id": "007"}
    assert as_values(pd.DataFrame({"a": [1.5]})) == {"a": 1.5}


@given(st.floats(allow_nan=False), st.text("a {}$\\:"))
def test_values_are_filled_in_exactly_and_once(number, text):
    assert parse_line(fill("{x}", {"x": number})) == [number]
    assert fill("<{name}>", {"name": text + "{x}", "x": 1}) == f"<{text}{{x}}>"


def test_a_command_gets_its_values_as_arguments_and_files():
    script('printf "%s\\n" "$@" > seen; echo working; echo careful >&2; echo drag=1.5; echo')
    Path("mesh.dat").touch()
    Path("case/system").mkdir(parents=True)
    Path("case/system/dict.template").write_bytes(b'caf\xe9 { U {Flow Rate:.1f}; }\r\n${n} {"n": {n}} {{n}} {other}')
    Path("case/grid.bin").write_bytes(b"\0{n}")
    inputs = {"flow rate": 0.25 + 1e-12, "n": np.int64(3), "kind": "a; touch hacked $(b)"}
    command = Command("./solver {flow rate} -n={n} {kind} --mesh=mesh.dat {{x}} {inputs}", templates="case")
    (outcome,) = simulate(command, inputs)
    folder = Path("runs/run-0001").absolute()
    assert outcome.values == {"drag": 1.5}
    assert (folder / "seen").read_text().splitlines() == [
        *("0.250000000001", "-n=3", inputs["kind"], f"--mesh={Path.cwd()}/mesh.dat", "{x}", f"{folder}/inputs.json")
    ]
    assert json.loads((folder / "inputs.json").read_text()) == inputs
    assert (folder / "system/dict").read_bytes() == b'caf\xe9 { U 0.3; }\r\n${n} {"n": 3} 3 {other}'
    assert (folder / "grid.bin").read_bytes() == b"\0{n}"
    assert (folder / "stderr.log").read_text() == "careful\n"
    assert not list(Path().rglob("hacked"))


def test_old_results_are_never_read():
    script('[ $1 = 1 ] && echo \'{"y": 4}\' > "$2"; true')
    Path("out.json").write_text('{"y": -1}')
    command = Command("./solver {x} out.json", results="out.json")
    assert simulate(command, {"x": 1})[0].values == {"y": 4}
    assert simulate(command, {"x": 2})[0].error == "The program did not write out.json"
    assert sorted(path.name for path in Path("runs").iterdir()) == ["run-0001", "run-0001-2"]
    assert Path("out.json").read_text() == '{"y": -1}'


def test_runs_never_work_in_one_file():
    script('echo $1 > "$2"; cat "$2"')
    Path("work.dat").touch()  # left by a trial
    os.utime("work.dat", (0, 0))
    assert simulate(Command("./solver {x} {folder}/work.dat"), {"x": 1})[0].values == [1]
    with pytest.raises(SimulatorError, match="all runs share it"):
        simulate(Command("./solver {x} work.dat"), {"x": 1})


def test_a_failure_has_the_solvers_own_message():
    script('echo 1.5; [ $1 = 1 ] && kill -KILL $$; echo "no licence in $PWD" >&2; exit 3')
    killed, first, second = simulate(Command("./solver {x}"), {"x": 1}, {"x": 2}, {"x": 3}, workers=2)
    assert "SIGKILL" in killed.error and killed.values is None
    assert first.error == second.error == "no licence in . (exit status 3)"
    assert "run-0003" in second.details


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Command("./solver {sped}"), r"\{sped\}.*inputs are: speed"),
        (lambda: Command("./solver", templates=["deck"]), "Did you mean 'speed'"),
        (lambda: Command("./solver", templates=["lost"]), "does not exist"),
        (lambda: Command("./solver {speed} > out"), "not run by a shell"),
        (lambda: Command("./solver 'a"), "closing quotation"),
        (lambda: Command("./sovler"), "no program called ./sovler"),
        (lambda: Command("./deck"), "not executable"),
        (lambda: Command(" "), "empty"),
        (lambda: Command("./solver", results="../all.csv"), "own folder"),
        (lambda: "no_such_module:f", "No module named"),
        (lambda: "math:nothing", "no attribute"),
        (lambda: "./solver {speed}", "use a `Command`"),
        (lambda: dw.get_problem("sine"), "needs the inputs"),
        (lambda: 3, "A simulator is"),
    ],
)
def test_mistakes_are_refused_before_any_run(make, cause):
    script("echo 1")
    Path("deck").write_text("U = {speeed}")
    with pytest.raises(ValueError, match=cause):
        Simulations(make(), ["speed"])
    assert not Path("runs").exists()


def test_a_folder_that_cannot_be_made_is_no_failed_run():
    script("echo 1")
    Path("runs").touch()
    with pytest.raises(SimulatorError, match="Cannot start"):
        simulate(Command("./solver"), {"x": 1})


def test_a_serial_function_runs_here_and_cannot_move_or_end_the_campaign():
    here, calls = Path.cwd(), []

    def wander(run):
        calls.append(run["x"])
        os.chdir("..")
        return run["x"] or sys.exit("bad mesh")

    outcomes = simulate(wander, {"x": 2}, {"x": 0})
    assert [outcome.values or outcome.error for outcome in outcomes] == [[2], "SystemExit: bad mesh"]
    assert (calls, Path.cwd()) == ([2, 0], here)


def test_a_problem_gets_its_own_order_and_codes():
    problem = dw.Problem("p", lambda x: 10 * x[:, 0] + x[:, 1], {"kind": dw.Categorical(["a", "b"]), "t": (0, 1)})
    assert simulate(problem, {"T": 0.5, "kind": "b"})[0].values == [10.5]


def test_a_function_by_name_may_print_and_crash_and_loads_no_torch():
    Path("wing_model.py").write_text(
        "import os, sys, dal_wild as dw\n"
        "def drag(run):\n"
        "    print('solving'); os.system('echo noise')\n"
        "    if run['x'] == 2: os._exit(9)\n"
        "    dw.Problem\n"
        "    return {'pid': os.getpid(), 'heavy': bool({'torch', 'dask'} & set(sys.modules))}\n"
    )
    first, second, crashed, last = simulate("wing_model:drag", *({"x": x} for x in range(4)), timeout=100)
    assert first.values == second.values != last.values
    assert first.values["heavy"] is False
    assert "exit status 9" in crashed.error
    assert not psutil.pid_exists(last.values["pid"])


@pytest.mark.parametrize("kind", ["command", "function"])
def test_a_timeout_ends_the_whole_tree(kind):
    script(STUBBORN)
    simulator = Command("./solver {here}/pids") if kind == "command" else lambda run: os.system("./solver pids")
    (outcome,) = simulate(simulator, {"x": 1}, timeout=3)
    assert outcome.error == "Timed out after 3 s"
    assert len(noted_pids()) == 4 and not survivors()


def test_a_solver_that_is_stopped_from_outside_has_not_failed():
    script('[ $1 = 1 -a -e "$2" ] && echo 7 && exit; touch "$2"; [ $1 = 3 ] && kill -INT $$; kill -TERM $$')
    command = Command("./solver {x} {here}/tried")
    once, always = simulate(command, {"x": 1}, {"x": 2})
    assert once.values == [7]
    assert "SIGTERM at each attempt" in always.error
    with pytest.raises(KeyboardInterrupt):
        simulate(command, {"x": 3})


RUNNER = """
import os, signal, subprocess, sys
from dal_wild.runner.command import Command
from dal_wild.runner.simulations import Simulations

def swallowing(run):
    try:
        subprocess.run(["./solver", "pids"], check=True)
    except BaseException:
        return float("nan")

def with_os_system(run):
    os.system("./solver pids")
    return float(open("never-written").read())

command = Command("./solver {here}/pids")
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
with Simulations(%s, ["x"], %s) as simulations:
    simulations.submit(1, {"x": 1})
    while simulations.running:
        print(*simulations.wait(), end="", flush=True)
"""


def stop_a_runner(simulator, options, stop):
    """Ctrl-C goes to the whole process group, as from a terminal."""
    script(STUBBORN)
    with open("outcomes", "w") as outcomes:
        code = RUNNER % (simulator, options)
        runner = subprocess.Popen([sys.executable, "-c", code], stdout=outcomes, start_new_session=True)
    wait_for(lambda: len(noted_pids()) == 4)
    (os.killpg if stop == signal.SIGINT else os.kill)(runner.pid, stop)
    assert runner.wait(120) in (-stop, 128 + stop)
    assert Path("outcomes").read_text() == ""


@pytest.mark.parametrize(
    ("simulator", "options", "stop"),
    [
        ("command", "", signal.SIGHUP),
        ("command", "workers=2", signal.SIGINT),
        ("command", "workers=2", signal.SIGKILL),
        ("swallowing", "", signal.SIGTERM),
        ("swallowing", "", signal.SIGKILL),
        ("with_os_system", "", signal.SIGINT),
        ("swallowing", "workers=2", signal.SIGTERM),
    ],
)
def test_a_stopped_runner_leaves_no_solver_and_no_failed_run(simulator, options, stop):
    stop_a_runner(simulator, options, stop)
    if stop == signal.SIGKILL:
        wait_for(lambda: not survivors())
    assert not survivors()


def loopback():
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(n_workers=1, threads_per_worker=1, processes=False, silence_logs=logging.CRITICAL, **options)


@pytest.mark.parametrize("workers", [None, 3])
def test_a_worker_that_joins_late_gets_a_run_while_the_first_is_still_busy(workers):
    script("echo $$ >> $1; until [ $(wc -l < $1) -ge 3 ]; do sleep 0.05; done; echo 1")
    with loopback() as cluster:
        threading.Thread(target=lambda: (wait_for(noted_pids), cluster.scale(3))).start()
        options = {"scheduler": cluster.scheduler_address, "workers": workers, "timeout": 30}
        runs = dw.Campaign("y", {"x": (0, 1)}, method="random").run(Command("./solver {here}/pids"), 3, **options)
    assert runs["y"].tolist() == [1, 1, 1]


ON_A_CLUSTER = """
import os
from distributed import Client
from dal_wild.runner.simulations import Command, Simulations

with Client(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as client:
    os.environ["MKL_NUM_THREADS"] = "8"
    with Simulations(Command("./solver"), ["x"], scheduler=client) as simulations:
        simulations.submit(1, {"x": 1})
        print(next(simulations.wait()).values)
"""


def test_a_solver_gets_the_users_threads_and_not_dasks(monkeypatch):
    script("echo ${OMP_NUM_THREADS:-0} ${MKL_NUM_THREADS:-0} ${OPENBLAS_NUM_THREADS:-0}")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.delenv("MKL_NUM_THREADS", raising=False)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # as Dask would, but by the user's choice
    assert simulate(Command("./solver"), {"x": 1}, workers=2)[0].values == [0, 0, 1]
    assert subprocess.check_output([sys.executable, "-c", ON_A_CLUSTER], text=True).strip() == "[0.0, 8.0, 1.0]"


def test_time_for_which_the_runner_was_stopped_is_no_part_of_a_timeout(monkeypatch):
    clock = SimpleNamespace(monotonic=iter([0, 0.1, 600, 600.1]).__next__, sleep=lambda _: None)
    monkeypatch.setattr("dal_wild.runner.simulator.time", clock)
    assert Supervisor(timeout=60).wait(1, iter([False, False, False, True]).__next__) is None


def test_a_killed_runner_leaves_no_solver_on_a_cluster():
    with loopback() as cluster:
        stop_a_runner("command", f"scheduler={cluster.scheduler_address!r}", signal.SIGKILL)
        wait_for(lambda: not survivors())


SLAB = Path(dw.__file__).with_name("data") / "examples" / "slab" / "slab.py"


def test_the_sample_solver_against_the_closed_form():
    """With a face held at zero, a peak of 2 log cosh(a) needs the heating 2 a² / cosh²(a), which is at most 0.8785."""
    command = Command([sys.executable, SLAB, "{heating}", "1e9"])
    steady, runaway = simulate(command, {"heating": 2 * 0.7**2 / math.cosh(0.7) ** 2}, {"heating": 0.88})
    assert steady.values["peak"] == pytest.approx(2 * math.log(math.cosh(0.7)), rel=1e-4)
    assert runaway.error.startswith("Thermal runaway")


def test_the_command_line(capsys):
    script('[ -e "$3/mended" -o $1 != 3 ] && echo $(($1 * $2)) || { echo diverged >&2; exit 1; }')
    Path("space.toml").write_text(
        "[inputs]\na = { low = 1, high = 3, integer = true }\nb = { low = 4, high = 5, integer = true }"
    )
    common = ["run", "t.csv", "--space=space.toml", "--target=y", "--budget=6", "--quiet"]
    command = [*common, "--command=./solver {a} {b} {here}"]
    assert main([*common, "--command=./solver {c}"]) == main([*common, "--simulator=m:f", "--results=a.csv"]) == 2
    assert not Path("t.csv").exists()
    assert main(command) == 0
    assert "4 done, 0 pending and 2 failed.\n    2 × diverged (exit status 1)" in capsys.readouterr().out
    Path("mended").touch()
    assert main([*command, "--retry-failed", "--workers=2"]) == 0
    table = pd.read_csv("t.csv")
    assert len(table) == 6 and table["y"].tolist() == (table["a"] * table["b"]).tolist()
    assert json.loads(Path("t/run-0001/inputs.json").read_text()) == table.loc[0, ["a", "b"]].to_dict()
