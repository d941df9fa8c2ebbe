"""An evaluation in plain sentences."""

import numpy as np

from fairviz.evaluation.phrases import covered_ranks, level
from fairviz.evaluation.result import Evaluation
from fairviz.inputs.groups import abridged
from fairviz.numerics.metrics import CLASSIFYING
from fairviz.plotting.accuracy import accuracy_of
from fairviz.plotting.cards import change_phrase, total_card
from fairviz.plotting.formats import percent, share_of_total, tau_text
from fairviz.plotting.glossary import PROXY_WARNING
from fairviz.plotting.units import SHARE, Quantity, units_for, units_of
from fairviz.plotting.wording import (
    all_rows,
    is_blind,
    is_within_segments,
    measured_rows,
    norm_name,
    selected,
)
from fairviz.rules.declared import DECLARED
from fairviz.rules.options import default_loss

HALF_THE_GAP = 0.5
_SQUEEZED = 0.6  # of the spread. Evening out groups of different spreads keeps nearly all of it


def trade_sentence(evaluation: Evaluation) -> str:
    """What the setting buys, and what it costs."""
    units, raw, now = units_of(evaluation), evaluation.before, evaluation.after
    if now.metrics["rms_change"] == 0:
        return f"This setting changes no prediction, so the gap between groups stays at {units.gap(raw.gap)}."
    was, left = units.gap(raw.gap), units.gap(now.gap, raw.gap)
    buys = f"{'narrows' if now.gap < raw.gap else 'widens'} the gap between groups from {was} to {left}"
    if was == left:
        buys = f"leaves the gap between groups at {was}"
    if evaluation.sample.has_outcomes:
        error = f"the {accuracy_of(evaluation.sample).error_name}"
        costs = change_phrase(raw.error, now.error, "lowers", "raises", error) or f"leaves {error} as it was"
    else:
        costs = f"changes no prediction there by more than {units.change(evaluation.audit.largest_change)}"
    return f"On the {measured_rows(evaluation)}, this setting {buys} and {costs}."


def verdict_sentence(evaluation: Evaluation, limit: float | None = None) -> str:
    """Whether the gap is under ``limit`` or, without one, which limits it would pass."""
    gap, like, found = units_of(evaluation).gap, evaluation.gap_before, evaluation.ceiling
    if found is None:
        seen = "" if limit is None else f"{'Yes' if evaluation.gap <= limit else 'No'} on these rows. "
        question = "Do we pass?" if limit is None else f"Do we pass a limit of {gap.as_typed(limit)}?"
        return f"{question} {seen}For new people, there is no telling. {evaluation.sweep.shortage}"
    ceiling, sure = gap(gap.rounded_up(found.gap_ceiling, like), like), level(evaluation.sweep.confidence)
    seen = f"over {covered_ranks(evaluation)}, where these rows show {gap(found.central_gap, like)}"
    # With a small group the covered ranks are few, and most of the gap can lie outside them.
    beyond = (
        f" Over all ranks they show {gap(evaluation.gap, like)}."
        if evaluation.gap > found.gap_ceiling
        else ""
    )
    if limit is None:
        answer = "Only in the middle" if beyond else "Yes"
        return f"Do we pass? {answer}, if the limit is {ceiling} or more: {sure} sure {seen}.{beyond}"
    question = f"Do we pass a limit of {gap.as_typed(limit)}?"
    if found.gap_ceiling <= limit < evaluation.gap:
        return f"{question} Only in the middle: {sure} sure {seen}.{beyond}"
    if found.gap_ceiling <= limit:
        return f"{question} Yes: {sure} sure {seen}."
    if (interval := evaluation.gap_interval) and interval[0] > limit:
        return f"{question} No: {sure} sure {seen}."
    return f"{question} Too close to call: the gap may reach {ceiling} {seen}."


def cost_sentence(evaluation: Evaluation) -> str:
    audit, units, total = evaluation.everyone.audit, units_of(evaluation), total_card(evaluation)
    if not (audit.raised or audit.lowered):
        return "Nobody's result changes."
    if evaluation.sample.scale in CLASSIFYING:
        overall = f"the share {selected(evaluation)} goes from {total.before} to {total.value}"
    else:
        overall = f"the total changes by {total.value}"
        if audit.columns["mean_before"].min() > 0:
            overall += f" ({share_of_total(audit.relative_total_change)})"
    middle = evaluation.everyone.median_change
    median = f"The median size of a change is {units.change(middle)}" if middle else "Most are unchanged"
    return (
        f"Over {all_rows(evaluation)}, {overall}: {percent(audit.raised)} of people are raised and "
        f"{percent(audit.lowered)} lowered. {median}, "
        f"and the largest change is {units.change(audit.largest_change)}."
    )


def setting_sentence(evaluation: Evaluation) -> str:
    epsilon = units_of(evaluation).gap(evaluation.epsilon)
    return f"The setting is {norm_name(evaluation)} at τ = {tau_text(evaluation.tau)}, or ε = {epsilon}."


def binding_sentence(evaluation: Evaluation) -> str:
    names = evaluation.short_names
    pairs = [(names[k], names[m]) for k, m in evaluation.binding_pairs]
    if not pairs:
        return "Every pair of groups is already within the tolerance."
    named = "; ".join(" and ".join(pair) for pair in pairs[:3]) + ("; and others" if len(pairs) > 3 else "")
    some = "One pair of groups sits" if len(pairs) == 1 else f"{len(pairs):,} pairs of groups sit"
    return f"{some} right at the tolerance: {named}."


def reach_sentence(evaluation: Evaluation) -> str:
    """Why the tightest tolerances cannot be met. Empty if they can."""
    source = evaluation.calibration
    if not source.least_epsilon:
        return ""
    why = f"no change may exceed {caps}" if (caps := _caps(evaluation)) else "the limits forbid it"
    if is_blind(evaluation):
        why = "the proxies tell too little"
    least = units_of(evaluation).gap(source.least_epsilon, source.baseline_gap)
    where = f" in “{abridged([name])[0]}”" if (name := source.hardest_segment) else ""
    return f"A tolerance under {least} is out of reach{where}: {why}."


def squeeze_sentence(evaluation: Evaluation, subject: str = "This setting") -> str:
    """Any gap closes if everyone gets the same result, and a ranking's accuracy does not show that."""
    before, after = (
        evaluation.sample.shares @ curves.std(axis=1)
        for curves in (evaluation.curves_before, evaluation.curves)
    )
    if after >= _SQUEEZED * before or not np.ptp(evaluation.curves_before, axis=1).any():
        return ""
    is_coarse = (np.diff(evaluation.curves_before) == 0).mean() > 0.5
    return (
        f"{subject} squeezes everyone's results together: their spread within groups falls by "
        f"{percent(1 - after / before)}."
        + " That is the price of a small gap when many people share a score."
        * bool(is_coarse)
    )


def rows_sentence(evaluation: Evaluation) -> str:
    """Which rows each kind of figure comes from."""
    sweep = evaluation.sweep
    found = f"Gaps, curves and accuracy are measured on the {measured_rows(evaluation)}."
    if sweep.of_everyone is not sweep:
        found += f" Averages, totals and who loses cover {all_rows(evaluation)}."
    return found if sweep.shortage else f"{found} {sweep.uncertainty.left_out}".strip()


def caveats(evaluation: Evaluation) -> list[str]:
    """What a reader must know before trusting any of the numbers."""
    found = []
    if evaluation.sample.rows.weights is not None:
        column = evaluation.about.weighted_by
        found.append(f"Every figure is weighted{f' by {column}' if column else ''}.")
    if evaluation.role == "calibration":
        found.append("No rows were held out, so the gap and accuracy for new people cannot be measured.")
    if evaluation.role == "choosing":
        found.append("The measured rows chose this tolerance, so they are no longer an untouched test of it.")
    if is_blind(evaluation):
        found.append(PROXY_WARNING)
        if evaluation.about.uses_group:
            found.append("The base model itself uses the group, so its decisions are not blind to it.")
        if evaluation.calibration.least_tau > HALF_THE_GAP:
            found.append("The features tell too little about the group for the gap to close.")
    return found


def method_words(evaluation: Evaluation) -> str:
    """The options that make the rule other than the usual one, apart from the norm and the tolerance."""
    options, units = evaluation.options, units_for(evaluation.about, evaluation.options.link)

    def chosen(name: str) -> str:
        return DECLARED[name].choices[getattr(options, name)]

    is_usual_loss = options.loss == default_loss(options.kind, options.link, options.cost)
    parts = [f"{chosen('loss')} loss"] * (not is_usual_loss)
    parts += [
        chosen(name).lower() for name in ("cost", "ties") if getattr(options, name) != DECLARED[name].default
    ]
    parts += ["within segments"] * is_within_segments(evaluation)
    parts += ["without using the group"] * is_blind(evaluation)
    parts += [chosen("direction").lower()] * (options.direction != "both")
    if caps := _caps(evaluation):
        parts.append(f"no change over {caps}")
    for side, bound in zip(("least", "most"), options.bounds, strict=True):
        if np.isfinite(bound):
            parts.append(f"results of at {side} {units.score.as_typed(bound)}")
    return "; ".join(parts)


def _caps(evaluation: Evaluation) -> str:
    options, units = evaluation.options, units_of(evaluation)
    # A cap is on the scores as given, which for logits and logs of counts are not the reader's amounts.
    change = Quantity() if evaluation.about.kind in ("logit", "log_mean") else units.change
    caps = ((change, options.max_change), (SHARE, options.max_relative_change))
    return " or ".join(quantity.as_typed(cap) for quantity, cap in caps if cap is not None)
