"""Suites of jobs, their stored results, and the command line that runs them.

A suite has one table, which grows job by job. A stored job is not run again: to measure anew, pass `--results`.
"""

import argparse
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock
from threadpoolctl import threadpool_limits

from benchmarks import ROOT
from benchmarks.tools import warm_up

Row = dict[str, Any]

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
APART = ("released", "baybe")  # entrants whose names start so need a path or an interpreter of their own
HEADLINES = ("error", "regret", "covered", "seconds")  # the first of these that a job has is printed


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


@dataclass(frozen=True)
class Suite:
    """`jobs` takes the seeds, and then the numbers of runs if the suite has `sizes`. Both are defaults."""

    jobs: Callable[..., Iterable[Job]]
    seeds: Sequence[int]
    sizes: Sequence[int] = ()


def is_stored(job: Job, path: Path) -> bool:
    if not path.exists():
        return False
    keys = pd.read_parquet(path, columns=list(job.key))
    return bool((keys == pd.Series(job.key)).all(axis=1).any())


def store(rows: pd.DataFrame, path: Path) -> None:
    """Add the rows, whole or not at all, even if another process is adding its own."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if path.exists():
            rows = pd.concat([pd.read_parquet(path), rows], ignore_index=True)
        partial = path.with_suffix(".partial")
        rows.to_parquet(partial, compression="zstd", index=False)
        partial.replace(path)


def run(jobs: Iterable[Job], path: Path, prepare: Callable[[str], None] = warm_up) -> None:
    """Carry out the jobs that `path` does not hold yet. `job_seconds` is CPU time on one thread.

    `prepare` is called once for each entrant, off the clock.
    """
    os.environ.update(ONE_THREAD)  # for the libraries that are still to be loaded
    prepared = set()
    for job in jobs:
        if is_stored(job, path):
            continue
        if job.entrant not in prepared:
            prepare(job.entrant)
            prepared.add(job.entrant)
        with threadpool_limits(1):
            began = time.process_time()
            rows = pd.DataFrame([job.key | row for row in job.measure()])
            seconds = time.process_time() - began
        store(rows.assign(job_seconds=round(seconds, 2)), path)
        headline = next(name for name in HEADLINES if name in rows)
        figures = " ".join(f"{figure:.3g}" for figure in rows[headline].dropna())
        print(f"{job.case}, {job.entrant}, seed {job.seed}: {headline} {figures} ({seconds:.1f} s)", flush=True)


def check_package(entrant: str) -> None:
    """Refuse to store one checkout's results under the other's name."""
    spec = find_spec("dal_wild")
    is_ours = spec is not None and Path(spec.origin).resolve().parents[1] == ROOT.resolve()
    if entrant.startswith("released") and is_ours:
        raise SystemExit(f"`{entrant}` needs another release first on PYTHONPATH. benchmarks/wild/run.py shows how.")
    if not entrant.startswith("released") and not is_ours:
        raise SystemExit(f"`{entrant}` must run with this checkout's dal_wild first on the path.")


def prepare_entrant(entrant: str) -> None:
    if not entrant.startswith("baybe"):
        check_package(entrant)
    warm_up(entrant)


def parser_for(suites: Iterable[str], description: str | None, results: Path) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", choices=list(suites))
    parser.add_argument("--entrants", nargs="+", help="by default, all that can run in this process")
    parser.add_argument("--cases", nargs="+", default=[""], help="only those whose names start so; * is any text")
    parser.add_argument("--seeds", nargs="+", type=int, help="by default, those that are reported")
    parser.add_argument("--results", type=Path, default=results, help="the folder of stored results")
    return parser


def matches(case: str, starts: Iterable[str]) -> bool:
    return any(fnmatchcase(case, f"{start}*") for start in starts)


def main(
    suites: Mapping[str, Suite],
    description: str | None,
    results: Path,
    prepare: Callable[[str], None] = prepare_entrant,
) -> None:
    """The command line of a folder of benchmarks. `prepare` is as for `run`."""
    parser = parser_for(suites, description, results)
    parser.add_argument("--sizes", nargs="+", type=int, help="the numbers of runs, in suites with a job for each")
    arguments = parser.parse_args()
    suite = suites[arguments.suite]
    if arguments.sizes and not suite.sizes:
        parser.error("This suite's sizes are fixed.")

    def is_wanted(job: Job) -> bool:
        entered = job.entrant in arguments.entrants if arguments.entrants else not job.entrant.startswith(APART)
        return entered and matches(job.case, arguments.cases)

    sizes = [arguments.sizes or suite.sizes] if suite.sizes else []
    jobs = list(filter(is_wanted, suite.jobs(arguments.seeds or suite.seeds, *sizes)))
    if not jobs:
        parser.error("No job of this suite has such an entrant and case.")
    if missing := set(arguments.entrants or ()) - {job.entrant for job in jobs}:
        parser.error(f"These cases have no entrant named {', '.join(sorted(missing))}.")
    run(jobs, arguments.results / f"{arguments.suite}.parquet", prepare)
