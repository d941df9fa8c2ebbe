"""Whether a saved rule still keeps the gap on a later batch."""

from dataclasses import asdict, dataclass, replace
from math import isfinite
from typing import Any, Literal

import numpy as np

from fairviz.datasets.dataset import About
from fairviz.errors import InputError, count
from fairviz.evaluation.drift import Drift, drifts
from fairviz.evaluation.intervals import Uncertainty, listed
from fairviz.evaluation.phrases import covered_ranks, level
from fairviz.evaluation.pipeline import evaluate
from fairviz.evaluation.result import Evaluation
from fairviz.inputs.groups import Rows
from fairviz.rules.base import Calibration, Rule, mostly_outside
from fairviz.rules.fitting import FEWEST_ROWS
from fairviz.rules.options import check_confidence, check_not_negative

Verdict = Literal["within", "breached", "cannot tell"]
Against = Literal["tolerance", "max_gap"]

# However noisy the fit, a gap over the tolerance by this share of the calibration gap is not called within.
MOST_EXCUSED = 0.1


@dataclass(frozen=True, eq=False)
class Check:
    """A saved rule, measured on a later batch. Gaps are on the measured scale.

    Attributes
    ----------
    verdict : "within", "breached" or "cannot tell"
    reason : str
        The verdict's grounds, in plain words.
    against : "tolerance" or "max_gap"
    limit : float
        ``max_gap``, or else the rule's tolerance.
    allowance : float
        What is added to the tolerance for the noise of the original fit. A breach needs the whole interval
        above ``limit + allowance``. It is 0 with ``max_gap``.
    evaluation : Evaluation or None
        The rule on the rows that it knows. None with no gap to measure.
    accuracy : Evaluation or None
        The same on those that have an outcome, for its ``metrics``.
    gap, central_gap : float or None
        On these rows: over all ranks, and over ``ranks``.
    gap_interval, ranks : (low, high) or None
        Where the gap of the batch's population lies, and over which ranks.
    drifts, drifted : tuple of Drift
        Every group against its calibration rows, and those that differ beyond noise. The furthest is first.
    rows, unseen_rows, rows_below, rows_above : int
        The batch's rows, those set aside, and those of the rest that are outside the calibration range.
    unseen : tuple of str
        The groups and segments that the rule does not know.
    notes : tuple of str
        Sentences on the rows that are set aside, out of range or too thin to judge.
    """

    rule: Rule
    limit: float
    against: Against
    confidence: float
    rows: int
    unseen_rows: int
    unseen: tuple[str, ...]
    rows_below: int
    rows_above: int
    weightless_rows: int  # among those that the rule knows
    verdict: Verdict = "cannot tell"
    reason: str = ""
    evaluation: Evaluation | None = None
    accuracy: Evaluation | None = None
    central_gap: float | None = None
    gap_interval: tuple[float, float] | None = None
    ranks: tuple[float, float] | None = None
    allowance: float = 0.0
    drifts: tuple[Drift, ...] = ()
    left_out: str = ""
    table_notes: tuple[str, ...] = ()  # from reading the batch

    @property
    def gap(self) -> float | None:
        return None if self.evaluation is None else self.evaluation.gap

    @property
    def drifted(self) -> tuple[Drift, ...]:
        return tuple(drift for drift in self.drifts if drift.beyond_noise)

    @property
    def notes(self) -> tuple[str, ...]:
        notes = list(self.table_notes)
        if self.unseen_rows:
            labels = f": {listed(self.unseen)}" if self.unseen else ""
            notes.append(f"Set aside: {count(self.unseen_rows)} with no label that the rule knows{labels}.")
        if self.weightless_rows:
            notes.append(f"Not measured: {count(self.weightless_rows)} with a weight of zero.")
        if self.rows_below or self.rows_above:
            notes.append(
                f"Outside the range that the rule was fitted on: {count(self.rows_below)} below it, "
                f"and {count(self.rows_above)} above."
            )
        if self.accuracy is not None and self.accuracy is not self.evaluation:
            notes.append(
                f"Accuracy is for the {count(len(self.accuracy.sweep.rows.scores))} with an outcome."
            )
        return (*notes, self.left_out) if self.left_out else tuple(notes)

    def as_json(self) -> dict[str, Any]:
        """The findings, as values that ``json.dumps`` takes. A figure that is not finite is None."""
        found, given = self.evaluation, self.rule.calibration.options.as_given()
        names = (
            *("verdict", "reason", "against", "limit", "allowance", "confidence", "gap", "central_gap"),
            *("gap_interval", "ranks", "rows", "unseen_rows", "unseen", "rows_below", "rows_above", "notes"),
        )
        return _plain(
            {name: getattr(self, name) for name in names}
            | {"norm": given["norm"], "link": given["link"], "gap_before": found and found.gap_before}
            | {"drifts": list(map(asdict, self.drifts))}
            | {name: getattr(self.accuracy, name, None) for name in ("metrics", "metrics_before")}
        )


def check(
    rule: Rule,
    rows: Rows,
    about: About | None = None,
    *,
    max_gap: float | None = None,
    confidence: float = 0.95,
) -> Check:
    """Measure a rule on rows as a file labels them, against ``max_gap`` or else its own tolerance.

    Nothing is refitted. Rows of a group or segment that the rule does not know are counted and set aside.
    An outcome may be NaN.
    """
    source, confidence = rule.calibration, check_confidence(confidence)
    limit = rule.epsilon if max_gap is None else check_not_negative("max_gap", max_gap)
    known, unseen = _known(source, rows)
    scores, n_rows = source.measured(known).scores, len(rows.scores)
    below, above = int((scores < source.span[0]).sum()), int((scores > source.span[1]).sum())
    weightless = 0 if known.weights is None else int((known.weights == 0).sum())
    against: Against = "tolerance" if max_gap is None else "max_gap"
    counted = Check(
        rule, limit, against, confidence, n_rows, n_rows - len(scores), unseen, below, above, weightless
    )

    has_outcome = np.zeros(len(scores), bool) if known.outcomes is None else ~np.isnan(known.outcomes)
    is_complete = has_outcome.all()
    evaluation = _evaluated(rule, known if is_complete else replace(known, outcomes=None), about, confidence)
    if evaluation is None:
        within = "" if source.segment_index is None else f" with {FEWEST_ROWS} rows in one adjusted segment"
        return replace(counted, reason=f"The batch does not have two of the rule's groups{within}.")
    uncertainty = Uncertainty(evaluation.sample, confidence, with_fit=max_gap is None)
    accuracy = evaluation if is_complete else _evaluated(rule, known.take(has_outcome), about, confidence)
    measured = replace(
        counted,
        evaluation=evaluation,
        accuracy=accuracy,
        drifts=drifts(uncertainty),
        left_out=uncertainty.left_out,
    )
    if not uncertainty.compared:
        return replace(measured, reason=_shortage(uncertainty))
    return _judged(measured, uncertainty)


def _known(source: Calibration, rows: Rows) -> tuple[Rows, tuple[str, ...]]:
    """The rows whose labels the rule knows, and the other labels."""
    is_known, unseen = np.ones(len(rows.scores), bool), []
    for index, labelled in ((source.group_index, rows.groups), (source.segment_index, rows.segments)):
        if index is not None and labelled is not None:
            found, names = index.lookup(labelled) >= 0, labelled.names
            unseen += [names[code] for code in np.unique(labelled.codes[~found]) if code >= 0]
            is_known &= found
    return rows if is_known.all() else rows.take(is_known), tuple(unseen)


def _evaluated(rule: Rule, rows: Rows, about: About | None, confidence: float) -> Evaluation | None:
    """None if the rows have no two groups to compare."""
    if np.count_nonzero(np.bincount(rule.calibration.group_index.lookup(rows.groups), rows.weights)) < 2:
        return None
    evaluation = evaluate(rule, rows, about, confidence=confidence)
    sample = evaluation.sample
    try:
        return evaluation if sample.strata else None
    except InputError:  # every segment is too thin
        return None


def _judged(found: Check, uncertainty: Uncertainty) -> Check:
    rule, source = found.rule, found.rule.calibration
    seen, low, high = uncertainty.gap_interval(rule)
    allowance = uncertainty.fit_allowance(rule) if found.against == "tolerance" else 0.0
    found = replace(
        found, central_gap=seen, gap_interval=(low, high), ranks=uncertainty.ranks, allowance=allowance
    )

    limit = "the rule's tolerance" if found.against == "tolerance" else "the limit"
    allowing = ", allowing for the noise of the original fit" if found.against == "tolerance" else ""
    surely = f"With {level(found.confidence)} confidence, the gap over {covered_ranks(found)} is"
    passing = found.limit + min(allowance, MOST_EXCUSED * source.baseline_gap)
    if low > found.limit + allowance:
        return replace(found, verdict="breached", reason=f"{surely} above {limit}{allowing}.")
    if mostly_outside(found.rows_below + found.rows_above, found.rows - found.unseen_rows):
        reason = "Most scores lie outside the range that the rule was fitted on. Check their units."
    elif uncertainty.shortage:
        reason = _shortage(uncertainty)
    elif high <= passing < (found.gap or 0.0):
        reason = f"{surely} within {limit}{allowing}, but over all these rows it is above."
    elif high <= passing:
        return replace(found, verdict="within", reason=f"{surely} within {limit}{allowing}.")
    elif low > found.limit:
        reason = f"The gap is above {limit}, but the noise of the original fit could explain that."
    elif found.against == "tolerance":
        reason = (
            f"There is no sign of a breach, but the gap could lie on either side of {limit}. "
            "That is usual when nothing has changed, since a rule aims at its tolerance."
        )
    else:
        reason = f"The gap could lie on either side of {limit}. More rows would narrow its interval."
    return replace(found, reason=reason)


def _shortage(uncertainty: Uncertainty) -> str:
    return str(uncertainty.shortage).replace("held-out ", "")


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float):
        return float(value) if isfinite(value) else None
    return value
