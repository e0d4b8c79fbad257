"""Samples are uniform over what is allowed, and every point that is made can be run."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import LinearConstraint, minimize
from scipy.spatial.distance import pdist

from dal_wild.space import region
from dal_wild.space.balance import first_batch
from dal_wild.space.core import Space
from dal_wild.space.frames import to_frame

UNLIKELY = 1e-4


def rng(seed=0):
    return np.random.default_rng(seed)


def space_of(inputs, *constraints):
    return Space.read({"inputs": inputs, "constraints": list(constraints)})


def drawn(space, n=2000, seed=0):
    return to_frame(space, space.sample(n, rng(seed)))


def steps(low, high, step):
    return {"low": low, "high": high, "step": step}


def parts(count, **more):
    return {f"p{i:02}": {"low": 0, "high": 100} | more for i in range(count)}


def total(inputs, value=100):
    return {"sum": list(inputs), "equals": value}


def decimals(values):
    return max(len(repr(float(value)).partition(".")[2]) for value in np.ravel(values))


@pytest.fixture
def unlisted(monkeypatch):
    "Makes small discrete spaces walk, so that the walk can be compared with a list."
    monkeypatch.setattr(region, "MOST_CELLS", 0)


@pytest.mark.parametrize("count", [3, 12])
def test_a_mixture_is_uniform_exact_and_round(count):
    runs = drawn(space_of(parts(count), total(parts(count))))
    np.testing.assert_allclose(runs.sum(axis=1), 100, rtol=1e-14)
    assert decimals(runs) == 1
    for name in ("p00", runs.columns[-1]):
        assert stats.kstest(runs[name] / 100, stats.beta(1, count - 1).cdf).pvalue > UNLIKELY


def test_a_corner_that_is_a_millionth_of_the_box_is_uniform():
    sums = drawn(space_of(parts(10), {"sum": list(parts(10)), "at_most": 100})).sum(axis=1)
    assert sums.max() <= 100 + 1e-9
    assert stats.kstest(sums / 100, stats.beta(10, 1).cdf).pvalue > UNLIKELY


def test_a_ball_that_is_a_four_millionth_of_the_box_is_uniform():
    inputs = {f"x{i}": [-1, 1] for i in range(8)}
    runs = drawn(space_of(inputs, " + ".join(f"{name}^2" for name in inputs) + " <= 0.25^2"), 500)
    volume_inside = (np.linalg.norm(runs, axis=1) / 0.25) ** 8
    assert volume_inside.max() <= 1
    assert stats.kstest(volume_inside, "uniform").pvalue > UNLIKELY


def test_separate_pieces_get_their_shares():
    discs = "(a - 0.2)^2 + (b - 0.2)^2 <= 0.02^2 or (a - 0.8)^2 + (b - 0.8)^2 <= 0.04^2"
    assert (drawn(space_of({"a": [0, 1], "b": [0, 1]}, discs))["a"] < 0.5).mean() == pytest.approx(0.2, abs=0.06)


def test_a_band_thinner_than_the_usual_precision_is_uniform_along_its_length():
    runs = drawn(space_of({"a": [0, 1], "b": [0, 1]}, "0.99999 <= a + b <= 0.999995"))
    assert runs.sum(axis=1).between(0.99999 - 1e-12, 0.999995 + 1e-12).all()
    assert stats.kstest(runs["a"], "uniform").pvalue > UNLIKELY


def test_a_trace_in_a_mixture_keeps_its_log_scale():
    inputs = {"trace": {"low": 1e-3, "high": 1, "log": True}, "oil": [0, 100], "water": [0, 100]}
    runs = drawn(space_of(inputs, total(inputs)))
    np.testing.assert_allclose(runs.sum(axis=1), 100, rtol=1e-14)
    assert stats.kstest(runs["trace"], stats.loguniform(1e-3, 1).cdf).pvalue > UNLIKELY
    assert decimals(runs) == 5


def test_whole_numbers_on_a_log_scale():
    layers = drawn(space_of({"layers": {"low": 2, "high": 400, "integer": True, "log": True}}), 4096)["layers"]
    assert layers.dtype == np.int64
    assert (layers.min(), layers.max()) == (2, 400)
    assert (layers <= 20).mean() == pytest.approx(np.log(20.5 / 1.5) / np.log(400.5 / 1.5), abs=0.005)


GRID = {"a": steps(0, 30, 5), "b": steps(0, 20, 2), "c": {"levels": [0, 1, 3, 4, 10]}, "d": steps(0, 12, 1)}
GRID_RULES = ["a + b + c + d == 31", "a * c <= 60", "b > c"]
GRID_POINTS = {
    (a, b, c, d)
    for a, b, c, d in product(range(0, 31, 5), range(0, 21, 2), [0, 1, 3, 4, 10], range(13))
    if a + b + c + d == 31 and a * c <= 60 and b > c
}


def test_a_grid_is_listed_as_brute_force_lists_it():
    assert set(map(tuple, space_of(GRID, *GRID_RULES).feasible.every_point())) == GRID_POINTS


def test_an_empty_grid_is_not_listed_in_silence():
    with pytest.raises(ValueError, match=r"No point of the space meets these constraints: a \+ b == 49"):
        space_of(GRID, "a + b == 49").feasible.every_point()


def test_the_walk_is_uniform_on_a_grid(unlisted):
    counts = drawn(space_of(GRID, *GRID_RULES)).value_counts()
    assert set(counts.index) == GRID_POINTS
    assert stats.chisquare(counts).pvalue > UNLIKELY


def test_each_set_of_ingredients_is_as_likely():
    inputs = parts(5)
    runs = drawn(space_of(inputs, total(inputs), {"nonzero": list(inputs), "at_most": 2}))
    np.testing.assert_allclose(runs.sum(axis=1), 100)
    sets = (runs != 0).value_counts()
    assert sorted(map(sum, sets.index)) == [1] * 5 + [2] * 10
    assert stats.chisquare(sets).pvalue > UNLIKELY
    blends = runs["p00"][runs["p00"].between(0, 100, inclusive="neither")]
    assert stats.kstest(blends / 100, "uniform").pvalue > UNLIKELY


def test_an_ingredient_that_cannot_be_left_out_counts_as_used():
    inputs = parts(4, high=60) | {"base": [20, 50]}
    space = space_of(inputs, total(inputs), {"nonzero": list(inputs), "equals": 3})
    for x in (space.sample(300, rng()), space.feasible.snap(rng().uniform(0, 70, (300, 5)))):
        assert ((x != 0).sum(axis=1) == 3).all()
        np.testing.assert_allclose(x.sum(axis=1), 100)


def test_a_total_with_no_round_solution_stays_exact():
    runs = drawn(space_of({"a": [0, 10], "b": [0, 10], "c": [0, 10]}, "0.37 * a + 1.13 * b + c / 3.15 == 5.123"), 200)
    np.testing.assert_allclose(runs @ [0.37, 1.13, 1 / 3.15], 5.123, rtol=1e-10)
    assert sorted(decimals(runs[name]) for name in runs)[1] <= 3


def test_a_region_of_one_point():
    runs = drawn(space_of({"a": [30, 60], "b": [70, 90]}, "a + b == 100"), 5)
    assert runs.to_numpy().tolist() == [[30, 70]] * 5


def test_constraints_on_categories_and_their_followers():
    spec = {
        "inputs": {"salt": ["NaCl", "KBr"], "water": [0, 100], "oil": [0, 100], "temp": [20, 200]},
        "follows": {"dose": {"input": "salt", "values": {"NaCl": 5, "KBr": 12.5}}},
        "constraints": ["dose + water + oil == 100", "salt != 'KBr' or temp <= 60"],
    }
    space = Space.read(spec)
    for x in (space.sample(300, rng()), space.feasible.snap(rng().uniform(0, 1, (300, 4)) * space.high)):
        runs = to_frame(space, x)
        np.testing.assert_allclose(runs["dose"] + runs["water"] + runs["oil"], 100)
        assert runs.groupby("salt")["dose"].max().to_dict() == {"NaCl": 5, "KBr": 12.5}
        assert runs.loc[runs["salt"] == "KBr", "temp"].max() <= 60 < runs["temp"].max()


@pytest.mark.parametrize(
    ("inputs", "constraints", "cause"),
    [
        (parts(3), ["p00 + p01 >= 150", "p01 + p02 <= 190", "p00 - p02 <= 90", "p01 <= 40"], r">= 150; p01 <= 40\. "),
        (parts(3, step=5), [total(parts(3), 101)], "No point of the space meets.*steps of 5"),
        (parts(2), ["p00 * p01 >= 20000"], r"No point was found.*p00 \* p01 >= 20000"),
        (parts(3, low=1), [{"nonzero": list(parts(3)), "at_most": 2}], "No point of the space meets.*at most 2"),
        (parts(4, high=40), [total(parts(4)), {"nonzero": list(parts(4)), "at_most": 2}], "No point.*at most 2"),
    ],
)
def test_an_empty_region_names_its_cause(inputs, constraints, cause):
    with pytest.raises(ValueError, match=cause):
        drawn(space_of(inputs, *constraints), 10)


def test_snapping_finds_the_nearest_point_as_a_solver_does():
    space = space_of(parts(4), total(parts(4)), "p00 + 2 * p01 <= 60")
    rules = [LinearConstraint([1, 1, 1, 1], 100, 100), LinearConstraint([1, 2, 0, 0], ub=60)]
    wanted = rng().uniform(0, 60, (30, 4))
    for point, snapped in zip(wanted, space.feasible.snap(wanted), strict=True):
        nearest = minimize(lambda x, p=point: ((x - p) ** 2).sum(), point, bounds=[(0, 100)] * 4, constraints=rules).x
        assert np.linalg.norm(snapped - point) <= 1.1 * np.linalg.norm(nearest - point) + 0.3


def test_snapping_lands_on_a_curved_boundary():
    wanted = rng().normal(size=(200, 2))
    wanted *= 1.3 / np.linalg.norm(wanted, axis=1, keepdims=True)
    snapped = space_of({"a": [-2, 2], "b": [-2, 2]}, "a^2 + b^2 <= 1").feasible.snap(wanted)
    assert (np.linalg.norm(snapped, axis=1) <= 1).all()
    np.testing.assert_allclose(snapped, wanted / 1.3, atol=0.01)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(sizes=st.lists(st.sampled_from([0, 0.1, 0.25, 1, 2, 5]), min_size=2, max_size=6), seed=st.integers(0, 99))
def test_any_point_snaps_onto_the_steps_and_the_total_and_stays_there(sizes, seed):
    inputs = {f"p{i}": steps(0, 100, size) if size else [0, 100] for i, size in enumerate(sizes)}
    space = space_of(inputs, total(inputs))
    x = space.feasible.snap(rng(seed).uniform(-20, 120, (100, len(sizes))))
    np.testing.assert_allclose(x.sum(axis=1), 100, rtol=1e-13)
    notches = x / [size or 0.01 for size in sizes]
    np.testing.assert_allclose(notches, notches.round(), atol=1e-9)
    assert x.min() >= 0
    assert np.array_equal(space.feasible.snap(x), x)


def test_a_start_under_constraints_is_even_and_fair():
    space = space_of(parts(3), total(parts(3)))
    start = first_batch(space, 30, rng())
    chance = np.split(rng().dirichlet([1, 1, 1], 3000) * 100, 100)
    assert pdist(start).min() > max(pdist(points).min() for points in chance)
    assert stats.kstest(start[:, 0] / 100, stats.beta(1, 2).cdf).statistic < 0.1
    assert not np.array_equal(start, first_batch(space, 30, rng(1)))


def test_a_start_repeats_no_point_of_a_small_space():
    start = first_batch(space_of({"a": steps(0, 2, 1), "b": ["x", "y"]}), 10, rng())
    assert sorted(map(tuple, start)) == list(product(range(3), range(2)))


def test_a_change_of_units_moves_a_sample_only_by_its_rounding():
    celsius = drawn(space_of({"t": [20, 90], "m": [1, 5]}), 100)
    other = drawn(space_of({"m": [1000, 5000], "t": [68, 194]}), 100)
    back = pd.DataFrame({"t": (other["t"] - 32) / 1.8, "m": other["m"] / 1000})
    assert ((back - celsius).abs().max() <= [0.1, 1e-12]).all()


@pytest.mark.parametrize("wax", [[0, 5], {"low": 0, "high": 5, "step": 0.1}])
@pytest.mark.parametrize("rule", ["wax == 0 or wax >= 3", "not 0 < wax < 3 and oil >= 1", "wax >= 3 or wax <= 0"])
@pytest.mark.parametrize("total", [[], ["wax + oil + resin == 10"]])
def test_an_alternative_that_is_one_value_gets_its_share(wax, rule, total):
    space = Space.read({"inputs": {"wax": wax, "oil": [0, 9], "resin": [0, 9]}, "constraints": [rule, *total]})
    x = space.sample(400, np.random.default_rng(0))
    assert space.feasible.runnable(x).all()
    assert 0.4 < (to_frame(space, x)["wax"] == 0).mean() < 0.65


def test_two_hundred_sums_are_drawn_as_rejection_draws_them():
    weights = rng().uniform(0.1, 1, (200, 4)).round(2)
    rules = [{"sum": dict(zip("abcd", row, strict=True)), "at_most": 0.6} for row in weights]
    space = space_of(dict.fromkeys("abcd", (0, 1)), *rules)
    anywhere = rng().uniform(size=(100_000, 4))
    expected = anywhere[space.feasible.allow(anywhere)]
    assert len(expected) < 0.05 * len(anywhere)  # so that our own draws are not by rejection
    x = space.sample(1000, rng())
    assert (x @ weights.T <= 0.6 + 1e-9).all()
    assert all(stats.ks_2samp(ours, theirs).pvalue > 1e-3 for ours, theirs in zip(x.T, expected.T, strict=True))
    assert space.feasible.runnable(space.feasible.snap(anywhere[:100])).all()
