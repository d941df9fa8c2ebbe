"""Solutions along the tolerance, and the one place where a route is chosen."""

from dataclasses import replace
from functools import cached_property
from math import floor

import numpy as np
from numpy.typing import ArrayLike

from fairviz.numerics.curves import Floats
from fairviz.numerics.distances import gap
from fairviz.numerics.losses import SQUARED, Loss
from fairviz.numerics.problem import Problem
from fairviz.numerics.solvers import admm, closed_form, interior_point
from fairviz.numerics.solvers.admm import Iterate
from fairviz.numerics.solvers.dual_newton import DualNewton
from fairviz.system.progress import Progress, silent

ANCHORS = 8
ROUGH_SLACK = 40  # an anchor's cost is within 0.2% of the optimum's rise
# Splitting needs about fifty steps in all. Past this allowance it has stalled.
STEPS_PER_GROUP = 80


class Path:
    """The least costly curves for any ε.

    Iterative routes start from fixed anchors, never from the last call, so the answer for one ε is
    the same whatever else was solved, and threads may share a path.
    """

    def __init__(
        self,
        curves: Floats,
        shares: Floats,
        norm: float,
        loss: Loss = SQUARED,
        targets: Floats | None = None,
        bounds: tuple[float, float] = (-np.inf, np.inf),
        keep_ties: bool = True,
        masses: Floats | None = None,
        limits: tuple[Floats, Floats] | None = None,
    ) -> None:
        self.baseline_gap = gap(curves, norm, masses)
        opens_block = np.ones(curves.shape, bool)
        if keep_ties:
            opens_block[:, 1:] = curves[:, 1:] != curves[:, :-1]
        # Ranks over which every group is tied are one column, so coarse scores make a small problem.
        opens_column = opens_block.any(axis=0)
        starts = np.flatnonzero(opens_column)
        masses = np.ones(curves.shape[1]) if masses is None else masses
        widths = np.add.reduceat(masses, starts)
        self._column_of = np.cumsum(opens_column) - 1
        # Squared loss ignores a shift, and scores far from zero would lose digits.
        middle = float(curves[0, curves.shape[1] // 2])
        far = loss is SQUARED and abs(middle) > 100 * (curves[:, -1].max() - curves[:, 0].min())
        self._origin = origin = middle if far else 0.0
        limits = limits and (limits[0].clip(*bounds), limits[1].clip(*bounds))
        self._curves, self._bounds = curves, limits or bounds
        centred = np.ascontiguousarray(curves[:, starts]) - origin
        self.problem = Problem(
            targets=loss.mean(centred)
            if targets is None
            else np.add.reduceat((targets - origin) * masses, starts, 1) / widths,
            shares=shares,
            masses=widths / widths.sum(),
            opens_block=opens_block[:, starts],
            norm=norm,
            loss=loss,
            bounds=(bounds[0] - origin, bounds[1] - origin),
            original=centred if targets is None else None,
            limits=limits and (limits[0][:, starts] - origin, limits[1][:, starts] - origin),
        )
        self._iterates: dict[int, Iterate] = {}

    @cached_property
    def least_epsilon(self) -> float:
        """The smallest gap that the limits allow."""
        problem = self.problem
        return 0.0 if problem.parity is not None else gap(self._tightest, problem.norm, problem.masses)

    def solve(self, epsilon: float, rough: bool = False, progress: Progress = silent) -> Floats:
        """``rough`` curves meet the tolerance too, but may cost a little more than the least."""
        if epsilon < self.least_epsilon * (1 - 1e-9):
            raise ValueError(f"The limits allow no gap below {self.least_epsilon:.6g}.")
        if self.problem.original is not None and epsilon >= max(self.baseline_gap, self.problem.free_gap):
            return self._curves.clip(*self._bounds)
        adjusted = self._route(epsilon, ROUGH_SLACK if rough else 1)
        # Rounding must not leave a curve falling by a last digit.
        return (np.maximum.accumulate(adjusted, axis=1)[:, self._column_of] + self._origin).clip(
            *self._bounds
        )

    def solve_many(self, epsilons: ArrayLike, rough: bool = False, progress: Progress = silent) -> Floats:
        """What ``solve`` gives for each tolerance, with shape (tolerances, groups, ranks)."""
        return np.array([self.solve(epsilon, rough) for epsilon in np.asarray(epsilons, float).tolist()])

    @cached_property
    def _tightest(self) -> Floats:
        parity = self.problem.parity
        return interior_point.tightest(self.problem) if parity is None else parity

    @property
    def is_quick(self) -> bool:
        """Whether a solve takes about a millisecond, so that a display need not blend."""
        problem, n_groups = self.problem, len(self.problem.shares)
        return problem.is_plain and n_groups <= {1: 2, 2: 9, np.inf: 20}[problem.norm]

    def _route(self, epsilon: float, slack: float) -> Floats:
        problem = self.problem
        if epsilon >= problem.free_gap * (1 - 1e-12):
            return problem.free
        if epsilon <= self.least_epsilon + 1e-10 * problem.free_gap:
            return self._tightest
        fast = self._fast(epsilon) if problem.is_plain else None
        return self._general(epsilon, slack).curves if fast is None else fast

    def _fast(self, epsilon: float) -> Floats | None:
        problem = self.problem
        if len(problem.shares) == 2:
            return closed_form.two_groups(problem.free, problem.shares, problem.masses, problem.norm, epsilon)
        if problem.norm == np.inf:
            return closed_form.window(problem.free, problem.shares, epsilon)
        if problem.norm == 2 and (found := self._dual_newton.solve(epsilon)) is not None:
            return problem.within(found, epsilon, self._tightest)
        return None

    @cached_property
    def _dual_newton(self) -> DualNewton:
        return DualNewton(self.problem.free, self.problem.shares, self.problem.masses)

    @cached_property
    def _spacing(self) -> float:
        """Anchors sit at round values of τ, unless the tolerance binds on quite another scale."""
        free_gap = self.problem.free_gap
        return (self.baseline_gap if free_gap / 4 < self.baseline_gap < 4 * free_gap else free_gap) / ANCHORS

    def _general(self, epsilon: float, slack: float) -> Iterate:
        place = epsilon / self._spacing
        if round(place) > 0 and abs(place - round(place)) < 1e-13:
            anchor = self._anchor(round(place))
            return anchor if slack == ROUGH_SLACK else self._from(epsilon, anchor, slack)
        return self._from(epsilon, self._between(epsilon, floor(place), floor(place) + 1), slack)

    def _anchor(self, index: int) -> Iterate:
        if index not in self._iterates:
            # Each anchor starts from the two that bisection reached before it.
            reach = index & -index
            epsilon = index * self._spacing
            if epsilon <= self.least_epsilon:
                return Iterate.at_rest(self._tightest)
            start = (
                self._between(epsilon, index - reach, index + reach)
                if 2 * reach < ANCHORS
                else Iterate.at_rest(self.problem.within(self.problem.free, epsilon, self._tightest))
            )
            self._iterates[index] = self._from(epsilon, start, ROUGH_SLACK)
        return self._iterates[index]

    def _between(self, epsilon: float, below: int, above: int) -> Iterate:
        problem = self.problem
        tight, loose = (
            max(below * self._spacing, self.least_epsilon),
            min(above * self._spacing, problem.free_gap),
        )
        binds = loose < problem.free_gap * (1 - 1e-12)
        upper = self._anchor(above) if binds else Iterate.at_rest(problem.free)
        if tight > self.least_epsilon:
            lower = self._anchor(below)
        else:
            # Forces grow about in step with the distance from the free optimum.
            growth = 1 / max(1 - loose / problem.free_gap, 0.1)
            lower = Iterate(self._tightest, upper.links, upper.forces * growth)
        return lower.blend(upper, (epsilon - tight) / (loose - tight))

    def _from(self, epsilon: float, start: Iterate, slack: float) -> Iterate:
        iterate, proven = admm.solve(
            self.problem, epsilon, self._tightest, start, STEPS_PER_GROUP * (len(start.curves) + 3), slack
        )
        if proven:
            return iterate
        return replace(iterate, curves=interior_point.solve(self.problem, epsilon, self._tightest, iterate))
