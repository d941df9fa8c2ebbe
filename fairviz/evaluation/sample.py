"""The rows on which rules are measured, sorted once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from propcache import cached_property

from fairviz.errors import InputError
from fairviz.evaluation.cell import Cell, Probe, Rules, merged
from fairviz.evaluation.cell_rows import CellRows, together
from fairviz.inputs.checks import present_groups
from fairviz.inputs.groups import Rows, shortened
from fairviz.numerics.curves import Floats, Indices, SortedGroup
from fairviz.numerics.distances import pair_places
from fairviz.numerics.metrics import ERRORS, Error, Scale
from fairviz.numerics.pair_grid import PairGrid
from fairviz.rules.base import Calibration, Rule
from fairviz.rules.fitting import FEWEST_ROWS

CURVE_RANKS = 1_000
OVERALL = -1  # in place of a segment's code


@dataclass(frozen=True, eq=False)
class Stratum:
    """The cells that are compared with each other: those of one segment, or all."""

    segment: int
    cells: list[int]  # places in the sample's cells
    pairs: Indices  # where its pairs stand among those of the sample's groups
    grid: PairGrid
    probe: Probe  # the rows that the grid reads


class Sample(CellRows):
    """``rows`` have the calibration's codes.

    Groups are compared within segments if the rule holds there, or if ``by_segment`` says so. ``halves``
    are the same rows in two parts, each sorted already.
    """

    def __init__(
        self,
        rows: Rows,
        calibration: Calibration,
        scale: Scale,
        log_money: bool,
        n_ranks: int | None = None,
        by_segment: bool = False,
        halves: Sequence[Rows] = (),
    ) -> None:
        self.rows, self.calibration, self.n_ranks = rows, calibration, n_ranks
        options = calibration.options
        self.norm = options.norm
        draws = calibration.draws(self._measured_rows) if options.ties == "split" else None
        if draws is not None:
            sorts: list[Sequence[SortedGroup]] = [rows.sort(draws)]
        elif halves and halves[0].sorted_groups[0].places is None:
            sorts = [half.sorted_groups for half in halves]
        else:
            sorts = [rows.sorted_groups]
        by_code = [
            tuple(filter(len, own)) for own in zip(*map(calibration.measured_groups, sorts), strict=True)
        ]
        self.present = present_groups(by_code)  # the codes of the groups that have rows here
        self.group_parts = [by_code[code] for code in self.present]
        self.sizes = [sum(map(len, parts)) for parts in self.group_parts]
        self.by_segment = by_segment or calibration.segment_index is not None
        if self.by_segment:
            cells = [
                Cell(segment, code, (part,))
                for code, group in zip(self.present, self.groups, strict=True)
                for segment, part in enumerate(rows.by_segment(group))
                if len(part)
            ]
        else:
            cells = [Cell(OVERALL, code, by_code[code]) for code in self.present]
        super().__init__(cells, calibration, scale, log_money)
        self.cell_totals = np.array([sum(part.total for part in cell.parts) for cell in cells])
        self.group_totals = np.bincount(self.cell_groups, self.cell_totals).astype(float)
        self.shares = self.group_totals / self.group_totals.sum()
        self.has_outcomes = rows.outcomes is not None
        self.error: Error = ERRORS[scale] if self.has_outcomes else "mean_square_move"

    @cached_property
    def groups(self) -> list[SortedGroup]:
        return list(map(merged, self.group_parts)) if self.by_segment else [cell.rows for cell in self.cells]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return self.calibration.group_index.take(self.present).names

    @cached_property
    def short_names(self) -> tuple[str, ...]:
        return shortened(self.names)

    @cached_property
    def strata(self) -> list[Stratum]:
        """A cell that is thin, here or at the fit, is compared with none."""
        compared: dict[int, list[int]] = {}
        for place, cell in enumerate(self.cells):
            is_thin = self.by_segment and len(cell) < FEWEST_ROWS
            if not is_thin and self.calibration.adjusts(cell.segment, cell.group):
                compared.setdefault(cell.segment, []).append(place)
        strata = [self._stratum(*found) for found in sorted(compared.items()) if len(found[1]) > 1]
        if not strata and self.calibration.segment_index is not None:
            raise InputError(
                f"No adjusted segment has two groups of {FEWEST_ROWS} rows among those measured."
            )
        return strata

    def adjust(self, rule: Rules) -> list[Floats]:
        if not isinstance(rule, Rule) or self.calibration.keeps_order:
            return super().adjust(rule)
        adjusted = rule.adjust(self._measured_rows)
        return [adjusted[cell.rows.places] for cell in self.cells]

    def adjusted_cells(self, rule: Rule | None) -> list[SortedGroup]:
        """Each cell with its results as its scores, and in their order."""
        cells = [replace(c.rows, scores=new) for c, new in zip(self.cells, self.adjust(rule), strict=True)]
        return cells if self.calibration.keeps_order else [c.take(np.argsort(c.scores)) for c in cells]

    def adjusted_groups(self, rule: Rule | None) -> list[SortedGroup]:
        """The same for whole groups, across segments. Only scores and weights are kept."""
        if rule is None or not self.by_segment:
            return self.groups if rule is None else self.adjusted_cells(rule)
        merged = SortedGroup(self.results(rule), weights=self.weights)
        ends = np.cumsum([len(group) for group in self.groups])
        groups = (merged.take(slice(end - len(g), end)) for g, end in zip(self.groups, ends, strict=True))
        return [group.take(np.argsort(group.scores)) for group in groups]

    def curves(self, rules: Sequence[Rule | None]) -> list[Floats]:
        """Under each rule, each group's quantile curve at evenly spaced ranks."""
        if self.by_segment or not self.calibration.keeps_order:
            return [np.array([g.curve(CURVE_RANKS) for g in self.adjusted_groups(rule)]) for rule in rules]
        return list(self._curve_rows.results(together(rules)).reshape(len(rules), -1, CURVE_RANKS))

    def gaps(self, rule: Rules) -> list[Floats]:
        """For each stratum, its pairs' gaps."""
        return [grid.joined_gaps(values, self.norm) for grid, values in self.probed(rule)]

    def probed(self, rule: Rules) -> Iterator[tuple[PairGrid, Floats]]:
        """For each stratum, its grid and the results of the rows that it reads, one cell after another."""
        if isinstance(rule, Rule) and not self.calibration.keeps_order:
            cells = self.adjusted_cells(rule)
            yield from (self._probe([cells[c] for c in one.cells]) for one in self.strata)
            return
        yield from ((one.grid, self._held_in(one.probe.results(rule))) for one in self.strata)

    def probe(self, places: Sequence[int], rows: Sequence[Indices | slice]) -> Probe:
        """Of those rows of the cells at ``places``."""
        cells = [self.cells[place] for place in places]
        return Probe(self.calibration, cells, [c.rows.take(own) for c, own in zip(cells, rows, strict=True)])

    def overall_gaps(self, rule: Rule | None) -> Floats:
        """The pairs' gaps with segments ignored."""
        grid, values = self._probe(self.adjusted_groups(rule))
        return grid.joined_gaps(values, self.norm)

    def _probe(self, groups: Sequence[SortedGroup]) -> tuple[PairGrid, Floats]:
        grid = PairGrid(groups, self.n_ranks)
        values = np.concatenate([g.scores[at] for g, at in zip(groups, grid.rows, strict=True)])
        return grid, self._held_in(values)

    def _held_in(self, values: Floats) -> Floats:
        return values if self._ends is None else values.clip(*self._ends)

    @cached_property
    def _ends(self) -> tuple[float, float] | None:
        """An exact 0 or 1 that the fit never met has no offset, and would make the whole gap.

        It counts as half of the nearest other score, as an offset would have it.
        """
        link = self.calibration.link
        if link.name not in ("log", "logit") or link.offset:
            return None
        low, high = link.forward(np.array(link.domain))
        is_inside = (low < self.scores) & (self.scores < high)
        if is_inside.all():
            return None
        others = np.append(self.scores[is_inside], self.calibration.span)
        return others.min() - np.log(2), others.max() + np.log(2)

    @cached_property
    def variance(self) -> float:
        mean = self.outcome_sums(np.asarray).sum() / self.group_totals.sum()
        return float(self.outcome_sums(lambda y: (y - mean) ** 2).sum() / self.group_totals.sum())

    def outcome_sums(self, figure: Callable[[Floats], Floats]) -> Floats:
        """Each group's weighted sum of a figure of its outcomes."""
        return np.array(
            [
                sum(part.total_of(figure(part.outcomes)) for part in parts if part.outcomes is not None)
                for parts in self.group_parts
            ]
        )

    @cached_property
    def _measured_rows(self) -> Rows:
        return self.calibration.measured(self.rows)

    @cached_property
    def _curve_rows(self) -> Probe:
        return self.probe(range(len(self.cells)), [group.rows_at(CURVE_RANKS) for group in self.groups])

    def _stratum(self, segment: int, cells: list[int]) -> Stratum:
        groups = [self.cells[place].rows for place in cells]
        grid = PairGrid(groups, self.n_ranks)
        pairs = pair_places(tuple(self.cell_groups[cells].tolist()), len(self.present))
        return Stratum(segment, cells, pairs, grid, self.probe(cells, grid.rows))
