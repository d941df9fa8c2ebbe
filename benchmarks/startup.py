"""The first chart, and a change of norm, against a Streamlit page with one Plotly chart."""

import time
from statistics import median

from playwright.sync_api import Browser, sync_playwright

from benchmarks.measuring import Row
from benchmarks.painting import input_to_paint, plain_app, wait_for_chart, watched_page
from tests.browser.harness import FAIRVIZ, launch, server


def visit(browser: Browser, command: list[str]) -> dict[str, float]:
    page, start = watched_page(browser), time.perf_counter()
    with server(command) as (address, _):
        page.goto(address, wait_until="commit")
        wait_for_chart(page)
        first_chart, changes = 1000 * (time.perf_counter() - start), []
        page.wait_for_timeout(1500)
        for norm in ("W1", "W∞", "W2", "W1"):
            page.get_by_text(norm, exact=True).click()
            changes.append(input_to_paint(page, 500))
        page.close()
    return {
        "command to first chart": first_chart,
        "a new norm": median(changes[:2]),
        "a norm seen before": median(changes[2:]),
    }


def run() -> list[Row]:
    with sync_playwright() as playwright:
        browser, commands = (
            launch(playwright),
            ([*FAIRVIZ, "serve", "--no-browser", "--port"], plain_app("one_chart")),
        )
        runs = [[visit(browser, command) for command in commands] for _ in range(5)]
    rows = []
    for work in runs[0][0]:
        ours, plain = (median(pair[side][work] for pair in runs) for side in (0, 1))
        rows.append({"work": work, "ours (ms)": ours, "one chart (ms)": plain, "ratio": ours / plain})
    return rows
