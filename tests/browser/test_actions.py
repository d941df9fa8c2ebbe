"""A click acts on what is on screen."""

import io
import json
import re
import sys
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.harness import download, drag_to, go_to, hold_at, idle, pick, server, settled, slider

QUICK = "data=tail_shift"
PINS = "[class*=st-key-pin_]"
GATED_MODEL = "The paper's gradient boosting"


@pytest.fixture
def gated(tmp_path):
    """A server's address, and a call that lets its training end. A quick machine would win any race."""
    gate, script = tmp_path / "gate", Path(__file__).with_name("gated_server.py")
    command = [sys.executable, str(script), "serve", "--no-browser", "--port"]
    with server(command, environment={"GATE": str(gate)}) as (address, _):
        yield address, gate.touch


def test_a_typed_tolerance_is_pinned_without_enter(open_page, address):
    page = open_page(f"{address}/compare?{QUICK}")
    settled(page)
    for count, tau in enumerate(("0.25", "0.004"), 1):
        page.get_by_label("Exact τ").fill(tau)
        page.get_by_role("button", name="Pin W2").click()
        expect(page.locator(PINS)).to_have_count(count)
        expect(page.locator(PINS).last).to_contain_text(f"τ = {tau}")


def test_a_double_click_removes_one_pin(open_page, address):
    pins = "&".join(f"pin=data%3Dtail_shift%26tau%3D{tau}" for tau in (0.1, 0.2, 0.3))
    page = open_page(f"{address}/compare?{QUICK}&{pins}")
    settled(page)
    button = page.get_by_role("button", name="Remove").first
    button.click()
    expect(page.locator(PINS)).to_have_count(2)
    idle(page)
    page.mouse.down(click_count=2)  # the second half lands on the pin that took its place
    page.mouse.up(click_count=2)
    page.get_by_role("button", name="Pin W2").click()
    expect(page.locator(PINS)).to_have_text([re.compile(f"τ = 0.{digit}0") for digit in "235"])
    page.get_by_role("button", name="Remove").last.dblclick()
    expect(page.locator(PINS)).to_have_count(2)


def test_downloads_hold_what_was_typed_without_enter(open_page, address):
    page = open_page(f"{address}/export?{QUICK}")
    page.get_by_role("textbox", name="Table").fill("payroll")
    assert b"payroll" in download(page, "Query (SQL)")
    page.get_by_text("Advanced").click()
    for bound in (1.5, 0.5):
        page.get_by_role("spinbutton", name="Upper bound").fill(str(bound))
        assert pd.read_csv(io.BytesIO(download(page, "CSV"))).adjusted_score.max() == bound


def test_a_download_waits_for_the_model_that_is_training(open_page, gated):
    address, end_training = gated
    page = open_page(f"{address}/export?data=acs2012&model=linear")
    old = json.loads(download(page, "Rule (JSON)"))
    pick(page, "Base model", GATED_MODEL)
    expect(page.get_by_role("progressbar")).to_be_visible()
    with page.expect_download() as saved:
        page.get_by_role("button", name="Rule (JSON)").click()
        end_training()
    during = json.loads(Path(saved.value.path()).read_bytes())
    idle(page)
    assert old["epsilon"] != during["epsilon"] == json.loads(download(page, "Rule (JSON)"))["epsilon"]


def test_old_charts_fade_and_stop_says_so(open_page, gated):
    address, _ = gated
    page = open_page(f"{address}/?data=cps1988&model=linear")
    settled(page)
    pick(page, "Base model", GATED_MODEL)
    expect(page.locator(".fv").first).to_have_css("opacity", "0.3")
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_text("Stopped before the page was ready")).to_be_visible()
    expect(page.get_by_role("progressbar")).to_be_hidden()
    pick(page, "Base model", "Linear model")
    settled(page)
    expect(page.locator(".fv").first).to_have_css("opacity", "1")
    expect(page.get_by_text("Stopped before the page was ready")).to_be_hidden()


def test_a_held_drag_follows_new_charts(open_page, address):
    page = open_page(f"{address}/?{QUICK}")
    settled(page)
    hold_at(page, 0.3)
    page.get_by_role("radio", name="W1").dispatch_event("click")
    expect(page.locator(".fv-cards")).to_contain_text("W1")
    box = slider(page).bounding_box()
    page.mouse.move(box["x"] + 10.5 + 0.8 * (box["width"] - 21), box["y"] + box["height"] / 2, steps=4)
    expect(page.get_by_label("Exact τ")).to_have_value("0.8")
    page.mouse.up()
    expect(page).to_have_url(re.compile("tau=0.8"))


def test_escape_leaves_a_presentation_at_the_tolerance_on_screen(open_page, address):
    page = open_page(f"{address}/present?{QUICK}&tau=0.9")
    settled(page)
    page.get_by_role("button", name="Play").click()
    page.wait_for_function("document.querySelector('.fv input').value < 0.8")
    page.keyboard.press("Escape")
    expect(page.get_by_label("Exact τ")).to_be_visible()
    settled(page)
    assert 0 < float(slider(page).input_value()) < 0.8


def test_back_moves_between_pages_and_keeps_settings(open_page, address):
    page = open_page(f"{address}/?{QUICK}")
    settled(page)
    go_to(page, "Compare")
    expect(page.get_by_role("button", name="Pin W2")).to_be_visible()
    settled(page)
    for tau in (0.2, 0.7):
        drag_to(page, tau)
        expect(page).to_have_url(re.compile(f"compare.*tau={tau}"))
    page.go_back()
    expect(page).to_have_url(f"{address}/?{QUICK}&tau=0.7")


def test_what_is_typed_goes_with_the_visitor_to_the_next_page(open_page, address):
    page = open_page(f"{address}/?{QUICK}")
    settled(page)
    page.get_by_label("Exact τ").fill("0.37")
    go_to(page, "Export")
    expect(page.get_by_text("The setting is")).to_contain_text("τ = 0.37")
    page.get_by_role("textbox", name="Table").fill("payroll")
    go_to(page, "Evidence")
    expect(page).to_have_url(re.compile("evidence.*table=payroll"))
