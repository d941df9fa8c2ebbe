"""A rule seen segment by segment, so that a widened or reversed difference stands out."""

import numpy as np

from fairviz.evaluation.result import Evaluation
from fairviz.evaluation.segment_audit import SegmentFigures
from fairviz.inputs.groups import shortened
from fairviz.numerics.curves import Floats
from fairviz.plotting.chart import (
    ACCENT,
    NEUTRAL,
    Chart,
    Trace,
    as_text,
    decoration,
    line,
    padded,
    points,
    ribbon,
    ticks,
)
from fairviz.plotting.formats import percent
from fairviz.plotting.units import SHARE, units_of
from fairviz.plotting.wording import all_rows, is_within_segments

MOST_NAMED = 30
_ROW_HEIGHT = 14
_LONGEST_TICK = 30
_WIDER, _REVERSED = "#d55e00", "#e6b800"
_NOTICEABLE = 0.01  # of the largest difference; anything less is not called wider or reversed


def segment_sentence(evaluation: Evaluation) -> str:
    return SegmentChart(evaluation).sentence(evaluation)


class SegmentChart:
    """On every row that gets a result: a segment's share of the held-out rows alone is mostly noise."""

    def __init__(self, evaluation: Evaluation) -> None:
        everyone, units = evaluation.everyone, units_of(evaluation)
        self.evaluation, self.units = evaluation, units
        self.auditor = auditor = everyone.sweep.segment_auditor
        self.lower, self.higher = (everyone.short_names[k] for k in (auditor.lower, auditor.higher))
        has_both = auditor.compared[:, [auditor.lower, auditor.higher]].all(axis=1)
        self._in_percent = units.is_money and bool((auditor.before.higher_means[has_both] > 0).all())
        self._quantity = SHARE if self._in_percent else units.change
        self._drawn = np.flatnonzero(has_both)
        self._drawn = self._drawn[np.argsort(-self._differences(auditor.before), kind="stable")]
        self._before = self._differences(auditor.before)
        self._n_thin = int((auditor.rows.any(axis=1) & ~has_both).sum())
        names = shortened(tuple(f"Segment {n}" if n.isdigit() else n for n in auditor.segments.names))
        self._names = [names[code] for code in self._drawn]
        self._places = np.arange(len(self._drawn), dtype=float)
        tightest = self._differences(evaluation.sketch(0).everyone.segment_figures)
        self._reach = 2 * (np.abs([self._before, tightest]).max(initial=0) or 1)  # beyond the axis
        self._zones = self._shade() if len(self._drawn) else []
        self._context = self._mix_sentence() + self._thin_sentence()

    def at(self, now: Evaluation) -> Chart:
        before, after, places = self._before, self._differences(now.everyone.segment_figures), self._places
        is_named, breaks = len(places) <= MOST_NAMED, np.full(len(places), np.nan)
        x, y = (np.column_stack(ends).ravel() for ends in ((before, after, breaks), (places, places, breaks)))
        labels = {"text": list(map(as_text, self._names)), "hoverinfo": "x+text+name"}
        size = 10 if is_named else 5
        traces = [
            *self._zones,
            decoration(line("Change", x, y, ACCENT, width=1.5 if is_named else 0.5)),
            points("Before", before, places, NEUTRAL, "circle-open", size - 1, legend=True) | labels,
            points("After", after, places, ACCENT, "circle", size, legend=True) | labels,
        ]
        y_axis = {"range": [-0.5, max(len(places), 1) - 0.5], "showgrid": False, "showticklabels": is_named}
        if is_named:
            y_axis |= {"tickvals": places, "ticktext": [as_text(_clipped(name)) for name in self._names]}
        ends = np.concatenate([before, after, [0]])
        # Room on both sides, so that the shading shows before anything moves into it.
        x_range = padded(*padded(ends.min(), ends.max()))
        return Chart(
            "segments",
            "Segment by segment",
            self.sentence(now),
            traces,
            self._quantity.label(f"Average of {self.lower} against {self.higher}"),
            "" if is_named else f"{len(places)} segments, in order",
            ticks(self._quantity, signed=True) | {"range": x_range},
            y_axis,
            y_labels=self._names,
            wide=True,
            least_height=(50 + _ROW_HEIGHT * len(places)) * is_named,
        )

    def sentence(self, now: Evaluation) -> str:
        before, after = self._before, self._differences(now.everyone.segment_figures)
        if not len(before):
            return f"No segment has enough rows of both {self.lower} and {self.higher} to compare them."
        along, slack = np.where(before > 0, after, -after), _NOTICEABLE * np.abs(before).max()
        wider, flipped = (along > np.abs(before) + slack).sum(), (along < -slack).sum()
        if len(before) == 1:
            fate = "widens" if wider else "reverses" if flipped else "neither widens nor reverses"
            found = f"In the one segment with enough rows, the difference {fate}"
        elif wider or flipped:
            found = (
                f"Of {len(before)} segments, the difference widens in {wider or 'none'} "
                f"and reverses in {flipped or 'none'}"
            )
        else:
            found = f"The difference neither widens nor reverses in any of {len(before)} segments"
        return f"{found}, on {all_rows(now)}.{self._context}"

    def _differences(self, figures: SegmentFigures) -> Floats:
        differences = figures.differences[self._drawn]
        if self._in_percent:
            differences = differences / figures.higher_means[self._drawn]
        return self._quantity.shown(differences)

    def _shade(self) -> list[Trace]:
        """In each row, all beyond where the difference began, and all on the other side of zero."""
        before, y = (
            np.repeat(self._before, 2),
            np.repeat(self._places, 2) + np.resize([-0.5, 0.5], 2 * len(self._before)),
        )
        far = np.where(before > 0, self._reach, -self._reach)

        def zone(name: str, start: Floats, end: Floats, hue: str) -> Trace:
            upright = ribbon(name, y, start, end, hue, 0.17, legend=True)
            return upright | {"x": upright["y"], "y": upright["x"]}

        return [
            zone("Wider", before, far, _WIDER),
            zone("Reversed", 0 * far, -far, _REVERSED),
            decoration(line("No difference", [0, 0], y[[0, -1]], NEUTRAL, width=1)),
        ]

    def _mix_sentence(self) -> str:
        before, change = self.auditor.before, self.units.change
        if not before.overall_difference or np.isnan(before.within_difference):
            return ""
        overall, share = abs(before.overall_difference), before.mix_difference / before.overall_difference
        if 0 <= share <= 1:
            return f" Of the original {change(overall)} difference, {percent(share)} is the mix of segments."
        within = change(abs(before.within_difference), overall)
        if share < 0:
            return (
                f" The mix of segments hid some of it: {change(overall)} overall, but {within} within them."
            )
        return f" The {change(overall)} overall was all mix: within segments it was {within} the other way."

    def _thin_sentence(self) -> str:
        thin = f" Not shown: {self._n_thin} with too few rows." if self._n_thin else ""
        left = int(self.auditor.left_alone.sum()) if is_within_segments(self.evaluation) else 0
        return thin + (f" {left:,} rows in thin segments are left unadjusted." if left else "")


def _clipped(name: str) -> str:
    return name if len(name) <= _LONGEST_TICK else f"{name[: _LONGEST_TICK - 9]}…{name[-8:]}"
