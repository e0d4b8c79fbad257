"""The tools that several benchmarks enter, and their warm-ups.

Each is imported where it is used, since BayBE runs under an interpreter of its own, which lacks the others.
"""

import warnings
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[np.float64]
Aims = Mapping[str, str]  # each target, and "maximize" or "minimize"


def botorch_model(x: Array, y: Array, start: Any = None) -> Any:
    """`SingleTaskGP` with its defaults, fitted to one target: afresh, or from the hyperparameters of `start`."""
    import torch
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from gpytorch.mlls import ExactMarginalLogLikelihood

    torch.manual_seed(0)  # a fit that fails is tried again from a random start
    with warnings.catch_warnings(action="ignore"):
        model = SingleTaskGP(torch.tensor(x), torch.tensor(y)[:, None])
        if start is not None:
            model.load_state_dict(dict(start.named_parameters()), strict=False)
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    return model.requires_grad_(False)


def botorch_mean(model: Any, x: Array) -> Array:
    import torch

    return model.posterior(torch.tensor(x)).mean.numpy().ravel()


def baybe_campaign(pool: pd.DataFrame, aims: Aims) -> Any:
    """A BayBE campaign with its defaults, on a pool of distinct settings. Several aims make a Pareto objective."""
    from baybe import Campaign
    from baybe.objectives import ParetoObjective, SingleTargetObjective
    from baybe.parameters import CategoricalParameter, NumericalDiscreteParameter
    from baybe.searchspace import SearchSpace, SubspaceDiscrete
    from baybe.targets import NumericalTarget

    numbers = pool.select_dtypes("number")
    kinds = {name: NumericalDiscreteParameter if name in numbers else CategoricalParameter for name in pool}
    parameters = [kind(name, pool[name].unique().tolist()) for name, kind in kinds.items()]
    targets = [NumericalTarget(name, minimize=aim == "minimize") for name, aim in aims.items()]
    objective = ParetoObjective(targets) if len(targets) > 1 else SingleTargetObjective(targets[0])
    return Campaign(SearchSpace(discrete=SubspaceDiscrete(parameters, pool)), objective)


def made_up_runs() -> pd.DataFrame:
    runs = pd.DataFrame(np.random.default_rng(0).random((24, 2)), columns=["a", "b"]).assign(c=["p", "q"] * 12)
    return runs.assign(y=np.sin(4 * runs["a"]) + runs["b"])


def warm_campaign() -> None:
    import dal_wild as dw

    runs = made_up_runs()
    campaign = dw.Campaign("y", data=runs, inputs=["a", "b", "c"])
    campaign.predict(runs.drop(columns="y"))
    campaign.status(trend=False)
    campaign.ask(2)
    campaign.ask(2, maximize="y")


def warm_baybe() -> None:
    runs = made_up_runs()
    campaign = baybe_campaign(runs.drop(columns="y"), {"y": "maximize"})
    campaign.add_measurements(runs[:10])
    campaign.recommend(2)


def warm_botorch() -> None:
    runs = made_up_runs()
    botorch_model(runs[["a", "b"]].to_numpy(), runs["y"].to_numpy())


PEER_WARM_UPS: dict[str, Callable[[], object]] = {
    "baybe": warm_baybe,
    "baybe_tasks": warm_baybe,
    "botorch": warm_botorch,
    "smt": lambda: import_module("smt.applications"),
} | dict.fromkeys(("ak_mcs", "random", "sklearn", "trees"), lambda: None)


def warm_up(entrant: str) -> None:
    """Load the entrant's libraries and compiled code. Whatever is no peer is a campaign of ours."""
    with warnings.catch_warnings(action="ignore"):
        PEER_WARM_UPS.get(entrant, warm_campaign)()
