"""A group's distribution in a bounded number of steps. Gaps and maps both rest on these."""

from dataclasses import dataclass

import numpy as np
from propcache import cached_property

from fairviz.numerics.curves import MOST_RANKS, Floats, Indices, SortedGroup

LARGE_GROUP = 1_000  # from this many rows, a group stands for a whole distribution, tails and all
RANK_MARGIN = 1e-12  # keeps a rank on a step's edge in that step when the edges round
# Counted from either end, steps are single rows at first and then grow by a tenth.
_TAIL_ROWS = np.unique(np.round(1.1 ** np.arange(200))).astype(np.intp)


@dataclass(frozen=True, eq=False)
class Outline:
    scores: Floats  # real ones, never falling
    edges: Floats  # the ranks from 0 to 1 at which the steps meet
    rows: int | None = None  # None where the steps are evenly spaced ranks that all groups share
    effective_size: float | None = None

    @property
    def is_large(self) -> bool:
        return self.rows is not None and self.rows >= LARGE_GROUP

    @cached_property
    def masses(self) -> Floats:
        return self.edges[1:] - self.edges[:-1]

    @cached_property
    def ranks(self) -> Floats:
        return self.edges[:-1] + self.masses / 2

    @property
    def has_equal_weights(self) -> bool:
        return self.rows == self.effective_size

    @property
    def has_equal_steps(self) -> bool:
        return len(self.scores) == self.rows and self.has_equal_weights

    def steps_at(self, at: Floats) -> Indices:
        if self.has_equal_steps and len(self.scores) <= MOST_RANKS:
            return ((at - RANK_MARGIN) * len(self.scores)).astype(np.intp)
        return self.edges[1:].searchsorted(at - RANK_MARGIN)


def even_edges(n_steps: int) -> Floats:
    return np.arange(n_steps + 1.0) / n_steps


def outline_of(group: SortedGroup, n_ranks: int | None = None) -> tuple[Outline, Indices]:
    """The outline, and the row behind each step. No row has two, unless ``n_ranks`` is given."""
    if n_ranks:
        rows = group.rows_at(n_ranks)
        return Outline(group.scores[rows], even_edges(n_ranks), None, group.effective_size), rows
    n_rows = len(group)
    running = None if group.weights is None else np.append(0.0, group.cumulative / group.total)
    if running is not None and group.draws is None:
        running = shared_by_ties(running, group.scores)
    if n_rows <= MOST_RANKS:
        rows, edges = np.arange(n_rows), even_edges(n_rows) if running is None else running
    else:
        tail = _TAIL_ROWS[: _TAIL_ROWS.searchsorted(max(30, 5 * n_rows / MOST_RANKS))]
        cuts = np.append(tail, n_rows - tail[::-1])
        outer = cuts / n_rows if running is None else running[cuts]
        edges = np.sort(np.append(even_edges(MOST_RANKS), outer), kind="stable")
        edges = edges[np.append(True, edges[1:] > edges[:-1] + 10 * RANK_MARGIN)]
        edges[-1] = 1
        rows = group.rows_reaching((edges[:-1] + edges[1:]) / 2)
        is_new = np.append(True, rows[1:] > rows[:-1])
        rows, edges = rows[is_new], edges[np.append(is_new, True)]
    return Outline(group.scores[rows], edges, n_rows, group.effective_size), rows


def shared_by_ties(edges: Floats, scores: Floats) -> Floats:
    """Rows' edges once tied rows share their weight evenly, so that their order never matters."""
    rises = scores[1:] != scores[:-1]
    if rises.all():
        return edges
    cuts = np.concatenate([[0], np.flatnonzero(rises) + 1, [len(scores)]])
    return np.interp(np.arange(len(edges)), cuts, edges[cuts])


def by_size(outlines: list[Outline]) -> list[int]:
    """The groups' places, from the fewest rows to the most."""
    return sorted(
        range(len(outlines)), key=lambda k: (outlines[k].rows or 0, outlines[k].effective_size or 0)
    )
