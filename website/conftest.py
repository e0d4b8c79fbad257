"""Chromium and Firefox, and the built site on a local server."""

import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
from playwright.sync_api import sync_playwright

SITE = Path(__file__).parents[1] / "_docs"
PHONE = {"width": 390, "height": 800}
NO_NETWORK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def driver():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="session")
def firefox(driver):
    """The system's own Firefox, which Playwright drives through WebDriver BiDi."""
    path = next(filter(None, map(shutil.which, ["firefox-esr", "firefox"])), None)
    assert path, "These tests need Firefox on PATH."
    return driver.firefox.launch(channel="moz-firefox", executable_path=path)


@pytest.fixture(scope="session")
def browser(driver):
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    assert chromium, "These tests need Chromium or Chrome on PATH."
    return driver.chromium.launch(executable_path=chromium, args=[NO_NETWORK])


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
