"""Several models' frontiers on shared axes, with one slider for a common gap."""

from dataclasses import replace

import numpy as np

from fairviz.evaluation.comparison import Comparison
from fairviz.evaluation.phrases import covered_ranks, level
from fairviz.inputs.groups import shortened
from fairviz.plotting.accuracy import accuracy_of
from fairviz.plotting.cards import gap_card, metric_card
from fairviz.plotting.chart import NEUTRAL, OTHER_COLOURS, Chart, Trace, decoration, line, points, symbol
from fairviz.plotting.formats import percent, sentence_case
from fairviz.plotting.frontier_chart import FrontierChart
from fairviz.plotting.live.scene import Look, Position, Scene, Words
from fairviz.plotting.live.track import Track
from fairviz.plotting.text_table import TextTable
from fairviz.plotting.wording import measured_rows, on_rows, subject_of

_HINT = "One gap for every model. τ is its share of the widest model's."


def comparison_scene(comparison: Comparison, look: Look = Look("short")) -> Scene:  # noqa: B008
    def at(position: Position) -> Comparison:
        return comparison.at(position.tau) if position.exact else comparison.sketch(position.tau)

    def words(position: Position) -> Words:
        now = at(position)
        return Words(sentence=now.sentence, table=comparison_table(now))

    track = replace(Track.of(comparison.first), baseline=comparison.baseline_gap, least_tau=0.0, hint=_HINT)
    fixed = _frontiers(comparison)
    return Scene(lambda position: [_chart(at(position), fixed)], words, track, look)


def comparison_chart(comparison: Comparison) -> Chart:
    return _chart(comparison, _frontiers(comparison))


def comparison_table(comparison: Comparison) -> TextTable:
    first, results = comparison.first, list(comparison.results.values())
    accuracy = accuracy_of(first.sample)
    gaps, costs = list(map(gap_card, results)), [metric_card(one, accuracy.metric) for one in results]
    cards = {on_rows(first, "gap"): gaps, accuracy.label: costs}
    columns = {heading: [card.value for card in own] for heading, own in cards.items()}
    before = {heading: [card.before for card in own] for heading, own in cards.items()}
    caption = f"Unadjusted → at the common tolerance, on the {measured_rows(first)}."
    leader = list(comparison.fits).index(comparison.leader)
    differences = comparison.differences if first.sample.has_outcomes else None
    if differences is not None and (central := results[leader].estimate):
        least = central.central_error_before + central.error_change or np.nan
        shares = [
            [percent(end, signed=True) for end in row] for row in (differences[:, leader] / least).tolist()
        ]
        columns[f"{sentence_case(accuracy.error_name)} over the leader's"] = [
            "" if place == leader else row[0] for place, row in enumerate(shares)
        ]
        columns[f"Its {level(first.sweep.confidence)} interval"] = [
            "" if place == leader else f"{low} to {high}" for place, (_, low, high) in enumerate(shares)
        ]
        caption += f" Differences are paired, row by row, over {covered_ranks(comparison)}."
    contenders, in_reach = comparison.contenders, comparison.in_reach
    standings = dict.fromkeys(in_reach, "Behind") | dict.fromkeys(contenders[1:], "Cannot tell")
    if in_reach:
        standings[comparison.leader] = "Best" if len(contenders) == 1 else "Ahead"
    columns["Standing"] = [standings.get(name, "Out of reach") for name in comparison.fits]
    return TextTable("Each model at this gap", "Model", _names(comparison), columns, before, caption)


def _names(comparison: Comparison) -> tuple[str, ...]:
    return shortened(tuple(comparison.fits))


def _frontiers(comparison: Comparison) -> list[Trace]:
    axes, traces = FrontierChart(comparison.first), []
    for place, (name, fit) in enumerate(zip(_names(comparison), comparison.fits.values(), strict=True)):
        hue, hollow = OTHER_COLOURS[place], f"{symbol(place)}-open"
        traces += [
            line(name, *axes.path(fit), hue, width=2),
            points(f"{name}, unadjusted", *axes.place([fit.before]), hue, hollow, 15),
        ]
    return traces


def _chart(now: Comparison, fixed: list[Trace]) -> Chart:
    axes = FrontierChart(now.first)
    marks = [
        points(name, *axes.place([result.after]), OTHER_COLOURS[place], symbol(place), 11, legend=True)
        for place, (name, result) in enumerate(zip(_names(now), now.results.values(), strict=True))
    ]
    key = decoration(points("Unadjusted", [np.nan], [np.nan], NEUTRAL, "circle-open", legend=True))
    better = "higher" if accuracy_of(now.first.sample).metric in ("r2", "auc") else "lower"
    return Chart(
        "models",
        "Each model's frontier",
        f"Further left is a smaller gap, and {better} is better. A model that is already within the "
        "tolerance is left alone.",
        [*fixed, *marks, key],
        *axes.axis_titles(),
        *axes.axes(),
        subject=subject_of(now.first),
    )
