"""What the audits share: each group's figures before and after, from sums over its rows."""

from abc import ABC, abstractmethod

import numpy as np
import pandas as pd
from propcache import cached_property

from fairviz.evaluation.cell import Rules
from fairviz.evaluation.cell_rows import CellRows
from fairviz.evaluation.sample import Sample
from fairviz.numerics.curves import Floats
from fairviz.numerics.metrics import CLASSIFYING, selected

# A stack of rules should fit the processor's cache. Rows are read all at once, and runs cell by cell.
_STACKED_ROWS, _STACKED_KNOTS = 100_000, 500_000
# The order of ``Evaluation.by_group``, in which most have a column for before and one for after.
_ORDER = (
    *("rows", "weight", "mean", "mean_ratio", "total", "outcome_ratio", "rmse", "log_loss", "deviance"),
    *("selection_rate", "selection_ratio", "true_positive_rate", "false_positive_rate"),
    *("raised", "lowered", "mean_outcome"),
)

Columns = dict[str, Floats]  # each has a value per group, along its last axis


class GroupAuditor(ABC):
    """Audits up to ``stack_size`` rules of one calibration in a step.

    Where rows must be read, ``rough`` reads a thinned sample, for a sketch.
    """

    def __init__(self, sample: Sample, threshold: float) -> None:
        self.sample, self.threshold = sample, threshold

    @cached_property
    def stack_size(self) -> int:
        sample = self.sample
        if not sample.calibration.keeps_order:
            return 1
        size = (
            _STACKED_KNOTS // sample.n_knots if self._skips_rows else _STACKED_ROWS // len(self._cells(True))
        )
        return max(size, 1)

    @abstractmethod
    def _figures(self, sums: Columns) -> Columns:
        """Each group's, from its sums. Rough sums can stray just out of their range."""

    def _row_figures(
        self, cells: CellRows, rows: slice, scores: Floats, amounts: Floats
    ) -> dict[str, np.ndarray]:
        """What is summed for each group, before or after."""
        if cells.scale in CLASSIFYING:
            return {"total": amounts, "chosen": selected(amounts, self.threshold)}
        return {"total": amounts}

    def _row_sums(self, cells: CellRows, rules: Rules) -> Columns:
        scores = cells.results(rules)
        return cells.group_sums(
            lambda rows: self._row_figures(cells, rows, own := scores[..., rows], cells.amounts(own))
        )

    @property
    @abstractmethod
    def _skips_rows(self) -> bool:
        """Whether exact sums come from the knots, at a cost free of the row count."""

    def _exact_raw(self) -> Columns:
        """The raw model's sums, in that case."""
        return {"total": self._score_totals}

    @cached_property
    def _score_totals(self) -> Floats:
        return np.array([sum(part.total_of(part.scores) for part in own) for own in self.sample.group_parts])

    def _cells(self, rough: bool) -> CellRows:
        return self.sample.unmerged.thinned if rough else self.sample.unmerged

    def _unthinned(self, sums: Columns, cells: CellRows) -> Columns:
        """Only what a rule changes is read from a thinned sample."""
        if cells is self.sample.unmerged:
            return sums
        return sums | {name: raw + (sums[name] - self._thinned_raw[name]) for name, raw in self._raw.items()}

    def _before_and_after(self, sums: Columns) -> Columns:
        sides = {"before": self._before, "after": self._figures(sums)}
        return {f"{name}_{side}": own[name] for name in self._before for side, own in sides.items()}

    @cached_property
    def _raw(self) -> Columns:
        return self._exact_raw() if self._skips_rows else self._row_sums(self._cells(False), None)

    @cached_property
    def _thinned_raw(self) -> Columns:
        return self._row_sums(self._cells(True), None)

    @cached_property
    def _before(self) -> Columns:
        return self._figures(self._raw)


def by_rule(columns: Columns, n_rules: int) -> list[Columns]:
    """A column has a row for each rule, or is the same for all."""
    rows = (own if own.ndim > 1 else [own] * n_rules for own in columns.values())
    return [dict(zip(columns, own, strict=True)) for own in zip(*rows, strict=True)]


def ratio(parts: Floats, wholes: Floats) -> Floats:
    return parts / np.where(wholes == 0, np.nan, wholes)


def group_frame(sample: Sample, columns: Columns) -> pd.DataFrame:
    labels = sample.calibration.group_index.labels
    index = label_index([labels[code] for code in sample.present], "group")
    names = [name + side for name in _ORDER for side in ("", "_before", "_after") if name + side in columns]
    return pd.DataFrame(columns, index, names).round({"rows": 0}).astype({"rows": int})


def label_index(labels: list, name: str) -> pd.Index:
    """Crossed labels give a level for each column, unless a pooled group stands among them."""
    if all(isinstance(label, tuple) for label in labels):
        return pd.MultiIndex.from_tuples(labels)
    return pd.Index(labels, name=name, tupleize_cols=False)
