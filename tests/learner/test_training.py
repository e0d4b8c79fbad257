"""Both engines beside plain PyTorch modules, autograd and torch.optim."""

import subprocess
import sys
from copy import deepcopy

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

import dal_wild as dw
from dal_wild.learner.ensemble import build_network, compiled_architecture
from dal_wild.learner.nn import activations, compiled, layers, training
from dal_wild.learner.nn.outputs import Outputs
from dal_wild.learner.nn.recipe import Labelled, Optimiser, draw_batches, linear_rates
from dal_wild.learner.presets import get_learner

BETAS = (0.9, 0.99)
PLAIN = {"silu": {}, "sinusoidal": {"frequency": 2.0}, "relu": {"activation": "relu"}}
ARCHITECTURES = PLAIN | {
    "paper": {"activation": "relu", "batch_norm": True},
    "convolutional": {"activation": "relu", "batch_norm": True, "head": "convolutional"},
}
CASES = [("compiled", name) for name in PLAIN] + [("autograd", name) for name in ARCHITECTURES]


def make(steps=1, members=3, hidden=(7, 5), **settings):
    """An untrained ensemble with 3 inputs and 6 outputs, its data, and its batches."""
    rng = np.random.default_rng(0)
    model = dw.Ensemble(hidden=hidden, members=members, device="cpu", **settings)
    model.outputs_ = Outputs(np.zeros(6), 1.0, None)
    model.network_ = build_network(model, 3, model.outputs_, rng)
    model.architecture_ = compiled_architecture(model)
    x = rng.normal(size=(50, 3)).astype(np.float32)
    return model, Labelled(x, np.hstack([np.sin(x), np.cos(x)])), draw_batches(50, members, steps, 20, rng)


def train(engine, model, data, batches, optimiser):
    if engine == "compiled":
        compiled.train(model.architecture_, model.network_.weights.numpy(), data, batches, optimiser)
    else:
        training.train(model.network_, data, batches, optimiser)


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.forward = function


def plain(network, member):
    """One member as ordinary modules."""
    modules = []

    def add(module, weight, bias):
        module.weight.data, module.bias.data = weight.clone().view_as(module.weight), bias.clone()
        modules.append(module)

    for layer, weights in zip(network.layers, network.layer_weights(), strict=True):
        own = weights[member]
        if isinstance(layer, layers.Dense):
            add(nn.Linear(layer.inputs, layer.outputs), own[:-1].T.contiguous(), own[-1])
        elif isinstance(layer, layers.BatchNorm):
            add(nn.BatchNorm1d(layer.width), *own)
        elif isinstance(layer, layers.Upsample):
            stages = [(1, 4, 4, 2, 1), (4, 4, 3, 1, 1), (4, 4, 3, 1, 1), (4, 1, 1, 1, 0)]
            parts = iter(own[0].split([16, 4, 48, 4, 48, 4, 4, 1]))
            modules.append(nn.Unflatten(1, (1, -1)))
            for stage in stages:
                add(nn.ConvTranspose1d(*stage), next(parts), next(parts))
            modules.append(nn.Flatten())
        else:
            modules.append(Function(layer.function))
    return nn.Sequential(*modules)


def follow(module, data, batches, rates, loss=None, weight_decay=0.0):
    """Train one module with torch's Adam."""
    x, y = torch.tensor(data.x), torch.tensor(data.y)
    adam = torch.optim.Adam(module.parameters(), betas=BETAS, weight_decay=weight_decay)
    for rows, rate in zip(batches, rates, strict=True):
        adam.param_groups[0]["lr"] = rate
        adam.zero_grad()
        errors = module(x[rows]) - y[rows]
        (errors.square().mean() if loss is None else loss(errors, rows, module)).backward()
        adam.step()


def assert_same_weights(network, modules):
    for member, module in enumerate(modules):
        ours = list(plain(network, member).parameters())
        torch.testing.assert_close(ours, list(module.parameters()), atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize(("engine", "architecture"), CASES)
def test_training_follows_torch_adam(engine, architecture):
    """The decay is as large as the gradients, so a gradient of the wrong size would show although Adam rescales it."""
    model, data, batches = make(steps=25, **ARCHITECTURES[architecture])
    modules = [plain(model.network_, member) for member in range(3)]
    rates = linear_rates(4e-3, 25)
    train(engine, model, data, batches, Optimiser(rates, BETAS, False, 1e-2))
    for module, own in zip(modules, batches, strict=True):
        follow(module, data, own, rates, weight_decay=1e-2)
    assert_same_weights(model.network_, modules)
    x = torch.tensor(data.x)
    expected = torch.stack([module.eval()(x).T for module in modules])
    torch.testing.assert_close(model.coordinates(x.T.expand(3, -1, -1)), expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize("engine", ["compiled", "autograd"])
@pytest.mark.parametrize("with_basis", [False, True])
def test_the_loss_weighs_each_output(engine, with_basis):
    model, data, batches = make(steps=25)
    rng = np.random.default_rng(1)
    basis = np.linalg.qr(rng.normal(size=(9, 6))).Q if with_basis else np.eye(6)
    weights = rng.integers(3, size=(50, len(basis))).astype(float)
    modules = [plain(model.network_, member) for member in range(3)]
    rates = np.full(25, 2e-3)
    weighted = data._replace(weights=weights, basis=basis) if with_basis else data._replace(weights=weights)
    train(engine, model, weighted, batches, Optimiser(rates, BETAS, False, 1e-2))

    def loss(errors, rows, _):
        return (torch.tensor(weights[rows]) * (errors.double() @ torch.tensor(basis.T)) ** 2).sum() / errors.numel()

    for module, own in zip(modules, batches, strict=True):
        follow(module, data, own, rates, loss, 1e-2)
    assert_same_weights(model.network_, modules)


def test_the_sparse_penalty_follows_autograd():
    model, data, batches = make(steps=25, frequency=1.0)
    modules = [plain(model.network_, member) for member in range(3)]
    rates = np.full(25, 2e-3)
    train("compiled", model, data, batches, Optimiser(rates, BETAS, False, 1e-2, 5e-3))

    def loss(errors, _, module):
        squares = sum(layer.weight.square().sum() for layer in module[::2])
        lengths, smoothing = module[0].weight.norm(dim=0), compiled.SMOOTHING
        return errors.square().mean() + 5e-3 * (squares + (lengths - smoothing * (lengths + smoothing).log()).sum())

    for module, own in zip(modules, batches, strict=True):
        follow(module, data, own, rates, loss)
    assert_same_weights(model.network_, modules)


@pytest.mark.parametrize("engine", ["compiled", "autograd"])
def test_soap_is_torch_adam_on_turned_weights(engine):
    model, data, batches = make(steps=20, hidden=(4, 5), frequency=2.0)  # so narrow that every axis is well determined
    x, y = torch.tensor(data.x).double(), torch.tensor(data.y).double()
    start = [weight[1].double().requires_grad_() for weight in model.network_.layer_weights()[::2]]

    def run(weights, rows):
        a, inputs, outputs = x[rows], [], []
        for weight, activation in zip(weights, (torch.sin, nn.functional.silu, lambda z: z), strict=True):
            inputs.append(nn.functional.pad(a, (0, 1), value=1))
            outputs.append(inputs[-1] @ weight)
            a = activation(outputs[-1])
        return nn.functional.mse_loss(a, y[rows]), inputs, outputs

    loss, inputs, outputs = run(start, batches[1, 0])
    factors = zip(inputs, torch.autograd.grad(loss, outputs), strict=True)
    axes = [[torch.linalg.svd(values.detach()).Vh.T for values in pair] for pair in factors]
    turned = [(u.T @ weight.detach() @ v).requires_grad_() for (u, v), weight in zip(axes, start, strict=True)]

    def turned_back():
        return [u @ weight @ v.T for (u, v), weight in zip(axes, turned, strict=True)]

    adam = torch.optim.Adam(turned, 1e-3, BETAS, weight_decay=1e-2)
    for rows in batches[1]:
        adam.zero_grad()
        run(turned_back(), rows)[0].backward()
        adam.step()
    train(engine, model, data, batches, Optimiser(np.full(20, 1e-3), BETAS, True, 1e-2))
    ours = [weight[1].double() for weight in model.network_.layer_weights()[::2]]
    torch.testing.assert_close(ours, turned_back(), atol=1e-4, rtol=0)


def test_compiled_dropout_follows_autograd_with_the_same_masks():
    model, data, batches = make(steps=25, members=1, dropout=0.3)
    model.network_.layers[2::3] = [layers.Activation(torch.clone)] * 2
    module, used = plain(model.network_, 0), [0]

    def masked(a):
        mask = np.ones(a.numel(), np.float32)
        used[0] = activations.drop(mask, mask.copy(), 0.3, used[0])
        return a * torch.tensor(mask).view(a.T.shape).T

    module[2] = module[5] = Function(masked)
    rates = np.full(25, 2e-3)
    follow(module, data, batches[0], rates, weight_decay=1e-2)
    train("compiled", model, data, batches, Optimiser(rates, BETAS, False, 1e-2))
    assert_same_weights(model.network_, [module])


@pytest.mark.parametrize("share", [0.1, 0.5])
@pytest.mark.parametrize("count", [0, 2**32 - 5000])
def test_dropouts_masks_have_that_share_and_no_pattern(share, count):
    mask = np.ones(2**18, np.float32)
    activations.drop(mask, mask.copy(), share, count)
    assert np.mean(mask == 0) == pytest.approx(share, abs=0.004)
    assert mask.mean() == pytest.approx(1, abs=0.008)
    assert all(abs(np.corrcoef(mask, np.roll(mask, lag))[0, 1]) < 0.008 for lag in (1, 2, 128, 4096, 8192, 24576))


@pytest.mark.parametrize(("name", "exact"), [("sine", torch.sin), ("silu", nn.SiLU()), ("relu", torch.relu)])
def test_the_activations_are_exact_to_single_precision(name, exact):
    z = np.concatenate([np.linspace(-20, 20, 100_000), np.linspace(-1000, 1000, 100_000), [np.nan]], dtype=np.float32)
    value, slope = np.empty_like(z), np.empty_like(z)
    getattr(activations, name)(z, value, slope)
    argument = torch.tensor(z[:-1]).double().requires_grad_()
    exact(argument).sum().backward()
    np.testing.assert_allclose(value[:-1], exact(argument).detach(), rtol=4e-7, atol=4e-7)
    np.testing.assert_allclose(slope[:-1], argument.grad, atol=2e-6)
    assert np.isnan(value[-1])  # or a network that has diverged would look sound


def test_plateau_is_torchs_scheduler():
    losses = torch.tensor(np.random.default_rng(0).uniform(1, 2, (150, 2))).float()
    weights = torch.zeros(2, 1, 1)
    plateau = training.Plateau([weights])
    for loss in losses:
        weights -= 0.1
        plateau.step(loss)
    for member in range(2):
        weight = torch.zeros(1, requires_grad=True)
        weight.grad = torch.ones(1)
        optimiser = torch.optim.SGD([weight], 0.1)
        scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser, factor=0.8, patience=10)
        for loss in losses[:, member]:
            optimiser.step()
            scheduler.step(loss)
        assert weights[member].item() == pytest.approx(weight.item(), rel=1e-4)
    assert plateau.share.max() < 0.5


def test_runs_train_in_one_batch_as_they_do_alone():
    together, data, batches = make(steps=15, members=4)
    optimiser = Optimiser(linear_rates(0.01, 15), BETAS, False)
    alone = []
    for members, y in ((slice(0, 2), data.y), (slice(2, 4), -data.y)):
        network = deepcopy(together.network_)
        network.members, network.weights = 2, network.weights[members]
        training.train(network, Labelled(data.x, y), batches[members], optimiser)
        alone.append(network.weights)
    both = Labelled(np.vstack([data.x, data.x]), np.vstack([data.y, -data.y]))
    training.train(together.network_, both, batches + np.array([0, 0, 50, 50])[:, None, None], optimiser)
    torch.testing.assert_close(together.network_.weights, torch.cat(alone))


def test_every_member_sees_every_row_in_its_own_order():
    rows = draw_batches(100, 3, 4, 25, np.random.default_rng(0)).reshape(3, -1)
    assert (np.sort(rows) == np.arange(100)).all()
    assert len({tuple(order) for order in rows}) == 3


@pytest.mark.parametrize(("preset", "is_compiled"), [("laptop", True), ("tiny", True), ("paper", False)])
@pytest.mark.parametrize("problem", ["sine", "adm_lite"])
def test_the_small_presets_are_compiled(preset, is_compiled, problem):
    model = get_learner(preset, problem if is_compiled else "sine").set_params(steps=1).fit(np.eye(4), np.eye(4))
    assert (model.architecture_ is not None) == is_compiled


def test_the_prior_is_weight_decay_over_the_rows():
    x = np.linspace(0, 1, 40)[:, None]
    fits = [
        dw.Ensemble((8,), 2, 30, random_state=0, **penalty).fit(x, x**2).predict(x)
        for penalty in ({"prior": 5}, {"weight_decay": 5 / 40}, {})
    ]
    np.testing.assert_array_equal(fits[0], fits[1])
    assert np.abs(fits[0] - fits[2]).max() > 0.01


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.names = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.names.append(operation.overloadpacket.__name__)
        return operation(*args, **(kwargs or {}))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_the_loop_never_waits_for_the_device(architecture):
    """On a GPU, these operations would block the host: they return a value, or a shape that depends on values."""
    blocking = {"_local_scalar_dense", "nonzero", "equal", "_to_copy", "_linalg_eigh", "lift_fresh"}
    counts = []
    for steps in (2, 4):
        model, data, batches = make(steps=steps, dropout=0.5, **ARCHITECTURES[architecture])
        with Operations() as seen:
            training.train(model.network_, data, batches, Optimiser(np.full(steps, 1e-3), BETAS, True, 1e-4), True)
        counts.append((seen.names.count("bmm"), sum(name in blocking for name in seen.names)))
    assert counts[1][0] > counts[0][0]
    assert counts[1][1] == counts[0][1]


def test_without_numba_autograd_trains_and_selection_works():
    code = """
import sys
sys.modules["numba"] = None
import dal_wild as dw
run = dw.run_al("robo", "qbc_div", 2, steps=1, preset="tiny")
assert run.model.architecture_ is None and run.curve["mse"].iloc[-1] < run.test_variance / 10
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("method", dw.METHODS)
def test_the_gpu_agrees_with_the_cpu(method):
    learner = dw.Ensemble(hidden=(16, 16), members=3, steps=30, warm_steps=5)
    cpu, gpu = (dw.run_al("damp", method, 4, steps=1, preset=learner, device=d).curve for d in ("cpu", "cuda"))
    assert gpu["mse"][0] == pytest.approx(cpu["mse"][0], rel=1e-3)
    assert gpu["mse"][1] == pytest.approx(cpu["mse"][1], rel=0.2)
