"""The Gaussian process beside plain NumPy, SciPy's distributions, finite differences and refits."""

from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from scipy.special import expit, ndtr, ndtri

from dal_wild.learner.gp import hyperparameters as h
from dal_wild.learner.gp import intervals, likelihood
from dal_wild.learner.gp.encoding import with_centroid
from dal_wild.learner.gp.kernel import LEVEL_GAP, correlation, covariance, exp_minus, prior_variance
from dal_wild.learner.gp.likelihood import Factorisation, LogPosterior
from dal_wild.learner.gp.process import Process, SparseProcess
from dal_wild.learner.gp.results import Results
from dal_wild.learner.gp.sampling import Chain
from dal_wild.learner.gp.search import local_mode
from dal_wild.learner.gp.warp import Warp

pytestmark = pytest.mark.filterwarnings("error")

DESCRIPTORS = np.random.default_rng(0).normal(size=(4, 2))
NUMBERS = h.Geometry(np.full(3, h.NUMBER))
MIXED = h.Geometry(np.array([h.NUMBER, h.CATEGORY, 0, h.NUMBER]), cdist(*[DESCRIPTORS] * 2, "sqeuclidean")[None], 3)
LABORATORY = MIXED._replace(
    distances=with_centroid(MIXED.distances[0], 4)[None],
    typical=np.array([0.2, -1, -1, -0.1]),
    unknown_variances=np.array([0.3, 1, 1, 0.2]),
    dated=np.array([True, False]),
    next_blocks=np.array([1.25, -1]),
)
every_geometry = pytest.mark.parametrize("geometry", [NUMBERS, MIXED, LABORATORY], ids=["numbers", "mixed", "blocks"])


def points(geometry, n, seed=0, reach=1.3):
    """By default, numbers reach beyond their range. The last column is the source."""
    rng = np.random.default_rng(seed)
    columns = [
        rng.uniform(-reach, reach, n) if kind == h.NUMBER else rng.integers(4, size=n) for kind in geometry.kinds
    ]
    sources = rng.integers(geometry.sources, size=n)
    if len(geometry.typical):
        own_codes = h.UNKNOWN * (1 + np.arange(n) + 1000 * seed)
        columns = [np.where(rng.random(n) < 0.15, own_codes, column) for column in columns]
    blocks = [rng.integers(4, size=n) / (3 if is_dated else 1) for is_dated in geometry.dated]
    return np.column_stack([*columns, *blocks, sources])


def some_vector(geometry, seed=0):
    centre = h.Prior(geometry).centre
    return centre + np.random.default_rng(seed).normal(0, 0.5, len(centre))


def some_results(geometry, outputs=1):
    """Twelve points, four of which are repeated, with uneven weights."""
    rng = np.random.default_rng(1)
    x = points(geometry, 12, reach=1)[[*range(12), 0, 0, 3, 7, 11]]
    y = np.exp(np.sin(2 * x[:, :1].clip(max=1)) + 0.2 * rng.normal(size=(17, outputs)))
    return Results(x, y, rng.uniform(0.5, 3, 17), np.zeros(17), np.zeros(17))


def by_formula(a, b, vector, geometry):
    """The kernel's page, in NumPy."""
    lengths, shares, radial_lengths, strengths = vector[: 4 * len(geometry.kinds)].reshape(4, -1)
    of_sources, of_blocks = np.split(vector[4 * len(geometry.kinds) : h.PRODUCT], [3 * geometry.sources])
    loadings, radial_sizes, _ = of_sources.reshape(3, -1)
    shifts, drifts = np.exp(of_blocks).reshape(2, len(geometry.dated))
    inputs = len(geometry.kinds)
    gaps = np.abs(a[:, None, inputs:-1] - b[:, inputs:-1])
    from_blocks = (gaps == 0) @ shifts + np.exp(-gaps) @ (drifts * geometry.dated)

    def kappa(q, log_roughness):
        r = np.exp(log_roughness)
        return np.exp(-(1 + r) / r**2 * (np.sqrt(1 + r**2 * q) - 1))

    def warp(x, strength):
        edge, tilt = x.clip(-1, 1), np.tanh(strength)
        return (np.log(1 + tilt * edge) + (x - edge) * tilt / (1 + tilt * edge)) / strength

    def squares_of(ours, theirs, kind, strength):
        if kind == h.NUMBER:
            return np.subtract.outer(warp(ours, strength), warp(theirs, strength)) ** 2
        plain = LEVEL_GAP * np.not_equal.outer(ours, theirs)
        if kind == h.CATEGORY:
            return plain
        described = geometry.distances[kind][np.ix_(ours.astype(int), theirs.astype(int))]
        return expit(strength) * described + expit(-strength) * plain

    unknown_a, unknown_b = a[:, :inputs] >= h.UNKNOWN, b[:, :inputs] >= h.UNKNOWN
    typical, variances = (own if len(own) else 0 for own in (geometry.typical, geometry.unknown_variances))
    filled_a, filled_b = np.where(unknown_a, typical, a[:, :inputs]), np.where(unknown_b, typical, b[:, :inputs])
    squares = np.stack(list(map(squares_of, filled_a.T, filled_b.T, geometry.kinds, strengths)), axis=-1)
    squares += variances * (1 * unknown_a[:, None] + unknown_b) * (a[:, None, :inputs] != b[:, :inputs])
    each = kappa(squares / np.exp(lengths) ** 2, vector[h.ROUGHNESS])
    product = np.exp(vector[h.PRODUCT]) * np.prod(expit(-shares) + expit(shares) * each, axis=-1)
    radial = kappa(squares @ np.exp(radial_lengths) ** -2, vector[h.RADIAL_ROUGHNESS])
    ours, theirs = a[:, -1:].astype(int), b[:, -1].astype(int)
    private = 1 + np.exp(radial_sizes[ours]) * radial + np.exp(vector[h.NUGGET]) * (squares.sum(axis=-1) == 0)
    return loadings[ours] * loadings[theirs] * product + (ours == theirs) * private + from_blocks


def test_the_fast_exponential_has_full_precision():
    exponents = np.linspace(0, 50, 501)
    np.testing.assert_allclose([exp_minus(one) for one in exponents], np.exp(-exponents), rtol=1e-13)


@pytest.mark.parametrize("distance", [0.0, 0.3, 2.0])
def test_the_correlation_goes_from_the_squared_exponential_to_the_exponential(distance):
    assert correlation(distance**2, 1e-9)[0] == pytest.approx(np.exp(-(distance**2) / 2))
    assert correlation(distance**2, 1e9)[0] == pytest.approx(np.exp(-distance))


@every_geometry
@pytest.mark.parametrize("seed", range(3))
def test_the_kernel_is_its_formula(geometry, seed):
    a, vector = points(geometry, 15, seed), some_vector(geometry, seed)
    b = np.vstack([a[:4], points(geometry, 7, seed + 10)])
    np.testing.assert_allclose(covariance(a, b, vector, geometry, False), by_formula(a, b, vector, geometry), rtol=1e-9)
    square = by_formula(a, a, vector, geometry)
    np.testing.assert_allclose(covariance(a, a, vector, geometry, True), np.tril(square), rtol=1e-9)
    np.testing.assert_allclose(prior_variance(a, vector, geometry), square.diagonal(), rtol=1e-9)


@every_geometry
def test_the_kernel_is_positive_definite_wherever_the_prior_allows(geometry):
    rng, prior, x = np.random.default_rng(0), h.Prior(geometry), points(geometry, 60)
    for _ in range(40):
        vector = rng.normal(prior.centre, 3).clip(prior.lowest, prior.highest)
        values = np.linalg.eigvalsh(covariance(x, x, vector, geometry, True))
        assert values[0] > -1e-12 * values[-1]


@every_geometry
@pytest.mark.parametrize("outputs", [1, 3])
def test_pooled_replicates_have_the_likelihood_of_all_rows(geometry, outputs):
    results, vector = some_results(geometry, outputs), some_vector(geometry)
    noise = 0.1 / results.weights
    matrix = by_formula(results.x, results.x, vector, geometry) + np.diag(noise)
    solved = Factorisation(
        results, results.y, noise, covariance(results.points, results.points, vector, geometry, True)
    )
    log_density = np.mean(stats.multivariate_normal(cov=matrix).logpdf(results.y.T))
    assert solved.cost + len(results) / 2 * np.log(2 * np.pi) == pytest.approx(-log_density)
    np.testing.assert_allclose(solved.row_alpha, np.linalg.solve(matrix, results.y), atol=1e-8)
    rows = np.array([12, 0, 3, 5, 16])
    np.testing.assert_allclose(solved.row_precision(rows), np.linalg.inv(matrix)[np.ix_(rows, rows)], atol=1e-8)


def assert_has_its_gradient(posterior, vector):
    steps = 1e-5 * np.diag(posterior.free)
    numeric = [(posterior(vector + step)[0] - posterior(vector - step)[0]) / 2e-5 for step in steps]
    np.testing.assert_allclose(posterior(vector)[1], numeric, atol=1e-4, rtol=1e-4)


def posterior_of(geometry, kind):
    results = some_results(geometry, 3 if kind == "several outputs" else 1)
    if kind == "errors and limits":
        results = replace(results, errors=np.linspace(0, 0.2, 17), censored=np.resize([0.0, 1, 0, 0, -1], 17))
    if kind == "grades":
        results = replace(results, cuts=np.quantile(results.y, [0.3, 0.55, 0.8]))
    posterior = LogPosterior(results, geometry, learns_skew=kind not in ("several outputs", "grades"))
    posterior.means = np.sin(results.x[:, 0].clip(max=1))
    return posterior


@every_geometry
@pytest.mark.parametrize(
    ("kind", "skew"), [("plain", 1.5), ("errors and limits", -0.8), ("several outputs", 0), ("grades", 0)]
)
def test_every_gradient_matches_finite_differences(monkeypatch, geometry, kind, skew):
    monkeypatch.setattr(likelihood, "propagate", partial(intervals.propagate, settled=1e-10))  # it is exact only then
    posterior, vector = posterior_of(geometry, kind), some_vector(geometry)
    vector[h.SKEW] = skew
    vector = vector.clip(posterior.prior.lowest + 0.01, posterior.prior.highest - 0.01)  # beyond, the cost is infinite
    assert_has_its_gradient(posterior, vector)


def test_the_gradient_holds_for_runs_beyond_the_range():
    results, vector = some_results(NUMBERS), some_vector(NUMBERS)
    assert_has_its_gradient(LogPosterior(replace(results, x=1.3 * results.x), NUMBERS, learns_skew=False), vector)


def test_the_optimiser_ends_near_a_mode():
    posterior = posterior_of(MIXED, "plain")
    start = some_vector(MIXED)
    mode = local_mode(posterior, start, 200)
    assert mode.cost < posterior(start)[0] - 5
    assert local_mode(posterior, mode.vector, 200).cost > mode.cost - 0.5


@every_geometry
def test_the_posterior_is_the_conditional_normal_distribution(geometry):
    results, vector, new = some_results(geometry), some_vector(geometry), points(geometry, 9, seed=5)
    noise = 0.1 / results.weights
    across = by_formula(new, results.x, vector, geometry)
    gain = across @ np.linalg.inv(by_formula(results.x, results.x, vector, geometry) + np.diag(noise))
    matrix = by_formula(new, new, vector, geometry) - gain @ across.T
    process = Process(results, results.y, noise, vector, geometry)
    mean, variance = process.moments(new)
    np.testing.assert_allclose(mean, gain @ results.y, atol=1e-8)
    np.testing.assert_allclose(variance, matrix.diagonal(), atol=1e-8)
    np.testing.assert_allclose(process.covariance(new, new), matrix, atol=1e-8)
    np.testing.assert_allclose(process.covariance(new[:2], new[2:]), matrix[:2, 2:], atol=1e-8)


@every_geometry
def test_held_out_values_match_refits_without_a_point_and_its_replicates(geometry):
    results, vector = some_results(geometry), some_vector(geometry)

    def fitted(own):
        return Process(own, own.y, 0.1 / own.weights, vector, geometry)

    process = fitted(results)
    for place, point in enumerate(results.points):
        mean, variance = fitted(results.take(results.point_of != place)).moments(point[None])
        assert process.held_out[place] == pytest.approx(mean[0])
        assert process.held_out_variance[place] == pytest.approx(variance[0])


@pytest.mark.parametrize(("subset", "tolerance"), [(400, 1e-5), (200, 0.02)])
def test_a_sparse_process_is_close_to_the_exact_one(monkeypatch, subset, tolerance):
    monkeypatch.setattr("dal_wild.learner.gp.process.INDUCING_POINTS", subset)
    x, new, vector = points(NUMBERS, 400), 0.7 * points(NUMBERS, 50, seed=1), h.Prior(NUMBERS).centre
    vector[[h.NUGGET, h.ROUGHNESS, h.RADIAL_ROUGHNESS]] = -30, -3, -3
    y = np.sin(2 * x[:, 0]) + x[:, 1] ** 2 + np.random.default_rng(0).normal(0, 0.1, 400)
    results = Results.plain(x[:, :-1], y)
    given = results, results.y, np.full(400, 0.01), vector, NUMBERS
    exact, sparse = Process(*given), SparseProcess(*given)
    assert len(sparse.x) <= subset + 2
    np.testing.assert_allclose(sparse.moments(new)[0], exact.moments(new)[0], atol=tolerance)
    np.testing.assert_allclose(sparse.covariance(new, new), exact.covariance(new, new), atol=tolerance / 20)
    assert np.abs(sparse.held_out - exact.held_out).mean() < tolerance
    assert np.abs(sparse.held_out_variance / exact.held_out_variance - 1).mean() < 10 * tolerance


@pytest.mark.parametrize(("low", "high"), [(-np.inf, 0.5), (3, np.inf), (-1, 2), (-np.inf, -45), (40, 41), (-7, -6.9)])
def test_truncated_moments_are_scipys(low, high):
    log_probability, mean, lost = intervals.truncated_moments(float(low), float(high))
    truncated = stats.truncnorm(low, high)
    assert (mean, 1 - lost) == pytest.approx((truncated.mean(), truncated.var()), abs=1e-4)
    assert log_probability == pytest.approx(stats.norm.logpdf(mean) - truncated.logpdf(mean), rel=1e-6)


def with_intervals(kind, count):
    """Results at random points, and the ends of each one's interval on the latent scale."""
    x = points(NUMBERS, count, seed=3, reach=1)
    y = np.sin(2 * x[:, :1]) + x[:, 1:2] + 0.1 * np.random.default_rng(0).normal(size=(count, 1))
    results = Results.plain(x[:, :-1], y)
    if kind == "grades":
        results = replace(results, cuts=np.quantile(y, [0.3, 0.7]))
    else:
        limit = np.quantile(y, 0.8)
        results = replace(results, y=y.clip(min=limit), censored=-1.0 * (y[:, 0] < limit))
    posterior = LogPosterior(results, NUMBERS, learns_skew=False)
    vector = posterior.prior.centre.copy()
    vector[h.NUGGET] = -30
    h.by_input(vector, NUMBERS)[h.WARP_STRENGTH] = 0.1
    return posterior, vector, posterior.latent(0.0)


def test_the_likelihood_of_grades_is_the_probability_of_their_box():
    posterior, vector, latent = with_intervals("grades", 7)
    x = posterior.results.x
    matrix = by_formula(x, x, vector, NUMBERS) + np.diag(posterior.learned_noise(vector))
    box = stats.multivariate_normal(cov=matrix, seed=0).cdf(latent.high.clip(max=50), lower_limit=latent.low.clip(-50))
    assert posterior.solve(vector)[1] == pytest.approx(-np.log(box), abs=0.03)


@pytest.mark.parametrize("kind", ["limits", "grades"])
def test_intervals_give_the_posterior_of_a_long_gibbs_sampler(kind):
    """Two hundred chains side by side redraw each hidden value in turn, from its normal given all the others."""
    posterior, vector, latent = with_intervals(kind, 25)
    x, new, rng = posterior.results.x, points(NUMBERS, 20, seed=9, reach=1), np.random.default_rng(0)
    precision = np.linalg.inv(by_formula(x, x, vector, NUMBERS) + np.diag(posterior.learned_noise(vector)))
    hidden, kept = np.tile(latent.z[:, 0], (200, 1)), []
    for sweep in range(400):
        for i in posterior.intervals:
            deviation = precision[i, i] ** -0.5
            mean = hidden[:, i] - hidden @ precision[i] / precision[i, i]
            low, high = (ndtr((end[i] - mean) / deviation) for end in (latent.low, latent.high))
            hidden[:, i] = mean + deviation * ndtri(rng.uniform(low, high))
        if sweep >= 200 and sweep % 10 == 0:
            kept.append(hidden.copy())
    across = by_formula(new, x, vector, NUMBERS)
    means = np.vstack(kept) @ precision @ across.T
    variance = np.diag(by_formula(new, new, vector, NUMBERS) - across @ precision @ across.T) + means.var(axis=0)

    ours = Process(posterior.results, *posterior.observations(vector), vector, NUMBERS).moments(new)
    assert np.abs((ours[0][:, 0] - means.mean(axis=0)) / np.sqrt(variance)).max() < 0.1
    np.testing.assert_allclose(np.sqrt(ours[1]), np.sqrt(variance), rtol=0.07)


class KnownTarget:
    """A wide normal, a narrow one, the logarithm of a gamma variable, and a value that is not free."""

    free = np.array([1.0, 1, 1, 0])
    results = SimpleNamespace(points=np.zeros((9, 1)))

    def __call__(self, vector):
        wide, narrow, skewed, _ = vector
        cost = (wide - 1) ** 2 / 18 + narrow**2 / 0.02 + np.exp(skewed) - 2 * skewed
        return cost, np.array([(wide - 1) / 9, narrow / 0.01, np.exp(skewed) - 2, 0])


def test_the_chain_draws_from_a_known_target():
    chain = Chain(KnownTarget(), np.array([0.0, 0, 0, 7]), np.random.default_rng(0))
    *draws, fixed = np.transpose([chain.draw() for _ in range(2100)][100::2])
    for own, target in zip(draws, [stats.norm(1, 3), stats.norm(0, 0.1), stats.loggamma(2)], strict=True):
        assert stats.kstest(own, target.cdf).statistic < 0.07
    assert set(fixed) == {7}


@pytest.mark.parametrize("skew", [-4.0, 0.0, 0.5, 9.0])
def test_a_warp_standardises_and_has_its_slope_and_its_inverse(skew):
    y = np.random.default_rng(0).uniform(3, 8, (20, 1))
    warp = Warp.of(y, skew)
    z = warp.forward(y)
    assert (z.mean(), z.std()) == pytest.approx((0, 1))
    np.testing.assert_allclose(warp.back(z, z), y)
    np.testing.assert_allclose(warp.slope(y), (warp.forward(y + 1e-7) - warp.forward(y - 1e-7)) / 2e-7, rtol=1e-5)


def test_some_skew_is_the_logarithm():
    y = np.geomspace(2, 300, 9)[:, None]
    np.testing.assert_allclose(Warp.of(y, np.log(150)).forward(y), stats.zscore(np.log(y)), atol=1e-12)
