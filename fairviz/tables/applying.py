"""A rule applied to a user's table, for the dashboard and the command alike."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from fairviz.errors import InputError, count
from fairviz.inputs.checks import check_numbers
from fairviz.inputs.groups import Groups, Rows
from fairviz.numerics.curves import Floats
from fairviz.rules.base import Rule
from fairviz.tables.table import Table

COLUMN = "adjusted_score"


@dataclass
class Applier:
    """Call it with a table, or with each batch of one. Rows it cannot adjust get NaN, and are counted."""

    rule: Rule
    score: str
    groups: Sequence[str]
    allow_unseen: bool = False
    adjusted: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    batches: int = 0

    def __call__(self, table: Table) -> Floats:
        group_index = self.rule.calibration.group_index.for_file(self.groups)
        scores, groups = table.numbers(self.score), table.groups(self.groups)
        codes, scored = group_index.lookup(groups), ~np.isnan(scores)
        unseen = scored & (codes < 0) & (groups.codes >= 0)
        if unseen.any() and not self.allow_unseen:
            row = int(unseen.argmax())
            raise InputError(
                f"Data row {table.rows_before + row + 1:,} is in the group "
                f"{groups.names[groups.codes[row]]!r}, which the "
                "rule does not know. Give --allow-unseen to leave such rows without an adjusted score."
            )
        causes = {
            "with no score": ~scored,
            "with no group": scored & (groups.codes < 0),
            "in a group that the rule does not know": unseen,
        }
        self.skipped += Counter({cause: int(rows.sum()) for cause, rows in causes.items()})
        usable, results = scored & (codes >= 0), np.full(len(scores), np.nan)
        results[usable] = self.rule.apply(
            Rows(check_numbers(self.score, scores[usable]), Groups(codes[usable], group_index.labels)),
            self.batches,
        )
        self.adjusted += int(usable.sum())
        self.batches += 1
        return results

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(f"No adjusted score for {count(rows)} {cause}." for cause, rows in self.skipped.items())
