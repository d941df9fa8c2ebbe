"""Everything that the browser needs to follow a drag, computed once."""

import base64
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from jinja2 import Environment, FileSystemLoader
from pydantic_core import to_json

from fairviz.evaluation.result import Evaluation
from fairviz.plotting.chart import SYMBOLS, Chart
from fairviz.plotting.formats import decimal_places
from fairviz.plotting.glossary import TERMS
from fairviz.plotting.units import gap_unit
from fairviz.plotting.words import Words
from fairviz.rules.base import FRAME_TAUS

FOLDER = Path(__file__).parent
SCRIPT = (FOLDER / "live.js").read_text(encoding="utf-8")
STYLE = (FOLDER / "live.css").read_text(encoding="utf-8")
STEPS = 100

_TEMPLATE = Environment(
    loader=FileSystemLoader(FOLDER), autoescape=True, trim_blocks=True, lstrip_blocks=True
).get_template("scene.html")

# "hero" gives the first chart half the space, "row" shares it equally, and "grid" wraps. The short rows
# leave room for a lesson's words.
Arrangement = Literal["hero", "row", "grid", "short", "shorter"]


@dataclass(frozen=True)
class Position:
    """A place on the slider: solved exactly, or sketched for a drag."""

    tau: float
    exact: bool = True

    def of(self, evaluation: Evaluation) -> Evaluation:
        if not self.exact:
            return evaluation.sketch(self.tau)
        return evaluation.at(max(self.tau, evaluation.calibration.least_tau))


@dataclass(frozen=True)
class Look:
    arrangement: Arrangement = "row"
    slide: bool = False  # large type for a projector
    play: bool = False
    boxes: bool = True  # for exact values
    same_heights: bool = False  # one vertical range for all charts


class Scene:
    """Charts and words as functions of the tolerance.

    ``scale`` gives the slider its ε. Without one, as when norms are compared, it shows τ alone.
    """

    def __init__(
        self,
        charts: Callable[[Position], Sequence[Chart]],
        words: Callable[[Position], Words],
        scale: Evaluation | None,
        look: Look,
    ) -> None:
        self._charts, self._words = charts, words
        frames = [charts(Position(tau, exact=False)) for tau in FRAME_TAUS.tolist()]
        figures = [chart.figure() for chart in frames[0]]
        self._moving: list[tuple[int, int, str]] = []
        moving = []
        for place, figure in enumerate(figures):
            for axis in "xy":
                traces = zip(*(frame[place].traces for frame in frames), strict=True)
                stacks = [[trace[axis] for trace in versions] for versions in traces]
                stacks = [s[:1] if s[0] is s[-1] else s for s in stacks]
                values = [np.array(stack) for stack in stacks]
                figure["layout"][f"{axis}axis"].setdefault("range", _range(values))
                for index, stack in enumerate(values):
                    if np.isfinite(stack).all() and (stack != stack[0]).any():
                        self._moving.append((place, index, axis))
                        moving.append({"chart": place, "trace": index, "axis": axis, **_packed(stack)})
        if look.same_heights:
            axes = [figure["layout"]["yaxis"] for figure in figures]
            ends = [end for shared in axes for end in shared["range"]]
            for shared in axes:
                shared["range"] = [min(ends), max(ends)]
        steps = [words(Position(step / STEPS, exact=False)) for step in range(STEPS + 1)]
        baseline = scale.calibration.baseline_gap if scale else None
        places = decimal_places(baseline) if baseline and 1e-5 <= baseline < 1e9 else None
        html = _html(frames[0], steps[0], look, slider=True, unit=gap_unit(scale) if scale else None)
        self.payload = _payload(
            html, figures, moving=moving, texts=list(map(_texts, steps)), baseline=baseline, places=places
        )

    def settled(self, tau: float) -> dict[str, Any]:
        """The exact frame, which replaces the blend when the slider comes to rest."""
        charts = self._charts(Position(tau))
        arrays = [charts[chart].traces[trace][axis].tolist() for chart, trace, axis in self._moving]
        return {"tau": tau, "arrays": arrays, "texts": _texts(self._words(Position(tau)))}


def still(charts: Sequence[Chart], arrangement: Arrangement = "grid") -> dict[str, str]:
    """The payload for charts with no slider."""
    html = _html(charts, Words(), Look(arrangement), slider=False, unit=None)
    return _payload(html, [chart.figure() for chart in charts], moving=[])


def _html(charts: Sequence[Chart], words: Words, look: Look, **more: Any) -> str:
    return _TEMPLATE.render(charts=charts, words=words, look=look, glyphs=SYMBOLS, terms=TERMS, **more)


def _payload(html: str, figures: list[dict[str, Any]], **more: Any) -> dict[str, str]:
    text = to_json(
        {"html": html, "figures": figures, **more}, fallback=lambda array: array.tolist(), inf_nan_mode="null"
    )
    return {"id": hashlib.sha1(text, usedforsecurity=False).hexdigest(), "json": text.decode()}


def _texts(words: Words) -> list[str]:
    """In the order of the template's data-text slots."""
    return [
        *(card.value for card in words.cards),
        words.sentence,
        *(card.value for card in words.people),
        *(card.value for row in words.facts for card in row),
    ]


def _packed(stack: np.ndarray) -> dict[str, Any]:
    # Single precision is enough for a blend once the offset is taken out and the spread is 1.
    base, spread = float(stack.min()), float(np.ptp(stack))
    return {
        "base": base,
        "spread": spread,
        "frames": base64.b64encode(((stack - base) / spread).astype("<f4").tobytes()).decode(),
    }


def _range(stacks: Sequence[np.ndarray]) -> list[float]:
    """Axes hold still during a drag, so they must span every frame."""
    values = np.concatenate([stack.ravel() for stack in stacks])
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    margin = 0.05 * (high - low) or 0.5 * (abs(high) or 1)
    return [low - margin, high + margin]
