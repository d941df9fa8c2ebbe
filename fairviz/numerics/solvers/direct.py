"""The routes that need no general solver, and when each applies."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from fairviz.numerics.curves import Floats
from fairviz.numerics.distances import pair_gaps, pairs
from fairviz.numerics.losses import SQUARED
from fairviz.numerics.problem import Feasible, Problem
from fairviz.numerics.solvers.dual_newton import DualNewton
from fairviz.numerics.solvers.three_multipliers import ThreeGroups
from fairviz.numerics.solvers.tree_newton import TreeNewton
from fairviz.numerics.solvers.two_groups import Lanczos, Shrinking, Thresholding, clipping, scaling
from fairviz.numerics.solvers.window import RisingWindow, Window, one_way

# Gives a row of values for each tolerance, or of NaN where it does not apply after all.
Route = Callable[[Floats], Floats]


def routes(problem: Problem, closest: Callable[[], Feasible]) -> list[Route]:
    """Those that may apply, to be tried in order. Only some need the ``closest`` solution found."""
    blocks = problem.blocks
    is_smooth = problem.is_plain and not blocks.has_ties
    if problem.norm == np.inf:
        is_pair = is_smooth and blocks.n_groups == 2
        return [partial(clipping, problem, closest().values)] if is_pair else _for_windows(problem)
    if problem.original is None:
        return []
    if blocks.n_groups == 2:
        return _for_two_groups(problem, closest())
    if blocks.n_groups > 3:
        return [DualNewton(problem)] if is_smooth and problem.norm == 2 else []
    if is_smooth and problem.norm == 2:
        return [ThreeGroups(problem)]
    return [*_for_widest_pair(problem), ThreeGroups(problem)] if is_smooth else _for_widest_pair(problem)


def tightest(problem: Problem) -> Feasible | None:
    """The optimum at the least gap that the limits allow, where that is plain to see."""
    if problem.parity is not None:
        return Feasible(problem.parity, 0.0)
    blocks = problem.blocks
    if problem.norm == np.inf:
        lower, upper = problem.common_limits
        least = float((lower - upper).max())
        for route in _for_windows(problem) if least > 0 else ():
            if not np.isnan(values := route(np.array([least]))[0]).any():
                return Feasible(values, least)
    elif blocks.n_groups == 2 and problem.original is not None and not blocks.has_ties:
        return Feasible(problem.meeting, float(problem.gap(problem.meeting)))
    return None


def _for_windows(problem: Problem) -> list[Route]:
    if problem.original is None or (problem.has_own_limits and not problem.starts_free):
        return []
    if problem.has_own_limits:
        for limit, raises in zip(problem.limits, (True, False), strict=True):
            if np.array_equal(limit, problem.free):
                return [partial(one_way, problem, raises)]
    return [
        Window(problem) if problem.loss is SQUARED and not problem.blocks.has_ties else RisingWindow(problem)
    ]


def _for_two_groups(problem: Problem, closest: Feasible) -> list[Route]:
    is_simple = problem.loss is SQUARED and problem.starts_free and not problem.blocks.has_ties
    if problem.norm == 1:
        if is_simple:
            return [Thresholding(problem, closest)]
        return [TreeNewton(problem, closest)] if problem.is_plain else []
    if is_simple and problem.is_plain:
        return [partial(scaling, problem, closest.values)]
    if is_simple and Shrinking.suits(problem):
        return [Shrinking(problem, closest.values)]
    newton = cache(lambda: TreeNewton(problem, closest))
    return (
        [Lanczos(problem, closest), lambda epsilons: newton()(epsilons)] if problem.is_plain else [newton()]
    )


def _for_widest_pair(problem: Problem) -> list[Route]:
    """Moving only the widest pair is optimal if that brings the others within the tolerance too."""
    blocks = problem.blocks
    widest = pair_gaps(blocks.curves(problem.free), problem.norm, blocks.masses).argmax()
    pair, members = problem.of_groups([side[widest] for side in pairs(blocks.n_groups)])

    def with_the_rest(route: Route) -> Route:
        def solve(epsilons: Floats) -> Floats:
            values = np.tile(problem.free, (len(epsilons), 1))
            values[:, members] = route(epsilons)
            values[~(problem.gap(values) <= epsilons * (1 + 1e-12))] = np.nan
            return values

        return solve

    if pair.parity is None:
        return []
    return list(map(with_the_rest, _for_two_groups(pair, Feasible(pair.parity, 0.0))[:1]))
