"""What ``fit`` and ``check`` print. It is ASCII apart from the user's labels, for any console."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from fairviz.errors import count
from fairviz.evaluation.result import Evaluation
from fairviz.inputs.groups import group_name
from fairviz.plotting.accuracy import accuracy_of
from fairviz.plotting.units import units_of
from fairviz.rules.json_format import rule_digest

if TYPE_CHECKING:
    from fairviz.evaluation.monitoring import Check

MOST_LISTED = 10
_LINKED_SCALES = {"log": "logs of the scores", "logit": "log-odds", "sigmoid": "probabilities"}


def fit_lines(fit: Evaluation) -> list[str]:
    """Every figure is measured on the rows, as ``apply`` would return them."""
    rule, options, about = fit.rule, fit.options, fit.about
    sizes = ", ".join(
        f"{name} ({len(own):,})" for name, own in zip(fit.names, fit.sample.groups, strict=True)
    )
    norm = f"Norm: W{options.norm:g}".replace("inf", "-infinity")
    pairs = fit.by_pair.sort_values("gap_before", ascending=False).itertuples()
    assert about.account is not None
    return [
        f"Fitted on {count(len(fit.sample.scores))} in {len(fit.names)} groups: {sizes}",
        f"The file has {about.account.sentence}",
        f"Weighted by {about.weighted_by!r}." if about.weighted_by else "Not weighted.",
        f"{norm}, between {_LINKED_SCALES[options.link]}" if options.link != "identity" else norm,
        f"Tolerance (epsilon): {_gap(fit, rule.epsilon)}"
        + ("" if rule.tau is None else f" (tau {rule.tau:g})"),
        *[f"  The smallest in reach is tau {fit.calibration.least_tau:.3g}."]
        * bool(fit.calibration.least_tau),
        f"Calibration gap: {_gap(fit, fit.gap_before)} before, {_gap(fit, fit.gap)} after"
        + ", in the widest segment" * bool(fit.calibration.segment_index),
        *_listed(
            [f"{p.first} and {p.second}: {_change(p.gap_before, p.gap)}" for p in pairs], "narrower pair"
        ),
        *_segments(fit),
        *_amounts(fit.everyone),
        *_blindness(fit),
        *_accuracy(fit),
        "Held-out gap: not measured, since every row was used to fit. `fairviz report` measures it.",
    ]


def check_lines(found: "Check") -> list[str]:
    result, rule = found.evaluation, found.rule
    limit = "Tolerance" if found.against == "tolerance" else "Limit"
    lines = [
        f"Verdict: {found.verdict}. {found.reason}",
        f"Rule: {rule_digest(rule)}" + f" ({rule.note})" * bool(rule.note),
        f"Rows: {found.rows - found.unseen_rows:,} measured, {found.unseen_rows:,} unseen, "
        f"{found.rows_below + found.rows_above:,} outside the calibration range",
    ]
    if result is None:
        return lines
    allowance = f", and {found.allowance:.6g} more for the noise of the original fit" * bool(found.allowance)
    lines += [
        f"Weighted by {result.about.weighted_by!r}." if result.about.weighted_by else "Not weighted.",
        f"{limit}: {_gap(result, found.limit)}{allowance}",
        f"Gap: {_gap(result, result.gap_before)} before, {_gap(result, result.gap)} after",
    ]
    if found.gap_interval and found.ranks:
        (low, high), (first, last) = found.gap_interval, found.ranks
        lines.append(
            f"  Over ranks {100 * first:g}% to {100 * last:g}%: {found.central_gap:.6g}, with a "
            f"{100 * found.confidence:g}% interval of {low:.6g} to {high:.6g}"
        )
    drifted = [
        f"{drift.group}{f' in {drift.segment}' * bool(drift.segment)}: mean shift {drift.shift:+.4g}, "
        f"distance {drift.distance:.4g}"
        for drift in found.drifted
    ]
    if found.drifts:
        lines += [
            f"Drifted since the fit:{' no group, beyond noise' * (not drifted)}",
            *_listed(drifted, "other"),
        ]
    return [*lines, *_segments(result), *(_accuracy(found.accuracy) if found.accuracy else ())]


def _segments(result: Evaluation) -> Iterator[str]:
    if result.sweep.rows.segments is None:
        return
    table, is_held = result.by_segment, result.calibration.segment_index is not None
    compared = table.dropna(subset="gap_after").sort_values("gap_after", ascending=False)
    yield f"Gap in each of {count(len(table), 'segment')}{'' if is_held else ' (shown, not held)'}:"
    yield from _listed(
        [
            f"{group_name(row.Index)}: {_change(row.gap_before, row.gap_after)}"
            for row in compared.itertuples()
        ],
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
        yield f"Gap with segments ignored: {_change(before, result.overall_gap)}"


def _amounts(result: Evaluation) -> Iterator[str]:
    audit, groups = result.audit, result.by_group.itertuples()
    yield "Mean by group:"
    yield from _listed(
        [
            f"{name}: {_amount(row.mean_before)} before, {_amount(row.mean_after)} after; "
            f"{row.raised:.1%} raised, {row.lowered:.1%} lowered"
            for name, row in zip(result.names, groups, strict=True)
        ],
        "other group",
    )
    share = "" if np.isnan(audit.relative_total_change) else f" ({audit.relative_total_change:+z.2%})"
    yield f"Total: {_amount(audit.total_before)} before, {_amount(audit.total_after)} after{share}"
    yield (
        f"Change per row: median {_amount(audit.median_change)}, "
        f"largest raise {_amount(audit.largest_raise)}, largest cut {_amount(audit.largest_cut)}"
    )


def _blindness(result: Evaluation) -> Iterator[str]:
    if not result.calibration.keeps_order:
        yield "The rule is blind to the group, but acts through proxies, which may be just as unlawful."
        yield f"  The probabilities predict the group with an AUC of {result.proxy_auc:.3f}."
        yield f"  Within groups, {result.reordered:.1%} of pairs of people change order."


def _accuracy(result: Evaluation) -> Iterator[str]:
    if result.sample.has_outcomes:
        accuracy = accuracy_of(result.sample)
        values = (metrics[accuracy.metric] for metrics in (result.metrics_before, result.metrics))
        yield f"{accuracy.label.replace('²', '-squared')} on these rows: {_change(*values)}"


def _listed(lines: Sequence[str], noun: str) -> list[str]:
    rest = [f"and {count(len(lines) - MOST_LISTED, noun)}"] if len(lines) > MOST_LISTED else []
    return [f"  {line}" for line in (*lines[:MOST_LISTED], *rest)]


def _gap(result: Evaluation, gap: float) -> str:
    units = units_of(result)
    return f"{gap:.6g}" + (f" ({units.gap.shown(gap):.3g}%)" if units.is_logarithmic else "")


def _change(before: float, after: float) -> str:
    return f"{before:.6g} before, {after:.6g} after"


def _amount(value: float) -> str:
    return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:z,.6g}"
