"""A chart, and the marks and colours that all charts share.

Figures are Plotly's plain dictionaries. A drag needs dozens of them, and validating each would be slow.
"""

import html
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fairviz.plotting.units import Quantity

Trace = dict[str, Any]

# Okabe and Ito's colour-blind-safe hues and two of Tol's. All read on light and on dark.
COLOURS = ("#1f83c4", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999933", "#9a6fd0")
SYMBOLS = {
    "circle": "●",
    "square": "■",
    "triangle-up": "▲",
    "diamond": "◆",
    "cross": "✚",
    "triangle-down": "▼",
    "star": "★",
    "x": "✖",
}
# For lines that are not groups, so that none is taken for one.
OTHER_COLOURS = ("#7c6cf0", "#c2566b", "#2a9d9f", "#a07a3c", "#6b8e23", "#c060c0", "#4f7cac", "#e07b39")
NEUTRAL = "#7d8794"
ACCENT = "#7c6cf0"  # the current setting; never a group
TAU_TITLE = "Tolerance τ"
_GRID = "rgba(128,135,148,0.18)"


@dataclass(frozen=True)
class Chart:
    """Its traces hold the reader's numbers: money and percentages, never logs."""

    key: str  # names downloads
    title: str
    summary: str  # what the chart shows, in plain text
    traces: list[Trace]
    x_title: str
    y_title: str
    x_axis: dict[str, Any] = field(default_factory=dict)
    y_axis: dict[str, Any] = field(default_factory=dict)
    subject: str = ""  # the data and the norm, for a picture that leaves the page
    y_labels: Sequence[str] = ()  # where each point of a series is a named row, not a height
    wide: bool = False  # takes two places in a row
    least_height: int = 0  # of the plot, in pixels

    def figure(self) -> dict[str, Any]:
        def axis(title: str, extra: dict[str, Any]) -> dict[str, Any]:
            look = {
                "gridcolor": _GRID,
                "zeroline": False,
                "automargin": True,
                "fixedrange": True,
                "exponentformat": "B",
                "hoverformat": ",.4~r",
            }
            return look | {"title": {"text": as_text(title), "standoff": 10}} | extra

        layout = {
            "xaxis": axis(self.x_title, self.x_axis),
            "yaxis": axis(self.y_title, self.y_axis),
            "margin": {"l": 8, "r": 14, "t": 6, "b": 8},
            "paper_bgcolor": "rgba(0,0,0,0)",
            "plot_bgcolor": "rgba(0,0,0,0)",
            "hovermode": "closest",
            "hoverlabel": {"namelength": -1},
            "dragmode": False,
            "showlegend": False,
        }
        traces = [trace | {"name": as_text(trace["name"])} for trace in self.traces]
        return {"data": traces, "layout": layout}


def as_text(text: str) -> str:
    """Plotly renders tags and fills %{templates}; users' text must do neither."""
    return html.escape(text, quote=False).replace("%{", "%\u200b{")


def ticks(quantity: Quantity, signed: bool = False) -> dict[str, Any]:
    """An axis's marks. Longer units stay in its title, as does a currency that a minus sign would follow."""
    return {
        "tickprefix": "" if signed else as_text(quantity.prefix),
        "ticksuffix": "%" * quantity.suffix.startswith("%"),
    }


def padded(low: float, high: float) -> list[float]:
    margin = 0.05 * (high - low) or 0.5 * (abs(high) or 1)
    return [float(low - margin), float(high + margin)]


def decoration(trace: Trace) -> Trace:
    """Drawn, but neither hovered nor saved as data."""
    return trace | {"hoverinfo": "skip"}


def is_data(trace: Trace) -> bool:
    return trace.get("hoverinfo") != "skip"


def colour(group: int) -> str:
    return COLOURS[group % len(COLOURS)]


def colours(shown: Sequence[int]) -> dict[int, str]:
    """Each group's own colour, unless it is among so many that another on the chart has the same."""
    found: dict[int, str] = {}
    spare = [hue for hue in COLOURS if hue not in map(colour, shown)]
    for group in sorted(shown):
        found[group] = spare.pop(0) if colour(group) in found.values() and spare else colour(group)
    return found


def symbol(group: int) -> str:
    """Groups that share a colour differ in symbol."""
    return list(SYMBOLS)[(group + group // len(COLOURS)) % len(SYMBOLS)]


def faded(hex_colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(hex_colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def line(
    name: str,
    x: ArrayLike,
    y: ArrayLike,
    hue: str,
    dash: str = "solid",
    width: float = 2.5,
    legend: bool = False,
) -> Trace:
    return _trace(name, x, y, legend) | {
        "mode": "lines",
        "line": {"color": hue, "dash": dash, "width": width},
    }


def points(
    name: str,
    x: ArrayLike,
    y: ArrayLike,
    hue: str,
    shape: str = "circle",
    size: float = 9,
    legend: bool = False,
) -> Trace:
    return _trace(name, x, y, legend) | {
        "mode": "markers",
        "marker": {"color": hue, "symbol": shape, "size": size},
        "cliponaxis": False,
    }


def area(
    name: str, x: ArrayLike, y: ArrayLike, hue: str, opacity: float = 0.18, legend: bool = False
) -> Trace:
    """The inside of an outline."""
    outline = line(name, x, y, hue, width=0, legend=legend)
    return decoration(outline) | {"fill": "toself", "fillcolor": faded(hue, opacity)}


def ribbon(
    name: str,
    x: ArrayLike,
    low: ArrayLike,
    high: ArrayLike,
    hue: str,
    opacity: float = 0.18,
    legend: bool = False,
) -> Trace:
    return area(name, there_and_back(x, x), there_and_back(low, high), hue, opacity, legend)


def there_and_back(there: ArrayLike, back: ArrayLike) -> np.ndarray:
    return np.concatenate([np.asarray(there), np.asarray(back)[::-1]])


def marked_line(name: str, x: ArrayLike, y: ArrayLike, index: int, hue: str | None = None) -> list[Trace]:
    """A solid line with a few of its group's symbols, so that colour is not the only cue."""
    x, y, hue = np.asarray(x), np.asarray(y), hue or colour(index)
    first, last = x.item(0), x.item(-1)
    at = x.searchsorted(
        [first + (last - first) * (share + 0.04 * (index % 6)) for share in (0.15, 0.4, 0.65)]
    )
    marks = points(name, x[at], y[at], hue, symbol(index), legend=True)
    return [line(name, x, y, hue), decoration(marks)]


def key_entry(name: str, dash: str) -> Trace:
    """A legend entry for a line style."""
    return decoration(line(name, [np.nan], [np.nan], NEUTRAL, dash, 2, legend=True))


def _trace(name: str, x: ArrayLike, y: ArrayLike, legend: bool) -> Trace:
    return {
        "type": "scatter",
        "name": name,
        "x": np.asarray(x, float),
        "y": np.asarray(y, float),
        "showlegend": legend,
    }
