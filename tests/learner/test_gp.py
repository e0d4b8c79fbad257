"""The Gaussian processes beside finite differences, scikit-learn and brute force."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern

from dal_wild.learner.blend import blend_weights, stacked_weights
from dal_wild.learner.gp.kernels import LENGTH, Product, Radial, matern32, matern52, squared_exponential, warp
from dal_wild.learner.gp.process import Process, SparseProcess, retuned_residuals
from dal_wild.learner.gp.search import first_guess
from dal_wild.learner.gp.tuning import Observations, Settings, evaluate, tune

LENGTHS = np.array([0.7, 1.5, 3.0])


def observations(n, noise=0.0, outputs=1):
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (n, 3))
    y = np.sin(3 * x[:, :1]) + x[:, 1:2] ** 2 + 0.1 * rng.normal(size=(n, outputs))
    return Observations(x, y - y.mean(axis=0), noise * rng.random(n))


def unwarped(profile):
    shape = np.zeros((3, 3))
    shape[LENGTH] = np.log(LENGTHS)
    return Settings(Radial(profile, np.arange(3), shape), nugget=0.01, amplitude=2.0)


@pytest.mark.parametrize("kind", [Radial, Product])
@pytest.mark.parametrize("profile", [squared_exponential, matern52, matern32])
@pytest.mark.parametrize(("noise", "outputs"), [(0, 1), (0.1, 3)])
def test_gradients_match_finite_differences(kind, profile, noise, outputs):
    data = observations(15, noise, outputs)
    shape = np.random.default_rng(1).normal(0, 0.5, (3, 2))
    settings = Settings(kind(profile, np.array([0, 1, 1]), shape), nugget=0.05, amplitude=1.5)
    numeric = approx_fprime(settings.vector, lambda vector: evaluate(settings.moved_to(vector), data)[0].cost, 1e-7)
    np.testing.assert_allclose(evaluate(settings, data)[1], numeric, atol=1e-4)


def test_some_bend_is_the_logarithm():
    values = np.geomspace(2, 300, 9)[:, None]
    warped = warp((values - 151) / 149, np.arctanh([149 / 151]))[0]
    np.testing.assert_allclose(np.diff(warped, axis=0), 2 / 8)


@pytest.mark.parametrize(
    ("profile", "peer"),
    [(squared_exponential, RBF(LENGTHS)), (matern52, Matern(LENGTHS, nu=2.5)), (matern32, Matern(LENGTHS, nu=1.5))],
)
def test_the_posterior_matches_scikit_learn(profile, peer):
    data, new = observations(30, noise=0.05), np.random.default_rng(2).uniform(-1, 1, (200, 3))
    reference = GaussianProcessRegressor(2.0 * (peer + ConstantKernel(1)), alpha=0.02 + data.noise, optimizer=None)
    mean, covariance = reference.fit(data.x, data.y).predict(new, return_cov=True)
    process = Process(unwarped(profile), data)
    np.testing.assert_allclose(process.mean(new)[:, 0], mean, atol=1e-4)
    np.testing.assert_allclose(process.joint(new, new)[0], covariance, atol=1e-4)
    np.testing.assert_allclose(process.mean_and_variance(new)[1], covariance.diagonal(), atol=1e-4)


def test_held_out_errors_match_leaving_each_run_out():
    data, settings = observations(12, noise=0.05), unwarped(matern52)
    process = Process(settings, data)
    for row in range(12):
        mean, variance = Process(settings, data.take(np.arange(12) != row)).mean_and_variance(data.x[[row]])
        assert process.residuals[row] == pytest.approx(data.y[row] - mean[0])
        assert process.held_out_variance[row] == pytest.approx(variance[0])


def test_a_sparse_process_is_close_to_the_exact_one():
    data, settings = observations(400), unwarped(squared_exponential)
    exact, sparse = Process(settings, data), SparseProcess(settings, data, 150)
    new = np.random.default_rng(2).uniform(-1, 1, (50, 3))
    np.testing.assert_allclose(sparse.mean(new), exact.mean(new), atol=0.005)
    np.testing.assert_allclose(sparse.mean_and_variance(new)[1], exact.mean_and_variance(new)[1], rtol=0.05)
    np.testing.assert_allclose(sparse.residuals, exact.residuals, atol=0.01)
    np.testing.assert_allclose(sparse.held_out_variance, exact.held_out_variance, rtol=0.1)


def test_retuned_errors_are_closer_to_tuning_again_than_plain_ones():
    data = observations(25)
    settings = tune(first_guess(data, np.arange(3)), data, 200)
    truth = []
    for row in range(25):
        others = data.take(np.arange(25) != row)
        again = tune(settings, others, 200)
        truth.append(data.y[row] - Process(again, others).mean(data.x[[row]])[0])
    process = Process(settings, data)
    assert np.linalg.norm(retuned_residuals(process, data) - truth) < 0.7 * np.linalg.norm(process.residuals - truth)


def test_independent_errors_are_weighted_by_their_precision():
    errors = np.random.default_rng(0).normal(size=(2, 4000, 1)) * np.array([1, 2])[:, None, None]
    np.testing.assert_allclose(stacked_weights(errors), [0.8, 0.2], atol=0.03)
    np.testing.assert_allclose(blend_weights(errors), [0.8, 0.2], atol=0.03)
