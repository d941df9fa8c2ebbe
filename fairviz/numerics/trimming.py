"""Under W∞, drawing together just those rows that the solver's ranks left too far apart.

Tightening the tolerance for their sake would move everyone else too.
"""

from collections.abc import Callable

import numpy as np
from propcache import cached_property

from fairviz.numerics.curves import Floats, Indices, raise_into_order
from fairviz.numerics.knot_results import KnotResults
from fairviz.numerics.maps import keep_within

LONGEST_CHAIN = 40

# Places among the flattened results: the higher of each two, then the lower. Last, how far apart they may be.
Apart = tuple[Indices, Indices, Floats]


class Trimmer:
    """Results have shape (tolerances, knots), and are changed in place."""

    def __init__(self, results: KnotResults, noise: float) -> None:
        self._results, self._noise = results, noise
        self._groups = results.pair_ranks.groups

    def __call__(self, values: Floats, epsilons: Floats) -> tuple[Floats, Floats]:
        """The results and their gaps, which near parity or under a cap may still be too wide."""
        results = self._results
        # Small groups nearly always need it, and one pass is mostly enough. Large ones seldom do.
        if not results.pair_ranks.has_tails and (apart := self._apart(values, epsilons)):
            self._cut(values, apart, halfway=True)
            self._raise(values if results.limits is None else keep_within(values, *results.box), apart)
            results.finished(values)
        gaps = results.gaps(values)
        # Restoring the total can part a few rows again.
        for _ in range(2):
            if not len(rows := (gaps.max(axis=1) > epsilons + self._noise).nonzero()[0]):
                break
            values[rows], gaps[rows] = results.with_gaps(self._along_chains(values[rows], epsilons[rows]))
        return values, gaps

    def _along_chains(self, values: Floats, epsilons: Floats) -> Floats:
        """A row that moves can force others to follow. Cuts go halfway, and raises do the rest."""
        results = self._results
        lowest = self._repeated(self._cut, values.copy(), epsilons)
        values = self._repeated(self._raise, keep_within((values + lowest) / 2, *results.box), epsilons)
        if results.limits is not None:
            values = self._repeated(self._cut, keep_within(values, *results.box), epsilons)
        return results.finished(values)

    def _repeated(self, move: Callable[[Floats, Apart], None], values: Floats, epsilons: Floats) -> Floats:
        rows = np.arange(len(values))
        for _ in range(LONGEST_CHAIN):
            if not (apart := self._apart(some := values[rows], epsilons[rows])):
                break
            move(some, apart)
            values[rows] = some
            rows = rows[np.bincount(apart[0] // values.shape[1]).nonzero()[0]]
        return values

    def _apart(self, values: Floats, epsilons: Floats) -> Apart | None:
        rows, higher, lower = self._results.pair_ranks.further_apart(values, epsilons + self._noise)
        if not len(rows):
            return None
        if ends := self._tie_ends:
            higher, lower = ends[1].take(higher), ends[0].take(lower)
        starts = rows * values.shape[1]
        return starts + higher, starts + lower, epsilons.take(rows)

    def _cut(self, values: Floats, apart: Apart, halfway: bool = False) -> None:
        (higher, lower, room), flat = apart, values.reshape(-1)
        ceilings = flat.take(lower) + room
        np.minimum.at(flat, higher, (ceilings + flat.take(higher)) / 2 if halfway else ceilings)
        for own in self._groups:
            np.minimum.accumulate(backward := values[:, own][:, ::-1], axis=1, out=backward)

    def _raise(self, values: Floats, apart: Apart) -> None:
        (higher, lower, room), flat = apart, values.reshape(-1)
        np.maximum.at(flat, lower, flat.take(higher) - room)
        raise_into_order(values, self._groups)

    @cached_property
    def _tie_ends(self) -> tuple[Indices, Indices] | None:
        """The first and last knot of each one's tie. Keeping order moves the whole tie with those."""
        scores, groups = self._results.scores, self._groups
        if not self._results.terms.keep_ties or (scores[1:] != scores[:-1]).all():
            return None
        first, stop = (
            np.concatenate([scores[own].searchsorted(scores[own], side) + own.start for own in groups])
            for side in ("left", "right")
        )
        return first, stop - 1
