"""The report's conditions, window and failures, and how a reader changes its settings."""

import numpy as np
import pandas as pd
import pytest
from dryer import GOAL, NAMES
from playwright.sync_api import expect
from sklearn.linear_model import LinearRegression
from test_report import panel, readout, set_inputs, settings_on, uniform_table

import dal_wild as dw
from dal_wild.space.frames import to_frame


def chances_beside_predict(page, campaign, where, count=40):
    x = campaign.runs.space.sample(count, 1)
    shown = page.evaluate("points => points.map(point => chanceAt(point))", x.tolist())
    return np.array(shown), campaign.predict(to_frame(campaign.runs.space, x), where=where)["chance"].to_numpy()


def test_the_chance_is_that_of_predict_whichever_result_is_shown(show, dryer, dryer_report):
    page = show(dryer_report)
    shown, predicted = chances_beside_predict(page, dryer, GOAL["where"])
    assert ((predicted > 0.1) & (predicted < 0.9)).sum() >= 3
    np.testing.assert_allclose(shown, predicted, atol=0.04)

    set_inputs(page, heat=145, feed=6.2, sugar=30)
    chance = dryer.predict(pd.DataFrame([settings_on(page, NAMES)]), where=GOAL["where"])["chance"].item()
    for result in ("moisture", "yield"):
        page.select_option("#view", label=result)
        assert float(page.inner_text("#chance").rstrip("%")) == pytest.approx(100 * chance, abs=4)


@pytest.mark.parametrize("model", [None, LinearRegression()])
def test_the_chance_is_right_for_a_grade_and_for_a_model_of_ones_own(show, model):
    table = uniform_table("ab", 50)
    table["y"] = table["a"] + table["b"] + np.random.default_rng(1).normal(0, 0.15, 50)
    where = "y <= 1" if model else "y != 'high'"
    if model is None:
        table["y"] = np.array(["low", "mid", "high"])[np.digitize(table["y"], [0.7, 1.1])]
    declared = {} if model else {"levels": ["low", "mid", "high"]}
    space = {"inputs": {"a": [0, 1], "b": [0, 1]}, "targets": {"y": declared}}
    campaign = dw.Campaign("y", space, data=table, model=model)
    shown, predicted = chances_beside_predict(show(campaign.explain(where=where).html), campaign, where)
    np.testing.assert_allclose(shown, predicted, atol=0.04)


def test_a_limit_is_drawn_where_the_prediction_crosses_it(show, dryer_report):
    page = show(dryer_report)
    page.select_option("#view", label="yield")
    expect(page.locator("#panels .limit")).to_have_count(0)
    page.select_option("#view", label="moisture")
    expect(page.locator("#panels .limit")).to_have_count(4)
    expect(page.locator("#panel-key")).to_contain_text("limit: moisture <= 3")
    for heat in (120, 180):
        set_inputs(page, heat=heat, feed=6)
        dot = float(panel(page, "lot").locator(".dot").first.get_attribute("cy"))
        limit = float(panel(page, "lot").locator(".limit").get_attribute("y1"))
        assert (dot < limit) == (readout(page)[0] > 3) == (heat == 120)


def test_the_map_shows_the_chance_the_window_and_where_runs_fail(show, dryer, dryer_report):
    page = show(dryer_report)
    page.select_option("#across", label="heat")
    page.select_option("#up", label="feed")
    page.select_option("#colour", "chance")
    page.click("#into-window")
    expect(page.locator("#surface .legend")).to_contain_text("Chance of meeting moisture <= 3")
    expect(page.locator("#surface > svg .window:not(.elsewhere)")).to_have_count(1)

    window = dryer.window(**GOAL)
    cells, outline, hatch = (
        page.locator(f"#surface > svg {part}").first.evaluate(
            "node => ['x', 'y', 'width', 'height'].map(key => node.getBBox()[key])"
        )
        for part in ("g", ".window", ".hatch")
    )
    assert 110 + 80 * (outline[0] - cells[0]) / cells[2] == pytest.approx(window.loc["heat", "low"], abs=0.5)
    assert 10 - 8 * (outline[1] - cells[1]) / cells[3] == pytest.approx(window.loc["feed", "high"], abs=0.05)
    assert 110 + 80 * (hatch[0] + hatch[2] - cells[0]) / cells[2] == pytest.approx(140, abs=10)
    assert 10 - 8 * (hatch[1] + hatch[3] - cells[1]) / cells[3] == pytest.approx(7, abs=1.2)


def test_a_tap_on_the_map_changes_nothing_until_it_is_confirmed(show, dryer_report):
    page = show(dryer_report)
    before = settings_on(page, NAMES)
    mark = page.get_attribute("#surface > svg .current", "transform")
    page.evaluate("mapMarks.marks = []")  # so that the tap is on no run
    page.locator("#surface > svg").tap(position={"x": 100, "y": 200})
    expect(page.locator("#map-card")).to_contain_text("At this spot")
    assert settings_on(page, NAMES) == before
    page.get_by_role("button", name="Use these settings").click()
    assert settings_on(page, NAMES) != before
    expect(page.locator("#surface > svg .current")).not_to_have_attribute("transform", mark)


def test_a_typed_value_that_cannot_be_set_is_explained(show, dryer_report):
    page = show(dryer_report)
    for typed, words in [(152, "152 cannot be set, so the nearest setting, 150,"), (400, "outside the range")]:
        set_inputs(page, heat=typed)
        expect(panel(page, "heat").get_by_role("status")).to_contain_text(words)
    set_inputs(page, heat=160)
    expect(panel(page, "heat").locator(".replaced")).to_be_empty()


def test_a_curve_stays_in_sight_while_its_last_slider_moves(show):
    table = uniform_table("abcde")
    curves = {f"R_{nm}": np.sin(nm / 50 + table["a"]) + table.sum(axis=1) for nm in range(400, 701, 10)}
    page = show(dw.Campaign("R_*", data=table.assign(**curves)).explain().html)
    slider = page.locator("#panels input[type=range]").last
    slider.evaluate("slider => slider.scrollIntoView({block: 'end'})")
    expect(page.locator("#curve svg[role=img]")).to_be_in_viewport(ratio=1)
    curve = page.locator("#curve").bounding_box()
    assert curve["y"] + curve["height"] < slider.bounding_box()["y"] - 170
