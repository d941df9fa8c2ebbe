import re

import pytest
from playwright.sync_api import expect

from tests.browser.harness import drag_to, hold_at, settled, slider

DRAWN = """() => [...document.querySelectorAll('.fv-plot')].map((plot) =>
    [...plot.querySelectorAll('.scatterlayer path')]
        .map((p) => p.getAttribute('d') + p.getAttribute('transform')).join())"""
IN_VIEW = "(plots) => plots.map((plot) => plot.getBoundingClientRect().top < innerHeight)"


@pytest.fixture
def page(open_page, address):
    page = open_page(f"{address}/?data=tail_shift", viewport={"width": 1280, "height": 800})
    settled(page)
    return page


def go_to(page, title):
    page.get_by_test_id("stTopNavLink").filter(has_text=title).click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(
        title if title != "Explore" else re.compile("^[^·]*$")
    )


def test_everything_follows_the_drag_without_scrolling(page):
    expect(page.locator(".fv-plot:not(:has(.js-line))")).to_have_count(0)  # those below the fold come later
    charts, words = page.evaluate(DRAWN), page.locator(".fv-cards").inner_text()

    def moved():
        return [before != now for before, now in zip(charts, page.evaluate(DRAWN), strict=True)]

    hold_at(page, 0.2)
    # Charts below the fold wait for the release.
    in_view = page.locator(".fv-plot").evaluate_all(IN_VIEW)
    assert moved() == in_view and all(in_view[: page.locator(".fv-charts").first.locator(".fv-plot").count()])
    assert page.locator(".fv-cards").inner_text() != words
    expect(page.get_by_label("Exact τ")).to_have_value("0.2")
    assert "tau" not in page.url
    page.mouse.up()
    expect(page).to_have_url(re.compile(r"tau=0.2\b"))
    settled(page)
    assert all(moved())
    box = page.locator(".fv-charts").first.bounding_box()
    assert box["y"] + box["height"] <= 800


def test_keyboard_and_boxes(page):
    slider(page).focus()
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile("tau=0.53"))
    settled(page)
    expect(slider(page)).to_be_focused()
    page.get_by_label("Exact ε").fill("0.71")
    page.keyboard.press("Enter")
    settled(page)
    expect(page.locator(".fv-facts b").first).to_have_text("0.71")
    expect(slider(page)).to_have_value("0.25")


def test_settings_survive_a_page_switch_and_a_link(page, open_page):
    page.get_by_text("W1", exact=True).click()
    expect(page.locator(".fv-cards")).to_contain_text("W1 gap")
    drag_to(page, 0.3)
    words = page.locator(".fv-cards").inner_text()
    go_to(page, "Export")
    page.get_by_test_id("stTopNavLink").filter(has_text="Learn").click()
    page.get_by_text("Challenge").wait_for()
    page.get_by_test_id("stTopNavLink").filter(has_text="Explore").click()
    expect(page.locator(".fv-cards")).to_have_text(words, use_inner_text=True)
    expect(page).to_have_url(re.compile("norm=1"))
    expect(open_page(page.url).locator(".fv-cards")).to_have_text(words, use_inner_text=True)


def test_a_links_settings_survive_page_switches_and_back_takes_one_step(open_page, address):
    page = open_page(f"{address}/?data=cps1988&model=linear&norm=inf&tau=0.2&upper=6.5")
    settled(page)
    words = page.locator(".fv-cards").inner_text()
    go_to(page, "Export")
    expect(page.get_by_text("The setting is W∞ at τ = 0.2")).to_be_visible()
    expect(page).to_have_url(re.compile(r"/export\?data=cps1988&model=linear&norm=inf&tau=0.2&upper=6.5$"))
    page.go_back()
    expect(page.locator(".fv-cards")).to_have_text(words, use_inner_text=True)


def test_quick_changes_end_where_the_visitor_left_off(page):
    for norm, tau in [("W∞", 0.9), ("W1", 0.1), ("W2", 0.7), ("W∞", 0.35)]:
        page.get_by_text(norm, exact=True).click()
        slider(page).fill(str(tau))
    expect(page).to_have_url(re.compile("tau=0.35"))
    expect(page.locator(".fv-cards")).to_contain_text("W∞ gap")
    settled(page)
    expect(slider(page)).to_have_value("0.35")
