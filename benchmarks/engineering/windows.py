"""Operating windows from 40 runs, beside the largest window that truly holds.

Every process lives on the unit cube. Each of its results has a standard deviation of 1 there, noise of `NOISE`, and an
upper limit. A window truly holds if a run passes with a chance of at least 90% at every point of a dense check.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution
from scipy.special import log_ndtr
from scipy.stats import qmc

import dal_wild as dw
from benchmarks.jobs import Row
from benchmarks.lab.simulated import Response
from benchmarks.tools import Array

CHANCE = 0.9
NOISE = 0.03
DESIGNS = {"even": [40], "boundary": [16, 8, 8, 8]}  # the batches. The first is always spread evenly


def check_points(dim: int, count: int) -> Array:
    """Every corner of the unit cube, and `count` points of which most lie on its faces and edges."""
    others = (1.6 * qmc.Sobol(dim, seed=1).random(count) - 0.3).clip(0, 1)
    return np.vstack([list(product([0.0, 1.0], repeat=dim)), others])


@dataclass(frozen=True)
class Process:
    dim: int
    responses: Sequence[Callable[[Array], Array]]
    passing: Sequence[float]  # the share of the cube that meets each limit

    @cached_property
    def _sample(self) -> Array:
        x = qmc.Sobol(self.dim, seed=2).random(4096)
        return np.column_stack([response(x) for response in self.responses])

    def truth(self, x: Array) -> Array:
        return np.column_stack([response(x) for response in self.responses]) / self._sample.std(axis=0)

    @cached_property
    def limits(self) -> Array:
        return np.diag(np.quantile(self._sample, self.passing, axis=0)) / self._sample.std(axis=0)

    def log_chance(self, x: Array) -> Array:
        return log_ndtr((self.limits - self.truth(x)) / NOISE).sum(axis=1)

    def least_chance(self, low: Array, high: Array) -> float:
        return float(np.exp(self.log_chance(low + check_points(self.dim, 8192) * (high - low)).min()))

    @cached_property
    def largest_volume(self) -> float:
        """By differential evolution over the boxes' corners. It shares no code with the package's search."""
        probes = check_points(self.dim, 128)

        def cost(corners: Array) -> Array:
            pairs = corners.T.reshape(-1, 2, self.dim).clip(0, 1)
            low = pairs.min(axis=1)
            widths = np.ptp(pairs, axis=1)
            x = low[:, None] + probes * widths[:, None]
            worst = self.log_chance(x.reshape(-1, self.dim)).reshape(len(x), -1).min(axis=1)
            return np.where(worst >= np.log(CHANCE), -widths.prod(axis=1), -worst)

        bounds = [(-0.1, 1.1)] * (2 * self.dim)
        options = {"vectorized": True, "updating": "deferred", "polish": False, "popsize": 8, "tol": 0.003}
        return -float(differential_evolution(cost, bounds, seed=0, maxiter=400, recombination=0.9, **options).fun)


def peak(seed: int) -> Process:
    """A yield with a rippled peak, which is high enough in a quarter of the space."""
    response = Response(seed)
    return Process(response.dim, [lambda x: -response(x)], [0.25])


def peak_and_cost(seed: int) -> Process:
    """Such a yield, and a cost that grows exponentially along a random direction."""
    response = Response(seed)
    slopes = np.random.default_rng([seed, 8]).normal(size=response.dim)
    return Process(response.dim, [lambda x: -response(x), lambda x: np.exp(x @ slopes)], [0.4, 0.7])


def measure(process: Process, batches: Sequence[int], seed: int) -> Iterator[Row]:
    rng = np.random.default_rng(seed)
    names = [f"x{i + 1}" for i in range(process.dim)]
    targets = [f"y{i + 1}" for i in range(len(process.responses))]
    where = [f"{target} <= {limit:.9f}" for target, limit in zip(targets, process.limits, strict=True)]
    campaign = dw.Campaign(targets, dict.fromkeys(names, (0.0, 1.0)), seed=seed)
    for size in batches:
        runs = campaign.ask(size, where=where)
        results = process.truth(runs[names].to_numpy(float)) + rng.normal(0, NOISE, (size, len(targets)))
        campaign.tell(pd.concat([runs[names].reset_index(drop=True), pd.DataFrame(results, columns=targets)], axis=1))

    with warnings.catch_warnings(action="ignore"):  # that there is no window
        window = campaign.window(where, CHANCE).loc[names]
    low = window["low"].to_numpy()
    high = window["high"].to_numpy()
    is_found = bool(np.isfinite(low).all())
    yield {
        "dim": process.dim,
        "found": is_found,
        "covered": float(process.least_chance(low, high) >= CHANCE) if is_found else np.nan,
        "volume": float(np.prod(high - low)) if is_found else 0.0,
        "largest_volume": process.largest_volume,
    }
