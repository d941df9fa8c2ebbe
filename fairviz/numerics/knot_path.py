"""The results at every group's knots for any tolerance, held to the gaps that the rows will show.

The solver sees all groups at shared ranks, but each pair is measured at ranks of its own. So the solver's
tolerance is searched until the measured gap is the wanted one.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from fairviz.numerics.curves import Floats
from fairviz.numerics.easing import eased
from fairviz.numerics.knot_results import KnotResults
from fairviz.numerics.solvers.path import Path
from fairviz.system.progress import Progress, silent

# As shares of the gap before adjustment:
PARITY_SLACK = 0.02  # what may remain at ε = 0, where rows of different groups never quite share a rank
PARITY_AIM = 0.015
SEARCH_AIM = 0.004  # the search aims this far below the tolerance, and a blend closes the rest
SEARCH_BAND = -0.015, 0.0005
ROUGH_BAND = -0.02, 0.02

MOST_ROUNDS = 8


class KnotPath:
    """``untied_path`` makes the solver's path for the same curves with their ties ignored."""

    def __init__(self, results: KnotResults, baseline_pairs: Floats, untied_path: Callable[[], Path]) -> None:
        self._results, self._baseline_pairs, self._untied_path = results, baseline_pairs, untied_path
        self._path, self._grid = results.path, results.grid

    @cached_property
    def free_gap(self) -> float:
        """The gap with no tolerance to meet."""
        return float(self._free[1].max())

    @cached_property
    def least_epsilon(self) -> float:
        least = float(self._tightest[1].max())
        reached = not self._path.least_epsilon and least <= PARITY_SLACK * self._scale
        return 0.0 if reached else min(least, self.free_gap)

    def solve_many(self, epsilons: Floats, rough: bool = False, progress: Progress = silent) -> Floats:
        """Shape (tolerances, knots)."""
        is_free = epsilons >= self.free_gap * (1 - 1e-12)
        is_tightest = ~is_free & (epsilons < PARITY_SLACK * self._scale)
        if is_tightest.any():
            is_tightest &= epsilons <= self._tightest[1].max()
        values = np.empty((len(epsilons), len(self._results.scores)))
        values[is_free] = self._free[0]
        if is_tightest.any():
            values[is_tightest] = self._tightest[0]
        if (others := ~(is_free | is_tightest)).any():
            values[others] = self._meeting(epsilons[others], rough, progress)
        return values

    def _meeting(self, epsilons: Floats, rough: bool, progress: Progress) -> Floats:
        values, gaps = self._search(epsilons, rough, progress)
        misses = gaps.max(axis=1) - epsilons
        # A gap is convex in the results, so a blend with the loosest or the tightest cannot overshoot.
        noise = 1e-9 * self._scale
        if len(under := np.flatnonzero(misses < -noise)):
            share = _share_within(epsilons[under], gaps[under], self._free[1])
            values[under] += share * (self._free[0] - values[under])
        if len(over := np.flatnonzero(misses > noise)):
            tightest, least = self._tightest
            share = _share_within(np.maximum(epsilons[over], least.max()), least, gaps[over])
            values[over] = tightest + share * (values[over] - tightest)
        return values

    def _search(self, epsilons: Floats, rough: bool, progress: Progress) -> tuple[Floats, Floats]:
        """Results whose gaps are near the tolerances, by false position on the solver's own tolerance."""
        least = float(self._tightest[1].max()) if self._path.least_epsilon else 0.0
        below, above = np.multiply(ROUGH_BAND if rough else SEARCH_BAND, self._scale)
        aims = (
            epsilons if rough or self._grid.is_exact else epsilons - SEARCH_AIM * (self.free_gap - epsilons)
        )
        steps = ((aims - least) / max(self.free_gap - least, 1e-300)).clip(0, 1)
        values = self._at(steps, rough, progress)
        gaps = self._results.gaps(values)
        # The ends of each bracket: a step, and the gap there.
        tight, loose = np.tile([0.0, least], (len(steps), 1)), np.tile([1.0, self.free_gap], (len(steps), 1))
        for done in range(MOST_ROUNDS):
            reached = gaps.max(axis=1)
            misses = reached - epsilons
            if not ((misses < below) | (misses > above)).any():
                break
            floor = self._tightest[1].max()
            # Close to parity everyone moves, so the last blend does no harm.
            far = (misses < below) | ((misses > above) & (epsilons > floor) & (reached > 3 * floor))
            if not len(rows := np.flatnonzero(far)):
                break
            for end, side in ((loose, rows[misses[rows] > 0]), (tight, rows[misses[rows] < 0])):
                end[side] = np.column_stack([steps[side], reached[side]])
            width = loose[rows] - tight[rows]
            share = (aims[rows] - tight[rows, 1]) / np.maximum(width[:, 1], 1e-300)
            steps[rows] = tight[rows, 0] + width[:, 0] * share.clip(*((0, 1) if done < 2 else (0.2, 0.8)))
            values[rows] = self._at(steps[rows], rough)
            gaps[rows] = self._results.gaps(values[rows])
        return values, gaps

    def _at(self, steps: Floats, rough: bool, progress: Progress = silent) -> Floats:
        """Results at steps from the solver's least tolerance (0) to the one that binds nobody (1)."""
        path = self._path
        inner = path.least_epsilon + steps * (path.problem.free_gap - path.least_epsilon)
        curves = path.solve_many(inner, rough, progress)
        if self._easing is None:
            return self._results(curves)
        change, reach = self._easing
        curves += (1 - steps / reach).clip(0)[:, None, None] * change
        return self._results(np.maximum.accumulate(curves, axis=-1))

    def _with_gaps(self, values: Floats) -> tuple[Floats, Floats]:
        return values, self._results.gaps(values)

    @cached_property
    def _scale(self) -> float:
        return float(self._baseline_pairs.max()) or self.free_gap

    @cached_property
    def _free(self) -> tuple[Floats, Floats]:
        values = self._results.free
        return (values, self._baseline_pairs) if values is self._results.scores else self._with_gaps(values)

    @cached_property
    def _tightest(self) -> tuple[Floats, Floats]:
        results, aim = self._results, PARITY_AIM * self._scale
        exact = self._with_gaps(self._at(np.zeros(1), False)[0])
        if len(self._grid.curves) == 2 or self._path.least_epsilon or not self._tied.any():
            return exact
        # The ties of several groups overlap in chains, which exact parity would flatten for everyone.
        curve, _ = eased(self._untied_path().solve(0.0)[0], np.zeros_like(self._tied), results, aim)
        near = self._with_gaps(results(np.broadcast_to(curve, (1, *self._grid.curves.shape)))[0])
        is_better = near[1].max() <= aim and results.cost(near[0]) < results.cost(exact[0])
        return near if is_better else exact

    @cached_property
    def _tied(self) -> np.ndarray:
        return (np.diff(self._grid.curves) == 0).any(axis=0) & self._results.keep_ties

    @cached_property
    def _easing(self) -> tuple[Floats, float] | None:
        """The change that the parity curve needs, if any, and the step by which it has faded away."""
        if self._grid.is_exact or self._path.least_epsilon or not self._scale:
            return None
        parity = self._path.solve(0.0)[0]
        curve, first_gap = eased(parity, self._tied, self._results, PARITY_AIM * self._scale)
        return (
            (curve - parity, min(1.0, 3 * first_gap / max(self.free_gap, first_gap))) if first_gap else None
        )


def _share_within(epsilons: Floats, tight: Floats, loose: Floats) -> Floats:
    """How far each blend can go from pairs' gaps within the tolerance toward others, as a column."""
    room, needed = epsilons[:, None] - tight, loose - tight
    exceeds = needed > np.maximum(room, 0)
    return np.where(exceeds, room / np.where(exceeds, needed, 1), 1).min(axis=1, keepdims=True).clip(0)
