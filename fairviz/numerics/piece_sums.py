"""Squared error and movement under any map on given knots, at a cost free of the row count."""

import numpy as np

from fairviz.numerics.curves import Floats, SortedGroup
from fairviz.numerics.maps import GroupMap


class PieceSums:
    """Between two knots a row moves by a blend of their moves, so four sums per knot say it all."""

    def __init__(self, group: SortedGroup, knots: GroupMap) -> None:
        start = np.searchsorted(group.scores, knots.scores[0])
        stop = np.searchsorted(group.scores, knots.scores[-1], "right")
        self._outer = group.take(np.r_[:start, stop : len(group)])
        inner = group.take(slice(start, stop))

        n_knots = len(knots.scores)
        edges = np.append(inner.scores.searchsorted(knots.scores), len(inner))
        if inner.draws is not None:
            pieces = np.where(inner.draws < 0, np.arange(n_knots).repeat(np.diff(edges)), inner.draws)
            inner = inner.take(pieces.argsort(kind="stable"))
            edges = np.append(0, np.bincount(pieces, minlength=n_knots).cumsum())
        counts, widths = edges[1:] - edges[:-1], np.append(np.diff(knots.scores), 0)
        filled, scratch = counts.nonzero()[0], np.empty(len(inner))

        def per_piece(one: Floats, other: Floats | float) -> Floats:
            sums, products = np.zeros(n_knots), np.multiply(one, other, out=scratch)
            if inner.weights is not None:
                products *= inner.weights
            sums[filled] = np.add.reduceat(products, edges[filled])
            return sums

        def per_knot(on_left: Floats, on_right: Floats) -> Floats:
            on_left[1:] += on_right[:-1]
            return on_left

        right = inner.scores - knots.scores.repeat(counts)
        right /= np.where(widths > 0, widths, 1).repeat(counts)
        left = 1 - right
        self._squares = per_knot(per_piece(left, left), per_piece(right, right))
        self._products = per_piece(left, right)[:-1]
        residuals = np.zeros(len(inner)) if inner.outcomes is None else inner.scores - inner.outcomes
        self._residuals = per_knot(per_piece(left, residuals), per_piece(right, residuals))
        self._masses = per_knot(per_piece(left, 1.0), per_piece(right, 1.0))
        self._raw_error = inner.total_of(np.square(residuals, out=scratch))

    def totals(self, rule: GroupMap | None) -> tuple[Floats, Floats, Floats]:
        """Weighted sums of moves, squared moves and squared errors: one of each for every rule in a stack."""
        moves = np.zeros(len(self._squares)) if rule is None else rule.values - rule.scores
        net, error = moves @ self._masses, self._raw_error + 2 * (moves @ self._residuals)
        moved = 2 * ((moves[..., :-1] * moves[..., 1:]) @ self._products)
        moved += np.square(moves, out=moves) @ self._squares
        error += moved
        if len(outer := self._outer):
            adjusted = outer.scores if rule is None else rule.beyond(outer.scores)
            weights = np.ones(len(outer)) if outer.weights is None else outer.weights
            net += (outer_moves := adjusted - outer.scores) @ weights
            moved += np.square(outer_moves) @ weights
            if outer.outcomes is not None:
                error += np.square(adjusted - outer.outcomes) @ weights
        return net, np.maximum(moved, 0.0), np.maximum(error, 0.0)
