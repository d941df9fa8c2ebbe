"""Thirty visitors on one server, each in a tab of their own. Every fifth uploads a file."""

import re
import time
from collections.abc import Callable

import psutil
from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.measuring import Row, table
from tests.browser.harness import go_to, launch, server, settled, slider

N_VISITORS = 30
NORMS = ("W1", "W2", "W∞")


def drag(page: Page, visitor: int) -> None:
    slider(page).fill(f"{(visitor + 1) / 100:g}")


def change_norm(page: Page, visitor: int) -> None:
    page.get_by_text(NORMS[visitor % 3], exact=True).click()


def upload(page: Page, visitor: int) -> None:
    if visitor % 5 == 0:
        content = table(50_000, 3, seed=visitor).to_csv(index=False).encode()
        go_to(page, "Data")
        page.set_input_files(
            "input[type=file]", {"name": f"visitor-{visitor}.csv", "mimeType": "text/csv", "buffer": content}
        )
        page.get_by_role("button", name="Explore this data").click()


def open_evidence(page: Page, visitor: int) -> None:
    go_to(page, "Evidence")


def check_own_view(page: Page, visitor: int) -> None:
    expect(page.get_by_role("heading", level=1)).to_contain_text(
        re.compile("Evidence.*" + ("California" if visitor % 5 else f"visitor-{visitor}.csv"))
    )
    expect(page.locator("[data-key=gap-interval] .g-ytitle")).to_contain_text(NORMS[visitor % 3])
    expect(slider(page)).to_have_value(f"{(visitor + 1) / 100:g}")
    expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)


def run() -> list[Row]:
    rows = []
    expect.set_options(timeout=300_000)
    with sync_playwright() as playwright, server() as (address, started):
        browser, serving = launch(playwright), psutil.Process(started.pid)
        pages = [browser.new_page(viewport={"width": 1440, "height": 900}) for _ in range(N_VISITORS)]

        def arrive(page: Page, visitor: int) -> None:
            page.set_default_timeout(300_000)
            page.goto(address, wait_until="commit")

        steps: list[Callable[[Page, int], None]] = [
            arrive,
            drag,
            change_norm,
            upload,
            open_evidence,
            check_own_view,
        ]
        for step in steps:
            start, used = time.perf_counter(), sum(serving.cpu_times()[:2])
            for visitor, page in enumerate(pages):
                step(page, visitor)
            for page in pages:
                settled(page)
            rows.append(
                {
                    "all 30": step.__name__.replace("_", " "),
                    "seconds, browsers included": time.perf_counter() - start,
                    "server CPU seconds": sum(serving.cpu_times()[:2]) - used,
                    "server MB": serving.memory_info().rss / 1e6,
                }
            )
    return rows
