"""A first batch tries levels, and pairs of levels, evenly, and its numbers still fill their ranges."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from dal_wild.space.balance import even_rows, first_batch
from dal_wild.space.core import Space


def space_of(sizes, *constraints, **more):
    inputs = {name: [f"{name}{level}" for level in range(size)] for name, size in zip("abcd", sizes, strict=False)}
    return Space.read({"inputs": inputs | more, "constraints": list(constraints)})


def unevenness(x, sizes):
    return max(np.ptp(np.bincount(x[:, i].astype(int), minlength=size)) for i, size in enumerate(sizes))


@pytest.mark.parametrize("sizes", [(2, 3), (3, 3, 2), (4, 2, 2, 2)])
def test_every_number_of_runs_from_a_full_grid_is_balanced(sizes):
    space = space_of(sizes)
    grid = space.feasible.every_point()
    for n in range(1, len(grid) + 2):
        rng = np.random.default_rng(n)
        for x in (first_batch(space, n, rng), grid[even_rows(space, grid, n, rng)]):
            assert len(np.unique(x, axis=0)) == len(x) == min(n, len(grid))
            assert unevenness(x, sizes) <= 1


@pytest.mark.parametrize("seed", range(3))
def test_nine_runs_meet_every_pair_of_three_categories(seed):
    x = first_batch(space_of((3, 3, 3), t=[0, 1]), 9, np.random.default_rng(seed))
    assert [len(np.unique(x[:, pair], axis=0)) for pair in combinations(range(3), 2)] == [9, 9, 9]


@pytest.mark.parametrize("constraints", [[], ["t + u <= 2"], ["b != 'b0' or t <= 2"]])
def test_many_levels_are_balanced_while_numbers_fill_their_range(constraints):
    x = first_batch(space_of((300, 4), *constraints, t=[0, 1], u=[0, 1]), 32, np.random.default_rng(0))
    assert unevenness(x, (300, 4)) <= 1
    assert max(stats.kstest(values, "uniform").statistic for values in x[:, 2:].T) < 0.1  # chance gives 0.15


def test_a_level_that_a_constraint_makes_rare_is_tried_as_often():
    x = first_batch(space_of((3, 2), "a != 'a0' or t <= 0.02", t=[0, 1]), 12, np.random.default_rng(0))
    assert unevenness(x, (3, 2)) == 0
    assert x[x[:, 0] == 0, 2].max() <= 0.02


@pytest.mark.parametrize("constraints", [[], ["lamp != 'arc' or t <= 0.5"]])
def test_a_category_is_balanced_among_the_runs_that_it_applies_to(constraints):
    lamp = {"categories": ["led", "arc", "gas"], "when": "a == 'a1'"}
    x = first_batch(space_of((2,), *constraints, lamp=lamp, t=[0, 1]), 12, np.random.default_rng(0))
    assert np.bincount(x[x[:, 0] == 1, 1].astype(int)).tolist() == [2, 2, 2]


def test_rows_of_a_pool_complete_the_runs_so_far_and_repeat_none():
    space, rng = space_of((12, 4), t=[0, 1]), np.random.default_rng(0)
    pool = np.tile(space.sample(2000, rng), (2, 1))
    taken = pool[even_rows(space, pool, 5, rng)]
    x = np.vstack([taken, pool[even_rows(space, pool, 43, rng, taken)]])
    assert unevenness(x, (12, 4)) == 0
    assert len(np.unique(x[:, :2], axis=0)) >= 45  # of 48 pairs; chance gives 31
    assert even_rows(space, np.vstack([taken, pool[:1], pool[:1]]), 3, rng, taken).tolist() == [5]


def test_a_pool_of_numbers_alone_is_filled():
    space, rng = Space.read({"t": [0, 1]}), np.random.default_rng(0)
    pool = np.linspace(0, 1, 5000)[:, None]
    assert stats.kstest(pool[even_rows(space, pool, 20, rng), 0], "uniform").statistic < 0.09  # chance gives 0.18
