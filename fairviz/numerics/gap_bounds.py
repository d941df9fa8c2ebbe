"""Bounds on the widest gap over the central ranks, among cells that are compared in sets.

Ranks are handled as angles, arcsin √rank. On that scale their noise is the same in the tails as elsewhere.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from propcache import cached_property

from fairviz.numerics.curves import Floats, Indices, SortedGroup
from fairviz.numerics.distances import gap, largest_gap, pair_gaps, w2_gaps
from fairviz.numerics.resampling import Resampler, far_quantiles, quantiles, rows_at_ranks
from fairviz.numerics.run_sums import BLOCK

MOST_RANKS = 1_200
MOST_COLUMNS, FEWEST_COLUMNS = 80, 20  # the ranks that one resample reads, in each cell
COLUMNS_IN_ALL = 1_200
MANY_CELLS = 12  # whose widest gap varies so little that half the resamples do
LONGEST_TAIL = 4
RIGHT_ANGLE = np.pi / 2

Values = Sequence[Sequence[Floats]]  # for each set, each cell's values at ``GapBounds.rows``


@dataclass(frozen=True, eq=False)
class SampledCell:
    rows: SortedGroup
    buckets: Indices
    inflation: float = 1.0  # of its ranks' noise


class GapBounds:
    """The rows that each resample reads are found once. They serve any values that keep the rows' order."""

    def __init__(
        self,
        sets: Sequence[Sequence[SampledCell]],
        resampler: Resampler,
        tail: float,
        norm: float,
        size: float,
    ) -> None:
        """``tail`` is the share of ranks left out at each end, and ``size`` the smallest cell's people."""
        n_cells = sum(map(len, sets))
        n_columns = int(np.clip(COLUMNS_IN_ALL // n_cells, FEWEST_COLUMNS, MOST_COLUMNS))
        n_resamples = resampler.count // (2 if n_cells > MANY_CELLS else 1)
        self._sets = [_ComparedSet(cells, resampler, tail, norm, n_resamples, n_columns) for cells in sets]
        self._norm = norm
        self.rows = [one.read for one in self._sets]
        # Samples that missed a long tail look both fairer and surer than they are.
        longest = max(_tail_length(cell.rows, tail) for cells in sets for cell in cells)
        self._widening = float((1 + 0.3 / size**0.5) * longest**0.2)

    def of(self, values: Values) -> "BoundedGap":
        readings = [_Reading(one, own) for one, own in zip(self._sets, values, strict=True)]
        return BoundedGap(readings, self._norm, self._widening)


@dataclass(frozen=True, eq=False)
class BoundedGap:
    """The widest gap under one set of values, and its bounds."""

    _readings: list["_Reading"]
    _norm: float
    _widening: float

    @property
    def seen(self) -> float:
        if self._norm == np.inf:
            return max(gap(one.curves, np.inf) for one in self._readings)
        return float(max(one.pair_gaps.max() for one in self._readings))

    def ceilings(self, levels: Sequence[float]) -> list[float]:
        """The population's gap is at most each of these, with the confidence in ``levels``."""
        if self._norm == np.inf:
            # The gap lies at one rank of one pair, so a bound that holds for each alone is enough.
            reaches = [self._widening * NormalDist().inv_cdf(level) for level in levels]
            return [max(one.band_ceiling(reach) for one in self._readings) for reach in reaches]
        widest = np.max([one.widest_resampled() for one in self._readings], axis=0)
        return far_quantiles(widest, levels, self._widening)

    def lower_bound(self, confidence: float) -> tuple[float, Floats]:
        """A bound under the population's gap, perhaps negative, and the gaps that chance alone gives."""
        readings = self._readings
        if self._norm == np.inf:
            (reach,) = quantiles(np.max([one.set.extremes for one in readings], axis=0), [confidence])
            low = max(one.band_floor(reach) for one in readings)
            return low, np.max([largest_gap(one.pooled(), np.inf) for one in readings], axis=0)
        seen = np.concatenate([one.pair_gaps for one in readings])
        noise = np.concatenate([one.noise() for one in readings])
        chance = np.concatenate([one.chance() for one in readings])
        # Noise only adds to a gap, so percentiles would put the lower end too high. By the triangle
        # inequality, a pair's true gap is at least the one seen less the size of its noise. A cell that
        # missed its tail understates that noise, so the pair must also stand out from chance.
        lows = seen - _joint_quantiles(noise, confidence)
        lows = np.where(seen > _joint_quantiles(chance, confidence), lows, np.minimum(lows, 0))
        return float(lows.max()), chance.max(axis=0)


class _ComparedSet:
    """The rows that the curves, the resamples and the mixture read, in cells that are compared."""

    def __init__(
        self,
        cells: Sequence[SampledCell],
        resampler: Resampler,
        tail: float,
        norm: float,
        n_resamples: int,
        n_columns: int,
    ) -> None:
        self._cells, self.norm = [cell.rows for cell in cells], norm
        most_rows = max(map(len, self._cells))
        stride = max(min(MOST_RANKS, 8 * most_rows) // n_columns, 1)
        self._angles, self.masses = _grid(tail, n_columns * stride)
        ranks = np.sin(self._angles) ** 2
        self.rows = [rows_at_ranks(cell, ranks) for cell in self._cells]

        # Each resample reads every few ranks from a start of its own, so no step between ties goes unread.
        self.combs = np.arange(len(ranks)).reshape(n_columns, stride).T
        self.comb_of = np.arange(n_resamples) % stride
        self.scales = (self.masses * len(ranks))[self.combs] ** (1 / norm)
        self.resample_scales = self.scales[self.comb_of]
        angles, at = self._angles[self.combs][self.comb_of], ranks[self.combs][self.comb_of]
        shape = (len(cells), *at.shape)
        is_few = n_columns == MOST_COLUMNS  # narrow places save memory, but are widened on every use
        self.drawn = np.empty(shape, np.intp if is_few else np.min_scalar_type(most_rows))
        n_levels = int(np.clip(40 * most_rows**0.5, 400, 60_000))
        self.level_angles = np.linspace(0, RIGHT_ANGLE, n_levels)
        self.levels = np.empty(shape, np.intp if is_few else np.uint16)  # places among those
        self._spreads: list[Floats] = []
        standard_moves = []
        for cell, drawn, levels in zip(cells, self.drawn, self.levels, strict=True):
            resampled = resampler.ranks(cell.rows, cell.buckets, at)
            moved = _angle(resampled)
            if norm == np.inf:
                spread = np.maximum(np.sqrt(np.square(moved - angles).mean(axis=0)), 1e-12)
                self._spreads.append(np.interp(self._angles, angles.mean(axis=0), cell.inflation * spread))
                standard_moves.append((moved - angles) / spread)
            if cell.inflation != 1:
                moved = (angles + cell.inflation * (moved - angles)).clip(0, RIGHT_ANGLE)
                resampled = np.sin(moved) ** 2
            drawn[:] = rows_at_ranks(cell.rows, resampled)
            moved *= (n_levels - 1) / RIGHT_ANGLE
            np.add(moved, 0.5, out=levels, casting="unsafe")
        if norm == np.inf:
            highest, lowest = np.max(standard_moves, axis=0), np.min(standard_moves, axis=0)
            # Each resample's furthest move of any cell or pair at any rank, in standard errors.
            self.extremes = np.max([highest, -lowest, (highest - lowest) / 2**0.5], axis=(0, 2))
        self._bands: dict[float, list[Indices]] = {}

        pool_ranks, pool_masses = graded_ranks(0, len(ranks))
        totals = np.array([cell.total for cell in self._cells])
        self.pool_rows = [rows_at_ranks(cell, pool_ranks) for cell in self._cells]
        self.pool_masses = np.outer(totals / totals.sum(), pool_masses).ravel()
        # Of a large cell only some rows are ever read, unless by a band, which can reach any.
        self.read = [
            _renumbered(len(cell), uses) if norm != np.inf and len(cell) > at.size else slice(None)
            for cell, *uses in zip(self._cells, self.rows, self.drawn, self.pool_rows, strict=True)
        ]

    def bands(self, reach: float) -> list[Indices]:
        """For each cell, the rows that its ranks get to when they move by ``reach`` standard errors."""
        if reach not in self._bands:
            self._bands[reach] = [
                _band_rows(cell, self._angles, reach * spread)
                for cell, spread in zip(self._cells, self._spreads, strict=True)
            ]
        return self._bands[reach]


class _Reading:
    """One compared set's values. Resampled curves have shape (cells, resamples, columns)."""

    def __init__(self, compared: _ComparedSet, values: Sequence[Floats]) -> None:
        self.set, self._values = compared, values
        self.curves = np.array([own[rows] for own, rows in zip(values, compared.rows, strict=True)])

    @cached_property
    def pair_gaps(self) -> Floats:
        return pair_gaps(self.curves, self.set.norm, self.set.masses)

    def widest_resampled(self) -> Floats:
        """Each resample's widest gap. The resamples read fewer ranks, so they give only the change."""
        offsets, combs = self.pair_gaps - self._sizes(self._combed).T, self.set.comb_of
        widest, step = np.empty(len(combs)), max(BLOCK // (2 * len(self.pair_gaps)), 1)
        for some in (slice(start, start + step) for start in range(0, len(combs), step)):
            gaps = offsets.take(combs[some], axis=0)
            gaps += self._sizes(self._resampled[:, some]).T
            gaps.max(axis=1, out=widest[some])
        return widest

    def noise(self) -> Floats:
        seen = self._combed.take(self.set.comb_of, axis=1)
        return self._sizes(np.subtract(self._resampled, seen, out=seen))

    def chance(self) -> Floats:
        pooled = self.pooled()
        return self._sizes(np.multiply(pooled, self.set.resample_scales, out=pooled))

    def pooled(self) -> Floats:
        """The resamples' curves if every cell came from the mixture of them all."""
        compared = self.set
        mixed = np.concatenate([own[at] for own, at in zip(self._values, compared.pool_rows, strict=True)])
        order = np.argsort(mixed, kind="stable")
        masses = compared.pool_masses[order]
        angles = _angle(np.cumsum(masses) - masses / 2)
        return np.interp(compared.level_angles, angles, mixed[order]).take(compared.levels)

    def band_ceiling(self, reach: float) -> float:
        falls, rises = self._slacks(reach, bounded=True)
        return _widest(self.curves, rises, falls, 1)

    def band_floor(self, reach: float) -> float:
        falls, rises = self._slacks(reach, bounded=False)
        return _widest(self.curves, falls, rises, -1)

    def _slacks(self, reach: float, bounded: bool) -> tuple[Floats, Floats]:
        """How far each curve falls and rises when its ranks move by ``reach`` standard errors."""
        bands = list(zip(self._values, self.set.bands(reach), strict=True))
        slacks = np.abs(np.array([own.take(rows, mode="clip") for own, rows in bands]) - self.curves[:, None])
        if not bounded:
            slacks[np.array([(rows < 0) | (rows == len(own)) for own, rows in bands])] = np.inf
        return slacks[:, 0], slacks[:, 1]

    def _sizes(self, scaled: Floats) -> Floats:
        """Each pair's distance, in each resample or comb."""
        return w2_gaps(scaled) if self.set.norm == 2 and len(scaled) > 3 else pair_gaps(scaled, self.set.norm)

    @cached_property
    def _combed(self) -> Floats:
        return self.curves.take(self.set.combs, axis=1) * self.set.scales

    @cached_property
    def _resampled(self) -> Floats:
        resampled = np.empty(self.set.drawn.shape)
        for place, own in enumerate(self._values):
            own.take(self.set.drawn[place], out=resampled[place], mode="wrap")  # the default would buffer
        resampled *= self.set.resample_scales
        return resampled


def graded_ranks(tail: float, n_ranks: int) -> tuple[Floats, Floats]:
    """Central ranks, densest at the ends, and the share of them all that each stands for."""
    angles, masses = _grid(tail, n_ranks)
    return np.sin(angles) ** 2, masses


def _renumbered(n_rows: int, uses: Sequence[np.ndarray]) -> Indices:
    """The rows that ``uses`` name. Each is overwritten with places among those."""
    is_used, places = np.zeros(n_rows, bool), np.empty(n_rows, np.int32)
    for rows in uses:
        is_used[rows] = True
    used = np.flatnonzero(is_used)
    places[used] = np.arange(len(used))
    for rows in uses:
        rows[:] = places[rows]
    return used


def _tail_length(cell: SortedGroup, tail: float) -> float:
    """The central ranks' range over the quartiles', as a multiple of a normal distribution's: 1 to 4."""
    low, first, third, high = cell.scores[rows_at_ranks(cell, np.array([tail, 0.25, 0.75, 1 - tail]))]
    normal = (third - first) * NormalDist().inv_cdf(tail) / NormalDist().inv_cdf(0.25)
    return float(np.clip((high - low) / normal, 1, LONGEST_TAIL)) if normal else LONGEST_TAIL


def _angle(ranks: Floats) -> Floats:
    roots = ranks.clip(0, 1)
    return np.arcsin(np.sqrt(roots, out=roots), out=roots)


def _grid(tail: float, n_ranks: int) -> tuple[Floats, Floats]:
    """Even angles over the central ranks, and the share of those ranks that each stands for."""
    first = np.arcsin(tail**0.5)
    edges = np.linspace(first, RIGHT_ANGLE - first, n_ranks + 1)
    return (edges[1:] + edges[:-1]) / 2, np.diff(np.sin(edges) ** 2) / (1 - 2 * tail)


def _band_rows(cell: SortedGroup, angles: Floats, reach: Floats) -> Indices:
    """The rows just outside each rank's band: -1 and len(cell) where the band runs off the rows."""
    half_row = 0.5 / len(cell)
    low, high = (
        np.sin((angles + side * reach).clip(0, RIGHT_ANGLE)) ** 2 + side * half_row for side in (-1, 1)
    )
    return np.array(
        [
            np.where(low < 0, -1, rows_at_ranks(cell, low)),
            np.where(high > 1, len(cell), rows_at_ranks(cell, high)),
        ]
    )


def _widest(curves: Floats, upper_slack: Floats, lower_slack: Floats, sign: int) -> float:
    """The largest difference of two curves, plus or minus their slacks, which add as independent errors."""
    upper, lower, widest = np.square(upper_slack), np.square(lower_slack), -np.inf
    kindest = lower.max(axis=0) if sign > 0 else lower.min(axis=0)
    at_most = curves - curves.min(axis=0) + sign * np.sqrt(upper + kindest)
    for place in np.argsort(-at_most.max(axis=1)):
        if len(at := np.flatnonzero(at_most[place] > widest)):
            differences = curves[place, at] - curves[:, at] + sign * np.sqrt(upper[place, at] + lower[:, at])
            differences[place] = -np.inf
            widest = max(widest, float(differences.max()))
    return widest


def _joint_quantiles(sizes: Floats, confidence: float) -> Floats:
    """For each row, a level that all the rows stay under together, in that share of the columns."""
    typical = np.maximum(sizes.mean(axis=1), 1e-300)
    return quantiles((sizes / typical[:, None]).max(axis=0), [confidence])[0] * typical
