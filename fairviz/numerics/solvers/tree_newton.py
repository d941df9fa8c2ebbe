"""W2 for two groups with plug-in cost, under any loss, ties and limits, by Newton's method.

Two groups' overlapping blocks form trees of a simple shape: a spine of blocks that each overlap the next,
and leaves that lie within one of those. Eliminating the leaves makes each Newton system tridiagonal.
"""

import numpy as np

from fairviz.numerics.blocks import sums_at
from fairviz.numerics.curves import Floats
from fairviz.numerics.problem import COST_TOLERANCE, Feasible, Problem

MOST_STEPS = 20
HELD = 1e30  # multiplies the curvature of a block that its limit holds


class TreeNewton:
    """Inside, blocks are numbered spine first, and differences leaves first."""

    def __init__(self, problem: Problem, tightest: Feasible) -> None:
        self.problem, self.tightest, blocks = problem, tightest, problem.blocks
        first, second = blocks.at_column
        single = blocks.first_column == blocks.last_column
        at_leaf = single[first] | single[second]
        leaves, hubs = np.where(single[second], [second, first], [first, second])[:, at_leaf]
        spine = np.delete(np.arange(len(blocks)), leaves)
        spine = spine[np.argsort(blocks.first_column[spine] + blocks.last_column[spine], kind="stable")]
        self.order, self.n_spine = np.append(spine, leaves), len(spine)
        self.place = np.argsort(self.order)
        self.hubs, self.leaf_masses = self.place[hubs], blocks.masses[at_leaf]
        # Between each block of the spine and the next, which is zero where one tree ends.
        self.spine_masses = np.zeros(len(spine))
        self.spine_masses[self.place[blocks.at_column[:, ~at_leaf]].min(axis=0)] = blocks.masses[~at_leaf]
        self.masses = np.append(self.leaf_masses, self.spine_masses[:-1])
        self.weights, self.targets, self.lower, self.upper = (
            np.broadcast_to(values, len(blocks))[self.order]
            for values in (blocks.weights, problem.targets, *problem.box)
        )

    def __call__(self, epsilons: Floats) -> Floats:
        """Rows are NaN where the dual bound does not prove them optimal."""
        problem = self.problem
        start = problem.at_tolerance(
            problem.free, np.full(len(epsilons), problem.free_gap), epsilons, self.tightest
        )
        values, multipliers = self._iterate(start.take(self.order, axis=1), epsilons)
        differences = self._differences(values)
        slopes = (multipliers[:, None] * self._slopes(differences)).take(self.place, axis=1)
        price = multipliers * np.sqrt(np.vecdot(differences**2, self.masses))
        lower_bound = problem.dual_value(slopes, problem.response(slopes)) - epsilons * price
        values = problem.ordered(values.take(self.place, axis=1))
        values = problem.at_tolerance(values, problem.gap(values), epsilons, self.tightest)
        values[~(problem.shortfall(values, lower_bound) <= 1)] = np.nan
        return values

    def _iterate(self, values: Floats, epsilons: Floats) -> tuple[Floats, Floats]:
        """Values, and the multipliers of half their squared gap."""
        problem, loss = self.problem, self.problem.loss
        found, found_multipliers, rows = values.copy(), np.zeros(len(epsilons)), np.arange(len(epsilons))
        free = problem.free[self.order]
        for step in range(MOST_STEPS):
            means, differences = loss.mean(values), self._differences(values)
            gradient, normal = self.weights * (means - self.targets), self._slopes(differences)
            gaps, moves = np.sqrt(np.vecdot(differences**2, self.masses)), values - free
            rise = np.vecdot(gradient, moves) / 2  # near enough to steer by
            if not step:
                multipliers = -2 * rise / np.vecdot(normal, moves)
            gradient += multipliers[:, None] * normal
            curvature = self.weights * loss.curvature(means)
            if problem.is_limited:
                held = np.where(gradient > 0, values <= self.lower, values >= self.upper)
                np.multiply(curvature, HELD, out=curvature, where=held)
            aims = problem.aim(epsilons, self.tightest.gap, rise, multipliers * gaps, 0.5)
            settled = np.vecdot(gradient, gradient / curvature) <= COST_TOLERANCE / 2 * rise
            settled &= np.abs(gaps - aims) <= epsilons - aims
            if settled.any():
                found[rows[settled]], found_multipliers[rows[settled]] = values[settled], multipliers[settled]
                if settled.all():
                    break
                rows, epsilons, aims, multipliers, values, differences, gradient, normal, curvature = (
                    part[~settled]
                    for part in (
                        rows,
                        epsilons,
                        aims,
                        multipliers,
                        values,
                        differences,
                        gradient,
                        normal,
                        curvature,
                    )
                )
            steps = self._solve(curvature, multipliers, np.stack([gradient, normal]))
            # The multiplier grows by as much as brings the gap to its aim: the smaller root of a quadratic.
            changes = self._differences(steps)
            differences -= changes[0]
            weighted = changes[1] * self.masses
            a, b = np.vecdot(weighted, changes[1]), np.vecdot(weighted, differences)
            c = np.vecdot(differences**2, self.masses) - aims**2
            growth = c / np.maximum(b + np.sqrt(np.maximum(b * b - a * c, 0)), 1e-100)
            growth = growth.clip(-0.8 * multipliers, 9 * multipliers)
            multipliers = multipliers + growth
            values = (values - steps[0] - growth[:, None] * steps[1]).clip(self.lower, self.upper)
        return found, found_multipliers

    def _differences(self, values: Floats) -> Floats:
        spine = values[..., : self.n_spine]
        of_leaves = values[..., self.n_spine :] - spine.take(self.hubs, axis=-1)
        return np.concatenate([of_leaves, spine[..., 1:] - spine[..., :-1]], axis=-1)

    def _slopes(self, differences: Floats) -> Floats:
        """The gradient of half the squared gap."""
        of_leaves, along = np.split(differences * self.masses, [len(self.hubs)], axis=-1)
        spine = -sums_at(self.hubs, of_leaves, self.n_spine)
        spine[:, 1:] += along
        spine[:, :-1] -= along
        return np.concatenate([spine, of_leaves], axis=-1)

    def _solve(self, curvature: Floats, multipliers: Floats, sides: Floats) -> Floats:
        """The Lagrangian's Hessian, inverted on right-hand ``sides`` of shape (sides, tolerances, blocks)."""
        n_spine = self.n_spine
        coupling, along = multipliers[:, None] * self.leaf_masses, multipliers[:, None] * self.spine_masses
        leaf_diagonal = curvature[:, n_spine:] + coupling
        passed, leaves = coupling / leaf_diagonal, sides[..., n_spine:] / leaf_diagonal
        diagonal = (
            curvature[:, :n_spine] + along + sums_at(self.hubs, passed * curvature[:, n_spine:], n_spine)
        )
        diagonal[:, 1:] += along[:, :-1]
        spine = sides[..., :n_spine] + sums_at(self.hubs, coupling * leaves, n_spine)
        if self.spine_masses.any():
            from scipy.linalg.lapack import dptsv  # slow to import

            solved = dptsv(diagonal.ravel(), -along.ravel()[:-1], spine.reshape(len(sides), -1).T)[2]
            spine = solved.T.reshape(spine.shape)
        else:
            spine /= diagonal
        leaves += passed * spine.take(self.hubs, axis=-1)
        return np.concatenate([spine, leaves], axis=-1)
