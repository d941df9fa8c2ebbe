"""The frontier: what each gap costs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairviz.evaluation.measurement import Measurement
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.accuracy import accuracy_of
from fairviz.plotting.chart import ACCENT, NEUTRAL, Chart, Trace, area, line, points, there_and_back
from fairviz.plotting.formats import number
from fairviz.plotting.units import gap_unit
from fairviz.plotting.words import gap_label

TIES_NAMES = {"keep": "Ties kept", "split": "Ties split by lottery"}


def estimate_columns(evaluation: Evaluation) -> dict[str, np.ndarray]:
    """Each field of the estimate, at the anchors."""
    estimates = [vars(anchor.estimate) for anchor in evaluation.anchors]
    return {name: np.array([estimate[name] for estimate in estimates]) for name in estimates[0]}


@dataclass(frozen=True, eq=False)
class FrontierChart:
    evaluation: Evaluation
    other_ties: Evaluation | None = None

    def at(self, measurement: Measurement) -> Chart:
        current = points("This setting", *self.place([measurement]), ACCENT, size=15, legend=True)
        return Chart("frontier", "Frontier", self._summary, [*self._fixed, current], *self.axis_titles())

    def axis_titles(self) -> tuple[str, str]:
        evaluation = self.evaluation
        return f"{gap_label(evaluation)} ({gap_unit(evaluation)})", accuracy_of(evaluation.sample).label

    def place(self, measurements: Sequence[Measurement]) -> tuple[list[float], list[float]]:
        metric = accuracy_of(self.evaluation.sample).metric
        return [measurement.gap for measurement in measurements], [
            measurement.metrics[metric] for measurement in measurements
        ]

    @cached_property
    def _fixed(self) -> list[Trace]:
        evaluation, other = self.evaluation, self.other_ties
        sample = evaluation.sample
        x, y = self.place([sketch.after for sketch in evaluation.sketches])
        band = "Its 95% band" if sample.norm == np.inf else "95% band"
        traces = []
        if sample.norm == np.inf:
            central = [
                measurement.central_gap for measurement in [sketch.after for sketch in evaluation.sketches]
            ]
            traces.append(line("Central 98%", central, y, ACCENT, "dot", 1.5, legend=True))
        if not evaluation.sweep.shortage:
            traces.append(area(band, *self._band(), ACCENT, 0.15, legend=True))
        name = TIES_NAMES[evaluation.options.ties] if other else "Frontier"
        traces.append(line(name, x, y, ACCENT, legend=other is not None))
        if other:
            name = TIES_NAMES[other.options.ties]
            traces.append(
                line(
                    name,
                    *self.place([sketch.after for sketch in other.sketches]),
                    NEUTRAL,
                    "dash",
                    2,
                    legend=True,
                )
            )
        return [
            *traces,
            points("Exact parity", x[:1], y[:1], NEUTRAL, "square", 11, legend=True),
            points("Unadjusted", *self.place([evaluation.before]), NEUTRAL, "diamond", 13, legend=True),
        ]

    def _band(self) -> tuple[np.ndarray, np.ndarray]:
        """It runs between the best corner of each pair of intervals and the worst."""
        evaluation = self.evaluation
        bounds, from_error = estimate_columns(evaluation), accuracy_of(evaluation.sample).from_error
        best, worst = (
            from_error(evaluation.before.error + bounds[f"error_change_{end}"]) for end in ("low", "high")
        )
        edge_x = np.append(there_and_back(bounds["gap_low"], bounds["gap_high"]), bounds["gap_low"][0])
        return edge_x, np.append(there_and_back(best, worst), worst[0])

    @cached_property
    def _summary(self) -> str:
        (raw_gap, parity_gap), (raw, parity) = self.place(
            [self.evaluation.before, self.evaluation.sketch(0).after]
        )
        like = max(abs(raw), abs(parity))
        return (
            f"Unadjusted to exact parity. Gap: {number(raw_gap)} to {number(parity_gap, raw_gap)}. "
            f"{accuracy_of(self.evaluation.sample).label}: {number(raw, like)} to {number(parity, like)}."
        )
