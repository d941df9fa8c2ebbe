"""A saved rule's check on a later batch, in words and as a page."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from fairviz.evaluation.monitoring import Check
from fairviz.evaluation.phrases import covered_ranks, level
from fairviz.plotting.audit_table import audit_table
from fairviz.plotting.cards import Card, accuracy_card
from fairviz.plotting.figures import chart_of
from fairviz.plotting.live.scene import still
from fairviz.plotting.sentences import caveats
from fairviz.plotting.units import Quantity, units_of
from fairviz.plotting.wording import norm_name
from fairviz.reports.html_page import render
from fairviz.rules.json_format import rule_digest

MOST_DRIFTS = 20


@dataclass(frozen=True)
class CheckSummary:
    headline: str
    cards: list[Card]
    tables: dict[str, pd.DataFrame]  # of text, by title
    notes: list[str]


def check_summary(check: Check) -> CheckSummary:
    headline, evaluation = f"{check.verdict.capitalize()}. {check.reason}", check.evaluation
    if evaluation is None:
        return CheckSummary(headline, [], {}, list(check.notes))
    gap = units_of(evaluation).gap
    like = max(check.limit, check.central_gap or 0)
    allowance = (
        f" Up to {gap(check.limit + check.allowance, like)} is put down to the noise of the original fit."
    )
    source = "The rule's tolerance." if check.against == "tolerance" else "As asked for."
    cards = [Card("Limit", gap(check.limit, like), source + allowance * bool(check.allowance))]
    if check.gap_interval and check.central_gap is not None and check.gap is not None:
        meaning = (
            f"{norm_name(evaluation)}, over {covered_ranks(check)}. Over all ranks, {gap(check.gap, like)}."
        )
        cards += [
            Card("Gap in this batch", gap(check.central_gap, like), meaning),
            Card(
                f"{level(check.confidence)} interval",
                " to ".join(gap(end, like) for end in check.gap_interval),
                "For people like these, over the same ranks.",
            ),
        ]
    elif evaluation.sample.strata:
        cards.append(
            Card(
                "Gap in this batch", gap(evaluation.gap, like), f"{norm_name(evaluation)}, with no interval."
            )
        )
    if check.accuracy is not None:
        cards.append(accuracy_card(check.accuracy))
    tables = {"Audit by group": audit_table(evaluation).frame()}
    if check.drifts:
        tables = {
            "Each group against the rows that the rule was fitted on": _drift_table(check, gap),
            **tables,
        }
    return CheckSummary(headline, cards, tables, [*check.notes, *caveats(evaluation)])


def check_html(check: Check) -> str:
    evaluation = check.evaluation
    charts = [] if evaluation is None else [chart_of(evaluation, name) for name in ("difference", "curves")]
    return render(
        "check.html",
        title="Check of a saved rule" + (f": {evaluation.about.title}" if evaluation else ""),
        today=date.today().isoformat(),
        summary=check_summary(check),
        charts=still(charts) if charts else None,
        rows=check.rows,
        digest=rule_digest(check.rule),
        note=check.rule.note,
    )


def _drift_table(check: Check, gap: Quantity) -> pd.DataFrame:
    like = max(drift.distance for drift in check.drifts)
    rows = [
        {
            "Group": drift.group,
            **({} if drift.segment is None else {"Segment": drift.segment}),
            "Rows": f"{drift.rows:,}",
            "Average shift": gap(drift.shift, like, signed=True),
            "Distance": gap(drift.distance, like),
            "Drifted": "Yes" if drift.beyond_noise else "Within noise",
        }
        for drift in check.drifts[:MOST_DRIFTS]
    ]
    return pd.DataFrame(rows)
