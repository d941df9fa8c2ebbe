"""The three norms side by side, and pinned scenarios."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from fairviz.evaluation.result import Evaluation
from fairviz.plotting.accuracy import accuracy_of
from fairviz.plotting.chart import OTHER_COLOURS, SYMBOLS, Chart, Trace, line, points
from fairviz.plotting.explore_scene import curve_charts
from fairviz.plotting.formats import NORM_NAMES, number
from fairviz.plotting.frontier_chart import FrontierChart
from fairviz.plotting.glossary import NORM_MEANINGS
from fairviz.plotting.live.scene import Look, Position, Scene
from fairviz.plotting.units import gap_unit
from fairviz.plotting.words import Card, Words, gap_card, method_words, metric_card

MOST_PINS = 4


def norms_scene(evaluations: Sequence[Evaluation], shown: tuple[int, ...]) -> Scene:
    curves = curve_charts(evaluations[0], shown)

    def chart(evaluation: Evaluation, position: Position) -> Chart:
        norm = evaluation.sample.norm
        drawn = curves.quantiles(
            position.of(evaluation).curves,
            f"{NORM_NAMES[norm]}: the {NORM_MEANINGS[norm]}",
            f"curves-w{norm:g}",
        )
        baseline = number(evaluation.calibration.baseline_gap)
        return replace(
            drawn,
            summary=f"By this measure the original calibration gap is {baseline} ({gap_unit(evaluation)}), "
            "and ε is τ times that.",
        )

    def words(position: Position) -> Words:
        results, costs = list(map(position.of, evaluations)), []
        for evaluation in results:
            card = metric_card(evaluation, accuracy_of(evaluation.sample).metric)
            costs.append(replace(card, label=f"{card.label} under {NORM_NAMES[evaluation.sample.norm]}"))
        return Words(list(map(gap_card, results)), facts=[costs])

    return Scene(
        lambda position: [chart(evaluation, position) for evaluation in evaluations], words, None, Look("row")
    )


@dataclass(frozen=True)
class Pin:
    """A scenario's numbers alone, so that pins hold no rows."""

    row: dict[str, str]
    scale: Hashable  # pins that agree here can share a chart
    axes: tuple[str, str]
    frontier: tuple[list[float], list[float]]
    point: tuple[list[float], list[float]]

    @classmethod
    def of(cls, evaluation: Evaluation) -> "Pin":
        measurement, frontier = evaluation.after, FrontierChart(evaluation)
        axes, options = frontier.axis_titles(), evaluation.options
        cost = metric_card(evaluation, accuracy_of(evaluation.sample).metric)
        row = {
            "Data": evaluation.about.title,
            "Groups": ", ".join(evaluation.short_names[:3])
            + (f" and {len(evaluation.names) - 3} more" if len(evaluation.names) > 3 else ""),
            "Model": evaluation.about.model_name,
            "Norm": NORM_NAMES[options.norm],
            "τ": f"{evaluation.tau:.2f}",
            "ε": number(measurement.epsilon),
            "Calibration gap": number(measurement.calibration_gap, measurement.epsilon),
            "Held-out gap": _before_after(gap_card(evaluation))
            + (" (these rows chose τ)" if evaluation.chosen else ""),
            "Accuracy": f"{cost.label}: {_before_after(cost)}",
            "Method": method_words(options),
        }
        scale = evaluation.about.title, evaluation.about.provenance, evaluation.names, axes
        return cls(
            row,
            scale,
            axes,
            frontier.place([sketch.after for sketch in evaluation.sketches]),
            frontier.place([measurement]),
        )


def _before_after(card: Card) -> str:
    return f"{card.before} → {card.value}" if card.before else card.value


def pin_table(pins: Sequence[Pin]) -> pd.DataFrame:
    return pd.DataFrame([{"Scenario": str(index + 1), **pin.row} for index, pin in enumerate(pins)])


def pin_charts(pins: Sequence[Pin]) -> list[Chart]:
    """One frontier chart for each set of pins with the same data, norm and measure."""
    charts: list[Chart] = []
    for scale in dict.fromkeys(pin.scale for pin in pins):
        together = [(index, pin) for index, pin in enumerate(pins) if pin.scale == scale]
        traces: list[Trace] = []
        for index, pin in together:
            name, hue = f"{index + 1}: {pin.row['Model']}, τ = {pin.row['τ']}", OTHER_COLOURS[index]
            traces += [
                line(name, *pin.frontier, hue, width=2),
                points(name, *pin.point, hue, list(SYMBOLS)[index], 14, legend=True),
            ]
        first = together[0][1]
        summary = " ".join(f"Scenario {index + 1}: gap {pin.row['Held-out gap']}." for index, pin in together)
        charts.append(
            Chart(
                f"scenarios-{len(charts) + 1}",
                f"{first.row['Data']}, {first.row['Norm']}",
                summary,
                traces,
                *first.axes,
            )
        )
    return charts
