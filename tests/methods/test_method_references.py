"""Each method beside something independent: a peer library, torch.func, or its formula by brute force."""

from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from skactiveml.base import SkactivemlRegressor
from skactiveml.pool import CoreSet, GreedySamplingTarget, QueryByCommittee
from torch.func import jacrev, vmap
from torch.nn import functional

import dal_wild as dw
from dal_wild.analysis.error_ranks import ranks_along_a_run
from dal_wild.learner.nn.recipe import linear_rates
from dal_wild.methods.bald import dropout_variance
from dal_wild.methods.emoc import output_change
from dal_wild.methods.greedy import squared_gaps
from dal_wild.methods.learning_loss import HEAD_BETAS, HEAD_STEPS, PAIRS, Head, fold_networks, left_out_losses
from dal_wild.methods.model import ModelView, member_deviations

CUBE = dw.Space(dict.fromkeys("abc", (-1, 1)))


def make_round(seed=0, outputs=1, n_pool=150):
    x, pool = np.split(CUBE.sample(40 + n_pool, seed), [40])
    y = 5 + 3 * np.sin((x @ [1, 2, -1])[:, None] * np.linspace(1, 3, outputs) + x[:, :1] ** 2)
    model = dw.Ensemble(hidden=(10, 6), members=4, steps=60, space=CUBE, random_state=seed).fit(x, y)
    return SimpleNamespace(x=x, y=y, pool=pool, model=model)


def picks(method, r, k=12, **options):
    return dw.select(method, r.pool, k, x=r.x, y=r.y, model=r.model, space=CUBE, seed=0, **options).tolist()


class Fitted(SkactivemlRegressor):
    def __init__(self, function=None):
        super().__init__()
        self.function = function

    def fit(self, X, y, sample_weight=None):
        return self

    def __sklearn_is_fitted__(self):
        return True

    def predict(self, X):
        return self.function(X)


@pytest.mark.parametrize("seed", range(3))
def test_picks_are_scikit_activemls(seed):
    r = make_round(seed)
    y, query = r.y[:, 0], {"candidates": r.pool, "batch_size": 12}
    mean = Fitted(lambda x: r.model.predict(x)[:, 0])
    members = [Fitted(lambda x, i=i: r.model.predict_members(x)[i, :, 0]) for i in range(4)]
    expected = {
        "gsx": CoreSet().query(r.x, y, **query),
        "gsy": GreedySamplingTarget(method="GSy").query(r.x, y, mean, fit_reg=False, **query),
        "gsxy": GreedySamplingTarget(method="GSi").query(r.x, y, mean, fit_reg=False, **query),
        "qbc": QueryByCommittee().query(r.x, y, members, fit_ensemble=False, **query),
    }
    assert {name: picks(name, r) for name in expected} == {name: order.tolist() for name, order in expected.items()}


def brute_force(method, r, k):
    def unit(term):
        return (term - term.min()) / (term.max() - term.min())

    members = r.model.predict_members(r.pool)
    mean, variance = members.mean(axis=0), members.var(axis=0).mean(axis=1)
    nearest = cdist(r.pool, r.pool).argsort(axis=1)[:, 1:11]
    density = np.take_along_axis(1 - cdist(r.pool, r.pool, "cosine"), nearest, axis=1).mean(axis=1)
    chosen = []
    for _ in range(k):
        dx, dy = cdist(r.pool, np.vstack([r.x, r.pool[chosen]])), cdist(mean, np.vstack([r.y, mean[chosen]]))
        gap = dx.min(axis=1)
        score = {
            "gsx": gap,
            "gsy": dy.min(axis=1),
            "gsxy": (dx * dy).min(axis=1),
            "qbc": variance,
            "qbc_div": unit(variance) / 2 + unit(gap) / 2,
            "qbc_div_den": (unit(variance) + unit(gap) + unit(density)) / 3,
            "dacs": unit(gap) / 2 + unit(density) / 2,
        }[method]
        chosen.append(max((i for i in range(len(r.pool)) if i not in chosen), key=lambda i: score[i]))
    return chosen


@given(seed=st.integers(0, 10_000), outputs=st.sampled_from([1, 3, 25]), k=st.integers(1, 15))
def test_picks_follow_the_formulas(seed, outputs, k):
    """With 25 outputs the ensemble works in 6 coordinates, and the brute force in all 25."""
    r = make_round(seed, outputs, n_pool=60)
    for method in ("gsx", "gsy", "gsxy", "qbc", "qbc_div", "qbc_div_den", "dacs"):
        assert picks(method, r, k) == brute_force(method, r, k), method


@pytest.mark.parametrize("method", ["gsy", "gsxy", "qbc", "qbc_div", "qbc_div_den", "black_box"])
def test_any_committee_will_do(method):
    r = make_round(outputs=25)
    expected = picks(method, r)
    r.model = SimpleNamespace(predict_members=r.model.predict_members)
    assert picks(method, r) == expected


def member_function(model):
    """One member's outputs in the units of y, written out afresh as a function of its dense layers' weights."""
    outputs = model.outputs_
    basis = torch.eye(len(outputs.centre)).double() if outputs.basis is None else torch.tensor(outputs.basis)

    def function(weights, x):
        a = x * 3**0.5
        for weight in weights[:-1]:
            a = functional.silu(a @ weight[:-1] + weight[-1])
        return outputs.scale * basis @ (a @ weights[-1][:-1] + weights[-1][-1]) + torch.tensor(outputs.centre)

    return function


def emoc_by_jacobians(r, references):
    """(pool, references, outputs): the members' mean absolute output change."""
    function, members = member_function(r.model), torch.tensor(r.model.predict_members(r.pool))
    changes = []
    for member, errors in enumerate(members - members.mean(dim=0)):
        weights = [layer[member].double() for layer in r.model.network_.layer_weights()[::2]]
        at_pool, at_references = (
            torch.cat([part.flatten(2) for part in vmap(jacrev(function), (None, 0))(weights, torch.tensor(points))], 2)
            for points in (r.pool, references)
        )
        changes.append(torch.einsum("mcp,nop,no->nmc", at_references, at_pool, errors).abs())
    return torch.stack(changes).mean(dim=0).numpy()


@pytest.mark.parametrize("outputs", [1, 3, 9])
def test_emoc_scores_are_those_of_full_jacobians(outputs):
    r = make_round(outputs=outputs, n_pool=300)
    expected = emoc_by_jacobians(r, r.pool[:7])
    every = np.tile(np.arange(outputs), (7, 1))
    np.testing.assert_allclose(output_change(r.model, r.pool, r.pool[:7], every), expected.sum(2).mean(1), rtol=2e-3)
    some = np.arange(7)[:, None] % outputs
    estimate = outputs * expected[:, np.arange(7), some[:, 0]].mean(axis=1)
    np.testing.assert_allclose(output_change(r.model, r.pool, r.pool[:7], some), estimate, rtol=2e-3)


def test_emoc_picks_the_largest_changes():
    r = make_round(outputs=2, n_pool=50)
    assert picks("emoc", r) == np.argsort(-emoc_by_jacobians(r, r.pool).sum(2).mean(1))[:12].tolist()


@pytest.mark.parametrize("device", ["cpu", torch.device("cpu")], ids=["numpy", "torch"])
def test_gaps_are_the_least_products_of_distances(device):
    rng = np.random.default_rng(0)
    views = [(rng.normal(size=(700, dim)), rng.normal(size=(150, dim))) for dim in (3, 5)]
    expected = np.prod([cdist(*view, "sqeuclidean") for view in views], axis=0).min(axis=1)
    np.testing.assert_allclose(squared_gaps(views, device), expected, rtol=1e-9)


def test_cluster_var_by_brute_force():
    r, k = make_round(n_pool=80), 5
    variance = r.model.predict_members(r.pool).var(axis=0).mean(axis=1)
    shortlist = np.argsort(-variance)[: 10 * k]
    features = r.model.network_.hidden(r.model.inputs(r.pool))[-1].flatten(0, 1).T.numpy()
    distances, clusters = cdist(features, features), [[i] for i in shortlist]
    while len(clusters) > len(shortlist) / 10:
        a, b = min(combinations(clusters, 2), key=lambda pair: distances[np.ix_(*pair)].mean())
        clusters = [c for c in clusters if c not in (a, b)] + [a + b]
    clusters.sort(key=lambda c: (len(c), -variance[c].max()))
    assert picks("cluster_var", r, k) == [max(c, key=lambda i: variance[i]) for c in clusters]


def test_dropout_variance_by_enumerating_every_mask():
    r = make_round(outputs=2)
    model = dw.Ensemble(hidden=(2, 2), steps=60, space=CUBE).with_dropout(0.5, seed=0).fit(r.x, r.y)
    first, second, last = (layer[0].numpy() for layer in model.network_.layer_weights()[::3])
    masks = 2.0 * (np.arange(256)[:, None] >> np.arange(8) & 1)

    def silu(z):
        return z / (1 + np.exp(-z))

    h = silu(r.pool[0] * 3**0.5 @ first[:-1] + first[-1]) * masks[:, :4]
    y = model.outputs_.scale * (silu(h @ second[:-1] + second[-1]) * masks[:, 4:]) @ last[:-1]
    measured = dropout_variance(model, r.pool[:1].repeat(5000, axis=0), np.random.default_rng(0)).mean()
    assert measured == pytest.approx(y.var(axis=0).mean() * 24 / 25, rel=0.03)


def test_bald_picks_by_its_own_network_and_keeps_it():
    r, memory = make_round(), {}
    chosen = picks("bald", r, memory=memory)
    network = memory["bald"]
    variance = (
        dropout_variance(network, r.pool.repeat(40, axis=0), np.random.default_rng(0)).reshape(-1, 40).mean(axis=1)
    )
    assert (network.dropout, network.members) == (0.05, 1)
    assert variance[chosen].mean() > np.quantile(variance, 0.75)
    picks("bald", r, memory=memory)
    assert memory["bald"] is network
    assert network.fits_ == 2


def test_the_head_trains_as_autograd_does_on_torchs_margin_loss(monkeypatch):
    rng = np.random.default_rng(0)
    features, losses = rng.normal(size=(3, 200, 5)).astype(np.float32), rng.uniform(size=200)
    head = Head(3, 5, rng)
    untrained = head.predict(features)
    weights = torch.tensor(head.weights, requires_grad=True)

    def predict(rows):
        first, last = weights[:, :96].view(3, 6, 16), weights[:, 96:].view(3, 17, 1)
        hidden = torch.relu(torch.tensor(features[:, rows]) @ first[:, :-1] + first[:, -1:])
        return (hidden @ last[:, :-1] + last[:, -1:]).sum(dim=(0, 2))

    batches = np.random.default_rng(1).integers(200, size=(HEAD_STEPS, 2 * PAIRS))
    adam = torch.optim.Adam([weights], betas=HEAD_BETAS)
    for rows, rate in zip(batches, linear_rates(1e-3, HEAD_STEPS), strict=True):
        order = torch.tensor(np.sign(losses[rows[:PAIRS]] - losses[rows[PAIRS:]])).float()
        adam.zero_grad()
        functional.margin_ranking_loss(*predict(rows).view(2, -1), order, margin=1).backward()
        adam.param_groups[0]["lr"] = rate
        adam.step()

    monkeypatch.setattr("dal_wild.methods.learning_loss.HEAD_RATE", 1e-3)
    head.fit(features, losses, np.random.default_rng(1))
    scores = [head.predict(features), predict(slice(None)).detach().numpy()]
    np.testing.assert_allclose(*(score - score.mean() for score in scores), atol=5e-3)  # ranks have no offset
    assert (scores[0] - untrained).std() > 0.05


def test_a_left_out_loss_comes_from_a_network_that_never_saw_the_label():
    r = make_round()

    def root_loss_of_row_5(shift):
        y = r.y + shift * (np.arange(40) == 5)[:, None]
        networks = fold_networks(r.model, np.random.default_rng(0))
        left_out_losses(networks, r.x[:30], y[:30])
        return left_out_losses(networks, r.x, y)[5] ** 0.5

    assert root_loss_of_row_5(200) - root_loss_of_row_5(100) == pytest.approx(100, rel=1e-9)


@pytest.mark.parametrize("problem", ["robo", "stack", "damp"])
@pytest.mark.parametrize(("method", "least"), [("qbc", 0.5), ("emoc", 0.5), ("learning_loss", 0.4), ("bald", 0.15)])
def test_uncertainty_scores_find_the_true_error(method, least, problem):
    """The standard error of a correlation over these 1,920 candidates is 0.02."""
    found = ranks_along_a_run(method, problem, own_picks=False, steps=3, seed=103)
    assert found["rank correlation"] > least
    assert found["error at the picks"] > 2


@pytest.mark.parametrize("outputs", [1, 25])
def test_black_box_features_give_the_committees_covariance(outputs):
    r = make_round(outputs=outputs, n_pool=20)
    by_output = r.model.predict_members(r.pool).transpose(2, 1, 0)
    features = member_deviations(ModelView(r.model, lambda points: points, outputs), r.pool)
    np.testing.assert_allclose(features @ features.T, sum(np.cov(each, ddof=0) for each in by_output), atol=1e-9)


def test_black_box_by_brute_force():
    r = make_round(outputs=2, n_pool=80)
    members = r.model.predict_members(np.vstack([r.pool, r.x]))
    distances = (members[:, :80, None] - members[:, None]).var(axis=0).sum(axis=2)  # the variance of a difference
    centres = list(range(80, 120))
    for _ in range(12):
        gaps, owners = distances[:, centres].min(axis=1), distances[:, centres].argmin(axis=1)
        centres.append(int(np.argmax(gaps * (owners == np.bincount(owners, gaps).argmax()))))
    assert picks("black_box", r) == centres[40:]
