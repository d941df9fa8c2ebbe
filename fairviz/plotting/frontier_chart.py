"""The frontier: what each gap costs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from propcache import cached_property

from fairviz.evaluation.measurement import Measurement
from fairviz.evaluation.phrases import covered_ranks, level
from fairviz.evaluation.result import Evaluation
from fairviz.numerics.curves import Floats
from fairviz.plotting.accuracy import accuracy_of
from fairviz.plotting.chart import (
    ACCENT,
    NEUTRAL,
    OTHER_COLOURS,
    Chart,
    Trace,
    decoration,
    faded,
    line,
    points,
    ribbon,
    ticks,
)
from fairviz.plotting.units import Quantity, units_of
from fairviz.plotting.wording import is_blind, norm_name, on_rows

TIES_NAMES = {"keep": "Ties kept", "split": "Ties split by lottery"}
_OTHER = OTHER_COLOURS[2]
_STEPS = np.linspace(0, 1, 201)
_BAND_POINTS = 80


def estimate_columns(evaluation: Evaluation) -> dict[str, Floats]:
    """Each field of the estimate at the anchors, and their τ."""
    estimates = [vars(anchor.estimate) | {"tau": anchor.tau} for anchor in evaluation.anchors]
    return {name: np.array([estimate[name] for estimate in estimates]) for name in estimates[0]}


@dataclass(frozen=True, eq=False)
class FrontierChart:
    """``other`` is drawn beside it: the other treatment of ties, or for a blind rule the usual one."""

    evaluation: Evaluation
    other: Evaluation | None = None

    def at(self, measurement: Measurement, other: Measurement | None = None) -> Chart:
        marks = [points("This setting", *self.place([measurement]), ACCENT, size=15, legend=True)]
        if other:
            marks.insert(
                0, points(f"{self._names[1]}, same tolerance", *self.place([other]), _OTHER, size=12)
            )
        traces = [*self._fixed, *marks]
        return Chart("frontier", "Frontier", self._summary, traces, *self.axis_titles(), *self.axes())

    def axis_titles(self) -> tuple[str, str]:
        gap = on_rows(self.evaluation, f"{norm_name(self.evaluation)} gap")
        return self._gap.label(gap), self._height.label(self._accuracy.label)

    def axes(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return ticks(self._gap), ticks(self._height)

    def place(self, measurements: Sequence[Measurement]) -> tuple[list[float], list[float]]:
        """The gaps and accuracies, in the reader's numbers."""
        gaps, heights = np.transpose([(one.gap, one.metrics[self._accuracy.metric]) for one in measurements])
        return self._gap.shown(gaps).tolist(), self._height.shown(heights).tolist()

    def path(self, evaluation: Evaluation) -> tuple[list[float], list[float]]:
        """A whole frontier on these axes."""
        return self.place([sketch.after for sketch in evaluation.sketches])

    @cached_property
    def _accuracy(self) -> Any:
        return accuracy_of(self.evaluation.sample)

    @cached_property
    def _gap(self) -> Quantity:
        return units_of(self.evaluation).gap

    @cached_property
    def _height(self) -> Quantity:
        return self._gap if self._accuracy.metric == "rms_change" else Quantity()

    @cached_property
    def _names(self) -> tuple[str, str]:
        if self.other is None:
            return "Frontier", ""
        if is_blind(self.evaluation):
            return "Without the group", "Using the group"
        return TIES_NAMES[self.evaluation.options.ties], TIES_NAMES[self.other.options.ties]

    @cached_property
    def _path(self) -> Floats:
        return np.array(self.path(self.evaluation))

    @cached_property
    def _bounds(self) -> dict[str, Floats]:
        return {} if self.evaluation.sweep.shortage else estimate_columns(self.evaluation)

    @cached_property
    def _fixed(self) -> list[Trace]:
        evaluation, other, (x, y) = self.evaluation, self.other, self._path
        traces = [self._band()] if self._bounds else []
        if noisy := self._n_within_noise:
            grey = line("Within noise", x[:noisy], y[:noisy], faded(NEUTRAL, 0.45), width=13, legend=True)
            traces.append(decoration(grey))
        traces.append(line(self._names[0], x, y, ACCENT, legend=other is not None))
        if other:
            traces.append(line(self._names[1], *self.path(other), _OTHER, "dash", 2, legend=True))
        tightest = "Tightest" if evaluation.calibration.least_tau else "Exact parity"
        return [
            *traces,
            points(tightest, x[:1], y[:1], NEUTRAL, "square", 10, legend=True),
            points("Unadjusted", *self.place([evaluation.before]), NEUTRAL, "diamond", 12, legend=True),
        ]

    @cached_property
    def _n_within_noise(self) -> int:
        """The first sketches: those under the noise floor, or on a hook that chance can explain."""
        if not self._bounds:
            return 0
        bounds, taus, gaps = self._bounds, self.evaluation.sweep.sketches.taus, self._path[0]
        seen, low, floor = (
            np.interp(taus, bounds["tau"], bounds[name])
            for name in ("central_gap", "gap_low", "noise_floor_high")
        )
        # Chance enters twice, in about equal parts: in the rows that fitted the rule, and in these.
        within = seen <= np.sqrt(2) * floor
        if (turn := int(gaps.argmin())) and low[0] <= seen.min():
            within[: turn + 1] = True
        length = int(np.append(within, False).argmin())
        return length if length > 1 else 0

    def _band(self) -> Trace:
        """The outline of every tolerance's pair of intervals, each stretched to reach the line."""
        evaluation, bounds = self.evaluation, self._bounds
        x, y = (np.interp(_STEPS, evaluation.sweep.sketches.taus, values) for values in self._path)
        gaps = [
            self._gap.shown(np.interp(_STEPS, bounds["tau"], bounds[f"gap_{e}"])) for e in ("low", "high")
        ]
        changes = (np.interp(_STEPS, bounds["tau"], bounds[f"error_change_{e}"]) for e in ("low", "high"))
        heights = [
            self._height.shown(self._accuracy.from_error(evaluation.before.error + c)) for c in changes
        ]
        across, up = (
            np.sort([*ends, np.append(at[1:], at[-1]), at], axis=0) for ends, at in ((gaps, x), (heights, y))
        )
        grid, step = np.linspace(across[0].min(), across[-1].max(), _BAND_POINTS, retstep=True)
        covers = (across[0] <= grid[:, None] + step) & (grid[:, None] - step <= across[-1])
        low, high = np.where(covers, up[0], np.inf).min(axis=1), np.where(covers, up[-1], -np.inf).max(axis=1)
        return ribbon(
            f"{level(evaluation.sweep.confidence)} band", grid, low, high, ACCENT, 0.13, legend=True
        )

    @cached_property
    def _summary(self) -> str:
        noise = "Within noise, the gap left may be chance, and can even turn back."
        parts = [noise if self._n_within_noise else "What each gap costs."]
        if self._bounds:
            parts.append(f"The band is for {covered_ranks(self.evaluation)}.")
        return " ".join(parts)
