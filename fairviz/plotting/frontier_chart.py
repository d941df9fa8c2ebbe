"""The frontier: what each gap costs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairviz.evaluation.measuring import Measurement
from fairviz.evaluation.result import Analysis
from fairviz.plotting.accuracy import accuracy_of
from fairviz.plotting.chart import ACCENT, NEUTRAL, Chart, Trace, area, line, points, there_and_back
from fairviz.plotting.formats import number
from fairviz.plotting.words import gap_label

TIES_NAMES = {"keep": "Ties kept", "split": "Ties split by lottery"}


@dataclass(frozen=True, eq=False)
class FrontierChart:
    analysis: Analysis
    other_ties: Analysis | None = None

    def at(self, measurement: Measurement, chosen: bool = False) -> Chart:
        current = points("This setting", *self.place([measurement]), ACCENT, size=15, legend=True)
        return Chart(
            "frontier", "Frontier", self._summary, [*self._fixed, current], *self.axis_titles(chosen)
        )

    def axis_titles(self, chosen: bool = False) -> tuple[str, str]:
        analysis = self.analysis
        return f"{gap_label(analysis, chosen)} ({analysis.gap_unit})", accuracy_of(analysis.held_out).label

    def place(self, measurements: Sequence[Measurement]) -> tuple[list[float], list[float]]:
        metric = accuracy_of(self.analysis.held_out).metric
        return [measurement.gap for measurement in measurements], [
            measurement.metrics[metric] for measurement in measurements
        ]

    @cached_property
    def _fixed(self) -> list[Trace]:
        analysis, other = self.analysis, self.other_ties
        held_out, bounds = analysis.held_out, analysis.sweep.intervals
        from_error = accuracy_of(held_out).from_error
        # The band runs between the best corner of each pair of intervals and the worst.
        best, worst = (
            from_error(held_out.raw_error + bounds[f"error_change_{end}"].to_numpy())
            for end in ("low", "high")
        )
        x, y = self.place(analysis.measurements)
        edge_x = np.append(there_and_back(bounds.gap_low, bounds.gap_high), bounds.gap_low[0.0])
        edge_y = np.append(there_and_back(best, worst), worst[0])
        band = "Its 95% band" if held_out.norm == np.inf else "95% band"
        traces = []
        if held_out.norm == np.inf:
            central = [measurement.central_gap for measurement in analysis.measurements]
            traces.append(line("Central 98%", central, y, ACCENT, "dot", 1.5, legend=True))
        if not analysis.sweep.uncertainty.shortage:
            traces.append(area(band, edge_x, edge_y, ACCENT, 0.15, legend=True))
        name = TIES_NAMES[analysis.settings.options.ties] if other else "Frontier"
        traces.append(line(name, x, y, ACCENT, legend=other is not None))
        if other:
            name = TIES_NAMES[other.settings.options.ties]
            traces.append(line(name, *self.place(other.measurements), NEUTRAL, "dash", 2, legend=True))
        return [
            *traces,
            points("Exact parity", x[:1], y[:1], NEUTRAL, "square", 11, legend=True),
            points("Unadjusted", *self.place([analysis.raw]), NEUTRAL, "diamond", 13, legend=True),
        ]

    @cached_property
    def _summary(self) -> str:
        (raw_gap, parity_gap), (raw, parity) = self.place([self.analysis.raw, self.analysis.measurements[0]])
        like = max(abs(raw), abs(parity))
        return (
            f"Unadjusted to exact parity. Gap: {number(raw_gap)} to {number(parity_gap, raw_gap)}. "
            f"{accuracy_of(self.analysis.held_out).label}: {number(raw, like)} to {number(parity, like)}."
        )
