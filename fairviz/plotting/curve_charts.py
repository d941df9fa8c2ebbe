"""Quantile curves, densities and the difference curve."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from propcache import cached_property

from fairviz.evaluation.result import Evaluation
from fairviz.numerics.curves import Floats, percentiles_of, ranks
from fairviz.numerics.densities import Smoother
from fairviz.plotting.chart import (
    ACCENT,
    NEUTRAL,
    Chart,
    Trace,
    area,
    colours,
    decoration,
    key_entry,
    line,
    marked_line,
    padded,
    points,
    ribbon,
    symbol,
    ticks,
)
from fairviz.plotting.formats import brief, sentence_case
from fairviz.plotting.units import Quantity, units_of

_PERCENTILES = {"range": [-1, 101], "tickvals": [0, 25, 50, 75, 100]}
_BEFORE = key_entry("Before", "dash")
_MOST_POINTS = 100
_TAIL = 2  # the percentiles at each end that may run off a chart
_SKEWED_TAIL = 5  # the same for a difference of skewed amounts, which is far larger at the top


def curve_charts(evaluation: Evaluation, shown: Sequence[int]) -> "CurveCharts":
    units, names = units_of(evaluation), evaluation.short_names
    return CurveCharts(evaluation.curves_before, names, units.name, shown, units.score, units.gap)


@dataclass(frozen=True, eq=False)
class CurveCharts:
    """Charts of ``original`` curves beside any adjustment of them. Curves are on the measured scale."""

    original: Floats
    names: Sequence[str]
    score_name: str
    shown: Sequence[int]  # the other groups share a grey band
    score: Quantity = Quantity()  # noqa: RUF009
    gap: Quantity = Quantity()  # noqa: RUF009

    def quantiles(
        self, adjusted: Floats, title: str = "Quantile curves", key: str = "quantile-curves"
    ) -> Chart:
        x, after = self._percentiles, self._drawn(adjusted)
        traces: list[Trace] = []
        if others := self._others:
            low, high = after[others].min(axis=0), after[others].max(axis=0)
            traces.append(ribbon(f"Other groups ({len(others)})", x, low, high, NEUTRAL, 0.25, legend=True))
        traces += self._original_lines
        traces += [
            trace for k in self.shown for trace in marked_line(self.names[k], x, after[k], k, self._hues[k])
        ]
        heights = self._on_axis(np.concatenate([self._before, after]))
        return Chart(
            key,
            title,
            f"Each group in order. {self._medians}",
            [*traces, _BEFORE],
            "Percentile within the group",
            self._title,
            _PERCENTILES,
            self._axis | {"range": self._range(heights)},
        )

    def densities(self, adjusted: Floats) -> Chart:
        grid, top, traces = self._grid, self._density_top, []
        for k, before in zip(self.shown, self._density_lines, strict=True):
            name, hue, after = self.names[k], self._hues[k], self._density(adjusted[k])
            peak = after.argmax()
            traces += [
                area(f"{name}, shading", self._floor, np.concatenate([[0], after, [0]]), hue, 0.1),
                before,
                line(name, grid, after, hue),
                decoration(points(name, [grid[peak]], [min(after[peak], top)], hue, symbol(k), legend=True)),
            ]
        return Chart(
            "densities",
            "Densities",
            "How common each value is, smoothed.",
            [*traces, _BEFORE],
            self._title,
            "Share of group",
            self._axis | {"range": self._smoother.grid[[0, -1]].tolist()},
            {"showticklabels": False, "showgrid": False, "range": [0, top]},
        )

    def difference(
        self, adjusted: Floats, title: str = "The difference", summary: str = "", key: str = "difference"
    ) -> Chart:
        """Between the two shown groups that began furthest apart: the higher's curve less the lower's."""
        x, before, after = self._percentiles, self._difference_before, self._difference(adjusted)
        lower, higher = (self.names[k] for k in self._pair)
        zero, tail = np.zeros(len(x)), _SKEWED_TAIL if self._is_skewed else _TAIL
        traces = [
            ribbon("What remains", x, zero, after, ACCENT),
            *self._difference_lines,
            line("After", x, after, ACCENT, legend=True),
        ]
        y_range = self._range(np.array([before, after, zero]), tail)
        cut = (
            "The extremes run off the chart." if before.max() > y_range[1] else "Parity is the line at zero."
        )
        return Chart(
            key,
            title,
            summary or f"{higher} against {lower}, rank by rank. {cut}",
            traces,
            "Percentile within the group",
            self.gap.label("Difference"),
            _PERCENTILES,
            ticks(self.gap, signed=True) | {"range": y_range},
        )

    def changes(self, adjusted: Floats, title: str, summary: str, key: str) -> Chart:
        """How far each rank of each group moves."""
        x, moves = self._percentiles, self.gap.shown((adjusted - self.original)[:, self._columns])
        traces = [
            trace for k in self.shown for trace in marked_line(self.names[k], x, moves[k], k, self._hues[k])
        ]
        y_axis = ticks(self.gap, signed=True) | {"range": self._range(moves, _SKEWED_TAIL)}
        titles = "Percentile within the group", self.gap.label("Change")
        return Chart(key, title, summary, traces, *titles, _PERCENTILES, y_axis)

    def space_between(self, adjusted: Floats) -> Trace:
        first, second = self._drawn(adjusted)[list(self._pair)]
        return ribbon("The gap", self._percentiles, first, second, ACCENT, 0.22, legend=True)

    def _dashed(self, group: int, x: Floats, y: Floats) -> Trace:
        return line(f"{self.names[group]}, before", x, y, self._hues[group], "dash", 1.5)

    def _drawn(self, curves: Floats) -> Floats:
        values = self.score.shown(curves.take(self._columns, axis=1))
        return np.maximum(values, self._least) if self._is_skewed else values

    def _on_axis(self, values: Floats) -> Floats:
        return np.log10(np.maximum(values, self._least)) if self._is_skewed else values

    def _range(self, heights: Floats, tail: int = _TAIL) -> list[float]:
        """A few extreme people run off the chart rather than squash it."""
        core = heights[:, self._cores[tail]]
        low, high = float(core.min()), float(core.max())
        room = 0.5 * (high - low) or np.inf
        return padded(max(float(heights.min()), low - room), min(float(heights.max()), high + room))

    @cached_property
    def _cores(self) -> dict[int, slice]:
        """The points that are left once a tail is cut from each end."""
        find = self._percentiles.searchsorted
        return {tail: slice(find(tail), find(100 - tail, "right")) for tail in (_TAIL, _SKEWED_TAIL)}

    def _difference(self, curves: Floats) -> Floats:
        lower, higher = self._pair
        return self.gap.shown((curves[higher] - curves[lower])[self._columns])

    def _density(self, curve: Floats) -> Floats:
        return self._smoother.density(self._on_axis(self.score.shown(curve)))

    @cached_property
    def _pair(self) -> tuple[int, int]:
        groups = list(self.shown) if len(self.shown) > 1 else list(range(len(self.original)))
        curves = self.original[groups][:, self._columns[self._cores[_TAIL]]]
        distances = np.abs(curves[:, None] - curves).mean(axis=2) - np.eye(len(groups))
        lower, higher = sorted(np.unravel_index(distances.argmax(), distances.shape), key=curves.mean(1).item)
        return groups[lower], groups[higher]

    @cached_property
    def _difference_before(self) -> Floats:
        return self._difference(self.original)

    @cached_property
    def _difference_lines(self) -> list[Trace]:
        x = self._percentiles
        return [
            decoration(line("No difference", x[[0, -1]], [0, 0], NEUTRAL, width=1)),
            line("Before", x, self._difference_before, NEUTRAL, "dash", 1.5, legend=True),
        ]

    @cached_property
    def _others(self) -> list[int]:
        return sorted(set(range(len(self.original))) - set(self.shown))

    @cached_property
    def _before(self) -> Floats:
        return self._drawn(self.original)

    @cached_property
    def _original_lines(self) -> list[Trace]:
        return [self._dashed(k, self._percentiles, self._before[k]) for k in self.shown]

    @cached_property
    def _spread(self) -> Floats:
        """The lowest group's low end, the middle, and the highest group's high end."""
        low, middle, high = self.score.shown(percentiles_of(self.original, [_TAIL, 50, 100 - _TAIL]))
        return np.array([low.min(), middle.mean(), high.max()])

    @cached_property
    def _is_skewed(self) -> bool:
        """Such values, as money often is, get an axis on which equal steps are equal ratios."""
        low, middle, high = self._spread
        is_wide = high > 10 * low > 0  # which a scale of 1 to 10 is not
        return bool(self.score.high == np.inf and is_wide and high - middle > 2.5 * (middle - low))

    @cached_property
    def _least(self) -> float:
        """Where an axis of ratios puts whatever is at or near zero."""
        return float(self._spread[0]) / 10

    @cached_property
    def _axis(self) -> dict[str, Any]:
        low, _, high = self._spread
        if not self._is_skewed:
            return ticks(self.score, signed=low < 0)
        steps = [1] if high > 300 * low else [1, 3] if high > 15 * low else [1, 2, 5]
        decades = 10.0 ** np.arange(np.floor(np.log10(self._least)), np.log10(high) + 1)
        marks, plain = np.outer(decades, steps).ravel().tolist(), ticks(self.score)
        labels = [f"{plain['tickprefix']}{brief(mark)}{plain['ticksuffix']}" for mark in marks]
        return plain | {"type": "log", "tickvals": marks, "ticktext": labels}

    @cached_property
    def _title(self) -> str:
        return self.score.label(sentence_case(self.score_name))

    @cached_property
    def _hues(self) -> dict[int, str]:
        return colours(self.shown)

    @cached_property
    def _columns(self) -> np.ndarray:
        """Percentiles 0.5 to 99.5. Beyond them a curve is a few people, and mostly noise."""
        n_ranks = self.original.shape[1]
        kept = np.linspace(n_ranks // 200, n_ranks - n_ranks // 200 - 1, min(n_ranks, _MOST_POINTS))
        return np.unique(kept.round().astype(np.intp))

    @cached_property
    def _percentiles(self) -> Floats:
        return 100 * ranks(self.original.shape[1])[self._columns]

    @cached_property
    def _smoother(self) -> Smoother:
        curves = self._on_axis(self.score.shown(self.original))
        # One stray score must not squeeze the rest into a spike.
        ends = curves[:, [round(share * (curves.shape[1] - 1)) for share in (0.005, 0.995)]]
        domain = (-np.inf, np.inf) if self._is_skewed else (self.score.low, self.score.high)
        return Smoother(curves, (ends.min(), ends.max()), domain)

    @cached_property
    def _grid(self) -> Floats:
        return 10**self._smoother.grid if self._is_skewed else self._smoother.grid

    @cached_property
    def _floor(self) -> Floats:
        return np.pad(self._grid, 1, "edge")

    @cached_property
    def _density_lines(self) -> list[Trace]:
        return [self._dashed(k, self._grid, self._density(self.original[k])) for k in self.shown]

    @cached_property
    def _density_top(self) -> float:
        """Tied scores can collapse to a spike near parity, which must not flatten every other frame."""
        return 1.25 * max(before["y"].max() for before in self._density_lines)

    @cached_property
    def _medians(self) -> str:
        (medians,) = percentiles_of(self.original, [50])
        low, high = int(medians.argmin()), int(medians.argmax())
        like = max(medians, key=lambda median: abs(self.score.shown(median)))
        if low == high:
            return f"Every group's median was {self.score(medians[low])}."
        return (
            f"Medians ran from {self.score(medians[low], like)} ({self.names[low]}) "
            f"to {self.score(medians[high], like)} ({self.names[high]})."
        )
