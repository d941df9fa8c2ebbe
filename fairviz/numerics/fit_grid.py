"""The ranks at which the solver sees every group, and the way from its curves back to each group's knots."""

import numpy as np

from fairviz.numerics.curves import MOST_RANKS, Floats
from fairviz.numerics.outlines import Outline, by_size, even_edges

# The solver's time grows with ranks, groups and segments, so many of those share wider cells in the centre.
MOST_POINTS = 4_000
FEWEST_CELLS = 400
OUTER_ROWS = 6  # of a small group, at each end, that get ranks of their own
OUTER_SHARE = 0.005  # the same for a large group
SPACING = 0.03  # such ranks are kept about this far apart in log-odds


class FitGrid:
    """The ranks are those of the finest pair, with a few more in the tails."""

    def __init__(self, outlines: list[Outline], shares: Floats, norm: float, n_segments: int = 1) -> None:
        self.outlines, self.shares = outlines, shares
        *smaller, second, _ = by_size(outlines)
        base = outlines[second]
        self.cell_edges = even_edges(min(base.rows or 0, MOST_RANKS)) if base.is_large else base.edges
        most_cells = max(FEWEST_CELLS, MOST_POINTS // (len(outlines) * (n_segments if base.is_large else 1)))
        is_thinned = (
            base.rows is not None
            and len(self.cell_edges) > most_cells + 1
            and norm != np.inf  # where one rank that the solver did not see would tighten everyone's rule
            # Few distinct scores make a small problem anyway, and wide cells would blur where their ties end.
            and sum(np.count_nonzero(np.diff(outline.scores)) for outline in outlines) > most_cells
        )
        if is_thinned:
            self.cell_edges = _thinned(self.cell_edges, most_cells)
        self.ranks = (self.cell_edges[:-1] + self.cell_edges[1:]) / 2
        self.cells = np.arange(len(self.ranks))  # the cell that each rank lies in
        self.masses = self.cell_edges[1:] - self.cell_edges[:-1]
        if base.rows is None:
            self.curves = np.array([outline.scores for outline in outlines])
            self.is_exact = True
            return
        if smaller or base.is_large:
            self._add_ranks(norm, base.is_large)
        self._hits = [outline.steps_at(self.ranks) for outline in outlines]
        self._repeats = [bool((hits[1:] == hits[:-1]).any()) for hits in self._hits]
        # Whether the solver's gaps are the measured ones.
        self.is_exact = not (is_thinned or any(self._repeats)) and (
            (not smaller and not base.is_large)
            or all(np.array_equal(outline.edges, base.edges) and not outline.is_large for outline in outlines)
        )
        self.curves = self._curves()

    def positions(self, keep_ties: bool) -> Floats:
        """Where each knot lies among the ranks, by its score. A tie lies at its middle, or is spread out."""
        places, found = np.arange(len(self.ranks), dtype=float), []
        for group, (outline, curve) in enumerate(zip(self.outlines, self.curves, strict=True)):
            found.append(own := np.interp(outline.scores, curve, places))
            if (curve[1:] > curve[:-1]).all() and keep_ties:
                continue
            first, stop = (curve.searchsorted(outline.scores, side) for side in ("left", "right"))
            tied = stop > first
            first, last = first[tied], stop[tied] - 1
            at = (self.ranks[first] + self.ranks[last]) / 2 if keep_ties else self._anchors(group)[tied]
            own[tied] = np.interp(at, self.ranks, places).clip(first, last)
        return np.concatenate(found)

    def _add_ranks(self, norm: float, has_large_pair: bool) -> None:
        outer = np.concatenate([_outer_ranks(one, norm, has_large_pair) for one in self.outlines])
        # One rank is enough in each slot, and none is needed where there is one already.
        taken, slots = _slots(self.ranks), _slots(outer)
        is_free = taken.take(taken.searchsorted(slots), mode="clip") != slots
        added = np.array(
            list(dict(zip(slots[is_free].tolist(), outer[is_free].tolist(), strict=True)).values())
        )
        if has_large_pair and norm == np.inf and self.masses[0] > 1.001 / MOST_RANKS:
            added = np.append(added, [0.5 / MOST_RANKS, 1 - 0.5 / MOST_RANKS])
        self.ranks = np.sort(np.concatenate([self.ranks, added]))
        self.cells = self.cell_edges[1:-1].searchsorted(self.ranks)
        halfway = (self.ranks[:-1] + self.ranks[1:]) / 2
        edges = np.where(self.cells[:-1] == self.cells[1:], halfway, self.cell_edges[self.cells[1:]])
        edges = np.concatenate([[0.0], edges, [1.0]])
        self.masses = edges[1:] - edges[:-1]

    def _anchors(self, group: int) -> Floats:
        """The rank at which each step's score stands: the one rank that falls in it, or else its middle."""
        outline, hits = self.outlines[group], self._hits[group]
        once = np.bincount(hits)[hits] == 1
        anchors = outline.ranks.clip(self.ranks[0], self.ranks[-1])
        anchors[hits[once]] = self.ranks[once]
        return anchors

    def _curves(self) -> Floats:
        """A row that holds several ranks is no tie, so its group's curve runs straight from row to row."""
        curves = np.array([one.scores[hits] for one, hits in zip(self.outlines, self._hits, strict=True)])
        if not any(self._repeats):
            return curves
        ends = np.array([(self.ranks[0], self.ranks[-1])] * len(curves))
        for group in np.flatnonzero(self._repeats).tolist():
            steps = np.bincount(self._hits[group]).nonzero()[0]
            anchors = self._anchors(group)[steps]
            curves[group] = np.interp(self.ranks, anchors, self.outlines[group].scores[steps])
            ends[group] = anchors[0], anchors[-1]
        # Past its outermost rows, a curve rises as those do that still have rows there.
        known = (ends[:, :1] <= self.ranks[:-1]) & (self.ranks[1:] <= ends[:, 1:])
        rises = (
            self.shares @ ((curves[:, 1:] - curves[:, :-1]) * known) / np.maximum(self.shares @ known, 1e-300)
        )
        common = np.concatenate([[0.0], rises.cumsum()])
        at_ends = np.interp(ends, self.ranks, common)
        return curves + np.minimum(common - at_ends[:, :1], 0) + np.maximum(common - at_ends[:, 1:], 0)


def _thinned(edges: Floats, n_cells: int) -> Floats:
    """Some of the edges, closest together in the tails."""
    return edges[
        np.unique(np.round((len(edges) - 1) * np.sin(np.pi / 2 * even_edges(n_cells)) ** 2).astype(np.intp))
    ]


def _outer_ranks(outline: Outline, norm: float, has_large_pair: bool) -> Floats:
    if not outline.is_large:
        return np.concatenate([outline.ranks[:OUTER_ROWS], outline.ranks[-OUTER_ROWS:]])
    measured = has_large_pair and norm != np.inf
    return outline.ranks[np.abs(outline.ranks - 0.5) > 0.5 - OUTER_SHARE] if measured else np.zeros(0)


def _slots(at: Floats) -> Floats:
    return np.rint(np.log((at + 1e-15) / (1 + 1e-15 - at)) / SPACING)
