"""Everything that the browser needs to follow a drag, computed once."""

import base64
import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

import numpy as np
from jinja2 import Environment, FileSystemLoader
from pydantic_core import to_json

from fairviz.evaluation.result import Evaluation
from fairviz.plotting.cards import Card
from fairviz.plotting.chart import SYMBOLS, Chart, as_text, is_data, padded
from fairviz.plotting.live.track import Track
from fairviz.plotting.text_table import TextTable
from fairviz.rules.sketches import FRAME_TAUS, STEP_TAUS
from fairviz.tables.csv_writing import guarded

FOLDER = Path(__file__).parent
SCRIPT = (FOLDER / "live.js").read_text(encoding="utf-8")
STYLE = (FOLDER / "live.css").read_text(encoding="utf-8")
ROW_PLACES = 3
_NONE = np.array(None)  # JSON has no NaN

TEMPLATES = Environment(
    loader=FileSystemLoader(FOLDER), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATE = TEMPLATES.get_template("scene.html")

# "row" fills the screen with its first three charts, and "grid" wraps. The short rows leave room for a
# lesson's words.
Arrangement = Literal["row", "grid", "short", "shorter"]


@dataclass(frozen=True)
class Position:
    """A place on the slider: solved exactly, or sketched for a drag."""

    tau: float
    exact: bool = True

    def of(self, evaluation: Evaluation) -> Evaluation:
        tau = max(self.tau, min(evaluation.calibration.least_tau, 1.0))
        return evaluation.at(tau) if self.exact else evaluation.sketch(tau)

    def same_tolerance(self, evaluation: Evaluation, other: Evaluation) -> Evaluation:
        """Another fit of the same rows, at the ε that ``evaluation`` has here."""
        tau = other.calibration.tau_of(self.of(evaluation).epsilon)
        return Position(min(tau, 1.0), self.exact).of(other)


@dataclass(frozen=True)
class Look:
    arrangement: Arrangement = "row"
    slide: bool = False  # large type for a projector
    play: bool = False
    boxes: bool = True  # for exact values
    same_heights: bool = False  # one vertical range for the charts of a row


class Words(NamedTuple):
    """The text around the charts. Every tolerance must give the same cards, rows and columns."""

    cards: Sequence[Card] = ()
    sentence: str = ""
    facts: Sequence[Sequence[Card]] = ()  # rows below the charts
    people: Sequence[Card] = ()  # a row just above them
    table: TextTable | None = None  # below the first row of charts
    captions: Mapping[str, str] = MappingProxyType({})  # by chart key, where a summary is live
    notes: Sequence[str] = ()  # small print that does not follow the slider


@dataclass(frozen=True)
class Payload:
    """What live.js draws from."""

    id: str
    encoded: bytes

    @property
    def json(self) -> str:
        return self.encoded.decode()


class Scene:
    """Charts and words as functions of the tolerance."""

    def __init__(
        self,
        charts: Callable[[Position], Sequence[Chart]],
        words: Callable[[Position], Words],
        track: Track,
        look: Look,
    ) -> None:
        self._charts, self._words, self._least_tau = charts, words, track.least_tau
        frames = [charts(Position(tau, exact=False)) for tau in FRAME_TAUS.tolist()]
        figures = [_figure(chart, track.subject) for chart in frames[0]]
        moving = []
        for place, (figure, versions) in enumerate(zip(figures, zip(*frames, strict=True), strict=True)):
            for axis in "xy":
                stacks = _stacks(versions, axis)
                figure["layout"][f"{axis}axis"]["range"] = _range(versions, axis, stacks)
                moving += [
                    {"chart": place, "trace": index, "axis": axis, **_packed(stack)}
                    for index, stack in enumerate(stacks)
                    if len(stack) > 1 and (np.abs(stack - stack[0]) > 0).any()
                ]
        self._moving = [(part["chart"], part["trace"], part["axis"]) for part in moving]
        for start in range(0, len(figures) * look.same_heights, ROW_PLACES):
            _share_range([figure["layout"]["yaxis"] for figure in figures[start : start + ROW_PLACES]])
        steps = [words(Position(tau, exact=False)) for tau in STEP_TAUS.tolist()]
        texts = {name: found if len(set(found)) > 1 else found[:1] for name, found in _slots(steps).items()}
        html = _html(frames[0], steps[0], look, track)
        self.payload = _payload(html, figures, moving=moving, texts=texts, track=track.for_script())

    def settled(self, tau: float) -> dict[str, Any]:
        """The exact frame, which replaces the blend when the slider comes to rest."""
        position = Position(max(tau, self._least_tau))
        charts = self._charts(position)
        arrays = [charts[chart].traces[trace][axis] for chart, trace, axis in self._moving]
        with_gaps = [np.where(np.isnan(array), _NONE, array).tolist() for array in arrays]
        texts = {name: text for name, (text,) in _slots([self._words(position)]).items()}
        return {"tau": position.tau, "arrays": with_gaps, "texts": texts}


def still(charts: Sequence[Chart], arrangement: Arrangement = "grid") -> Payload:
    """The payload for charts with no slider."""
    html = _html(charts, Words(), Look(arrangement), None)
    return _payload(html, [_figure(chart, "") for chart in charts], moving=[])


def plotly_script() -> str:
    """For pages that must work offline."""
    return (files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")


def _slots(steps: Sequence[Words]) -> dict[str, list[str]]:
    """All that follows the slider, under the template's data-text names, with its text at each step."""
    found, first = {"sentence": [step.sentence for step in steps]}, steps[0]
    found |= {f"caption.{key}": [step.captions[key] for step in steps] for key in first.captions}
    names = ["cards", "people", *(f"facts{number}" for number in range(len(first.facts)))]
    for name, *rows in zip(names, *((step.cards, step.people, *step.facts) for step in steps), strict=True):
        for place, cards in enumerate(zip(*rows, strict=True)):
            found[f"{name}.{place}"] = [card.value for card in cards]
            found[f"{name}.{place}.meaning"] = [card.meaning for card in cards]
    tables = [step.table.columns.values() for step in steps if step.table]
    for column, versions in enumerate(zip(*tables, strict=True)):
        for place, cells in enumerate(zip(*versions, strict=True)):
            found[f"table.{place}.{column}"] = list(cells)
    return found


def _figure(chart: Chart, subject: str) -> dict[str, Any]:
    """Plotly's figure, and what a saved picture and a saved table need besides."""
    names = [trace["name"] for trace in chart.traces]
    x_title, y_title, *texts = guarded([chart.x_title, chart.y_title or "name", *names, *chart.y_labels])
    series = [
        {"trace": index, "name": texts[index], "labels": texts[len(names) :]}
        for index, trace in enumerate(chart.traces)
        if is_data(trace)
    ]
    headings = ["series", x_title, y_title]
    title = {"text": as_text(chart.title), "subject": as_text(chart.subject or subject)}
    return chart.figure() | {"title": title, "headings": headings, "series": series}


def _html(charts: Sequence[Chart], words: Words, look: Look, track: Track | None) -> str:
    rows: list[list[Chart]] = [[]]
    for chart in charts:
        if look.arrangement != "grid" and sum(1 + one.wide for one in [*rows[-1], chart]) > ROW_PLACES:
            rows.append([])
        rows[-1].append(chart)
    return _TEMPLATE.render(rows=rows, words=words, look=look, track=track, glyphs=SYMBOLS)


def _payload(html: str, figures: list[dict[str, Any]], **more: Any) -> Payload:
    text = to_json(
        {"html": html, "figures": figures, **more}, fallback=lambda array: array.tolist(), inf_nan_mode="null"
    )
    return Payload(hashlib.sha1(text, usedforsecurity=False).hexdigest(), text)


def _stacks(versions: Sequence[Chart], axis: str) -> list[np.ndarray]:
    """For each trace, its values in every frame, or in one if they are the very same."""
    traces = zip(*(chart.traces for chart in versions), strict=True)
    stacks = [[trace[axis] for trace in frames] for frames in traces]
    return [np.array(stack[:1] if stack[0] is stack[-1] else stack) for stack in stacks]


def _packed(stack: np.ndarray) -> dict[str, Any]:
    # Single precision is enough for a blend once the offset is taken out and the spread is 1.
    base = float(np.nanmin(stack))
    spread = float(np.nanmax(stack)) - base
    return {
        "base": base,
        "spread": spread,
        "frames": base64.b64encode(((stack - base) / spread).astype("<f4").tobytes()).decode(),
    }


def _range(versions: Sequence[Chart], axis: str, stacks: Sequence[np.ndarray]) -> list[float]:
    """Axes hold still during a drag, so they must span every frame."""
    if all(asked := [getattr(chart, f"{axis}_axis").get("range") for chart in versions]):
        return [float(np.min(asked)), float(np.max(asked))]
    values = np.concatenate([stack.ravel() for stack in stacks])
    return padded(np.nanmin(values), np.nanmax(values))


def _share_range(axes: list[dict[str, Any]]) -> None:
    ends = [end for axis in axes for end in axis["range"]]
    for axis in axes:
        axis["range"] = [min(ends), max(ends)]
