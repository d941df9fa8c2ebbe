"""The results at every group's knots for any tolerance, held to the gaps that the rows will show.

The solver sees all groups at shared ranks, but each pair is measured at ranks of its own. So the solver's
tolerance is searched until the measured gap is the wanted one.
"""

import numpy as np

from fairviz.numerics.curves import Floats
from fairviz.numerics.knot_steps import NOISE, PARITY_AIM, PARITY_SLACK, KnotSteps
from fairviz.numerics.losses import SQUARED
from fairviz.system.progress import Progress, silent

SEARCH_AIM = 0.008  # the search aims this share of the narrowing below the tolerance; a blend closes the rest
# The misses that end it, as shares of the gap before adjustment.
SEARCH_BAND = -0.015, 0.0005
ROUGH_BAND = -0.02, 0.02
MOST_ROUNDS = 8
LOWEST_STEP = 0.5  # of the first try
WORTH_EASING = 1.05  # times the first try's cost


class KnotPath:
    def __init__(self, source: KnotSteps) -> None:
        self._source, self._results, self._scale = source, source.results, source.scale

    def solve_many(self, epsilons: Floats, rough: bool = False, progress: Progress = silent) -> Floats:
        """Shape (tolerances, knots)."""
        is_free = epsilons >= self._source.free_gap * (1 - 1e-12)
        is_tightest = ~is_free & (epsilons < PARITY_SLACK * self._scale)
        if is_tightest.any():
            is_tightest &= epsilons <= self._source.tightest[1].max() + NOISE * self._scale
        if (is_free | is_tightest).all():
            values = np.empty((len(epsilons), len(self._results.scores)))
        else:
            values = self._meeting(np.where(is_free | is_tightest, np.nan, epsilons), rough, progress)
        values[is_free] = self._source.free[0]
        if is_tightest.any():
            values[is_tightest] = self._source.tightest[0]
        return values

    def _meeting(self, epsilons: Floats, rough: bool, progress: Progress) -> Floats:
        """Results that meet the tolerances. A NaN gets a row too, at no cost, for the caller to fill."""
        results, steps = self._results, self._aims(epsilons, rough)[1]
        values, gaps = self._results.with_gaps(self._source.at(steps, rough, progress))
        misses = gaps.max(axis=1) - epsilons
        rows = np.flatnonzero(misses > NOISE * self._scale)
        if not len(rows) and not (misses < SEARCH_BAND[0] * self._scale).any():
            return self._closed(epsilons, values, gaps)
        ideal = results.cost(values[rows])
        values = self._search(epsilons, values, gaps, rough)
        # Where a few rows held a pair apart, easing those may be cheaper than tightening everyone.
        rows = rows[results.cost(values[rows]) > WORTH_EASING * ideal]
        if len(rows) and len(rows := rows[steps[rows] < self._source.easing_reach]):
            epsilons, plain = epsilons[rows], values[rows]
            start = self._results.with_gaps(self._source.at(steps[rows], rough, eases=True))
            rival = self._search(epsilons, *start, rough, to_beat=results.cost(plain))
            values[rows] = self._closed(
                epsilons, *self._results.with_gaps(results.cheapest_blend(plain, rival))
            )
        return values

    def _aims(self, epsilons: Floats, rough: bool) -> tuple[Floats, Floats]:
        """The gaps to aim at, and the steps that would give those if the solver saw what is measured."""
        room = self._source.free_gap - epsilons
        if self._results.norm == np.inf:  # whose cost rises steeply as a small tolerance reaches the bulk
            room = np.minimum(room, epsilons)
        aims = epsilons - (0 if rough or self._results.grid.is_exact else SEARCH_AIM) * room
        steps = (aims - self._source.least_gap) / max(self._source.free_gap - self._source.least_gap, 1e-300)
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
        brackets[0], brackets[1] = (0, self._source.least_gap), (1, self._source.free_gap)
        for done in range(MOST_ROUNDS):
            reached = gaps.max(axis=1)
            misses = reached - epsilons
            # Close to parity everyone moves, so the last blend does no harm.
            far = (misses < below) | ((misses > above) & (reached > 3 * PARITY_AIM * self._scale))
            if not far.any():
                break
            if not done and is_limited:
                # Nothing eases the way here, so the search can get no closer than this.
                step, (_, narrowest) = self._source.narrowest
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
            values[rows], gaps[rows] = self._results.with_gaps(
                self._source.at(steps[rows], rough, eases=to_beat is not None)
            )
        return self._closed(epsilons, values, gaps)

    def _closed(self, epsilons: Floats, values: Floats, gaps: Floats) -> Floats:
        """The results, blended the rest of the way to their tolerances."""
        results, values = self._results, self._blended(epsilons, values, gaps)
        if results.terms.loss is SQUARED or not results.is_unlimited:
            return values
        # A blend of logs loses some of the total. Restoring it leaves far less to blend.
        return self._blended(epsilons, *self._results.with_gaps(results.finished(values)))

    def _blended(self, epsilons: Floats, values: Floats, gaps: Floats) -> Floats:
        misses = gaps.max(axis=1) - epsilons
        # A gap is convex in the results, so a blend with the loosest or the tightest cannot overshoot.
        if (under := misses < -NOISE * self._scale).any():
            way = self._source.free[0] - values
            way *= np.where(under[:, None], _share_within(epsilons, gaps, self._source.free[1]), 0)
            values += way
        if len(over := np.flatnonzero(misses > NOISE * self._scale)):
            tightest, least = self._source.tightest
            allowed = np.maximum(epsilons[over], least.max())
            pulled = tightest + _share_within(allowed, least, gaps[over]) * (values[over] - tightest)
            direct = tightest + _share_within(allowed, least, self._source.free[1]) * (
                self._source.free[0] - tightest
            )
            is_cheaper = self._results.cost(direct) < self._results.cost(pulled)
            values[over] = np.where(is_cheaper[:, None], direct, pulled)
        return values


def _share_within(epsilons: Floats, tight: Floats, loose: Floats) -> Floats:
    """How far each blend can go from pairs' gaps within the tolerance toward others, as a column."""
    room, needed = epsilons[:, None] - tight, loose - tight
    exceeds = needed > np.maximum(room, 0)
    return np.where(exceeds, room / np.where(exceeds, needed, 1), 1).min(axis=1, keepdims=True).clip(0)
