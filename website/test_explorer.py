"""The results explorer, on the site and as a report's page. Its numbers are compared with the study's."""

import re
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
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
        button(page, "gsx").click()
        expect(page.locator(CURVES)).to_have_count(4)


def test_reading_a_score_keeps_its_curve(page):
    page.goto(ADDRESS)
    for control in (name, bar):
        control(page, "qbc").click()
        expect(page.locator("#explorer-scores .reading")).to_contain_text("qbc: γ 64")
        expect(button(page, "qbc")).to_have_attribute("aria-pressed", "true")
        expect(page.locator(CURVES)).to_have_count(4)


def test_each_of_several_taps_in_a_row_reads_its_own_value(browser, home, nauc):
    with browser.new_page(
        base_url=home, viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True
    ) as page:
        page.goto(f"{ADDRESS}?problem=robo&gamma=2&method=gsx&method=qbc")
        for method, gamma in [("gsx", 4), ("qbc", 8), ("qbc", 32), ("gsx", 16)]:
            dot = f"path[aria-label*='γ: {gamma};'][aria-label*='method: {method};']"
            page.locator(f"#explorer-gammas .mark-symbol {dot}").tap()
            wanted = f"{method}: γ {gamma}, nAUC {nauc['robo', method, gamma]:.2f}"
            expect(page.locator("#explorer-gammas .reading")).to_contain_text(wanted)
        for method in ("gsy", "qbc", "dacs", "emoc"):
            name(page, method).tap()
            wanted = f"{method}: γ 16, nAUC {nauc['robo', method, 16]:.2f}"
            expect(page.locator("#explorer-scores .reading")).to_contain_text(wanted)


def test_a_hover_on_a_curve_gives_its_values(page, results):
    page.goto(f"{ADDRESS}?problem=bess&gamma=8&method=gsx")
    page.locator("#explorer-curves .mark-symbol path").last.hover()
    end = results.query("problem == 'bess' and method == 'gsx' and gamma == 8 and step == step.max()")
    expect(page.locator(TOOLTIP)).to_contain_text("gsx")
    labels, mse = page.locator(f"{TOOLTIP} .value").all_inner_texts()[1:]
    assert labels == f"{end['n_labeled'].max():,}"
    assert float(mse) == pytest.approx(end["mse"].mean(), rel=0.01)


def test_a_tap_on_a_phone_reads_the_nearest_value(browser, home, results, nauc):
    def tap_beside(mark):
        mark.scroll_into_view_if_needed()
        box = mark.bounding_box()
        page.touchscreen.tap(box["x"] + box["width"] / 2 + 1, box["y"] + box["height"] / 2)

    with browser.new_page(
        base_url=home, viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True
    ) as page:
        page.goto(f"{ADDRESS}?problem=bess&gamma=8&method=gsx")
        tap_beside(page.locator("#explorer-curves .mark-symbol path").last)
        end = results.query("problem == 'bess' and method == 'gsx' and gamma == 8 and step == step.max()")
        reading = page.locator("#explorer-curves .reading")
        expect(reading).to_contain_text(f"gsx: labels {end['n_labeled'].max():,}, test MSE ")
        assert float(reading.inner_text().split()[-1]) == pytest.approx(end["mse"].mean(), rel=0.01)

        tap_beside(page.locator("#explorer-gammas .mark-symbol path[aria-label*='γ: 4;']"))
        expect(page.locator("#explorer-gammas .reading")).to_contain_text(f"γ 4, nAUC {nauc['bess', 'gsx', 4]:.2f}")
        expect(reading).to_be_empty()  # it was of another γ

        name(page, "qbc").tap()
        expect(page.locator("#explorer-scores .reading")).to_contain_text(
            f"qbc: γ 4, nAUC {nauc['bess', 'qbc', 4]:.2f}"
        )


def as_lab(rgb):
    """CIE L*a*b* of sRGB colours. A distance of about 2 can just be seen."""
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    to_xyz = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
    shares = linear @ to_xyz.T / to_xyz.sum(axis=1)
    x, y, z = np.where(shares > 0.008856, np.cbrt(shares), 7.787 * shares + 16 / 116).T
    return np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("vision", ["none", "deuteranopia", "protanopia"])
def test_neighbouring_methods_can_be_told_apart(browser, home, vision):
    with browser.new_page(base_url=home) as page:
        page.goto(ADDRESS)
        buttons = page.locator("#explorer .methods button")
        expect(buttons).to_have_count(len(dw.METHODS))
        names = buttons.all_inner_texts()
        colours = buttons.evaluate_all("all => all.map(button => button.style.getPropertyValue('--colour'))")
        stripes = "".join(f"<div style='height: 10px; background: {colour}'></div>" for colour in colours)
        page.set_content(f"<body style='margin: 0'>{stripes}</body>")
        page.context.new_cdp_session(page).send("Emulation.setEmulatedVisionDeficiency", {"type": vision})
        picture = np.array(Image.open(BytesIO(page.screenshot())).convert("RGB"))
    seen = as_lab(picture[5 : 10 * len(names) : 10, 5] / 255)
    distances = np.linalg.norm(seen[:, None] - seen, axis=2)
    close = np.triu(distances < 25, 1) & ~np.triu(np.ones_like(distances, bool), 3)  # one or two places apart
    if vision == "none":
        close |= np.triu(distances < 20, 1)
    assert [(names[a], names[b], round(distances[a, b])) for a, b in np.argwhere(close)] == []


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
    button(page, markup).click()
    expect(page.locator(CURVES)).to_have_count(1)
    assert page.locator("img").count() == 0


def test_the_study_on_tables_is_in_the_explorer(page):
    page.goto(f"{ADDRESS}?problem=pol&gamma=64")
    expect(page.locator(CURVES)).to_have_count(4)
    scores = dw.summarize(dw.load_results(study="tables").query("problem == 'pol'"))
    [nauc] = scores.query("method == 'gsx' and gamma == 64")["nauc"]
    bar(page, "gsx").click()
    expect(page.locator("#explorer-scores .reading")).to_contain_text(f"nAUC {nauc:.2f}")
