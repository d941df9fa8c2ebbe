"""What a rule does to each group's amounts: means, totals, and who is raised or lowered."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fairviz.evaluation.cell_rows import CellRows
from fairviz.evaluation.sample import Sample
from fairviz.numerics.curves import Floats, Indices
from fairviz.numerics.metrics import CLASSIFYING, selected
from fairviz.numerics.run_sums import blocks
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


def real_moves(cells: CellRows, adjusted: Floats) -> Callable[[slice | Indices], Floats]:
    """For any of the rows, their moves on the measured scale, with rounding and solver noise as zero."""
    scores, source = cells.scores, cells.calibration
    largest = max(np.abs(adjusted[rows] - scores[rows]).max() for rows in blocks(len(cells)))
    gap, largest_score = source.baseline_gap, max(-source.span[0], source.span[1])
    noise = NEGLIGIBLE * min(gap, largest) + 1e-9 * gap + 1e-14 * largest_score

    def moves(rows: slice | Indices) -> Floats:
        found = adjusted[rows] - scores[rows]
        found[np.abs(found) <= noise] = 0.0
        return found

    return moves


class Auditor:
    """Audits any rule of one calibration. ``rough`` reads a thinned sample, for a sketch."""

    def __init__(self, sample: Sample, threshold: float) -> None:
        self.sample, self.threshold = sample, threshold
        self._raw = self._raw_sums(sample)
        self._before = self._figures(self._raw)

    def __call__(self, rule: Rule, rough: bool) -> Audit:
        sample, people = self.sample, self.sample.group_totals
        cells = sample.thinned if rough else sample
        adjusted, extremes = cells.results(rule), [0.0]
        moves = real_moves(cells, adjusted)

        def figures(rows: slice) -> dict[str, np.ndarray]:
            moved, after = moves(rows), cells.amounts(adjusted[rows])
            changes = _changes(cells, rows, moved, after)
            extremes.extend([changes.min(), changes.max()])
            found = {"raised": moved > 0, "lowered": moved < 0, "net": changes, "gross": np.abs(changes)}
            return found | self._row_figures(cells, rows, adjusted[rows], after)

        sums = cells.group_sums(figures)
        if cells is not sample:
            sums |= {name: raw + (sums[name] - self._thinned_raw[name]) for name, raw in self._raw.items()}
        columns = {"rows": np.array([len(group) for group in sample.groups], float)}
        if sample.weights is not None:
            columns["weight"] = people
        for name, values in self._figures(sums).items():
            columns[f"{name}_before"], columns[f"{name}_after"] = self._before[name], values
        columns |= {name: np.minimum(sums[name] / people, 1) for name in ("raised", "lowered")}
        if sample.has_outcomes:
            columns["mean_outcome"] = self._outcome_totals / people
        net, gross = float(sums["net"].sum()), float(sums["gross"].sum())
        return Audit(
            columns,
            float(columns["total_before"].sum()),
            float(columns["total_after"].sum()),
            (gross + net) / 2,
            (gross - net) / 2,
            float(sample.shares @ columns["raised"]),
            float(sample.shares @ columns["lowered"]),
            float(max(extremes)),
            abs(float(min(extremes))),
        )

    def median_change(self, rule: Rule, rough: bool) -> float:
        """The least size of change that half of the people do not exceed."""
        cells = self.sample.thinned if rough else self.sample
        adjusted, sizes = cells.results(rule), np.empty(len(cells))
        moves = real_moves(cells, adjusted)
        for rows in blocks(len(cells)):
            sizes[rows] = np.abs(_changes(cells, rows, moves(rows), cells.amounts(adjusted[rows])))
        if cells.weights is not None:
            return float(np.quantile(sizes, 0.5, weights=cells.weights, method="inverted_cdf"))
        sizes.partition(middle := (len(sizes) - 1) // 2)
        return float(sizes[middle])

    def _row_figures(
        self, cells: CellRows, rows: slice, scores: Floats, amounts: Floats
    ) -> dict[str, np.ndarray]:
        """What is summed for each group, before or after."""
        found: dict[str, np.ndarray] = {"total": amounts}
        if cells.scale in CLASSIFYING:
            found["chosen"] = selected(amounts, self.threshold)
        if cells.outcomes is None:
            return found
        outcomes = _outcome_amounts(cells, rows)
        # Ranks or points are not on the outcome's scale, and a row's share of an AUC says nothing about it.
        if cells.scale != "ranking":
            found["squares"] = np.square(amounts - outcomes)
        if self.sample.error in ("log_loss", "deviance"):
            found["loss"] = cells.errors_of(scores, outcomes, None)
        if cells.scale in CLASSIFYING:
            found["hits"] = found["chosen"] * outcomes
        return found

    def _figures(self, sums: dict[str, Floats]) -> dict[str, Floats]:
        """Each group's, from its sums. Rough sums can stray just out of their range."""
        people, totals = self.sample.group_totals, sums["total"]
        found = {"mean": totals / people, "mean_ratio": _over_highest(totals / people), "total": totals}
        if "squares" in sums:
            found["outcome_ratio"] = _ratio(self._outcome_totals, totals)
            found["rmse"] = np.sqrt(np.maximum(sums["squares"], 0) / people)
        if "loss" in sums:
            found[self.sample.error] = sums["loss"] / people
        if "chosen" in sums:
            rates = (sums["chosen"] / people).clip(0, 1)
            found |= {"selection_rate": rates, "selection_ratio": _over_highest(rates)}
        if "hits" in sums:
            hits, events = sums["hits"], self._outcome_totals
            found["true_positive_rate"] = _ratio(hits, events).clip(0, 1)
            found["false_positive_rate"] = _ratio(sums["chosen"] - hits, people - events).clip(0, 1)
        return found

    def _raw_sums(self, cells: CellRows) -> dict[str, Floats]:
        scores = cells.scores
        return cells.group_sums(
            lambda rows: self._row_figures(cells, rows, scores[rows], cells.amounts(scores[rows]))
        )

    @cached_property
    def _thinned_raw(self) -> dict[str, Floats]:
        return self._raw_sums(self.sample.thinned)

    @cached_property
    def _outcome_totals(self) -> Floats:
        return self.sample.group_sums(lambda rows: {"total": _outcome_amounts(self.sample, rows)})["total"]


def group_frame(sample: Sample, found: Audit) -> pd.DataFrame:
    labels = sample.calibration.group_index.labels
    index = label_index([labels[code] for code in sample.present], "group")
    return pd.DataFrame(found.columns, index).round({"rows": 0}).astype({"rows": int})


def label_index(labels: list, name: str) -> pd.Index:
    """Crossed labels give a level for each column, unless a pooled group stands among them."""
    if all(isinstance(label, tuple) for label in labels):
        return pd.MultiIndex.from_tuples(labels)
    return pd.Index(labels, name=name, tupleize_cols=False)


def _changes(cells: CellRows, rows: slice, moves: Floats, after: Floats) -> Floats:
    """The moves, as changes in the amounts."""
    scores = cells.scores[rows]
    before = cells.amounts(scores)
    return moves if before is scores else np.where(moves == 0, 0.0, after - before)


def _outcome_amounts(cells: CellRows, rows: slice) -> Floats:
    assert cells.outcomes is not None
    return np.exp(cells.outcomes[rows]) if cells.log_money else cells.outcomes[rows]


def _over_highest(values: Floats) -> Floats:
    """A ratio means nothing among values of both signs."""
    return _ratio(values, np.full(len(values), values.max() if values.min() >= 0 else 0.0))


def _ratio(parts: Floats, wholes: Floats) -> Floats:
    return np.divide(parts, wholes, out=np.full(len(parts), np.nan), where=wholes != 0)
