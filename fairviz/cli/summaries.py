"""What ``fit`` and ``check`` print. It is ASCII apart from the user's labels and unit, for any console."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from fairviz.errors import count
from fairviz.evaluation.phrases import covered_ranks, level
from fairviz.evaluation.result import Evaluation
from fairviz.inputs.groups import group_name
from fairviz.plotting.accuracy import accuracy_of
from fairviz.plotting.formats import MISSING
from fairviz.plotting.sentences import squeeze_sentence
from fairviz.plotting.units import Quantity, units_of
from fairviz.rules.json_format import rule_digest

if TYPE_CHECKING:
    from fairviz.evaluation.monitoring import Check

MOST_LISTED = 10
_ASCII = str.maketrans({"−": "-", "∞": "inf", MISSING: "n/a"})
_LINKED_SCALES = {"log": "logs of the scores", "logit": "log-odds", "sigmoid": "probabilities"}


def fit_lines(fit: Evaluation) -> list[str]:
    """Every figure is measured on the rows, as ``apply`` would return them."""
    rule, options, about, gap = fit.rule, fit.options, fit.about, units_of(fit).gap
    sizes = ", ".join(
        f"{name} ({len(own):,})" for name, own in zip(fit.names, fit.sample.groups, strict=True)
    )
    norm = f"Norm: W{options.norm:g}".replace("inf", "-infinity")
    pairs = fit.by_pair.sort_values("gap_before", ascending=False)
    by_pair = (f"{p.first} and {p.second}: {_change(gap, p.gap_before, p.gap)}" for p in pairs.itertuples())
    assert about.account is not None
    return [
        f"Fitted on {count(len(fit.sample.scores))} in {len(fit.names)} groups: {sizes}",
        *[f"The file has {about.account.sentence}"] * bool(about.account.left_out),
        _weighting(fit),
        f"{norm}, between {_LINKED_SCALES[options.link]}" if options.link != "identity" else norm,
        f"Tolerance (epsilon): {_spelt(gap, rule.epsilon)}"
        + f", or {rule.epsilon:.6g} on that scale" * (options.link in ("log", "logit"))
        + ("" if rule.tau is None else f" (tau {rule.tau:g})"),
        *[f"  The smallest in reach is tau {fit.calibration.least_tau:.3g}."]
        * bool(fit.calibration.least_tau),
        f"Calibration gap: {_change(gap, fit.gap_before, fit.gap)}"
        + ", in the widest segment" * bool(fit.calibration.segment_index),
        *(_listed(by_pair, len(pairs), "narrower pair") if len(pairs) > 1 else ()),
        *_segments(fit),
        *_amounts(fit.everyone),
        *filter(None, [squeeze_sentence(fit)]),
        *_blindness(fit),
        *_accuracy(fit),
        "Held-out gap: not measured, since every row was used to fit. `fairviz report` measures it.",
    ]


def check_lines(found: "Check") -> list[str]:
    result, rule = found.evaluation, found.rule
    limit = "Tolerance" if found.against == "tolerance" else "Limit"
    measured = found.rows - found.unseen_rows - found.weightless_rows
    lines = [
        f"Verdict: {found.verdict}. {found.reason}",
        f"Rule: {rule_digest(rule)}" + f" ({rule.note})" * bool(rule.note),
        f"Rows: {measured:,} measured, {found.unseen_rows:,} unseen, "
        f"{found.rows_below + found.rows_above:,} outside the calibration range",
    ]
    if result is None:
        return lines
    gap, most = units_of(result).gap, found.limit + found.allowance
    allowance = f", or {_spelt(gap, most)} allowing for the noise of the original fit" * bool(found.allowance)
    lines += [
        _weighting(result),
        f"{limit}: {_spelt(gap, found.limit)}{allowance}",
        f"Gap: {_change(gap, result.gap_before, result.gap)}"
        + ", in the widest segment" * bool(result.calibration.segment_index),
    ]
    if found.gap_interval and found.central_gap is not None:
        seen, low, high = (_spelt(gap, one) for one in (found.central_gap, *found.gap_interval))
        sure = level(found.confidence)
        lines.append(f"  Over {covered_ranks(found)}: {seen}, with a {sure} interval of {low} to {high}")
    drifted = [
        f"{drift.group}{f' in {drift.segment}' * bool(drift.segment)}: "
        f"mean shift {_spelt(gap, drift.shift, signed=True)}, distance {_spelt(gap, drift.distance)}"
        for drift in found.drifted
    ]
    if found.drifts:
        lines += [
            f"Drifted since the fit:{' no group, beyond noise' * (not drifted)}",
            *_listed(drifted, len(drifted), "other"),
        ]
    return [*lines, *_segments(result), *(_accuracy(found.accuracy) if found.accuracy else ())]


def _weighting(result: Evaluation) -> str:
    return f"Weighted by {result.about.weighted_by!r}." if result.about.weighted_by else "Not weighted."


def _segments(result: Evaluation) -> Iterator[str]:
    if result.sweep.rows.segments is None:
        return
    table, is_held = result.by_segment, result.calibration.segment_index is not None
    compared, gap = table.dropna(subset="gap_after"), units_of(result).gap
    # Many segments end right at the tolerance, where rounding error must not set their order.
    rounded = compared.gap_after.map("{:.3g}".format).astype(float)
    compared = compared.iloc[np.lexsort([-compared.gap_before, -rounded])]
    yield f"Gap in each of {count(len(table), 'segment')}{'' if is_held else ' (shown, not held)'}:"
    yield from _listed(
        (
            f"{group_name(row.Index)}: {_change(gap, row.gap_before, row.gap_after)}"
            for row in compared.itertuples()
        ),
        len(compared),
        "narrower segment",
    )
    if widened := int((compared.gap_after > 1.01 * compared.gap_before).sum()):
        yield f"  The gap widened in {count(widened, 'segment')}."
    thin, fate = (
        (table.rows_left_alone, "left unchanged") if is_held else (table.rows_not_compared, "not compared")
    )
    if thin.any():
        yield f"  Too thin: {count(thin.sum())} in {count((thin > 0).sum(), 'segment')}, {fate}"
    if is_held:
        before = result.sample.overall_gaps(None).max()
        yield f"Gap with segments ignored: {_change(gap, before, result.overall_gap)}"


def _amounts(result: Evaluation) -> Iterator[str]:
    audit, groups, units = result.audit, result.by_group.itertuples(), units_of(result)
    yield "Mean by group:"
    yield from _listed(
        (
            f"{name}: {_change(units.amount, row.mean_before, row.mean_after)}; "
            f"{row.raised:.1%} raised, {row.lowered:.1%} lowered"
            for name, row in zip(result.names, groups, strict=True)
        ),
        len(result.names),
        "other group",
    )
    share = "" if np.isnan(audit.relative_total_change) else f" ({audit.relative_total_change:+z.2%})"
    total = replace(units.total, abridged=max(abs(audit.total_before), abs(audit.total_after)) >= 1e9)
    change = _spelt(total, audit.total_change, audit.total_raised or None, signed=True)
    yield f"Total: {_change(total, audit.total_before, audit.total_after)}, a change of {change}{share}"
    changes = (result.median_change, audit.largest_raise, audit.largest_cut)
    median, rise, cut = (_spelt(units.change, change) for change in changes)
    yield f"Change per row: median {median}, largest raise {rise}, largest cut {cut}"


def _blindness(result: Evaluation) -> Iterator[str]:
    if not result.calibration.keeps_order:
        yield "The rule is blind to the group, but acts through proxies, which may be just as unlawful."
        yield f"  The probabilities predict the group with an AUC of {result.proxy_auc:.3f}."
        yield f"  Within groups, {result.reordered:.1%} of pairs of people change order."


def _accuracy(result: Evaluation) -> Iterator[str]:
    if result.sample.has_outcomes:
        accuracy = accuracy_of(result.sample)
        values = (metrics[accuracy.metric] for metrics in (result.metrics_before, result.metrics))
        yield f"{accuracy.label.replace('²', '-squared')} on these rows: {_change(Quantity(), *values)}"


def _listed(lines: Iterable[str], total: int, noun: str) -> list[str]:
    rest = [f"and {count(total - MOST_LISTED, noun)}"] if total > MOST_LISTED else []
    return [f"  {line}" for line in (*islice(lines, MOST_LISTED), *rest)]


def _spelt(quantity: Quantity, value: float, like: float | None = None, signed: bool = False) -> str:
    digits = 3 if quantity.is_money and not quantity.abridged else 4  # whole dollars, or whole cents
    return replace(quantity, digits=digits)(value, like, signed).translate(_ASCII)


def _change(quantity: Quantity, before: float, after: float) -> str:
    return f"{_spelt(quantity, before)} before, {_spelt(quantity, after, before or None)} after"
