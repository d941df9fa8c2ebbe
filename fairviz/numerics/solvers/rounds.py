"""A round of first-order steps, with fixed constraints and step sizes.

Several tolerances may run side by side, one a row. Each stops only when a dual bound proves it optimal.
"""

from abc import ABC, abstractmethod

import numpy as np

from fairviz.numerics.curves import Floats
from fairviz.numerics.distances import pair_gaps
from fairviz.numerics.problem import Feasible, Problem
from fairviz.numerics.solvers import balls
from fairviz.numerics.solvers.anderson import Anderson
from fairviz.numerics.solvers.differences import differences_for
from fairviz.numerics.solvers.iterate import Iterate, Mask
from fairviz.numerics.solvers.pair_choice import FEW_GROUPS

RELAXATION, PENALTY = 1.8, 1.2
FIRST_CHECK, STEPS_PER_CHECK = 3, 5
STEPS_PER_EXTRAPOLATION = 3  # one costs as much as a step, and more often gains little


class Round(ABC):
    state: Floats
    scale: Floats  # of the state's entries, in the metric in which steps shrink

    def __init__(
        self, problem: Problem, epsilons: Floats, start: Iterate, inner: Feasible, slack: float, boost: float
    ) -> None:
        self.problem, self.epsilons, self.start = problem, epsilons, start
        self.inner, self.slack = inner, slack
        blocks, loss = problem.blocks, problem.loss
        self.windowed = problem.norm == np.inf
        self.per_gap = 0.5 if self.windowed else 1.0
        self.differences = differences_for(problem, start.constraints)
        aims = problem.aim(
            epsilons, inner.gap, problem.rise(start.values), self._price(start.multipliers), slack
        )
        self.radius = self.per_gap * aims[:, None]
        curvature = np.maximum(loss.curvature(loss.mean(start.values)), 1e-12)
        by_group = np.add.reduceat(blocks.weights * curvature, blocks.group_starts[:-1], axis=1)
        by_constraint = 1 / np.vecdot(np.abs(self.differences.incidence), 1 / by_group[:, None])
        # The penalty grows with the multiplier's size against ε, and follows the loss's curvature.
        ratio = balls.length(start.multipliers, 2, self.differences.masses) / (self.radius * by_constraint)
        self.penalty = (PENALTY * by_constraint * np.sqrt(ratio.clip(1, 1e4)))[:, :, None]
        self.guess = np.zeros(ratio.shape)
        self._begin(curvature, boost)

    @abstractmethod
    def _begin(self, curvature: Floats, boost: float) -> None:
        """Settle the penalty, and set the state and its scale."""

    @abstractmethod
    def _step(self, state: Floats) -> tuple[Floats, Floats, Floats]:
        """The values, the multipliers ÷ penalty, and the change in the state."""

    def run(self, most_steps: int) -> tuple[Iterate, Floats, int]:
        """The iterates, their shortfalls from proof, and the steps taken."""
        found, shortfalls = self.start, np.empty(len(self.epsilons))
        state, rows, history = self.state, np.arange(len(shortfalls)), None
        for step in range(1, most_steps + 1):
            values, scaled, change = self._step(state)
            plain = RELAXATION * change
            plain += state
            if step % STEPS_PER_CHECK == FIRST_CHECK or step == most_steps:
                multipliers = scaled * self.penalty
                values, shortfalls[rows], outgrown = self._judge(values, multipliers, step == most_steps)
                found.values[rows], found.multipliers[rows] = values, multipliers
                done = shortfalls[rows] <= 1
                if done.all() or outgrown:
                    break
                if done.any():
                    rows, plain, change = rows[~done], plain[~done], change[~done]
                    _keep_rows(self, ~done)
                    if history:
                        _keep_rows(history, ~done)
            if step % STEPS_PER_EXTRAPOLATION:
                state = plain
                continue
            change *= self.scale
            if history is None:
                state, history = plain, Anderson(plain, change)
            else:
                state = history.advance(plain, change)
        return found, shortfalls, step

    def _judge(self, values: Floats, multipliers: Floats, is_last: bool) -> tuple[Floats, Floats, bool]:
        """The values; their shortfalls; and whether an unconstrained pair is now the widest by far."""
        problem, blocks = self.problem, self.problem.blocks
        if self.windowed:
            # The window's middle is free, so its multipliers must cancel.
            up, down = np.maximum(multipliers, 0), np.maximum(-multipliers, 0)
            ups, downs = up.sum(axis=1, keepdims=True), down.sum(axis=1, keepdims=True)
            common = np.sqrt(ups * downs)
            multipliers = up * (common / (ups + 1e-300)) - down * (common / (downs + 1e-300))
        slopes = self.differences.slopes(multipliers * self.differences.masses)[:, : len(blocks)]
        response = problem.response(slopes)
        if problem.original is not None:
            values = np.where((slopes == 0) | (response == problem.free), problem.free, values)
        values, outgrown = problem.ordered(values.clip(*problem.box)), False
        if self.windowed or blocks.n_groups <= FEW_GROUPS:
            reached = problem.gap(values)
        else:
            gaps, epsilon = pair_gaps(blocks.curves(values[0]), problem.norm, blocks.masses), self.epsilons[0]
            reached = gaps.max(keepdims=True)
            outgrown = reached[0] - epsilon > 3 * abs(gaps[self.start.constraints].max() - epsilon) > 0
        # Values outside ε are not accepted, as blending them inward would move everyone a little.
        is_within = reached <= self.epsilons
        if not (is_last or is_within.any()):  # only the last check's shortfalls set the pace
            return values, np.full(len(values), np.inf), outgrown
        lower_bound = problem.dual_value(slopes, response) - self.epsilons * self._price(multipliers)
        feasible = problem.at_tolerance(values, reached, self.epsilons, self.inner)
        shortfalls = problem.shortfall(feasible, lower_bound) / self.slack
        shortfalls = np.where(is_within, shortfalls, np.maximum(shortfalls, 1.01))
        return np.where(shortfalls[:, None] <= 1, feasible, values), shortfalls, outgrown

    def _price(self, multipliers: Floats) -> Floats:
        """What the multipliers charge for a unit of gap."""
        sizes = balls.length(multipliers, balls.DUAL_NORMS[self.problem.norm], self.differences.masses)
        return self.per_gap * sizes.sum(axis=1)


def _keep_rows(holder: Round | Anderson, rows: Mask) -> None:
    """Every array that either holds has a row for each tolerance."""
    for name, value in vars(holder).items():
        if isinstance(value, np.ndarray):
            setattr(holder, name, value[rows])
