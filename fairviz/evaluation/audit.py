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
    largest_score = max(-sample.calibration.span[0], sample.calibration.span[1])
    moves[sizes <= NEGLIGIBLE * min(gap, sizes.max()) + 1e-9 * gap + 1e-14 * largest_score] = 0.0
    return moves


class Auditor:
    """Audits any rule of one calibration. What does not depend on the rule is worked out once."""

    def __init__(self, sample: Sample, log_money: bool, threshold: float) -> None:
        self.sample, self.log_money, self.threshold = sample, log_money, threshold
        self._outcomes = (
            np.exp(sample.outcomes) if log_money and sample.outcomes is not None else sample.outcomes
        )
        self._outcome_totals = None if self._outcomes is None else sample.group_sums(self._outcomes)
        self._amounts = amounts(sample, sample.scores, log_money)
        self._before = self._figures(self._amounts, sample.scores)

    def __call__(self, rule: Rule) -> Audit:
        sample, people = self.sample, self.sample.group_totals
        adjusted = np.concatenate(sample.adjust(rule))
        after, moves = amounts(sample, adjusted, self.log_money), real_moves(sample, adjusted)
        changes = moves if after is adjusted else np.where(moves == 0, 0.0, after - self._amounts)
        columns = {"rows": np.array([len(group) for group in sample.groups], float)}
        if sample.weights is not None:
            columns["weight"] = people
        for name, values in self._figures(after, adjusted).items():
            columns[f"{name}_before"], columns[f"{name}_after"] = self._before[name], values
        raised, lowered = (sample.group_sums(moved) / people for moved in (moves > 0, moves < 0))
        columns |= {"raised": raised, "lowered": lowered}
        if self._outcome_totals is not None:
            columns["mean_outcome"] = self._outcome_totals / people
        sizes = np.abs(changes)
        net, gross = (float(sample.cell_sums(values).sum()) for values in (changes, sizes))
        return Audit(
            columns,
            float(columns["total_before"].sum()),
            float(columns["total_after"].sum()),
            (gross + net) / 2,
            (gross - net) / 2,
            float(sample.shares @ raised),
            float(sample.shares @ lowered),
            _median(sizes, sample.weights),
            max(float(changes.max()), 0.0),
            max(float(-changes.min()), 0.0),
        )

    def _figures(self, values: Floats, scores: Floats) -> dict[str, Floats]:
        """Each group's, for the amounts before or after."""
        sample, outcomes, events = self.sample, self._outcomes, self._outcome_totals
        sums, people = sample.group_sums, sample.group_totals
        totals = sums(values)
        found = {"mean": totals / people, "mean_ratio": _over_highest(totals / people), "total": totals}
        # Ranks or points are not on the outcome's scale, and a row's share of an AUC says nothing about it.
        if outcomes is not None and events is not None and sample.scale != "ranking":
            found["outcome_ratio"] = _ratio(events, totals)
            found["rmse"] = np.sqrt(sums(np.square(values - outcomes)) / people)
            if sample.error in ("log_loss", "deviance"):
                found[sample.error] = sums(sample.errors_of(scores, outcomes, sample.weights)) / people
        if sample.scale in CLASSIFYING:
            chosen = selected(values, self.threshold)
            n_chosen = sums(chosen)
            found |= {
                "selection_rate": n_chosen / people,
                "selection_ratio": _over_highest(n_chosen / people),
            }
            if outcomes is not None and events is not None:
                hits = sums(chosen * outcomes)
                found["true_positive_rate"] = _ratio(hits, events)
                found["false_positive_rate"] = _ratio(n_chosen - hits, people - events)
        return found


def group_frame(sample: Sample, found: Audit) -> pd.DataFrame:
    labels = sample.calibration.group_index.labels
    index = label_index([labels[code] for code in sample.present], "group")
    return pd.DataFrame(found.columns, index).round({"rows": 0}).astype({"rows": int})


def label_index(labels: list, name: str) -> pd.Index:
    """Crossed labels give a level for each column, unless a pooled group stands among them."""
    if all(isinstance(label, tuple) for label in labels):
        return pd.MultiIndex.from_tuples(labels)
    return pd.Index(labels, name=name, tupleize_cols=False)


def _median(sizes: Floats, weights: Floats | None) -> float:
    """The least size that half of the people do not exceed."""
    if weights is None:
        return float(np.partition(sizes, middle := (len(sizes) - 1) // 2)[middle])
    return float(np.quantile(sizes, 0.5, weights=weights, method="inverted_cdf"))


def _over_highest(values: Floats) -> Floats:
    """A ratio means nothing among values of both signs."""
    return _ratio(values, np.full(len(values), values.max() if values.min() >= 0 else 0.0))


def _ratio(parts: Floats, wholes: Floats) -> Floats:
    return np.divide(parts, wholes, out=np.full(len(parts), np.nan), where=wholes != 0)
