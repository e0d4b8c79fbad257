"""The results explorer, on the site and as a report's page. Its numbers are compared with the study's."""

import re

import pytest
from playwright.sync_api import expect

import dal_wild as dw
from dal_wild.analysis.explorer import save_explorer

ADDRESS = "analysis/explorer.html"
CURVES = "#explorer-curves .mark-line path"
TOOLTIP = "#vg-tooltip-element"


@pytest.fixture(scope="module")
def results():
    return dw.load_results()


@pytest.fixture(scope="module")
def nauc(results):
    return dw.summarize(results).set_index(["problem", "method", "gamma"])["nauc"].sort_index()


def button(page, method):
    return page.locator("#explorer").get_by_role("button", name=method, exact=True)


def name(page, method):
    return page.locator("#explorer-scores").get_by_text(method, exact=True)


def bar(page, method):
    return page.locator(f"#explorer-scores .mark-rect path[aria-label*='method: {method};']")


def curve_colours(page):
    lines = page.locator(CURVES).evaluate_all(
        "lines => lines.map(line => [line.ariaLabel, line.getAttribute('stroke')])"
    )
    return {re.search(r"method: ([^;]+)", label)[1]: colour for label, colour in lines}


def test_a_button_a_name_and_a_bar_each_draw_a_method(page):
    page.goto(ADDRESS)
    expect(page.locator(CURVES)).to_have_count(4)
    for control in (button, name, bar):
        control(page, "gsx").click()
        expect(page.locator(CURVES)).to_have_count(5)
        expect(button(page, "gsx")).to_have_attribute("aria-pressed", "true")
        control(page, "gsx").click()
        expect(page.locator(CURVES)).to_have_count(4)


def test_a_hover_on_a_curve_gives_its_values(page, results):
    page.goto(f"{ADDRESS}?problem=bess&gamma=8&method=gsx")
    page.locator("#explorer-curves .mark-symbol path").last.hover()
    end = results.query("problem == 'bess' and method == 'gsx' and gamma == 8 and step == step.max()")
    expect(page.locator(TOOLTIP)).to_contain_text("gsx")
    labels, mse = page.locator(f"{TOOLTIP} .value").all_inner_texts()[1:]
    assert labels == f"{end['n_labeled'].max():,}"
    assert float(mse) == pytest.approx(end["mse"].mean(), rel=0.01)


def test_back_and_reload_keep_the_menus_and_the_charts_together(page, nauc):
    def expect_gamma(gamma):
        expect(page.locator("select[name=gamma]")).to_have_value(str(gamma))
        expect(bar(page, "qbc")).to_have_attribute("aria-label", re.compile(f"γ: {gamma};"))
        expect(page.locator("#explorer-scores")).to_contain_text(f"{nauc['bess', 'qbc', gamma]:.2f}")

    page.goto(ADDRESS)
    page.select_option("select[name=problem]", "bess")
    page.select_option("select[name=gamma]", "8")
    page.select_option("select[name=gamma]", "2")
    expect_gamma(2)
    page.go_back()
    expect_gamma(8)
    page.goto("index.html")
    page.go_back()
    expect_gamma(8)
    page.reload()
    expect_gamma(8)


def test_an_address_with_unknown_choices_shows_the_defaults(page):
    page.goto(f"{ADDRESS}?problem=nothing&gamma=7&method=qbc&method=nothing")
    expect(page.locator(CURVES)).to_have_count(1)
    expect(page.locator("select[name=problem]")).to_have_value("sine")
    button(page, "qbc").click()
    page.reload()
    expect(page.locator("#explorer .note")).to_have_text("Choose a method to draw it.")


def test_each_method_keeps_a_colour_of_its_own(page, results):
    page.goto(ADDRESS)
    expect(page.locator(CURVES)).to_have_count(4)
    first = curve_colours(page)
    methods = results["method"].unique()
    for method in set(methods) - set(first):
        button(page, method).click()
    page.select_option("select[name=problem]", "robo")
    expect(page.locator(CURVES)).to_have_count(len(methods))
    colours = curve_colours(page)
    assert first.items() <= colours.items()
    assert len(set(colours.values())) == len(methods)


def test_the_worst_score_has_the_longest_bar_and_is_not_cut(page, nauc):
    problem, method, gamma = nauc.idxmax()
    page.goto(f"{ADDRESS}?problem={problem}&gamma={gamma:g}")
    expect(page.locator("#explorer-scores")).to_contain_text(f"{nauc.max():.2f}")
    worst = bar(page, method).bounding_box()
    axis = page.locator("#explorer-scores .role-axis-domain line").bounding_box()
    assert worst["x"] + worst["width"] < axis["x"] + axis["width"] - 2


def test_the_view_across_gamma_has_every_gamma_and_chooses_one(page, nauc):
    page.goto(f"{ADDRESS}?problem=robo&method=qbc&method=auto")
    scores = nauc["robo", "qbc"]
    dots = page.locator("#explorer-gammas .mark-symbol path")
    expect(dots).to_have_count(len(scores))
    dot = page.locator("#explorer-gammas .mark-symbol path[aria-label*='γ: 4;']")
    dot.hover()
    expect(page.locator(TOOLTIP)).to_contain_text(f"{scores[4]:.2f}")
    dot.click()
    expect(page.locator("select[name=gamma]")).to_have_value("4")


def test_a_reports_page_works_from_a_file_with_one_seed_no_gamma_and_any_name(page, results, tmp_path):
    markup = '<img src=x onerror="document.title=1"></script>'
    rows = results.query("problem == 'robo' and method in ['random', 'auto'] and seed == 0")
    save_explorer(rows.assign(method=rows["method"].replace("auto", markup)), tmp_path / "explorer.html")
    page.goto((tmp_path / "explorer.html").as_uri())
    expect(page.locator(CURVES)).to_have_count(2)
    name_of_method = page.locator("#explorer-scores text", has_text="<img")
    name_of_method.hover()
    expect(page.locator(TOOLTIP)).to_contain_text(markup)
    name_of_method.click()
    expect(page.locator(CURVES)).to_have_count(1)
    assert page.locator("img").count() == 0
