"""Rows held cell after cell, with their results and sums."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import EllipsisType

import numpy as np

from fairviz.numerics import metrics
from fairviz.numerics.curves import Floats, Indices, SortedGroup
from fairviz.numerics.metrics import Scale
from fairviz.numerics.run_sums import Figures, run_sums
from fairviz.rules.base import Calibration, Rule, RuleStack

Rules = Rule | RuleStack | None  # a stack gives every result a leading axis; None is the raw model
FEWEST_THINNED = 50_000
# Where a thinned cell's runs meet, as shares of its rows. They are shortest in the tails.
_RUN_EDGES = np.sin(np.linspace(0, np.pi / 2, 1_001)) ** 2
_UNLINKED: dict[Scale, Scale] = {"logit": "probability", "log_mean": "mean", "log_value": "value"}


@dataclass(frozen=True, eq=False)
class Cell:
    """One group's rows, in one segment or overall, on the measured scale."""

    segment: int
    group: int  # its code in the rule
    rows: SortedGroup


class CellRows:
    """A group's cells follow each other."""

    def __init__(self, cells: list[Cell], calibration: Calibration, scale: Scale, log_money: bool) -> None:
        self.cells, self.calibration, self.scale, self.log_money = cells, calibration, scale, log_money
        self.edges: Indices = np.cumsum([0, *(len(cell.rows) for cell in cells)])
        self.cell_groups = np.unique([cell.group for cell in cells], return_inverse=True)[1]

    def __len__(self) -> int:
        return int(self.edges[-1])

    def adjust(self, rule: Rules) -> list[Floats]:
        """Each cell's results, in the order of its rows."""
        return [self.adjust_some(rule, cell, cell.rows)[by_tolerance(rule, cell)] for cell in self.cells]

    def adjust_some(self, rule: Rules, cell: Cell, rows: SortedGroup) -> Floats:
        """Results for some of a cell's rows, under a rule that keeps order."""
        return (
            rows.scores if rule is None else rule.map_for(cell.segment, cell.group)(rows.scores, rows.draws)
        )

    def results(self, rule: Rules) -> Floats:
        """Cell after cell, as are the scores, outcomes and weights."""
        return self.scores if rule is None else np.concatenate(self.adjust(rule), axis=-1)

    def errors_of(self, scores: Floats, outcomes: Floats, weights: Floats | None) -> Floats:
        """Each row's error, for scores on the measured scale."""
        if self.calibration.link.offset:
            return metrics.row_errors(self.predictions(scores), outcomes, weights, _UNLINKED[self.scale])
        return metrics.row_errors(scores, outcomes, weights, self.scale)

    def predictions(self, scores: Floats) -> Floats:
        """From the measured scale to the outcome's."""
        link = self.calibration.link
        return link.back(scores) if link.offset else metrics.predictions(scores, self.scale)

    def amounts(self, scores: Floats) -> Floats:
        """The same, but with money in place of its log."""
        return np.exp(scores) if self.log_money else self.predictions(scores)

    def totals(self, rule: Rule | None) -> Floats:
        """Each cell's sum of the amounts."""
        results = self.results(rule)
        found = run_sums(lambda rows: {"total": self.amounts(results[rows])}, self.edges, self.weights)
        return found["total"]

    def group_sums(self, figures: Figures) -> dict[str, Floats]:
        return run_sums(figures, self._group_edges, self.weights)

    @cached_property
    def thinned(self) -> "CellRows":
        """A stand-in for many rows, with runs of them merged. Only what a rule changes is read from it."""
        if len(self) < FEWEST_THINNED or not self.calibration.keeps_order:
            return self
        cells = [replace(cell, rows=self._merged(cell.rows)) for cell in self.cells]
        return CellRows(cells, self.calibration, self.scale, self.log_money)

    @property
    def scores(self) -> Floats:
        return self._flat.scores

    @property
    def outcomes(self) -> Floats | None:
        return self._flat.outcomes

    @property
    def weights(self) -> Floats | None:
        return self._flat.weights

    @cached_property
    def _flat(self) -> SortedGroup:
        return joined([cell.rows for cell in self.cells])

    @cached_property
    def _group_edges(self) -> Indices:
        return self.edges[np.flatnonzero(np.diff(self.cell_groups, prepend=-1, append=-1))]

    def _merged(self, rows: SortedGroup) -> SortedGroup:
        edges = np.unique(np.r_[1, len(rows) - 1, (_RUN_EDGES * len(rows)).round()]).astype(np.intp)
        weights = np.diff(edges) * 1.0 if rows.weights is None else np.add.reduceat(rows.weights, edges[:-1])

        def means(values: Floats) -> Floats:
            weighted = values if rows.weights is None else values * rows.weights
            return np.add.reduceat(weighted, edges[:-1]) / weights

        outcomes = rows.outcomes
        if outcomes is not None:
            outcomes = np.log(means(np.exp(outcomes))) if self.log_money else means(outcomes)
        scores = means(rows.scores).clip(rows.scores[edges[:-1]], rows.scores[edges[1:] - 1])
        draws = None if rows.draws is None else rows.draws[(edges[:-1] + edges[1:]) // 2]
        return SortedGroup(scores, outcomes, weights, draws)


def by_tolerance(rules: Rules, cell: Cell) -> Indices | slice | EllipsisType:
    """The index that turns figures for a cell's distinct rules into those for each tolerance."""
    return rules.places_in(cell.segment) if isinstance(rules, RuleStack) else ...


def joined(groups: Sequence[SortedGroup]) -> SortedGroup:
    """Their scores, outcomes and weights end to end, and so not in order."""

    def column(parts: list[Floats | None]) -> Floats | None:
        given = [part for part in parts if part is not None]
        return np.concatenate(given) if given else None

    scores = np.concatenate([group.scores for group in groups])
    return SortedGroup(scores, column([g.outcomes for g in groups]), column([g.weights for g in groups]))
