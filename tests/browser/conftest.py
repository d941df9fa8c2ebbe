import os

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser import harness

expect.set_options(timeout=90_000)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        if not harness.find_chromium(playwright):
            (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
        yield harness.launch(playwright)


@pytest.fixture(scope="package")
def address(browser):
    with harness.server() as (found, _):
        yield found


@pytest.fixture
def open_page(browser):
    """Opens a new visitor's tab. A script error or an outside request fails the test."""
    contexts, faults = [], []

    def open_at(url, **options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1440, "height": 900}} | options))
        page, home = contexts[-1].new_page(), "/".join(url.split("/")[:3]) + "/"
        page.set_default_timeout(90_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith((home, "data:", "blob:")) or faults.append(r.url))
        page.goto(url)
        return page

    yield open_at
    for context in contexts:
        context.close()
    assert faults == []
