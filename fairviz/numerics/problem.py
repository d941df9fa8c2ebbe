"""The optimisation problem, and the test that shows a solution to be optimal."""

from dataclasses import dataclass, replace

import numpy as np
from propcache import cached_property

from fairviz.numerics.blocks import Blocks
from fairviz.numerics.curves import Floats, Indices, group_slices, has_falls, raise_into_order
from fairviz.numerics.distances import largest_gap
from fairviz.numerics.isotonic import isotonic, limited_isotonic
from fairviz.numerics.losses import SQUARED, Loss

# A solution's cost may exceed the optimum by this share of the optimum's rise.
COST_TOLERANCE = 5e-5
SOLVING = "Finding the least costly adjustments"  # for reports of progress

Box = tuple[Floats | float, Floats | float]


@dataclass(frozen=True, eq=False)
class Problem:
    """Choose a value for each block, in order within each group, at least cost.

    Methods take one value per block along the last axis, and several candidates along the first.
    """

    blocks: Blocks
    targets: Floats  # on the scale of the predicted mean
    norm: float
    loss: Loss
    limits: Box  # the same for every block, or each block's own
    # With plug-in cost, the scores that the targets came from. The optimum is then ordered by itself.
    original: Floats | None

    @property
    def has_own_limits(self) -> bool:
        return isinstance(self.limits[0], np.ndarray)

    @property
    def has_limits(self) -> bool:
        return self.has_own_limits or self.limits != (-np.inf, np.inf)

    @cached_property
    def starts_free(self) -> bool:
        """Whether the cost is plug-in, and the scores are within the limits."""
        return self.original is not None and (
            self.free is self.original or np.array_equal(self.original, self.free)
        )

    @property
    def is_plain(self) -> bool:
        """Squared plug-in cost, with no limit in play."""
        return self.loss is SQUARED and self.starts_free and not self.has_own_limits

    def of_groups(self, groups: list[int]) -> tuple["Problem", Indices]:
        """The problem for these groups alone, and where its blocks are among all."""
        blocks, starts = self.blocks, self.blocks.group_starts
        members = np.concatenate([np.arange(starts[group], starts[group + 1]) for group in groups])
        shares = blocks.shares[groups]
        lower, upper = (np.broadcast_to(side, len(blocks))[members] for side in self.limits)
        return replace(
            self,
            blocks=Blocks(blocks.opens[groups], shares / shares.sum(), blocks.masses),
            targets=self.targets[members],
            limits=(lower, upper) if self.has_own_limits else self.limits,
            original=None if self.original is None else self.original[members],
        ), members

    @cached_property
    def free(self) -> Floats:
        """The optimum with no tolerance to meet."""
        if self.original is None:
            return self._best_for(self.targets, self.limits)
        return self.original.clip(*self.limits) if self.has_limits else self.original

    @cached_property
    def free_gap(self) -> float:
        return float(self.gap(self.free))

    @cached_property
    def box(self) -> Box:
        """Every optimum lies within the free one's range, which is finite even when the limits are not."""
        low, high = float(self.free.min()), float(self.free.max())
        if not self.has_own_limits:
            return low, high
        return np.maximum(self.limits[0], low), np.minimum(self.limits[1], high)

    @cached_property
    def common_limits(self) -> tuple[Floats, Floats]:
        """In each column, the highest lower limit and the lowest upper one."""
        lower, upper = (self.blocks.curves(np.broadcast_to(side, len(self.blocks))) for side in self.box)
        return lower.max(axis=0), upper.min(axis=0)

    @cached_property
    def meeting(self) -> Floats:
        """Where the groups would meet, or come closest, rank by rank. A block takes its ranks' mean."""
        blocks, (lower, upper) = self.blocks, self.common_limits
        centre = self.loss.score(blocks.shares @ blocks.curves(self.targets))
        centre = centre.clip(np.minimum(lower, upper), np.maximum(lower, upper))
        return (blocks.means(centre) if blocks.has_ties else np.tile(centre, blocks.n_groups)).clip(*self.box)

    @cached_property
    def parity(self) -> Floats | None:
        """The optimum at ε = 0, if the limits allow it: one curve, flat across every chain of ties."""
        blocks, means = self.blocks, self.blocks.shares @ self.blocks.curves(self.targets)
        if self.is_plain and not blocks.has_ties:
            return np.concatenate([means.clip(*self.box)] * blocks.n_groups)
        starts = blocks.chain_starts
        masses = np.add.reduceat(blocks.masses, starts)
        if blocks.has_ties:
            means = np.add.reduceat(means * blocks.masses, starts) / masses
        lower, upper = self.box
        if self.has_own_limits:
            lower, upper = np.maximum.reduceat(self.common_limits[0], starts), self.common_limits[1][starts]
            if (lower > upper).any():
                return None
            means = limited_isotonic(means, masses, self.loss.mean(lower), self.loss.mean(upper), starts == 0)
        elif self.original is None:
            means = isotonic(means, masses)
        curve = np.maximum.accumulate(self.loss.score(means).clip(lower, upper))
        return np.repeat(curve, np.diff(starts, append=len(blocks.masses)))[blocks.first_column]

    @cached_property
    def free_range(self) -> tuple[float, float]:
        return float(self.free.min()), float(self.free.max())

    def gap(self, values: Floats) -> Floats:
        return largest_gap(self.blocks.curves(values).swapaxes(0, -2), self.norm, self.blocks.masses)

    def ordered(self, values: Floats) -> Floats:
        """Raise each value to the one before it in its group, which mends slight disorder."""
        if not self.blocks.has_ties:
            curves = self.blocks.curves(values)
            is_ordered = not np.count_nonzero(curves[..., 1:] < curves[..., :-1])
            return values if is_ordered else np.maximum.accumulate(curves, axis=-1).reshape(values.shape)
        starts = self.blocks.group_starts
        return raise_into_order(values.copy(), group_slices(starts)) if has_falls(values, starts) else values

    def nearest(self, values: Floats, weights: Floats, box: Box) -> Floats:
        """The nearest values within ``box``, in order unless the optimum is ordered by itself."""
        if self.original is not None:
            return values.clip(*box)
        rows, weights = np.atleast_2d(*np.broadcast_arrays(values, weights))
        if self.has_own_limits:
            opens = self.blocks.first_column == 0
            flat = (np.broadcast_to(part, rows.shape).ravel() for part in (rows, weights, *box, opens))
            return limited_isotonic(*flat).reshape(values.shape)
        pooled = [self._isotonic_by_group(*row) for row in zip(rows, weights, strict=True)]
        return np.reshape(pooled, values.shape).clip(*box)

    def _isotonic_by_group(self, values: Floats, weights: Floats) -> Floats:
        if self.loss is SQUARED:
            # Stacking the groups makes one call do. Means under other losses would lose digits by it.
            lift = np.ptp(values) * self.blocks.group
            return isotonic(values + lift, weights) - lift
        groups = group_slices(self.blocks.group_starts)
        return np.concatenate([isotonic(values[own], weights[own]) for own in groups])

    def _best_for(self, targets: Floats, box: Box) -> Floats:
        if self.loss is SQUARED:
            return self.nearest(targets, self.blocks.weights, box)
        if self.original is None:
            means = self.loss.mean(np.asarray(box[0])), self.loss.mean(np.asarray(box[1]))
            targets = self.nearest(targets, self.blocks.weights, means)
        return self.loss.score(targets).clip(*box)

    def rise(self, values: Floats) -> Floats:
        """The cost of ``values`` above the free optimum's."""
        return np.vecdot(self.loss.excess(values, self.free, self.targets), self.blocks.weights)

    def response(self, slopes: Floats) -> Floats:
        """The values that minimise the cost plus a linear term with these ``slopes``."""
        return self._best_for(self.targets - slopes / self.blocks.weights, self.box)

    def dual_value(self, slopes: Floats, response: Floats) -> Floats:
        """That minimum, less the free optimum's cost."""
        return self.rise(response) + np.vecdot(slopes, response)

    @cached_property
    def rounding(self) -> float:
        """Differences in cost below this are noise."""
        weights = self.blocks.weights
        # Only squared loss has an excess free of cancellation.
        cancelled = 0 if self.loss is SQUARED else 1
        slopes = np.abs(self.loss.mean(self.free) - self.targets) + cancelled
        digits = weights @ ((slopes + self.free_gap) * (np.abs(self.free) + cancelled))
        curves = self.blocks.curves(self.free)
        spread = self.blocks.shares @ np.square(curves - self.blocks.shares @ curves) @ self.blocks.masses
        return float(1e-12 * spread + 1e-14 * digits)

    def shortfall(self, values: Floats, lower_bound: Floats) -> Floats:
        """How far feasible ``values`` are from proven optimal; at most 1 means proven."""
        allowed = COST_TOLERANCE * np.maximum(lower_bound, 0) + self.rounding
        return (self.rise(values) - lower_bound) / np.maximum(allowed, 1e-300)

    def at_tolerance(self, values: Floats, reached: Floats, epsilons: Floats, inner: "Feasible") -> Floats:
        """Blend ordered ``values``, whose gap is ``reached``, to a gap of ε at most.

        Those outside the tolerance go toward ``inner``, and the rest toward the free optimum.
        """
        outside = reached > epsilons
        ends = np.where(outside[..., None], inner.values, self.free)
        share = (epsilons - reached) / (np.where(outside, inner.gap, self.free_gap) - reached)
        ends -= values
        ends *= share[..., None]
        return ends + values

    def aim(self, epsilons: Floats, least: float, rise: Floats, price: Floats, slack: float) -> Floats:
        """Tolerances a little tighter, at little cost. ``price`` is the cost of a unit of gap.

        Iterates that aim there meet ε by themselves. Blending them inward would move everyone a little.
        """
        reach = rise / np.maximum(price, 2 * rise / (self.free_gap - epsilons) + 1e-300)
        return epsilons - np.minimum(0.5 * slack * COST_TOLERANCE * reach, (epsilons - least) / 2)


@dataclass(frozen=True)
class Feasible:
    """Ordered values within the limits, and their gap."""

    values: Floats
    gap: float
