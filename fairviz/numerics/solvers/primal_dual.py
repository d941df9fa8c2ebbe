"""The general route: Chambolle and Pock's primal-dual method, with Anderson acceleration.

A step in the values handles loss, order and limits, and a step in the multipliers handles the tolerance.
Several tolerances may run side by side, one a row. Each stops only when a dual bound proves it optimal.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fairviz.numerics.blocks import Blocks
from fairviz.numerics.curves import Floats, Indices
from fairviz.numerics.distances import pair_gaps, pairs
from fairviz.numerics.losses import SQUARED
from fairviz.numerics.problem import SOLVING, Feasible, Problem
from fairviz.numerics.solvers import balls
from fairviz.numerics.solvers.anderson import Anderson
from fairviz.numerics.solvers.differences import ByColumn, ByOverlap, FromMiddle, most_overlaps
from fairviz.numerics.solvers.pair_choice import widest_pairs
from fairviz.system.progress import Progress

RELAXATION, PENALTY = 1.6, 1.2
FIRST_ROUND = 23
FIRST_CHECK, STEPS_PER_CHECK = 3, 5
FEW_GROUPS = 3  # up to here every pair is constrained from the start

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Iterate:
    """Values and multipliers, a row for each tolerance: solutions, or starts for nearby tolerances."""

    values: Floats
    constraints: Indices  # pairs or, under W∞, groups
    multipliers: Floats  # (rows, constraints, differences)

    @classmethod
    def without_multipliers(cls, problem: Problem, values: Floats) -> "Iterate":
        n_groups = problem.blocks.n_groups
        if problem.norm == np.inf:
            count = n_groups
        else:
            count = len(pairs(n_groups)[0]) if n_groups <= FEW_GROUPS else 0
        return cls(values, np.arange(count), np.zeros((len(values), count, _width(problem))))

    @classmethod
    def stack(cls, parts: "list[Iterate]") -> "Iterate":
        values, multipliers = [part.values for part in parts], [part.multipliers for part in parts]
        return cls(np.concatenate(values), parts[0].constraints, np.concatenate(multipliers))

    def __getitem__(self, rows: Indices | Mask | slice) -> "Iterate":
        return Iterate(self.values[rows], self.constraints, self.multipliers[rows])

    def widened(self, constraints: Indices) -> "Iterate":
        if np.array_equal(constraints, self.constraints):
            return self
        union = np.union1d(self.constraints, constraints)
        multipliers = np.zeros((len(self.values), len(union), self.multipliers.shape[2]))
        multipliers[:, np.searchsorted(union, self.constraints)] = self.multipliers
        return Iterate(self.values, union, multipliers)

    def blend(self, other: "Iterate", shares: Floats) -> "Iterate":
        one, two = self.widened(other.constraints), other.widened(self.constraints)
        return Iterate(
            one.values + shares[:, None] * (two.values - one.values),
            one.constraints,
            one.multipliers + shares[:, None, None] * (two.multipliers - one.multipliers),
        )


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
    proven, steps, length, boost = np.zeros(len(epsilons), bool), 0, FIRST_ROUND, 1.0
    state = Iterate.stack([start])
    while steps < most_steps and not proven.all():
        progress(steps / most_steps / 2, SOLVING)
        if problem.norm != np.inf and problem.blocks.n_groups > FEW_GROUPS:
            state = _choose_pairs(problem, float(epsilons[0]), state)
        rows = np.flatnonzero(~proven)
        found, proven[rows], taken = _Round(problem, epsilons[rows], state[rows], inner, slack, boost).run(
            length
        )
        state.values[rows], state.multipliers[rows] = found.values, found.multipliers
        steps += taken
        if taken == length:
            # Under W1 and W∞, a slow round means multipliers creeping toward their bounds. Longer steps help.
            boost *= 1 if problem.norm == 2 else 3
            length = length * 3 // 2
    return state, proven


def _is_sparse(blocks: Blocks) -> bool:
    return 2 * most_overlaps(blocks) < len(blocks.masses) and blocks.n_groups > FEW_GROUPS


def _width(problem: Problem) -> int:
    blocks = problem.blocks
    return most_overlaps(blocks) if problem.norm != np.inf and _is_sparse(blocks) else len(blocks.masses)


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
        self.problem, self.epsilons, self.start, self.inner, self.slack = (
            problem,
            epsilons,
            start,
            inner,
            slack,
        )
        blocks, values, loss = problem.blocks, start.values, problem.loss
        self.windowed, self.n_blocks = problem.norm == np.inf, len(blocks)
        self.per_gap = 0.5 if self.windowed else 1.0
        self.differences: FromMiddle | ByOverlap | ByColumn
        if self.windowed:
            self.differences = FromMiddle(blocks)
            curves = blocks.curves(values)
            values = np.hstack([values, (curves.max(axis=1) + curves.min(axis=1)) / 2])
        else:
            self.differences = (ByOverlap if _is_sparse(blocks) else ByColumn)(blocks, start.constraints)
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

    def run(self, most_steps: int) -> tuple[Iterate, Mask, int]:
        found, proven = self.start, np.zeros(len(self.epsilons), bool)
        state, rows, history = self.state, np.arange(len(proven)), None
        for step in range(1, most_steps + 1):
            values, scaled = self._step(state)
            change = self._joined(values, scaled)
            change -= state
            plain = RELAXATION * change
            plain += state
            if step % STEPS_PER_CHECK == FIRST_CHECK or step == most_steps:
                multipliers = scaled * self.penalty
                values, done, outgrown = self._judge(values[:, : self.n_blocks], multipliers)
                found.values[rows], found.multipliers[rows], proven[rows] = values, multipliers, done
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
        return found, proven, step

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

    def _judge(self, values: Floats, multipliers: Floats) -> tuple[Floats, Mask, bool]:
        """The values; which are optimal; and whether an unconstrained pair is now the widest by far."""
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
        proven = (reached <= self.epsilons) & (problem.shortfall(feasible, lower_bound) <= self.slack)
        return np.where(proven[:, None], feasible, values), proven, outgrown

    def _price(self, multipliers: Floats) -> Floats:
        """What the multipliers charge for a unit of gap."""
        sizes = balls.length(multipliers, balls.DUAL_NORMS[self.problem.norm], self.differences.masses)
        return self.per_gap * sizes.sum(axis=1)
