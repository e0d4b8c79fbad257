"""Proposing points, the 2022 density, the problem with 64 inputs, and the study of other settings."""

from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.linalg import solve_banded
from scipy.spatial.distance import cdist

import dal_wild as dw
from benchmarks.study.other_settings import settings_sweeps
from dal_wild.benchmark.jobs import plan_jobs
from dal_wild.benchmark.settings import DEFAULTS
from dal_wild.benchmark.sweep import Sweep
from dal_wild.methods.density import cosine_distance
from dal_wild.methods.na_qbc import na_qbc
from dal_wild.methods.propose import Landscape, Proposer
from dal_wild.problems.rod import rod


def variance(model, x):
    return model.predict_members(x).var(axis=0).mean(axis=1)


@pytest.mark.parametrize("name", ["robo", "damp"])  # plain outputs, and a compressed spectrum
def test_the_landscape_is_the_model(name):
    space, model = dw.get_problem(name).space, dw.run_al(name, steps=0, preset="tiny", n_test=10).model
    x = space.sample(5, seed=0)
    points = model.scaled_points(x)
    np.testing.assert_allclose(points, space.encode(x), atol=1e-6)
    landscape = Landscape(model, points, -torch.ones(1), torch.ones(1), np.random.default_rng(0))
    np.testing.assert_allclose(landscape.predict_members(points), model.predict_members(x), atol=1e-5)
    np.testing.assert_allclose(landscape.variance(points), variance(model, x), rtol=1e-3)


@pytest.mark.parametrize("unit", [1, 1e-9])
def test_na_qbc_ends_on_peaks_of_the_variance_inside_the_bounds(unit):
    wave = dw.Problem("wave", lambda x: unit * np.sin(x), {"a": (0, 20)})
    settings = {"preset": "tiny", "k": 8, "n_test": 10}
    model = dw.run_al(wave, steps=0, **settings).model
    picks = dw.run_al(wave, na_qbc, steps=1, **settings).x[-8:]
    assert ((picks >= 0) & (picks <= 20)).all()
    for nudge in (-0.3, 0.3):
        assert (variance(model, np.clip(picks + nudge, 0, 20)) <= 1.001 * variance(model, picks)).all()


class Corner(Proposer):
    def propose(self, landscape):
        return 5 * torch.ones_like(landscape.starts)


def test_proposals_become_points_of_the_space_or_the_nearest_candidates():
    mixed = dw.Problem("mixed", lambda x: x.sum(axis=1), {"n": dw.Integer(1, 4), "p": dw.Real(1, 100, log=True)})
    run = dw.run_al(mixed, Corner().as_method("corner"), steps=1, k=2, preset="tiny", n_test=10)
    assert run.x[-2:].tolist() == [[4, 100], [4, 100]]
    pool = [[1, 1], [4, 90], [2, 5], [4, 99]]
    assert dw.select(Corner().as_method("corner"), pool, 2, model=run.model).tolist() == [3, 1]


def test_the_2022_density_by_brute_force():
    pool = np.random.default_rng(0).uniform(-1, 1, (60, 4))
    expected = np.sort(cdist(pool, pool, "cosine"))[:, 1:11].mean(axis=1)
    np.testing.assert_allclose(cosine_distance(pool), expected, atol=1e-12)


def test_rod_solves_its_equation():
    """Linear finite elements are exact at their nodes in one dimension."""
    conductivity = rod.space.sample(1, seed=0)[0]
    stiffness = 64 * conductivity
    between = -stiffness[1:-1]
    bands = [np.r_[0, between], stiffness[:-1] + stiffness[1:], np.r_[between, 0]]
    nodes = solve_banded((1, 1), bands, np.full(63, 1 / 64))
    np.testing.assert_allclose(rod([conductivity])[0], nodes[[15, 31, 47]])


def test_the_stored_settings_study_is_what_its_script_would_run(uci_data):
    root = Path(__file__).parents[2]
    sweeps = settings_sweeps()
    stored = root / "nbs" / "analysis" / "other_settings.parquet"
    jobs = [job for sweep in sweeps for job in plan_jobs(DEFAULTS | sweep)]
    assert Sweep.open(jobs, stored).missing() == []
    assert (dw.load_results(stored)["step"] == 0).sum() == len(jobs)
