"""Designs that must survive their tolerances, and runs from a cheaper source.

    python -m benchmarks.engineering.run develop_reliability --results scratch   # also: develop_fidelity
    python -m benchmarks.engineering.run report_reliability                      # once the design is settled

reliability   the chance of failure of UQTestFuns's reliability problems, beside AK-MCS
fidelity      the error on mf2's functions at equal cost, beside fine runs alone and SMT's multi-fidelity kriging
windows       how often an operating window truly holds, and its volume beside that of the largest true one
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product

from benchmarks import STORED
from benchmarks.engineering import fidelity, reliability, windows
from benchmarks.jobs import Job, Suite, main

DEVELOPMENT_SEEDS = range(100, 102)


def reliability_jobs(parts: Callable[[], list[reliability.Part]], seeds: Iterable[int]) -> Iterator[Job]:
    for seed, part, (entrant, measure) in product(seeds, parts(), reliability.ENTRANTS.items()):
        yield Job(part.name, entrant, seed, partial(measure, part, part.chance_of_failure, seed))


def fidelity_jobs(pairs: Callable[[], list[fidelity.Pair]], seeds: Iterable[int]) -> Iterator[Job]:
    for seed, pair, (entrant, measure) in product(seeds, pairs(), fidelity.ENTRANTS.items()):
        yield Job(pair.name, entrant, seed, partial(measure, pair, seed))


def window_jobs(seeds: Iterable[int]) -> Iterator[Job]:
    for seed, make in product(seeds, (windows.peak, windows.peak_and_cost)):
        process = make(seed)
        for entrant, batches in windows.DESIGNS.items():
            yield Job(make.__name__, entrant, seed, partial(windows.measure, process, batches, seed))


SUITES = {
    "develop_windows": Suite(window_jobs, range(100, 112)),
    "report_windows": Suite(window_jobs, range(24)),
    "develop_reliability": Suite(partial(reliability_jobs, reliability.development_parts), DEVELOPMENT_SEEDS),
    "report_reliability": Suite(partial(reliability_jobs, reliability.reported_parts), range(5)),
    "develop_fidelity": Suite(partial(fidelity_jobs, fidelity.development_pairs), DEVELOPMENT_SEEDS),
    "report_fidelity": Suite(partial(fidelity_jobs, fidelity.reported_pairs), range(3)),
}

if __name__ == "__main__":
    main(SUITES, __doc__, STORED / "engineering")
