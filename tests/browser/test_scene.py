"""The live scene on its own, as a notebook shows it: no server is needed."""

import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from playwright.sync_api import expect

from fairviz.plotting.explore_scene import Focus, explore_scene
from fairviz.plotting.notebook import notebook_html
from tests.plotting.samples import fitted, payroll, sample

DRAWN = """(plots) => plots.map((plot) => [...plot.querySelectorAll('.scatterlayer path')]
    .map((path) => path.getAttribute('d') + path.getAttribute('transform')).join())"""
# What a dashboard does when Python answers.
REMOUNT = """([scene, settled]) => {
    view.unmount();
    window.next = mountScene(document.querySelector('#scene'), JSON.parse(scene), Plotly, () => {});
    next.preview(view.tau);
    next.settle(settled);
}"""


@pytest.fixture
def show(open_page):
    """Puts evaluations on one page, and gives the page and a frame for each."""

    def with_outputs(*evaluations, width=1100):
        page = open_page("about:blank", viewport={"width": width, "height": 800})
        page.set_content("".join(map(notebook_html, evaluations)))
        for frame in page.frames[1:]:
            frame.frame_element().scroll_into_view_if_needed()
            frame.locator(".fv").wait_for()
            expect(frame.locator(".fv-plot:not(:has(.js-line))")).to_have_count(0)
        return page, *page.frames[1:]

    return with_outputs


def slider(frame):
    return frame.get_by_label("Tolerance", exact=True)


def point_at(page, frame, tau):
    box = slider(frame).bounding_box()
    page.mouse.move(box["x"] + 10 + tau * (box["width"] - 20), box["y"] + box["height"] / 2, steps=3)


def remount(frame, kind="logs"):
    scene = explore_scene(sample(kind), None, Focus())
    frame.evaluate(REMOUNT, [scene.payload.json, scene.settled(0.5)])


def saved(page, frame, label):
    with page.expect_download() as download:
        frame.get_by_label(label).click()
    return Path(download.value.path())


def test_everything_follows_one_outputs_slider_and_nothing_in_the_other(show):
    _, first, second = show(sample("seen by segment"), sample("logs"))

    def state(frame):
        words = frame.locator(".fv-cards, .fv-sentence, .fv-table").all_inner_texts()
        return [*frame.locator(".fv-plot").evaluate_all(DRAWN), *words]

    before, untouched = state(first), state(second)
    slider(first).fill("0")
    assert len(before) == 8
    assert all(one != other for one, other in zip(before, state(first), strict=True))
    assert state(second) == untouched


def test_the_quick_painter_agrees_with_plotly(show):
    _, frame = show(sample("seen by segment"))
    slider(frame).fill("0.13")
    spots = "(marks) => marks.map((mark) => mark.getAttribute('transform'))"
    painted = frame.locator(".point").evaluate_all(spots)
    frame.evaluate("view.redraw()")
    assert frame.locator(".point").evaluate_all(spots) == painted


def test_a_held_drag_outlives_new_charts(show):
    page, frame = show(sample("money"))
    point_at(page, frame, 0.5)
    page.mouse.down()
    point_at(page, frame, 0.3)
    remount(frame)
    point_at(page, frame, 0.8)
    expect(frame.locator("output")).to_contain_text("% · τ = 0.80")
    assert frame.evaluate("next.held")


def test_an_answer_does_not_overwrite_what_is_being_typed(show):
    page, frame = show(sample("logs"))
    frame.get_by_label("Exact τ").fill("0.004")
    page.keyboard.press("Tab")
    expect(frame.locator("output")).to_contain_text("τ = 0.004")
    page.keyboard.type("12.")
    remount(frame)
    page.keyboard.type("5")
    assert frame.evaluate("next.flush()")
    expect(frame.locator("output")).to_contain_text("a gap of 12.5%")
    assert sample("logs").at(frame.evaluate("next.tau")).epsilon == pytest.approx(0.117783, abs=1e-5)


def test_the_slider_stops_where_the_limits_do(show):
    _, frame = show(sample("capped"))
    slider(frame).fill("0")
    assert frame.evaluate("view.tau") == sample("capped").calibration.least_tau
    expect(frame.locator(".fv-hint")).to_contain_text("out of reach")


def test_hover_labels_and_saved_charts_are_in_the_readers_terms(show):
    dataset = payroll(kind="log_money", names=("=Men<b>", "Women"))
    evaluation = fitted(replace(dataset, about=replace(dataset.about, title="Pay <i>2026")))
    page, frame = show(evaluation)
    frame.locator("[data-key=quantile-curves] .point").first.hover(force=True)
    expect(frame.locator(".hovertext")).to_contain_text(re.compile(r"\([\d.]{1,5}, \$\d\d,\d{3}\)"))
    table = pd.read_csv(saved(page, frame, "Save Quantile curves as CSV"))
    assert list(table) == ["series", "Percentile within the group", "Pay ($)"]
    assert set(table.series) == {"'=Men<b>", "'=Men<b>, before", "Women", "Women, before"}
    assert table.series.value_counts().nunique() == 1 and 30_000 < table["Pay ($)"].median() < 60_000
    picture = "".join(ElementTree.parse(saved(page, frame, "Save Frontier as SVG")).getroot().itertext())
    assert "Pay <i>2026 · W2 gap" in picture and "Frontier at τ = 0.50" in picture
    assert saved(page, frame, "Save Frontier as PNG").read_bytes().startswith(b"\x89PNG")


def test_on_a_phone_the_slider_and_a_whole_chart_are_seen_together(show):
    _, frame = show(sample("money"), width=390)
    for key in ("difference", "frontier"):
        frame.locator(f"[data-key={key}]").evaluate("(chart) => chart.scrollIntoView({block: 'center'})")
        control, chart = (frame.locator(one).bounding_box() for one in (".fv-control", f"[data-key={key}]"))
        assert 0 <= control["y"] <= chart["y"] - control["height"] + 1
        assert chart["y"] + chart["height"] <= control["y"] + 640
    assert frame.evaluate("document.documentElement.scrollWidth <= innerWidth")
