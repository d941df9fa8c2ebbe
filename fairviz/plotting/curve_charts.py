"""Quantile curves, densities and the difference curve."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairviz.numerics.curves import Floats, ranks
from fairviz.numerics.densities import Smoother
from fairviz.numerics.resampling import thinned
from fairviz.plotting.chart import (
    ACCENT,
    NEUTRAL,
    Chart,
    Trace,
    area,
    colours,
    key_entry,
    line,
    marked_line,
    points,
    ribbon,
    symbol,
)
from fairviz.plotting.formats import number, sentence_case

_PERCENTILES = {"range": [-1, 101], "tickvals": [0, 25, 50, 75, 100]}


@dataclass(frozen=True, eq=False)
class CurveCharts:
    """Charts of ``original`` curves beside any adjustment of them."""

    original: Floats
    names: Sequence[str]
    unit: str
    shown: Sequence[int]  # the other groups share a grey band
    domain: tuple[float, float] = (-np.inf, np.inf)  # where a score can lie

    def quantiles(
        self, adjusted: Floats, title: str = "Quantile curves", key: str = "quantile-curves"
    ) -> Chart:
        x, before, after = self._percentiles, self.original[:, self._columns], adjusted[:, self._columns]
        traces: list[Trace] = []
        if others := sorted(set(range(len(before))) - set(self.shown)):
            low, high = after[others].min(axis=0), after[others].max(axis=0)
            traces.append(ribbon(f"Other groups ({len(others)})", x, low, high, NEUTRAL, 0.25, legend=True))
        traces += [
            line(f"{self.names[k]}, original", x, before[k], self._hues[k], "dash", 1.5) for k in self.shown
        ]
        traces += [
            trace for k in self.shown for trace in marked_line(self.names[k], x, after[k], k, self._hues[k])
        ]
        traces += [key_entry("Original", "dash"), key_entry("Adjusted", "solid")]
        summary = f"Each group's calibration predictions, from its lowest to its highest. {self._extremes}"
        return Chart(
            key, title, summary, traces, "Percentile within the group", sentence_case(self.unit), _PERCENTILES
        )

    def densities(self, adjusted: Floats) -> Chart:
        grid, traces = self._smoother.grid, []
        # Tied scores can collapse to a spike near parity, which must not flatten every other frame.
        top = 1.25 * max(density.max() for density in self._densities)
        for k, before in zip(self.shown, self._densities, strict=True):
            after = self._smoother.density(adjusted[k])
            peak = after.argmax()
            traces += [
                area(
                    f"{self.names[k]}, shading",
                    np.r_[grid[0], grid, grid[-1]],
                    np.r_[0, after, 0],
                    self._hues[k],
                    0.1,
                ),
                line(f"{self.names[k]}, original", grid, before, self._hues[k], "dash", 1.5),
                line(self.names[k], grid, after, self._hues[k]),
                points(
                    self.names[k],
                    [grid[peak]],
                    [min(after[peak], top)],
                    self._hues[k],
                    symbol(k),
                    legend=True,
                )
                | {"hoverinfo": "skip"},
            ]
        summary = "How common each prediction is, smoothed. Dashed is before, solid after."
        y_axis = {"showticklabels": False, "showgrid": False, "range": [0, top]}
        return Chart(
            "densities",
            "Densities",
            summary,
            traces,
            sentence_case(self.unit),
            "Share of group",
            y_axis=y_axis,
        )

    def difference(self, adjusted: Floats, title: str, summary: str, key: str = "difference") -> Chart:
        """The second shown group's curve less the first's."""
        first, second = self.shown[:2]
        x = self._percentiles
        before, after = (
            curves[second, self._columns] - curves[first, self._columns]
            for curves in (self.original, adjusted)
        )
        traces = [
            ribbon("What remains", x, np.zeros(len(x)), after, ACCENT),
            line("Original", x, before, NEUTRAL, "dash", 1.5, legend=True),
            line("Adjusted", x, after, ACCENT, legend=True),
        ]
        return Chart(
            key,
            title,
            summary,
            traces,
            "Percentile",
            "Difference",
            _PERCENTILES,
        )

    def space_between(self, adjusted: Floats) -> Trace:
        first, second = (adjusted[k, self._columns] for k in self.shown[:2])
        return ribbon("The gap", self._percentiles, first, second, ACCENT, 0.22, legend=True)

    @cached_property
    def _hues(self) -> dict[int, str]:
        return colours(self.shown)

    @cached_property
    def _columns(self) -> np.ndarray:
        return thinned(slice(0, self.original.shape[1]))[0]

    @cached_property
    def _percentiles(self) -> Floats:
        return 100 * ranks(self.original.shape[1])[self._columns]

    @cached_property
    def _smoother(self) -> Smoother:
        # One stray score must not squeeze the rest into a spike.
        ends = np.quantile(self.original, [0.005, 0.995], axis=1, method="nearest")
        return Smoother(self.original, (ends.min(), ends.max()), self.domain)

    @cached_property
    def _densities(self) -> list[Floats]:
        return [self._smoother.density(self.original[k]) for k in self.shown]

    @cached_property
    def _extremes(self) -> str:
        medians = np.median(self.original, axis=1)
        low, high = int(medians.argmin()), int(medians.argmax())
        like = np.abs(medians).max()
        if low == high:
            return f"Before adjustment, every group's median is {number(medians[low])}."
        return (
            f"Before adjustment, the median runs from {number(medians[low], like)} ({self.names[low]}) "
            f"to {number(medians[high], like)} ({self.names[high]})."
        )
