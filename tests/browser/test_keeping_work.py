"""Settings, pins and files outlast a reload, and a lost session."""

import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests import awkward
from tests.browser.harness import SERVE, drag_to, go_to, idle, pick, server, settled, slider, upload

PINS = "[class*=st-key-pin_]"
PAYROLL = awkward.plain().rename(columns={"score": "offer", "outcome": "rating"}).assign(score=1.0)


@pytest.mark.parametrize("opening", ["", "?tau=0.3"])
def test_settings_outlast_the_server(open_page, browser, opening):
    with server() as (address, _):
        page = open_page(f"{address}/{opening}")
        settled(page)
        pick(page, "Data set", "Simulated: Tail shift")
        page.get_by_text("W1", exact=True).click()
        expect(page).to_have_url(re.compile("norm=1"))
        settled(page)
    page.wait_for_selector("[data-test-connection-state]:not([data-test-connection-state=CONNECTED])")
    with server(port=urlsplit(address).port):
        page.wait_for_selector("[data-test-connection-state=CONNECTED]")
        drag_to(page, 0.7)
        expect(page).to_have_url(re.compile(r"^(?=.*data=tail_shift)(?=.*norm=1)(?=.*tau=0\.7)"))
        expect(page.locator(".fv-cards")).to_contain_text("W1")


def test_named_pins_outlast_a_reload(open_page, address):
    page = open_page(f"{address}/compare?data=tail_shift&tau=0.3")
    page.get_by_role("button", name="Pin W2").click()
    page.get_by_placeholder("Name this pin").fill("Halfway house")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("Halfway"))
    page.reload()
    expect(page.locator(PINS)).to_contain_text("τ = 0.30")
    expect(page.locator(".fv-legend").last).to_contain_text("Halfway house")


def test_a_lost_upload_is_asked_for_and_finds_its_settings(open_page, address):
    page, content = open_page(f"{address}/data"), PAYROLL.to_csv(index=False).encode()
    upload(page, "payroll.csv", content)
    expect(page.get_by_text("Ready:")).to_be_visible()
    pick(page, "Score", "offer")
    page.get_by_text("Names and units").click()
    page.get_by_role("textbox", name="Title").fill("Secret review")
    page.get_by_role("button", name="Explore this data").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Secret review")
    go_to(page, "Compare")
    page.get_by_role("button", name="Pin W2").click()
    expect(page.locator(PINS)).to_have_count(1)
    settled(page)
    gap = page.locator(PINS).inner_text()
    page.wait_for_function("sessionStorage.getItem('fairviz').includes('@pin')")
    assert not re.search("Secret|offer|payroll|pin", page.url)

    page.reload()
    expect(page.get_by_text("Open your file again")).to_be_visible()
    upload(page, "payroll.csv", content)
    expect(page.get_by_role("heading", level=1)).to_have_text("Compare · Secret review")
    expect(page.locator(PINS)).to_have_text(gap, use_inner_text=True)

    page.get_by_role("button", name="Close payroll.csv").click()
    expect(page.get_by_text("Open a file and choose its columns")).to_be_visible()
    page.wait_for_function("sessionStorage.getItem('fairviz') === null")


def test_a_served_file_outlasts_a_reload(open_page, browser, tmp_path):
    PAYROLL.to_csv(path := tmp_path / "payroll.csv", index=False)
    with server([*SERVE, str(path), "--score", "offer", "--group", "group", "--port"]) as (address, _):
        page = open_page(address)
        settled(page)
        drag_to(page, 0.2)
        expect(page).to_have_url(re.compile("tau=0.2"))
        page.reload()
        settled(page)
        expect(page.get_by_role("heading", level=1)).to_have_text("payroll.csv")
        expect(slider(page)).to_have_value("0.2")
        expect(page.locator(".fv-cards")).to_contain_text("offer")


def test_the_uploaders_cross_closes_a_census_file(open_page, address, real_data):
    page = open_page(f"{address}/?data=census_file&model=linear")
    upload(page, "people.csv.gz", (real_data / "acs-ca-2018-workers.csv.gz").read_bytes())
    settled(page)
    page.get_by_test_id("stFileUploader").get_by_role("button", name=re.compile("Remove|Delete")).click()
    expect(page.get_by_text("Open a Census person file")).to_be_visible()
    idle(page)
    assert "census_file_id" not in page.url


@pytest.mark.parametrize(
    ("script", "link", "label", "value"),
    [
        ("Selectbox", "data=tail_shift", "Data set", "Tail shift"),
        ("Selectbox", "segments=Education", "See by segment", "Education"),
        ("NumberInput", "data=tail_shift&max_change=7", "Largest change", "^7$"),
    ],
)
def test_a_control_that_loads_late_keeps_the_links_setting(open_page, address, script, link, label, value):
    page, held = open_page(f"{address}/_stcore/health"), []
    page.route(re.compile(rf"/{script}\.[^/]*\.js"), lambda route: held.append(route))
    page.goto(f"{address}/?{link}")
    settled(page)
    drag_to(page, 0.3)  # a second run, before any such control exists
    expect(page).to_have_url(re.compile("tau=0.3"))
    idle(page)
    assert held
    for route in held:
        route.continue_()
    box = page.locator(f"input[aria-label*='{label}']").first
    expect(box).to_have_value(re.compile(value), timeout=20_000)
    drag_to(page, 0.6)
    expect(page).to_have_url(re.compile("tau=0.6"))
    assert set(link.split("&")) <= set(urlsplit(page.url).query.split("&"))


def test_a_run_does_not_overwrite_typing_in_a_box_that_a_link_filled(open_page, address):
    page = open_page(f"{address}/?data=tail_shift&max_change=7")
    box = page.locator(".st-key-max_change input")
    expect(box).to_have_value("7", timeout=20_000)
    page.wait_for_function("window.fairvizFrame.reported")
    drag_to(page, 0.3)
    box.fill("5")
    slider(page).evaluate("""range => {
        range.value = 0.6;
        for (const type of ["input", "change"]) range.dispatchEvent(new Event(type, { bubbles: true }));
    }""")
    expect(page).to_have_url(re.compile("tau=0.6"))
    settled(page)
    expect(box).to_have_value("5")
