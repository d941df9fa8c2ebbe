"""How sure the measured numbers are."""

from dataclasses import replace

import numpy as np

from fairviz.evaluation.phrases import covered_ranks, level
from fairviz.evaluation.result import Evaluation
from fairviz.numerics.curves import Floats
from fairviz.plotting.accuracy import accuracy_of
from fairviz.plotting.cards import Card, three_gaps
from fairviz.plotting.chart import ACCENT, NEUTRAL, TAU_TITLE, Chart, Trace, line, points, ribbon, ticks
from fairviz.plotting.formats import sentence_case
from fairviz.plotting.frontier_chart import estimate_columns
from fairviz.plotting.glossary import TERMS
from fairviz.plotting.live.scene import Look, Position, Scene, Words
from fairviz.plotting.live.track import Track
from fairviz.plotting.pair_chart import pair_chart
from fairviz.plotting.sentences import binding_sentence, rows_sentence
from fairviz.plotting.units import SHARE, Quantity, units_of
from fairviz.plotting.wording import norm_name, on_rows, subject_of


def interval_cards(evaluation: Evaluation) -> list[Card]:
    """The gap's interval, the cost's, and the noise floor; or one card that says why there are none."""
    if (now := evaluation.estimate) is None:
        return [Card("Intervals", "None", str(evaluation.sweep.shortage))]
    gap, like, ranks = units_of(evaluation).gap, evaluation.gap_before, covered_ranks(evaluation)
    interval = f"{level(evaluation.sweep.confidence)} interval"
    name, cost = _cost(evaluation, now.central_error_before)
    ends = now.error_change_low, now.error_change_high
    size, is_signed = max(map(abs, ends)), evaluation.sample.has_outcomes
    explained = f" {TERMS['rank_error']}" * (evaluation.sample.error == "rank_error")
    return [
        Card(
            f"True gap, {interval}",
            f"{gap(now.gap_low, like)} to {gap(now.gap_high, like)}",
            f"For people like these, over {ranks}, where these rows show {gap(now.central_gap, like)}.",
        ),
        Card(
            f"{name}, {interval}",
            " to ".join(cost(end, size, is_signed) for end in ends),
            f"Over {ranks}, where these rows show {cost(now.error_change, size, is_signed)}.{explained}",
        ),
        Card(
            "Noise floor",
            f"{gap(now.noise_floor, like)}, up to {gap(now.noise_floor_high, like)}",
            TERMS["noise_floor"],
        ),
    ]


class EvidenceCharts:
    """Over the tolerances in reach. Where there are intervals, the lines cover the same ranks as they do."""

    def __init__(self, evaluation: Evaluation) -> None:
        self.evaluation, self.shortage, self.gap = (
            evaluation,
            evaluation.sweep.shortage,
            units_of(evaluation).gap,
        )
        least_tau = min(evaluation.calibration.least_tau, 1.0)
        in_reach = [sketch for sketch in evaluation.sketches if sketch.tau >= least_tau]
        taus = np.array([sketch.tau for sketch in in_reach])
        bounds = {} if self.shortage else estimate_columns(evaluation)
        self.bounds = {name: column[bounds["tau"] >= least_tau] for name, column in bounds.items()}
        self.taus = self.bounds.get("tau", taus)
        raw_error = evaluation.before.error if self.shortage else self.bounds["central_error_before"][0]
        self.cost_name, self.cost = _cost(evaluation, raw_error)
        self.scope = "Over all ranks." if self.shortage else f"Over {covered_ranks(evaluation)}."
        along = [evaluation.sketch(tau) for tau in self.taus.tolist()]
        gaps, costs, _ = np.transpose(list(map(self._heights, along)))
        measurements = [sketch.after for sketch in in_reach]
        self.charts = (
            self._gap_chart(gaps, self.gap.shown(np.array([sketch.epsilon for sketch in along]))),
            self._cost_chart(costs),
            pair_chart(taus, measurements, evaluation.short_names, norm_name(evaluation), self.gap),
        )

    def at(self, position: Position) -> list[Chart]:
        now, subject = position.of(self.evaluation), subject_of(self.evaluation)
        marks = (
            points("This setting", [now.tau], [height], ACCENT, size=14) for height in self._heights(now)
        )
        return [
            replace(chart, traces=[*chart.traces, mark], subject=subject)
            for chart, mark in zip(self.charts, marks, strict=True)
        ]

    def words(self, position: Position) -> Words:
        now = position.of(self.evaluation)
        return Words(
            interval_cards(now), binding_sentence(now), [three_gaps(now)], notes=[rows_sentence(now)]
        )

    def scene(self) -> Scene:
        return Scene(self.at, self.words, Track.of(self.evaluation), Look())

    def _heights(self, now: Evaluation) -> tuple[float, float, float]:
        found = now.estimate
        gap, change = (
            (found.central_gap, found.error_change)
            if found
            else (now.gap, now.after.error - now.before.error)
        )
        return self.gap.shown(gap), self.cost.shown(change), self.gap.shown(now.gap)

    def _interval(self, name: str, quantity: Quantity) -> list[Trace]:
        if self.shortage:
            return []
        label = f"{level(self.evaluation.sweep.confidence)} interval"
        ends = {end: quantity.shown(self.bounds[f"{name}_{end}"]) for end in ("low", "high")}
        edges = [
            line(f"{label}, {end}", self.taus, heights, ACCENT, width=0) for end, heights in ends.items()
        ]
        return [ribbon(label, self.taus, ends["low"], ends["high"], ACCENT, legend=True), *edges]

    def _gap_chart(self, gaps: Floats, epsilons: Floats) -> Chart:
        traces, summary = [], self.scope
        if not self.shortage:
            floors = self.bounds["noise_floor_high"]
            traces = [
                ribbon(
                    "Noise floor", self.taus, 0 * floors, self.gap.shown(floors), NEUTRAL, 0.3, legend=True
                )
            ]
            summary += " A gap inside the noise floor cannot be told from none."
        traces += [
            *self._interval("gap", self.gap),
            line(on_rows(self.evaluation, "gap"), self.taus, gaps, ACCENT, legend=True),
            line("Tolerance ε", self.taus, epsilons, NEUTRAL, "dot", 2, legend=True),
        ]
        y_title = self.gap.label(f"{norm_name(self.evaluation)} gap")
        return Chart("gap-interval", "The gap", summary, traces, TAU_TITLE, y_title, y_axis=ticks(self.gap))

    def _cost_chart(self, costs: Floats) -> Chart:
        traces = [
            *self._interval("error_change", self.cost),
            line(on_rows(self.evaluation, "change"), self.taus, costs, ACCENT, legend=True),
        ]
        summary = self.scope
        if not self.shortage:
            low, high = (self.bounds[f"error_change_{end}"][0] for end in ("low", "high"))
            size = max(abs(low), abs(high))
            summary += f" At the tightest, between {self.cost(low, size)} and {self.cost(high, size)}."
        y_title, y_axis = self.cost.label(self.cost_name), ticks(self.cost)
        return Chart("cost-interval", "The cost", summary, traces, TAU_TITLE, y_title, y_axis=y_axis)


def _cost(evaluation: Evaluation, raw_error: float) -> tuple[str, Quantity]:
    """How a change of error is named and shown: as a share of the unadjusted model's, if that has any."""
    accuracy, gap = accuracy_of(evaluation.sample), units_of(evaluation).gap
    if not evaluation.sample.has_outcomes:
        return accuracy.label, replace(gap, shown=lambda change: gap.shown(accuracy.from_error(change)))
    name = sentence_case(f"change in {accuracy.error_name}")
    if not raw_error:
        return name, Quantity()
    return name, replace(SHARE, shown=lambda change: SHARE.shown(change / raw_error), digits=2)
