"""Simulated laboratories. Each seed gives another one, so seeds that were never used in development are new problems.

A response is a broad peak somewhere inside the unit cube, whose axes are turned, plus ripples. It is scaled to a
standard deviation of 1 over the cube.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.lab.screens import Screen
from benchmarks.tools import Array

LEVELS = {2: 30, 3: 10, 4: 6, 5: 4}  # of each input in a screen, by the number of inputs: about 1,000 candidates
WAVES = 12
RIPPLE = 0.3  # the ripples' standard deviation, over the peak's


@dataclass(frozen=True)
class Response:
    seed: int

    @property
    def dim(self) -> int:
        return 2 + self.seed % len(LEVELS)

    @property
    def names(self) -> list[str]:
        return [f"x{i + 1}" for i in range(self.dim)]

    def _parts(self, x: Array) -> tuple[Array, Array]:
        rng = np.random.default_rng([self.seed, 7])
        centre = rng.uniform(0.2, 0.8, self.dim)
        axes = np.linalg.qr(rng.normal(size=(self.dim, self.dim)))[0] / rng.uniform(0.3, 0.9, self.dim)
        frequencies = rng.normal(0, 6 / np.sqrt(self.dim), (self.dim, WAVES))
        phases = rng.uniform(0, 2 * np.pi, WAVES)
        peak = np.exp(-np.square((x - centre) @ axes).sum(axis=1) / 2)
        return peak, np.cos(x @ frequencies + phases).sum(axis=1)

    @cached_property
    def _scaling(self) -> tuple[float, float, float]:
        peak, ripples = self._parts(np.random.default_rng(0).random((4000, self.dim)))
        weight = RIPPLE * peak.std() / ripples.std()
        both = peak + weight * ripples
        return weight, both.mean(), both.std()

    def __call__(self, x: Array) -> Array:
        peak, ripples = self._parts(x)
        weight, mean, deviation = self._scaling
        return (peak + weight * ripples - mean) / deviation

    def screen(self) -> Screen:
        """The response on a full grid, which is to be maximised."""
        grid = np.array(list(product(np.linspace(0, 1, LEVELS[self.dim]).round(3), repeat=self.dim)))
        return Screen(pd.DataFrame(grid, columns=self.names).assign(y=self(grid)), {"y": "maximize"})
