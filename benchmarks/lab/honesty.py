"""Whether stated intervals and chances are true, in simulated laboratories whose truth is known."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import ndtr

from benchmarks.jobs import Job, Row
from benchmarks.lab.simulated import Response
from benchmarks.tools import Array

RUNS = 60
TESTED = 400
NOISE = 0.1  # in standard deviations of the response


def setting(seed: int) -> tuple[Response, np.random.Generator, Array, Array]:
    """A laboratory, and the settings of its runs and of new ones."""
    response = Response(seed)
    rng = np.random.default_rng([seed, 3])
    return response, rng, rng.random((RUNS, response.dim)), rng.random((TESTED, response.dim))


def share_inside(interval: tuple[Array, Array], truth: Array, deviation: Array | float) -> Iterator[Row]:
    """The share of new results inside the interval, if they are normal about the `truth`."""
    low, high = interval
    yield {"covered": np.mean(ndtr((high - truth) / deviation) - ndtr((low - truth) / deviation))}


def censored(share: float, seed: int) -> Iterator[Row]:
    """The lowest results are known only to be below a limit. The interval is to hold the value that would be hidden."""
    import dal_wild as dw

    response, rng, x, new = setting(seed)
    y = response(x) + NOISE * rng.normal(size=RUNS)
    limit = np.quantile(y, share)
    model = dw.Surrogate().fit(x, y.clip(min=limit), censored=-1 * (y < limit))
    return share_inside(model.predict_interval(new), response(new), NOISE)


def uneven_noise(is_noisy: bool, seed: int) -> Iterator[Row]:
    """Twenty settings are run four times. One half of the space is twenty times as noisy, and each half is scored."""
    import dal_wild as dw

    def deviation(x: Array) -> Array:
        return np.where(x[:, 0] > 0.5, 1.0, 0.05)

    response, rng, x, new = setting(seed)
    x = x[:20].repeat(4, axis=0)
    model = dw.Surrogate().fit(x, response(x) + deviation(x) * rng.normal(size=len(x)))
    new = new[(new[:, 0] > 0.5) == is_noisy]
    return share_inside(model.predict_interval(new), response(new), deviation(new))


def new_block(seed: int) -> Iterator[Row]:
    import dal_wild as dw

    response, rng, x, new = setting(seed)
    days = np.arange(RUNS) // 10
    y = response(x) + 0.5 * rng.normal(size=6)[days] + NOISE * rng.normal(size=RUNS)
    model = dw.Surrogate().fit(x, y, blocks=days)
    return share_inside(model.predict_interval(new), response(new), np.hypot(0.5, NOISE))


def new_level(seed: int) -> Iterator[Row]:
    """Each of five catalysts has its own height, and its own slope along one input. New ones are drawn likewise."""
    import dal_wild as dw

    def truth(x: Array, effects: Array) -> Array:
        return response(x) + effects[:, 0] + effects[:, 1] * (2 * x[:, 0] - 1)

    response, rng, x, new = setting(seed)
    catalysts = np.arange(RUNS) % 5
    y = truth(x, rng.normal(0, 0.7, (5, 2))[catalysts]) + NOISE * rng.normal(size=RUNS)
    model = dw.Surrogate().fit(pd.DataFrame(x, columns=response.names).assign(catalyst=catalysts.astype(str)), y)
    interval = model.predict_interval(pd.DataFrame(new, columns=response.names).assign(catalyst="new"))
    return share_inside(interval, truth(new, rng.normal(0, 0.7, (TESTED, 2))), NOISE)


INTERVAL_CASES: dict[str, Callable[[int], Iterator[Row]]] = {
    **{f"{share:.0%} below a limit": partial(censored, share) for share in (0.3, 0.7, 0.9)},
    "uneven noise, quiet half": partial(uneven_noise, False),
    "uneven noise, noisy half": partial(uneven_noise, True),
    "a new block": new_block,
    "a new level": new_level,
}


def interval_jobs(seeds: Iterable[int]) -> Iterator[Job]:
    for seed, (case, measure) in product(seeds, INTERVAL_CASES.items()):
        yield Job(case, "ours", seed, partial(measure, seed))


def chance_of_passing(response: Response, x: Array) -> Array:
    """About a third of the space passes. The boundary is sharp in some laboratories, and soft in others."""
    softness = (0.1, 0.3, 0.8)[response.seed % 3]
    return ndtr((response(x) - 0.5) / softness)


def ours_chances(x: Array, passed: Array, new: Array) -> Array:
    import dal_wild as dw

    return dw.Surrogate().fit(x, passed).predict(new)


def sklearn_chances(x: Array, passed: Array, new: Array) -> Array:
    from sklearn.gaussian_process import GaussianProcessClassifier
    from sklearn.gaussian_process.kernels import RBF

    return GaussianProcessClassifier(1.0 * RBF(np.ones(x.shape[1]))).fit(x, passed).predict_proba(new)[:, 1]


def botorch_chances(x: Array, passed: Array, new: Array) -> Array:
    """`SingleTaskVariationalGP` with a Bernoulli likelihood, a learned size, and an inducing point at every run."""
    import torch
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskVariationalGP
    from botorch.models.utils.gpytorch_modules import get_covar_module_with_dim_scaled_prior
    from gpytorch.kernels import ScaleKernel
    from gpytorch.likelihoods import BernoulliLikelihood
    from gpytorch.mlls import VariationalELBO

    torch.manual_seed(0)
    inputs = torch.tensor(x)
    model = SingleTaskVariationalGP(
        inputs,
        torch.tensor(passed)[:, None],
        likelihood=BernoulliLikelihood(),
        covar_module=ScaleKernel(get_covar_module_with_dim_scaled_prior(x.shape[1])),
        inducing_points=inputs,
        learn_inducing_points=False,
    )
    fit_gpytorch_mll(VariationalELBO(model.likelihood, model.model, num_data=len(x)))
    with torch.no_grad():
        return model.likelihood(model.eval().model(torch.tensor(new))).probs.numpy()


CLASSIFIERS = {"ours": ours_chances, "sklearn": sklearn_chances, "botorch": botorch_chances}


def log_loss(classifier: Callable[[Array, Array, Array], Array], seed: int) -> Iterator[Row]:
    """The log loss to expect on new runs, beside that of the true chances."""

    def loss(stated: Array) -> float:
        stated = stated.clip(1e-9, 1 - 1e-9)
        return float(-np.mean(truth * np.log(stated) + (1 - truth) * np.log1p(-stated)))

    response, rng, x, new = setting(seed)
    truth = chance_of_passing(response, new)
    with warnings.catch_warnings(action="ignore"):
        stated = classifier(x, 1.0 * (rng.random(RUNS) < chance_of_passing(response, x)), new)
    yield {"error": loss(stated), "least_error": loss(truth)}


def pass_jobs(seeds: Iterable[int]) -> Iterator[Job]:
    for seed, (entrant, classifier) in product(seeds, CLASSIFIERS.items()):
        yield Job("pass or fail", entrant, seed, partial(log_loss, classifier, seed))


def chance_at_best(case: str, seed: int) -> Iterator[Row]:
    """The chance that `best` states in its first row, and the true one. The cheapest settings are not the safest."""
    import dal_wild as dw

    response, rng, x, _ = setting(seed)
    runs = pd.DataFrame(x, columns=response.names)
    space = dict.fromkeys(response.names, (0.0, 1.0))
    passed = rng.random(RUNS) < chance_of_passing(response, x)
    if case == "a condition":
        data = runs.assign(y=response(x) + 0.3 * rng.normal(size=RUNS))
        best = dw.Campaign("y", space, data=data).best(minimize="x1", where="y >= 0.5", k=1)
    elif case == "a yes-or-no result":
        best = dw.Campaign("y", space, data=runs.assign(y=1 * passed)).best(maximize="y", k=1)
    else:
        data = runs.assign(y=(runs["x1"] + 0.02 * rng.normal(size=RUNS)).astype(object).where(passed, "failed"))
        best = dw.Campaign("y", space, data=data).best(minimize="y", k=1)
    at = best[response.names].to_numpy(float)
    truth = ndtr((response(at) - 0.5) / 0.3) if case == "a condition" else chance_of_passing(response, at)
    stated = best["y" if case == "a yes-or-no result" else "chance"].iloc[0]
    yield {"error": stated - truth[0], "stated": stated, "truth": truth[0]}


def chance_jobs(seeds: Iterable[int]) -> Iterator[Job]:
    for seed, case in product(seeds, ("a condition", "a yes-or-no result", "runs that fail")):
        yield Job(case, "ours", seed, partial(chance_at_best, case, seed))
