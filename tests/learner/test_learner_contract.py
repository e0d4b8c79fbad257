"""What every learner must do once it is adapted, whatever it is."""

from copy import deepcopy
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.linear_model import BayesianRidge, LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import dal_wild as dw
from dal_wild.learner.adapters import as_learner
from dal_wild.learner.assessment import assess
from dal_wild.learner.committee import committee_of
from dal_wild.learner.covariance import process_fields
from dal_wild.learner.interface import networks_of, predictions, spreads_of
from dal_wild.learner.wild import SelfTuningEnsemble
from dal_wild.methods.model import ModelView
from dal_wild.selection import Known, Uniform, take_step

SPACE = dw.Space({"pressure": (1e5, 9e5), "gap": dw.Real(1e-4, 1e-2, log=True), "alloy": dw.Categorical(["a", "b"])})
SMALL = {"hidden": (12, 12), "members": 3, "steps": 150}


def truth(x):
    """Two targets of very different size."""
    return np.column_stack([x[:, 0] * (1 + 0.2 * x[:, 2]), 1e-6 * np.log(x[:, 1])])


class Plain:
    """A model that owes nothing to scikit-learn."""

    def fit(self, x, y):
        self.weights = np.linalg.lstsq(np.column_stack([x, np.ones(len(x))]), y, rcond=None)[0]

    def predict(self, x):
        return np.column_stack([x, np.ones(len(x))]) @ self.weights


def module(inputs=4, outputs=2):
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        return torch.nn.Linear(inputs, outputs)


MODELS = {
    "surrogate": dw.Surrogate,
    "ensemble": lambda: dw.Ensemble(**SMALL),
    "self-tuning ensemble": lambda: SelfTuningEnsemble(hidden=(16, 16), steps=200, warm_steps=50),
    "ridge": lambda: Ridge(0.01),
    "bayesian pipeline": lambda: make_pipeline(PolynomialFeatures(2), BayesianRidge()),
    "process": lambda: GaussianProcessRegressor(RBF(3.0), alpha=1e-6, optimizer=None),
    "forest": lambda: RandomForestRegressor(8),
    "module": module,
    "plain": Plain,
}
X, NEW = SPACE.sample(40, seed=0), SPACE.sample(60, seed=1)
Y = truth(X)
Y[::5, 1] = np.nan
every_learner = pytest.mark.parametrize("name", MODELS)


@cache
def fitted(name):
    return as_learner(MODELS[name](), SPACE, seed=0, balanced=True).fit(X, Y)


def step(method, model, y=Y, pending=0):
    rng = np.random.default_rng(0)
    x = np.vstack([X, NEW[:pending]])
    known = Known(x, np.vstack([y, np.full((pending, 2), np.nan)]), pending)
    options = {"memory": {}, "pool_rng": rng, "method_rng": rng, "scales": spreads_of(y)}
    return take_step(dw.METHODS[method], 5, Uniform(SPACE, 8), known, model, **options).points


@every_learner
def test_it_learns_every_target_despite_units_and_gaps(name):
    errors = (predictions(fitted(name), NEW) - truth(NEW)) / truth(NEW).std(axis=0)
    assert np.sqrt(np.mean(errors**2, axis=0)).max() < 0.3


@every_learner
def test_fits_repeat_and_leave_the_users_object_alone(name):
    model = MODELS[name]()
    before = repr(vars(deepcopy(model)))
    again = as_learner(model, SPACE, seed=0, balanced=True).fit(X, Y)
    np.testing.assert_array_equal(again.predict(NEW), fitted(name).predict(NEW))
    assert repr(vars(model)) == before


@every_learner
def test_it_has_a_committee_and_a_covariance(name):
    view = ModelView(fitted(name), SPACE.decode, 2, (SPACE.encode(X), truth(X)), spreads_of(Y))
    points = SPACE.encode(NEW)
    members = view.predict_members(points)
    assert members.shape[1:] == (60, 2)
    assert members.std(axis=0).max(axis=0).min() > 0
    assert (np.abs(members.mean(axis=0) - view.predict(points)) / spreads_of(Y)).max() < 0.05
    for matrix, noise in view.covariances(points):
        assert np.linalg.eigvalsh(matrix).min() > -1e-6 * matrix.trace()
        assert noise.shape == (60,)
        assert (noise >= 0).all()


@every_learner
@pytest.mark.parametrize("method", ["auto", "qbc", "gsxy", "bait"])
def test_a_method_works_or_refuses_before_any_work(name, method):
    if method == "bait" and name not in ("ensemble", "self-tuning ensemble", "module"):
        with pytest.raises(ValueError, match=r"'bait' needs a fitted dal_wild\.Ensemble"):
            dw.METHODS[method].check_model(as_learner(MODELS[name](), SPACE, seed=0))
    else:
        assert len(np.unique(step(method, fitted(name), pending=2), axis=0)) == 5


@pytest.mark.parametrize("name", ["ensemble", "process", "forest"])
@pytest.mark.parametrize("method", ["qbc", "gsy"])
def test_a_targets_unit_changes_no_pick(name, method):
    other = Y * [2.0**-30, 2.0**20]
    model = as_learner(MODELS[name](), SPACE, seed=0, balanced=True).fit(X, other)
    np.testing.assert_array_equal(step(method, model, other), step(method, fitted(name)))


@every_learner
def test_intervals_widen_far_from_the_data(name):
    judge = assess(fitted(name), X, Y, SPACE)
    points = np.array([X[1], X[1] + [4e7, 0, 0]])
    low, high = judge.predictive(points).interval(0.9)
    near, far = high - low
    assert (far > 10 * near).all()
    assert judge.far_from_data(points).tolist() == [False, True]


@every_learner
def test_its_draws_have_its_mean_and_its_standard_deviation(name):
    predictive = assess(fitted(name), X, Y, SPACE).predictive(NEW[:8])
    scores = (predictive.draws(4000, np.random.default_rng(0)) - predictive.mean) / predictive.std
    np.testing.assert_allclose(scores.mean(axis=0), 0, atol=0.08)
    np.testing.assert_allclose(scores.std(axis=0), 1, atol=0.08)


@pytest.mark.parametrize("model", [dw.Surrogate(SPACE), dw.Ensemble(**SMALL, space=SPACE, random_state=0)])
def test_a_dataframes_columns_are_taken_by_name(model):
    table, new = (pd.DataFrame(x, columns=SPACE.names) for x in (X, NEW))
    expected = clone(model).fit(table, truth(X)).predict(new)
    np.testing.assert_array_equal(
        clone(model).fit(table.iloc[:, ::-1], truth(X)).predict(new.iloc[:, [1, 0, 2]]), expected
    )


def test_replicates_do_not_flatter_a_model_that_memorises():
    space = dw.Space({"a": (0, 1), "b": (0, 1)})
    x, new = space.sample(60, seed=0).repeat(3, axis=0), space.sample(2000, seed=1)

    def wave(points):
        return np.sin(6 * points[:, :1]) * np.cos(4 * points[:, 1:])

    model = as_learner(RandomForestRegressor(10, bootstrap=False, max_features=1), space, 0).fit(x, wave(x))
    stated = assess(model, x, wave(x), space).error(new)[0]
    assert 0.7 < stated[0] / np.sqrt(np.mean((model.predict(new) - wave(new)) ** 2)) < 1.5


def test_a_processes_noise_is_told_from_its_error():
    x = np.linspace(-1, 1, 9)[:, None]
    noisy = GaussianProcessRegressor(RBF(0.5) + WhiteKernel(0.04), alpha=0, optimizer=None).fit(x, np.sin(x))
    latent = GaussianProcessRegressor(RBF(0.5), alpha=0.04, optimizer=None).fit(x, np.sin(x))
    [(matrix, noise)] = process_fields(noisy, x + 0.1, scales=np.array([2.0]))
    np.testing.assert_allclose(matrix, latent.predict(x + 0.1, return_cov=True)[1] / 4, atol=1e-12)
    np.testing.assert_allclose(noise, 0.01, rtol=1e-6)


def test_qbc_ranks_by_a_models_own_standard_deviation():
    x, pool = np.split(np.random.default_rng(0).random((120, 2)), [20])
    model = make_pipeline(StandardScaler(), GaussianProcessRegressor(optimizer=None)).fit(x, x.sum(axis=1))
    expected = np.argsort(-model.predict(pool, return_std=True)[1])[:6]
    assert dw.select("qbc", pool, 6, model=model).tolist() == expected.tolist()


def test_a_bootstrap_committee_has_the_spread_of_least_squares():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 1))
    y = x + rng.normal(size=x.shape)
    model = LinearRegression().fit(x, y)
    variances = [committee_of(model, x, y, rng)(np.array([[3.0]])).var(ddof=1) for _ in range(20)]
    assert np.mean(variances) == pytest.approx((1 + 3**2) / 400, rel=0.35)


class Halved(dw.Ensemble):
    def predict(self, X):
        return super().predict(X) / 2


def test_a_subclass_is_judged_by_its_own_predict():
    model = Halved(**SMALL, random_state=0).fit(X, truth(X))
    assert networks_of(model) is None
    seen = []
    dw.select(lambda context: seen.append(context.model.predict(context.pool)) or [0], NEW, 1, model=model)
    np.testing.assert_array_equal(seen[0], model.predict(NEW))


def test_a_model_that_transforms_its_target_gets_the_target_itself():
    space = dw.Space({"a": (0, 5)})
    x = space.sample(20, seed=0)
    model = TransformedTargetRegressor(LinearRegression(), func=np.log, inverse_func=np.exp)
    np.testing.assert_allclose(as_learner(model, space, 0).fit(x, np.exp(x)).predict([[4.0]]), np.exp(4))


def test_a_trained_module_picks_as_it_is():
    line = module(1, 1)
    pool = np.linspace(-1, 1, 11)[:, None]
    highest = int(line(torch.tensor(pool).float()).argmax())
    assert dw.select(lambda context: [context.model.predict(context.pool).argmax()], pool, 1, model=line)[0] == highest


@pytest.mark.parametrize("fitted_inside", [False, True])
def test_auto_works_in_inference_mode(fitted_inside):
    def fit():
        return dw.Ensemble(**SMALL, random_state=0).fit(X, truth(X))

    given = {"pool": NEW, "k": 4, "x": X, "y": truth(X), "seed": 0}
    model = fit()
    with torch.inference_mode():
        picks = dw.select("auto", **given, model=fit() if fitted_inside else model)
    assert picks.tolist() == dw.select("auto", **given, model=model).tolist()


@pytest.mark.parametrize(
    ("model", "cause"),
    [(Ridge, r"write Ridge\(\)"), ("forest", "needs `fit` and `predict`"), (module(7), "cannot take rows of 4 inputs")],
)
def test_what_is_not_a_learner_is_named(model, cause):
    with pytest.raises(ValueError, match=cause):
        as_learner(model, SPACE, seed=0).fit(X, Y)
