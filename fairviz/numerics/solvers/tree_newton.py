"""Two groups by Newton's method: W2 with any plug-in cost and limits, and W1 with squared cost and none."""

from collections.abc import Generator

import numpy as np
from numpy.typing import NDArray

from fairviz.numerics.curves import Floats, blended
from fairviz.numerics.problem import COST_TOLERANCE, Feasible, Problem
from fairviz.numerics.solvers import balls
from fairviz.numerics.solvers.tree import Tree

MOST_STEPS = 30
MEETING_PENALTY = 1e8  # holds two blocks together

# Yields which tolerances have settled, with all their values and multipliers, and then drops those.
Steps = Generator[tuple[NDArray[np.bool_], Floats, Floats], None, None]


class TreeNewton:
    def __init__(self, problem: Problem, tightest: Feasible) -> None:
        self.problem, self.tightest, self.tree = problem, tightest, Tree(problem.blocks)
        self.weights, self.targets, self.free, self.lower, self.upper = (
            np.broadcast_to(values, len(problem.blocks))[self.tree.order]
            for values in (problem.blocks.weights, problem.targets, problem.free, *problem.box)
        )

    def __call__(self, epsilons: Floats) -> Floats:
        """Rows are NaN where the dual bound does not prove them optimal."""
        problem, tree, rows = self.problem, self.tree, np.arange(len(epsilons))
        values, multipliers = np.tile(self.free, (len(rows), 1)), np.zeros((len(rows), len(tree.masses)))
        steps = self._w2_steps(epsilons) if problem.norm == 2 else self._w1_steps(epsilons)
        for settled, own_values, own_multipliers in steps:
            values[rows[settled]], multipliers[rows[settled]] = own_values, own_multipliers
            if not len(rows := rows[~settled]):
                break
        slopes = tree.slopes(multipliers).take(tree.place, axis=1)
        price = balls.length(multipliers, balls.DUAL_NORMS[problem.norm], tree.masses)
        lower_bound = problem.dual_value(slopes, problem.response(slopes)) - epsilons * price
        values = problem.ordered(values.take(tree.place, axis=1))
        values = problem.at_tolerance(values, problem.gap(values), epsilons, self.tightest)
        values[~(problem.shortfall(values, lower_bound) <= 1)] = np.nan
        return values

    def _w2_steps(self, epsilons: Floats) -> Steps:
        """One multiplier for each tolerance, on half the squared gap."""
        problem, tree, loss = self.problem, self.tree, self.problem.loss
        values, multipliers = self._w2_start(epsilons)
        for _ in range(MOST_STEPS):
            means, differences = loss.mean(values), tree.differences(values)
            gradient, normal = self.weights * (means - self.targets), tree.slopes(differences)
            gaps = balls.length(differences, 2, tree.masses)
            rise = np.abs(np.vecdot(gradient, values - self.free)) / 2  # near enough to steer by
            gradient += multipliers[:, None] * normal
            curvature = self.weights * loss.curvature(means)
            # A value is held at a limit that it has crossed, or that it still presses on.
            limited = values.clip(self.lower, self.upper)
            crossed = values != limited
            held = crossed | np.where(gradient > 0, values <= self.lower, values >= self.upper)
            np.multiply(curvature, 1e30, out=curvature, where=held)
            np.multiply(curvature, values - limited, out=gradient, where=held)
            aims = problem.aim(epsilons, self.tightest.gap, rise, multipliers * gaps, 0.5)
            settled = np.vecdot(gradient, gradient / curvature) <= COST_TOLERANCE / 2 * rise
            settled &= (np.abs(gaps - aims) <= epsilons - aims) & ~(is_changing := crossed.any(axis=1))
            if settled.any():
                yield settled, values[settled], multipliers[settled, None] * differences[settled]

            steps = tree.solve(curvature, multipliers[:, None], np.stack([gradient, normal]))
            changes = tree.differences(steps)
            growth = _growth(differences - changes[0], changes[1], tree.masses, aims)
            growth = growth.clip(-0.8 * multipliers, 9 * multipliers)
            # A large change in the multiplier would make the held set cycle, so it waits for that to settle.
            growth[is_changing & (np.abs(growth) > multipliers / 20)] = 0
            values = np.where(held, limited, values - steps[0] - growth[:, None] * steps[1])[~settled]
            values = values.clip(self.lower.min(), self.upper.max())
            epsilons, multipliers = epsilons[~settled], (multipliers + growth)[~settled]

    def _w2_start(self, epsilons: Floats) -> tuple[Floats, Floats]:
        """Part of the way to where the groups meet. Chains of ties can put the tightest values far off."""
        problem = self.problem
        narrowed = max(problem.free_gap - float(problem.gap(problem.meeting)), problem.free_gap / 1000)
        share = np.minimum((problem.free_gap - epsilons) / narrowed, 1)
        values = blended(self.free, problem.meeting[self.tree.order], share[:, None])
        # As if the cost grew with the square of the share.
        return values, 2 * share * max(float(problem.rise(problem.meeting)), 1e-200) / (narrowed * epsilons)

    def _w1_steps(self, epsilons: Floats) -> Steps:
        """An active-set method: two overlapping blocks either meet, or carry the whole multiplier."""
        tree, is_edge = self.tree, self.tree.masses > 0
        aims = epsilons - COST_TOLERANCE / 10 * np.minimum(self.problem.free_gap - epsilons, epsilons)
        original = tree.differences(self.free) * is_edge
        signs = np.tile(np.sign(original), (len(epsilons), 1))
        for _ in range(MOST_STEPS):
            penalties, normal = MEETING_PENALTY * (signs == 0), tree.slopes(signs)
            sides = np.stack([tree.slopes(penalties * original), normal])
            steps = tree.solve(self.weights[None], penalties, sides)
            values = self.free - steps[0]
            excess, relief = np.vecdot(normal, values) - aims, np.vecdot(normal, steps[1]) + 1e-300
            multipliers = np.maximum(excess / relief, 0)[:, None]
            values -= multipliers * steps[1]
            densities = MEETING_PENALTY * tree.differences(values) * is_edge
            # Blocks that crossed now meet, and those that need more than the multiplier to meet now part.
            apart = (np.abs(densities) > multipliers) & (signs * densities >= 0)
            previous, signs = signs, np.sign(densities) * apart
            if (settled := (signs == previous).all(axis=1)).any():
                yield settled, values[settled], densities.clip(-multipliers, multipliers)[settled]
                aims, signs = aims[~settled], signs[~settled]


def _growth(differences: Floats, rates: Floats, masses: Floats, aims: Floats) -> Floats:
    """The least change in the multiplier that brings the gap to its aim: the smaller root of a quadratic."""
    weighted = rates * masses
    a, b = np.vecdot(weighted, rates), np.vecdot(weighted, differences)
    c = np.vecdot(differences**2, masses) - aims**2
    return c / np.maximum(b + np.sqrt(np.maximum(b * b - a * c, 0)), 1e-100)
