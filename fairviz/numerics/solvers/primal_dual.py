"""The general route: rounds of primal-dual steps with Anderson acceleration, on the pairs that bind."""

import numpy as np

from fairviz.numerics.curves import Floats
from fairviz.numerics.distances import pair_gaps
from fairviz.numerics.problem import SOLVING, Feasible, Problem
from fairviz.numerics.solvers.iterate import Iterate, Mask
from fairviz.numerics.solvers.pair_choice import FEW_GROUPS, widest_pairs
from fairviz.numerics.solvers.steps import ChambollePock, DouglasRachford
from fairviz.system.progress import Progress

FIRST_ROUND = 23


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
    method = DouglasRachford if DouglasRachford.suits(problem) else ChambollePock
    while steps < most_steps and len(rows):
        progress(steps / most_steps / 2, SOLVING)
        if problem.norm != np.inf and problem.blocks.n_groups > FEW_GROUPS:
            state = _choose_pairs(problem, float(epsilons[0]), state)
        one_round = method(problem, epsilons[rows], state[rows], inner, slack, boost)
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
