"""The built site, in Chromium with no network. `make test-docs` builds it and runs this."""

import re
import shutil
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

import dal_wild as dw

ROOT = Path(__file__).parents[1]
SITE = ROOT / "_docs"
PAGES = sorted(
    path.relative_to(ROOT / "nbs").with_suffix(".html").as_posix()
    for path in (ROOT / "nbs").rglob("*.ipynb")
    if ".ipynb_checkpoints" not in path.parts
)
PROSE = """() => {
    const main = document.querySelector("main").cloneNode(true);
    main.querySelectorAll("pre, code, math, script, style").forEach(element => element.remove());
    return main.textContent;
}"""


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    assert chromium, "These tests need Chromium or Chrome on PATH."
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=SITE)) as server, sync_playwright() as driver:
        Thread(target=server.serve_forever, daemon=True).start()
        yield driver.chromium.launch(executable_path=chromium), f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def page(browser):
    """A phone-sized page. A script error, a missing file or a request to anywhere else fails the test."""
    chromium, home = browser
    page, faults = chromium.new_page(base_url=home, viewport={"width": 390, "height": 800}), []
    page.route(lambda url: not url.startswith(home), lambda route: (faults.append(route.request.url), route.abort()))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("response", lambda response: response.status < 400 or faults.append(response.url))
    yield page
    page.close()
    assert [fault for fault in faults if not fault.endswith("favicon.ico")] == []


@cache
def anchors(path):
    return set(re.findall(r' id="([^"]+)"', path.read_text(encoding="utf-8")))


def is_broken(link):
    parts = urlsplit(link)
    if parts.hostname != "127.0.0.1":
        return False
    path = SITE / unquote(parts.path).lstrip("/")
    path = path / "index.html" if path.is_dir() else path
    return not path.is_file() or bool(parts.fragment and unquote(parts.fragment) not in anchors(path))


@pytest.mark.parametrize("name", PAGES)
def test_page(page, name):
    page.goto(name)
    assert [link for link in page.evaluate("[...document.links].map(a => a.href)") if is_broken(link)] == []
    assert page.locator("#quarto-sidebar a.active").count() == 1, "the page is not in the sidebar of _quarto.yml"
    assert re.findall(r"\$.{0,40}|\\[a-zA-Z]+.{0,40}", page.evaluate(PROSE)) == []
    stored = (ROOT / "nbs" / name).with_suffix(".ipynb").read_text(encoding="utf-8").count('"image/png": ')
    assert page.evaluate("[...document.querySelectorAll('main img')].filter(i => i.naturalWidth).length") == stored
    assert "alt.Chart(...)" not in (text := page.inner_text("main")) and "#|" not in text
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_explorer_answers_clicks_choices_and_hovers(page):
    page.goto("analysis/explorer.html")
    lines, bar = (
        page.locator("#explorer .mark-line path"),
        page.locator("#explorer .mark-rect path[aria-label*='gsx;']"),
    )
    expect(lines).to_have_count(4)
    bar.click()
    expect(lines).to_have_count(5)
    page.select_option("#explorer-controls select[name=problem]", "bess")
    page.select_option("#explorer-controls select[name=gamma]", "8")
    bar.hover()
    nauc = dw.summarize(dw.load_results()).set_index(["problem", "method", "gamma"]).loc[("bess", "gsx", 8), "nauc"]
    expect(page.locator("#vg-tooltip-element")).to_contain_text(f"{nauc:.2f}")
    bar.click()
    expect(lines).to_have_count(4)
