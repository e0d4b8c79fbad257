"""Chromium, and the built site on a local server."""

import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
from dryer import GOAL, dryer_campaign
from playwright.sync_api import sync_playwright

SITE = Path(__file__).parents[1] / "_docs"
PHONE = {"width": 390, "height": 800}
NO_NETWORK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def browser():
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    assert chromium, "These tests need Chromium or Chrome on PATH."
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=[NO_NETWORK])


@pytest.fixture(scope="session")
def home():
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=SITE)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="session")
def tab(browser, home):
    """One page for all tests, since a new one would load and compile every script again; and its list of faults."""
    page = browser.new_page(base_url=home, viewport=PHONE)
    faults = []
    page.on("request", lambda request: request.url.startswith((home, "file:", "data:")) or faults.append(request.url))
    page.on("response", lambda response: response.status < 400 or faults.append(response.url))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: message.type != "error" or faults.append(message.text))
    return page, faults


@pytest.fixture
def page(tab):
    """A phone-sized page. A script error, a missing file or a request to anywhere else fails the test."""
    page, faults = tab
    faults.clear()
    yield page
    assert faults == []


@pytest.fixture
def show(browser, tmp_path):
    """Opens some HTML on a phone. A script error, a request or a sideways scroll fails the test."""
    page, faults = browser.new_page(viewport=PHONE, offline=True, has_touch=True), []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: message.type != "error" or faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))

    page.set_default_timeout(10_000)

    def opened(html):
        path = tmp_path / "report.html"
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        assert faults == []
        return page

    yield opened
    width = page.evaluate("document.documentElement.scrollWidth")
    page.close()
    assert faults == []
    assert width <= PHONE["width"]


@pytest.fixture(scope="session")
def dryer():
    return dryer_campaign()


@pytest.fixture(scope="session")
def dryer_report(dryer):
    return dryer.explain(**GOAL).html
