"""The wild benchmark: campaigns of 20 to 200 runs, beside the Gaussian-process tools.

    python -m benchmarks.wild.run development --entrants ours --seeds 0 --results scratch   # while you develop
    python -m benchmarks.wild.run held_out                                                  # once it is frozen

Results are stored after each job, and a stored job is not run again. To measure an entrant anew, pass `--results`.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import product
from pathlib import Path

import dal_wild as dw
from benchmarks.wild.campaigns import OURS, paper_campaign
from benchmarks.wild.functions import DEVELOPMENT, Function
from benchmarks.wild.held_out import HELD_OUT
from benchmarks.wild.peers import PEERS
from benchmarks.wild.store import RESULTS, Job, Row, run
from benchmarks.wild.tables import ROWS, TABLE_MODELS, real_tables, score
from benchmarks.wild.trust import SETTINGS, sharp_peak, sine, typos

Entrants = Mapping[str, Callable[[Function, int], Iterable[Row]]]


def function_jobs(functions: Iterable[Function], entrants: Entrants, seeds: Iterable[int]) -> Iterator[Job]:
    for seed, function, (entrant, measure) in product(seeds, functions, entrants.items()):
        yield Job(function.name, entrant, seed, partial(measure, function, seed))


def table_jobs(seeds: Iterable[int]) -> Iterator[Job]:
    tables = real_tables()
    for seed, rows, (name, table), (entrant, model) in product(seeds, ROWS, tables.items(), TABLE_MODELS.items()):
        if table.has(rows):
            yield Job(f"{name}, {rows} rows", entrant, seed, partial(score, model, table, rows, seed))


def paper_jobs(seeds: Iterable[int]) -> Iterator[Job]:
    for seed, name in product(seeds, dw.PROBLEMS):
        yield Job(name, "ours", seed, partial(paper_campaign, name, seed))


def single_jobs(case: str, measure: Callable[[int], Iterable[Row]], seeds: Iterable[int]) -> Iterator[Job]:
    for seed in seeds:
        yield Job(case, "ours", seed, partial(measure, seed))


# Each suite's jobs for any seeds, and the seeds that the results page reports.
SUITES: dict[str, tuple[Callable[[Iterable[int]], Iterator[Job]], range]] = {
    "development": (partial(function_jobs, DEVELOPMENT, OURS | PEERS), range(1)),
    "held_out": (partial(function_jobs, HELD_OUT, OURS | PEERS), range(3)),
    "tables": (table_jobs, range(3)),
    "paper": (paper_jobs, range(1)),
    "trust": (partial(function_jobs, HELD_OUT, SETTINGS), range(1)),
    "sine": (partial(single_jobs, "sine", sine), range(3)),
    "typos": (partial(function_jobs, HELD_OUT, {"ours": typos}), range(1)),
    "peak": (partial(single_jobs, "peak", sharp_peak), range(10)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("--entrants", nargs="+", help="by default, all but `released`")
    parser.add_argument("--cases", nargs="+", default=[""], help="only the cases whose names start so")
    parser.add_argument("--seeds", nargs="+", type=int, help="by default, those that the results page reports")
    parser.add_argument("--results", type=Path, default=RESULTS, help="the folder of stored results")
    arguments = parser.parse_args()

    def is_wanted(job: Job) -> bool:
        entered = job.entrant in arguments.entrants if arguments.entrants else job.entrant != "released"
        return entered and job.case.startswith(tuple(arguments.cases))

    jobs_for, reported_seeds = SUITES[arguments.suite]
    jobs = list(filter(is_wanted, jobs_for(arguments.seeds or reported_seeds)))
    if not jobs:
        parser.error("No job of this suite has such an entrant and case.")
    run(jobs, arguments.results / f"{arguments.suite}.parquet")


if __name__ == "__main__":
    main()
