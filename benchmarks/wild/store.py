"""Stored results of the wild benchmark: one table for each suite, which grows job by job."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from benchmarks import STORED

RESULTS = STORED / "wild"

Row = dict[str, Any]


@dataclass(frozen=True)
class Job:
    """One entrant on one case with one seed. `measure` gives its rows of results."""

    case: str
    entrant: str
    seed: int
    measure: Callable[[], Iterable[Row]]

    @property
    def key(self) -> Row:
        return {"case": self.case, "entrant": self.entrant, "seed": self.seed}


def is_stored(job: Job, path: Path) -> bool:
    if not path.exists():
        return False
    keys = pd.read_parquet(path, columns=list(job.key))
    return job.key in keys.drop_duplicates().to_dict("records")


def store(rows: pd.DataFrame, path: Path) -> None:
    """Add the rows, whole or not at all, even if another process is adding its own."""
    with FileLock(path.with_suffix(".lock")):
        if path.exists():
            rows = pd.concat([pd.read_parquet(path), rows], ignore_index=True)
        partial = path.with_suffix(".partial")
        rows.to_parquet(partial, compression="zstd", index=False)
        partial.replace(path)


def run(jobs: Iterable[Job], path: Path) -> None:
    """Carry out the jobs that `path` does not hold yet."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for job in jobs:
        if is_stored(job, path):
            continue
        began = time.process_time()
        rows = pd.DataFrame([job.key | row for row in job.measure()])
        seconds = time.process_time() - began
        store(rows.assign(job_seconds=round(seconds, 1)), path)
        errors = " ".join(f"{error:.3g}" for error in rows["error"].dropna())
        print(f"{job.case}, {job.entrant}, seed {job.seed}: {errors} ({seconds:.0f} s)", flush=True)
