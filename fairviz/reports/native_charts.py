"""Charts that PowerPoint can edit, from the same ``Chart`` that a page draws."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_CHART_TYPE, XL_LEGEND_POSITION, XL_MARKER_STYLE, XL_TICK_LABEL_POSITION
from pptx.enum.dml import MSO_LINE_DASH_STYLE
from pptx.oxml.ns import qn
from pptx.oxml.xmlchemy import OxmlElement
from pptx.util import Length, Pt

from fairviz.inputs.groups import LONGEST_NAME, abridged
from fairviz.numerics.curves import Floats
from fairviz.plotting.chart import Chart, Trace, is_data

Box = tuple[Length, Length, Length, Length]  # left, top, width and height

FONT = "Arial"  # every system has it, or a font of the same widths
INK, SOFT, RULE = "#1f2430", "#565e6b", "#dfe2e7"
_STEPS = 5.5  # along an axis, at most
_LETTER = 0.085  # inches
_LONGEST_CATEGORY = 30  # on a narrow chart
_WIDEST_LINE = 6  # LibreOffice draws early series on top, and a wider line would hide the markers
_DASHES = {"dash": MSO_LINE_DASH_STYLE.DASH, "dot": MSO_LINE_DASH_STYLE.SQUARE_DOT}
_MARKERS = {
    "square": XL_MARKER_STYLE.SQUARE,
    "diamond": XL_MARKER_STYLE.DIAMOND,
    "triangle-up": XL_MARKER_STYLE.TRIANGLE,
    "triangle-down": XL_MARKER_STYLE.TRIANGLE,
}


@dataclass(frozen=True)
class Bars:
    """Horizontal bars: one cluster for each category."""

    categories: Sequence[str]
    series: Mapping[str, tuple[Floats, str]]  # name → values and colour
    axis_title: str
    prefix: str = ""
    suffix: str = ""


def rgb(colour: str) -> RGBColor:
    """A faded colour is mixed with the slide's white."""
    if colour.startswith("#"):
        return RGBColor.from_string(colour[1:].upper())
    *channels, opacity = map(float, colour.removeprefix("rgba(").removesuffix(")").split(","))
    return RGBColor(*(round(255 + opacity * (channel - 255)) for channel in channels))


def printable(text: str) -> str:
    """XML cannot hold control characters."""
    return "".join(mark if mark.isprintable() else " " for mark in text)


def add_lines(shapes: Any, chart: Chart, box: Box) -> Any:
    """PowerPoint cannot fill a shape on such a chart, so a band in the legend becomes its outline."""
    traces = [
        trace
        for trace in chart.traces
        if np.isfinite(trace["x"]).any() and (trace.get("showlegend") or is_data(trace))
    ]
    # A group's symbols only repeat its line.
    lines = {trace["name"] for trace in traces if trace["mode"] == "lines"}
    listed = {trace["name"] for trace in chart.traces if trace.get("showlegend")}
    traces = [t for t in traces if t["mode"] == "lines" or t["name"] not in lines or len(t["x"]) == 1]
    data = XyChartData()
    for trace in traces:
        series = data.add_series(_cell(trace["name"]))
        for x, y in zip(trace["x"].tolist(), trace["y"].tolist(), strict=True):
            if np.isfinite([x, y]).all():
                series.add_data_point(x, y)
    frame = shapes.add_chart(XL_CHART_TYPE.XY_SCATTER_LINES, *box, data)
    native = _styled(frame.chart)
    for series, trace in zip(native.plots[0].series, traces, strict=True):
        _style_series(series, trace)
    names = [trace["name"] for trace in traces]
    _hide_from_legend(native, [n for n, name in enumerate(names) if name not in listed or name in names[:n]])
    for axis, title, spec, side in (
        (native.category_axis, chart.x_title, chart.x_axis, "x"),
        (native.value_axis, chart.y_title, chart.y_axis, "y"),
    ):
        # A line that is left out, such as the one at zero, must still have its place on the axis.
        values = np.concatenate([trace[side] for trace in chart.traces])
        values = values[np.isfinite(values)]
        steps = _steps_across(box[2].inches - 1.2, values) if side == "x" else _STEPS
        step = _set_range(axis, spec, values, steps)
        _style_axis(axis, title, _number_format(step, spec.get("tickprefix", ""), spec.get("ticksuffix", "")))
    return frame


def add_bars(shapes: Any, bars: Bars, box: Box) -> Any:
    values = np.array([found for found, _ in bars.series.values()], float)
    data = CategoryChartData()
    labels = abridged(bars.categories, _LONGEST_CATEGORY if box[2].inches < 6 else LONGEST_NAME)
    data.categories = list(map(_cell, labels))
    for name, found in zip(bars.series, values.tolist(), strict=True):
        data.add_series(_cell(name), [value if np.isfinite(value) else None for value in found])
    frame = shapes.add_chart(XL_CHART_TYPE.BAR_CLUSTERED, *box, data)
    native = _styled(frame.chart)
    plot = native.plots[0]
    plot.gap_width, plot.overlap, plot.vary_by_categories = 60, 0, False
    for series, (_, hue) in zip(plot.series, bars.series.values(), strict=True):
        series.invert_if_negative = False
        series.format.fill.solid()
        series.format.fill.fore_color.rgb = rgb(hue)
    native.has_legend = len(bars.series) > 1
    names = native.category_axis
    names.reverse_order, names.tick_label_position = True, XL_TICK_LABEL_POSITION.LOW
    names.format.line.color.rgb = rgb(SOFT)
    longest, values = max(map(len, labels)), np.append(values[np.isfinite(values)], 0)
    step = _set_range(native.value_axis, {}, values, _steps_across(box[2].inches - longest * _LETTER, values))
    _style_axis(native.value_axis, bars.axis_title, _number_format(step, bars.prefix, bars.suffix))
    # With the first category on top, the numbers would go there too.
    native.value_axis.tick_label_position = XL_TICK_LABEL_POSITION.HIGH
    # Left to itself, PowerPoint drops names that do not fit.
    names.tick_labels.font.size = Pt(12 if len(labels) <= 6 or longest <= 25 else 10)
    names._element.find(qn("c:noMultiLvlLbl")).addprevious(_element("c:tickLblSkip", 1))
    return frame


def _cell(text: str) -> str:
    """The chart's data sheet would take a leading = as a formula, and an address as a link."""
    text = printable(text)
    return f"\u200b{text}" if text.startswith(("=", "{=")) or ":" in text.split(" ")[0].rstrip(":") else text


def _styled(native: Any) -> Any:
    native.font.name, native.font.size, native.font.color.rgb = FONT, Pt(12), rgb(INK)
    native.has_title, native.has_legend = False, True
    native.legend.position, native.legend.include_in_layout = XL_LEGEND_POSITION.TOP, False
    return native


def _style_series(series: Any, trace: Trace) -> None:
    series.smooth = False
    line, marker = series.format.line, series.marker
    if trace["mode"] == "markers":
        line.fill.background()
        marker.style = _MARKERS.get(trace["marker"]["symbol"], XL_MARKER_STYLE.CIRCLE)
        marker.size = round(trace["marker"]["size"])
        marker.format.fill.solid()
        marker.format.fill.fore_color.rgb = marker.format.line.color.rgb = rgb(trace["marker"]["color"])
        if trace["marker"]["symbol"].endswith("-open"):
            marker.style = XL_MARKER_STYLE.X
        return
    marker.style = XL_MARKER_STYLE.NONE
    line.color.rgb, line.width = (
        rgb(trace["line"]["color"]),
        Pt(min(trace["line"]["width"] or 0.75, _WIDEST_LINE)),
    )
    if dash := _DASHES.get("dot" if "fill" in trace else trace["line"]["dash"]):
        line.dash_style = dash


def _hide_from_legend(native: Any, places: Sequence[int]) -> None:
    """python-pptx has no call for this."""
    for place in reversed(places):
        entry = OxmlElement("c:legendEntry")
        entry.extend([_element("c:idx", place), _element("c:delete", 1)])
        native.legend._element.insert(1, entry)


def _style_axis(axis: Any, title: str, number_format: str) -> None:
    axis.has_major_gridlines = True
    axis.major_gridlines.format.line.color.rgb = axis.format.line.color.rgb = rgb(RULE)
    axis.tick_labels.number_format, axis.tick_labels.number_format_is_linked = number_format, False
    axis.tick_label_position = XL_TICK_LABEL_POSITION.LOW
    axis.axis_title.text_frame.text = printable(title)
    font = axis.axis_title.text_frame.paragraphs[0].font
    font.name, font.size, font.bold, font.color.rgb = FONT, Pt(12), False, rgb(SOFT)


def _set_range(axis: Any, spec: Mapping[str, Any], values: np.ndarray, steps: float) -> float:
    """Gives the step between marks. Left to itself, PowerPoint starts at zero and flattens a frontier."""
    low, high = spec.get("range", (values.min(), values.max()))
    if "tickvals" in spec:
        low, high = np.take(spec["tickvals"], [0, -1])
    else:
        low, high = max(low, values.min()), min(high, values.max())
    step = _round_step(high - low or abs(high) or 1.0, steps)
    if high > low:
        axis.minimum_scale, axis.maximum_scale = step * np.floor(low / step), step * np.ceil(high / step)
        axis.major_unit = step
    return step


def _steps_across(inches: float, values: np.ndarray) -> float:
    """As many as have room for their marks, side by side."""
    letters = len(f"{np.abs(values).max():,.0f}") + 4  # for a sign, a unit and some space
    return float(np.clip(inches / (letters * _LETTER) - 1, 2, _STEPS))


def _round_step(width: float, steps: float) -> float:
    power = 10 ** np.floor(np.log10(width / steps))
    return float(next(power * size for size in (1, 2, 5, 10) if power * size >= width / steps))


def _number_format(step: float, prefix: str, suffix: str) -> str:
    places = int(np.clip(-np.floor(np.log10(step)), 0, 10))
    before, after = (f'"{text}"' if (text := part.replace('"', "")) else "" for part in (prefix, suffix))
    return f"{before}#,##0{'.' * bool(places)}{'0' * places}{after}"


def _element(tag: str, value: int) -> Any:
    element = OxmlElement(tag)
    element.set("val", str(value))
    return element
