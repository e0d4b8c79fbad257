"""The page of `dal-wild explain`, in Chromium with no network. Its numbers are compared with `Campaign.predict`."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.linear_model import LinearRegression
from sklearn.svm import SVR

import dal_wild as dw
from dal_wild.space.frames import to_frame
from dal_wild.space.sources import at_source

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


@pytest.fixture(scope="module")
def campaign():
    """Sixty noisy results of two targets, with a surprise and three limits, two failed runs and three pending ones."""
    campaign = dw.Campaign(["rate", "cost"], SPACE)
    runs = campaign.ask(65)[:62]
    peak = runs["solvent"].map(dict(zip(SOLVENTS, [60, 110, 80], strict=True))).astype(float)
    noise = np.random.default_rng(0).normal(size=(2, len(runs)))
    rate = 50 * np.exp(-(((runs["temp"] - peak) / 50) ** 2)) + 6 * np.log10(runs["dose"]) + noise[0]
    runs = runs.assign(rate=rate.astype(object), cost=(10 * runs["layers"] + noise[1]).astype(object))
    runs.loc[runs.index[-2:], ["rate", "cost"]] = "failed"
    runs.loc[runs.index[-1], "failure_notes"] = f"diverged {MARKUP}"
    runs.loc[8, "cost"] = 400.0
    runs.loc[runs.index[runs["layers"] == 1][:3], "cost"] = "<15"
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


def settings_on(page, names):
    """What the controls of these inputs show."""
    fields = {name: panel(page, name).locator("option:checked, input[type=number]") for name in names}
    return {name: field.evaluate("field => field.text ?? field.valueAsNumber") for name, field in fields.items()}


def beside_predict(page, campaign, x, view=0, index=0):
    """The script's means and interval ends at the points `x`, and `predict`'s. The warnings must be the same."""
    target = page.evaluate(f"VIEWS[{view}].points[{index}]")
    script = f"points => points.map(point => ({{ ...VIEWS[{view}].at(point)({index}), result: null }}))"
    shown = pd.DataFrame(page.evaluate(script, x.tolist()))
    predicted = campaign.predict(to_frame(campaign.runs.space, x))
    assert page.evaluate("points => points.map(point => warningsAt(point).join('; '))", x.tolist()) == list(
        predicted["warning"]
    )
    return shown[["mean", "low", "high"]].to_numpy().T, predicted[
        [target, f"{target}_low", f"{target}_high"]
    ].to_numpy().T


def assert_agrees(page, campaign, x, **where):
    """The page holds the model itself. Returns the warnings that were seen."""
    shown, predicted = beside_predict(page, campaign, x, **where)
    assert (np.abs(shown - predicted) <= 0.01 * (predicted[2] - predicted[1]) + 1e-5 * predicted[0].std()).all()
    expect(page.locator("#fidelity")).to_contain_text("the model itself")
    return set("; ".join(campaign.predict(to_frame(campaign.runs.space, x))["warning"]).split("; "))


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
            assert readout(page) == pytest.approx([mean, low, high], abs=0.01 * (high - low))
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
    warnings = assert_agrees(page, campaign, np.vstack([x[allowed], campaign.runs.x]))
    assert "a run here gave a surprising result" in warnings


def test_it_agrees_for_every_kind_of_input_and_warning(show):
    """The runs of the real source are few, and all runs leave out the top of one range and fail in the middle."""
    inputs = {
        "heading": {"low": 0, "high": 360, "periodic": True},
        "wall": {"low": 1, "high": 4, "scatter": 0.05},
        "dose": {"low": 1, "high": 100, "log": True, "scatter": 0.5, "when": "ligand != 'a'"},
        "ligand": {"categories": list("abcd")},
        "mesh": {"categories": ["coarse", "fine"], "real": "fine", "cost": {"coarse": 1, "fine": 10}},
    }
    space = dw.Space.read({"inputs": inputs | {"wall": [1, 3]}})
    table = to_frame(space, space.sample(50, 0)).assign(
        bulk=lambda own: own["ligand"].map({"a": 1, "b": 5, "c": 2, "d": 9})
    )
    table["y"] = np.exp(
        2 * table["wall"] + np.sin(np.radians(table["heading"])) + table["bulk"] / 9 + 0.2 * (table["mesh"] == "coarse")
    )
    table["y"] = table["y"].astype(object).mask(table["wall"].between(2, 2.4), "failed")
    table = pd.concat(
        [table, table[:4].assign(y=lambda own: own["y"].map(lambda y: y if y == "failed" else 1.02 * y))],
        ignore_index=True,
    )
    descriptors = {
        "ligand": {
            "categories": list("abcd"),
            "descriptors": {"names": ["bulk"], "values": {"a": [1], "b": [5], "c": [2], "d": [9]}},
        }
    }
    campaign = dw.Campaign("y", {"inputs": inputs | descriptors}, data=table.drop(columns="bulk"))
    page = show(campaign.explain(minimize="y").html)
    real = at_source(campaign.runs.space)
    x = np.vstack([real.sample(200, 1), campaign.runs.x[real.feasible.allow(campaign.runs.x)]])
    warnings = assert_agrees(page, campaign, x)
    assert warnings >= {"", "far from the data", "its scatter reaches beyond the runs", "likely to fail"}

    set_inputs(page, wall=3.9)
    expect(page.locator("#warnings")).to_contain_text("far from the data; its scatter reaches beyond the runs")
    expect(page.locator("#summary")).to_contain_text("All predictions are for mesh = fine")
    expect(page.locator("#summary")).to_contain_text("results of coarse are a close guide")
    expect(page.locator("#summary")).to_contain_text("That of wall causes most")
    expect(panel(page, "mesh")).to_have_count(0)
    expect(page.locator("#surface > svg .other")).to_have_count(
        int(((table["mesh"] == "coarse") & (table["y"] != "failed")).sum())
    )


def test_it_agrees_with_days_gaps_grades_and_uneven_noise_and_draws_the_days(show):
    rng = np.random.default_rng(0)
    table = uniform_table("ab", 18).loc[lambda own: own.index.repeat(3)].reset_index(drop=True)
    week = np.arange(54) // 9
    table["date"] = pd.Timestamp("2026-03-02") + pd.to_timedelta(7 * week, "D")
    table["y"] = 3 * table["b"] - week + np.where(table["a"] > 0.5, 0.5, 0.01) * rng.normal(size=54)
    table["set"] = np.where(table["b"] + 0.2 * rng.normal(size=54) > 0.5, "yes", "no")
    table.loc[[0, 1, 2], "b"] = np.nan
    with pytest.warns(UserWarning, match="not recorded"):
        campaign = dw.Campaign(["y", "set"], dict.fromkeys("ab", (0, 1)), data=table)
    page = show(campaign.explain().html)
    assert page.evaluate("FITS[0].parts.some(part => part.noiseMap)")
    for view in (0, 1):
        assert_agrees(page, campaign, campaign.runs.space.sample(60, 1), view=view)
    page.select_option("#view", label="y")
    expect(page.locator("#summary")).to_contain_text("It drifts down")
    heights = page.locator("#shifts circle").evaluate_all("dots => dots.map(dot => dot.cy.baseVal.value)")
    assert len(heights) == 6
    assert heights == sorted(heights)


def test_it_agrees_along_a_spectrum_and_opens_with_it(show):
    table = uniform_table("ab").eval("mass = a + b")
    curves = {f"R_{nm}": np.sin(nm / 50 + table["a"]) + table["b"] for nm in range(400, 701, 10)}
    campaign = dw.Campaign(["mass", "R_*"], data=table.assign(**curves))
    page = show(campaign.explain().html)
    expect(page.locator("#overview .line")).to_be_in_viewport(ratio=1)
    expect(page.locator("#curve .line")).to_be_visible()
    assert_agrees(page, campaign, campaign.runs.space.sample(50, 1), view=1, index=7)


def test_a_copy_is_as_close_to_another_model_as_the_page_says(show):
    table = uniform_table("abc", 40).eval("y = sin(4 * a) * b + c").query("a < 0.6 or b < 0.5")
    campaign = dw.Campaign("y", dict.fromkeys("abc", (0, 1.3)), data=table, model=SVR())
    page = show(campaign.explain().html)
    shown, predicted = beside_predict(page, campaign, campaign.runs.space.sample(300, 1))
    stated = float(re.search(r"([\d.]+)% of the predictions' standard", page.inner_text("#fidelity"))[1]) / 100
    assert np.sqrt(np.mean((shown[0] - predicted[0]) ** 2)) / predicted[0].std() < 1.5 * stated < 0.03
    assert np.mean(np.abs((shown[2] - shown[1]) / (predicted[2] - predicted[1]) - 1) < 0.15) > 0.9


def test_back_keeps_the_controls_and_the_prediction_together(show, campaign, report, tmp_path):
    page = show(report.html)
    page.select_option("#view", label="cost")
    set_inputs(page, solvent=MARKUP, temp=33, dose=2, layers=5)
    (tmp_path / "other.html").write_text("<link rel=icon href=data:,>Another page")
    page.goto((tmp_path / "other.html").as_uri())
    page.go_back()
    settings, target = settings_on(page, ["temp", "dose", "layers", "solvent"]), page.inner_text("#view option:checked")
    mean, low, high = campaign.predict(pd.DataFrame([settings])).iloc[0][[target, f"{target}_low", f"{target}_high"]]
    assert readout(page) == pytest.approx([mean, low, high], abs=0.01 * (high - low))


def test_a_run_is_found_by_pointing_by_tapping_and_by_its_row(show, campaign, report):
    page = show(report.html)
    card, before = page.locator("#map-card"), readout(page)
    page.select_option("#across", label="temp")
    page.select_option("#up", label="dose")
    expect(page.locator("#surface > svg")).to_contain_text("dose")
    expect(page.locator("#surface > svg")).to_contain_text("temp")
    for row, act in [(12, "hover"), (30, "tap")]:
        page.locator("#surface > svg .done").nth(row).evaluate("mark => mark.scrollIntoView({block: 'center'})")
        getattr(page.locator("#surface > svg .done").nth(row), act)(force=True)
        expect(card.locator("b")).to_have_text(f"Row {row}")
        said = dict(zip(card.locator("dt").all_inner_texts(), card.locator("dd").all_inner_texts(), strict=True))
        run = campaign.data.loc[row]
        assert said["solvent"] == run["solvent"]
        assert [float(said[name]) for name in ("temp", "dose", "rate")] == pytest.approx(
            list(run[["temp", "dose", "rate"]])
        )
    assert readout(page) == before
    page.select_option("#row", label="61")
    expect(card).to_contain_text(f"diverged {MARKUP}")
    assert page.get_attribute("#surface .ring", "transform") == page.locator(
        "#surface > svg .failed"
    ).last.get_attribute("transform")


def test_surprises_limits_and_failures_are_shown_as_what_they_are(show, report):
    page = show(report.html)
    page.select_option("#view", label="cost")
    expect(page.locator("#summary")).to_contain_text("Row 8 is surprising: cost is 400")
    expect(page.locator("#parity > svg .surprising")).to_have_count(1)
    expect(page.locator("#parity > svg")).to_contain_text("row 8 →")
    expect(page.locator("#parity > svg .atMost")).to_have_count(3)
    page.locator("#parity > svg .atMost").first.tap(force=True)
    expect(page.locator("#parity-card")).to_contain_text("at most 15")
    expect(page.locator("#failures tr", has_text="diverged")).to_contain_text("row 61")
    assert not re.search("mistyped|set aside", page.inner_text("main"))


def test_the_trade_off_marks_the_unbeaten_runs_and_opens_at_the_best_settings(show):
    table = uniform_table("ab").eval("gain = a - b").eval("cost = a * a + b")
    campaign, goal = dw.Campaign(["gain", "cost"], data=table), {"maximize": "gain", "minimize": "cost"}
    page = show(campaign.explain(**goal).html)
    unbeaten = [
        row
        for row, run in table.iterrows()
        if not ((table["gain"] > run["gain"]) & (table["cost"] < run["cost"])).any()
    ]
    expect(page.locator("#trade-off > svg .unbeaten")).to_have_count(len(unbeaten))
    page.locator("#trade-off > svg .unbeaten").first.tap(force=True)
    expect(page.locator("#trade-off-card b")).to_have_text(f"Row {unbeaten[0]}")
    best = campaign.best(8, **goal)
    expect(page.locator("#trade-off .letter")).to_have_count(len(best))
    assert settings_on(page, "ab") == best.loc[0, ["a", "b"]].to_dict()
    page.get_by_role("button", name="Try C").click()
    assert settings_on(page, "ab") == best.loc[2, ["a", "b"]].to_dict()


def test_twelve_categories_are_all_named_and_none_covers_another(show):
    ligands = [f"{first}BrettPhos-{last}" for first in ("tBu", "Ad", "Me") for last in ("G1", "G2", "G3", "G4")]
    table = uniform_table("a", 48).assign(ligand=ligands * 4)
    page = show(linear_report(table.assign(y=table["a"] + np.tile(np.arange(12), 4))))
    for chart in (panel(page, "ligand"), page.locator("#surface")):
        labels = chart.locator("svg text", has_text="Phos")
        assert sorted(labels.all_text_contents()) == sorted(ligands)
        boxes = [label.bounding_box() for label in labels.all()]
        assert min(np.diff([box["x"] + box["width"] for box in boxes])) > 14
        assert all(box["height"] > box["width"] and box["x"] > 0 for box in boxes)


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
    expect(page.locator("#parity > svg .held")).to_have_count(60)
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
    page.locator("#along-curve input").press("End")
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
