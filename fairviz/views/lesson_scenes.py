"""The lessons' live figures."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fairviz.analysis.result import Analysis, Moment
from fairviz.figures.chart import Chart, colour, line, points, symbol
from fairviz.figures.formats import number, percent
from fairviz.figures.frontier import FrontierChart
from fairviz.figures.words import Words, binding_sentence, three_gaps
from fairviz.frontier import Reading
from fairviz.live.scene import Look, Scene
from fairviz.views.explore import curve_charts

_LOOK = Look("short", boxes=False)
_RULES = (
    ("W1: soft-threshold", "Measures the average difference. Takes the same amount off each."),
    ("W2: shrink", "Counts large differences more. Shrinks each by the same share."),
    ("W∞: clip", "Measures the largest difference. Cuts off the peaks."),
)


def space_between(analysis: Analysis) -> Scene:
    curves = curve_charts(analysis, (0, 1))

    def charts(moment: Moment) -> list[Chart]:
        adjusted = analysis.rule(moment).curves
        chart = curves.quantiles(adjusted)
        gap = number(analysis.raw.calibration_gap)
        return [
            replace(
                chart,
                traces=[curves.space_between(adjusted), *chart.traces],
                summary=f"The gap is the shaded space's average height: {gap} at first.",
            )
        ]

    def words(moment: Moment) -> Words:
        gap = number(analysis.reading(moment).calibration_gap, 1)
        return Words(sentence=f"People of the same rank now differ by {gap} on average. That is the gap.")

    return Scene(charts, words, analysis, _LOOK)


def three_rules(*analyses: Analysis) -> Scene:
    curves = curve_charts(analyses[0], (0, 1))

    def charts(moment: Moment) -> list[Chart]:
        return [
            curves.difference(a.rule(moment).curves, *rule, f"difference-w{a.held_out.norm:g}")
            for a, rule in zip(analyses, _RULES, strict=True)
        ]

    return Scene(charts, lambda _: Words(), None, _LOOK)


def share_of_cost(analysis: Analysis, reading: Reading) -> float:
    raw = analysis.raw.metrics["mse"]
    return (reading.metrics["mse"] - raw) / (analysis.readings[0].metrics["mse"] - raw)


def rising_cost(analysis: Analysis) -> Scene:
    frontier = FrontierChart(analysis)

    def words(moment: Moment) -> Words:
        paid = max(share_of_cost(analysis, analysis.reading(moment)), 0)
        return Words(
            sentence=f"You have closed {1 - moment.tau:.0%} of the gap, for {paid:.0%} of the cost of "
            "exact parity."
        )

    return Scene(lambda moment: [frontier.at(analysis.reading(moment))], words, analysis, _LOOK)


def binding_pair(analysis: Analysis) -> Scene:
    names = [
        f"{name} ({percent(share)} of people)"
        for name, share in zip(analysis.names, analysis.calibration.shares, strict=True)
    ]
    moves = _by_group(
        analysis, lambda reading: reading.moves, names, "How far each group moves", "Typical change"
    )
    return _beside_curves(
        analysis, moves, lambda moment: Words(sentence=binding_sentence(analysis, analysis.reading(moment)))
    )


def unequal_errors(analysis: Analysis) -> Scene:
    errors = _by_group(
        analysis,
        lambda reading: reading.squared_errors,
        list(analysis.names),
        "Each group's error",
        "Mean squared error",
    )
    return _beside_curves(analysis, errors, lambda _: Words())


def new_rows(analysis: Analysis) -> Scene:
    held_out = analysis.held_out
    fitted = curve_charts(analysis, (0, 1))
    fresh = replace(fitted, original=held_out.curves(None))

    def charts(moment: Moment) -> list[Chart]:
        rule = analysis.rule(moment)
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
        lambda moment: Words(three_gaps(analysis, analysis.reading(moment))),
        analysis,
        replace(_LOOK, arrangement="shorter", same_heights=True),
    )


def _beside_curves(
    analysis: Analysis, chart: Callable[[Moment], Chart], words: Callable[[Moment], Words]
) -> Scene:
    curves = curve_charts(analysis, range(len(analysis.names)))
    return Scene(
        lambda moment: [curves.quantiles(analysis.rule(moment).curves), chart(moment)], words, analysis, _LOOK
    )


def _by_group(
    analysis: Analysis, value: Callable[[Reading], np.ndarray], names: list[str], title: str, y_title: str
) -> Callable[[Moment], Chart]:
    """A line per group along the tolerance, with a marker that follows the slider."""
    along = np.array([value(reading) for reading in analysis.readings]).T
    lines = [line(name, analysis.sweep.taus, along[k], colour(k)) for k, name in enumerate(names)]
    summary = (
        "At exact parity: "
        + ", ".join(f"{name} {number(end, 1)}" for name, end in zip(analysis.names, along[:, 0], strict=True))
        + "."
    )

    def chart(moment: Moment) -> Chart:
        now = value(analysis.reading(moment))
        marks = [
            points(name, [moment.tau], [now[k]], colour(k), symbol(k), 13, legend=True)
            for k, name in enumerate(names)
        ]
        return Chart("by-group", title, summary, lines + marks, "Tolerance τ", y_title)

    return chart
