"""Squared error and movement under any map on given knots, at a cost free of the row count."""

import numpy as np

from fairviz.numerics.curves import Floats, SortedGroup
from fairviz.numerics.maps import GroupMap


class PieceSums:
    """Between two knots a row moves by a blend of their moves, so three sums per knot say it all."""

    def __init__(self, group: SortedGroup, knots: GroupMap) -> None:
        start = np.searchsorted(group.scores, knots.scores[0])
        stop = np.searchsorted(group.scores, knots.scores[-1], "right")
        self._outer = group.take(np.r_[:start, stop : len(group)])
        inner = group.take(slice(start, stop))

        n_knots = len(knots.scores)
        place = np.interp(inner.scores, knots.scores, np.arange(n_knots))
        if inner.draws is not None:
            place = np.where(inner.draws < 0, place, inner.draws)
        piece = place.astype(np.int32)
        is_first = np.ones(len(piece), bool)
        is_first[1:] = piece[1:] != piece[:-1]
        starts = np.flatnonzero(is_first)

        def per_piece(values: Floats) -> Floats:
            weighted = values if inner.weights is None else values * inner.weights
            return np.bincount(piece[starts], np.add.reduceat(weighted, starts), n_knots).astype(float)

        def per_knot(on_left: Floats, on_right: Floats) -> Floats:
            return per_piece(on_left) + np.append(0, per_piece(on_right)[:-1])

        right = np.subtract(place, piece, out=place)
        left = 1 - right
        self._squares = per_knot(left * left, right * right)
        self._products = per_piece(left * right)[:-1]
        residuals = np.zeros(len(inner)) if inner.outcomes is None else inner.scores - inner.outcomes
        self._residuals = per_knot(left * residuals, right * residuals)
        self._raw_error = inner.total_of(residuals * residuals)

    def totals(self, rule: GroupMap) -> tuple[Floats, Floats]:
        """Weighted sums of squared moves and of squared errors: one of each for every rule in a stack."""
        moves = rule.values - rule.scores
        error = self._raw_error + 2 * moves @ self._residuals
        moved = 2 * ((moves[..., :-1] * moves[..., 1:]) @ self._products)
        moved += np.square(moves, out=moves) @ self._squares
        error += moved
        if len(outer := self._outer):
            adjusted, weights = (
                rule(outer.scores),
                np.ones(len(outer)) if outer.weights is None else outer.weights,
            )
            moved += np.square(adjusted - outer.scores) @ weights
            if outer.outcomes is not None:
                error += np.square(adjusted - outer.outcomes) @ weights
        return np.maximum(moved, 0.0), np.maximum(error, 0.0)
