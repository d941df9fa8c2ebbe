"""How sure the held-out numbers are."""

from dataclasses import replace

import numpy as np

from fairviz.evaluation.measurement import Measurement
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.accuracy import accuracy_of
from fairviz.plotting.chart import ACCENT, NEUTRAL, Chart, Trace, line, points, ribbon
from fairviz.plotting.formats import NORM_NAMES, number, percent, sentence_case
from fairviz.plotting.frontier_chart import estimate_columns
from fairviz.plotting.glossary import TERMS
from fairviz.plotting.live.scene import Look, Position, Scene
from fairviz.plotting.pair_chart import pair_chart
from fairviz.plotting.units import gap_unit
from fairviz.plotting.words import Card, Words, binding_sentence, three_gaps


class EvidenceCharts:
    def __init__(self, evaluation: Evaluation) -> None:
        self.evaluation, self.shortage = evaluation, evaluation.sweep.shortage
        self.taus = np.array([anchor.tau for anchor in evaluation.anchors])
        self.bounds = {} if self.shortage else estimate_columns(evaluation)
        self.central = " over the central 98% of ranks" if evaluation.sample.norm == np.inf else ""
        self.error_name = accuracy_of(evaluation.sample).error_name
        self.rows = "Choosing rows'" if evaluation.chosen else "Held-out"
        self.charts = (
            self._gap_chart(),
            self._cost_chart(),
            pair_chart(
                evaluation.calibration.sketch_taus,
                [sketch.after for sketch in evaluation.sketches],
                evaluation.short_names,
                gap_unit(evaluation),
            ),
        )

    def at(self, position: Position) -> list[Chart]:
        measurement = position.of(self.evaluation).after
        heights = (measurement.central_gap, self._change(measurement), measurement.gap)
        return [
            replace(
                chart,
                traces=[*chart.traces, points("This setting", [position.tau], [height], ACCENT, size=14)],
            )
            for chart, height in zip(self.charts, heights, strict=True)
        ]

    def words(self, position: Position) -> Words:
        evaluation = position.of(self.evaluation)
        cards = (
            [Card("Intervals", "None", self.shortage)] if self.shortage else self._interval_cards(evaluation)
        )
        return Words(cards, binding_sentence(evaluation), [three_gaps(evaluation)])

    def _interval_cards(self, evaluation: Evaluation) -> list[Card]:
        now = vars(evaluation.estimate)
        gaps = {name: number(value, evaluation.before.gap) for name, value in now.items()}
        raw_error = evaluation.before.error
        ends = now["error_change_low"], now["error_change_high"]
        cost = " to ".join(
            percent(end / raw_error, signed=True) if raw_error else number(end) for end in ends
        )
        explained = TERMS["rank_error"] if evaluation.sample.error == "rank_error" else ""
        return [
            Card(
                "True gap, 95% interval",
                f"{gaps['gap_low']} to {gaps['gap_high']}",
                f"Where the gap{self.central} lies for people like these.",
            ),
            Card(
                f"{sentence_case(self.error_name)}, 95% interval",
                cost,
                f"The change from the unadjusted model. {explained}",
            ),
            Card(
                "Noise floor",
                f"{gaps['noise_floor']}, up to {gaps['noise_floor_high']}",
                TERMS["noise_floor"],
            ),
        ]

    def scene(self) -> Scene:
        return Scene(self.at, self.words, self.evaluation, Look("row"))

    def _interval(self, name: str) -> list[Trace]:
        if self.shortage:
            return []
        low, high = self.bounds[f"{name}_low"], self.bounds[f"{name}_high"]
        return [ribbon("95% interval", self.taus, low, high, ACCENT, legend=True)]

    def _change(self, measurement: Measurement) -> float:
        return measurement.error - self.evaluation.before.error

    def _gap_chart(self) -> Chart:
        evaluation, bounds, solved = self.evaluation, self.bounds, self.evaluation.calibration.sketch_taus
        floors = bounds.get("noise_floor_high", np.zeros(len(self.taus)))
        traces = [
            ribbon(
                "Noise floor",
                self.taus,
                np.zeros(len(self.taus)),
                floors,
                NEUTRAL,
                0.3,
                legend=True,
            ),
            *self._interval("gap"),
            line(
                f"{self.rows} gap",
                solved,
                [r.central_gap for r in [sketch.after for sketch in evaluation.sketches]],
                ACCENT,
                legend=True,
            ),
            line(
                "Tolerance ε",
                solved,
                [r.epsilon for r in [sketch.after for sketch in evaluation.sketches]],
                NEUTRAL,
                "dot",
                2,
                legend=True,
            ),
        ]
        floor = number(floors[0])
        summary = f"A gap inside the noise floor, up to {floor} at exact parity, cannot be told from no gap."
        y_title = f"{NORM_NAMES[evaluation.sample.norm]} gap ({gap_unit(evaluation)})"
        return Chart(
            "gap-interval",
            "The gap, central 98%" if self.central else "The gap",
            summary,
            traces,
            "Tolerance τ",
            y_title,
        )

    def _cost_chart(self) -> Chart:
        evaluation = self.evaluation
        traces = [
            *self._interval("error_change"),
            line(
                f"{self.rows} change",
                evaluation.calibration.sketch_taus,
                list(map(self._change, [sketch.after for sketch in evaluation.sketches])),
                ACCENT,
                legend=True,
            ),
        ]
        y_title = f"Change in {self.error_name}" if evaluation.sample.has_outcomes else "Mean squared change"
        ends = [self.bounds[f"error_change_{end}"][0] for end in ("low", "high") if self.bounds]
        between = " and ".join(number(end, ends[1], signed=True) for end in ends)
        summary = self.shortage or f"{y_title} at exact parity: between {between}."
        return Chart("cost-interval", "The cost", summary, traces, "Tolerance τ", y_title)
