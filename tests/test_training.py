"""The batched, hand-differentiated engine beside plain PyTorch modules, autograd and torch.optim."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

import dal_wild as dw
from dal_wild.learner.ensemble import build_network
from dal_wild.learner.nn import layers
from dal_wild.learner.nn.network import Network
from dal_wild.learner.nn.optimisers import Adam, Soap
from dal_wild.learner.nn.outputs import Outputs
from dal_wild.learner.nn.training import Plateau, draw_rows, gather, linear, train

CPU, BETAS = torch.device("cpu"), (0.9, 0.99)
ARCHITECTURES = {
    "silu": {},
    "sinusoidal": {"frequency": 2.0},
    "paper": {"activation": "relu", "batch_norm": True},
    "convolutional": {"activation": "relu", "batch_norm": True, "head": "convolutional"},
}


def make(steps=1, members=3, **settings):
    rng = np.random.default_rng(0)
    model = dw.Ensemble(hidden=(7, 5), members=members, device="cpu", **settings)
    network = build_network(model, 3, Outputs(np.zeros(6), 1.0, None), rng)
    x = torch.tensor(rng.normal(size=(50, 3))).float()
    return network, x, torch.cat([x.sin(), x.cos()], dim=1), draw_rows(50, steps, members, 20, rng, CPU)


class Sine(nn.Module):
    def forward(self, a):
        return a.sin()


def plain(network, member, flat):
    """One member as ordinary modules, holding the values of `flat`: the network's weights, or its gradients."""
    modules = []

    def add(module, weight, bias):
        module.weight.data, module.bias.data = weight.clone().view_as(module.weight), bias.clone()
        modules.append(module)

    for layer, part in zip(network.layers, network.split(flat), strict=True):
        own = part[member]
        if isinstance(layer, layers.Dense):
            add(nn.Linear(layer.inputs, layer.outputs), own[:-1].T.contiguous(), own[-1])
        elif isinstance(layer, layers.BatchNorm):
            add(nn.BatchNorm1d(layer.width), *own.T)
        elif isinstance(layer, layers.Upsample):
            stages = [(1, 4, 4, 2, 1), (4, 4, 3, 1, 1), (4, 4, 3, 1, 1), (4, 1, 1, 1, 0)]
            parts = iter(own[0].split([16, 4, 48, 4, 48, 4, 4, 1]))
            modules.append(nn.Unflatten(1, (1, -1)))
            for stage in stages:
                add(nn.ConvTranspose1d(*stage), next(parts), next(parts))
            modules.append(nn.Flatten())
        else:
            modules.append({layers.SiLU: nn.SiLU, layers.ReLU: nn.ReLU, layers.Sine: Sine}[type(layer)]())
    return nn.Sequential(*modules)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_gradients_are_autograds(architecture):
    network, x, y, rows = make(**ARCHITECTURES[architecture])
    train(Adam(network, BETAS), lambda *_: 0.0, x, y, rows)
    for member, batch in enumerate(rows[0]):
        module = plain(network, member, network.weights)
        nn.functional.mse_loss(module(x[batch]), y[batch]).backward()
        ours = list(plain(network, member, network.gradients).parameters())
        torch.testing.assert_close(ours, [p.grad for p in module.parameters()], atol=1e-6, rtol=1e-4)
        predicted = network.trace(x.T.expand(3, -1, -1))[-1][member].T
        torch.testing.assert_close(predicted, module.eval()(x))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("per_member_rate", [False, True])
def test_training_follows_torch_adam(architecture, per_member_rate):
    network, x, y, rows = make(steps=25, **ARCHITECTURES[architecture])
    modules = [plain(network, member, network.weights) for member in range(3)]
    rates = torch.tensor([1e-3, 2e-3, 3e-3] if per_member_rate else [2e-3] * 3)
    train(Adam(network, BETAS, 1e-2), lambda *_: rates if per_member_rate else 2e-3, x, y, rows)
    for member, module in enumerate(modules):
        optimiser = torch.optim.Adam(module.parameters(), float(rates[member]), BETAS, weight_decay=1e-2)
        for batch in rows[:, member]:
            optimiser.zero_grad()
            nn.functional.mse_loss(module(x[batch]), y[batch]).backward()
            optimiser.step()
        ours = list(plain(network, member, network.weights).parameters())
        torch.testing.assert_close(ours, list(module.parameters()), atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("silu_backward", "grad_output self"),
        (
            "native_batch_norm_backward",
            "grad_out input weight running_mean running_var save_mean save_invstd train eps output_mask",
        ),
    ],
)
def test_the_private_operators_keep_their_signatures(name, arguments):
    """PyTorch may change these in any release. `test_gradients_are_autograds` checks what they compute."""
    schema = getattr(torch.ops.aten, name).default._schema
    assert [argument.name for argument in schema.arguments] == arguments.split()


def test_soap_is_torch_adam_on_turned_weights():
    network, x, y, rows = make(steps=20)
    soap = Soap(network, BETAS, 0.0, gather(x, rows[0]), gather(y, rows[0]))
    axes = [(layer.left[1], layer.right[1]) for layer in soap.axes.values()]
    inputs = torch.cat([x[rows[0, 1]], torch.ones(20, 1)], dim=1) @ axes[0][0]
    moments = inputs.T @ inputs
    torch.testing.assert_close(moments, moments.diag().diag(), atol=1e-4, rtol=0)

    turned = [
        (u.T @ layer.weight[1] @ v).requires_grad_() for (u, v), layer in zip(axes, network.layers[::2], strict=True)
    ]
    optimiser = torch.optim.Adam(turned, 1e-3, BETAS)
    for batch in rows[:, 1]:
        a = x[batch]
        for depth, ((u, v), weight) in enumerate(zip(axes, turned, strict=True)):
            a = nn.functional.pad(nn.functional.silu(a) if depth else a, (0, 1), value=1) @ u @ weight @ v.T
        optimiser.zero_grad()
        nn.functional.mse_loss(a, y[batch]).backward()
        optimiser.step()
    train(soap, lambda *_: 1e-3, x, y, rows)
    for (u, v), weight, layer in zip(axes, turned, network.layers[::2], strict=True):
        torch.testing.assert_close(layer.weight[1], u @ weight @ v.T, atol=1e-4, rtol=0)


def test_dropout_gradient_is_autograds():
    dropout = layers.Dropout(0.3, torch.Generator().manual_seed(0))
    a, d = torch.ones(2, 50, 100, requires_grad=True), torch.linspace(0, 1, 10_000).view(2, 50, 100)
    out = dropout.forward(a, "train")
    assert float(out.detach().mean()) == pytest.approx(1, abs=0.03)
    torch.testing.assert_close(dropout.backward(a, d), torch.autograd.grad(out, a, d)[0])


def test_plateau_is_torchs_scheduler():
    errors = torch.tensor(np.random.default_rng(0).uniform(1, 2, (150, 2, 1, 1))).float()
    plateau = Plateau(0.1, 2, CPU)
    ours = torch.stack([plateau(step, batch) for step, batch in enumerate(errors)])
    for member in range(2):
        optimiser = torch.optim.SGD([torch.zeros(1, requires_grad=True)], 0.1)
        scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser, factor=0.8, patience=10)
        for step, loss in enumerate(errors[:, member].flatten() ** 2):
            assert float(ours[step, member]) == pytest.approx(optimiser.param_groups[0]["lr"], rel=1e-5)
            scheduler.step(loss)
    assert ours[-1].max() < 0.05


def test_runs_train_in_one_batch_as_they_do_alone():
    together, x, y, rows = make(steps=15, members=4)
    alone = [Network(deepcopy(together.layers), 2, np.random.default_rng(0), CPU) for _ in range(2)]
    for run, (network, targets) in enumerate(zip(alone, (y, -y), strict=True)):
        for layer, source in zip(network.layers, together.layers, strict=True):
            layer.weight.copy_(source.weight[2 * run : 2 * run + 2])
        train(Adam(network, BETAS), linear(0.01, 15), x, targets, rows[:, 2 * run : 2 * run + 2])
    offsets = torch.tensor([0, 0, 50, 50])[:, None]
    train(Adam(together, BETAS), linear(0.01, 15), torch.cat([x, x]), torch.cat([y, -y]), rows + offsets)
    for both, first, second in zip(together.layers, *(network.layers for network in alone), strict=True):
        torch.testing.assert_close(both.weight, torch.cat([first.weight, second.weight]))


def test_every_member_sees_every_row_in_its_own_order():
    rows = draw_rows(100, 4, 3, 25, np.random.default_rng(0), CPU).transpose(0, 1).flatten(1)
    assert (rows.sort().values == torch.arange(100)).all()
    assert len({tuple(order) for order in rows.tolist()}) == 3


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.names = set()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.names.add(operation.overloadpacket.__name__)
        return operation(*args, **(kwargs or {}))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_the_loop_never_waits_for_the_device(architecture):
    """On a GPU, these operations would block the host: they return a value, or a shape that depends on values."""
    network, x, y, rows = make(steps=3, dropout=0.5, **ARCHITECTURES[architecture])
    soap = Soap(network, BETAS, 1e-4, gather(x, rows[0]), gather(y, rows[0]))
    plateau = Plateau(1e-3, 3, CPU)
    with Operations() as seen:
        train(soap, linear(1e-3, 3), x, y, rows)
        train(Adam(network, BETAS), plateau, x, y, rows)
    assert "bmm" in seen.names
    assert not seen.names & {"_local_scalar_dense", "nonzero", "equal", "_to_copy", "_linalg_eigh", "lift_fresh"}


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("method", dw.METHODS)
def test_the_gpu_agrees_with_the_cpu(method):
    learner = dw.Ensemble(hidden=(16, 16), members=3, steps=30, warm_steps=5)
    cpu, gpu = (dw.run_al("damp", method, 4, steps=1, preset=learner, device=d).curve for d in ("cpu", "cuda"))
    assert gpu["mse"][0] == pytest.approx(cpu["mse"][0], rel=1e-3)
    assert gpu["mse"][1] == pytest.approx(cpu["mse"][1], rel=0.2)
