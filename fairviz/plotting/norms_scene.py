"""The three norms side by side."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from fairviz.evaluation.result import Evaluation
from fairviz.plotting.accuracy import accuracy_of
from fairviz.plotting.cards import Card, gap_card, metric_card
from fairviz.plotting.chart import OTHER_COLOURS, SYMBOLS, Chart, Trace, line, points
from fairviz.plotting.curve_charts import curve_charts
from fairviz.plotting.formats import NORM_NAMES, number
from fairviz.plotting.frontier_chart import FrontierChart
from fairviz.plotting.glossary import NORM_MEANINGS, NORM_RULES
from fairviz.plotting.live.scene import Look, Position, Scene, Words
from fairviz.plotting.live.track import Track
from fairviz.plotting.sentences import method_words
from fairviz.plotting.wording import norm_name, on_rows

MOST_PINS = 4


def norms_scene(evaluations: Sequence[Evaluation], shown: tuple[int, ...]) -> Scene:
    first = evaluations[0]
    curves = curve_charts(first, shown)

    def charts(position: Position) -> list[Chart]:
        differences, quantiles = [], []
        for now in map(position.of, evaluations):
            norm, name = now.options.norm, norm_name(now)
            title = f"{name}: {NORM_MEANINGS[norm].removesuffix(' gap')}"
            differences.append(
                curves.difference(now.curves, title, NORM_RULES[norm], f"difference-w{norm:g}")
            )
            drawn = curves.quantiles(now.curves, f"Curves under {name}", f"curves-w{norm:g}")
            baseline = curves.gap(now.calibration.baseline_gap)
            quantiles.append(replace(drawn, summary=f"Under {name}, ε is τ times {baseline}."))
        return differences + quantiles

    def card(now: Evaluation) -> Card:
        cost = metric_card(now, accuracy_of(now.sample).metric)
        meaning = f"{cost.label}: {f'{cost.before} → ' if cost.before else ''}{cost.value}."
        if now.calibration.least_tau:
            meaning += f" τ under {now.calibration.least_tau:.2f} is out of reach."
        return replace(gap_card(now), label=on_rows(now, f"{norm_name(now)} gap"), meaning=meaning)

    def words(position: Position) -> Words:
        return Words([card(position.of(evaluation)) for evaluation in evaluations])

    nearest = min(map(Track.of, evaluations), key=lambda track: track.least_tau)
    track = replace(nearest, baseline=None, subject=first.about.title)  # each chart's title names its norm
    return Scene(charts, words, track, Look(same_heights=True))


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
            "Method": method_words(evaluation),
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
