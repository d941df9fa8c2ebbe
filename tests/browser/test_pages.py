import io
import re

import numpy as np
import openpyxl
import pytest
from PIL import Image
from playwright.sync_api import expect

from fairviz.dashboard.navigation import PAGES
from tests import awkward
from tests.browser.harness import drag_to, go_to, hold_at, idle, server, settled, slider

HEADINGS = {
    "data": "Bring your own",
    "learn": "The gap is",
    "studies": "Table 3",
    "explore": "California",
    "present": "California",
}
PLOTLY_FETCHES = """performance.getEntriesByType("resource")
    .filter((entry) => entry.name.includes("plotly-")).map((entry) => entry.toJSON())"""


@pytest.mark.parametrize("name", PAGES)
def test_a_deep_link_to_a_fresh_server(open_page, name):
    with server() as (address, _):
        page = open_page(f"{address}/{name}?norm=1&tau=0.3")
        expect(page.get_by_role("heading", level=1)).to_contain_text(HEADINGS.get(name, PAGES[name][0]))
        expect(page.get_by_text("Page not found")).to_have_count(0)
        if name in ("explore", "present"):
            expect(page.locator(".fv-cards")).to_contain_text("W1")
            expect(slider(page)).to_have_value("0.3")
        if name == "present":  # which hides the navigation
            page.get_by_role("button", name="Exit").click()
        expect(page.get_by_test_id("stTopNavLink").filter(has_text="Evidence").first).to_be_visible()


def test_a_challenge_is_checked(open_page, address):
    page = open_page(f"{address}/learn")
    settled(page)
    drag_to(page, 0.1)
    expect(page.get_by_text("Drag right")).to_be_visible()
    drag_to(page, 0.4)
    expect(page.get_by_text("Correct.")).to_be_visible()


@pytest.mark.parametrize(("motion", "stops"), [("no-preference", range(10, 60)), ("reduce", range(2, 4))])
def test_play_sweeps_to_parity(open_page, address, motion, stops):
    page = open_page(
        f"{address}/present?tau=0.3", viewport={"width": 1280, "height": 720}, reduced_motion=motion
    )
    settled(page)
    expect(page.get_by_test_id("stSidebar")).to_be_hidden()
    box = page.locator(".fv-charts").bounding_box()
    assert box["y"] + box["height"] <= 720
    page.evaluate(
        "window.seen = new Set(); setInterval(() => seen.add(document.querySelector('.fv input').value), 10)"
    )
    page.get_by_role("button", name="Play").click()
    expect(page).to_have_url(re.compile(r"tau=0$"))
    assert page.evaluate("seen.size") in stops


def test_an_upload_stays_text_and_private_and_its_report_works_offline(open_page, address, tmp_path):
    table = awkward.plain(awkward.HOSTILE_LABELS).assign(id="007")
    page = open_page(f"{address}/data")
    page.set_input_files(
        "input[type=file]",
        {"name": "**mine**.csv", "mimeType": "text/csv", "buffer": table.to_csv(index=False).encode()},
    )
    page.get_by_role("button", name="Explore this data").click()
    settled(page)
    expect(page.get_by_role("heading", level=1)).to_have_text("**mine**.csv")
    for label in awkward.HOSTILE_LABELS:
        expect(page.locator("[data-key=densities] .fv-legend")).to_contain_text(label)
    expect(open_page(page.url).get_by_text("Open your file again")).to_be_visible()

    go_to(page, "Evidence")
    page.get_by_text("Who gains and who loses").wait_for()
    go_to(page, "Export")
    for button, name in (("Excel", "table.xlsx"), ("Report (HTML)", "report.html")):
        with page.expect_download() as download:
            page.get_by_role("button", name=button).click()
        download.value.save_as(tmp_path / name)
    header, *rows = openpyxl.load_workbook(io.BytesIO((tmp_path / "table.xlsx").read_bytes())).active.rows
    assert [header[-1].value, len(rows), rows[2][1].data_type, rows[0][4].value] == [
        "adjusted_score",
        600,
        "s",
        "007",
    ]

    report = open_page((tmp_path / "report.html").as_uri(), offline=True)
    report.wait_for_selector(".js-line", state="attached")
    words = report.locator(".fv-cards").inner_text()
    hold_at(report, 0.1)
    assert report.locator(".fv-cards").inner_text() != words
    assert "hit" not in (page.title(), report.title())


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_captions_have_enough_contrast(open_page, address, scheme):
    page = open_page(f"{address}/export?data=tail_shift", color_scheme=scheme)
    idle(page)  # until then, the caption may move out of its picture
    caption = page.get_by_test_id("stCaptionContainer").locator("p", has_text="It is the rule")
    shot = np.asarray(Image.open(io.BytesIO(caption.screenshot())).convert("RGB")) / 255
    luminance = np.where(shot <= 0.04045, shot / 12.92, ((shot + 0.055) / 1.055) ** 2.4) @ [
        0.2126,
        0.7152,
        0.0722,
    ]
    assert (luminance.max() + 0.05) / (luminance.min() + 0.05) >= 4.5


def test_a_studys_table_can_be_saved_and_the_study_outlasts_the_page(open_page, address):
    page = open_page(f"{address}/studies?study=three-groups&quick=True")
    page.get_by_role("button", name="Run the study").click()
    page.get_by_text(re.compile("It carries on|Freshly computed")).wait_for()
    go_to(page, "Data")
    page.get_by_text("Bring your own data").wait_for()
    go_to(page, "Studies")
    expect(page.get_by_text("Freshly computed")).to_be_visible(timeout=300_000)
    page.get_by_test_id("stDataFrame").first.hover()
    with page.expect_download() as saved:
        page.locator("[class*=st-key-action_]").get_by_role("button", name="CSV").first.click()
    assert saved.value.suggested_filename.endswith(".csv")


def test_plotly_is_fetched_early_and_once_even_under_a_base_path(open_page):
    with server(environment={"STREAMLIT_SERVER_BASE_URL_PATH": "team/pay"}) as (address, _):
        page = open_page(f"{address}/team/pay/present")
        settled(page)
        # Reads from the browser's cache are listed too, once or twice, but transfer nothing.
        (first,) = (fetch for fetch in page.evaluate(PLOTLY_FETCHES) if fetch["transferSize"])
        assert first["initiatorType"] != "script" and "/team/pay/plotly-" in first["name"]
        page.reload()
        settled(page)
        assert {fetch["transferSize"] for fetch in page.evaluate(PLOTLY_FETCHES)} == {0}
