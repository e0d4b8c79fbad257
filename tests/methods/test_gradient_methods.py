"""The methods on gradient features, and `sobol`, beside bmdal_reg, torch.func and SciPy."""

from collections import Counter

import numpy as np
import pytest
import torch
from scipy.stats import qmc
from test_method_references import CUBE, make_round, member_function
from torch.func import jacrev, vmap

import dal_wild as dw
from dal_wild.methods.badge import seed_clusters
from dal_wild.methods.lcmd import largest_cluster
from dal_wild.methods.sketch import Sketch


def bmdal(method, pool, labelled, k):
    """The posterior is scaled to a noise of 1, beside which the 1e-8 that bmdal_reg adds to it is nothing."""
    vars(np)["Inf"] = np.inf  # bmdal_reg predates NumPy 2
    from bmdal_reg.bmdal.algorithms import select_batch
    from bmdal_reg.bmdal.feature_data import TensorFeatureData

    picks, report = select_batch(
        batch_size=k,
        models=[torch.nn.Linear(pool.shape[1], 1).double()],
        data={"train": TensorFeatureData(labelled.double()), "pool": TensorFeatureData(pool.double())},
        y_train=None,
        selection_method=method,
        sel_with_train=method == "lcmd",
        base_kernel="linear",
        kernel_transforms=[] if method == "lcmd" else [("train", [1e-3, None]), ("scale", [1e3])],
        maxdet_sigma=1.0,
        bait_sigma=1.0,
        allow_kernel_space_posterior=False,
        verbosity=0,
    )
    assert report["selection_status"] is None
    return picks.tolist()


@pytest.mark.parametrize("method", ["lcmd", "maxdet", "bait"])
@pytest.mark.parametrize(("seed", "outputs"), [(0, 1), (1, 3), (2, 20)])
def test_picks_are_bmdal_regs_on_the_same_features(method, seed, outputs):
    r = make_round(seed, outputs)
    sketch = Sketch(r.model, 512, np.random.default_rng(7))
    ours = dw.select(method, r.pool, 12, x=r.x, y=r.y, model=r.model, space=CUBE, seed=7)
    assert ours.tolist() == bmdal(method, sketch.of(r.pool).cpu(), sketch.of(r.x).cpu(), 12)


def test_lcmd_over_several_blocks():
    pool, labelled = torch.tensor(np.random.default_rng(0).normal(size=(3600, 6))).split([3000, 600])
    assert largest_cluster(pool, labelled, 40).tolist() == bmdal("lcmd", pool, labelled, 40)


@pytest.mark.parametrize(("members", "outputs"), [(4, 1), (1, 2), (4, 3), (1, 20)])
def test_the_sketch_estimates_the_kernel_of_full_jacobians(members, outputs):
    r = make_round(outputs=outputs)
    model, points = r.model.set_params(members=members).fit(r.x, r.y), r.pool[:10]
    kernel, function = 0, member_function(model)
    for member in range(members):
        weights = [layer[member].double().cpu() for layer in model.network_.layer_weights()[::2]]
        parts = vmap(jacrev(function), (None, 0))(weights, torch.tensor(points))
        jacobian = torch.cat([part.flatten(1) for part in parts], dim=1) / model.outputs_.scale
        kernel += jacobian @ jacobian.T / members
    sketches = [Sketch(model, 6000, np.random.default_rng(seed)).of(points).cpu() for seed in range(40)]
    estimate = sum(features @ features.T / features.shape[1] for features in sketches) / len(sketches)
    assert (estimate - kernel).norm() < 0.04 * kernel.norm()


def test_badge_draws_in_proportion_to_squared_distance():
    line, rng = torch.tensor([[0.0], [1], [3]]), np.random.default_rng(0)
    counts = Counter(tuple(seed_clusters(line, 2, rng).tolist()) for _ in range(1500))
    chances = {(0, 1): 1 / 10, (0, 2): 9 / 10, (1, 0): 1 / 5, (1, 2): 4 / 5, (2, 0): 9 / 13, (2, 1): 4 / 13}
    assert {pair: count / 500 for pair, count in counts.items()} == pytest.approx(chances, abs=0.08)


def test_sobol_continues_one_sequence_across_batches():
    run = dw.run_al("robo", "sobol", steps=8, k=32, n_start=256, n_test=10, preset="tiny")
    unit = (dw.get_problem("robo").space.encode(run.x[256:]) + 1) / 2
    assert all(sorted((column * 256).astype(int)) == list(range(256)) for column in unit.T)
    assert qmc.discrepancy(unit) < 2 * qmc.discrepancy(qmc.Sobol(4, seed=0).random(256))


def test_sobol_takes_the_nearest_rows_of_a_finite_pool():
    wanted = 2 * qmc.Sobol(3, seed=5).random(32)[20:28] - 1
    pool = np.vstack([CUBE.sample(100, seed=0), wanted + 1e-4])
    picks = dw.select("sobol", pool, 8, x=CUBE.sample(20, seed=1), space=CUBE, memory={"seed": 5})
    assert picks.tolist() == list(range(100, 108))
