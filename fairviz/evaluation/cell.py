"""One group's rows in one segment, and the way to read some of their results under many rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from propcache import cached_property

from fairviz.numerics.curves import Floats, SortedGroup
from fairviz.numerics.fixed_scores import FixedScores, joined
from fairviz.rules.base import Calibration, Rule, RuleStack

Rules = Rule | RuleStack | None  # a stack gives every result a leading axis; None is the raw model


@dataclass(frozen=True, eq=False)
class Cell:
    """One group's rows, in one segment or overall, on the measured scale."""

    segment: int
    group: int  # its code in the rule
    parts: tuple[SortedGroup, ...]  # each in order; sums need no more than that

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    @cached_property
    def rows(self) -> SortedGroup:
        return merged(self.parts)


@dataclass(frozen=True, eq=False)
class Probe:
    """Some ``rows`` of each of the cells, for rules that keep order. Several must be adjusted together."""

    source: Calibration
    cells: Sequence[Cell]
    rows: Sequence[SortedGroup]

    def results(self, rules: Rules) -> Floats:
        """Cell after cell. A stack gives its distinct rules'."""
        if rules is None:
            return joined([own.scores for own in self.rows])
        return self._fixed.under([rules.map_for(cell.segment, cell.group) for cell in self.cells])

    def by_cell(self, rules: Rules) -> list[Floats]:
        results, edges = self.results(rules), accumulate(map(len, self.rows), initial=0)
        return [results[..., start:stop] for start, stop in pairwise(edges)]

    @cached_property
    def _fixed(self) -> FixedScores:
        return FixedScores(self.rows, [self.source.knots_for(c.segment, c.group).scores for c in self.cells])


def merged(parts: Sequence[SortedGroup]) -> SortedGroup:
    """Merging is three times quicker than sorting again, but loses the rows' places."""
    if len(parts) == 1:
        return parts[0]
    scores = np.concatenate([part.scores for part in parts])
    rows = SortedGroup(
        scores, end_to_end([p.outcomes for p in parts]), end_to_end([p.weights for p in parts])
    )
    return rows.take(np.argsort(scores, kind="stable"))


def end_to_end(columns: list[Floats | None]) -> Floats | None:
    given = [column for column in columns if column is not None]
    return np.concatenate(given) if given else None
