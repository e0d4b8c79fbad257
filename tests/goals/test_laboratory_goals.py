"""Goals in laboratories whose days differ, whose inputs are not all chosen, and whose results are not all numbers."""

import runpy
import tomllib
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from scipy.special import ndtr

import dal_wild as dw
from dal_wild.cli.main import main

SQUARE = {"a": (0, 1), "b": (0, 1)}


def uniform(runs, seed=0):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame(rng.random((runs, 2)).round(3), columns=["a", "b"])


def peak(table):
    return 10 - 20 * (table["a"] - 0.6) ** 2 - 20 * (table["b"] - 0.4) ** 2


def by_day(shifts, seed=0):
    rng, table = uniform(7 * len(shifts), seed)
    day = np.arange(len(table)) // 7
    dates = pd.Timestamp("2026-03-02") + pd.to_timedelta(7 * day, "D")
    return table.assign(date=dates, y=peak(table) + np.array(shifts)[day] + 0.1 * rng.normal(size=len(table)))


def test_a_lucky_day_makes_neither_the_best_settings_nor_the_best_run():
    table = by_day([0, -2, 1, -1, 9])
    campaign = dw.Campaign("y", SQUARE, data=table)
    best = campaign.best(maximize="y").iloc[0]
    assert peak(best) > 9.9
    assert peak(table).idxmax() != table["y"].idxmax()
    assert peak(table)[best["best_measured_row"]] > peak(table).max() - 0.2
    assert best["y_high"] - best["y_low"] > 6  # the next day's shift is unknown
    status = campaign.status(trend=False)
    assert status.errors["noise"].item() == pytest.approx(0.1, rel=0.5)
    assert "y shifts by about 4.4 from one date to another" in str(status)
    assert "but that may be chance" in str(status)
    assert status.errors["error"].item() < 0.3  # more runs cannot lower the shift, so it is no part of the error


@pytest.mark.parametrize(
    ("shifts", "words", "repeats"), [([3, 2, 1, 0, -1], "drifts down", 1), ([0] * 5, "no more", 0)]
)
def test_only_days_that_differ_get_a_control(shifts, words, repeats):
    table = by_day(shifts)
    campaign = dw.Campaign("y", SQUARE, data=table)
    assert words in str(campaign.status(trend=False))
    batch = campaign.ask(4, maximize="y")
    controls = batch[batch["picked_by"] == "dal_wild:repeat"]
    assert len(batch) == 4
    assert len(controls) == len(controls[["a", "b"]].merge(table)) == repeats
    campaign.tell(batch.assign(date=pd.Timestamp("2026-04-06"), y=peak(batch)))
    assert (campaign.status(trend=False).done, campaign.status(trend=False).pending) == (39, 0)


@pytest.fixture
def dryer():
    """The result is a + b, where b is given, and has been uniform."""
    rng, table = uniform(40)
    space = {"inputs": {"a": [0, 1], "b": {"low": 0, "high": 1, "given": True}}}
    return dw.Campaign("y", space, data=table.assign(y=table["a"] + table["b"] + 0.01 * rng.normal(size=40))), table


def test_an_empty_given_input_is_averaged_over_the_values_that_were_met(dryer):
    campaign, table = dryer
    found = campaign.predict(pd.DataFrame({"a": [0.3, 0.3], "b": [None, 0.9]}), where="y >= 1")
    np.testing.assert_allclose(found["y"], [0.3 + table["b"].mean(), 1.2], atol=0.02)
    np.testing.assert_allclose(
        found.loc[0, ["y_low", "y_high"]].astype(float), 0.3 + table["b"].quantile([0.05, 0.95]), atol=0.06
    )
    np.testing.assert_allclose(found["chance"], [(table["b"] >= 0.7).mean(), 1], atol=0.04)


def test_a_constraint_on_a_given_input_needs_its_value(dryer):
    _, table = dryer
    space = {"inputs": {"a": [0, 1], "b": {"low": 0, "high": 1, "given": True}}, "constraints": ["a + b <= 1.2"]}
    campaign = dw.Campaign("y", space, data=table.assign(y=table["a"] + table["b"]))
    for answer in (campaign.ask, campaign.best, campaign.status):
        with pytest.raises(ValueError, match="needs 'b', which is given"):
            answer(maximize="y")
    assert campaign.best(maximize="y", fix={"b": 0.9})["a"].iloc[0] == pytest.approx(0.3, abs=0.01)
    assert campaign.predict(pd.DataFrame({"a": [0.2]}))["y"].iloc[0] == pytest.approx(0.2 + table["b"].mean(), abs=0.03)
    best_allowed = table.query("a <= 0.3").eval("a + b").max()
    assert f"with y = {best_allowed:.3f}" in str(campaign.status(trend=False, maximize="y", fix={"b": 0.9}))


def test_goals_never_count_on_a_given_input_unless_it_is_fixed(dryer):
    campaign, table = dryer
    goal = {"minimize": "a", "where": "y >= 0.8"}
    any_day = campaign.best(**goal).iloc[0]
    today = campaign.best(**goal, fix={"b": 0.5}).iloc[0]
    assert np.isnan(any_day["b"])
    assert any_day["chance"] == pytest.approx((any_day["a"] + table["b"] >= 0.8).mean(), abs=0.05)
    assert any_day["chance"] > 0.8
    assert today["a"] == pytest.approx(0.33, abs=0.04)
    assert today["best_measured_row"] == table.query("a + b >= 0.8")["a"].idxmin()
    assert "b =" not in campaign.explain(**goal).summary["What is best"][0]
    for batch in (campaign.ask(3, **goal), campaign.ask(3)):
        assert batch["b"].isna().all()
        assert batch["a"].nunique() == 3


@pytest.mark.parametrize("seed", range(3))
def test_a_noisy_batch_does_not_crowd_at_the_peak(seed):
    rng, table = uniform(40, seed)
    campaign = dw.Campaign("y", SQUARE, data=table.assign(y=peak(table) + 0.3 * rng.normal(size=40)))
    batch = campaign.ask(10, maximize="y")[["a", "b"]]
    assert peak(batch).max() > 9.9
    assert np.median(pdist(batch)) > 0.2


@pytest.mark.parametrize("seed", range(3))
def test_a_batch_after_a_composite_design_does_not_crowd_at_its_first_run(seed):
    "The design cannot rule out variation between close settings, which makes each twin look like a new chance."
    corners = [(a, b) for a in (0.15, 0.85) for b in (0.15, 0.85)]
    axes = [(0, 0.5), (1, 0.5), (0.5, 0), (0.5, 1)]
    table = pd.DataFrame(corners + axes + [(0.5, 0.5)] * 6, columns=["a", "b"])
    noise = 0.02 * np.random.default_rng(seed).normal(size=len(table))
    campaign = dw.Campaign("y", SQUARE, data=table.assign(y=peak(table) + noise))
    batch = campaign.ask(10, maximize="y")[["a", "b"]]
    assert peak(batch).max() > 9.9
    distances_from_the_first = np.linalg.norm(batch - batch.iloc[0], axis=1)
    assert (distances_from_the_first < 0.05).sum() == 1


def test_without_noise_a_batch_still_closes_in():
    _, table = uniform(20)
    batch = dw.Campaign("y", SQUARE, data=table.assign(y=peak(table))).ask(4, maximize="y")
    assert peak(batch).max() > 9.9999


@pytest.mark.parametrize("kind", ["words", "failures"])
def test_the_stated_chance_of_the_best_settings_is_near_the_truth(kind):
    def chance(table):
        return 0.8 * ndtr((peak(table) - 7.5) / 0.7)

    misses = []
    for seed in range(6):
        rng, table = uniform(50, seed)
        works = rng.random(50) < chance(table)
        results = (
            np.where(works, "yes", "no") if kind == "words" else pd.Series(1, range(50), object).where(works, "failed")
        )
        best = dw.Campaign("y", SQUARE, data=table.assign(y=results)).best(maximize="y", k=1)
        assert chance(best).item() > 0.5
        misses.append(best["y" if kind == "words" else "chance"].item() - chance(best).item())
    assert abs(np.mean(misses)) < 0.15


def test_a_condition_may_name_a_grade():
    rng, table = uniform(60)
    levels = np.array(["poor", "fair", "good"])
    taste = levels[np.searchsorted([0.35, 0.65], table["a"] + 0.1 * rng.normal(size=60))]
    space = {"inputs": SQUARE, "targets": {"taste": {"levels": levels.tolist()}}}
    campaign = dw.Campaign("taste", space, data=table.assign(taste=taste))
    designs = pd.DataFrame({"a": [0.1, 0.5, 0.9], "b": 0.5})
    found = campaign.predict(designs, where="taste >= 'good'")
    np.testing.assert_allclose(found["chance"], ndtr((designs["a"] - 0.65) / 0.1), atol=0.15)
    assert campaign.best(match={"taste": "fair"})["a"].iloc[0] == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_noisy_region_loses_to_a_safe_one(seed):
    """With seed 0, all three noisy speeds are lucky and average 55, so that the data do favour them."""
    rng, speed = np.random.default_rng(seed), np.arange(1, 8).repeat(8)
    strength = 50 + 0.5 * speed + np.where(speed > 4, 6, 0.2) * rng.normal(size=56)
    campaign = dw.Campaign(
        "strength", {"speed": {"levels": list(range(1, 8))}}, data=pd.DataFrame({"speed": speed, "strength": strength})
    )
    chances = campaign.predict(pd.DataFrame({"speed": [4, 6]}), where="strength >= 48")["chance"]
    assert chances.tolist() == [pytest.approx(1, abs=0.01), pytest.approx(ndtr(5 / 6), abs=0.15)]
    assert campaign.best(maximize="strength", where="strength >= 48")["speed"].iloc[0] == 4


@pytest.mark.parametrize("seed", range(3))
def test_the_end_of_a_range_is_not_stretched_into_an_unknown_region(seed):
    """These results span six decades. Between 0 and 0.1 they are all below 0.001, and the peak is 1.3."""
    table = pd.DataFrame({"a": np.random.default_rng(seed).random(70)})
    table = table.eval("y = 1.3 * exp(-((a - 0.25) / 0.04) ** 2) + exp(-((a - 0.7) / 0.2) ** 2)")
    campaign = dw.Campaign("y", {"a": (0, 1)}, data=table)
    assert campaign.ask(1, maximize="y")["a"].item() == pytest.approx(0.25, abs=0.02)


def test_intervals_hold_at_levels_that_only_descriptors_describe(tmp_path, monkeypatch):
    """A search for the best yield hardly runs the poor ligands, so it learns little of how much ligands differ."""
    monkeypatch.chdir(tmp_path)
    main(["example", "coupling", "."])
    reaction = runpy.run_path("coupling.py")
    wider = tomllib.loads(Path("space.toml").read_text())
    wider["inputs"]["ligand"]["categories"] += ["L7", "L8"]
    new = pd.DataFrame(
        product([1, 2, 3], [60, 80, 100], [5, 16], ["L7", "L8"]), columns=["pd", "temp", "hours", "ligand"]
    )
    truth = np.array([reaction["true_results"](**design)[0] for design in new.to_dict("records")])
    inside = []
    for seed in range(20, 24):
        campaign = dw.Campaign("yield", "space.toml", seed=seed)
        for _ in range(6):
            batch = campaign.ask(5, maximize="yield")
            campaign.tell(
                batch.assign(**{"yield": [reaction["react"](run)["yield"] for run in batch.to_dict("records")]})
            )
        campaign.change_space(wider)
        found = campaign.predict(new)
        inside.append((found["yield_low"] <= truth) & (truth <= found["yield_high"]))
    assert np.mean(inside) > 0.85
