"""The self-tuning networks and `auto` on the twelve large tables, beside bmdal_reg and other learners.

    python -m benchmarks.pools.run development_picks --cases bike --seeds 100 --results scratch   # while you develop
    python -m benchmarks.pools.run report_picks       # `wild` with `auto`, and bmdal_reg's network with its LCMD
    python -m benchmarks.pools.run report_learners    # five learners on the same random labels
    python -m benchmarks.pools.run paper              # `wild` and the hand-tuned `laptop`, on the paper's problems

Every entrant has the start, the test set and the batches of `run_al`. A row's `error` is the test MSE with `labels`
labels, and `job_seconds` is the CPU time of its whole job. `--sizes` gives the numbers of labels: a run of the loop
ends at the largest and reports every step, and any other learner is fitted afresh at each.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import ExtraTreesRegressor

import dal_wild as dw
from benchmarks import STORED
from benchmarks.jobs import Job, Row, Suite, check_package, main
from benchmarks.pools.bmdal import BmdalNetwork, bmdal_lcmd
from dal_wild.benchmark.plan import plan_run
from dal_wild.benchmark.supply import MOST_ROWS_OFFERED, RowSupply
from dal_wild.problems.core import Rows, TableProblem
from dal_wild.problems.pools import TABLES, space_around
from dal_wild.problems.registry import PAPER_PROBLEMS

Entrant = Callable[[dw.Problem, int, Sequence[int]], Iterable[Row]]  # takes a problem, a seed and numbers of labels

BATCH = 40  # the default of `run_al`
TABLE_SIZES = (80, 280, 1080)  # the start, and after 5 and 25 steps
PAPER_SIZES = (2080,)
DEVELOPMENT = [name for name, table in TABLES.items() if table.for_development]
REPORT = [name for name, table in TABLES.items() if not table.for_development]
REAL_PROBLEMS = [name for name in PAPER_PROBLEMS if name != "adm_lite"]  # which is a stand-in


def whole_run(learner: Any, method: Any, problem: dw.Problem, seed: int, sizes: Sequence[int]) -> list[Row]:
    """A run of the loop. A method with a γ chooses among as many of a table's rows as `auto` does."""
    run = dw.run_al(problem, method, MOST_ROWS_OFFERED / BATCH, seed, learner=learner, budget=max(sizes))
    steps = run.curve.itertuples()
    return [{"labels": step.n_labeled, "error": step.mse, "test_variance": run.test_variance} for step in steps]


def fresh_fits(learner: Any, problem: dw.Problem, seed: int, sizes: Sequence[int]) -> Iterator[Row]:
    """A fit at each size, to the labels that `random` picks. It is for learners that keep nothing from step to step."""
    labelled = dw.run_al(problem, "random", seed=seed, learner=DummyRegressor(), budget=max(sizes))
    for size in sizes:
        plan = plan_run(problem, "random", None, seed, 0, learner)
        _, test = RowSupply(problem, plan.method, None, plan.n_start, plan.n_test, plan.stream).start_and_test()
        plan.learner.fit(labelled.x[:size], labelled.y[:size])
        errors = np.reshape(plan.learner.predict(test.x), test.y.shape) - test.y
        yield {"labels": size, "error": np.mean(errors**2), "test_variance": labelled.test_variance}


PICKS: dict[str, Entrant] = {
    "wild_auto": partial(whole_run, "wild", "auto"),
    "bmdal_lcmd": partial(whole_run, BmdalNetwork(), bmdal_lcmd),
}
PRESETS: dict[str, Entrant] = {preset: partial(whole_run, preset, "random") for preset in ("wild", "laptop")}
LEARNERS: dict[str, Entrant] = PRESETS | {
    "bmdal": partial(fresh_fits, BmdalNetwork()),
    "surrogate": partial(fresh_fits, dw.Surrogate()),
    "trees": partial(fresh_fits, ExtraTreesRegressor(200)),
}


def jobs(
    names: Iterable[str], entrants: Mapping[str, Entrant], seeds: Iterable[int], sizes: Sequence[int]
) -> Iterator[Job]:
    problems = [dw.get_problem(name) for name in names]  # read off the clock
    for seed, problem, (entrant, measure) in product(seeds, problems, entrants.items()):
        yield Job(problem.name, entrant, seed, partial(measure, problem, seed, sizes))


def warm_up(entrant: str) -> None:
    """Load the entrant's libraries and compiled code, by one step on a made-up table."""
    check_package(entrant)
    x = np.random.default_rng(0).random((200, 2))
    problem = TableProblem("warm-up", space_around(x), Rows(x, np.sin(4 * x[:, :1])))
    list((PICKS | LEARNERS)[entrant](problem, 0, [120]))


SUITES = {
    "development_picks": Suite(partial(jobs, DEVELOPMENT, PICKS), range(3), TABLE_SIZES),
    "development_learners": Suite(partial(jobs, DEVELOPMENT, LEARNERS), range(3), TABLE_SIZES),
    "report_picks": Suite(partial(jobs, REPORT, PICKS), range(3), TABLE_SIZES),
    "report_learners": Suite(partial(jobs, REPORT, LEARNERS), range(3), TABLE_SIZES),
    "paper": Suite(partial(jobs, REAL_PROBLEMS, PRESETS), range(3), PAPER_SIZES),
}

if __name__ == "__main__":
    main(SUITES, __doc__, STORED / "pools", warm_up)
