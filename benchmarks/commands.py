"""Whole commands, on all cores: their wall time, and the peak memory of all their processes together."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import psutil

NOTEBOOK = Path(__file__).parents[1] / "run_al.ipynb"


def papermill(**parameters: Any) -> dict[str, Any]:
    """Run `run_al.ipynb` in an empty folder. Summing resident sizes counts shared libraries more than once."""
    flags = [str(part) for name, value in parameters.items() for part in ("-p", name, value)]
    command = [sys.executable, "-m", "papermill", str(NOTEBOOK), "out.ipynb", *flags]
    with tempfile.TemporaryDirectory() as folder:
        began, peak = time.perf_counter(), 0
        process = psutil.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
            time.sleep(0.2)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        return {"seconds": time.perf_counter() - began, "peak_gb": peak / 1e9}


JOBS: dict[str, Callable[[], dict[str, Any]]] = {
    "papermill/default": partial(papermill, gamma=32),
    "papermill/adm_lite": partial(papermill, gamma=64, problem="adm_lite", seeds=0),
}
