"""The optimisation problem, and the tests that show a solution to be optimal."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairviz.numerics.curves import Floats, Indices
from fairviz.numerics.distances import gap
from fairviz.numerics.isotonic import isotonic, limited_isotonic
from fairviz.numerics.losses import SQUARED, Loss

# A solution's cost may exceed the optimum by this share of the optimum's rise.
COST_TOLERANCE = 5e-5


@dataclass(frozen=True, eq=False)
class Problem:
    """Choose ordered curves, one column per run of ranks, at least cost."""

    targets: Floats  # (groups, columns), on the scale of the predicted mean
    shares: Floats  # (groups,), summing to one
    masses: Floats  # (columns,), summing to one
    opens_block: NDArray[np.bool_]  # (groups, columns): False where tied to the column before
    norm: float
    loss: Loss
    bounds: tuple[float, float]
    original: Floats | None  # with plug-in cost, the curves that the targets came from
    limits: tuple[Floats, Floats] | None  # per knot, and within the bounds

    @cached_property
    def weights(self) -> Floats:
        return np.outer(self.shares, self.masses)

    @cached_property
    def has_ties(self) -> bool:
        return not self.opens_block.all()

    @cached_property
    def is_plain(self) -> bool:
        """Squared plug-in cost with no tie or bound in play, where the optimum is ordered by itself."""
        plugin = self.loss is SQUARED and self.original is not None
        return plugin and not (self.has_ties or self.limits) and np.array_equal(self.targets, self.free)

    @cached_property
    def block_starts(self) -> Indices:
        return np.flatnonzero(self.opens_block)

    @cached_property
    def block_of(self) -> Indices:
        return np.cumsum(self.opens_block).reshape(self.targets.shape) - 1

    @cached_property
    def block_weights(self) -> Floats:
        return np.add.reduceat(self.weights.ravel(), self.block_starts)

    @cached_property
    def group_blocks(self) -> list[slice]:
        return [slice(first, last + 1) for first, last in self.block_of[:, [0, -1]].tolist()]

    def block_means(self, values: Floats) -> Floats:
        if not self.has_ties:
            return values.ravel()
        return np.add.reduceat((values * self.weights).ravel(), self.block_starts) / self.block_weights

    def spread(self, blocks: Floats) -> Floats:
        return blocks[self.block_of] if self.has_ties else blocks.reshape(self.targets.shape)

    def ordered(self, values: Floats, limits: tuple[Floats, Floats] | None = None) -> Floats:
        """The nearest curves that never fall, give tied ranks one value, and lie within ``limits``."""
        means = self.block_means(values)
        if limits is None:
            pooled = [isotonic(means[s], self.block_weights[s]) for s in self.group_blocks]
            return self.spread(np.concatenate(pooled))
        lower, upper = (limit.ravel()[self.block_starts] for limit in limits)
        opens = self.block_starts % len(self.masses) == 0
        return self.spread(limited_isotonic(means, self.block_weights, lower, upper, opens))

    def best_for(self, targets: Floats, box: tuple[Any, Any]) -> Floats:
        """The least costly curves within ``box`` for these targets, with no tolerance to meet."""
        limits = self.limits and (self.loss.mean(box[0]), self.loss.mean(box[1]))
        return self.loss.score(self.ordered(targets, limits)).clip(*box)

    @cached_property
    def free(self) -> Floats:
        """The optimum with no tolerance to meet."""
        box = self.limits or self.bounds
        return self.best_for(self.targets, box) if self.original is None else self.original.clip(*box)

    @cached_property
    def free_gap(self) -> float:
        return gap(self.free, self.norm, self.masses)

    @cached_property
    def box(self) -> tuple[Any, Any]:
        """Every optimum lies within the free one's range, which is finite even when the limits are not."""
        low, high = float(self.free.min()), float(self.free.max())
        if self.limits is None:
            return low, high
        return np.maximum(self.limits[0], low), np.minimum(self.limits[1], high)

    @cached_property
    def parity(self) -> Floats | None:
        """The optimum at ε = 0, if the limits allow it: one curve, flat across every chain of ties."""
        opens = self.opens_block.all(axis=0)
        starts = np.flatnonzero(opens)
        masses = np.add.reduceat(self.masses, starts)
        means = np.add.reduceat(self.shares @ self.targets * self.masses, starts) / masses
        lower, upper = self.box
        if self.limits is None:
            means = isotonic(means, masses)
        else:
            lower, upper = np.maximum.reduceat(lower.max(axis=0), starts), upper.min(axis=0)[starts]
            if (lower > upper).any():
                return None
            means = limited_isotonic(means, masses, self.loss.mean(lower), self.loss.mean(upper), starts == 0)
        curve = self.loss.score(means).clip(lower, upper)
        return np.broadcast_to(curve[np.cumsum(opens) - 1], self.targets.shape)

    def total(self, values: Floats) -> float:
        return float(self.shares @ values @ self.masses)

    def rise(self, curves: Floats) -> float:
        """The cost of ``curves`` above the free optimum's."""
        return self.total(self.loss.excess(curves, self.free, self.targets))

    @cached_property
    def rounding(self) -> float:
        """Differences in cost below this are noise."""
        far = self.free.mean(axis=0) if self.parity is None else self.parity
        slopes = np.abs(self.loss.mean(far) - self.targets)
        # Only squared loss has an excess free of cancellation.
        cancelled = 0 if self.loss is SQUARED else 1
        digits = self.total((slopes + cancelled) * (np.abs(far) + cancelled))
        return 1e-12 * abs(self.rise(far)) + 1e-14 * digits

    def within(self, curves: Floats, epsilon: float, inner: Floats, reached: float | None = None) -> Floats:
        """Pull ordered ``curves``, whose gap is ``reached``, toward ``inner`` ones until it is at most ε."""
        reached = gap(curves, self.norm, self.masses) if reached is None else reached
        if reached <= epsilon:
            return curves
        least = 0.0 if inner is self.parity else gap(inner, self.norm, self.masses)
        return inner + (curves - inner) * ((epsilon - least) / (reached - least))

    def shortfall(self, curves: Floats, lower_bound: float) -> float:
        """How far feasible ``curves`` are from proven optimal; at most 1 means proven."""
        allowed = COST_TOLERANCE * max(lower_bound, 0) + self.rounding
        return (self.rise(curves) - lower_bound) / max(allowed, 1e-300)
