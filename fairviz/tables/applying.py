"""A rule applied to a user's table, for the dashboard and the commands alike."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from fairviz.errors import InputError, count
from fairviz.inputs.checks import check_numbers
from fairviz.inputs.groups import Groups, Rows
from fairviz.numerics.curves import Floats
from fairviz.rules.base import Rule, mostly_outside
from fairviz.rules.blind_rule import BlindCalibration
from fairviz.rules.group_index import GroupIndex
from fairviz.rules.rule_columns import RuleColumns
from fairviz.tables.table import Table


@dataclass
class Applier:
    """Call it with a table, or with each batch of one. Rows it cannot adjust get NaN, and are counted."""

    rule: Rule
    columns: RuleColumns
    allow_unseen: bool = False
    allow_outside: bool = False
    scored: int = 0  # the rows that got a result, of which the next two are parts
    outside: int = 0
    left_alone: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    batches: int = 0

    def __call__(self, table: Table, is_last: bool = True) -> Floats:
        source, columns = self.rule.calibration, self.columns
        usable = np.ones(table.n_rows, bool)
        if is_last:
            self._skip(usable, table.totals_row(), "of totals")
        scores = table.numbers(columns.score)
        self._skip(usable, np.isnan(scores), "with no score")
        if isinstance(source, BlindCalibration):
            probabilities = read_probabilities(table, columns.probabilities)
            self._skip(usable, np.isnan(probabilities.sum(axis=1)), "with a group probability missing")
            rows = source.ungrouped(scores[usable], probabilities[usable])
        else:
            groups = self._labels(table, source.group_index, columns.groups, "group", usable)
            index = source.segment_index
            segments = self._labels(table, index, columns.segments, "segment", usable) if index else None
            rows = Rows(scores, groups, segments=segments).take(usable)
            self.left_alone += self._count_left_alone(rows)
        results = np.full(table.n_rows, np.nan)
        self.outside += source.count_outside(check_numbers(columns.score, rows.scores))
        results[usable] = self.rule.apply(rows, self.batches)
        self.scored += len(rows.scores)
        self.batches += 1
        # Only at the end, since a sorted file may start with its extremes.
        if is_last and not self.allow_outside and mostly_outside(self.outside, self.scored):
            raise InputError(
                f"{self._outside_range}, so they may be in other units. Nothing was written. "
                "If they are right, give --allow-outside."
            )
        return results

    @property
    def notes(self) -> tuple[str, ...]:
        notes = [f"No adjusted score for {count(rows)} {cause}." for cause, rows in self.skipped.items()]
        if self.left_alone:
            notes.append(
                f"Scores are unchanged in {count(self.left_alone)} whose segment had too few rows to compare "
                "their group."
            )
        return (*notes, f"{self._outside_range}.") if self.outside else tuple(notes)

    @property
    def _outside_range(self) -> str:
        low, high = self.rule.calibration.score_range
        return (
            f"{self.outside:,} of {count(self.scored, 'score')} {'is' if self.outside == 1 else 'are'} "
            f"outside the calibration range, {low:.7g} to {high:.7g}"
        )

    def _skip(self, usable: NDArray[np.bool_], marked: NDArray[np.bool_], cause: str) -> None:
        self.skipped += Counter({cause: int(np.count_nonzero(usable & marked))})
        usable &= ~marked

    def _labels(
        self, table: Table, index: GroupIndex, columns: Sequence[str], noun: str, usable: NDArray[np.bool_]
    ) -> Groups:
        labelled = table.groups(columns)
        codes = index.for_file(columns).lookup(labelled)
        self._skip(usable, labelled.codes < 0, f"with no {noun}")
        if not self.allow_unseen and (unseen := usable & (codes < 0)).any():
            row = int(unseen.argmax())
            raise InputError(
                f"Data row {table.rows_before + row + 1:,} is in the {noun} "
                f"{labelled.names[labelled.codes[row]]!r}, which the rule does not know. "
                "Give --allow-unseen to leave such rows without an adjusted score."
            )
        self._skip(usable, codes < 0, f"in a {noun} that the rule does not know")
        return Groups(codes, index.labels)

    def _count_left_alone(self, rows: Rows) -> int:
        if rows.segments is None:
            return 0
        n_groups = len(rows.groups.labels)
        sizes = np.bincount(rows.segments.codes.astype(np.intp) * n_groups + rows.groups.codes)
        adjusts = self.rule.calibration.adjusts
        return sum(size for cell, size in enumerate(sizes.tolist()) if not adjusts(*divmod(cell, n_groups)))


def read_probabilities(table: Table, names: Sequence[str]) -> Floats:
    return with_remainder(names, {name: table.numbers(name) for name in names if name})


def with_remainder(names: Sequence[str | None], probabilities: dict[str, Floats]) -> Floats:
    """A column for each name. The group whose name is blank gets what the others leave."""
    rest = (1 - np.sum(list(probabilities.values()), axis=0)).clip(min=0)
    return np.column_stack([probabilities[name] if name else rest for name in names])
