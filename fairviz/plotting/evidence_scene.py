"""How sure the held-out numbers are."""

from dataclasses import replace

import numpy as np

from fairviz.evaluation.measuring import Measurement
from fairviz.evaluation.result import Analysis, Position
from fairviz.plotting.accuracy import accuracy_of
from fairviz.plotting.chart import ACCENT, NEUTRAL, Chart, Trace, line, points, ribbon
from fairviz.plotting.formats import NORM_NAMES, number, percent, sentence_case
from fairviz.plotting.glossary import TERMS
from fairviz.plotting.live.scene import Look, Scene
from fairviz.plotting.pair_chart import pair_chart
from fairviz.plotting.words import Card, Words, binding_sentence, three_gaps


class EvidenceCharts:
    def __init__(self, analysis: Analysis, chosen: bool) -> None:
        self.analysis, self.chosen, sweep = analysis, chosen, analysis.sweep
        self.shortage = sweep.uncertainty.shortage
        self.taus = sweep.intervals.index.to_numpy()
        self.bounds = {name: column.to_numpy() for name, column in sweep.intervals.items()}
        floors = np.array(
            [sweep.uncertainty.noise_floor(analysis.calibration.sketch(tau)) for tau in self.taus]
        )
        self.bounds |= {"floor": floors[:, 0], "floor_high": floors[:, 1]}
        self.central = " over the central 98% of ranks" if analysis.held_out.norm == np.inf else ""
        self.error_name = accuracy_of(analysis.held_out).error_name
        self.rows = "Choosing rows'" if chosen else "Held-out"
        self.charts = (
            self._gap_chart(),
            self._cost_chart(),
            pair_chart(sweep.taus, analysis.measurements, analysis.short_names, analysis.gap_unit),
        )

    def at(self, position: Position) -> list[Chart]:
        measurement = self.analysis.measurement(position)
        heights = (measurement.central_gap, self._change(measurement), measurement.gap)
        return [
            replace(
                chart,
                traces=[*chart.traces, points("This setting", [position.tau], [height], ACCENT, size=14)],
            )
            for chart, height in zip(self.charts, heights, strict=True)
        ]

    def words(self, position: Position) -> Words:
        analysis, uncertainty = self.analysis, self.analysis.sweep.uncertainty
        if position.exact:
            rule = analysis.rule(position)
            now = uncertainty.intervals(rule) | dict(
                zip(("floor", "floor_high"), uncertainty.noise_floor(rule), strict=True)
            )
        else:
            now = {
                name: float(np.interp(position.tau, self.taus, column))
                for name, column in self.bounds.items()
            }
        gaps = {name: number(value, analysis.raw.gap) for name, value in now.items()}
        raw_error = analysis.held_out.raw_error
        ends = now["error_change_low"], now["error_change_high"]
        cost = " to ".join(
            percent(end / raw_error, signed=True) if raw_error else number(end) for end in ends
        )
        explained = TERMS["rank_error"] if analysis.held_out.error == "rank_error" else ""
        cards = [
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
            Card("Noise floor", f"{gaps['floor']}, up to {gaps['floor_high']}", TERMS["noise_floor"]),
        ]
        if self.shortage:
            cards[:2] = [Card(card.label, "Too few rows", self.shortage) for card in cards[:2]]
        measurement = analysis.measurement(position)
        return Words(
            cards, binding_sentence(analysis, measurement), [three_gaps(analysis, measurement, self.chosen)]
        )

    def scene(self) -> Scene:
        return Scene(self.at, self.words, self.analysis, Look("row"))

    def _interval(self, name: str) -> list[Trace]:
        low, high = self.bounds[f"{name}_low"], self.bounds[f"{name}_high"]
        return [] if self.shortage else [ribbon("95% interval", self.taus, low, high, ACCENT, legend=True)]

    def _change(self, measurement: Measurement) -> float:
        return self.analysis.held_out.error_of(measurement) - self.analysis.held_out.raw_error

    def _gap_chart(self) -> Chart:
        analysis, bounds, solved = self.analysis, self.bounds, self.analysis.sweep.taus
        traces = [
            ribbon(
                "Noise floor",
                self.taus,
                np.zeros(len(self.taus)),
                bounds["floor_high"],
                NEUTRAL,
                0.3,
                legend=True,
            ),
            *self._interval("gap"),
            line(
                f"{self.rows} gap",
                solved,
                [r.central_gap for r in analysis.measurements],
                ACCENT,
                legend=True,
            ),
            line(
                "Tolerance ε",
                solved,
                [r.epsilon for r in analysis.measurements],
                NEUTRAL,
                "dot",
                2,
                legend=True,
            ),
        ]
        floor = number(bounds["floor_high"][0])
        summary = f"A gap inside the noise floor, up to {floor} at exact parity, cannot be told from no gap."
        y_title = f"{NORM_NAMES[analysis.held_out.norm]} gap ({analysis.gap_unit})"
        return Chart(
            "gap-interval",
            "The gap, central 98%" if self.central else "The gap",
            summary,
            traces,
            "Tolerance τ",
            y_title,
        )

    def _cost_chart(self) -> Chart:
        analysis, low, high = self.analysis, self.bounds["error_change_low"], self.bounds["error_change_high"]
        traces = [
            *self._interval("error_change"),
            line(
                f"{self.rows} change",
                analysis.sweep.taus,
                list(map(self._change, analysis.measurements)),
                ACCENT,
                legend=True,
            ),
        ]
        y_title = f"Change in {self.error_name}" if analysis.held_out.has_outcomes else "Mean squared change"
        ends = " and ".join(number(end[0], high[0], signed=True) for end in (low, high))
        summary = self.shortage or f"{y_title} at exact parity: between {ends}."
        return Chart("cost-interval", "The cost", summary, traces, "Tolerance τ", y_title)
