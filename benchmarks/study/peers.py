"""What dal_wild is timed against: plain PyTorch, scikit-activeml and bmdal_reg, used as their docs show."""

from typing import Any

import numpy as np
import torch
from torch import nn

from dal_wild.benchmark.plan import Plan
from dal_wild.checks import Array


class TenNetworks:
    """An ensemble as it is usually written: ten `nn.Sequential`s of 3×48, each with its own Adam."""

    def __init__(self, dim_x: int, dim_y: int) -> None:
        def network() -> nn.Sequential:
            hidden = [part for inputs in (dim_x, 48, 48) for part in (nn.Linear(inputs, 48), nn.SiLU())]
            return nn.Sequential(*hidden, nn.Linear(48, dim_y))

        torch.manual_seed(0)
        self.networks = [network() for _ in range(10)]
        self.optimisers = [torch.optim.Adam(network.parameters(), betas=(0.9, 0.99)) for network in self.networks]

    def fit(self, x: Array, y: Array, steps: int) -> None:
        """Go on training for `steps` steps, on the same schedule as ours. The first call fixes the scaling of `y`."""
        if not hasattr(self, "scale"):
            self.centre = y.mean()
            self.scale = y.std()
        inputs = torch.tensor(x).float()
        targets = torch.tensor((y - self.centre) / self.scale).float()
        for network, optimiser in zip(self.networks, self.optimisers, strict=True):
            for step, rows in enumerate(torch.randint(len(x), (steps, 64))):
                rising = (step + 1) / (0.1 * steps)
                falling = (steps - step) / (0.9 * steps)
                optimiser.param_groups[0]["lr"] = 1e-2 * min(rising, falling)
                optimiser.zero_grad()
                nn.functional.mse_loss(network(inputs[rows]), targets[rows]).backward()
                optimiser.step()

    @torch.no_grad()
    def predict(self, x: Array) -> Array:
        mean = torch.stack([network(torch.tensor(x).float()) for network in self.networks]).mean(dim=0)
        return mean.double().numpy() * self.scale + self.centre


def skactiveml_gsxy_run(plan: Plan, warm_steps: int) -> float:
    """The final MSE of scikit-activeml's GSi driving `TenNetworks`, on the plan's start, pools and test set."""
    from skactiveml.base import SkactivemlRegressor
    from skactiveml.pool import GreedySamplingTarget

    problem = plan.problem
    space = problem.space
    model = TenNetworks(problem.dim_x, 1)

    class Fitted(SkactivemlRegressor):
        def fit(self, X: Array, y: Array, sample_weight: None = None) -> "Fitted":
            return self

        def predict(self, X: Array) -> Array:
            return model.predict(X)[:, 0]

    start = space.sample(plan.n_start, plan.stream("start"))
    test = space.sample(plan.n_test, plan.stream("test"))
    x, y = space.encode(start), problem(start)
    x_test, y_test = space.encode(test), problem(test)
    strategy = GreedySamplingTarget(method="GSi", random_state=0)
    for step in range(plan.steps + 1):
        if step:
            pool = space.sample(round(plan.k * (plan.gamma or 1)), plan.stream("pool", step))
            picks = strategy.query(
                x, y[:, 0], Fitted(), fit_reg=False, candidates=space.encode(pool), batch_size=plan.k
            )
            x = np.vstack([x, space.encode(pool[picks])])
            y = np.vstack([y, problem(pool[picks])])
        model.fit(x, y, warm_steps if step else 4 * warm_steps)
        error = float(np.mean((model.predict(x_test) - y_test) ** 2))
    return error


def skactiveml_core_set(pool: Array, x: Array, k: int) -> list[int]:
    """The picks of scikit-activeml's counterpart of `gsx`."""
    from skactiveml.pool import CoreSet

    return CoreSet(random_state=0).query(x, np.zeros(len(x)), candidates=pool, batch_size=k).tolist()


def bmdal(method: str, network: nn.Module, pool: torch.Tensor, x: torch.Tensor, k: int, **kernel: Any) -> list[int]:
    """The picks of one of bmdal_reg's methods, with the labelled points `x` as centres."""
    vars(np)["Inf"] = np.inf  # bmdal_reg predates NumPy 2
    from bmdal_reg.bmdal.algorithms import select_batch
    from bmdal_reg.bmdal.feature_data import TensorFeatureData

    data = {"train": TensorFeatureData(x), "pool": TensorFeatureData(pool)}
    picks, _ = select_batch(
        k, [network], data, None, selection_method=method, sel_with_train=True, verbosity=0, **kernel
    )
    return picks.tolist()


def bmdal_maxdist(pool: Array, x: Array, k: int) -> list[int]:
    """The picks of bmdal_reg's counterpart of `gsx`."""
    unused = nn.Linear(x.shape[1], 1).double()
    return bmdal("maxdist", unused, torch.tensor(pool), torch.tensor(x), k, base_kernel="linear", kernel_transforms=[])


def bmdal_lcmd(pool: Array, x: Array, k: int) -> list[int]:
    """LCMD on 512 sketched gradient features of a 5-128-128-1 network."""
    network = nn.Sequential(nn.Linear(5, 128), nn.SiLU(), nn.Linear(128, 128), nn.SiLU(), nn.Linear(128, 1))
    points = torch.tensor(pool).float(), torch.tensor(x).float()
    return bmdal("lcmd", network, *points, k, base_kernel="grad", kernel_transforms=[("rp", [512])])
