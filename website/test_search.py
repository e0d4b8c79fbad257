"""The site's search, with what a reader would type."""

from urllib.parse import urlsplit

import pytest

RESULTS = "a.search-result-link:has(.search-result-crumbs)"


def search(page, query):
    """The pages found, in order, each with its place in the sidebars."""
    page.goto("methods/auto.html")
    page.click("#quarto-search button")
    page.fill(".aa-Input", query)
    page.wait_for_selector(RESULTS)
    return {
        urlsplit(link.evaluate("link => link.href")).path: link.locator(".search-result-crumbs").text_content()
        for link in page.locator(RESULTS).all()
    }


def is_module(crumbs):
    return crumbs.startswith("Source") and "Contributing" not in crumbs


@pytest.mark.parametrize("query", ["constraints", "failed runs", "mixture", "timeout", "workers", "Gaussian process"])
def test_modules_come_last(page, query):
    modules = [is_module(crumbs) for crumbs in search(page, query).values()]
    assert not modules[0]
    assert modules == sorted(modules)


@pytest.mark.parametrize(
    ("query", "guide"),
    [
        ("constraint", "constraints"),
        ("failed", "failures"),
        ("papermill", "first_run"),
        ("tolerance", "tolerances"),
        ("descriptors", "goals"),
        ("BayBE", "coming_from"),
        ("gamma", "gamma"),
        ("Sum to one", "constraints"),
        ("operating window", "window"),
    ],
)
def test_a_users_word_gives_the_guide_first(page, query, guide):
    assert next(iter(search(page, query))) == f"/guides/{guide}.html"


@pytest.mark.parametrize(("name", "reference"), [("Campaign", "campaigns"), ("Surrogate", "models")])
def test_a_class_gives_its_reference_first(page, name, reference):
    assert next(iter(search(page, name))) == f"/reference/api_{reference}.html"


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("bald", "/methods/bald.html"),
        ("install", "/guides/install.html"),
        ("pytorch cpu download", "/guides/install.html"),  # no page has these words as a phrase
        ("spreadsheet", "/guides/spreadsheet.html"),
        ("explorer", "/analysis/explorer.html"),
        ("method_colours", "/analysis/style.html"),  # modules are still found
    ],
)
def test_the_wanted_page_is_among_the_first_three(page, query, wanted):
    assert wanted in list(search(page, query))[:3]
