"""Networks that tune themselves, and the preset `wild`."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from sklearn.linear_model import LinearRegression

import dal_wild as dw
from dal_wild.learner.nn import tuning
from dal_wild.learner.nn.recipe import Labelled
from dal_wild.learner.nn.scaling import fit_scaling, skewness
from dal_wild.learner.wild import SelfTuningEnsemble

QUICK = {"hidden": (8, 8), "steps": 20, "warm_steps": 10}
tables = arrays(float, st.tuples(st.integers(1, 40), st.integers(1, 3)), elements=st.integers(-3, 3))


def test_skewness_is_scipys():
    x = np.random.default_rng(0).lognormal(size=(50, 3))
    np.testing.assert_allclose(skewness(x), stats.skew(x))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(tables)
def test_scaling_keeps_the_order_of_any_column_and_stays_in_range(x):
    scaling = fit_scaling(np.exp(2 * x))
    far_and_near = np.tile(np.sinh(np.linspace(-20, 20, 101))[:, None], (1, x.shape[1]))
    scaled = scaling(far_and_near)
    assert np.abs(scaled).max() <= 3
    assert (np.diff(scaled, axis=0) >= 0).all()
    np.testing.assert_allclose(scaling(torch.tensor(far_and_near), torch), scaled, atol=1e-12)


@pytest.mark.parametrize("share", [0.1, 0.3, 0.6])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_amounts_of_an_ingredient_that_is_often_left_out_stay_apart(share, sign):
    amounts = np.linspace(0.01, 1, round(200 * share))
    column = sign * np.append(amounts, np.zeros(200 - len(amounts)))[:, None]
    scaled = fit_scaling(column)(column)[: len(amounts), 0]
    assert abs(stats.pearsonr(scaled, amounts).statistic) > 0.999
    assert np.ptp(scaled) > 2.5


def test_a_uniform_column_is_only_standardised():
    x = np.random.default_rng(0).uniform(5, 9, (80, 20))
    np.testing.assert_allclose(fit_scaling(x)(x), stats.zscore(x), atol=2e-3)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(tables, st.integers(1, 12))
def test_a_row_keeps_its_fold_and_shares_it_with_its_copies(x, members):
    folds = tuning.folds_of(x, members)
    fewer = max(1, len(x) // 2)
    assert tuning.folds_of(x[:fewer], members).tolist() == folds[:fewer].tolist()
    same_point = (x[:, None] == x).all(axis=2)
    assert (folds[:, None] == folds)[same_point].all()
    batches = tuning.batches_by_fold(folds, members, 5, 8, np.random.default_rng(0))
    if len(set(folds)) > 1:
        assert all((folds[rows] != member).all() for member, rows in enumerate(batches))


def test_the_penalty_moves_by_welchs_t():
    stronger, weaker = np.random.default_rng(0).normal(size=(2, 5))
    t = stats.ttest_ind(weaker, stronger, equal_var=False).statistic
    assert tuning.adjusted_factor(0.1, stronger, weaker) == pytest.approx(0.1 * 2 ** np.tanh(t / 2))


def test_new_input_scales_leave_the_function_as_it_was():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (100, 5))
    networks = tuning.start_networks(Labelled(x, 2 * x[:, :1]), tuning.folds_of(x, 10), (8, 8), 30, rng)
    before = networks.predict(x)
    old_scales = networks.scales
    networks._rescale_inputs(x, rng)
    assert not np.allclose(networks.scales, old_scales, rtol=0.05)
    np.testing.assert_allclose(networks.predict(x), before, atol=1e-5)


def test_it_finds_two_inputs_among_thirty():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(1400, 30))
    truth = np.tanh(x[:, 3]) * x[:, 17]
    model = SelfTuningEnsemble(random_state=0).fit(x[:400], truth[:400] + 0.05 * rng.normal(size=400))
    assert set(np.argsort(model.tuned_.scales)[-2:]) == {3, 17}
    assert model.score(x[400:], truth[400:]) > 0.97


def test_on_a_noisy_plane_it_is_about_as_good_as_least_squares_and_knows_its_error():
    rng = np.random.default_rng(2)
    x = rng.uniform(-1, 1, (3300, 8))
    y = x @ rng.normal(size=8) + rng.normal(size=3300)
    model = SelfTuningEnsemble(random_state=0).fit(x[:300], y[:300])
    error = np.mean((model.predict(x[300:]) - y[300:]) ** 2)
    best = np.mean((LinearRegression().fit(x[:300], y[:300]).predict(x[300:]) - y[300:]) ** 2)
    assert error < 1.1 * best
    assert model.tuned_.error * y[:300].var() == pytest.approx(error, rel=0.25)


def test_a_wrong_frequency_at_the_start_is_put_right():
    """With this seed, the first 80 labels of `sine` favour a low frequency."""
    run = dw.run_al("sine", "random", seed=102, steps=8, preset="wild")
    assert run.curve["mse"].iloc[-1] < 0.05 * run.test_variance


@pytest.mark.parametrize("rows", [1, 2, 11])
@pytest.mark.parametrize("members", [1, 3, 12])
def test_it_takes_any_few_rows_and_constant_columns(rows, members):
    x = np.column_stack([np.arange(rows), np.ones(rows)])
    model = SelfTuningEnsemble(members=members, warm_start=True, **QUICK).fit(x, np.full(rows, 7.0))
    np.testing.assert_allclose(model.fit(x, np.full(rows, 7.0)).predict([[0.5, 3]]), 7)


def test_gradients_reach_the_points_through_the_same_scaling():
    space = dw.get_problem("robo").space
    x = space.decode(np.random.default_rng(0).beta(0.5, 5, (70, 4)) * 2 - 1)
    model = SelfTuningEnsemble(space=space, **QUICK).fit(x, x.sum(axis=1))
    assert model.tuned_.scaling.skewed.any()
    np.testing.assert_allclose(model.scaled_points(x), space.encode(x), atol=1e-6)
    np.testing.assert_allclose(model.inputs_at(model.scaled_points(x)), model.inputs(x), atol=1e-3)


@pytest.mark.parametrize("method", dw.METHODS)
def test_every_method_runs_with_it(method):
    learner = SelfTuningEnsemble(members=4, **QUICK)
    run = dw.run_al("stack", method, gamma=2, steps=2, k=5, n_test=20, preset=learner)
    assert len(np.unique(run.x, axis=0)) == 90


@pytest.mark.parametrize("seed", [100, 101, 102])
def test_networks_that_first_learned_nothing_recover_when_the_labels_suffice(seed):
    "Eighty labels show nothing of this function, and the penalty then shrinks the networks to a constant."

    def waves(x):
        return np.sin(2.5 * (x[:, 0] + x[:, 1])) * np.cos(2.5 * (x[:, 2] - x[:, 3] + x[:, 4]))

    problem = dw.Problem("waves", waves, dict.fromkeys("abcdef", (-1, 1)))
    run = dw.run_al(problem, "random", seed=seed, steps=7)
    assert run.curve["mse"].iloc[-1] < 0.1 * run.test_variance
