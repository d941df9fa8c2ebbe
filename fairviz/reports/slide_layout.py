"""Slides laid out on a 16:9 page, as a PowerPoint file."""

import io
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import pandas as pd
from pptx import Presentation
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.util import Inches, Pt

from fairviz.plotting.cards import Card
from fairviz.plotting.chart import Chart
from fairviz.reports.native_charts import FONT, INK, SOFT, Bars, Box, add_bars, add_lines, printable, rgb

WIDTH, HEIGHT, MARGIN = 13.333, 7.5, 0.6  # in inches, as are all lengths here
TOP, BOTTOM, GUTTER = 1.55, 6.75, 0.3
_WASH, _HEADING = "#f3f4f7", "#4b3fb0"
_TITLE_ONLY = 5


@dataclass(frozen=True)
class Slide:
    """Cards run across the top. Below them, a chart has the left, and the table and the points the rest."""

    title: str  # the finding
    cards: Sequence[Card] = ()
    chart: Chart | Bars | None = None
    table: pd.DataFrame | None = None  # of text
    points: Sequence[str] = ()


def deck_bytes(slides: Sequence[Slide], title: str, footer: str) -> bytes:
    deck = Presentation()
    deck.slide_width, deck.slide_height = Inches(WIDTH), Inches(HEIGHT)
    about = deck.core_properties
    about.title, about.author, about.last_modified_by, about.comments = printable(title)[:255], "", "", ""
    about.created = about.modified = datetime.now(UTC)
    layout = deck.slide_layouts[_TITLE_ONLY]
    # The other layouts are for a 4:3 page.
    for other in [one for one in deck.slide_layouts if one != layout]:
        deck.slide_layouts.remove(other)
    heading = layout.placeholders[0]
    heading.left, heading.top, heading.width, heading.height = _box(MARGIN, 0.35, WIDTH - 2 * MARGIN, 1.1)
    for number, slide in enumerate(slides, 1):
        shapes = deck.slides.add_slide(layout).shapes
        _draw(shapes, slide)
        note = shapes.add_textbox(*_box(MARGIN, BOTTOM + 0.1, WIDTH - 2 * MARGIN, 0.5))
        _write(note.text_frame, [(f"{number}  ·  {footer}", 10, SOFT, False)])
    file = io.BytesIO()
    deck.save(file)
    return file.getvalue()


def _draw(shapes: Any, slide: Slide) -> None:
    size = _fitting_size([(slide.title, 0.92 * (WIDTH - 2 * MARGIN))], 1.0, 26)
    _write(shapes.title.text_frame, [(slide.title, size, INK, True)])
    shapes.title.text_frame.vertical_anchor = MSO_ANCHOR.MIDDLE
    left, top, width = MARGIN, TOP, WIDTH - 2 * MARGIN
    if slide.cards:
        top += _draw_cards(shapes, slide.cards) + GUTTER / 2
    if slide.chart is not None:
        share = 0.42 if slide.table is not None else 0.68 if slide.points else 1.0
        box = _box(left, top, share * width, BOTTOM - top)
        if isinstance(slide.chart, Bars):
            frame, description = add_bars(shapes, slide.chart, box), slide.chart.axis_title
        else:
            frame, description = add_lines(shapes, slide.chart, box), slide.chart.summary
        frame._element.nvGraphicFramePr.cNvPr.set("descr", printable(description))  # for screen readers
        left, width = left + share * width + GUTTER, (1 - share) * width - GUTTER
    if slide.table is not None:
        room = BOTTOM - top - (1.2 if slide.points else 0)
        top += _draw_table(shapes, slide.table, left, top, width, room) + GUTTER / 2
    if slide.points:
        size = _fitting_size(
            [(point, width - 0.2) for point in slide.points],
            BOTTOM - top,
            16 if slide.chart else 20,
            padding=0.14,
        )
        text = shapes.add_textbox(*_box(left, top, width, BOTTOM - top)).text_frame
        _write(text, [(point, size, INK, False) for point in slide.points], spacing=10)


def _draw_cards(shapes: Any, cards: Sequence[Card]) -> float:
    """Returns their height."""
    width = (WIDTH - 2 * MARGIN + GUTTER / 2) / len(cards) - GUTTER / 2
    values = [card.value for card in cards]
    size = min(int((width - 0.25) * 72 / (0.58 * max(map(len, values)))), 24)  # on one line
    height = (
        0.4
        + size / 60
        + max(_height(c.label, width - 0.2, 13) + _height(c.meaning, width - 0.2, 11) for c in cards)
    )
    for place, (card, value) in enumerate(zip(cards, values, strict=True)):
        tile = shapes.add_textbox(*_box(MARGIN + place * (width + GUTTER / 2), TOP, width, height))
        tile.fill.solid()
        tile.fill.fore_color.rgb = rgb(_WASH)
        before = [(f"Before: {card.before}", 12, INK, False)] * bool(card.before)
        lines = [(card.label, 13, INK, True), (value, size, _HEADING, True), *before]
        _write(tile.text_frame, [*lines, (card.meaning, 11, SOFT, False)])
        tile.text_frame.auto_size = MSO_AUTO_SIZE.NONE
        tile.text_frame.vertical_anchor = MSO_ANCHOR.TOP
    return height


def _draw_table(
    shapes: Any, frame: pd.DataFrame, left: float, top: float, width: float, room: float
) -> float:
    """Returns its height."""
    rows = [list(map(str, frame.columns)), *frame.astype(str).to_numpy().tolist()]
    needs = [
        max(min(max(map(len, column[1:])), 26), _longest_word(column)) + 3
        for column in zip(*rows, strict=True)
    ]
    widths = [width * need / sum(needs) for need in needs]
    tallest = [max(zip(row, widths, strict=True), key=lambda cell: len(cell[0]) / cell[1]) for row in rows]
    largest = max(min(int(width * 72 / (0.52 * sum(needs))), 15), 9)  # at which no word breaks
    size = _fitting_size([(text, across - 0.2) for text, across in tallest], room, largest, padding=0.12)
    heights = [_height(text, room_across - 0.2, size) + 0.12 for text, room_across in tallest]
    table = shapes.add_table(len(rows), len(widths), *_box(left, top, width, sum(heights))).table
    for column, room_across in zip(table.columns, widths, strict=True):
        column.width = Inches(room_across)
    for place, (row, texts, height) in enumerate(zip(table.rows, rows, heights, strict=True)):
        row.height = Inches(height)
        for column, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
            cell.fill.solid()
            cell.fill.fore_color.rgb = rgb(_HEADING if not place else "#ffffff" if place % 2 else _WASH)
            cell.vertical_anchor = MSO_ANCHOR.MIDDLE
            _write(cell.text_frame, [(text, size, INK if place else "#ffffff", not place)])
            cell.text_frame.paragraphs[0].alignment = PP_ALIGN.RIGHT if column else PP_ALIGN.LEFT
    return sum(heights)


def _longest_word(texts: Sequence[str]) -> int:
    return max(len(word) for text in texts for word in text.split(" "))


def _write(frame: Any, lines: Sequence[tuple[str, float, str, bool]], spacing: float = 0) -> None:
    """Each line is its text, size, colour and whether it is bold."""
    frame.word_wrap = True
    for place, (text, size, hue, bold) in enumerate(lines):
        paragraph = frame.add_paragraph() if place else frame.paragraphs[0]
        paragraph.alignment, paragraph.space_after = PP_ALIGN.LEFT, Pt(spacing)
        run = paragraph.add_run()
        run.text = printable(text)
        run.font.name, run.font.size, run.font.bold, run.font.color.rgb = FONT, Pt(size), bold, rgb(hue)


def _fitting_size(texts: Sequence[tuple[str, float]], room: float, largest: int, padding: float = 0) -> int:
    """The largest type in which texts, each of a given width, stack within ``room``."""
    sizes = range(largest, 8, -1)
    fitting = (s for s in sizes if sum(_height(text, width, s) + padding for text, width in texts) <= room)
    return next(fitting, sizes[-1])


def _height(text: str, width: float, size: float) -> float:
    """An estimate, since no font is at hand: letters are about half as wide as they are tall."""
    return max(len(textwrap.wrap(text, max(int(width * 72 / (0.52 * size)), 1))), 1) * size * 1.22 / 72


def _box(left: float, top: float, width: float, height: float) -> Box:
    return Inches(left), Inches(top), Inches(width), Inches(height)
