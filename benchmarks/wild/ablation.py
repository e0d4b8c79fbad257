"""What each part of the model buys, on the development functions and the `develop` tables.

    python -m benchmarks.wild.ablation model      # errors and intervals, without one part at a time
    python -m benchmarks.wild.ablation large      # the same on tables that are large enough for stacking

A part is taken out by patching the package for the length of a job, so the package needs no switches.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any
from unittest.mock import patch

import numpy as np

import dal_wild as dw
from benchmarks import STORED
from benchmarks.jobs import Job, Row, Suite, main
from benchmarks.lab.screens import lab_tables
from benchmarks.tables import RealTable
from benchmarks.tools import Array
from benchmarks.wild.functions import DEVELOPMENT, MORE_DEVELOPMENT, NOISE, Function
from dal_wild.learner.gp import hyperparameters as names
from dal_wild.learner.gp import search
from dal_wild.learner.gp.calibration import Calibration
from dal_wild.learner.gp.likelihood import LogPosterior
from dal_wild.learner.gp.sampling import Mixture
from dal_wild.learner.gp.stacking import AuxiliaryModel

RUNS = 60
MANY_RUNS = 400
TABLE_ROWS = 50
TESTED = 500
Without = Callable[[], AbstractContextManager[Any]]


@contextmanager
def held(hold: Callable[[Array, names.Geometry], Any]) -> Iterator[None]:
    """Keep the hyperparameters that `hold` writes into a vector at those values."""
    first_init = LogPosterior.__init__
    first_starts = search.starts_for

    def values_for(posterior: LogPosterior) -> Array:
        values = np.full(len(posterior.free), np.nan)
        hold(values, posterior.geometry)
        return values

    def init(posterior: LogPosterior, *arguments: Any) -> None:
        first_init(posterior, *arguments)
        posterior.free *= np.isnan(values_for(posterior))

    def starts_for(posterior: LogPosterior, *skews: float) -> list[Array]:
        values = values_for(posterior)
        return [np.where(np.isnan(values), start, values) for start in first_starts(posterior, *skews)]

    with patch.object(LogPosterior, "__init__", init), patch.object(search, "starts_for", starts_for):
        yield


def shared(places: int | list[int], value: float) -> Without:
    return partial(held, lambda vector, _: vector.put(places, value))


def patched(**targets: Any) -> Without:
    """Each keyword is a path under dal_wild, with two underscores for a dot."""

    def without() -> ExitStack:
        stack = ExitStack()
        for path, value in targets.items():
            stack.enter_context(patch(f"dal_wild.{path.replace('__', '.')}", value))
        return stack

    return without


def no_forest(mixture: Mixture, seed: int) -> AuxiliaryModel:
    """A model that is far too wrong to get any weight."""
    own = mixture.held_out.mean
    far_worse = own + 1e6 * (own - mixture.observed)
    return AuxiliaryModel(lambda x: np.full((len(x), 1), np.nan), far_worse)


def no_radial_term(vector: Array, geometry: names.Geometry) -> None:
    names.by_source(vector, geometry)[names.RADIAL] = -31


def no_input_warps(vector: Array, geometry: names.Geometry) -> None:
    names.by_input(vector, geometry)[names.WARP_STRENGTH] = 0


# A logarithm that is to be taken out is held at 1 above the lowest that its prior allows.
EFFORT_OF = search.Effort.of
UNCALIBRATED = Calibration(*np.ones((4, 1)))
PARTS: dict[str, Without] = {
    "nothing": nullcontext,
    "sampling": patched(learner__gp__search__Effort__of=lambda *given: replace(EFFORT_OF(*given), draws=1)),
    "product": shared(names.PRODUCT, -19),
    "radial part": partial(held, no_radial_term),
    "roughness": shared([names.ROUGHNESS, names.RADIAL_ROUGHNESS], -13),
    "input warps": partial(held, no_input_warps),
    "result warp": shared(names.SKEW, 0),
    "noise growth": shared(names.NOISE_GROWTH, 0),
    "pooled priors": patched(learner__gp__hyperparameters__POOLING_STRENGTHS=np.zeros((0, 1))),
    "floors": patched(learner__gp__fit__piled_ends=lambda *_: (-np.inf, np.inf)),
    "heavy tails": patched(learner__gp__surprises__ROUNDS=0),
    "calibration": patched(learner__gp__calibration__Calibration__of=lambda *_, **__: UNCALIBRATED),
}
LARGE_PARTS = {name: PARTS[name] for name in ("nothing", "roughness")}
LARGE_PARTS["networks"] = patched(learner__gp__stacking__networks_for=lambda *_: [])
LARGE_PARTS["forest"] = patched(learner__gp__stacking__forest_for=no_forest)


def scores(x: Any, y: Array, designs: Any, truth: Array, new_results: Array) -> Iterator[Row]:
    """The RMSE against the truth, and the share of new results inside the 90% interval, also among the larger half."""
    predictive = dw.Surrogate().fit(x, y).predictive(designs)
    low, high = predictive.interval(0.9)
    inside = (low[:, 0] <= new_results) & (new_results <= high[:, 0])
    error = np.sqrt(np.mean((predictive.mean[:, 0] - truth) ** 2))
    yield {"error": error, "covered": inside.mean(), "covered_larger": inside[truth >= np.median(truth)].mean()}


def on_function(kind: str, function: Function, runs: int, seed: int) -> Iterator[Row]:
    rng = np.random.default_rng(seed)
    x = function.sobol(runs, seed)
    designs = function.test_points[:TESTED]
    truth = function.truth(np.vstack([x, designs]))
    if kind == "proportional noise":
        truth = truth - truth.min() + function.spread / 20
    sizes = {"noise-free": 0, "proportional noise": truth}.get(kind, function.spread)
    results = truth + NOISE * sizes * rng.standard_normal(len(truth))
    if kind == "one typo":
        results[0] += 10 * function.spread
    return scores(x, results[:runs], designs, truth[runs:], results[runs:])


def on_table(table: RealTable, rows: int, seed: int) -> Iterator[Row]:
    train, test = table.split(rows, seed)
    test = test[:TESTED]
    target = table.targets[0]
    results = test[target].to_numpy()
    return scores(train[table.inputs], train[target].to_numpy(), test[table.inputs], results, results)


def measured(without: Without, kind: str, measure: Callable[[], Iterable[Row]]) -> list[Row]:
    with without():
        return [{"kind": kind} | row for row in measure()]


def model_jobs(variants: dict[str, Without], runs: int, rows: int, seeds: Iterable[int]) -> Iterator[Job]:
    functions = {"noise-free": DEVELOPMENT}
    if runs == RUNS:
        functions["noise-free"] += MORE_DEVELOPMENT
        functions |= dict.fromkeys(("noisy", "proportional noise", "one typo"), DEVELOPMENT)
    cases = [(kind, f.name, partial(on_function, kind, f, runs)) for kind, own in functions.items() for f in own]
    tables = {name: table for name, table in lab_tables("develop").items() if table.has(rows)}
    cases += [("real tables", name, partial(on_table, table, rows)) for name, table in tables.items()]
    for seed, (kind, name, measure), (part, without) in product(seeds, cases, variants.items()):
        yield Job(f"{name}, {kind}", part, seed, partial(measured, without, kind, partial(measure, seed)))


SUITES = {
    "model": Suite(partial(model_jobs, PARTS, RUNS, TABLE_ROWS), range(200, 202)),
    "large": Suite(partial(model_jobs, LARGE_PARTS, MANY_RUNS, MANY_RUNS), range(200, 201)),
}

if __name__ == "__main__":
    main(SUITES, __doc__, STORED / "ablation")
