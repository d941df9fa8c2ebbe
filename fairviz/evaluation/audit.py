"""What a rule does to each group's amounts: means, totals, and who is raised or lowered."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairviz.evaluation.sample import Sample
from fairviz.numerics.curves import Floats
from fairviz.numerics.metrics import CLASSIFYING, selected
from fairviz.rules.base import Rule

# A move under this share of the gap, and of the largest move, is within the solvers' tolerance.
NEGLIGIBLE = 1e-4


@dataclass(frozen=True)
class Audit:
    """Amounts are on the outcome's scale: money and not its log, probabilities and not logits."""

    columns: dict[str, Floats]  # those of ``Evaluation.by_group``, with a value per group
    total_before: float
    total_after: float
    total_raised: float  # the sum of the raises
    total_lowered: float  # and of the cuts, as a positive amount
    raised: float  # the share of people
    lowered: float
    median_change: float  # of the sizes of everyone's changes
    largest_raise: float
    largest_cut: float  # as a positive amount

    @property
    def total_change(self) -> float:
        return self.total_after - self.total_before

    @property
    def relative_total_change(self) -> float:
        """0.02 for 2%. NaN if the total was zero."""
        return self.total_change / abs(self.total_before) if self.total_before else np.nan

    @property
    def largest_change(self) -> float:
        return max(self.largest_raise, self.largest_cut)


def amounts(sample: Sample, scores: Floats, log_money: bool) -> Floats:
    """Scores on the measured scale, as the amounts that they predict."""
    return np.exp(scores) if log_money else sample.predictions(scores)


def real_moves(sample: Sample, adjusted: Floats) -> Floats:
    """Each row's move on the measured scale, cell after cell, with rounding and solver noise as zero."""
    moves, gap = adjusted - sample.scores, sample.calibration.baseline_gap
    sizes = np.abs(moves)
    noise = NEGLIGIBLE * min(gap, sizes.max()) + 1e-9 * gap + 1e-13 * np.abs(sample.scores)
    return np.where(sizes > noise, moves, 0.0)


def audit(sample: Sample, rule: Rule, log_money: bool, threshold: float) -> Audit:
    adjusted = np.concatenate(sample.adjust(rule))
    before, after = (amounts(sample, scores, log_money) for scores in (sample.scores, adjusted))
    moves = real_moves(sample, adjusted)
    changes = np.where(moves == 0, 0.0, after - before)

    columns = {"rows": np.array([len(group) for group in sample.groups], float)}
    if sample.weights is not None:
        columns["weight"] = sample.group_totals
    sides = [
        _side(sample, values, scores, log_money, threshold)
        for values, scores in ((before, sample.scores), (after, adjusted))
    ]
    for name in sides[0]:
        columns[f"{name}_before"], columns[f"{name}_after"] = (side[name] for side in sides)
    raised, lowered = (sample.group_sums(moved) / sample.group_totals for moved in (moves > 0, moves < 0))
    columns |= {"raised": raised, "lowered": lowered}
    if sample.outcomes is not None:
        columns["mean_outcome"] = sample.group_sums(_outcomes(sample, log_money)) / sample.group_totals
    return Audit(
        columns,
        float(columns["total_before"].sum()),
        float(columns["total_after"].sum()),
        float(sample.cell_sums(np.maximum(changes, 0)).sum()),
        float(sample.cell_sums(np.maximum(-changes, 0)).sum()),
        float(sample.shares @ raised),
        float(sample.shares @ lowered),
        float(np.quantile(np.abs(changes), 0.5, weights=sample.weights, method="inverted_cdf")),
        max(float(changes.max()), 0.0),
        max(float(-changes.min()), 0.0),
    )


def group_frame(sample: Sample, found: Audit) -> pd.DataFrame:
    labels = sample.calibration.group_index.labels
    index = label_index([labels[code] for code in sample.present], "group")
    return pd.DataFrame(found.columns, index).round({"rows": 0}).astype({"rows": int})


def label_index(labels: list, name: str) -> pd.Index:
    """Crossed labels give a level for each column, unless a pooled group stands among them."""
    if all(isinstance(label, tuple) for label in labels):
        return pd.MultiIndex.from_tuples(labels)
    return pd.Index(labels, name=name, tupleize_cols=False)


def _side(
    sample: Sample, values: Floats, scores: Floats, log_money: bool, threshold: float
) -> dict[str, Floats]:
    """Each group's figures, for the amounts before or after."""
    sums, people = sample.group_sums, sample.group_totals
    totals = sums(values)
    found = {"mean": totals / people, "mean_ratio": _over_highest(totals / people), "total": totals}
    # Ranks or points are not on the outcome's scale, and a row's share of an AUC says nothing about it.
    if sample.outcomes is not None and sample.scale != "ranking":
        outcomes = _outcomes(sample, log_money)
        found["outcome_ratio"] = _ratio(sums(outcomes), totals)
        found["rmse"] = np.sqrt(sums((values - outcomes) ** 2) / people)
        if sample.error in ("log_loss", "deviance"):
            found[sample.error] = sums(np.concatenate(sample.row_errors([scores]))) / people
    if sample.scale in CLASSIFYING:
        chosen = selected(values, threshold)
        found["selection_rate"] = sums(chosen) / people
        found["selection_ratio"] = _over_highest(found["selection_rate"])
        if (events := sample.outcomes) is not None:
            found["true_positive_rate"] = _ratio(sums(chosen * events), sums(events))
            found["false_positive_rate"] = _ratio(sums(chosen * (1 - events)), sums(1 - events))
    return found


def _outcomes(sample: Sample, log_money: bool) -> Floats:
    assert sample.outcomes is not None
    return np.exp(sample.outcomes) if log_money else sample.outcomes


def _over_highest(values: Floats) -> Floats:
    """A ratio means nothing among values of both signs."""
    return _ratio(values, np.full(len(values), values.max() if values.min() >= 0 else 0.0))


def _ratio(parts: Floats, wholes: Floats) -> Floats:
    return np.divide(parts, wholes, out=np.full(len(parts), np.nan), where=wholes != 0)
