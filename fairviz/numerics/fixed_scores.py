"""Scores that many maps on the same knots are to read. Their places among those are found once."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from fairviz.numerics.curves import Floats, SortedGroup
from fairviz.numerics.maps import GroupMap, Outside, outside


class FixedScores:
    """Several groups' rows, each with its knots. They are read together, one group after another."""

    def __init__(self, groups: Sequence[SortedGroup], knots: Sequence[Floats]) -> None:
        pieces, shares, draws, outer = [], [], [], []
        row_starts, knot_starts = (accumulate(map(len, parts), initial=0) for parts in (groups, knots))
        for rows, own, first_row, first_knot in zip(groups, knots, row_starts, knot_starts, strict=False):
            places, widths = own[1:].searchsorted(rows.scores, "right"), _rises(own)
            along = rows.scores.clip(own[0], own[-1]) - own.take(places)
            along /= np.where(widths > 0, widths, 1).take(places)
            low, high, below, above = outside(rows.scores, own)
            pieces.append(np.add(places, first_knot, out=places))
            shares.append(along)
            outer.append((low + first_row, high + first_row, below, above))
            if rows.draws is not None:
                draws.append(np.where(rows.draws < 0, -1, rows.draws + first_knot))
        self._scores, self._knots = joined([rows.scores for rows in groups]), joined(knots)
        self._pieces, self._shares = joined(pieces), joined(shares)
        self._draws = joined(draws) if draws else None
        self._outer = Outside(*map(joined, zip(*outer, strict=True)))

    def under(self, maps: Sequence[GroupMap]) -> Floats:
        """What the groups' maps give, to rounding. They must differ only in their knots and values."""
        one = replace(maps[0], scores=self._knots, values=joined([own.values for own in maps]))
        if one.is_identity:
            return self._scores.clip(*one.bounds)
        # A score at a group's last knot takes none of the rise to the next group's first.
        adjusted = _rises(one.values).take(self._pieces, axis=-1)
        adjusted *= self._shares
        adjusted += one.values.take(self._pieces, axis=-1)
        return one.completed(adjusted, self._scores, self._draws, self._outer)


def joined(parts: Sequence[np.ndarray]) -> np.ndarray:
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)


def _rises(values: Floats) -> Floats:
    """From each to the next, and zero for the last."""
    rises = np.empty(values.shape)
    np.subtract(values[..., 1:], values[..., :-1], out=rises[..., :-1])
    rises[..., -1] = 0
    return rises
