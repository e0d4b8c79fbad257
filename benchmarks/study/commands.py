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

import numpy as np
import pandas as pd
import psutil

from benchmarks import ROOT

NOTEBOOK = ROOT / "run_al.ipynb"


def measure(command: list[str], folder: str) -> dict[str, Any]:
    """The wall time and peak memory of `command`, run in `folder`.

    Summing resident sizes counts shared libraries once for each process, so the memory is an upper bound.
    """
    began = time.perf_counter()
    peak = 0
    process = psutil.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.1)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return {"seconds": time.perf_counter() - began, "peak_gb": peak / 1e9}


def papermill(**parameters: Any) -> dict[str, Any]:
    """`run_al.ipynb`, in an empty folder."""
    flags = [str(part) for name, value in parameters.items() for part in ("-p", name, value)]
    with tempfile.TemporaryDirectory() as folder:
        return measure([sys.executable, "-m", "papermill", str(NOTEBOOK), "out.ipynb", *flags], folder)


def suggest(pool: int) -> dict[str, Any]:
    """40 runs from a table of 2,000 with 8 inputs and 2 targets, in which a tenth of the runs failed."""
    x = pd.DataFrame(np.random.default_rng(0).uniform(size=(2000 + pool, 8))).add_prefix("x")
    runs = x[:2000].assign(drag=np.sin(x.sum(axis=1)), lift=x["x1"] * x["x2"])
    runs.loc[runs["x0"] > 0.9, ["drag", "lift"]] = np.nan
    command = [str(Path(sys.executable).with_name("dal-wild")), "suggest", "runs.csv", "-k", "40", "-o", "next.csv"]
    command += ["--target=drag", "--target=lift"]
    if pool:
        command.append("--pool=pool.csv")
    with tempfile.TemporaryDirectory() as folder:
        runs.to_csv(f"{folder}/runs.csv", index=False, na_rep="failed")
        x[2000:].to_csv(f"{folder}/pool.csv", index_label="id")
        return measure(command, folder)


JOBS: dict[str, Callable[[], dict[str, Any]]] = {
    "papermill/default": partial(papermill, gamma=32),
    "papermill/adm_lite": partial(papermill, gamma=64, problem="adm_lite", seeds=0),
    "suggest/table": partial(suggest, 0),
    "suggest/pool": partial(suggest, 200_000),
}
