"""Rows held cell after cell, with their results and sums."""

from collections.abc import Sequence
from types import EllipsisType

import numpy as np
from propcache import cached_property

from fairviz.evaluation.cell import Cell, Probe, Rules, end_to_end
from fairviz.numerics import metrics
from fairviz.numerics.curves import Floats, Indices, SortedGroup
from fairviz.numerics.knot_runs import KnotRuns
from fairviz.numerics.metrics import Scale
from fairviz.numerics.piece_sums import PieceSums
from fairviz.numerics.run_sums import Figures, run_sums
from fairviz.rules.base import Calibration, Rule, RuleStack

FEWEST_THINNED = 50_000
ROWS_PER_RUN = 3  # with fewer rows for each knot, merging them saves nothing
# Where a thinned cell's runs meet, as shares of its rows. They are shortest in the tails.
_RUN_EDGES = np.sin(np.linspace(0, np.pi / 2, 1_001)) ** 2
_UNLINKED: dict[Scale, Scale] = {"logit": "probability", "log_mean": "mean", "log_value": "value"}


class CellRows:
    """A group's cells follow each other."""

    def __init__(self, cells: list[Cell], calibration: Calibration, scale: Scale, log_money: bool) -> None:
        self.cells, self.calibration, self.scale, self.log_money = cells, calibration, scale, log_money
        self.edges: Indices = np.cumsum([0, *map(len, cells)])
        self.cell_groups = np.unique([cell.group for cell in cells], return_inverse=True)[1]
        self._latest_sums: tuple[Rule, Floats] | None = None

    def __len__(self) -> int:
        return int(self.edges[-1])

    def adjust(self, rule: Rules) -> list[Floats]:
        """Each cell's results, in the order of its rows."""
        if rule is not None and self.is_linear and self._has_few_rows:
            return self._read(self._all_rows, rule)
        return [_adjusted(rule, cell) for cell in self.cells]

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

    def totals(self, rules: Rules) -> Floats:
        """Each cell's sum of the amounts."""
        if self.runs:
            return np.transpose(list(map(KnotRuns.total, self.runs, self.at_ends(rules))))
        cells = self.unmerged
        results = cells.results(rules)
        found = run_sums(lambda rows: {"total": self.amounts(results[..., rows])}, self.edges, cells.weights)
        return found["total"]

    def squares(self, rules: Rules) -> tuple[Floats, Floats]:
        """Each group's sums of squared moves and of squared errors, on the measured scale."""
        if not self.calibration.keeps_order:
            adjusted, scores = self.results(rules), self.scores
            outcomes = adjusted if self.outcomes is None else self.outcomes
            found = self.group_sums(
                lambda rows: {
                    "moved": (adjusted[rows] - scores[rows]) ** 2,
                    "errors": (adjusted[rows] - outcomes[rows]) ** 2,
                }
            )
            return found["moved"], found["errors"]
        _, moved, errors = self.knot_sums(rules)
        return moved, errors

    def knot_sums(self, rules: Rules) -> Floats:
        """Under rules that keep order, each group's sum of moves, and then the same two.

        The latest rule's are kept, since its measurement and its audit both want them.
        """
        if (latest := self._latest_sums) and latest[0] is rules:
            return latest[1]
        cells = self.unmerged
        totals = np.empty((len(cells.cells), *stack_shape(rules), 3))
        for cell, sums, own in zip(cells.cells, cells._piece_sums, totals, strict=True):
            of_each = sums.totals(None if rules is None else rules.map_for(cell.segment, cell.group))
            own[...] = np.transpose(of_each)[by_tolerance(rules, cell)]
        found = cells.by_group(totals.T)
        self._latest_sums = (rules, found) if isinstance(rules, Rule) else None
        return found

    def by_group(self, sums: Floats) -> Floats:
        """From a sum for each cell, along the last axis."""
        return np.add.reduceat(sums, self._first_cells, axis=-1)

    def group_sums(self, figures: Figures) -> dict[str, Floats]:
        return run_sums(figures, self._group_edges, self.weights)

    @cached_property
    def thinned(self) -> "CellRows":
        """A stand-in for many rows, with runs of them merged. Only what a rule changes is read from it."""
        if len(self) < FEWEST_THINNED or not self.calibration.keeps_order:
            return self
        return self._with([Cell(cell.segment, cell.group, (self._thin(cell.rows),)) for cell in self.cells])

    @property
    def unmerged(self) -> "CellRows":
        """The same rows with a cell for each part, for sums that need no order within a group."""
        return self._by_part or self

    @property
    def is_linear(self) -> bool:
        """Whether every rule changes the amounts by a line between knots."""
        source = self.calibration
        is_line = source.keeps_order and source.limits is None and source.options.ties == "keep"
        return is_line and self.scale == "value" and not self.log_money

    @cached_property
    def runs(self) -> list[KnotRuns] | None:
        """Each cell's, where that holds and rows are many."""
        if not self.is_linear or self._has_few_rows:
            return None
        return [KnotRuns(c.parts, self.calibration.knots_for(c.segment, c.group).scores) for c in self.cells]

    def at_ends(self, rules: Rules) -> list[Floats]:
        """Each cell's results at the ends of its ``runs``."""
        return self._read(self._run_ends, rules)

    @cached_property
    def n_knots(self) -> int:
        return sum(len(self.calibration.knots_for(cell.segment, cell.group).scores) for cell in self.cells)

    @cached_property
    def scores(self) -> Floats:
        return np.concatenate([cell.rows.scores for cell in self.cells])

    @cached_property
    def outcomes(self) -> Floats | None:
        return end_to_end([cell.rows.outcomes for cell in self.cells])

    @cached_property
    def weights(self) -> Floats | None:
        return end_to_end([cell.rows.weights for cell in self.cells])

    @cached_property
    def _first_cells(self) -> Indices:
        return np.flatnonzero(np.diff(self.cell_groups, prepend=-1))

    @cached_property
    def _group_edges(self) -> Indices:
        return np.append(self.edges[self._first_cells], len(self))

    @cached_property
    def _by_part(self) -> "CellRows | None":
        cells = [Cell(cell.segment, cell.group, (part,)) for cell in self.cells for part in cell.parts]
        return self._with(cells) if len(cells) > len(self.cells) else None

    @cached_property
    def _run_ends(self) -> list[Probe]:
        return self._probes([SortedGroup(runs.ends) for runs in self.runs or ()])

    @cached_property
    def _all_rows(self) -> list[Probe]:
        return self._probes([cell.rows for cell in self.cells])

    @property
    def _has_few_rows(self) -> bool:
        return len(self) < ROWS_PER_RUN * self.n_knots

    def _probes(self, rows: list[SortedGroup]) -> list[Probe]:
        """Of some rows of every cell."""
        if self.calibration.segment_index is None:
            return [Probe(self.calibration, self.cells, rows)]
        return [Probe(self.calibration, [cell], [own]) for cell, own in zip(self.cells, rows, strict=True)]

    def _read(self, probes: list[Probe], rules: Rules) -> list[Floats]:
        found = (own for probe in probes for own in probe.by_cell(rules))
        return [own[by_tolerance(rules, cell)] for cell, own in zip(self.cells, found, strict=True)]

    @cached_property
    def _piece_sums(self) -> list[PieceSums]:
        return [PieceSums(c.rows, self.calibration.knots_for(c.segment, c.group)) for c in self.cells]

    def _with(self, cells: list[Cell]) -> "CellRows":
        return CellRows(cells, self.calibration, self.scale, self.log_money)

    def _thin(self, rows: SortedGroup) -> SortedGroup:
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


def _adjusted(rules: Rules, cell: Cell) -> Floats:
    rows = cell.rows
    if rules is None:
        return rows.scores
    return rules.map_for(cell.segment, cell.group)(rows.scores, rows.draws)[by_tolerance(rules, cell)]


def together(rules: Sequence[Rule | None]) -> Rules:
    """One rule as it is, and several as a stack."""
    return rules[0] if rules[0] is None or len(rules) == 1 else rules[0].calibration.stacked(rules)


def stack_shape(rules: Rules) -> tuple[int, ...]:
    """The axis that a stack adds to a result."""
    return rules.epsilons.shape if isinstance(rules, RuleStack) else ()
