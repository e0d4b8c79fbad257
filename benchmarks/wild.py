"""The wild benchmark: campaigns of 20 to 200 runs, beside the Gaussian-process tools.

    python benchmarks/wild.py development --entrants ours --seeds 0 --results scratch   # while you work on the model
    python benchmarks/wild.py held_out                                                  # once it is frozen

Results are stored after each job, and a stored job is not run again. To measure an entrant anew, pass `--results`.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from wild_functions import DEVELOPMENT, Function
from wild_held_out import HELD_OUT
from wild_peers import PEERS
from wild_store import RESULTS, Job, run
from wild_tables import SPLITS, TABLE_MODELS, real_tables, score

SEEDS = (0, 1, 2)


def function_jobs(functions: Iterable[Function], seeds: list[int] | None) -> Iterator[Job]:
    for seed in seeds or SEEDS:
        for function in functions:
            for entrant, measure in PEERS.items():
                yield Job(function.name, entrant, seed, partial(measure, function, seed))


def table_jobs(seeds: list[int] | None) -> Iterator[Job]:
    tables = real_tables()
    for rows, splits in SPLITS.items():
        for name, table in tables.items():
            if not table.has(rows):
                continue
            for seed in seeds or range(splits):
                for entrant, model in TABLE_MODELS.items():
                    yield Job(f"{name}, {rows} rows", entrant, seed, partial(score, model, table, rows, seed))


SUITES: dict[str, Callable[[list[int] | None], Iterator[Job]]] = {
    "development": partial(function_jobs, DEVELOPMENT),
    "held_out": partial(function_jobs, HELD_OUT),
    "tables": table_jobs,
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

    jobs = list(filter(is_wanted, SUITES[arguments.suite](arguments.seeds)))
    if not jobs:
        parser.error("No job of this suite has such an entrant and case.")
    run(jobs, arguments.results / f"{arguments.suite}.parquet")


if __name__ == "__main__":
    main()
