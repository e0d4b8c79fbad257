"""bmdal_reg's network and its LCMD, as a learner and a method for `run_al`. Both keep the package's own defaults."""

import io
import warnings
from contextlib import redirect_stdout
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, RegressorMixin

import dal_wild as dw
from benchmarks.tools import Array

vars(np)["Inf"] = np.inf  # bmdal_reg predates NumPy 2
SKETCH_FEATURES = 512  # as its paper recommends


class BmdalNetwork(RegressorMixin, BaseEstimator):
    """`NNRegressor`, trained afresh at each fit. Taking a `space` keeps the loop from scaling its inputs and labels."""

    def __init__(self, space: dw.Space | None = None, random_state: int = 0) -> None:
        self.space = space
        self.random_state = random_state

    def fit(self, X: Array, y: Array) -> Self:
        from bmdal_reg.nn_interface import NNRegressor

        self.regressor_ = NNRegressor(device="cpu", seed=self.random_state)
        with redirect_stdout(io.StringIO()):
            self.regressor_.fit(np.array(X), np.array(y))
        return self

    def predict(self, X: Array) -> Array:
        return self.regressor_.predict(np.array(X)).astype(float)

    def network_inputs(self, X: Array) -> torch.Tensor:
        """The points as the network gets them: standardised, and softly clipped at 5."""
        standard = (torch.tensor(X, dtype=torch.float) - self.regressor_.means_) / (self.regressor_.stds_ + 1e-30)
        return 5 * torch.tanh(standard / 5)


def bmdal_lcmd(context: dw.Context) -> Any:
    """LCMD on a sketch of the network's gradients, with the labelled points among the clusters' centres."""
    from bmdal_reg.bmdal.algorithms import select_batch
    from bmdal_reg.bmdal.feature_data import TensorFeatureData

    learner = context.model.estimator
    points = {"train": context.model.unscale(context.x), "pool": context.model.unscale(context.pool)}
    torch.manual_seed(context.rng.integers(2**32))  # of the sketch
    with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        picks, _ = select_batch(
            batch_size=context.k,
            models=[learner.regressor_.model_.get_single_model(0)],
            data={part: TensorFeatureData(learner.network_inputs(x)) for part, x in points.items()},
            y_train=None,
            base_kernel="grad",
            kernel_transforms=[("rp", [SKETCH_FEATURES])],
            selection_method="lcmd",
            sel_with_train=True,
        )
    return picks.numpy()
