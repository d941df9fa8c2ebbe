"""A measurement in plain words and headline numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairviz.evaluation.result import Evaluation
from fairviz.plotting.accuracy import METRIC_NAMES, accuracy_of
from fairviz.plotting.formats import NORM_NAMES, number, percent
from fairviz.plotting.glossary import OPTION_NAMES, TERMS
from fairviz.plotting.units import gap_unit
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


def gap_label(evaluation: Evaluation) -> str:
    norm = NORM_NAMES[evaluation.sample.norm]
    return f"{norm} gap on the choosing rows" if evaluation.chosen else f"Held-out {norm} gap"


def gap_card(evaluation: Evaluation) -> Card:
    label, raw = gap_label(evaluation), evaluation.before.gap
    return Card(
        label,
        number(evaluation.after.gap, raw),
        TERMS["chosen_gap" if evaluation.chosen else "gap"],
        number(raw),
    )


def metric_card(evaluation: Evaluation, metric: str) -> Card:
    before, after = evaluation.before.metrics[metric], evaluation.after.metrics[metric]
    if metric == "accuracy":
        return Card(METRIC_NAMES[metric], f"{after:.1%}", TERMS[metric], f"{before:.1%}")
    if metric == "rms_change":
        return Card(
            METRIC_NAMES[metric], number(after, evaluation.sketch(0).after.metrics[metric]), TERMS[metric]
        )
    like = 0.1 if metric in ("r2", "auc") else before
    return Card(METRIC_NAMES[metric], number(after, like), TERMS[metric], number(before, like))


def headline(evaluation: Evaluation) -> list[Card]:
    first = accuracy_of(evaluation.sample).metric
    others = ["accuracy", "auc"] if first == "log_loss" else ["rms_change"] if first != "rms_change" else []
    cards = [
        gap_card(evaluation),
        *(metric_card(evaluation, m) for m in (first, *others)),
    ]
    if evaluation.sample.norm == np.inf:
        raw = evaluation.before.central_gap
        cards.insert(
            1,
            Card(
                "Central 98% of ranks",
                number(evaluation.after.central_gap, raw),
                TERMS["central_gap"],
                number(raw),
            ),
        )
    return cards


def three_gaps(evaluation: Evaluation) -> list[Card]:
    like = evaluation.calibration.baseline_gap
    seen = gap_card(evaluation)
    return [
        Card("Tolerance ε", number(evaluation.after.epsilon, like), TERMS["epsilon"]),
        Card("Calibration gap", number(evaluation.after.calibration_gap, like), TERMS["calibration_gap"]),
        Card("Gap on the choosing rows" if evaluation.chosen else "Held-out gap", seen.value, seen.meaning),
    ]


def selection_cards(evaluation: Evaluation, shown: Sequence[int]) -> list[Card]:
    if not len(evaluation.after.selection_rates):
        return []
    return [
        Card(
            f"Selected: {evaluation.short_names[k]}",
            f"{evaluation.after.selection_rates[k]:.1%}",
            TERMS["selection_rate"],
            f"{evaluation.before.selection_rates[k]:.1%}",
        )
        for k in shown
    ]


def trade_sentence(evaluation: Evaluation) -> str:
    """What the setting buys, and what it costs."""
    sample, raw = evaluation.sample, evaluation.before
    if evaluation.after.metrics["rms_change"] == 0:
        gap = f"{number(raw.gap)} ({gap_unit(evaluation)})"
        return f"This setting changes no prediction, so the gap between groups stays at {gap}."
    rows = "the rows that chose it" if evaluation.chosen else "held-out rows"
    buys = _change("the gap between groups", raw.gap, evaluation.after.gap, "narrows", "widens")
    if sample.has_outcomes:
        costs = _change(
            f"the {accuracy_of(sample).error_name}",
            evaluation.before.error,
            evaluation.after.error,
            "lowers",
            "raises",
        )
    else:
        costs = f"moves a typical prediction by {number(evaluation.after.metrics['rms_change'])}"
    return f"On {rows}, this setting {buys} and {costs}."


def setting_sentence(evaluation: Evaluation) -> str:
    epsilon = number(evaluation.epsilon)
    norm = NORM_NAMES[evaluation.sample.norm]
    return f"The setting is {norm} at τ = {evaluation.tau:.3g}, or ε = {epsilon} ({gap_unit(evaluation)})."


def binding_sentence(evaluation: Evaluation) -> str:
    names = evaluation.short_names
    pairs = [(names[k], names[m]) for k, m in evaluation.binding_pairs]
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
