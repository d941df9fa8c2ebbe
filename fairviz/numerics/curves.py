"""Groups sorted once, and their quantile curves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from propcache import cached_property

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Blendable = TypeVar("Blendable", float, Floats)

LARGEST_MAGNITUDE = 1e100  # squares of anything larger can overflow
MOST_RANKS = 2_000


def ranks(n_ranks: int) -> Floats:
    return (np.arange(n_ranks) + 0.5) / n_ranks


def blended(start: Blendable, end: Blendable, share: Blendable | float) -> Blendable:
    """What lies ``share`` of the way from one to the other."""
    return start + share * (end - start)


@dataclass(frozen=True, eq=False)
class SortedGroup:
    """One group's rows in order of score. Weights are positive."""

    scores: Floats
    outcomes: Floats | None = None
    weights: Floats | None = None
    # Under a lottery, the knot that each row drew, or -1 where its score is not tied.
    draws: Indices | None = None
    places: Indices | None = None  # where each row stood before sorting, when that is needed

    def __len__(self) -> int:
        return len(self.scores)

    @cached_property
    def cumulative(self) -> Floats:
        return np.arange(1.0, len(self) + 1) if self.weights is None else np.cumsum(self.weights)

    @property
    def total(self) -> float:
        return float(len(self) if self.weights is None else self.cumulative[-1])

    @cached_property
    def effective_size(self) -> float:
        """The rows of equal weight that would be as precise (Kish's formula)."""
        return len(self) if self.weights is None else 1 / float(np.square(self.weights / self.total).sum())

    def rows_at(self, n_ranks: int) -> Indices:
        return self.rows_reaching(ranks(n_ranks))

    def rows_reaching(self, at: Floats) -> Indices:
        """The first row whose cumulative weight reaches each rank."""
        # The margin keeps a rank on a row's edge in that row when the product rounds.
        weight = at * (self.total * (1 - 1e-13))
        return weight.astype(np.intp) if self.weights is None else self.cumulative.searchsorted(weight)

    def curve(self, n_ranks: int) -> Floats:
        return self.scores[self.rows_at(n_ranks)]

    def take(self, rows: Indices | slice) -> "SortedGroup":
        return SortedGroup(
            self.scores[rows],
            None if self.outcomes is None else self.outcomes[rows],
            None if self.weights is None else self.weights[rows],
            None if self.draws is None else self.draws[rows],
            None if self.places is None else self.places[rows],
        )

    def total_of(self, values: Floats | NDArray[np.bool_]) -> float:
        return float(values.sum() if self.weights is None else values @ self.weights)

    def rank_span(self, scores: Floats) -> tuple[Floats, Floats]:
        """The share of weight below each score, and at or below it."""
        edges = np.concatenate([[0.0], self.cumulative]) / self.total
        return edges[np.searchsorted(self.scores, scores)], edges[
            np.searchsorted(self.scores, scores, "right")
        ]

    def cell_means(self, values: Floats, cells: int | Floats) -> Floats:
        """Mean of ``values`` in equal cells of rank or between edges. Equal scores share theirs."""
        edges = np.linspace(0, 1, cells + 1) if isinstance(cells, int) else cells
        ends = np.append(np.flatnonzero(np.diff(self.scores)), len(self) - 1)
        centre = values.mean()
        running = np.cumsum(values - centre if self.weights is None else (values - centre) * self.weights)
        at_edges = np.interp(
            edges * self.total,
            np.append(0, self.cumulative[ends]),
            np.append(0, running[ends]),
        )
        widths = np.maximum(np.diff(edges) * self.total, 1e-300)
        return np.clip(np.diff(at_edges) / widths + centre, values.min(), values.max())

    def concomitants(self, values: Floats, edges: Floats) -> Floats:
        """The value paired with the middle score of each cell of rank. Equal scores share their mean."""
        starts = np.flatnonzero(np.diff(self.scores, prepend=np.nan))
        weights = np.ones(len(self)) if self.weights is None else self.weights
        means = np.add.reduceat(values * weights, starts) / np.add.reduceat(weights, starts)
        rows = self.rows_reaching((edges[:-1] + edges[1:]) / 2)
        return means[np.searchsorted(starts, rows, "right") - 1]


def narrowed(codes: NDArray[np.signedinteger]) -> NDArray[np.signedinteger]:
    """Codes from -1 up, in the fewest bytes. A stable sort of one or two bytes takes a pass for each."""
    return codes.astype(np.min_scalar_type(-1 - int(codes.max(initial=0))), copy=False)


def rows_by_group(codes: NDArray[np.signedinteger], n_groups: int) -> Iterator[Indices]:
    if n_groups <= 4:
        return ((codes == code).nonzero()[0] for code in range(n_groups))
    order = np.argsort(narrowed(codes), kind="stable")
    return iter(np.split(order, np.cumsum(np.bincount(codes, minlength=n_groups))[:-1]))


def sort_groups(
    everyone: SortedGroup, codes: NDArray[np.signedinteger], n_groups: int
) -> tuple[SortedGroup, ...]:
    """Split rows that are not yet in order by group, and sort each. Rows of zero weight count for nothing."""
    weights = everyone.weights

    def sort(rows: Indices) -> SortedGroup:
        if weights is not None and not weights.all():
            rows = rows[weights[rows] > 0]
        own = everyone.take(rows)
        if all(more is None for more in (own.outcomes, own.weights, own.draws, own.places)):
            own.scores.sort()
            return own
        return own.take(
            np.argsort(own.scores) if own.draws is None else np.lexsort((narrowed(own.draws), own.scores))
        )

    return tuple(sort(rows) for rows in rows_by_group(codes, n_groups))


def group_slices(starts: Indices) -> list[slice]:
    """Where each group stands among values that give one group after another. The last start is the end."""
    return [slice(*ends) for ends in pairwise(starts.tolist())]


def has_falls(values: Floats, starts: Indices) -> bool:
    """Whether any of those values is below the one before it in its group."""
    falls = values[..., 1:] < values[..., :-1]
    falls[..., starts[1:-1] - 1] = False
    return bool(falls.any())


def raise_into_order(values: Floats, groups: Sequence[slice]) -> Floats:
    """The same array, with each value raised to the one before it in its group."""
    for own in groups:
        np.maximum.accumulate(values[..., own], axis=-1, out=values[..., own])
    return values


def percentiles_of(curves: Floats, percentiles: Sequence[float]) -> Floats:
    """As ``np.percentile`` along curves, which are in order already. Shape (percentiles, curves)."""
    places = np.multiply(percentiles, (curves.shape[1] - 1) / 100)
    left = places.astype(np.intp)
    return blended(curves[:, left], curves.take(left + 1, axis=1, mode="clip"), places - left).T


def curves_of(groups: Sequence[SortedGroup], n_ranks: int) -> Floats:
    return np.stack([group.curve(n_ranks) for group in groups])


def shares_of(groups: Sequence[SortedGroup]) -> Floats:
    totals = [group.total for group in groups]
    return np.array(totals) / sum(totals)


def span_of(sorted_scores: Sequence[Floats]) -> tuple[float, float]:
    """The lowest and the highest of all groups' scores."""
    return min([own.item(0) for own in sorted_scores]), max([own.item(-1) for own in sorted_scores])
