"""The live slider against the same charts behind ``st.slider``, and then on every kind of scene."""

from statistics import median

from playwright.sync_api import Page, sync_playwright

from benchmarks.measuring import Row
from benchmarks.painting import input_to_paint, plain_app, wait_for_chart, watched_page
from tests.browser.harness import hold_at, launch, server, settled, slider

SPOTS = [0.2 + 0.6 * (step * 0.618 % 1) for step in range(15)]
# On the California table.
SCENES = {
    "Explore": "/",
    "Explore, by segment": "/?segments=Occupation&within=True",
    "Explore, blind": "/?blind=True",
    "Evidence": "/evidence",
    "Three norms": "/compare",
    "Several models": "/compare?compare=models",
    "Present": "/present",
}


def live(page: Page) -> tuple[float, float]:
    settled(page)
    page.wait_for_timeout(1000)
    hold_at(page, 0.9)
    box, delays = slider(page).bounding_box(), []
    for spot in SPOTS:
        page.mouse.move(box["x"] + spot * box["width"], box["y"] + box["height"] / 2)
        delays.append(input_to_paint(page, 100))
    page.evaluate("watch.paints = []")
    for end in (0.05, 0.95):
        page.mouse.move(box["x"] + end * box["width"], box["y"] + box["height"] / 2, steps=60)
    paints = page.evaluate("watch.paints")
    return median(delays), 1000 * (len(paints) - 1) / (paints[-1] - paints[0])


def plain(page: Page) -> float:
    wait_for_chart(page)
    page.wait_for_timeout(1000)
    box, delays, at = page.get_by_test_id("stSlider").bounding_box(), [], 0.5
    for spot in SPOTS:
        page.mouse.move(box["x"] + at * box["width"], box["y"] + 0.7 * box["height"])
        page.mouse.down()
        page.mouse.move(box["x"] + spot * box["width"], box["y"] + 0.7 * box["height"], steps=3)
        page.mouse.up()
        delays.append(input_to_paint(page, 400))
        at = spot
    return median(delays)


def run() -> list[Row]:
    rows = []
    with (
        sync_playwright() as playwright,
        server() as (ours, _),
        server(plain_app("plain_slider")) as (theirs, _),
    ):
        browser = launch(playwright)
        for n_rows, n_groups in [
            (10_000, 2),
            (2_000, 2),
            (2_000, 9),
            (200_000, 6),
            (2_000_000, 2),
            (2_000_000, 9),
        ]:
            found = []
            for address, measure in ((ours, live), (theirs, plain)):
                page = watched_page(browser)
                page.goto(f"{address}/?data=tail_shift&tail_shift_rows={n_rows}&tail_shift_groups={n_groups}")
                found.append(measure(page))
                page.close()
            (delay, rate), slow = found
            rows.append(
                {
                    "scene": "Explore, simulated",
                    "rows": n_rows,
                    "groups": n_groups,
                    "repaints a second": rate,
                    "ours (ms)": delay,
                    "st.slider (ms)": slow,
                    "times quicker": slow / delay,
                }
            )
        for name, path in SCENES.items():
            page = watched_page(browser)
            page.goto(ours + path)
            delay, rate = live(page)
            page.close()
            rows.append({"scene": name, "repaints a second": rate, "ours (ms)": delay})
    return rows
