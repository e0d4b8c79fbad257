"""The page of `dal-wild explain`, in Chromium with no network. Its numbers are compared with `Campaign.predict`."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.linear_model import LinearRegression

import dal_wild as dw
from dal_wild.space.frames import to_frame

PHONE = 390
MARKUP = '<img src=x onerror="document.title=1"></script>'
SOLVENTS = ["water", "oil", MARKUP]
SPACE = {
    "inputs": {
        "temp": [20, 150],
        "dose": {"low": 0.1, "high": 100, "log": True},
        "layers": {"low": 1, "high": 5, "integer": True},
        "solvent": {"categories": SOLVENTS},
    },
    "constraints": ["solvent != 'water' or temp <= 100", "sqrt(dose) * layers <= 40"],
}


@pytest.fixture
def show(browser, tmp_path):
    """Opens some HTML on a phone. A script error, a request or a sideways scroll fails the test."""
    page, faults = browser.new_page(viewport={"width": PHONE, "height": 800}, offline=True), []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: message.type != "error" or faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))

    def opened(html):
        path = tmp_path / "report.html"
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield opened
    width = page.evaluate("document.documentElement.scrollWidth")
    page.close()
    assert faults == []
    assert width <= PHONE


@pytest.fixture(scope="module")
def campaign():
    """Sixty noisy results of two targets, two failed runs and three pending ones."""
    campaign = dw.Campaign(["rate", "cost"], SPACE)
    runs = campaign.ask(65)[:62]
    peak = runs["solvent"].map(dict(zip(SOLVENTS, [60, 110, 80], strict=True))).astype(float)
    noise = np.random.default_rng(0).normal(size=(2, len(runs)))
    rate = 50 * np.exp(-(((runs["temp"] - peak) / 50) ** 2)) + 6 * np.log10(runs["dose"]) + noise[0]
    runs = runs.assign(rate=rate.astype(object), cost=(10 * runs["layers"] + noise[1]).astype(object))
    runs.loc[runs.index[-2:], ["rate", "cost"]] = "failed"
    campaign.tell(runs)
    return campaign


@pytest.fixture(scope="module")
def report(campaign):
    return campaign.explain()


def panel(page, name):
    return page.locator(".panel").filter(has=page.locator("label > span").get_by_text(name, exact=True))


def set_inputs(page, **values):
    for name, value in values.items():
        if isinstance(value, str):
            panel(page, name).locator("select").select_option(label=value)
        else:
            field = panel(page, name).locator("input[type=number]")
            field.fill(str(value))
            field.press("Enter")


def readout(page):
    """The prediction, and the ends of its interval."""
    return [float(text) for text in (page.inner_text("#prediction"), *page.inner_text("#interval").split(" to "))]


def linear_report(table, target="y", **options):
    return dw.Campaign(target, data=table, model=LinearRegression(), **options).explain().html


def uniform_table(names, n=30):
    return pd.DataFrame(np.random.default_rng(0).random((n, len(names))).round(3), columns=list(names))


def test_the_readout_is_the_models_prediction(show, campaign, report):
    page = show(report.html)
    for solvent, temp, dose, layers in [("water", 25, 0.1, 1), ("oil", 150, 30, 5), (MARKUP, 77.5, 2, 3)]:
        settings = {"solvent": solvent, "temp": temp, "dose": dose, "layers": layers}
        set_inputs(page, **settings)
        predicted = campaign.predict(pd.DataFrame([settings])).iloc[0]
        for target in ("cost", "rate"):
            page.select_option("#view", label=target)
            mean, low, high = predicted[[target, f"{target}_low", f"{target}_high"]]
            assert readout(page) == pytest.approx([mean, low, high], abs=0.1 * (high - low))
    assert page.locator("img").count() == 0


def test_an_input_that_does_not_apply_is_put_away(show):
    wax = {"low": 5, "high": 15, "when": "finish == 'matt'"}
    space = {
        "inputs": {"finish": ["gloss", "matt"], "resin": [30, 90], "wax": wax},
        "constraints": ["resin + wax <= 90"],
    }
    campaign = dw.Campaign("y", space, model=LinearRegression())
    runs = campaign.ask(20)
    campaign.tell(runs.assign(y=runs["resin"] + 3 * (runs["wax"].astype(float).fillna(10) - 10)))
    page = show(campaign.explain().html)
    set_inputs(page, finish="matt", resin=50, wax=14)
    assert readout(page)[0] == pytest.approx(62, abs=0.3)
    set_inputs(page, finish="gloss", resin=88)
    expect(panel(page, "wax").get_by_text("Applies only when finish == 'matt'.")).to_be_visible()
    expect(panel(page, "wax").locator("input[type=number]")).to_be_hidden()
    assert readout(page)[0] == pytest.approx(88, abs=0.3)


def test_the_script_agrees_with_the_model_and_the_constraints_everywhere(show, campaign, report):
    space = campaign.runs.space
    x = dw.Space(space.scales).sample(500, 1)
    allowed = space.feasible.allow(x)
    page = show(report.html)
    assert 0.1 < allowed.mean() < 0.9
    assert page.evaluate("points => points.map(isAllowed)", x.tolist()) == allowed.tolist()
    shown = pd.DataFrame(page.evaluate("points => points.map(point => VIEWS[0].at(point)(0))", x[allowed].tolist()))
    predicted = campaign.predict(to_frame(space, x[allowed]))
    assert np.std(shown["mean"] - predicted["rate"]) < 0.02 * predicted["rate"].std()
    widths = (shown["high"] - shown["low"]) / (predicted["rate_high"] - predicted["rate_low"])
    assert widths.between(0.85, 1.2).mean() > 0.95


def test_a_slider_a_category_and_a_click_move_the_other_charts(show, report):
    page = show(report.html)
    line = panel(page, "temp").locator(".line")
    seen = [line.get_attribute("d")]
    for change in (
        lambda: panel(page, "dose").locator("input[type=range]").press("Home"),
        lambda: set_inputs(page, solvent="water"),
        lambda: set_inputs(page, temp=50, solvent="oil"),
        lambda: panel(page, "dose").locator("svg").click(position={"x": 250, "y": 60}),
    ):
        change()
        seen.append(line.get_attribute("d"))
    assert len(set(seen)) >= 4  # the page may have opened at one of these solvents
    page.click("#reset")
    assert line.get_attribute("d") == seen[0]


def test_nothing_is_predicted_where_a_constraint_is_broken(show, report):
    page = show(report.html)
    set_inputs(page, solvent="oil", temp=140, dose=1)
    expect(panel(page, "temp").locator(".barred")).to_have_count(0)
    set_inputs(page, solvent="water")
    expect(page.locator("#readout")).to_contain_text("solvent != 'water' or temp <= 100")
    expect(page.locator("#prediction")).to_have_count(0)
    expect(panel(page, "dose").locator(".line")).to_have_count(0)
    assert panel(page, "temp").locator(".barred").count() > 0


def test_the_map_has_the_strongest_inputs_and_every_run(show, report):
    page = show(report.html)
    strongest = report.importance["rate"].nlargest(2).index.tolist()
    assert [page.inner_text(f"#{axis} option:checked") for axis in ("across", "up")] == strongest
    for state, count in {"done": 60, "pending": 3, "failed": 2}.items():
        expect(page.locator(f"#surface > svg .{state}")).to_have_count(count)
    expect(page.locator("#parity circle")).to_have_count(60)
    page.select_option("#up", label="layers")
    expect(page.locator("#surface > svg")).to_contain_text("layers")


def test_it_works_in_a_notebooks_frame(show, report):
    frame = show(report._repr_html_()).frame_locator("iframe")
    before = frame.locator("#prediction").inner_text()
    frame.locator("#panels input[type=range]").first.press("Home")
    expect(frame.locator("#prediction")).not_to_have_text(before)


def test_a_mixture_keeps_its_total(show):
    parts = pd.DataFrame(100 * np.random.default_rng(0).dirichlet([1, 1, 1], 30), columns=list("abc"))
    space = {"inputs": {name: [0, 100] for name in "abc"}, "constraints": ["a + b + c == 100"]}
    page = show(linear_report(parts.eval("y = a + 3 * b"), space=space))
    set_inputs(page, b=100)
    set_inputs(page, b=60)  # the others, both at 0, share the rest
    set_inputs(page, a=60)
    values = [float(panel(page, name).locator("input[type=number]").input_value()) for name in "abc"]
    assert values == pytest.approx([60, 30, 10])
    assert readout(page)[0] == pytest.approx(150, abs=0.2)


def test_a_setting_outside_the_pool_is_marked(show):
    table = uniform_table("ab")
    page = show(linear_report(table[:20].eval("y = a + b"), pool=table))
    expect(page.locator("#readout .warning")).to_have_count(0)
    set_inputs(page, a=0.4321)
    expect(page.locator("#readout")).to_contain_text("No candidate")
    page.click("#candidate")
    expect(page.locator("#readout .warning")).to_have_count(0)


def test_a_spectrum_is_a_curve_that_follows_the_inputs(show):
    table = uniform_table("ab")
    curves = {f"R_{nm}": table["a"] * np.sin(nm / 50) + table["b"] for nm in range(400, 701, 10)}
    page = show(linear_report(table.assign(**curves), "R_*"))
    before = page.get_attribute("#curve .line", "d")
    set_inputs(page, a=0.8, b=0.2)
    assert page.get_attribute("#curve .line", "d") != before
    page.locator("#curve input").press("End")
    expect(page.locator("#readout")).to_contain_text("R_700")
    assert readout(page)[0] == pytest.approx(0.8 * np.sin(14) + 0.2, abs=0.005)
    expect(page.locator("#examples > div > svg")).to_have_count(3)


def test_one_input_and_a_constant_result(show):
    page = show(linear_report(uniform_table("a").eval("y = 2 * a").assign(same=4.0), ["y", "same"]))
    expect(page.locator("#surface > svg .done")).to_have_count(30)
    page.select_option("#view", label="same")
    assert readout(page) == [4, 4, 4]


def test_weak_inputs_are_folded_away_but_can_be_set(show):
    table = uniform_table([f"a_long_name_without_any_spaces_that_must_wrap_on_a_phone_{i}" for i in range(15)], 60)
    page = show(linear_report(table.assign(y=table @ np.arange(1, 16))))
    before = readout(page)[0]
    page.click("#weaker summary")
    expect(page.locator("#weaker svg")).to_have_count(3)
    page.locator("#weaker input[type=range]").first.press("End")
    assert readout(page)[0] > before + 0.3
