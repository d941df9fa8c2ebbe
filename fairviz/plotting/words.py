"""A measurement in plain words and headline numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairviz.evaluation.measuring import Measurement
from fairviz.evaluation.result import Analysis
from fairviz.plotting.accuracy import METRIC_NAMES, accuracy_of
from fairviz.plotting.formats import NORM_NAMES, number, percent
from fairviz.plotting.glossary import OPTION_NAMES, TERMS
from fairviz.rules.options import Options


@dataclass(frozen=True)
class Card:
    label: str
    value: str
    meaning: str
    before: str = ""


@dataclass(frozen=True)
class Words:
    """The text around the charts. Every tolerance must give the same number of cards and facts."""

    cards: Sequence[Card] = ()
    sentence: str = ""
    facts: Sequence[Sequence[Card]] = ()  # rows below the charts
    people: Sequence[Card] = ()  # a row just above them


def gap_label(analysis: Analysis, chosen: bool) -> str:
    """``chosen`` says that the held-out rows picked this tolerance."""
    norm = NORM_NAMES[analysis.held_out.norm]
    return f"{norm} gap on the choosing rows" if chosen else f"Held-out {norm} gap"


def gap_card(analysis: Analysis, measurement: Measurement, chosen: bool = False) -> Card:
    label, raw = gap_label(analysis, chosen), analysis.raw.gap
    return Card(label, number(measurement.gap, raw), TERMS["chosen_gap" if chosen else "gap"], number(raw))


def metric_card(analysis: Analysis, measurement: Measurement, metric: str) -> Card:
    before, after = analysis.raw.metrics[metric], measurement.metrics[metric]
    if metric == "accuracy":
        return Card(METRIC_NAMES[metric], f"{after:.1%}", TERMS[metric], f"{before:.1%}")
    if metric == "rms_change":
        return Card(
            METRIC_NAMES[metric], number(after, analysis.measurements[0].metrics[metric]), TERMS[metric]
        )
    like = 0.1 if metric in ("r2", "auc") else before
    return Card(METRIC_NAMES[metric], number(after, like), TERMS[metric], number(before, like))


def headline(analysis: Analysis, measurement: Measurement, chosen: bool = False) -> list[Card]:
    first = accuracy_of(analysis.held_out).metric
    others = ["accuracy", "auc"] if first == "log_loss" else ["rms_change"] if first != "rms_change" else []
    cards = [
        gap_card(analysis, measurement, chosen),
        *(metric_card(analysis, measurement, m) for m in (first, *others)),
    ]
    if analysis.held_out.norm == np.inf:
        raw = analysis.raw.central_gap
        cards.insert(
            1,
            Card(
                "Central 98% of ranks",
                number(measurement.central_gap, raw),
                TERMS["central_gap"],
                number(raw),
            ),
        )
    return cards


def three_gaps(analysis: Analysis, measurement: Measurement, chosen: bool = False) -> list[Card]:
    like = analysis.calibration.baseline_gap
    seen = gap_card(analysis, measurement, chosen)
    return [
        Card("Tolerance ε", number(measurement.epsilon, like), TERMS["epsilon"]),
        Card("Calibration gap", number(measurement.calibration_gap, like), TERMS["calibration_gap"]),
        Card("Gap on the choosing rows" if chosen else "Held-out gap", seen.value, seen.meaning),
    ]


def selection_cards(analysis: Analysis, measurement: Measurement, shown: Sequence[int]) -> list[Card]:
    if not len(measurement.selection_rates):
        return []
    return [
        Card(
            f"Selected: {analysis.short_names[k]}",
            f"{measurement.selection_rates[k]:.1%}",
            TERMS["selection_rate"],
            f"{analysis.raw.selection_rates[k]:.1%}",
        )
        for k in shown
    ]


def trade_sentence(analysis: Analysis, measurement: Measurement, chosen: bool = False) -> str:
    """What the setting buys, and what it costs."""
    held_out, raw = analysis.held_out, analysis.raw
    if measurement.metrics["rms_change"] == 0:
        gap = f"{number(raw.gap)} ({analysis.gap_unit})"
        return f"This setting changes no prediction, so the gap between groups stays at {gap}."
    rows = "the rows that chose it" if chosen else "held-out rows"
    buys = _change("the gap between groups", raw.gap, measurement.gap, "narrows", "widens")
    if held_out.has_outcomes:
        costs = _change(
            f"the {accuracy_of(held_out).error_name}",
            held_out.raw_error,
            held_out.error_of(measurement),
            "lowers",
            "raises",
        )
    else:
        costs = f"moves a typical prediction by {number(measurement.metrics['rms_change'])}"
    return f"On {rows}, this setting {buys} and {costs}."


def setting_sentence(analysis: Analysis, tau: float) -> str:
    epsilon = number(tau * analysis.calibration.baseline_gap)
    norm = NORM_NAMES[analysis.held_out.norm]
    return f"The setting is {norm} at τ = {tau:.3g}, or ε = {epsilon} ({analysis.gap_unit})."


def binding_sentence(analysis: Analysis, measurement: Measurement) -> str:
    names = analysis.short_names
    pairs = [(names[k], names[m]) for k, m in analysis.held_out.binding_pairs(measurement)]
    if not pairs:
        return "No pair binds: every pair is already within the tolerance."
    named = "; ".join(" and ".join(pair) for pair in pairs[:3]) + ("; and others" if len(pairs) > 3 else "")
    some = "One pair binds" if len(pairs) == 1 else f"{len(pairs):,} pairs bind"
    return f"{some}, sitting right at the tolerance: {named}."


def method_words(options: Options) -> str:
    parts = [
        f"{OPTION_NAMES[options.loss]} loss",
        *(OPTION_NAMES[choice].lower() for choice in (options.cost, options.ties)),
    ]
    if np.isfinite(options.bounds).any():
        parts.append("results from {:g} to {:g}".format(*options.bounds).replace("inf", "∞"))
    return "; ".join(parts)


def _change(what: str, before: float, after: float, down: str, up: str) -> str:
    if abs(after - before) <= 5e-5 * before:
        return f"leaves {what} as it was"
    if after > 11 * before:
        return f"{up} {what} from {number(before)} to {number(after)}"
    return f"{down if after < before else up} {what} by {percent(abs(after / before - 1))}"
