"""The lessons' live figures."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fairviz.evaluation.measuring import Measurement
from fairviz.evaluation.result import Analysis, Position
from fairviz.plotting.chart import Chart, colour, line, points, symbol
from fairviz.plotting.explore_scene import curve_charts
from fairviz.plotting.formats import number, percent
from fairviz.plotting.frontier_chart import FrontierChart
from fairviz.plotting.live.scene import Look, Scene
from fairviz.plotting.words import Words, binding_sentence, three_gaps

_LOOK = Look("short", boxes=False)
_RULES = (
    ("W1: soft-threshold", "Measures the average difference. Takes the same amount off each."),
    ("W2: shrink", "Counts large differences more. Shrinks each by the same share."),
    ("W∞: clip", "Measures the largest difference. Cuts off the peaks."),
)


def space_between(analysis: Analysis) -> Scene:
    curves = curve_charts(analysis, (0, 1))

    def charts(position: Position) -> list[Chart]:
        adjusted = analysis.rule(position).curves
        chart = curves.quantiles(adjusted)
        gap = number(analysis.raw.calibration_gap)
        return [
            replace(
                chart,
                traces=[curves.space_between(adjusted), *chart.traces],
                summary=f"The gap is the shaded space's average height: {gap} at first.",
            )
        ]

    def words(position: Position) -> Words:
        gap = number(analysis.measurement(position).calibration_gap, 1)
        return Words(sentence=f"People of the same rank now differ by {gap} on average. That is the gap.")

    return Scene(charts, words, analysis, _LOOK)


def three_rules(*analyses: Analysis) -> Scene:
    curves = curve_charts(analyses[0], (0, 1))

    def charts(position: Position) -> list[Chart]:
        return [
            curves.difference(a.rule(position).curves, *rule, f"difference-w{a.held_out.norm:g}")
            for a, rule in zip(analyses, _RULES, strict=True)
        ]

    return Scene(charts, lambda _: Words(), None, _LOOK)


def share_of_cost(analysis: Analysis, measurement: Measurement) -> float:
    raw = analysis.raw.metrics["mse"]
    return (measurement.metrics["mse"] - raw) / (analysis.measurements[0].metrics["mse"] - raw)


def rising_cost(analysis: Analysis) -> Scene:
    frontier = FrontierChart(analysis)

    def words(position: Position) -> Words:
        paid = max(share_of_cost(analysis, analysis.measurement(position)), 0)
        return Words(
            sentence=f"You have closed {1 - position.tau:.0%} of the gap, for {paid:.0%} of the cost of "
            "exact parity."
        )

    return Scene(lambda position: [frontier.at(analysis.measurement(position))], words, analysis, _LOOK)


def binding_pair(analysis: Analysis) -> Scene:
    names = [
        f"{name} ({percent(share)} of people)"
        for name, share in zip(analysis.names, analysis.calibration.shares, strict=True)
    ]
    moves = _by_group(
        analysis, lambda measurement: measurement.moves, names, "How far each group moves", "Typical change"
    )
    return _beside_curves(
        analysis,
        moves,
        lambda position: Words(sentence=binding_sentence(analysis, analysis.measurement(position))),
    )


def unequal_errors(analysis: Analysis) -> Scene:
    errors = _by_group(
        analysis,
        lambda measurement: measurement.squared_errors,
        list(analysis.names),
        "Each group's error",
        "Mean squared error",
    )
    return _beside_curves(analysis, errors, lambda _: Words())


def new_rows(analysis: Analysis) -> Scene:
    held_out = analysis.held_out
    fitted = curve_charts(analysis, (0, 1))
    fresh = replace(fitted, original=held_out.curves(None))

    def charts(position: Position) -> list[Chart]:
        rule = analysis.rule(position)
        sides = (
            (
                fitted,
                rule.curves,
                "Calibration rows",
                analysis.calibration_sizes,
                "that the adjustment was fitted on",
            ),
            (fresh, held_out.curves(rule), "Held-out rows", analysis.test_sizes, "that it never saw"),
        )
        return [
            curves.difference(
                after,
                title,
                f"The difference between the groups on the {sizes.sum():,} rows {what}.",
                title.split()[0].lower(),
            )
            for curves, after, title, sizes, what in sides
        ]

    return Scene(
        charts,
        lambda position: Words(three_gaps(analysis, analysis.measurement(position))),
        analysis,
        replace(_LOOK, arrangement="shorter", same_heights=True),
    )


def _beside_curves(
    analysis: Analysis, chart: Callable[[Position], Chart], words: Callable[[Position], Words]
) -> Scene:
    curves = curve_charts(analysis, range(len(analysis.names)))
    return Scene(
        lambda position: [curves.quantiles(analysis.rule(position).curves), chart(position)],
        words,
        analysis,
        _LOOK,
    )


def _by_group(
    analysis: Analysis, value: Callable[[Measurement], np.ndarray], names: list[str], title: str, y_title: str
) -> Callable[[Position], Chart]:
    """A line per group along the tolerance, with a marker that follows the slider."""
    along = np.array([value(measurement) for measurement in analysis.measurements]).T
    lines = [line(name, analysis.sweep.taus, along[k], colour(k)) for k, name in enumerate(names)]
    summary = (
        "At exact parity: "
        + ", ".join(f"{name} {number(end, 1)}" for name, end in zip(analysis.names, along[:, 0], strict=True))
        + "."
    )

    def chart(position: Position) -> Chart:
        now = value(analysis.measurement(position))
        marks = [
            points(name, [position.tau], [now[k]], colour(k), symbol(k), 13, legend=True)
            for k, name in enumerate(names)
        ]
        return Chart("by-group", title, summary, lines + marks, "Tolerance τ", y_title)

    return chart
