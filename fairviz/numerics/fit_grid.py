"""The ranks at which the solver sees every group, and the way from its curves back to each group's knots."""

import numpy as np
from numpy.typing import NDArray
from propcache import cached_property

from fairviz.numerics.curves import MOST_RANKS, Floats
from fairviz.numerics.outlines import Outline, by_size, even_edges

# The solver's time grows with ranks, groups and segments, so many of those share wider cells in the centre.
MOST_POINTS = 4_000
FEWEST_CELLS = 400
OUTER_ROWS = 6  # of a small group, at each end, that get ranks of their own
OUTER_SHARE = 0.005  # the same for a large group
ALIKE = 1.25  # the largest group over the smallest
SPACING = 0.03  # such ranks are kept about this far apart in log-odds


class FitGrid:
    """The ranks are those of the finest pair, with a few more in the tails."""

    def __init__(
        self, outlines: list[Outline], shares: Floats, norm: float, n_segments: int, has_limits: bool
    ) -> None:
        self.outlines, self.shares = outlines, shares
        *smaller, base, largest = (outlines[place] for place in by_size(outlines))
        # Under W∞ trimming mends what the smallest group's ranks miss, but limits can make that dear.
        is_coarse = (
            norm == np.inf and not has_limits and bool(smaller) and _are_alike([*smaller, base, largest])
        )
        base = smaller[0] if is_coarse else base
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
        if (smaller and not is_coarse) or base.is_large:
            self._add_ranks(norm, base.is_large)
        self._hits = np.array([outline.steps_at(self.ranks) for outline in outlines])
        self._repeats = self._hits[:, 1:] == self._hits[:, :-1]
        has_repeats = self._repeats.any()
        # Whether the solver's gaps are the measured ones.
        self.is_exact = not (is_thinned or has_repeats) and (
            (not smaller and not base.is_large)
            or all(np.array_equal(outline.edges, base.edges) and not outline.is_large for outline in outlines)
        )
        self.curves = np.array([one.scores[hits] for one, hits in zip(outlines, self._hits, strict=True)])
        if has_repeats:
            self.curves = self._straightened()

    @cached_property
    def ties(self) -> NDArray[np.bool_]:
        """For each group, whether its curve is level from each rank to the next."""
        return self.curves[:, 1:] <= self.curves[:, :-1]

    def positions(self, keep_ties: bool) -> Floats:
        """Where each knot lies among the ranks, by its score. A tie lies at its middle, or is spread out."""
        places, found = np.arange(len(self.ranks), dtype=float), []
        has_ties = np.logical_or.reduce(self.ties, axis=1).tolist()
        for group, outline in enumerate(self.outlines):
            curve = self.curves[group]
            found.append(own := np.interp(outline.scores, curve, places))
            if keep_ties and not has_ties[group]:
                continue
            first, stop = (curve.searchsorted(outline.scores, side) for side in ("left", "right"))
            tied = stop > first
            first, last = first[tied], stop[tied] - 1
            if keep_ties:
                at = (self.ranks[first] + self.ranks[last]) / 2
            else:
                anchors = outline.ranks.copy()
                anchors[self._hits[group]] = self._anchors[group]
                at = anchors[tied]
            own[tied] = np.interp(at, self.ranks, places).clip(first, last)
        return np.concatenate(found)

    def _add_ranks(self, norm: float, has_large_pair: bool) -> None:
        outer = np.concatenate([_outer_ranks(one, norm, has_large_pair) for one in self.outlines])
        # One rank is enough in each slot, and none is needed where there is one already.
        slots = _slots(np.concatenate([self.ranks, outer]))
        taken, slots = slots[: len(self.ranks)], slots[len(self.ranks) :]
        is_free = taken.take(taken.searchsorted(slots), mode="clip") != slots
        added = list(dict(zip(slots[is_free].tolist(), outer[is_free].tolist(), strict=True)).values())
        if has_large_pair and norm == np.inf and self.masses[0] > 1.001 / MOST_RANKS:
            added += 0.5 / MOST_RANKS, 1 - 0.5 / MOST_RANKS
        self.ranks = np.concatenate([self.ranks, added])
        self.ranks.sort(kind="stable")  # the quickest for what is nearly in order
        self.cells = self.cell_edges[1:-1].searchsorted(self.ranks)
        halfway = (self.ranks[:-1] + self.ranks[1:]) / 2
        edges = np.where(self.cells[:-1] == self.cells[1:], halfway, self.cell_edges[self.cells[1:]])
        edges = np.concatenate([[0.0], edges, [1.0]])
        self.masses = edges[1:] - edges[:-1]

    @cached_property
    def _anchors(self) -> Floats:
        """Where the step that holds each rank stands: at that rank if it holds no other, or else midway."""
        is_shared = np.zeros(self._hits.shape, bool)
        is_shared[:, 1:] = self._repeats
        is_shared[:, :-1] |= self._repeats
        middles = np.array([one.ranks[hits] for one, hits in zip(self.outlines, self._hits, strict=True)])
        return np.where(is_shared, middles.clip(self.ranks[0], self.ranks[-1]), self.ranks)

    def _straightened(self) -> Floats:
        """A row that holds several ranks is no tie, so its group's curve runs straight from row to row."""
        ranks, anchors = self.ranks, self._anchors
        curves = np.array([np.interp(ranks, anchors[k], self.curves[k]) for k in range(len(anchors))])
        # Past its outermost rows, a curve rises as those do that still have rows there.
        first, last = anchors[:, :1], anchors[:, -1:]
        known = ((first <= ranks[:-1]) & (ranks[1:] <= last)).astype(float)
        rises = self.shares @ ((curves[:, 1:] - curves[:, :-1]) * known)
        common = np.zeros(len(ranks))
        (rises / np.maximum(self.shares @ known, 1e-300)).cumsum(out=common[1:])
        within = np.minimum(
            np.maximum(common, np.interp(first, ranks, common)), np.interp(last, ranks, common)
        )
        return curves + (common - within)


def _are_alike(in_order: list[Outline]) -> bool:
    """Whether the groups are small, unweighted, and so close in size that their outer rows match up."""
    is_small = not in_order[-1].is_large and all(one.has_equal_steps for one in in_order)
    return is_small and len(in_order[-1].scores) <= ALIKE * len(in_order[0].scores)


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
