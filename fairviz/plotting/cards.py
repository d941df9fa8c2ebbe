"""Headline numbers: how unequal, at what cost, and who loses."""

from typing import NamedTuple

import numpy as np

from fairviz.evaluation.result import Evaluation
from fairviz.numerics.metrics import CLASSIFYING
from fairviz.plotting.accuracy import METRIC_NAMES, accuracy_of
from fairviz.plotting.formats import from_to, number, percent, sentence_case, share_of_total
from fairviz.plotting.glossary import TERMS
from fairviz.plotting.units import units_of
from fairviz.plotting.wording import all_rows, is_within_segments, norm_name, on_rows, selected

FOUR_FIFTHS = 0.8


class Card(NamedTuple):
    """The value and the meaning follow the slider. The label and ``before`` do not."""

    label: str
    value: str
    meaning: str
    before: str = ""

    @property
    def change(self) -> str:
        return from_to(self.before, self.value)


def headline(evaluation: Evaluation) -> tuple[Card, ...]:
    """Kept, since every view of a fit spells these at every step of its slider."""
    return evaluation.remembered("headline", _headline)


def _headline(now: Evaluation) -> tuple[Card, ...]:
    return ratio_card(now), gap_card(now), total_card(now), accuracy_card(now), losers_card(now)


def ratio_card(evaluation: Evaluation) -> Card:
    """The groups whose averages began furthest apart, on every row that gets a result."""
    everyone, units = evaluation.everyone, units_of(evaluation)
    if evaluation.sample.scale in CLASSIFYING:
        return _selection_card(everyone)
    columns = everyone.audit.columns
    before, after = columns["mean_before"].tolist(), columns["mean_after"].tolist()
    low, *_, high = sorted(range(len(before)), key=before.__getitem__)
    lower, higher = everyone.short_names[low], everyone.short_names[high]
    if before[low] > 0 and (units.is_money or units.amount.low == 0):
        in_cents = units.amount.prefix == "$"
        was, now = (f"{100 * m[low] / m[high]:.1f}{'¢' if in_cents else '%'}" for m in (before, after))
        label = "Cents on the dollar" if in_cents else "Ratio of averages"
        return Card(label, now, f"{lower} against {higher}, in average {units.name}.", was)
    like = before[high] - before[low]
    was, now = (units.change(means[high] - means[low], like) for means in (before, after))
    return Card("Difference in averages", now, f"{higher} less {lower}, in average {units.name}.", was)


def gap_card(evaluation: Evaluation) -> Card:
    gap, raw = units_of(evaluation).gap, evaluation.gap_before
    where = "in the widest segment" if is_within_segments(evaluation) else "between people of equal rank"
    meaning = f"The {norm_name(evaluation)} gap {where}."
    return Card(on_rows(evaluation, "gap"), gap(evaluation.gap, raw), meaning, gap(raw))


def total_card(evaluation: Evaluation) -> Card:
    everyone, units, rows = evaluation.everyone, units_of(evaluation), all_rows(evaluation)
    audit = everyone.audit
    if evaluation.sample.scale in CLASSIFYING:
        was, now = (
            everyone.sample.shares @ audit.columns[f"selection_rate_{s}"] for s in ("before", "after")
        )
        meaning = f"Of {rows}, at or above {units.amount(evaluation.sweep.threshold)}."
        return Card(f"{selected(evaluation).capitalize()} overall", f"{now:.1%}", meaning, f"{was:.1%}")
    # A total that is kept reads as zero, not as its rounding error.
    change = audit.total_change if audit.raised or audit.lowered else 0.0
    like = max(abs(change), audit.total_raised / 1_000) or abs(audit.total_before) / 1_000
    label = "Cost in total" if units.is_money and units.higher_is_better else "Change in the total"
    meaning = f"Over {rows}."
    if min(audit.columns["mean_before"].tolist()) > 0:
        share = sentence_case(share_of_total(audit.relative_total_change))
        meaning = f"{share} of {units.total(audit.total_before)}, over {rows}."
    return Card(label, units.total(change, like, signed=True), meaning)


def accuracy_card(evaluation: Evaluation) -> Card:
    """Without outcomes, the size of the changes stands in for it."""
    sample, accuracy = evaluation.sample, accuracy_of(evaluation.sample)
    if not sample.has_outcomes:
        return change_card(evaluation)
    error = change_phrase(evaluation.before.error, evaluation.after.error, "falls", "rises")
    meaning = f"{sentence_case(accuracy.error_name)} {error or 'is unchanged'}."
    if accuracy.metric != "log_loss":
        return metric_card(evaluation, accuracy.metric)._replace(meaning=meaning)
    auc = metric_card(evaluation, "auc")
    return metric_card(evaluation, "accuracy")._replace(meaning=f"AUC {auc.before} → {auc.value}. {meaning}")


def change_card(evaluation: Evaluation) -> Card:
    """The median is of the changes' sizes, so its sign says which ways people move."""
    everyone, change = evaluation.everyone, units_of(evaluation).change
    audit, median = everyone.audit, everyone.median_change
    sign = "" if not median else "±" if audit.raised and audit.lowered else "+" if audit.raised else "−"
    value = sign + change(median, median or audit.largest_change)
    return Card("Median change", value, f"The largest is {change(audit.largest_change)}.")


def losers_card(evaluation: Evaluation) -> Card:
    everyone, units = evaluation.everyone, units_of(evaluation)
    audit, is_cut = everyone.audit, units.higher_is_better
    worse, better = (audit.lowered, audit.raised) if is_cut else (audit.raised, audit.lowered)
    if not worse:
        gains = f"{percent(better)} of people are better off." if better else "Nobody's result changes."
        return Card("Who loses", "Nobody", gains)
    shares = audit.columns["lowered" if is_cut else "raised"].tolist()
    most = shares.index(max(shares))
    largest = units.change(audit.largest_cut if is_cut else audit.largest_raise)
    meaning = (
        f"Of all people, and {percent(shares[most])} of {everyone.short_names[most]}. "
        f"Largest {'cut' if is_cut else 'rise'}: {largest}."
    )
    return Card("Who loses", percent(worse), meaning)


def metric_card(evaluation: Evaluation, metric: str) -> Card:
    before, after = evaluation.before.metrics[metric], evaluation.after.metrics[metric]
    if metric == "accuracy":
        return Card(METRIC_NAMES[metric], f"{after:.1%}", TERMS[metric], f"{before:.1%}")
    if metric == "rms_change":
        value = units_of(evaluation).gap(after, evaluation.sketch(0).metrics[metric])
        return Card(METRIC_NAMES[metric], value, TERMS[metric])
    like = 0.1 if metric in ("r2", "auc") else before
    return Card(METRIC_NAMES[metric], number(after, like), TERMS[metric], number(before, like))


def three_gaps(evaluation: Evaluation) -> list[Card]:
    """What was asked, what was reached, and what other rows show, if any were held out."""
    gap, like = units_of(evaluation).gap, evaluation.calibration.baseline_gap
    cards = [
        Card("Tolerance ε", gap(evaluation.epsilon, like), TERMS["epsilon"]),
        Card("Calibration gap", gap(evaluation.after.calibration_gap, like), TERMS["calibration_gap"]),
    ]
    if evaluation.role == "calibration":
        return [*cards, Card("Gap for new people", "Unknown", "No rows were held out to measure it.")]
    meaning = TERMS["chosen_gap" if evaluation.chosen else "gap"]
    return [*cards, Card(on_rows(evaluation, "gap"), gap(evaluation.gap, evaluation.gap_before), meaning)]


def blindness_cards(blind: Evaluation, usual: Evaluation | None) -> list[Card]:
    """What it costs to do without the group, and what stands in for it."""
    cards = [
        Card(
            "Proxies tell the group",
            f"AUC {blind.proxy_auc:.2f}",
            "0.5 is chance, and 1 is the group itself.",
        ),
        Card("Pairs reordered", percent(blind.reordered), "Of pairs of people in the same group."),
    ]
    if usual is None:
        return cards
    cost, own = (metric_card(one, accuracy_of(one.sample).metric) for one in (usual, blind))
    meaning = f"{cost.label}, at a gap of {gap_card(usual).value}. Without it: {own.value}."
    return [*cards, Card("Using the group instead", cost.value, meaning)]


def change_phrase(before: float, after: float, down: str, up: str, what: str = "") -> str:
    """Such as "narrows the gap by 40%". Empty if there is no change to speak of."""
    if abs(after - before) <= 5e-5 * before:
        return ""
    size = "more than tenfold" if after > 11 * before else f"by {percent(abs(after / before - 1))}"
    return " ".join(filter(None, [down if after < before else up, what, size]))


def _selection_card(everyone: Evaluation) -> Card:
    """The four-fifths rule is about the favourable decision, which for a risk score is not being selected."""
    is_good = everyone.about.higher_is_better
    rates = [everyone.audit.columns[f"selection_rate_{side}"] for side in ("before", "after")]
    before, after = rates if is_good else [1 - rate for rate in rates]
    was, now = (rate.min() / rate.max() if rate.max() else np.nan for rate in (before, after))
    low, high = np.argsort(after, kind="stable")[[0, -1]]
    names, verdict = everyone.short_names, "Meets" if now >= FOUR_FIFTHS else "Under"
    meaning = f"{names[low]} {after[low]:.0%}, {names[high]} {after[high]:.0%}."
    if not np.isnan(now):
        meaning += f" {verdict} four-fifths."
    label = "Selection ratio" if is_good else "Ratio not flagged"
    return Card(label, number(now, 0.1), meaning, number(was, 0.1))
