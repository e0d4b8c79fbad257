"""What is done differently on Windows. Windows itself is not run here: its name and its constants are stand-ins."""

import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from dal_wild.runner import command
from dal_wild.runner.function import Function
from dal_wild.runner.simulator import Interrupted, SimulatorError, Supervisor
from dal_wild.workers import guard

STAND_IN_FOR_WINDOWS = SimpleNamespace(platform="win32")


def simulate_on_a_stand_in(monkeypatch, folder, program, argument, gas):
    """Run a shell script that has a batch file's name."""
    monkeypatch.setattr(command, "sys", STAND_IN_FOR_WINDOWS)
    script = Path(folder, program)
    script.write_text("#!/bin/sh\necho 1\n")
    script.chmod(0o755)
    return command.Command([script, argument], folder / "runs").simulate(1, {"gas": gas}, Supervisor())


@pytest.mark.parametrize("program", ["solver.bat", "SOLVER.CMD", "solver.bat.", "cmd.exe"])
@pytest.mark.parametrize("gas", ["N2 & H2", "10% H2", 'a"b', "a|b", "a>b", "!x!", "a^b", "a\nb", "2,6-lutidine"])
def test_text_that_cmd_would_act_on_is_refused(monkeypatch, tmp_path, program, gas):
    with pytest.raises(SimulatorError, match=r"cmd\.exe.*Leave \{gas\} out of the command"):
        simulate_on_a_stand_in(monkeypatch, tmp_path, program, "--gas={GAS}", gas)
    assert not list(tmp_path.rglob("stdout.log"))


@pytest.mark.parametrize(
    ("program", "argument", "gas"),
    [
        ("solver.bat", "{gas}", "Pd(OAc)2, dry"),
        ("solver.bat", "{inputs}", "N2 & H2"),
        ("solver.exe", "{gas}", "N2 & H2"),
    ],
)
def test_other_text_and_other_programs_are_run(monkeypatch, tmp_path, program, argument, gas):
    assert simulate_on_a_stand_in(monkeypatch, tmp_path, program, argument, gas).values == [1]


def test_a_solver_starts_in_a_process_group_of_its_own(monkeypatch):
    options = {}
    monkeypatch.setattr(guard, "python_command", lambda *_: ["guard"])
    monkeypatch.setattr(guard, "sys", STAND_IN_FOR_WINDOWS)
    monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0x200, raising=False)
    monkeypatch.setattr(subprocess.Popen, "__init__", lambda self, arguments, **given: options.update(given))
    guard.Guarded(["solver"])
    assert options == {"creationflags": 0x200}


def test_a_program_that_ctrl_c_has_ended_has_not_failed():
    def simulate(run):
        raise subprocess.CalledProcessError(3221225786, "solver")  # STATUS_CONTROL_C_EXIT

    assert Function(simulate).simulate(1, {"x": 0.5}) == Interrupted(signal.SIGINT, solver_only=True)
