"""`Surrogate` as a user meets it: accuracy, invariance, calibration, surprises, limits and bad input."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.utils.estimator_checks import check_estimator

import dal_wild as dw
from dal_wild.learner.gp.stacking import forest_for, stacking_weights
from dal_wild.learner.surrogate import Surrogate

pytestmark = pytest.mark.filterwarnings("error")

PROBES = np.random.default_rng(1).random((400, 2))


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


@pytest.mark.filterwarnings("default")
def test_scikit_learns_checks():
    passed = {one["check_name"] for one in check_estimator(Surrogate(), on_skip=None) if one["status"] == "passed"}
    assert "check_sample_weight_equivalence_on_dense_data" in passed


def test_a_smooth_function_is_fitted_closely():
    assert rmse(Surrogate().fit(*runs(30)).predict(PROBES) - hill(PROBES)) < 1e-3


def test_a_cliff_is_fitted_as_well_as_by_trees():
    def cliff(x):
        return np.tanh(30 * (x[:, 0] + 0.6 * x[:, 1] - 0.8))

    models = Surrogate(), ExtraTreesRegressor(30, random_state=0)
    ours, theirs = (rmse(model.fit(*runs(70, function=cliff)).predict(PROBES) - cliff(PROBES)) for model in models)
    assert ours < 1.1 * theirs


def test_text_is_a_category_and_gaps_are_skipped():
    frame, _, model = mixed_table()
    new = pd.DataFrame({"kind": ["x", "y", "never seen"], "b": 0.5, "a": 0.3})
    mean, std = model.predict(new, return_std=True)
    np.testing.assert_allclose(mean[:2], [[np.sin(1.5) + 1, np.exp(1.5)], [np.sin(1.5), np.exp(1.5)]], atol=0.3)
    assert model.far_from_data(new).tolist() == [False, False, True]
    assert std[2, 0] > 3 * std[0, 0]
    assert np.isfinite(model.held_out_).all() and model.held_out_.shape == (len(frame), 2)


def test_order_units_and_names_change_nothing():
    frame, y, model = mixed_table()
    rows, units = np.random.default_rng(0).permutation(30), np.array([1e-3, 7])

    def converted(table):
        return table.assign(a=1000 * table["a"] + 273, kind=table["kind"].map({"x": "r", "y": "q", "z": "p"}))

    other = Surrogate().fit(converted(frame).iloc[rows, ::-1], (y * units)[rows, ::-1])
    new = frame.assign(a=0.9 * frame["a"])
    for ours, theirs in zip(model.predict_interval(new), other.predict_interval(converted(new)), strict=True):
        np.testing.assert_allclose(theirs[:, ::-1] / units, ours, atol=1e-6)
    np.testing.assert_allclose(other.held_out_[:, ::-1] / units, model.held_out_[rows], atol=1e-6)


def test_a_space_takes_levels_or_codes():
    frame, y, _ = mixed_table()
    space = dw.Space({"a": (0, 1), "b": (0, 1), "kind": dw.Categorical(["x", "y", "z"])})
    codes = frame.assign(kind=frame["kind"].map("xyz".index)).to_numpy()
    model = Surrogate(space).fit(codes, y)
    np.testing.assert_array_equal(model.predict(frame.iloc[:, ::-1]), model.predict(codes))
    with pytest.raises(ValueError, match="'w' is none of"):
        model.predict(frame.assign(kind="w"))


@pytest.mark.parametrize(("copies", "most_ratio", "most_covered"), [(1, 1.4, 0.96), (3, 1.7, 0.98)])
def test_the_stated_error_and_the_intervals_are_right(copies, most_ratio, most_covered):
    """With three copies there are only 30 settings, and the allowance for optimism makes the model cautious."""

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
    assert 0.7 < np.median(ratios) < most_ratio
    assert 0.85 < np.mean(covered) < most_covered


def test_intervals_widen_beyond_the_data():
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


@pytest.mark.parametrize("seed", range(6))
def test_exponential_growth_is_followed_near_the_runs_and_not_for_ever(seed):
    """At 1.2 the truth is eleven times the largest result. The tangent at the last run would give half the rate."""
    x = np.linspace(0, 1, 25)[:, None]
    model = Surrogate(random_state=seed).fit(x, np.exp(12 * x[:, 0]))
    new = np.array([[1.1], [1.2], [2.5]])
    near, further, far = model.predict(new)
    assert near == pytest.approx(np.exp(12 * 1.1), rel=0.05)
    rate_beyond_the_runs = (np.log(further) - 12) / 0.2
    assert rate_beyond_the_runs == pytest.approx(12, rel=0.1)
    assert far < 1000 * np.exp(12)
    assert model.far_from_data(new)[2]


@pytest.mark.parametrize("rate", [6, 10])
@pytest.mark.parametrize("count", [15, 25])
def test_an_exact_exponential_is_modelled_as_its_logarithm(rate, count):
    x = np.linspace(0, 1, count)[:, None]
    assert Surrogate().fit(x, np.exp(rate * x[:, 0])).fit_.warp.skew[0] == pytest.approx(rate, rel=0.01)


def test_a_fast_wave_along_one_input_is_not_taken_for_noise():
    def wave(x):
        return np.sin(40 * x[:, 0]) * (1 + x[:, 1])

    rng = np.random.default_rng(0)
    x, new = rng.random((80, 4)), rng.random((300, 4))
    assert rmse(Surrogate().fit(x, wave(x)).predict(new) - wave(new)) < 0.1


def test_a_target_that_spans_decades_is_modelled_as_its_logarithm():
    x, logs = runs(40, 0.03, lambda x: 9 * x[:, 0] - 4 * x[:, 1] ** 2)
    model = Surrogate().fit(x, np.exp(logs))
    assert model.log_scale_[0] and model.predict_interval(PROBES, 0.99)[0].min() > 0
    assert np.median(np.abs(np.log(model.predict(PROBES)) - 9 * PROBES[:, 0] + 4 * PROBES[:, 1] ** 2)) < 0.03


def test_declared_bounds_and_scales_hold():
    x, y = runs(30, function=lambda x: np.clip(200 * x[:, 0] - 50, 0, 100))
    model = Surrogate(targets=[{"low": 0, "high": 100}, {"scale": "log"}]).fit(x, np.column_stack([y, hill(x)]))
    low, high = model.predict_interval(PROBES)
    assert low[:, 0].min() == 0 and high[:, 0].max() == 100
    assert model.log_scale_.tolist() == [False, True]


def test_standard_errors_weight_the_results():
    x, y = runs(60)
    errors = np.where(np.arange(60) % 2, 0.5, 0.005)
    y += errors * np.random.default_rng(3).normal(size=60)
    told, untold = (Surrogate().fit(x, y, y_std).predict(PROBES) - hill(PROBES) for y_std in (errors, None))
    assert rmse(told) < rmse(untold) / 5


@pytest.mark.parametrize("slips", [{7: 10}, {7: 0.1}, {7: -999}, {3: 1000, 7: 10, 20: -999, 21: -999}])
def test_typos_are_named_and_barely_move_the_model(slips):
    x, y = runs(40, 0.02)
    for row, slip in slips.items():
        y[row] = slip if slip < 0 else slip * y[row]
    model = Surrogate().fit(x, y)
    assert np.flatnonzero(model.suspects_).tolist() == list(slips)
    assert rmse(model.predict(PROBES) - hill(PROBES)) < 0.02


def screen():
    """Nothing works, except in row 0."""
    x, y = runs(30, 1.0, lambda x: 8 + 6 * x[:, 0])
    y[0] = 88
    return x, y


def test_a_lone_hit_is_a_question_and_spoils_nothing_elsewhere():
    model = Surrogate().fit(*screen())
    assert np.flatnonzero(model.suspects_).tolist() == [0]
    assert rmse(model.predict(PROBES) - 8 - 6 * PROBES[:, 0]) < 1


@pytest.mark.parametrize("repeat", [88, 85])
def test_a_repeat_that_agrees_is_believed(repeat):
    x, y = screen()
    model = Surrogate().fit(np.vstack([x, x[0]]), np.append(y, repeat))
    assert not model.suspects_.any()
    assert model.predict(x[:1])[0] == pytest.approx(87, abs=8)
    away = PROBES[np.linalg.norm(PROBES - x[0], axis=1) > 0.4]
    assert np.median(np.abs(model.predict(away) - 8 - 6 * away[:, 0])) < 3


def test_a_repeat_that_disagrees_leaves_the_hit_in_question():
    x, y = screen()
    model = Surrogate().fit(np.vstack([x, x[0]]), np.append(y, 12))
    assert np.flatnonzero(model.suspects_).tolist() == [0]
    assert model.predict(x[:1])[0] < 15


def test_a_peak_that_several_runs_show_is_no_surprise():
    def peak(x):
        return 1 + 6 * np.exp(-np.sum((x - 0.5) ** 2, axis=1) / 0.15**2)

    x, y = runs(60, 0.02, peak)
    x[0], y[0] = 0.5, 7
    model = Surrogate().fit(x, y)
    assert not model.suspects_.any()
    assert model.predict(x[:1])[0] > 6


@pytest.mark.parametrize("width", [0.04, 0.08])
@pytest.mark.parametrize("seed", range(3))
def test_a_needle_that_was_hit_twice_is_not_a_typo(width, seed):
    """The needle is narrower than the gaps between the runs, so only the repeat can show that it is real."""

    def needle(x):
        return 1 + 6 * np.exp(-np.sum((x - 0.5) ** 2, axis=1) / width**2)

    x, y = runs(60, 0.02, needle, seed)
    x[:2] = 0.5
    y[:2] = 7.0, 7.02
    model = Surrogate().fit(x, y)
    assert not model.suspects_[:2].any()
    assert model.predict(x[:1])[0] > 5


def test_equal_results_of_repeated_runs_all_count():
    """One run in ten passes, at every dose."""
    doses = np.repeat(np.arange(1.0, 7), 10)[:, None]
    np.testing.assert_allclose(Surrogate().fit(doses, np.arange(60) % 10 == 0).predict(doses), 0.1, atol=0.05)


def test_a_weight_counts_as_so_many_equal_rows():
    (x, y), weights = runs(20, 0.1), np.arange(20) % 4
    weighted = Surrogate().fit(x, y, sample_weight=weights)
    repeated = Surrogate().fit(x.repeat(weights, axis=0), y.repeat(weights))
    np.testing.assert_allclose(weighted.predict(PROBES, return_std=True), repeated.predict(PROBES, return_std=True))
    assert weighted.held_out_.shape == weighted.suspects_.shape == (20, 1)


@pytest.mark.parametrize("side", [-1, 1])
def test_a_limit_of_detection_is_not_taken_for_the_result(side):
    def plane(x):
        return side * (3 * x[:, 0] + x[:, 1])

    x, y = runs(40, 0.05, plane)
    censored, y = side * (side * y > 2.5), side * np.minimum(side * y, 2.5)
    model = Surrogate().fit(x, y, censored=censored)
    below, beyond = PROBES[side * plane(PROBES) < 2.5], PROBES[side * plane(PROBES) > 3]
    assert rmse(model.predict(below) - plane(below)) < 0.06
    assert (side * model.predict(beyond) > 2.7).all()


def test_results_piled_at_a_floor_are_predicted_there():
    x, y = runs(40, 1.0, lambda x: 100 * x[:, 0] + 20 * x[:, 1] - 50)
    model, truth = Surrogate().fit(x, y.clip(min=0)), (100 * PROBES[:, 0] + 20 * PROBES[:, 1] - 50).clip(min=0)
    assert rmse(model.predict(PROBES) - truth) < 1.5
    assert model.predict_interval(PROBES)[0].min() == 0


@pytest.mark.parametrize("with_a_zero", [False, True])
def test_intervals_follow_noise_that_grows_with_the_result(with_a_zero):
    def measure(x, rng):
        return (0.2 + 10 * x[:, 0] ** 2) * (1 + 0.1 * rng.normal(size=len(x)))

    covered, is_large = [], PROBES[:, 0] > 0.5
    for rng in map(np.random.default_rng, range(4)):
        x = rng.random((70, 2))
        y, new = measure(x, rng), measure(PROBES, rng)
        y[y.argmin()] *= not with_a_zero
        low, high = Surrogate().fit(x, y).predict_interval(PROBES)
        covered.append((low <= new) & (new <= high))
    assert 0.82 < np.mean(covered, axis=0)[is_large].mean() < 0.97
    assert 0.82 < np.mean(covered, axis=0)[~is_large].mean() < 0.98


@pytest.mark.parametrize("space", [None, dw.Space({"a": (0, 1), "b": (0, 1), "pressure": (900, 1100)})])
def test_a_constant_column_may_change_a_little(space):
    x, y = runs(25, 0.05)
    model = Surrogate(space).fit(np.column_stack([x, np.full(25, 1013.0)]), y)
    same, changed = (model.predict(np.insert(PROBES, 2, at, axis=1), return_std=True) for at in (1013, 1014))
    np.testing.assert_allclose(changed[0], same[0], atol=0.05)
    assert np.median(changed[1] / same[1]) < 1.5


def test_descriptors_predict_a_level_that_was_never_run():
    sizes = {f"L{i}": size for i, size in enumerate([3.0, 9, 1, 7, 5, 2, 8, 4, 6])}
    frame = pd.DataFrame({"heat": np.random.default_rng(0).random(36), "ligand": list(sizes) * 4})
    y, is_run = 10 * frame["ligand"].map(sizes) + 5 * frame["heat"], ~frame["ligand"].isin(["L5", "L6"])

    def error(**described):
        space = dw.Space.read({"heat": [0, 1], "ligand": {"categories": list(sizes), **described}})
        return rmse(Surrogate(space).fit(frame[is_run], y[is_run]).predict(frame[~is_run]) - y[~is_run])

    assert error(descriptors={"names": ["size"], "values": {name: [size] for name, size in sizes.items()}}) < 5
    assert error() > 20


def spectra(x):
    return 2 + np.sin(np.linspace(0, 3, 80) * (1 + x[:, :1])) * (0.5 + x[:, 1:])


def test_a_spectrum_with_gaps_and_typos():
    x, _ = runs(40)
    y = spectra(x)
    y[np.random.default_rng(0).random(y.shape) < 0.05] = np.nan
    y[5], y[6, 10], y[7, 30], y[8] = np.nan, -999, 10 * spectra(x)[7, 30], 10 * spectra(x)[8]
    model = Surrogate().fit(x, y)
    assert np.flatnonzero(model.suspects_.any(axis=1)).tolist() == [6, 7, 8]
    assert rmse(model.predict(PROBES) - spectra(PROBES)) < 0.02


def test_the_forests_held_out_error_is_that_on_new_runs():
    x, y = runs(900, 0.3)
    model = Surrogate().fit(x[:300], y[:300])
    mixture, new = model.fit_.target_models[0].mixture, model.arrangement_.encode(pd.DataFrame(x[300:]))
    forest = forest_for(mixture, seed=0)
    on_new = rmse(forest.predict(new) - model.fit_.warp.forward(y[300:, None]))
    assert rmse(forest.held_out - mixture.observed) == pytest.approx(on_new, rel=0.15)
    assert on_new < 0.8  # of the spread


def test_stacked_models_are_weighted_by_their_precision():
    """With independent errors, the best weights are in proportion to one over the variances."""
    rng, deviations = np.random.default_rng(0), np.array([1.0, 0.5, 2.0])
    observed = rng.normal(size=(100_000, 1))
    own, *others = (observed + size * rng.normal(size=observed.shape) for size in deviations)
    best = deviations**-2 / (deviations**-2).sum()
    np.testing.assert_allclose(stacking_weights(own, others, observed), best[1:], atol=0.01)


def test_the_errors_range_allows_for_a_tail_that_a_minimising_campaign_has_hardly_met():
    def impurity(x):
        return np.exp(3 * x[:, 0] + 2 * x[:, 1] * x[:, 2] + x[:, 3] - 3)

    held = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        x, new = rng.random((400, 6)), rng.random((2000, 6))
        x = np.vstack([x[:20], x[20:][np.argsort(impurity(x[20:]))[:100:2]]])
        model = Surrogate().fit(x, impurity(x) * rng.lognormal(0, 0.15, len(x)))
        _, low, high = model.error(new)
        held.append(low[0] <= rmse(model.predict(new) - impurity(new) * rng.lognormal(0, 0.15, len(new))) <= high[0])
    assert np.mean(held) >= 0.85


def test_a_large_table_uses_all_its_rows():
    """It is so large that it gets a sparse process, and stacked models."""
    model = Surrogate().fit(*runs(2300, 0.2))
    assert rmse(model.predict(PROBES) - hill(PROBES)) < 0.03
    assert model.error(PROBES)[0][0] == pytest.approx(0.2, rel=0.1)


@cache
def model_of(kind):
    """With results that are about normal, that are skewed, that are piled at a floor, or that make a curve."""
    x, y = runs(25, 0.1)
    curves = spectra(x)[:, ::4] + np.random.default_rng(0).normal(0, 0.02, (25, 20))
    return Surrogate().fit(
        x, {"normal": y, "skewed": np.exp(3 * y - 30), "piled": (y - 11).clip(0), "curve": curves}[kind]
    )


NEW = np.vstack([PROBES[:5], PROBES[0] + 0.02, [1.3, 1.3]])
every_kind = pytest.mark.parametrize("kind", ["normal", "skewed", "piled", "curve"])


@every_kind
def test_all_answers_come_from_one_distribution(kind):
    model = model_of(kind)
    mean, std = (own.reshape(7, -1) for own in model.predict(NEW, return_std=True))
    low, high = (own.reshape(7, -1, 1) for own in model.predict_interval(NEW, 0.8))
    matrix = model.predict(NEW, return_cov=True)[1].reshape(7, 7, -1)
    draws = model.sample_y(NEW, 20_000).reshape(7, -1, 20_000)
    slack = 0.01 * std.max()  # at a floor, a standard deviation rests on a few rare draws
    assert (np.abs(draws.mean(axis=2) - mean) < 0.05 * std + slack).all()
    assert (np.abs(draws.std(axis=2) - std) < 0.1 * std + slack).all()
    assert (draws < low).mean(axis=2).max() < 0.11 < (draws <= low).mean(axis=2).min() + 0.02
    assert (draws > high).mean(axis=2).max() < 0.11 < (draws >= high).mean(axis=2).min() + 0.02
    np.testing.assert_allclose(matrix.diagonal().T, std**2)
    sizes = std[:, -1] + slack
    assert (np.abs(np.cov(draws[:, -1]) - matrix[..., -1]) < 0.15 * np.outer(sizes, sizes)).all()
    assert np.linalg.eigvalsh(matrix[..., -1]).min() > -1e-9


@every_kind
def test_members_are_draws_of_the_response_and_the_same_at_every_call(kind):
    model = model_of(kind)
    members, draws = model.predict_members(NEW), model.sample(NEW, 5000)
    std = draws.std(axis=0) + 0.02 * draws.std(axis=0).max()
    assert (np.abs(members.mean(axis=0) - draws.mean(axis=0)) < 0.15 * std).all()
    assert (np.abs(members.std(axis=0) - draws.std(axis=0)) < 0.3 * std).all()
    np.testing.assert_allclose(model.predict_members(PROBES)[:, :5], members[:, :5], rtol=1e-6, atol=1e-9)


@every_kind
def test_the_fields_for_methods_add_up_to_the_variance(kind):
    model = model_of(kind)
    total = sum(matrix.diagonal() + noise for matrix, noise in model.covariances(NEW, 2.0))
    variances = model.predict(NEW, return_std=True)[1].reshape(7, -1) ** 2
    np.testing.assert_allclose(4 * total, variances.sum(axis=1), rtol=1e-5, atol=1e-12)


@pytest.mark.parametrize("shape", [(12,), (12, 2)])
def test_shapes_are_those_of_scikit_learns_gaussian_process(shape):
    x, y = runs(12)[0], np.random.default_rng(0).normal(size=shape)

    def shapes(model):
        answers = *model.predict(NEW, return_std=True), *model.predict(NEW, return_cov=True)
        return [own.shape for own in (*answers, model.sample_y(NEW), model.sample_y(NEW, n_samples=3, random_state=1))]

    assert shapes(Surrogate().fit(x, y)) == shapes(GaussianProcessRegressor(optimizer=None, alpha=0.1).fit(x, y))


def test_a_seed_decides_the_draws():
    draws = [model_of("normal").sample_y(NEW, 3, seed) for seed in (1, 1, np.random.RandomState(2))]
    assert (draws[0] == draws[1]).all() and (draws[0] != draws[2]).all()


def test_a_warm_start_is_as_accurate_as_a_cold_one():
    """The two chains differ by chance, so single fits do. The noise is 0.02."""
    differences = []
    error_ratios = []
    for seed in range(6):
        x, y = runs(48, 0.02, seed=seed)
        warm = Surrogate(warm_start=True).fit(x[:40], y[:40]).fit(x[:45], y[:45]).predict(PROBES)
        cold = Surrogate().fit(x[:45], y[:45]).predict(PROBES)
        differences.append(rmse(warm - cold))
        error_ratios.append(rmse(warm - hill(PROBES)) / rmse(cold - hill(PROBES)))
    assert np.median(differences) < 0.005
    assert np.mean(error_ratios) < 1.1


def test_a_warm_start_learns_from_new_rows_and_notices_a_typo():
    x, y = runs(48, 0.02)
    model = Surrogate(warm_start=True).fit(x[:40], y[:40])
    before = model.predict(x[40:45], return_std=True)[1]
    model.fit(x[:45], y[:45])
    assert len(model.held_out_) == 45
    assert model.predict(x[40:45], return_std=True)[1].mean() < 1.2 * before.mean()
    y[46] *= 10
    assert np.flatnonzero(model.fit(x, y).suspects_).tolist() == [46]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"y": np.full(12, np.nan)}, "all NaN"),
        ({"y": np.ones(5)}, "inconsistent numbers"),
        ({"X": pd.DataFrame({"speed": [np.inf, *range(11)]})}, "'speed' contains infinity"),
        ({"y_std": -np.ones(12)}, "not negative"),
        ({"y_std": np.ones(5)}, "y_std has shape"),
        ({"sample_weight": -np.ones(12)}, "not negative"),
        ({"sample_weight": np.zeros(12)}, "not zero"),
        ({"censored": np.full(12, 2)}, "-1 for 'at most'"),
        ({"targets": [{"high": 5}]}, "Row 0 .* above its declared high"),
        ({"targets": [{"scale": "log"}], "y": np.arange(12)}, "Row 0 .* not positive"),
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


def test_the_errors_range_holds_what_unexplored_regions_add():
    x = runs(40)[0] / 2
    model = Surrogate().fit(x, hill(x))
    _, low, high = model.error(PROBES)
    assert low[0] < rmse(model.predict(PROBES) - hill(PROBES)) < high[0]
    assert model.error(PROBES / 2)[2][0] < high[0] / 10


@pytest.mark.parametrize("targets", [2, 20])
def test_a_constant_target_is_predicted_exactly(targets):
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
