"""The lessons' live figures."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from fairviz.evaluation.measurement import Measurement
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.cards import Card, three_gaps, total_card
from fairviz.plotting.chart import TAU_TITLE, Chart, colour, line, points, symbol
from fairviz.plotting.curve_charts import CurveCharts, curve_charts
from fairviz.plotting.formats import number, percent
from fairviz.plotting.frontier_chart import FrontierChart
from fairviz.plotting.glossary import NORM_RULES
from fairviz.plotting.live.scene import Look, Position, Scene, Words
from fairviz.plotting.live.track import Track
from fairviz.plotting.segment_chart import SegmentChart
from fairviz.plotting.sentences import binding_sentence
from fairviz.rules.declared import DECLARED
from fairviz.rules.quantile_rule import QuantileCalibration, QuantileRule

_LOOK = Look("short", boxes=False)
_RULES = ("W1: soft-threshold", "W2: shrink", "W∞: clip")


def space_between(evaluation: Evaluation) -> Scene:
    curves = _fitted_curves(evaluation, (0, 1))

    def charts(position: Position) -> list[Chart]:
        adjusted = _adjusted(position.of(evaluation))
        chart = curves.quantiles(adjusted)
        gap = number(evaluation.before.calibration_gap)
        return [
            replace(
                chart,
                traces=[curves.space_between(adjusted), *chart.traces],
                summary=f"The gap is the shaded space's average height: {gap} at first.",
            )
        ]

    def words(position: Position) -> Words:
        gap = number(position.of(evaluation).after.calibration_gap, 1)
        return Words(sentence=f"People of the same rank now differ by {gap} on average. That is the gap.")

    return Scene(charts, words, Track.of(evaluation), _LOOK)


def three_rules(*evaluations: Evaluation) -> Scene:
    curves = _fitted_curves(evaluations[0], (0, 1))

    def charts(position: Position) -> list[Chart]:
        return [
            curves.difference(_adjusted(position.of(one)), rule, NORM_RULES[norm], f"difference-w{norm:g}")
            for one, rule, norm in zip(evaluations, _RULES, NORM_RULES, strict=True)
        ]

    return Scene(charts, lambda _: Words(), replace(Track.of(evaluations[0]), baseline=None), _LOOK)


def share_of_cost(evaluation: Evaluation) -> float:
    raw = evaluation.before.metrics["mse"]
    return (evaluation.metrics["mse"] - raw) / (evaluation.sketch(0).after.metrics["mse"] - raw)


def rising_cost(evaluation: Evaluation) -> Scene:
    frontier = FrontierChart(evaluation)

    def words(position: Position) -> Words:
        paid = max(share_of_cost(position.of(evaluation)), 0)
        return Words(
            sentence=f"You have closed {1 - position.tau:.0%} of the gap, for {paid:.0%} of the cost of "
            "exact parity."
        )

    return Scene(
        lambda position: [frontier.at(position.of(evaluation).after)], words, Track.of(evaluation), _LOOK
    )


def binding_pair(evaluation: Evaluation) -> Scene:
    names = [
        f"{name} ({percent(share)} of people)"
        for name, share in zip(evaluation.names, evaluation.sample.shares, strict=True)
    ]
    moves = _by_group(
        evaluation,
        lambda measurement: measurement.moves,
        names,
        "How far each group moves",
        "Root-mean-square change",
    )
    return _beside_curves(
        evaluation,
        moves,
        lambda position: Words(sentence=binding_sentence(position.of(evaluation))),
    )


def unequal_errors(evaluation: Evaluation) -> Scene:
    errors = _by_group(
        evaluation,
        lambda measurement: measurement.squared_errors,
        list(evaluation.names),
        "Each group's error",
        "Mean squared error",
    )
    return _beside_curves(evaluation, errors, lambda _: Words())


def new_rows(evaluation: Evaluation) -> Scene:
    fitted, fresh = _fitted_curves(evaluation, (0, 1)), curve_charts(evaluation, (0, 1))
    assert evaluation.sweep.scored is not None
    fitting, testing = evaluation.sweep.scored.sizes

    def charts(position: Position) -> list[Chart]:
        now = position.of(evaluation)
        sides = (
            (fitted, _adjusted(now), "Calibration rows", fitting, "that the adjustment was fitted on"),
            (fresh, now.curves, "Held-out rows", testing, "that it never saw"),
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
        lambda position: Words(three_gaps(position.of(evaluation))),
        Track.of(evaluation),
        replace(_LOOK, arrangement="shorter", same_heights=True),
    )


def hidden_gaps(evaluation: Evaluation) -> Scene:
    curves, segments = _fitted_curves(evaluation, (0, 1)), SegmentChart(evaluation)

    def charts(position: Position) -> list[Chart]:
        now = position.of(evaluation)
        return [curves.difference(_adjusted(now), "Overall"), segments.at(now)]

    def words(position: Position) -> Words:
        return Words(captions={"segments": segments.sentence(position.of(evaluation))})

    return Scene(charts, words, Track.of(evaluation), _LOOK)


def who_pays(*evaluations: Evaluation) -> Scene:
    curves = _fitted_curves(evaluations[0], (0, 1))
    directions = [evaluation.options.direction for evaluation in evaluations]

    def charts(position: Position) -> list[Chart]:
        return [
            curves.changes(
                _adjusted(position.of(one)), DECLARED["direction"].choices[way], "", f"changes-{way}"
            )
            for one, way in zip(evaluations, directions, strict=True)
        ]

    def cost(now: Evaluation) -> Card:
        share, losers = percent(now.everyone.relative_total_change, signed=True), now.everyone.audit.lowered
        return total_card(now)._replace(
            meaning=f"{share} of all income. {percent(losers)} of people are cut."
        )

    return Scene(
        charts,
        lambda position: Words([cost(position.of(evaluation)) for evaluation in evaluations]),
        Track.of(evaluations[0]),
        replace(_LOOK, arrangement="shorter", same_heights=True),
    )


def _fitted_curves(evaluation: Evaluation, shown: Sequence[int]) -> CurveCharts:
    """Of the calibration rows, where the method's rules show without noise."""
    assert isinstance(evaluation.calibration, QuantileCalibration)
    return replace(curve_charts(evaluation, shown), original=evaluation.calibration.even_curves)


def _adjusted(evaluation: Evaluation) -> np.ndarray:
    assert isinstance(evaluation.rule, QuantileRule)
    return evaluation.rule.even_curves


def _beside_curves(
    evaluation: Evaluation, chart: Callable[[Position], Chart], words: Callable[[Position], Words]
) -> Scene:
    curves = _fitted_curves(evaluation, range(len(evaluation.names)))
    return Scene(
        lambda position: [curves.quantiles(_adjusted(position.of(evaluation))), chart(position)],
        words,
        Track.of(evaluation),
        _LOOK,
    )


def _by_group(
    evaluation: Evaluation,
    value: Callable[[Measurement], np.ndarray],
    names: list[str],
    title: str,
    y_title: str,
) -> Callable[[Position], Chart]:
    """A line per group along the tolerance, with a marker that follows the slider."""
    along = np.array(
        [value(measurement) for measurement in [sketch.after for sketch in evaluation.sketches]]
    ).T
    lines = [line(name, evaluation.sweep.sketches.taus, along[k], colour(k)) for k, name in enumerate(names)]
    summary = (
        "At exact parity: "
        + ", ".join(
            f"{name} {number(end, 1)}" for name, end in zip(evaluation.names, along[:, 0], strict=True)
        )
        + "."
    )

    def chart(position: Position) -> Chart:
        now = value(position.of(evaluation).after)
        marks = [
            points(name, [position.tau], [now[k]], colour(k), symbol(k), 13, legend=True)
            for k, name in enumerate(names)
        ]
        return Chart("by-group", title, summary, lines + marks, TAU_TITLE, y_title)

    return chart
