"""The general route: Chambolle and Pock's primal-dual method, with Anderson acceleration.

A step in the values handles loss, order and limits, and a step in the multipliers handles the tolerance.
Several tolerances may run side by side, one a row. Each stops only when a dual bound proves it optimal.
"""

import numpy as np

from fairviz.numerics.curves import Floats
from fairviz.numerics.distances import pair_gaps
from fairviz.numerics.losses import SQUARED
from fairviz.numerics.problem import SOLVING, Feasible, Problem
from fairviz.numerics.solvers import balls
from fairviz.numerics.solvers.anderson import Anderson
from fairviz.numerics.solvers.differences import differences_for
from fairviz.numerics.solvers.iterate import Iterate, Mask
from fairviz.numerics.solvers.pair_choice import FEW_GROUPS, widest_pairs
from fairviz.system.progress import Progress

RELAXATION, PENALTY = 1.6, 1.2
FIRST_ROUND = 23
FIRST_CHECK, STEPS_PER_CHECK = 3, 5


def batch_size(problem: Problem) -> int:
    """How many tolerances to solve together. They must share their constraints, and should fit the cache."""
    blocks = problem.blocks
    return max(60_000 // (2 * blocks.opens.size), 1) if blocks.n_groups <= FEW_GROUPS else 1


def solve(
    problem: Problem,
    epsilons: Floats,
    start: Iterate,
    inner: Feasible,
    most_steps: int,
    slack: float,
    progress: Progress,
) -> tuple[Iterate, Mask]:
    """The last iterates, and which are proven optimal to within ``slack`` times the usual tolerance."""
    state, shortfalls = Iterate.stack([start]), np.full(len(epsilons), np.inf)
    rows, steps, length, boost = np.arange(len(epsilons)), 0, FIRST_ROUND, 1.0
    earlier = shortfalls.copy()  # after the last full round
    while steps < most_steps and len(rows):
        progress(steps / most_steps / 2, SOLVING)
        if problem.norm != np.inf and problem.blocks.n_groups > FEW_GROUPS:
            state = _choose_pairs(problem, float(epsilons[0]), state)
        one_round = _Round(problem, epsilons[rows], state[rows], inner, slack, boost)
        found, shortfalls[rows], taken = one_round.run(length)
        state.values[rows], state.multipliers[rows] = found.values, found.multipliers
        rows, steps = rows[shortfalls[rows] > 1], steps + taken
        if taken == length:
            # Give up on those that could not finish in time even at twice their present pace.
            pace = np.log(earlier[rows] / shortfalls[rows]).clip(0.5) / length
            rows = rows[np.log(shortfalls[rows]) <= 2 * pace * max(most_steps - steps, 1)]
            # Under W1 and W∞, a slow round means multipliers creeping toward their bounds. Longer steps help.
            earlier, length = shortfalls.copy(), length * 3 // 2
            boost *= 1 if problem.norm == 2 else 3
    return state, shortfalls <= 1


def _choose_pairs(problem: Problem, epsilon: float, start: Iterate) -> Iterate:
    """Keep the pairs that bind and add the widest, so that many groups stay cheap."""
    blocks = problem.blocks
    gaps = pair_gaps(blocks.curves(start.values[0]), problem.norm, blocks.masses)
    binding = start.multipliers[0].any(axis=1)
    start = Iterate(start.values, start.constraints[binding], start.multipliers[:, binding])
    wanted = widest_pairs(gaps, blocks.n_groups, start.constraints, 0.99 * epsilon, 2)
    return start.widened(wanted if len(wanted) or binding.any() else gaps.argsort()[-1:])


class _Round:
    """Steps with fixed constraints and step sizes. A state is the values, then multipliers ÷ penalty."""

    def __init__(
        self, problem: Problem, epsilons: Floats, start: Iterate, inner: Feasible, slack: float, boost: float
    ) -> None:
        self.problem, self.epsilons, self.start = problem, epsilons, start
        self.inner, self.slack = inner, slack
        blocks, values, loss = problem.blocks, start.values, problem.loss
        self.windowed, self.n_blocks = problem.norm == np.inf, len(blocks)
        self.per_gap = 0.5 if self.windowed else 1.0
        self.differences = differences_for(problem, start.constraints)
        if self.windowed:
            curves = blocks.curves(values)
            values = np.hstack([values, (curves.max(axis=1) + curves.min(axis=1)) / 2])
        masses = self.differences.masses
        aims = problem.aim(
            epsilons, inner.gap, problem.rise(start.values), self._price(start.multipliers), slack
        )
        self.radius = self.per_gap * aims[:, None]

        curvature = np.maximum(loss.curvature(loss.mean(start.values)), 1e-12)
        by_group = np.add.reduceat(blocks.weights * curvature, blocks.group_starts[:-1], axis=1)
        by_constraint = 1 / np.vecdot(np.abs(self.differences.incidence), 1 / by_group[:, None])
        # The penalty grows with the multiplier's size against ε, and follows the loss's curvature.
        ratio = balls.length(start.multipliers, 2, masses) / (self.radius * by_constraint)
        self.penalty = (PENALTY * boost * by_constraint * np.sqrt(ratio.clip(1, 1e4)))[:, :, None]
        self.metric = None
        if loss is not SQUARED:
            by_column = blocks.shares @ blocks.curves(curvature) / by_group.sum(axis=1, keepdims=True)
            self.metric = self.differences.from_columns(by_column)
            self.penalty = self.penalty * self.metric
        # The method converges if the damping exceeds the constraints' Laplacian, as twice its diagonal does.
        self.damping = 2 * self.differences.degrees(self.penalty)
        self.n_values = values.shape[1]
        self.state = self._joined(values, start.multipliers / self.penalty)
        inertia = self.damping.copy()
        inertia[:, : self.n_blocks] += blocks.weights * curvature
        self.scale = np.sqrt(self._joined(inertia, self.penalty * masses))
        self.guess = np.zeros(ratio.shape)

    def run(self, most_steps: int) -> tuple[Iterate, Floats, int]:
        """The iterates, their shortfalls from proof, and the steps taken."""
        found, shortfalls = self.start, np.empty(len(self.epsilons))
        state, rows, history = self.state, np.arange(len(shortfalls)), None
        for step in range(1, most_steps + 1):
            values, scaled = self._step(state)
            change = self._joined(values, scaled)
            change -= state
            plain = RELAXATION * change
            plain += state
            if step % STEPS_PER_CHECK == FIRST_CHECK or step == most_steps:
                multipliers = scaled * self.penalty
                values, shortfalls[rows], outgrown = self._judge(values[:, : self.n_blocks], multipliers)
                found.values[rows], found.multipliers[rows] = values, multipliers
                done = shortfalls[rows] <= 1
                if done.all() or outgrown:
                    break
                if done.any():
                    rows, plain, change = rows[~done], plain[~done], change[~done]
                    self._keep(~done)
                    if history:
                        history.keep(~done)
            change *= self.scale
            if history is None:
                state, history = plain, Anderson(plain, change)
            else:
                state = history.advance(plain, change)
        return found, shortfalls, step

    def _keep(self, rows: Mask) -> None:
        self.epsilons, self.radius, self.scale = self.epsilons[rows], self.radius[rows], self.scale[rows]
        self.damping, self.penalty = self.damping[rows], self.penalty[rows]
        self.guess = self.guess[rows]
        self.metric = None if self.metric is None else self.metric[rows]

    @staticmethod
    def _joined(values: Floats, multipliers: Floats) -> Floats:
        return np.concatenate([values, multipliers.reshape(len(values), -1)], axis=1)

    def _step(self, state: Floats) -> tuple[Floats, Floats]:
        problem, weights, n_blocks = self.problem, self.problem.blocks.weights, self.n_blocks
        old = state[:, : self.n_values]
        scaled = state[:, self.n_values :].reshape(*self.penalty.shape[:2], -1)
        slopes = self.differences.slopes(scaled * self.penalty)
        # One Newton step stands for the loss's proximal map, and is exact under squared loss.
        own, squared = old[:, :n_blocks], problem.loss is SQUARED
        means = problem.loss.mean(own if squared else own.clip(*problem.box))
        curvature = self.damping[:, :n_blocks] + (
            weights if squared else weights * problem.loss.curvature(means)
        )
        values = own - (slopes[:, :n_blocks] + weights * (means - problem.targets)) / curvature
        if not problem.is_plain:
            values = problem.nearest(values, curvature, problem.box)
        if self.windowed:
            values = np.hstack(
                [values, old[:, n_blocks:] - slopes[:, n_blocks:] / self.damping[:, n_blocks:]]
            )
        wanted = self.differences.of(2 * values - old)
        wanted += scaled
        scaled, self.guess = balls.overhang(
            wanted, self.radius, problem.norm, self.differences.masses, self.metric, self.guess
        )
        return values, scaled

    def _judge(self, values: Floats, multipliers: Floats) -> tuple[Floats, Floats, bool]:
        """The values; their shortfalls; and whether an unconstrained pair is now the widest by far."""
        problem, blocks = self.problem, self.problem.blocks
        if self.windowed:
            # The window's middle is free, so its multipliers must cancel.
            up, down = np.maximum(multipliers, 0), np.maximum(-multipliers, 0)
            ups, downs = up.sum(axis=1, keepdims=True), down.sum(axis=1, keepdims=True)
            common = np.sqrt(ups * downs)
            multipliers = up * (common / (ups + 1e-300)) - down * (common / (downs + 1e-300))
        slopes = self.differences.slopes(multipliers)[:, : self.n_blocks]
        response = problem.response(slopes)
        lower_bound = problem.dual_value(slopes, response) - self.epsilons * self._price(multipliers)
        if problem.original is not None:
            values = np.where((slopes == 0) | (response == problem.free), problem.free, values)
        values, outgrown = problem.ordered(values.clip(*problem.box)), False
        if self.windowed or blocks.n_groups <= FEW_GROUPS:
            reached = problem.gap(values)
        else:
            gaps, epsilon = pair_gaps(blocks.curves(values[0]), problem.norm, blocks.masses), self.epsilons[0]
            reached = gaps.max(keepdims=True)
            outgrown = reached[0] - epsilon > 3 * abs(gaps[self.start.constraints].max() - epsilon) > 0
        feasible = problem.at_tolerance(values, reached, self.epsilons, self.inner)
        shortfalls = problem.shortfall(feasible, lower_bound) / self.slack
        # Values outside ε are not accepted, as blending them inward would move everyone a little.
        shortfalls = np.where(reached <= self.epsilons, shortfalls, np.maximum(shortfalls, 1.01))
        return np.where(shortfalls[:, None] <= 1, feasible, values), shortfalls, outgrown

    def _price(self, multipliers: Floats) -> Floats:
        """What the multipliers charge for a unit of gap."""
        sizes = balls.length(multipliers, balls.DUAL_NORMS[self.problem.norm], self.differences.masses)
        return self.per_gap * sizes.sum(axis=1)
