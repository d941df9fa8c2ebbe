"""Resamples of people, and what they do to ranks and to means, at a cost nearly free of the row count."""

from collections.abc import Iterable, Sequence

import numpy as np

from fairviz.numerics.curves import Floats, Indices, SortedGroup, blended
from fairviz.numerics.run_sums import blocks

BUCKETS = 256
FEWEST_RESAMPLES = 400
MOST_ROWS_UNSEEN = 5
_OUTER_POWERS = np.linspace(0, 1, 40)
ROUND_SHARES = np.outer(10.0 ** np.arange(-10, 0), [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8]).ravel().round(12)


def unseen_share(size: float) -> float:
    """The round share of ranks, at each end, that holds the outermost four or five of ``size`` people."""
    return float(ROUND_SHARES[np.searchsorted(ROUND_SHARES, min(MOST_ROWS_UNSEEN / size, 0.2), "right") - 1])


def people_in(group: SortedGroup, clusters: Indices | None) -> float:
    """The independent people of equal weight who would be as precise (Kish's formula)."""
    if clusters is None:
        return group.effective_size
    totals = np.bincount(np.unique(clusters[group.places], return_inverse=True)[1], group.weights)
    return 1 / float(np.square(totals / group.total).sum())


def mean_widening(size: float) -> float:
    """A mean's percentiles are too narrow in small or skewed samples. benchmarks/coverage.py checks this."""
    return float(1.08 + 1.5 / size**0.5)


def quantiles(resampled: Floats, levels: Sequence[float]) -> list[float]:
    """As ``np.quantile``, whose overhead would be a quarter of an estimate's time."""
    in_order, last = np.sort(resampled).item, len(resampled) - 1
    places = (divmod(level * last, 1) for level in levels)
    return [blended(in_order(int(at)), in_order(min(int(at) + 1, last)), share) for at, share in places]


def far_quantiles(resampled: Floats, levels: Sequence[float], widening: float) -> list[float]:
    """Percentiles of the resamples, moved out from their median."""
    middle, *found = quantiles(resampled, [0.5, *levels])
    return [middle + widening * (one - middle) for one in found]


class Resampler:
    """A Bayesian bootstrap of people: each resample gives each a random weight, for all their rows.

    People are dealt at random into buckets, which are as independent as they are and are weighted whole.
    """

    def __init__(
        self, cells: Sequence[SortedGroup], clusters: Indices | None, confidence: float, seed: int
    ) -> None:
        generator = np.random.default_rng([seed, 0])
        # A far quantile needs enough resamples beyond it.
        self.count = max(FEWEST_RESAMPLES, round(10 / (1 - confidence)))
        self.buckets = _deal(cells, clusters, generator)  # for each cell, its rows'
        self._weights = generator.standard_exponential((self.count, BUCKETS))

    def sums(self, buckets: Indices, values: Floats | None) -> Floats:
        """Each resample's sum of a value per row."""
        return self.weighted(np.bincount(buckets, values, BUCKETS))

    def weighted(self, by_bucket: np.ndarray) -> Floats:
        """The same from the buckets' own sums."""
        return self._weights @ by_bucket

    def ranks(self, cell: SortedGroup, buckets: Indices, at: Floats) -> Floats:
        """The sample's ranks at which the resamples have the ranks ``at``, of shape (resamples, columns)."""
        outer = ((len(cell) / 2) ** _OUTER_POWERS).round()
        even = np.linspace(0, len(cell), 25).round()
        edges = np.unique(np.concatenate([outer, even, len(cell) - outer])).astype(np.intp)
        # The first block is empty, so the sums that run over them start from zero.
        slots = np.repeat(np.arange(1, len(edges)) * BUCKETS, np.diff(edges))
        slots += buckets
        within = np.bincount(slots, cell.weights, len(edges) * BUCKETS).reshape(-1, BUCKETS).astype(float)
        resampled, seen = (self._weights[: len(at)] @ within.T).cumsum(axis=1), within.sum(axis=1).cumsum()
        # Laid end to end, all the resamples take one interpolation.
        apart = 2.0 * np.arange(len(at))[:, None]
        resampled /= resampled[:, -1:].copy()
        resampled += apart
        return np.interp(at + apart, resampled.ravel(), np.tile(seen / seen[-1], len(at)))


def _deal(
    cells: Sequence[SortedGroup], clusters: Indices | None, generator: np.random.Generator
) -> list[Indices]:
    """Cell by cell, so that the people of a small one seldom share a bucket."""
    if clusters is None:
        starts = np.cumsum([0, *map(len, cells)])
        return [(generator.permutation(len(c)) + s) % BUCKETS for c, s in zip(cells, starts, strict=False)]
    buckets, dealt = np.full(clusters.max() + 1, -1), 0
    for cell in sorted(cells, key=len):
        people = clusters[cell.places]
        new = np.unique(people[buckets[people] < 0])
        buckets[new] = (generator.permutation(len(new)) + dealt) % BUCKETS
        dealt += len(new)
    return [buckets[clusters[cell.places]] for cell in cells]


def rows_at_ranks(group: SortedGroup, at: Floats) -> Indices:
    rows = (
        (at * len(group)).astype(np.intp)
        if group.weights is None
        else np.searchsorted(group.cumulative, at * group.total)
    )
    return np.minimum(rows, len(group) - 1)


class CentralMeans:
    """Weighted means over each group's central ranks, seen and resampled.

    A resample has central rows of its own, so the extreme rows widen an interval without moving its centre.
    """

    def __init__(self, groups: Sequence[SortedGroup], tail: float, resampler: Resampler) -> None:
        self._resampler, self._buckets = resampler, np.concatenate(resampler.buckets)
        self.weights = np.ones(len(self._buckets))  # within the central ranks

        # For each group, where its two cuts fall among all rows: as seen, and then in each resample.
        cuts, scales, near, start = [], [], [], 0
        ends = np.array([tail, 1 - tail])
        for group, buckets in zip(groups, resampler.buckets, strict=True):
            totals = resampler.sums(buckets, group.weights)
            # A cut moves outward where a resample gives the outer rows too little weight.
            shortfall = tail - _outer_sums(group, buckets, tail, resampler) / totals[:, None]
            ranks = np.vstack([ends, ends + shortfall * [1, -1]]).clip(0, 1)
            rows = rows_at_ranks(group, ranks)
            cuts.append((rows + start, _weight_through(group, rows) - ranks * group.total))
            near += [np.arange(own.min(), own.max() + 1) + start for own in rows.T]
            scales.append(totals / group.total)
            if group.weights is not None:
                self.weights[start : start + len(group)] = group.weights
            start += len(group)
        cut_rows, self._cut_excess = (np.array(part) for part in zip(*cuts, strict=True))
        self._near = np.unique(np.concatenate(near))  # the rows that a cut can pass
        self._near_weights, self._cut_places = self.weights[self._near], self._near.searchsorted(cut_rows)
        for group, own in zip(
            groups, np.split(self.weights, np.cumsum(list(map(len, groups)))), strict=False
        ):
            _keep_central(own, group, ends)
        self._scales = np.array(scales)
        self._total, self._totals = self._sums(np.ones(len(self.weights[rows])) for rows in blocks(start))

    def __call__(self, values: Iterable[Floats]) -> tuple[float, Floats]:
        """The mean as seen, and in each resample. Values come group after group, in blocks of any length."""
        seen, resampled = self._sums(values)
        return seen / self._total, resampled / self._totals

    def _sums(self, values: Iterable[Floats]) -> tuple[float, Floats]:
        by_bucket, near, start = np.zeros(BUCKETS), np.empty(len(self._near)), 0
        for block in values:
            rows = slice(start, start + len(block))
            by_bucket += np.bincount(self._buckets[rows], block * self.weights[rows], BUCKETS)
            own = slice(*self._near.searchsorted([rows.start, rows.stop]))
            near[own] = block[self._near[own] - start]
            start = rows.stop
        places = self._cut_places
        below = (near * self._near_weights).cumsum()[places] - near[places] * self._cut_excess
        between = below[..., 1] - below[..., 0]
        taken_in = ((between[:, 1:] - between[:, :1]) * self._scales).sum(axis=0)
        return float(by_bucket.sum()), self._resampler.weighted(by_bucket) + taken_in


def _weight_through(group: SortedGroup, rows: Indices) -> Floats:
    """The weight up to and including each of the rows. The row -1 has none."""
    return (
        (rows + 1).astype(float) if group.weights is None else np.where(rows < 0, 0, group.cumulative[rows])
    )


def _keep_central(weights: Floats, group: SortedGroup, ends: Floats) -> None:
    """Cut each row's weight to the part that lies between the ranks ``ends``. Equal scores share theirs."""
    scores = np.unique(group.scores[rows_at_ranks(group, ends)])
    spans = np.transpose([group.scores.searchsorted(scores, side) for side in ("left", "right")])
    weights[: spans[0, 0]] = weights[spans[-1, 1] :] = 0
    for span in spans:
        below, through = _weight_through(group, span - 1) / group.total
        weights[slice(*span)] *= max(min(through, ends[1]) - max(below, ends[0]), 0) / (through - below)


def _outer_sums(group: SortedGroup, buckets: Indices, tail: float, resampler: Resampler) -> Floats:
    """Each resample's weight in the lowest ``tail`` of the sample's ranks, and in the highest."""
    low, high = rows_at_ranks(group, np.array([tail, 1 - tail]))
    sums = []
    for rows, ranks in ((np.arange(low + 1), (0, tail)), (np.arange(high, len(group)), (1 - tail, 1))):
        edges = _weight_through(group, np.append(rows[0] - 1, rows))
        sums.append(resampler.sums(buckets[rows], np.diff(edges.clip(*np.multiply(ranks, group.total)))))
    return np.transpose(sums)
