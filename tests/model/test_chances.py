"""Designs as they are made, beside closed forms."""

import numpy as np
import pandas as pd
import pytest
from made_up import campaign, designs, table
from scipy import stats
from sklearn.linear_model import LinearRegression

import dal_wild as dw
from dal_wild.model.chances import cloud_for, scatter_shares
from dal_wild.model.core import Model

pytestmark = pytest.mark.filterwarnings("error")

SCATTER = {"inputs": {"a": {"low": 0, "high": 1, "scatter": 0.04}, "b": {"low": 0, "high": 1, "scatter": 0.03}}}
SPREAD = np.hypot(3 * 0.04, 2 * 0.03)  # of the plane's results


def plane(space=SCATTER, n=25, **options):
    return campaign(table(n, y="3 * a + 2 * b"), space, **options)


@pytest.mark.parametrize("deviations", [0, 1, 2, 3])
def test_a_clouds_weights_give_the_normal_tails(deviations):
    cloud = cloud_for(dw.Space.read(SCATTER), 2**13)
    beyond = cloud.scores @ [0.6, 0.8] > deviations
    assert cloud.weights @ beyond == pytest.approx(stats.norm.sf(deviations), rel=0.05)


@pytest.mark.parametrize("model", [None, LinearRegression()])
def test_the_chance_of_failing_is_that_of_the_closed_form(model):
    a = np.array([0.4, 0.45, 0.5, 0.55])
    found = plane(model=model).predict(designs(a=a, b=0.5), where="y <= 2.55")
    truth = stats.norm.cdf(2.55, 3 * a + 1, SPREAD)
    np.testing.assert_allclose(1 - found["chance"], 1 - truth, rtol=0.1)
    assert (found["chance_low"] <= truth).all() and (truth <= found["chance_high"]).all()
    assert set(found["warning"]) == {""}


def test_conditions_on_inputs_are_met_as_made_too():
    found = plane().predict(designs(a=0.5, b=0.5), where=["a <= 0.54", "b >= 0.5"])
    assert found["chance"][0] == pytest.approx(stats.norm.cdf(1) / 2, abs=0.01)


def test_scatter_and_noise_add_up():
    own = campaign(table(150, noise=0.15, y="3 * a + 2 * b"), SCATTER)
    chance = own.predict(designs(a=0.5, b=0.5), where="y <= 2.7")["chance"][0]
    assert chance == pytest.approx(stats.norm.cdf(0.2 / np.hypot(SPREAD, 0.15)), abs=0.05)


def test_scatter_that_reaches_beyond_the_runs_is_named():
    assert "its scatter reaches beyond the runs" in plane().predict(designs(a=0.95, b=0.5))["warning"][0]


def test_each_tolerance_has_its_share_of_the_spread():
    spread, shares = scatter_shares(Model(plane().runs), np.array([0.5, 0.5]))
    assert spread[0] == pytest.approx(SPREAD, rel=0.02)
    np.testing.assert_allclose(shares[:, 0], [0.8, 0.2], atol=0.08)


def test_best_keeps_back_from_a_limit():
    exact, as_made = (plane(space).best(1, maximize="a", where="y <= 2.5", fix={"b": 0.5}) for space in ({}, SCATTER))
    assert exact["a"][0] == pytest.approx(0.5, abs=0.01)
    assert 0.3 < as_made["a"][0] < 0.46
    assert as_made["chance"][0] == pytest.approx(stats.norm.cdf(2.5, 3 * as_made["a"][0] + 1, SPREAD), abs=0.01)


@pytest.mark.parametrize(("scatter", "optimum"), [(0, 0.25), (0.05, 0.7)])
def test_a_broad_optimum_is_preferred_to_a_needle(scatter, optimum):
    runs = table(70, inputs="a", y="1.3 * exp(-((a - 0.25) / 0.04) ** 2) + exp(-((a - 0.7) / 0.2) ** 2)")
    own = campaign(runs, {"inputs": {"a": {"low": 0, "high": 1, "scatter": scatter}}}, inputs="a")
    assert own.best(1, maximize="y")["a"][0] == pytest.approx(optimum, abs=0.03)
    assert own.ask(1, maximize="y")["a"].item() == pytest.approx(optimum, abs=0.05)


def test_a_scatter_of_zero_changes_nothing():
    none, zero = plane({}, 10), plane({"inputs": {"a": {"low": 0, "high": 1, "scatter": 0}}}, 10)
    for answer in (lambda own: own.best(maximize="y", where="y <= 3"), lambda own: own.ask(2, maximize="y")):
        pd.testing.assert_frame_equal(answer(none), answer(zero))


def test_scatter_changes_no_plain_prediction_and_no_run_that_learns_the_map():
    none, some, new = plane({}, 10), plane(n=10), designs(a=0.5, b=0.5)
    pd.testing.assert_frame_equal(none.predict(new), some.predict(new))
    pd.testing.assert_frame_equal(none.ask(3), some.ask(3))


def bowl(runs):
    return np.sin(5 * runs["a"]) * runs["b"] + 4 * runs["a"] ** 2 + np.cos(7 * runs["b"]) / 3


def test_runs_around_a_design_lie_where_pass_turns_to_fail_and_settle_its_chance(tmp_path):
    design, limit, rng = designs(a=0.6, b=0.5), 1.33, np.random.default_rng(0)
    made = bowl(pd.DataFrame({"a": rng.normal(0.6, 0.04, 10**6), "b": rng.normal(0.5, 0.03, 10**6)}))
    own, goal = campaign(table(8, y=bowl), SCATTER), {"where": f"y <= {limit}"}
    before = own.predict(design, **goal).iloc[0]
    new = own.run(bowl, budget=12, k=3, path=tmp_path / "c.json", around=design, **goal)[8:]
    after = dw.Campaign.load(tmp_path / "c.json").predict(design, **goal).iloc[0]
    assert set(new["picked_by"]) == {"dal_wild:around"}
    assert np.median(np.hypot(new["a"] - 0.6, new["b"] - 0.5)) < 0.12
    assert np.median(np.abs(new["y"].astype(float) - limit)) < abs(bowl(design)[0] - limit)
    assert 1 - after["chance"] == pytest.approx(np.mean(made > limit), rel=0.1)
    assert after["chance_high"] - after["chance_low"] < (before["chance_high"] - before["chance_low"]) / 5


def test_runs_around_a_design_come_from_the_pool_and_are_new():
    pool = table(300, seed=1).assign(id=lambda rows: "p" + rows.index.astype(str))
    own = campaign(table(8, y=bowl), SCATTER, pool=pool)
    batch = pd.concat([own.ask(3, around=designs(a=0.6, b=0.5), where="y <= 1.3") for _ in range(2)])
    assert batch["id"].is_unique and len(batch.merge(pool)) == 6
    assert np.hypot(batch["a"] - 0.6, batch["b"] - 0.5).iloc[0] < 0.2


@pytest.mark.parametrize("goal", [{}, {"where": "a <= 0.5"}, {"where": "y <= 2", "maximize": "y"}])
def test_around_takes_a_condition_on_a_target_and_no_aim(goal):
    with pytest.raises(ValueError, match="`around` takes a `where` that names a target"):
        plane().ask(1, around=designs(a=0.5, b=0.5), **goal)
