"""The report's conditions, its address and its printed form. Back and printing are tried in Chromium and in Firefox."""

import re
import subprocess
import xml.etree.ElementTree as ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.linear_model import LinearRegression
from test_report import panel, readout, set_inputs, settings_on, show, uniform_table  # noqa: F401

import dal_wild as dw
from dal_wild.space.frames import to_frame

SPACE = {
    "inputs": {
        "heat": {"low": 110, "high": 190, "step": 5},
        "feed": {"low": 2, "high": 10, "scatter": 0.2},
        "sugar": [20, 80],
        "lot": ["A", "B & #2"],
    },
    "derived": {"dry yield": "yield * (1 - moisture / 100)"},
}
GOAL = {"maximize": "yield", "where": ["moisture <= 3", "`dry yield` >= 60"]}
NAMES = list(SPACE["inputs"])


@pytest.fixture(scope="module")
def campaign():
    """A spray dryer, whose nozzle clogs when a fast feed meets a low heat."""
    campaign = dw.Campaign(["yield", "moisture"], SPACE)
    runs = campaign.ask(50)
    noise = np.random.default_rng(0).normal(size=(2, len(runs)))
    runs["yield"] = 85 - ((runs["heat"] - 150) / 10) ** 2 - (runs["feed"] - 7) ** 2 - runs["sugar"] / 10 + noise[0]
    runs["moisture"] = np.exp(1 + (runs["feed"] - 6) / 10 - (runs["heat"] - 150) / 70) + 0.1 * noise[1]
    runs = runs.astype({"yield": object, "moisture": object})
    runs.loc[(runs["feed"] > 7) & (runs["heat"] < 140), ["yield", "moisture"]] = "failed"
    campaign.tell(runs)
    return campaign


@pytest.fixture(scope="module")
def report(campaign):
    return campaign.explain(**GOAL).html


@pytest.fixture(params=["browser", "firefox"])
def desktop(request, report, tmp_path):
    """The report on a wide screen, in each browser."""
    path = tmp_path / "report.html"
    path.write_text(report, encoding="utf-8")
    page = request.getfixturevalue(request.param).new_page(viewport={"width": 1280, "height": 800})
    faults = []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.goto(path.as_uri())
    yield page
    page.close()
    assert faults == []


def chances_beside_predict(page, campaign, where, count=40):
    x = campaign.runs.space.sample(count, 1)
    shown = page.evaluate("points => points.map(point => chanceAt(point))", x.tolist())
    return np.array(shown), campaign.predict(to_frame(campaign.runs.space, x), where=where)["chance"].to_numpy()


def test_the_chance_is_that_of_predict_whichever_result_is_shown(show, campaign, report):  # noqa: F811
    page = show(report)
    shown, predicted = chances_beside_predict(page, campaign, GOAL["where"])
    assert ((predicted > 0.1) & (predicted < 0.9)).sum() >= 3
    np.testing.assert_allclose(shown, predicted, atol=0.04)

    set_inputs(page, heat=145, feed=6.2, sugar=30)
    chance = campaign.predict(pd.DataFrame([settings_on(page, NAMES)]), where=GOAL["where"])["chance"].item()
    for result in ("moisture", "yield"):
        page.select_option("#view", label=result)
        assert float(page.inner_text("#chance").rstrip("%")) == pytest.approx(100 * chance, abs=4)


@pytest.mark.parametrize("model", [None, LinearRegression()])
def test_the_chance_is_right_for_a_grade_and_for_a_model_of_ones_own(show, model):  # noqa: F811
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


def test_a_limit_is_drawn_where_the_prediction_crosses_it(show, report):  # noqa: F811
    page = show(report)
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


def test_the_map_shows_the_chance_the_window_and_where_runs_fail(show, campaign, report):  # noqa: F811
    page = show(report)
    page.select_option("#across", label="heat")
    page.select_option("#up", label="feed")
    page.select_option("#colour", "chance")
    page.click("#into-window")
    expect(page.locator("#surface .legend")).to_contain_text("Chance of meeting moisture <= 3")
    expect(page.locator("#surface > svg .window:not(.elsewhere)")).to_have_count(1)

    window = campaign.window(**GOAL)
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


def test_a_tap_on_the_map_changes_nothing_until_it_is_confirmed(show, report):  # noqa: F811
    page = show(report)
    before = settings_on(page, NAMES)
    mark = page.get_attribute("#surface > svg .current", "transform")
    page.evaluate("mapMarks.marks = []")  # so that the tap is on no run
    page.locator("#surface > svg").tap(position={"x": 100, "y": 200})
    expect(page.locator("#map-card")).to_contain_text("At this spot")
    assert settings_on(page, NAMES) == before
    page.get_by_role("button", name="Use these settings").click()
    assert settings_on(page, NAMES) != before
    expect(page.locator("#surface > svg .current")).not_to_have_attribute("transform", mark)


def test_a_typed_value_that_cannot_be_set_is_explained(show, report):  # noqa: F811
    page = show(report)
    for typed, words in [(152, "152 cannot be set, so the nearest setting, 150,"), (400, "outside the range")]:
        set_inputs(page, heat=typed)
        expect(panel(page, "heat").get_by_role("status")).to_contain_text(words)
    set_inputs(page, heat=160)
    expect(panel(page, "heat").locator(".replaced")).to_be_empty()


def test_a_curve_stays_in_sight_while_its_last_slider_moves(show):  # noqa: F811
    table = uniform_table("abcde")
    curves = {f"R_{nm}": np.sin(nm / 50 + table["a"]) + table.sum(axis=1) for nm in range(400, 701, 10)}
    page = show(dw.Campaign("R_*", data=table.assign(**curves)).explain().html)
    slider = page.locator("#panels input[type=range]").last
    slider.evaluate("slider => slider.scrollIntoView({block: 'end'})")
    expect(page.locator("#curve svg[role=img]")).to_be_in_viewport(ratio=1)
    curve = page.locator("#curve").bounding_box()
    assert curve["y"] + curve["height"] < slider.bounding_box()["y"] - 170


def test_back_reload_and_a_copied_link_keep_the_settings(desktop):
    page = desktop
    first = settings_on(page, NAMES)
    page.select_option("#view", label="moisture")
    set_inputs(page, lot="B & #2", heat=170, feed=3.33)
    chosen, shown = settings_on(page, NAMES), readout(page)
    link = page.evaluate("location.href")

    set_inputs(page, heat=120)
    page.evaluate("history.back()")
    expect(panel(page, "heat").locator("input[type=number]")).to_have_value("170")
    assert readout(page) == shown
    page.reload()
    assert (settings_on(page, NAMES), readout(page)) == (chosen, shown)

    page.goto("about:blank")
    page.goto(link)
    assert (settings_on(page, NAMES), readout(page)) == (chosen, shown)
    page.goto("about:blank")
    page.goto(link.split("#")[0] + "#set.heat=<b>&set.lot=C&result=none&point=-1&across=heat&up=heat")
    assert settings_on(page, NAMES) == first


def printed_lines(path):
    """For each page of a PDF, the text and the height in points of each line, from top to bottom."""
    layout = subprocess.run(["pdftotext", "-bbox-layout", path, "-"], capture_output=True, check=True).stdout
    pages = []
    for page in ElementTree.fromstring(layout).iterfind(".//{*}page"):
        lines = sorted(page.iterfind(".//{*}line"), key=lambda line: float(line.get("yMax")))
        texts = [" ".join(word.text for word in line) for line in lines]
        heights = [float(line.get("yMax")) - float(line.get("yMin")) for line in lines]
        pages.append(list(zip(texts, heights, strict=True)))
    return pages


def test_it_prints_as_a_document_with_every_result(desktop, tmp_path):
    page = desktop
    before = page.inner_text("main")
    headings = {*page.locator("h2").all_inner_texts(), "The effect of each input", "The chance of passing"}
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    pages = printed_lines(tmp_path / "report.pdf")
    texts = [text for lines in pages for text, _ in lines]

    assert texts.count("The effect of each input") == texts.count("Predictions against results") == 2
    assert "The chance of passing" in texts
    assert all(any(re.match(f"{letter}( |$)", text) for text in texts) for letter in "ABC")
    assert min(height for lines in pages for _, height in lines) >= 8
    assert not headings & {lines[-1][0] for lines in pages}
    assert page.inner_text("main") == before
