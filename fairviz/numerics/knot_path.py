"""The results at every group's knots for any tolerance, held to the gaps that the rows will show.

The solver sees all groups at shared ranks, but each pair is measured at ranks of its own. So the solver's
tolerance is searched until the measured gap is the wanted one.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from fairviz.numerics.curves import Floats
from fairviz.numerics.easing import eased, too_far_apart
from fairviz.numerics.knot_results import KnotResults
from fairviz.numerics.losses import SQUARED
from fairviz.numerics.solvers.path import Path
from fairviz.system.progress import Progress, silent

# As shares of the gap before adjustment:
PARITY_SLACK = 0.02  # what may remain at ε = 0, where rows of different groups never quite share a rank
PARITY_AIM = 0.018
SEARCH_AIM = 0.008  # the search aims this far below the tolerance, and a blend closes the rest
SEARCH_BAND = -0.015, 0.0005
ROUGH_BAND = -0.02, 0.02
NOISE = 1e-9

MOST_ROUNDS = 8
LOWEST_STEP = 0.5  # of the first try
WORTH_EASING = 1.05  # times the first try's cost
TRIAL_STEPS = np.array([1, 2, 4, 8]) / 32
WORTH_THE_SLACK = 2 / 3  # exact parity gives way to near parity that costs less than this share of it


class KnotPath:
    """``widest_gap`` is the whole rule's gap before adjustment, of which the slacks are shares."""

    def __init__(self, results: KnotResults, baseline_pairs: Floats, widest_gap: float) -> None:
        self._results, self._grid = results, results.grid
        self._baseline_pairs, self._widest_gap = baseline_pairs, widest_gap

    @property
    def path(self) -> Path:
        return self._results.path

    @cached_property
    def free_gap(self) -> float:
        """The gap with no tolerance to meet."""
        return float(self._free[1].max())

    @cached_property
    def least_epsilon(self) -> float:
        least = float(self._tightest[1].max())
        reached = not self._caps_forbid_parity and least <= PARITY_SLACK * self._scale
        return 0.0 if reached else min(least, self.free_gap)

    def solve_many(self, epsilons: Floats, rough: bool = False, progress: Progress = silent) -> Floats:
        """Shape (tolerances, knots)."""
        is_free = epsilons >= self.free_gap * (1 - 1e-12)
        is_tightest = ~is_free & (epsilons < PARITY_SLACK * self._scale)
        if is_tightest.any():
            is_tightest &= epsilons <= self._tightest[1].max() + NOISE * self._scale
        if (is_free | is_tightest).all():
            values = np.empty((len(epsilons), len(self._results.scores)))
        else:
            values = self._meeting(np.where(is_free | is_tightest, np.nan, epsilons), rough, progress)
        values[is_free] = self._free[0]
        if is_tightest.any():
            values[is_tightest] = self._tightest[0]
        return values

    def _meeting(self, epsilons: Floats, rough: bool, progress: Progress) -> Floats:
        """Results that meet the tolerances. A NaN gets a row too, at no cost, for the caller to fill."""
        results, steps = self._results, self._aims(epsilons, rough)[1]
        values, gaps = self._with_gaps(self._at(steps, rough, progress))
        misses = gaps.max(axis=1) - epsilons
        rows = np.flatnonzero(misses > NOISE * self._scale)
        if not len(rows) and not (misses < SEARCH_BAND[0] * self._scale).any():
            return self._closed(epsilons, values, gaps)
        ideal = results.cost(values[rows])
        values = self._search(epsilons, values, gaps, rough)
        # Where a few rows held a pair apart, easing those may be cheaper than tightening everyone.
        rows = rows[results.cost(values[rows]) > WORTH_EASING * ideal]
        if len(rows) and len(rows := rows[steps[rows] < self._easing_reach]):
            epsilons, plain = epsilons[rows], values[rows]
            start = self._with_gaps(self._at(steps[rows], rough, eases=True))
            rival = self._search(epsilons, *start, rough, to_beat=results.cost(plain))
            values[rows] = self._closed(epsilons, *self._with_gaps(results.cheapest_blend(plain, rival)))
        return values

    def _aims(self, epsilons: Floats, rough: bool) -> tuple[Floats, Floats]:
        """The gaps to aim at, and the steps that would give those if the solver saw what is measured."""
        room = self.free_gap - epsilons
        if self._results.norm == np.inf:  # whose cost rises steeply as a small tolerance reaches the bulk
            room = np.minimum(room, epsilons)
        aims = epsilons - (0 if rough or self._grid.is_exact else SEARCH_AIM) * room
        steps = (aims - self._least_gap) / max(self.free_gap - self._least_gap, 1e-300)
        return aims, np.fmax(np.fmin(steps, 1), 0)

    def _search(
        self, epsilons: Floats, values: Floats, gaps: Floats, rough: bool, to_beat: Floats | None = None
    ) -> Floats:
        """From a first try to results that meet the tolerances, by false position on the solver's own.

        Given costs ``to_beat``, it searches with easing, and only while it may still beat them.
        """
        below, above = (side * self._scale for side in (ROUGH_BAND if rough else SEARCH_BAND))
        (aims, steps), is_limited = self._aims(epsilons, rough), self._results.limits is not None
        # Far smaller steps are slow to solve, and where they are needed easing does better.
        lowest = steps * (0 if is_limited or to_beat is not None else LOWEST_STEP)
        brackets = np.empty((2, len(steps), 2))  # the tight and the loose end: a step, and the gap there
        brackets[0], brackets[1] = (0, self._least_gap), (1, self.free_gap)
        for done in range(MOST_ROUNDS):
            reached = gaps.max(axis=1)
            misses = reached - epsilons
            # Close to parity everyone moves, so the last blend does no harm.
            far = (misses < below) | ((misses > above) & (reached > 3 * PARITY_AIM * self._scale))
            if not far.any():
                break
            if not done and is_limited:
                # Nothing eases the way here, so the search can get no closer than this.
                step, (_, narrowest) = self._narrowest
                brackets[0] = step, narrowest.max()
            may_tighten = steps > np.maximum(brackets[0, :, 0], lowest)
            if to_beat is not None:
                may_tighten &= self._results.cost(values) < to_beat
            if not len(rows := np.flatnonzero(far & ((misses < 0) | may_tighten))):
                break
            brackets[(misses[rows] > 0).astype(int), rows] = np.column_stack([steps[rows], reached[rows]])
            tight, width = brackets[0, rows], brackets[1, rows] - brackets[0, rows]
            share = (aims[rows] - tight[:, 1]) / np.maximum(width[:, 1], 1e-300)
            steps[rows] = tight[:, 0] + width[:, 0] * share.clip(*((0, 1) if done < 2 else (0.2, 0.8)))
            np.maximum(steps, lowest, out=steps)
            values[rows], gaps[rows] = self._with_gaps(
                self._at(steps[rows], rough, eases=to_beat is not None)
            )
        return self._closed(epsilons, values, gaps)

    def _closed(self, epsilons: Floats, values: Floats, gaps: Floats) -> Floats:
        """The results, blended the rest of the way to their tolerances."""
        results, values = self._results, self._blended(epsilons, values, gaps)
        if results.terms.loss is SQUARED or not results.is_unlimited:
            return values
        # A blend of logs loses some of the total. Restoring it leaves far less to blend.
        return self._blended(epsilons, *self._with_gaps(results.finished(values)))

    def _blended(self, epsilons: Floats, values: Floats, gaps: Floats) -> Floats:
        misses = gaps.max(axis=1) - epsilons
        # A gap is convex in the results, so a blend with the loosest or the tightest cannot overshoot.
        if (under := misses < -NOISE * self._scale).any():
            way = self._free[0] - values
            way *= np.where(under[:, None], _share_within(epsilons, gaps, self._free[1]), 0)
            values += way
        if len(over := np.flatnonzero(misses > NOISE * self._scale)):
            tightest, least = self._tightest
            allowed = np.maximum(epsilons[over], least.max())
            pulled = tightest + _share_within(allowed, least, gaps[over]) * (values[over] - tightest)
            direct = tightest + _share_within(allowed, least, self._free[1]) * (self._free[0] - tightest)
            is_cheaper = self._results.cost(direct) < self._results.cost(pulled)
            values[over] = np.where(is_cheaper[:, None], direct, pulled)
        return values

    def _at(self, steps: Floats, rough: bool, progress: Progress = silent, eases: bool = False) -> Floats:
        """Results at steps from the solver's least tolerance (0) to the one that binds nobody (1)."""
        results = self._results
        fading = (1 - steps / self._easing_reach).clip(0)[:, None] if eases else None
        if self._is_straight:
            values = np.array([1 - steps, steps]).T @ np.array([self._parity[0], results.scores])
            if fading is not None:
                values += fading * (results.read(self._parity_curves + self._easing) - self._parity)
            return results.finished(values)
        path = self.path
        inner = path.least_epsilon + steps * (path.problem.free_gap - path.least_epsilon)
        curves = path.solve_many(inner, rough, progress)
        if fading is not None:
            change = fading * self._easing
            if results.norm == np.inf:  # where rows well within the tolerance stay put
                harmless = steps[:, None] * (self.free_gap / 4)
                change -= change.clip(-harmless, harmless)
            curves = np.maximum.accumulate(curves + change[:, None], axis=-1)
        return results(curves)

    def _with_gaps(self, values: Floats) -> tuple[Floats, Floats]:
        return values, self._results.gaps(values)

    @property
    def _least_gap(self) -> float:
        return float(self._tightest[1].max()) if self._caps_forbid_parity else 0.0

    @cached_property
    def _scale(self) -> float:
        return self._widest_gap or self.free_gap

    @cached_property
    def _free(self) -> tuple[Floats, Floats]:
        values = self._results.free
        return (values, self._baseline_pairs) if values is self._results.scores else self._with_gaps(values)

    @cached_property
    def _tightest(self) -> tuple[Floats, Floats]:
        """The results that come nearest to parity, and their gaps."""
        if self._caps_forbid_parity:
            return self._uneased
        results, aim = self._results, PARITY_AIM * self._scale
        best = self._with_gaps(results.of_common(self._parity_curves[0, 0] + self._easing))
        if self._tied.any():
            # Ties overlap in chains, which exact parity flattens for everyone.
            untied = replace(results.terms, keep_ties=False).path(self._grid).solve(0.0)[0]
            near = self._with_gaps(results.of_common(eased(untied, np.zeros_like(self._tied), results, aim)))
            worth = WORTH_THE_SLACK if best[1].max() <= NOISE * self._scale else 1
            if near[1].max() <= aim and results.cost(near[0]) < worth * results.cost(best[0]):
                best = near
        # With raises only, the last of the gap between sparse tails may need everyone lifted to the top.
        is_ruinous = results.limits is not None and results.is_far_dearer(best[0], self._uneased[0])
        return self._narrowest[1] if is_ruinous else best

    @cached_property
    def _narrowest(self) -> tuple[float, tuple[Floats, Floats]]:
        """The step whose rows come closest with no easing. Chains of ties can make that other than 0."""
        if not self._tied.any() or self._caps_forbid_parity:
            return 0.0, self._uneased
        tried = self._at(TRIAL_STEPS, rough=True)
        found = [(0.0, self._uneased), *zip(TRIAL_STEPS.tolist(), map(self._with_gaps, tried), strict=True)]
        # A last sliver of gap is not worth a far dearer step.
        enough = min(gaps.max() for _, (_, gaps) in found) + PARITY_SLACK * self._scale
        return next(one for one in reversed(found) if one[1][1].max() <= enough)

    @cached_property
    def _uneased(self) -> tuple[Floats, Floats]:
        """The results of the solver's tightest curves."""
        return self._with_gaps(self._results(self._parity_curves)[0])

    @cached_property
    def _is_straight(self) -> bool:
        """Whether every knot moves along a straight line, as under the paper's W2 rule."""
        is_pair = len(self._grid.curves) == self._results.norm == 2
        return (
            is_pair
            and self._results.is_unlimited
            and self._results.terms.loss is SQUARED
            and not self._tied.any()
        )

    @cached_property
    def _tied(self) -> np.ndarray:
        curves = self._grid.curves
        return (curves[:, 1:] == curves[:, :-1]).any(axis=0) & self._results.terms.keep_ties

    @cached_property
    def _parity_curves(self) -> Floats:
        """Shape (1, groups, ranks)."""
        if self._is_straight:  # the weighted mean, with no need to set up a solver
            return np.array([[self._grid.shares @ self._grid.curves] * 2])
        return self.path.solve_many([self.path.least_epsilon])

    @property
    def _caps_forbid_parity(self) -> bool:
        return self._results.limits is not None and self.path.least_epsilon > 0

    @cached_property
    def _parity(self) -> Floats:
        return self._results.read(self._parity_curves)

    @cached_property
    def _easing(self) -> Floats:
        """The change that brings the rows to parity with their curves."""
        parity = self._parity_curves[0, 0]
        return eased(parity, self._tied, self._results, PARITY_AIM * self._scale) - parity

    @cached_property
    def _easing_reach(self) -> float:
        """The step by which that change has faded away, or 0 if none is needed.

        Under limits the change can be dear, so it is left to the last blend.
        """
        if self._grid.is_exact or self._results.limits is not None or not self._scale:
            return 0.0
        apart = too_far_apart(self._uneased[0], self._results, PARITY_AIM * self._scale, 1)
        widest = max((gap for gap, _ in apart), default=0.0)
        return 3 * widest / max(self.free_gap, 3 * widest, 1e-300)


def _share_within(epsilons: Floats, tight: Floats, loose: Floats) -> Floats:
    """How far each blend can go from pairs' gaps within the tolerance toward others, as a column."""
    room, needed = epsilons[:, None] - tight, loose - tight
    exceeds = needed > np.maximum(room, 0)
    return np.where(exceeds, room / np.where(exceeds, needed, 1), 1).min(axis=1, keepdims=True).clip(0)
