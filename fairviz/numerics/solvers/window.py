"""W∞ with plug-in cost: at each rank, every group is clipped into the cheapest window of width ε."""

import numpy as np

from fairviz.numerics.curves import Floats
from fairviz.numerics.isotonic import isotonic, limited_isotonic
from fairviz.numerics.losses import SQUARED
from fairviz.numerics.maps import keep_within
from fairviz.numerics.problem import Problem

MOST_STEPS = 60


def _floor_limits(
    problem: Problem, epsilon: Floats | float, span: slice = slice(None)
) -> tuple[Floats, Floats]:
    """A window must meet every group's limits, and need not leave the range of the free optimum."""
    reach, room = problem.common_limits
    lowest, highest = problem.free_range
    upper = np.minimum(room[span], highest - epsilon)
    return np.minimum(np.maximum(reach[span] - epsilon, lowest), upper), upper


def _running(rows: Floats) -> Floats:
    """Sums down the columns, in place. ``np.cumsum`` would take each of those in turn."""
    for place in range(1, len(rows)):
        rows[place] += rows[place - 1]
    return rows


def one_way(problem: Problem, raises: bool, epsilons: Floats) -> Floats:
    """Raises only or cuts only, with any loss and ties: each block moves as little as its neighbours force.

    Every move costs more the further it goes, so the least moves that meet the tolerance are optimal.
    """
    blocks, sign = problem.blocks, 1 if raises else -1
    ends = blocks.last_column if raises else blocks.first_column
    values, rows = np.tile(sign * problem.free, (len(epsilons), 1)), np.arange(len(epsilons))
    while len(rows):
        own = values[rows]
        needed = blocks.curves(own).max(axis=1).take(ends, axis=1) - epsilons[rows, None]
        values[rows] = np.maximum(own, needed)
        # A tie that moves may force the blocks beside it to follow.
        rows = rows[(needed > own).any(axis=1) & blocks.has_ties]
    values *= sign
    values[np.abs(values - values.clip(*problem.box)).max(axis=1) > 1e-12 * problem.free_gap] = np.nan
    return values


class Window:
    """Squared loss without ties, in closed form.

    As the window narrows, groups join its floor from below or its ceiling from above, one at a time.
    The multiplier that balances them is a convex broken line in ε, and the floor a concave one in that.
    """

    def __init__(self, problem: Problem) -> None:
        assert problem.original is not None
        self.problem, blocks = problem, problem.blocks
        self.curves = blocks.curves(problem.original)
        order, columns = self.curves.argsort(axis=0, kind="stable"), np.arange(len(blocks.masses))
        values = self.curves.take(order * len(columns) + columns)
        # Row j describes the cut between the j + 1 lowest groups and the rest.
        below, above = _running(blocks.shares.take(order[:-1])), _running(blocks.shares.take(order[:0:-1]))
        steps = values[1:] - values[:-1]
        lifts, drops = _running(below * steps), _running(above * steps[::-1])
        # Each edge of the window as a line in the multiplier, for each number of groups on it.
        self.floors, ceilings = values[1:] - lifts / below, values[-2::-1] + drops / above
        self.floor_slopes = 1 / below
        # The places of the lines in force as each group joins, on whichever edge reaches one first.
        on_floor, on_ceiling = np.empty((2, *steps.shape), np.intp)
        on_floor[0] = on_ceiling[0] = columns
        for done in range(len(steps) - 1):
            joins = (lifts.take(on_floor[done]) <= drops.take(on_ceiling[done])) * len(columns)
            on_floor[done + 1], on_ceiling[done + 1] = (
                on_floor[done] + joins,
                on_ceiling[done] + (len(columns) - joins),
            )
        self.widths = ceilings.take(on_ceiling) - self.floors.take(on_floor)
        self.multiplier_slopes = 1 / (1 / above.take(on_ceiling) + self.floor_slopes.take(on_floor))

    def __call__(self, epsilons: Floats) -> Floats:
        width = epsilons[:, None, None]
        multiplier = ((self.widths - width) * self.multiplier_slopes).max(axis=1, keepdims=True)
        floor = (self.floors + multiplier * self.floor_slopes).min(axis=1, keepdims=True)
        if not self.problem.is_plain:
            keep_within(floor, *_floor_limits(self.problem, width))
        values = np.maximum(self.curves, floor)
        return np.minimum(values, floor + width, out=values).reshape(len(epsilons), -1)


class RisingWindow:
    """Any loss and ties, by Newton's method on the floors, with an isotonic regression in each step.

    A block is raised to the floor of its last column, or lowered to the ceiling of its first. That leaves out
    one constraint: the floor must not rise by more than ε along a block. It binds only at small tolerances.
    """

    def __init__(self, problem: Problem) -> None:
        assert problem.original is not None
        self.problem, self.original = problem, problem.original
        blocks, curves = problem.blocks, problem.blocks.curves(problem.free)
        top, bottom = curves.max(axis=0), curves.min(axis=0)
        self.middle = (top + bottom) / 2
        # Each block has two terms, for being raised and for being lowered. One can move only if its block is
        # over ε from the furthest group on that side, so in this order a tolerance needs just the first few.
        distances = np.append(
            top[blocks.last_column] - problem.free, problem.free - bottom[blocks.first_column]
        )
        order = np.argsort(-distances)
        self.distances = distances[order[::-1]]
        self.lowers, self.owners = np.divmod(order, len(blocks))
        self.columns = np.append(blocks.last_column, blocks.first_column)[order]
        self.firsts, self.lasts = np.minimum.accumulate(self.columns), np.maximum.accumulate(self.columns)
        scores = self.original[self.owners]
        # With this, a column that moves nobody stays where it is, unless its neighbours need it to move.
        flattest = (blocks.weights * problem.loss.curvature(problem.loss.mean(problem.free))).min()
        self.least_curvature = max(1e-9 * float(flattest), 1e-150)
        self.terms = np.array(
            [
                scores,
                np.where(self.lowers, -np.inf, scores),
                np.where(self.lowers, scores, np.inf),
                blocks.weights[self.owners],
                problem.targets[self.owners],
            ]
        )

    def __call__(self, epsilons: Floats) -> Floats:
        """Rows are NaN where the constraint left out is broken."""
        values = np.tile(self.original, (len(epsilons), 1))
        for own, epsilon in zip(values, epsilons.tolist(), strict=True):
            count = len(self.distances) - int(self.distances.searchsorted(epsilon, "right"))
            ends = self._solve(epsilon, count)
            moved = (ends != self.terms[0, :count]).nonzero()[0]
            own[self.owners.take(moved)] = ends.take(moved)
        keep_within(values, *self.problem.box)
        values[~(self.problem.gap(values) <= epsilons + 1e-12 * self.problem.free_gap)] = np.nan
        return values

    def _solve(self, epsilon: float, count: int) -> Floats:
        """Where each of the first ``count`` terms takes its block."""
        problem, loss, columns = self.problem, self.problem.loss, self.columns[:count]
        scores, least, most, weights, targets = self.terms[:, :count]
        span = slice(self.firsts[count - 1], self.lasts[count - 1] + 1)
        columns, offsets = columns - span.start, epsilon * self.lowers[:count]
        lower, upper = _floor_limits(problem, epsilon, span)

        def clipped(floors: Floats) -> Floats:
            return keep_within(floors.take(columns) + offsets, least, most)

        def cost_of(ends: Floats) -> float:
            return float(loss.excess(ends, scores, targets) @ weights)

        floors = keep_within(self.middle[span] - epsilon / 2, lower, upper)
        ends, cost = clipped(floors), None
        for _ in range(MOST_STEPS):
            moving = ends != scores
            means, masses = loss.mean(ends), moving * weights
            slopes = np.bincount(columns, masses * (means - targets))
            bends = masses if loss is SQUARED else masses * loss.curvature(means)
            curvatures: Floats = np.add(np.bincount(columns, bends), self.least_curvature)
            wanted = floors - slopes / curvatures
            if problem.has_own_limits:
                wanted = limited_isotonic(wanted, curvatures, lower, upper, np.arange(len(floors)) == 0)
            else:
                wanted = keep_within(isotonic(wanted, curvatures), lower, upper)
            step, whole = wanted - floors, clipped(wanted)
            # Under squared loss, a whole step is exact if the same blocks move after it.
            if loss is SQUARED and (moving == (whole != scores)).all():
                return whole
            cost = cost or cost_of(ends)
            if -(slopes @ step) <= 1e-10 * cost:
                return ends
            for halvings in range(30):
                ends = clipped(floors + step / 2**halvings) if halvings else whole
                if (trial := cost_of(ends)) < cost:
                    break
            floors, cost = floors + step / 2**halvings, trial
        return np.full(count, np.nan)
