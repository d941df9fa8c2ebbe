"""Iterative solves along the tolerance.

They start from fixed anchors, never from the last call, so the answer for one ε is the same whatever
else was solved, and threads may share them.
"""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from propcache import cached_property
from threadpoolctl import ThreadpoolController

from fairviz.numerics.curves import Floats, Indices
from fairviz.numerics.problem import Feasible, Problem
from fairviz.numerics.solvers import primal_dual
from fairviz.numerics.solvers.iterate import Iterate
from fairviz.numerics.solvers.pair_choice import FEW_GROUPS
from fairviz.system.progress import Progress

if TYPE_CHECKING:
    from fairviz.numerics.solvers.interior_point import InteriorPoint

ANCHORS = 8
ROUGH_SLACK = 40  # an anchor's cost is within 0.2% of the optimum's rise
# The primal-dual method needs about fifty steps. Past this allowance, the interior-point method is quicker.
STEPS_PER_GROUP = 10
LARGEST_INTERIOR_FIRST = 20_000  # blocks


def interior_point_for(problem: Problem) -> "InteriorPoint":
    from fairviz.numerics.solvers.interior_point import InteriorPoint  # needs SciPy, which is slow to import

    return InteriorPoint(problem)


def _one_thread() -> AbstractContextManager[object]:
    """The matrices are small, so BLAS's threads spend longer waiting on each other than they save."""
    return _thread_pools("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas")


@cache
def _thread_pools(has_scipy: bool) -> ThreadpoolController:
    """Finding them takes longer than many a solve. SciPy brings a BLAS of its own."""
    return ThreadpoolController()


def batches(items: Indices, size: int) -> Iterator[Indices]:
    return (items[at : at + size] for at in range(0, len(items), size))


class Anchored:
    def __init__(self, problem: Problem, tightest: Feasible, baseline_gap: float) -> None:
        self.problem, self.tightest = problem, tightest
        # Anchors sit at round values of τ, unless the tolerance binds on quite another scale.
        free_gap = problem.free_gap
        self.spacing = (baseline_gap if free_gap / 4 < baseline_gap < 4 * free_gap else free_gap) / ANCHORS
        self.batch_size = primal_dual.batch_size(problem)
        self._anchors: dict[int, Iterate] = {}

    def solve(self, epsilons: Floats, rough: bool, progress: Progress) -> Floats:
        """Values for at most ``batch_size`` tolerances, all between the tightest gap and the free one."""
        with _one_thread() if self.problem.blocks.n_groups > FEW_GROUPS else nullcontext():
            return self._solve(epsilons, rough, progress)

    def _solve(self, epsilons: Floats, rough: bool, progress: Progress) -> Floats:
        slack, problem = ROUGH_SLACK if rough else 1, self.problem
        if (
            problem.norm == np.inf
            and problem.original is not None
            and len(problem.blocks) <= LARGEST_INTERIOR_FIRST
        ):
            # What the window routes leave has long chains of ties, on which first-order steps stall.
            cold = Iterate.without_multipliers(problem, problem.free[None])
            return np.array([self._finish(epsilon, cold, slack, progress) for epsilon in epsilons.tolist()])
        places = epsilons / self.spacing
        places = np.where(np.abs(places - places.round()) < 1e-13, places.round(), places)
        start = self._between(epsilons, np.floor(places).astype(int), np.ceil(places).astype(int), progress)
        pending = (places != places.round()) | (not rough)
        if pending.any():
            start.values[pending] = self._from(epsilons[pending], start[pending], slack, progress).values
        return start.values

    def _between(self, epsilons: Floats, below: Indices, above: Indices, progress: Progress) -> Iterate:
        least, free_gap = self.tightest.gap, self.problem.free_gap
        self._prepare(np.union1d(below, above), lambda share, step: progress(0, step))
        tight, loose = np.maximum(below * self.spacing, least), np.minimum(above * self.spacing, free_gap)
        lower, upper = (
            Iterate.stack([self._anchors[index] for index in side.tolist()]) for side in (below, above)
        )
        if (first := tight == least).any():
            # The tightest end has no multipliers. They grow about as the distance from the free optimum.
            growth = 1 / np.maximum((free_gap - loose[first]) / (free_gap - least), 0.1)
            lower = lower.widened(upper.constraints)
            lower.multipliers[first] = upper.multipliers[first] * growth[:, None, None]
        return lower.blend(upper, (epsilons - tight) / np.maximum(loose - tight, 1e-300))

    def _prepare(self, indices: Indices, progress: Progress) -> None:
        problem, missing = self.problem, []
        for index in set(indices.tolist()) - self._anchors.keys():
            if index * self.spacing <= self.tightest.gap:
                self._anchors[index] = Iterate.without_multipliers(problem, self.tightest.values[None])
            elif index * self.spacing >= problem.free_gap * (1 - 1e-12):
                self._anchors[index] = Iterate.without_multipliers(problem, problem.free[None])
            else:
                missing.append(index)
        # Even anchors start cold. So do odd ones if they can run alongside; otherwise they start from those.
        cold = [index for index in missing if index % 2 == 0 or self.batch_size >= ANCHORS]
        for batch in batches(np.array(cold), self.batch_size):
            gaps = np.full(len(batch), problem.free_gap)
            values = problem.at_tolerance(problem.free, gaps, self._epsilons(batch), self.tightest)
            self._store(batch, Iterate.without_multipliers(problem, values), progress)
        for batch in batches(np.setdiff1d(missing, cold), self.batch_size):
            self._store(batch, self._between(self._epsilons(batch), batch - 1, batch + 1, progress), progress)

    def _epsilons(self, indices: Indices) -> Floats:
        return indices.astype(float) * self.spacing

    def _store(self, indices: Indices, start: Iterate, progress: Progress) -> None:
        found = self._from(self._epsilons(indices), start, ROUGH_SLACK, progress)
        self._anchors.update({index: found[row : row + 1] for row, index in enumerate(indices.tolist())})

    def _from(self, epsilons: Floats, start: Iterate, slack: float, progress: Progress) -> Iterate:
        problem = self.problem
        most_steps = STEPS_PER_GROUP * (problem.blocks.n_groups + len(problem.blocks) // 400 + 1)
        found, proven = primal_dual.solve(
            problem, epsilons, start, self.tightest, most_steps, slack, progress
        )
        for row in np.flatnonzero(~proven).tolist():
            found.values[row] = self._finish(float(epsilons[row]), found[row : row + 1], slack, progress)
        return found

    def _finish(self, epsilon: float, start: Iterate, slack: float, progress: Progress) -> Floats:
        # Each pair adds to every step's cost, so begin with only those of the largest multipliers.
        largest = np.argsort(-np.abs(start.multipliers[0]).sum(axis=1))[: 6 * self.problem.blocks.n_groups]
        chosen = start.constraints[largest]
        solver = self._interior_point  # loads SciPy, which has threads of its own to limit
        with _one_thread():
            return solver.solve(epsilon, start.values[0], chosen, self.tightest, slack, progress)

    @cached_property
    def _interior_point(self) -> "InteriorPoint":
        return interior_point_for(self.problem)
