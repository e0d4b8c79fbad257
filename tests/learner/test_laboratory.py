"""`Surrogate` on simulated laboratories: blocks, unknown inputs, limits, grades and uneven noise, beside the truth."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF
from sklearn.metrics import log_loss

import dal_wild as dw

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
SEEDS = range(8)


def response(x):
    """Its standard deviation over the unit cube is about 1."""
    return 1.3 * np.sin(4 * x[:, 0]) + 2 * x[:, 1] * x[:, 2] + x[:, 2]


def experiment(seed, runs=48, noise=0.1):
    rng = np.random.default_rng(seed)
    x, new = rng.random((runs, 3)), rng.random((200, 3))
    return rng, x, response(x) + noise * rng.normal(size=runs), new


def shape_error(model, new):
    """The error without the constant, which depends on the next block."""
    return np.std(model.predict(new) - response(new))


def share_inside(model, new, results):
    low, high = model.predict_interval(new)
    return np.mean((low <= results) & (results <= high))


def test_blocks_take_their_shifts_out_of_the_noise_and_into_the_interval():
    ratios, noises, inside = [], [], []
    for seed in SEEDS:
        rng, x, y, new = experiment(seed)
        day = np.arange(48) // 6
        y += 0.5 * rng.normal(size=8)[day]
        model = dw.Surrogate().fit(x, y, blocks=day)
        ratios.append(shape_error(model, new) / shape_error(dw.Surrogate().fit(x, y), new))
        noises.append(model.noise_[0])
        inside.append(share_inside(model, new, response(new) + np.hypot(0.5, 0.1) * rng.normal(size=200)))
    assert np.median(ratios) < 0.5
    assert np.median(noises) == pytest.approx(0.1, rel=0.35)
    assert 0.85 <= np.mean(inside) <= 0.97


def test_blocks_that_do_not_differ_cost_little():
    """One seed's ratio scatters by 15%, so the bound is three standard errors."""
    ratios = []
    for seed in range(24):
        _, x, y, new = experiment(seed)
        errors = [shape_error(dw.Surrogate().fit(x, y, blocks=own), new) for own in (np.arange(48) // 6, None)]
        ratios.append(errors[0] / errors[1])
    assert np.exp(np.mean(np.log(ratios))) < 1.09


def test_a_prediction_follows_the_drift_of_dates_but_not_of_names():
    _, x, y, new = experiment(0)
    week = np.arange(48) // 4
    y -= 0.25 * week
    dates = pd.Timestamp("2026-03-02") + pd.to_timedelta(7 * week, "D")
    by_date, by_name = (dw.Surrogate().fit(x, y, blocks=own) for own in (dates, week))
    assert np.mean(by_date.predict(new) - response(new)) == pytest.approx(-3, abs=0.6)
    assert np.mean(by_name.predict(new) - response(new)) == pytest.approx(-1.4, abs=0.4)
    np.testing.assert_allclose(by_date.block_shifts()[0][0], 0.25 * (5.5 - np.arange(12)), atol=0.25)


def test_the_names_of_blocks_and_the_order_of_rows_change_nothing():
    rng, x, y, new = experiment(1)
    day = (np.arange(48) // 6).astype(object)
    y += rng.normal(size=8)[day.astype(int)]
    day[[3, 20]] = None
    x[[5, 6, 30], [0, 0, 2]] = np.nan
    order = rng.permutation(48)
    renamed = np.array([None if one is None else f"day {7 - one}" for one in day])
    first = dw.Surrogate().fit(x, y, blocks=day)
    second = dw.Surrogate().fit(x[order], y[order], blocks=renamed[order])
    np.testing.assert_allclose(second.predict(new), first.predict(new), rtol=1e-6)
    with pytest.raises(ValueError, match="blocks has 3 rows"):
        dw.Surrogate().fit(x, y, blocks=[1, 2, 3])


def test_a_large_table_keeps_its_blocks_apart_in_every_stacked_model():
    rng, x, y, new = experiment(0, runs=260, noise=0.2)
    day = np.arange(260) // 26
    assert shape_error(dw.Surrogate().fit(x, y + rng.normal(size=10)[day], blocks=day), new) < 0.1


def test_runs_with_an_unknown_input_are_better_kept_than_dropped_or_filled_in():
    errors, inside = [], []
    for seed in SEEDS:
        rng, x, y, new = experiment(seed, runs=36)
        gappy, filled = x.copy(), x.copy()
        gappy[:24, 1] = np.nan
        filled[:24, 1] = 0
        models = [dw.Surrogate().fit(*own) for own in ((gappy, y), (x[24:], y[24:]), (filled, y))]
        errors.append([np.sqrt(np.mean((model.predict(new) - response(new)) ** 2)) for model in models])
        inside.append(share_inside(models[0], new, response(new) + 0.1 * rng.normal(size=200)))
    kept, dropped, filled = np.mean(errors, axis=0)
    assert kept < 0.8 * min(dropped, filled)
    assert np.mean(inside) > 0.85


@pytest.mark.parametrize("share", [0.7, 0.9])
def test_intervals_hold_results_of_which_most_were_below_a_limit(share):
    inside = []
    for seed in SEEDS:
        rng, x, y, new = experiment(seed, runs=60)
        limit = np.quantile(y, share)
        model = dw.Surrogate().fit(x, y.clip(min=limit), censored=-1 * (y < limit))
        inside.append(share_inside(model, new, response(new) + 0.1 * rng.normal(size=200)))
    assert np.mean(inside) > 0.75


def test_if_every_result_is_below_a_limit_the_next_probably_is():
    _, x, _, new = experiment(0, runs=20)
    models = [dw.Surrogate(random_state=seed).fit(x, np.full(20, 0.05), censored=np.full(20, -1)) for seed in range(12)]
    draws = np.array([model.sample_y(new, 200) for model in models])
    assert np.mean(draws < 0.05) > 0.9
    assert draws.min() >= 0


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_chances_of_passing_are_as_good_as_scikit_learns():
    losses = []
    for seed in SEEDS:
        rng, x, y, new = experiment(seed, noise=0.4)
        passes = response(new) + 0.4 * rng.normal(size=200) > 1.8
        ours = dw.Surrogate().fit(x, y > 1.8).predict(new)
        theirs = GaussianProcessClassifier(1 * RBF(np.ones(3))).fit(x, y > 1.8).predict_proba(new)[:, 1]
        losses.append([log_loss(passes, own) for own in (ours, theirs)])
    assert np.mean(losses, axis=0)[0] < np.mean(losses, axis=0)[1]


def test_a_large_table_of_passes_gives_the_true_chances():
    _, x, y, new = experiment(0, runs=700, noise=0.4)
    chances = dw.Surrogate().fit(x, y > 1.3).predict(new)
    assert np.mean(np.abs(chances - ndtr((response(new) - 1.3) / 0.4))) < 0.05


def test_grades_are_drawn_as_levels_and_predicted_as_their_mean():
    _, x, y, new = experiment(0, runs=80, noise=0.3)
    levels, cuts = np.array([1, 2, 3, 5]), np.array([0.5, 1.5, 2.2])
    model = dw.Surrogate(targets=[{"levels": levels}]).fit(x, levels[np.searchsorted(cuts, y)])
    true_mean = 1 + ndtr((response(new)[:, None] - cuts) / 0.3) @ np.diff(levels)
    draws = model.sample_y(new[:20], 4000)
    assert set(np.unique(draws)) == set(levels)
    np.testing.assert_allclose(draws.mean(axis=1), model.predict(new[:20]), atol=0.08)
    assert np.sqrt(np.mean((model.predict(new) - true_mean) ** 2)) < 0.3 * true_mean.std()
    with pytest.raises(ValueError, match="none of its levels"):
        dw.Surrogate(targets=[{"levels": levels}]).fit(x, y)
    with pytest.raises(ValueError, match="rising order"):
        dw.Surrogate(targets=[{"levels": [2, 1]}]).fit(x, y)


def test_intervals_follow_noise_that_replicates_show_to_be_uneven():
    x, inside = np.linspace(0, 1, 8).repeat(6)[:, None], []
    deviations = np.where(x[:, 0] > 0.5, 1, 0.05)
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        model = dw.Surrogate().fit(x, np.sin(5 * x[:, 0]) + deviations * rng.normal(size=48))
        low, high = model.predict_interval(x)
        assert np.median((high - low)[24:]) > 8 * np.median((high - low)[:24])
        chances = np.diff(ndtr((np.array([low, high]) - np.sin(5 * x[:, 0])) / deviations), axis=0)[0]
        inside.append([chances[:24].mean(), chances[24:].mean()])
    assert (np.mean(inside, axis=0) > 0.8).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_even_noise_gets_no_map(seed):
    x = np.linspace(0, 1, 12).repeat(3)[:, None]
    y = np.sin(5 * x[:, 0]) + 0.1 * np.random.default_rng(seed).normal(size=36)
    assert dw.Surrogate().fit(x, y.round(1)).fit_.target_models[0].mixture.noise_map is None
