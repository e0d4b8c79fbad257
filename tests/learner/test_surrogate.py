"""`Surrogate` as a user meets it: accuracy, invariance, calibration, typos and bad input."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

import dal_wild as dw
from dal_wild.learner import fitting
from dal_wild.learner.gp.search import Effort
from dal_wild.learner.surrogate import Surrogate

PROBES = np.random.default_rng(1).random((400, 2))


@pytest.fixture
def quick(monkeypatch):
    """Only the processes, with a short search. The networks and trees take most of a fit's time."""
    monkeypatch.setattr(fitting, "fit_helpers", lambda results, *_: [[] for _ in results])
    monkeypatch.setattr(fitting, "effort_for", lambda _: Effort(100, 150, 30, 2, 300, 150, thorough=False))


def hill(x):
    return 10 + np.sin(3 * x[:, 0]) + 2 * x[:, 1] ** 2


def runs(n, noise=0.0, function=hill, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.random((n, 2))
    return x, function(x) + noise * rng.normal(size=n)


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


@cache
def mixed_table():
    """Numbers, text, a noisy target with a gap, and a clean one."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.random(30), "b": rng.random(30), "kind": rng.choice(list("xyz"), 30)})
    y = np.column_stack([np.sin(5 * frame["a"]) + (frame["kind"] == "x"), np.exp(3 * frame["b"])])
    y[:, 0] += 0.15 * rng.normal(size=30)
    y[3, 0] = np.nan
    return frame, y, Surrogate().fit(frame, y)


def test_scikit_learns_checks(quick, monkeypatch):
    monkeypatch.setattr(fitting, "effort_for", lambda _: Effort(40, 40, 4, 1, 300, 150, thorough=False))
    monkeypatch.setattr("dal_wild.learner.part.TYPO_ROUNDS", 0)
    check_estimator(Surrogate(), on_skip=None)


def test_a_smooth_function_is_fitted_closely():
    assert rmse(Surrogate().fit(*runs(30)).predict(PROBES) - hill(PROBES)) < 1e-3


def test_the_helpers_improve_a_cliff():
    def cliff(x):
        return np.tanh(30 * (x[:, 0] + 0.6 * x[:, 1] - 0.8))

    model = Surrogate().fit(*runs(70, function=cliff))
    processes_alone = model.fit_.parts[0].mixture.mean(model._points(PROBES))[:, 0]
    assert rmse(model.predict(PROBES) - cliff(PROBES)) < 0.8 * rmse(processes_alone - cliff(PROBES))


def test_text_is_a_category_and_gaps_are_skipped():
    frame, _, model = mixed_table()
    new = pd.DataFrame({"kind": ["x", "y", "never seen"], "b": 0.5, "a": 0.3})
    mean, std = model.predict(new, return_std=True)
    np.testing.assert_allclose(mean[:2], [[np.sin(1.5) + 1, np.exp(1.5)], [np.sin(1.5), np.exp(1.5)]], atol=0.3)
    assert model.far_from_data(new).tolist() == [False, False, True]
    assert std[2, 0] > 3 * std[0, 0]
    assert np.isfinite(model.held_out_).all() and model.held_out_.shape == (len(frame), 2)


def test_order_units_and_pasted_rows_change_nothing():
    frame, y, model = mixed_table()
    order = np.random.default_rng(0).permutation(30)
    rows, units = np.append(order, order[:9]), np.array([1e-3, 7])

    def converted(table):
        return table.assign(a=1000 * table["a"] + 273, kind=table["kind"].map({"x": "r", "y": "q", "z": "p"}))

    other = Surrogate().fit(converted(frame).iloc[rows, ::-1], (y * units)[rows, ::-1])
    new = frame.assign(a=0.9 * frame["a"])
    for ours, theirs in zip(model.predict_interval(new), other.predict_interval(converted(new)), strict=True):
        np.testing.assert_allclose(theirs[:, ::-1] / units, ours, atol=1e-6)
    np.testing.assert_allclose(other.held_out_[:, ::-1] / units, model.held_out_[rows], atol=1e-6)


def test_a_space_takes_levels_or_codes(quick):
    frame, y, _ = mixed_table()
    space = dw.Space({"a": (0, 1), "b": (0, 1), "kind": dw.Categorical(["x", "y", "z"])})
    codes = frame.assign(kind=frame["kind"].map("xyz".index)).to_numpy()
    model = Surrogate(space).fit(codes, y)
    np.testing.assert_array_equal(model.predict(frame.iloc[:, ::-1]), model.predict(codes))
    with pytest.raises(ValueError, match="'w' is none of"):
        model.predict(frame.assign(kind="w"))


@pytest.mark.parametrize("copies", [1, 3])
def test_the_stated_error_and_the_intervals_are_right(quick, copies):
    def waves(x):
        return np.sin(6 * x[:, 0]) * np.cos(4 * x[:, 1])

    ratios, covered = [], []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        x = np.repeat(rng.random((60 // copies + 10, 2)), copies, axis=0)
        model = Surrogate().fit(x, waves(x) + 0.05 * rng.normal(size=len(x)))
        new = waves(PROBES) + 0.05 * rng.normal(size=len(PROBES))
        low, high = model.predict_interval(PROBES, 0.9)
        ratios.append(model.error(PROBES)[0][0] / rmse(model.predict(PROBES) - new))
        covered.append(np.mean((low <= new) & (new <= high)))
        assert model.noise_[0] == pytest.approx(0.05, rel=0.5)
    assert 0.7 < np.median(ratios) < 1.4
    assert 0.85 < np.mean(covered) < 0.96


def test_intervals_widen_beyond_the_data(quick):
    """A straight line that bends where there are no runs."""
    x = np.linspace(0, 1, 25)[:, None]
    model, new = Surrogate().fit(x, 2 * x[:, 0] - 1), np.array([[0.5], [2.0], [5.0]])
    low, high = model.predict_interval(new)
    assert high[0] - low[0] < 0.01
    assert (low[1:] < 1).all() and (high[1:] > 1).all()
    assert model.far_from_data(new).tolist() == [False, True, True]


def test_intervals_hold_an_exact_trend_that_turns_at_the_edge_of_the_runs():
    x = np.random.default_rng(0).random((80, 6))
    model = Surrogate().fit(x, x.sum(axis=1))
    low, high = model.predict_interval(np.full((1, 6), 1.8))
    turned, went_on = 6 * 0.5, 6 * 1.8
    assert low[0] < turned and went_on < high[0]


def test_exponential_growth_is_followed_near_the_runs_and_not_for_ever(quick):
    x = np.linspace(0, 1, 25)[:, None]
    model, new = Surrogate().fit(x, np.exp(12 * x[:, 0])), np.array([[1.2], [2.5]])
    near, far = model.predict(new)
    assert near == pytest.approx(np.exp(12 * 1.2), rel=0.05)
    assert far < 1000 * np.exp(12)
    assert model.predict_interval(new)[1][1] > np.exp(12 * 2.5)


def test_a_fast_wave_along_one_input_is_not_taken_for_noise(quick):
    def wave(x):
        return np.sin(40 * x[:, 0]) * (1 + x[:, 1])

    rng = np.random.default_rng(0)
    x, new = rng.random((80, 4)), rng.random((300, 4))
    assert rmse(Surrogate().fit(x, wave(x)).predict(new) - wave(new)) < 0.1


def test_a_target_that_spans_decades_is_modelled_as_its_logarithm(quick):
    x, logs = runs(40, 0.03, lambda x: 9 * x[:, 0] - 4 * x[:, 1] ** 2)
    model = Surrogate().fit(x, np.exp(logs))
    assert model.log_scale_[0] and model.predict_interval(PROBES, 0.99)[0].min() > 0
    assert np.median(np.abs(np.log(model.predict(PROBES)) - 9 * PROBES[:, 0] + 4 * PROBES[:, 1] ** 2)) < 0.03


def test_declared_bounds_and_scales_hold(quick):
    x, y = runs(30, function=lambda x: np.clip(200 * x[:, 0] - 50, 0, 100))
    model = Surrogate(targets=[{"low": 0, "high": 100}, {"scale": "log"}]).fit(x, np.column_stack([y, hill(x)]))
    low, high = model.predict_interval(PROBES)
    assert low[:, 0].min() == 0 and high[:, 0].max() == 100
    assert model.log_scale_.tolist() == [False, True]


def test_standard_errors_weight_the_results(quick):
    x, y = runs(60)
    errors = np.where(np.arange(60) % 2, 0.5, 0.005)
    y += errors * np.random.default_rng(3).normal(size=60)
    told, untold = (Surrogate().fit(x, y, y_std).predict(PROBES) - hill(PROBES) for y_std in (errors, None))
    assert rmse(told) < rmse(untold) / 5


@pytest.mark.parametrize("slips", [{7: 10}, {7: 0.1}, {7: -999}, {3: 1000, 7: 10, 20: -999, 21: -999}])
def test_typos_are_named_and_barely_move_the_model(quick, slips):
    x, y = runs(40, 0.02)
    for row, slip in slips.items():
        y[row] = slip if slip < 0 else slip * y[row]
    model = Surrogate().fit(x, y)
    assert np.flatnonzero(model.suspects_).tolist() == list(slips)
    assert rmse(model.predict(PROBES) - hill(PROBES)) < 0.02


@pytest.mark.parametrize("background", [0, 1])
@pytest.mark.parametrize("width", [0.04, 0.08])
def test_a_sharp_peak_is_not_a_typo(quick, background, width):
    def peak(x):
        return background + 6 * np.exp(-np.sum((x - 0.5) ** 2, axis=1) / width**2)

    x, y = runs(60, 0.02, peak)
    x[0], y[0] = 0.5, background + 6
    model = Surrogate().fit(x, y)
    assert not model.suspects_.any()
    assert model.predict(x[:1])[0] > background + 4


def spectra(x):
    return 2 + np.sin(np.linspace(0, 3, 80) * (1 + x[:, :1])) * (0.5 + x[:, 1:])


def test_a_spectrum_with_gaps_and_typos(quick):
    x, _ = runs(40)
    y = spectra(x)
    y[np.random.default_rng(0).random(y.shape) < 0.05] = np.nan
    y[5], y[6, 10], y[7, 30], y[8] = np.nan, -999, 10 * spectra(x)[7, 30], 10 * spectra(x)[8]
    model = Surrogate().fit(x, y)
    assert np.flatnonzero(model.suspects_.any(axis=1)).tolist() == [6, 7, 8]
    assert rmse(model.predict(PROBES) - spectra(PROBES)) < 0.02


def test_a_large_table_uses_all_its_rows(quick):
    """With `quick`, tables above 300 rows get sparse processes through 150 of them."""
    model = Surrogate().fit(*runs(1500, 0.2))
    assert rmse(model.predict(PROBES) - hill(PROBES)) < 0.03
    assert model.error(PROBES)[0][0] == pytest.approx(0.2, rel=0.1)


def test_draws_and_covariances_agree_with_the_standard_deviation(quick):
    model, new = Surrogate().fit(*runs(25, 0.1)), PROBES[:6]
    mean, std = model.predict(new, return_std=True)
    [(matrix, noise)] = model.covariances(new, np.array([2.0]))
    np.testing.assert_allclose(4 * (matrix.diagonal() + noise), std**2, rtol=1e-5)
    draws = model.sample(new, 20_000)[:, :, 0]
    np.testing.assert_allclose(np.cov(draws.T), 4 * matrix, atol=0.2 * matrix.max())
    members = model.predict_members(new)
    np.testing.assert_allclose(members.mean(axis=0)[:, 0], mean)
    np.testing.assert_allclose(members.var(axis=0)[:, 0], 4 * matrix.diagonal(), rtol=1e-5)
    np.testing.assert_allclose(model.predict_members(PROBES)[:, :6], members, rtol=1e-6)


def test_a_warm_start_learns_from_new_rows_and_notices_a_typo(quick):
    x, y = runs(48, 0.02)
    model = Surrogate(warm_start=True).fit(x[:40], y[:40])
    before = model.predict(x[40:45], return_std=True)[1]
    model.fit(x[:45], y[:45])
    assert model.fit_.tuned_rows == 40 and len(model.held_out_) == 45
    assert model.predict(x[40:45], return_std=True)[1].mean() < 1.2 * before.mean()
    assert rmse(model.predict(PROBES) - Surrogate().fit(x[:45], y[:45]).predict(PROBES)) < 0.005
    y[46] *= 10
    assert np.flatnonzero(model.fit(x, y).suspects_).tolist() == [46]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"y": np.full(12, np.nan)}, "all NaN"),
        ({"y": np.ones(5)}, "inconsistent numbers"),
        ({"X": pd.DataFrame({"speed": [np.nan, *range(11)]})}, "'speed' contains NaN"),
        ({"y_std": -np.ones(12)}, "not negative"),
        ({"y_std": np.ones(5)}, "y_std has shape"),
        ({"targets": [{}, {}]}, "one dict for each"),
        ({"targets": [{"scale": "logg"}]}, "logg"),
        ({"targets": [{"low": 1, "high": 0}]}, "low < high"),
    ],
)
def test_bad_input_is_named(change, cause):
    x, y = runs(12)
    given = {"X": x, "y": y} | change
    with pytest.raises(ValueError, match=cause):
        Surrogate(targets=given.pop("targets", None)).fit(**given)


def test_unexplored_regions_raise_the_errors_upper_end_more_than_its_estimate(quick):
    x = runs(40)[0] / 2
    model = Surrogate().fit(x, hill(x))
    estimate, _, high = model.error(PROBES)
    assert estimate[0] < 0.1 < high[0]
    assert rmse(model.predict(PROBES) - hill(PROBES)) < high[0]


@pytest.mark.parametrize("targets", [2, 20])
def test_a_constant_target_is_predicted_exactly(quick, targets):
    x, _ = runs(15)
    y = spectra(x)[:, :targets]
    y[:, 1] = np.where(np.arange(15) % 2, 4.0, np.nan)
    low, high = Surrogate().fit(x, y).predict_interval(3 * PROBES)
    assert set(low[:, 1]) == set(high[:, 1]) == {4.0}


@pytest.mark.parametrize("settings", [["x", "y", "z"], [1.0, 2.0], [7.0]])
def test_a_table_with_very_few_distinct_settings(settings):
    frame = pd.DataFrame({"a": settings * 6})
    means = 10.0 * np.arange(len(settings))
    y = np.tile(means, 6) + np.random.default_rng(0).normal(0, 0.1, len(frame))
    low, high = Surrogate().fit(frame, y).predict_interval(frame[: len(settings)], 0.99)
    assert (low < means).all() and (means < high).all()
    assert not Surrogate().fit(frame, y).far_from_data(frame).any()
