"""From the solver's curves to the result at every group's knots, and to the gaps that the rows will show."""

import numpy as np
from propcache import cached_property

from fairviz.numerics.curves import Floats, span_of
from fairviz.numerics.fit_grid import FitGrid
from fairviz.numerics.losses import SQUARED
from fairviz.numerics.maps import Between, keep_within
from fairviz.numerics.pair_grid import PairRanks
from fairviz.numerics.problem import Box
from fairviz.numerics.solvers.path import Path
from fairviz.numerics.terms import Terms

TOTAL_SLACK = 0.002
MOST_STRETCHES = 6


class KnotResults:
    """Results have shape (..., knots), with one group's knots after another's."""

    def __init__(self, grid: FitGrid, pair_ranks: PairRanks, terms: Terms, scores: Floats) -> None:
        self.grid, self.pair_ranks, self.terms = grid, pair_ranks, terms
        self.norm, self.limits, self._bounds = terms.norm, terms.limits, terms.bounds
        self.scores = scores
        self.positions = grid.positions(terms.keep_ties)
        self._is_plugin = terms.targets is None
        self._unmoved = self.scores if terms.bounds == (-np.inf, np.inf) else self.scores.clip(*terms.bounds)
        self.is_unlimited = self._is_plugin and terms.limits is None and self._unmoved is self.scores
        starts = np.arange(0, grid.curves.size, len(grid.ranks)).repeat(pair_ranks.counts)
        self._between = Between(self.positions, starts)
        self._weights = np.concatenate([outline.masses for outline in grid.outlines])
        self._weights *= grid.shares.repeat(pair_ranks.counts)
        self._span = low, high = span_of([outline.scores for outline in grid.outlines])
        self._rounding = 1e-14 * max(-low, high)

    @cached_property
    def path(self) -> Path:
        return self.terms.path(self.grid)

    def __call__(self, curves: Floats) -> Floats:
        """From shape (tolerances, groups, ranks)."""
        return self.finished(self.read(curves))

    def of_common(self, curve: Floats) -> Floats:
        return self(np.broadcast_to(curve, (1, *self.grid.curves.shape)))[0]

    def read(self, curves: Floats) -> Floats:
        """Each knot takes its curve's value at its position."""
        values = self._read(curves)
        values += self._offsets
        return values

    def finished(self, values: Floats) -> Floats:
        """The same array, brought within the limits and back to the total."""
        keep_within(values, *self.box)
        if self.is_unlimited:
            self._restore_total(values)
        return values

    def gaps(self, values: Floats) -> Floats:
        """Shape (..., pairs)."""
        return self.pair_ranks.joined_gaps(values, self.norm).T

    def with_gaps(self, values: Floats) -> tuple[Floats, Floats]:
        return values, self.gaps(values)

    @cached_property
    def free(self) -> Floats:
        """The results with no tolerance to meet."""
        return self._unmoved if self._is_plugin else self(self.path.free_curves[None])[0]

    def cost(self, values: Floats) -> Floats:
        """Twice the loss that results add to those. Under squared loss, their mean squared distance."""
        if (loss := self.terms.loss) is SQUARED:
            return np.square(values - self.free) @ self._weights
        return 2 * loss.excess(values, self.free, loss.mean(self.free)) @ self._weights

    def cheapest_blend(self, values: Floats, others: Floats) -> Floats:
        """Where the cost's slope along the way is zero, which is exact under squared loss."""
        way, mean = others - values, self.terms.loss.mean
        start, end = (((mean(one) - mean(self.free)) * way) @ self._weights for one in (values, others))
        shares = -start / np.maximum(end - start, 1e-300)
        return values + shares.clip(0, 1)[:, None] * way

    def is_far_dearer(self, values: Floats, others: Floats) -> bool:
        """Whether the mean move exceeds that of the others by the scores' standard deviation."""
        variance = np.square(self.scores - self.scores @ self._weights) @ self._weights
        extra = np.abs(values - self.free) - np.abs(others - self.free)
        return bool(extra @ self._weights > np.sqrt(variance))

    def _read(self, curves: Floats) -> Floats:
        return self._between(curves.reshape(len(curves), -1))

    @cached_property
    def _offsets(self) -> Floats:
        """Knots beyond the outer ranks, or beside a bound, keep their distance from the curve."""
        curves = self.grid.curves if self._unmoved is self.scores else self.grid.curves.clip(*self._bounds)
        offsets = self._unmoved - self._read(curves[None])
        offsets[np.abs(offsets) <= self._rounding] = 0
        return offsets

    def _restore_total(self, values: Floats, tries: int = MOST_STRETCHES) -> None:
        """Few ranks misjudge the total of skewed scores. One stretch for all groups mends that."""
        loss = self.terms.loss
        low, high, wanted = self._means
        # Under the other losses, a later blend loses some of the total too.
        share = TOTAL_SLACK if loss is SQUARED else TOTAL_SLACK / 2
        drifts, slack = loss.mean(values) @ self._weights - wanted, share * (wanted - low)
        if not (off := [row for row, drift in enumerate(drifts.tolist()) if abs(drift) > slack]):
            return
        # It starts from the lowest score that moves, so that the rows below stay put.
        means, has_moved = loss.mean(values[off]), np.abs(values[off] - self.scores) > self._rounding
        heights = (
            means
            - np.where(has_moved, np.minimum(means, loss.mean(self.scores)), high).min(axis=1, keepdims=True)
        ).clip(0)
        factors = (drifts.clip(-slack, slack) - drifts)[off] / np.maximum(heights @ self._weights, 1e-300)
        means += factors.clip(-0.5, 1)[:, None] * heights
        values[off] = np.where(heights > 0, loss.score(means.clip(low, high)).clip(*self.box), values[off])
        # What would have gone past the highest score is still missing.
        lost = ((means - high).clip(0) @ self._weights).tolist()
        if tries > 1 and (short := [row for row, own in zip(off, lost, strict=True) if own > slack / 4]):
            self._restore_total(some := values[short], tries - 1)
            values[short] = some

    @cached_property
    def _means(self) -> tuple[float, float, float]:
        """On the scale of the total: the lowest score, the highest, and the mean."""
        mean = self.terms.loss.mean
        low, high = mean(np.array(self._span)).tolist()
        return low, high, float(mean(self.scores) @ self._weights)

    @cached_property
    def box(self) -> Box:
        """No result leaves its limits, or the range of the scores and of the outcomes' fit."""
        low, high = self._span
        if not self._is_plugin:
            low, high = min(low, self.path.free_curves.min()), max(high, self.path.free_curves.max())
        if self.limits is None:
            lower, upper = (min(max(end, self._bounds[0]), self._bounds[1]) for end in (low, high))
        else:
            lower, upper = np.clip(self.limits.around_measured(self.scores), low, high).clip(*self._bounds)
        return lower, upper
