"""The report's address and its printed form, in Chromium and in Firefox."""

import re
import shutil
import socket
import subprocess
import time
from base64 import b64decode
from unicodedata import normalize
from xml.etree import ElementTree

import pytest
from marionette_driver.marionette import Marionette


class Firefox:
    """The system's Firefox, with the few methods of a Playwright page that these tests use."""

    def __init__(self, folder):
        path = next(filter(None, map(shutil.which, ["firefox-esr", "firefox"])), None)
        assert path, "These tests need Firefox on PATH."
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.driver = Marionette(bin=path, port=port, headless=True, gecko_log=str(folder / "firefox.log"))
        self.driver.start_session()
        self.goto = self.driver.navigate
        self.reload = self.driver.refresh

    def evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}", sandbox=None)

    def pdf(self, path, format):
        page = {"A4": {"width": 21.0, "height": 29.7}}[format]
        path.write_bytes(b64decode(self.driver._send_message("WebDriver:Print", {"page": page}, key="value")))

    def close(self):
        self.driver.cleanup()


@pytest.fixture(params=["chromium", "firefox"])
def desktop(request, browser, dryer_report, tmp_path):
    """The report on a wide screen, in each browser."""
    path = tmp_path / "report.html"
    path.write_text(dryer_report, encoding="utf-8")
    page = Firefox(tmp_path) if request.param == "firefox" else browser.new_page()
    page.goto(path.as_uri())
    yield page
    page.close()


def choose(page, selector, value):
    """Enter a value in a control, as a reader would."""
    change = "field.value = value; field.dispatchEvent(new Event('change'))"
    page.evaluate(f"((field, value) => {{ {change} }})(document.querySelector({selector!r}), {value!r})")


def shown(page):
    """The value of every control, and the prediction."""
    fields = "[...document.querySelectorAll('#view, .panel select, .panel input[type=number]')]"
    return page.evaluate(f"[...{fields}.map(field => field.value), document.getElementById('readout').innerText]")


def soon_shows(page, expected):
    deadline = time.monotonic() + 10
    while shown(page) != expected and time.monotonic() < deadline:
        time.sleep(0.05)
    return shown(page) == expected


def test_back_reload_and_a_copied_link_keep_the_settings(desktop):
    page = desktop
    first = shown(page)
    choose(page, "#view", "moisture")
    choose(page, ".panel select", "0")
    choose(page, ".panel select", "1")
    choose(page, ".panel input[min='2']", "3.33")
    chosen = shown(page)
    link = page.evaluate("location.href")

    choose(page, ".panel input[min='110']", "120")
    assert shown(page) != chosen
    page.evaluate("history.back()")
    assert soon_shows(page, chosen)
    page.reload()
    assert shown(page) == chosen

    page.goto("about:blank")
    page.goto(link)
    assert shown(page) == chosen
    page.goto("about:blank")
    page.goto(link.split("#")[0] + "#set.heat=hot&set.lot=C&result=none&point=-1&across=heat&up=heat")
    assert shown(page) == first


def printed_lines(path):
    """For each page of a PDF, the text and the height in points of each line, from top to bottom."""
    layout = subprocess.run(["pdftotext", "-bbox-layout", path, "-"], capture_output=True, check=True).stdout
    pages = []
    for page in ElementTree.fromstring(layout).iterfind(".//{*}page"):
        lines = sorted(page.iterfind(".//{*}line"), key=lambda line: float(line.get("yMax")))
        texts = [normalize("NFKC", " ".join(word.text for word in line)) for line in lines]  # which undoes ligatures
        heights = [float(line.get("yMax")) - float(line.get("yMin")) for line in lines]
        pages.append(list(zip(texts, heights, strict=True)))
    return pages


def test_it_prints_as_a_document_with_every_result(desktop, tmp_path):
    page = desktop
    before = shown(page)
    headings = page.evaluate("[...document.querySelectorAll('h2, h3')].map(heading => heading.innerText)")
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    pages = printed_lines(tmp_path / "report.pdf")
    texts = [text for lines in pages for text, _ in lines]

    assert texts.count("The effect of each input") == texts.count("Predictions against results") == 2
    assert "The chance of passing" in texts
    assert all(any(re.match(f"{letter}( heat|$)", text) for text in texts) for letter in "ABC")
    assert min(height for lines in pages for _, height in lines) >= 8
    assert not {*headings, "The effect of each input", "The chance of passing"} & {lines[-1][0] for lines in pages}
    assert shown(page) == before
    assert page.evaluate("document.body.className") == ""
