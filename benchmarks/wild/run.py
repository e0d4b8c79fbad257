"""The wild benchmark: campaigns of 20 to 200 runs, beside the Gaussian-process tools.

    python -m benchmarks.wild.run development_sobol --entrants ours --results scratch   # while you develop
    python -m benchmarks.wild.run held_out --results new                                # once it is frozen
    pip install --no-deps --target FOLDER CHECKOUT                      # another release's package, alone
    PYTHONPATH=FOLDER:. python -P -m benchmarks.wild.run held_out --entrants released released_sobol

`trust` and `typos` run the held-out functions too. The `sobol` suites run each function with and without noise, on one
shared design.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import product

import dal_wild as dw
from benchmarks import STORED
from benchmarks.jobs import Job, Row, Suite, main
from benchmarks.tables import table_jobs
from benchmarks.wild.campaigns import OURS, OURS_ON_SOBOL, paper_campaign
from benchmarks.wild.functions import DEVELOPMENT, MORE_DEVELOPMENT, NOISE, Function
from benchmarks.wild.held_out import HELD_OUT
from benchmarks.wild.peers import PEERS, PEERS_ON_SOBOL
from benchmarks.wild.tables import ROWS, real_tables
from benchmarks.wild.trust import SETTINGS, sharp_peak, sine, typos

Entrants = Mapping[str, Callable[[Function, int], Iterable[Row]]]
SOBOL_SIZES = (40, 100)


def function_jobs(functions: Iterable[Function], entrants: Entrants, seeds: Iterable[int]) -> Iterator[Job]:
    for seed, function, (entrant, measure) in product(seeds, functions, entrants.items()):
        yield Job(function.case, entrant, seed, partial(measure, function, seed))


def sobol_jobs(functions: Iterable[Function], seeds: Iterable[int], sizes: Iterable[int]) -> Iterator[Job]:
    """A job for each size, so every fit starts afresh. A case reads "Borehole, noisy, 40 runs"."""
    noises = {"exact": 0.0, "noisy": NOISE}
    entrants = OURS_ON_SOBOL | PEERS_ON_SOBOL
    for seed, runs, function, kind, entrant in product(seeds, sizes, functions, noises, entrants):
        measure = partial(entrants[entrant], replace(function, noise=noises[kind]), seed, [runs])
        yield Job(f"{function.case}, {kind}, {runs} runs", entrant, seed, measure)


def paper_jobs(seeds: Iterable[int]) -> Iterator[Job]:
    for seed, name in product(seeds, dw.PROBLEMS):
        yield Job(name, "ours", seed, partial(paper_campaign, name, seed))


def single_jobs(case: str, measure: Callable[[int], Iterable[Row]], seeds: Iterable[int]) -> Iterator[Job]:
    for seed in seeds:
        yield Job(case, "ours", seed, partial(measure, seed))


SUITES = {
    "development": Suite(partial(function_jobs, DEVELOPMENT + MORE_DEVELOPMENT, OURS | PEERS), range(1)),
    "development_sobol": Suite(partial(sobol_jobs, DEVELOPMENT + MORE_DEVELOPMENT), range(1), SOBOL_SIZES),
    "held_out": Suite(partial(function_jobs, HELD_OUT, OURS | PEERS), range(1)),
    "held_out_sobol": Suite(partial(sobol_jobs, HELD_OUT), range(3), SOBOL_SIZES),
    "trust": Suite(partial(function_jobs, HELD_OUT, SETTINGS), range(1)),
    "typos": Suite(partial(function_jobs, HELD_OUT, {"ours": typos}), range(1)),
    "tables": Suite(partial(table_jobs, real_tables), range(3), ROWS),
    "paper": Suite(paper_jobs, range(1)),
    "sine": Suite(partial(single_jobs, "sine", sine), range(3)),
    "peak": Suite(partial(single_jobs, "peak", sharp_peak), range(10)),
}

if __name__ == "__main__":
    main(SUITES, __doc__, STORED / "wild")
