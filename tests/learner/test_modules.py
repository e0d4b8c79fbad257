"""Any PyTorch module as a learner: with every method, and beside plain PyTorch."""

from copy import deepcopy
from functools import cache

import numpy as np
import pytest
import torch
from sklearn.base import clone
from torch import nn

import dal_wild as dw
from dal_wild.errors import InputError, WorkError
from dal_wild.learner.interface import HasGradients, HasHiddenFeatures, HasVariants, RunsNetworks, offers
from dal_wild.learner.nn import inside
from dal_wild.learner.nn.modules import TrainedModule, fresh_copies
from dal_wild.methods.bald import dropout_variance
from dal_wild.methods.emoc import output_change
from dal_wild.methods.propose import Landscape
from dal_wild.methods.sketch import Sketch

ROBO = dw.get_problem("robo")
X, POOL = ROBO.space.sample(30, seed=0), ROBO.space.sample(24, seed=1)
Y = ROBO(X)
CPU = torch.device("cpu")


def dense(width=8):
    return nn.Sequential(nn.Linear(4, width), nn.Tanh(), nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 2))


def convolutional():
    return nn.Sequential(
        *(nn.Linear(4, 12), nn.LayerNorm(12), nn.ReLU(inplace=True), nn.Unflatten(1, (2, 6))),
        *(nn.Conv1d(2, 3, 3), nn.BatchNorm1d(3), nn.SiLU(), nn.Dropout(0.1), nn.Flatten(), nn.Linear(12, 2)),
    )


class Sequence(nn.Module):
    """Reads the inputs as a sequence, with the rows on the second axis."""

    def __init__(self, core):
        super().__init__()
        self.embed, self.core, self.out = nn.Linear(1, 4), core, nn.Linear(4, 2)

    def forward(self, x):
        h = self.core(self.embed(x.T[:, :, None]))
        return self.out((h[0] if isinstance(h, tuple) else h).mean(dim=0))


class Branching(nn.Module):
    """`vmap` refuses it. It also overwrites its input, and no layer draws its weights."""

    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(0.1 * torch.randn(4, 2))

    def forward(self, x):
        x *= 2
        return torch.tanh(x @ self.weight) if x.isfinite().all() else x


MODULES = {
    "convolutional": convolutional,
    "double": lambda: dense().double(),
    "attention": lambda: Sequence(nn.TransformerEncoderLayer(4, 2, 6)),
    "recurrent": lambda: Sequence(nn.LSTM(4, 4)),
    "branching": Branching,
    "lazy": lambda: nn.Sequential(nn.LazyLinear(6), nn.Tanh(), nn.Linear(6, 2)),
}


def made(make):
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        return make()


def regressor(make=dense, **settings):
    defaults = {"members": 2, "steps": 4, "learning_rate": 0.01, "random_state": 0}
    return dw.ModuleRegressor(made(make), **defaults | settings)


@cache
def fitted(name):
    return regressor(MODULES[name]).fit(X, Y)


def picks(method, model):
    return dw.select(method, POOL, 4, x=X, y=Y, model=model, seed=0).tolist()


@pytest.mark.parametrize("method", dw.METHODS)
def test_every_method_runs_with_a_module_and_repeats(method):
    learner, state = regressor(convolutional), torch.get_rng_state()
    sizes = {"steps": 1, "k": 4, "n_start": 20, "n_test": 20}
    first, again = (dw.run_al(ROBO, method, 4, learner=learner, **sizes) for _ in range(2))
    assert len(np.unique(first.x, axis=0)) == 24
    assert first.curve.equals(again.curve)
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize("name", sorted(set(MODULES) - {"convolutional"}))
def test_each_kind_of_module_has_every_capability(name):
    model = fitted(name)
    before = model.predict_members(POOL)
    assert before.std(axis=0).min() > 0
    for method in ("auto", "emoc", "cluster_var", "learning_loss", "bald"):
        assert picks(method, model) != [0, 1, 2, 3], method  # as it would be if every score were the same
    np.testing.assert_array_equal(model.predict_members(POOL), before)


@pytest.mark.parametrize("model", [dw.Ensemble(), dw.ModuleRegressor(nn.Identity())], ids=["ensemble", "module"])
def test_both_kinds_of_networks_offer_the_protocols(model):
    assert all(offers(model, each) for each in (RunsNetworks, HasHiddenFeatures, HasGradients, HasVariants))


def jacobian(module, points):
    """(points, outputs, weights), by one backward pass for each number."""
    weights = list(module.parameters())
    outputs = module(torch.tensor(points).to(weights[0]))
    rows = [torch.autograd.grad(value, weights, retain_graph=True) for value in outputs.flatten()]
    return torch.stack([torch.cat([part.flatten() for part in row]) for row in rows]).view(*outputs.shape, -1)


@pytest.mark.parametrize("name", MODULES)
def test_emoc_scores_are_those_of_full_jacobians(name):
    model, points = fitted(name), POOL[:6]
    members = torch.tensor(model.predict_members(points))
    changes = []
    for module, errors in zip(model.modules_, members - members.mean(dim=0), strict=True):
        full = model.outputs_.scale * jacobian(module, model.scaler_.transform(points)).double()
        changes.append(torch.einsum("mcp,nop,no->nmc", full[:3], full, errors).abs().sum(dim=2).mean(dim=1))
    ours = output_change(model, points, points[:3], np.tile([0, 1], (3, 1)))
    np.testing.assert_allclose(ours, torch.stack(changes).mean(dim=0), rtol=2e-3)


def test_the_sketch_of_a_large_module_estimates_its_kernel():
    model = regressor(lambda: dense(100), members=1, standardise=False).fit(X, Y)
    assert model.weight_count() > 2 * inside.LONGEST_GRADIENT
    full = jacobian(model.modules_[0], POOL[:8]).flatten(1)
    sketches = [Sketch(model, 1000, np.random.default_rng(seed)).of(POOL[:8]) for seed in range(10)]
    estimate = sum(features @ features.T / 1000 for features in sketches) / len(sketches)
    assert (estimate - full @ full.T).norm() < 0.08 * (full @ full.T).norm()


def test_hidden_features_are_what_the_later_layers_read():
    module, x = fitted("convolutional").modules_[0], torch.tensor(POOL).float()
    with torch.no_grad():
        expected = [module[:4](x).mean(dim=2), module[:-1](x)]
    torch.testing.assert_close(inside.hidden_features(module, x), expected)
    for rows in (1, 4, 5):  # the sequence has four places, which must not be taken for rows
        [features] = inside.hidden_features(fitted("attention").modules_[0], x[:rows])
        assert features.shape == (rows, 4)


def test_dropout_variance_has_its_closed_form():
    model = regressor(lambda: nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.Linear(8, 1)), standardise=False)
    network = model.with_dropout(0.2, seed=0).fit(X, Y[:, 0])
    module = network.modules_[0].module
    terms = module[:2](torch.tensor(POOL[:1]).float()) * module[2].weight * network.outputs_.scale
    measured = dropout_variance(network, POOL[:1].repeat(2000, axis=0), np.random.default_rng(0)).mean()
    assert measured == pytest.approx(terms.square().sum().item() * 0.2 / 0.8 * 24 / 25, rel=0.04)


@pytest.mark.parametrize("settings", [{"space": ROBO.space}, {}, {"standardise": False}])
def test_the_landscape_is_the_model(settings):
    model = regressor(**settings).fit(X, Y)
    points = model.scaled_points(X)
    assert 0.7 < points.abs().max() < 1.5
    landscape = Landscape(model, points, -torch.ones(1), torch.ones(1), np.random.default_rng(0))
    np.testing.assert_allclose(landscape.predict_members(points), model.predict_members(X), atol=1e-5)


def test_training_is_plain_adam_on_the_measured_values():
    y = Y.copy()
    y[::3, 1] = np.nan
    settings = {"members": 1, "weight_decay": 0.1, "standardise": False}
    ours = regressor(steps=20, **settings).fit(X, y)
    module = regressor(steps=1, learning_rate=1e-30, **settings).fit(X, y).modules_[0]
    adam = torch.optim.Adam(module.parameters(), 0.01, weight_decay=0.1)
    targets = torch.tensor(ours.outputs_.encode(y)).float()
    for _ in range(20):
        adam.zero_grad()
        errors = (module(torch.tensor(X).float()) - targets)[~targets.isnan()]
        (errors.square().sum() / y.size).backward()
        adam.step()
    torch.testing.assert_close(ours.modules_[0].state_dict(), module.state_dict())


def test_every_seed_and_member_starts_from_other_weights():
    def starts(seed):
        model = regressor(steps=1, learning_rate=1e-30, random_state=seed).fit(X, Y)
        return [module[0].weight[0, 0].item() for module in model.modules_]

    assert starts(0) == starts(0)
    assert len({*starts(0), *starts(1), made(dense)[0].weight[0, 0].item()}) == 5


def test_fresh_weights_keep_the_authors_scale_and_what_is_frozen():
    module = made(lambda: dense(30))
    module[0].requires_grad_(False)
    nn.init.normal_(module[2].weight, std=5)
    nn.init.zeros_(module[2].bias)
    [copy] = made(lambda: fresh_copies(module, 1, X, CPU))
    assert torch.equal(copy[0].weight, module[0].weight)
    assert not torch.equal(copy[2].weight, module[2].weight)
    assert copy[2].weight.std().item() == pytest.approx(5, rel=0.1)
    assert not copy[2].bias.any()


def test_a_warm_start_goes_on_and_a_cold_one_starts_again():
    cold = regressor(steps=15, batch_size=16).fit(X, Y)
    first = cold.score(X, Y)
    assert cold.fit(X, Y).score(X, Y) == first
    assert clone(cold).set_params(warm_start=True).fit(X, Y).fit(X, Y).score(X, Y) > first + 0.02


def test_batch_norm_takes_a_single_row():
    np.testing.assert_allclose(regressor(convolutional).fit(X[:1], Y[:1]).predict(X[:1]), Y[:1])


def test_a_trained_module_is_read_as_it_is_and_is_trained_no_further(monkeypatch):
    module = made(convolutional).requires_grad_(False)
    before = deepcopy(module.state_dict())
    monkeypatch.setattr("dal_wild.learner.nn.modules.train", None)
    for method in ("gsxy", "lcmd", "bait", "maxdet", "badge"):
        assert picks(method, module) != [0, 1, 2, 3]
    assert module.training
    torch.testing.assert_close(module.state_dict(), before)


def test_a_trained_modules_committee_is_centred_on_it():
    module = made(dense)
    view = TrainedModule(module, POOL, X, Y)
    view.settings.steps = 5
    members = view.predict_members(POOL)
    np.testing.assert_allclose(members.mean(axis=0), module(torch.tensor(POOL).float()).detach(), atol=1e-6)
    assert members.std(axis=0).min() > 0
    for method in ("auto", "qbc", "emoc", "na_qbc", "bald", "learning_loss", "cluster_var", "black_box"):
        assert picks(method, view) != [0, 1, 2, 3], method
    with pytest.raises(InputError, match="pass x and y"):
        dw.select("qbc", POOL, 4, model=module)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"module": dense}, "must be a PyTorch module"),
        ({"module": nn.Tanh()}, "no weights to train"),
        ({"module": nn.Linear(4, 3)}, "3 outputs for 2 targets"),
        ({"module": nn.Linear(5, 2)}, "cannot take rows of 4 inputs"),
        ({"members": 0}, "members"),
        ({"learning_rate": -1}, "learning_rate"),
        ({"batch_size": 0.5}, "batch_size"),
        ({"device": "gpu"}, "device"),
    ],
)
def test_a_wrong_setting_is_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        regressor().set_params(**settings).fit(X, Y)


def test_a_wrong_setting_stops_a_run_before_any_label():
    problem = dw.Problem("unused", lambda x: pytest.fail("A label was spent."), ROBO.space)
    with pytest.raises(InputError, match="learning_rate"):
        dw.run_al(problem, "random", learner=regressor(learning_rate=0))


def test_divergence_is_an_error():
    with pytest.raises(WorkError, match="diverged"):
        regressor(learning_rate=1e30).fit(X, Y)


def test_a_sweep_varies_the_training_of_a_module(tmp_path):
    sizes = {"steps": 1, "k": 4, "n_start": 20, "n_test": 50}
    vary = {"learner.steps": [1, 30]}
    results = dw.run_sweep(
        ["robo"], ["lcmd"], [4], [0], learner=regressor(), vary=vary, out=tmp_path, workers=1, **sizes
    )
    final = results.query("method == 'lcmd' and step == 1").set_index("learner.steps")["mse"]
    assert final[30] < 0.7 * final[1]


def test_a_fit_leaves_the_users_module_and_works_in_inference_mode():
    model = regressor(convolutional)
    before = deepcopy(model.module.state_dict())
    with torch.inference_mode():
        inside_picks = picks("bait", model.fit(X, Y))
    assert inside_picks == picks("bait", fitted("convolutional"))
    torch.testing.assert_close(model.module.state_dict(), before)
