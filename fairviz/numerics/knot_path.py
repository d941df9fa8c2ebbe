"""The results at every group's knots for any tolerance, held to the gaps that the rows will show.

The solver sees all groups at shared ranks, but each pair is measured at ranks of its own. So the solver's
tolerance is searched until the measured gap is the wanted one.
"""

from dataclasses import dataclass
from itertools import compress
from math import nan

import numpy as np

from fairviz.numerics.curves import Floats, Indices, blended
from fairviz.numerics.knot_steps import NOISE, PARITY_AIM, PARITY_SLACK, KnotSteps
from fairviz.numerics.losses import SQUARED
from fairviz.numerics.trimming import Trimmer
from fairviz.system.progress import Progress, silent

SEARCH_AIM = 0.008  # the search aims this share of the narrowing below the tolerance; a blend closes the rest
# The misses that end it, as shares of the gap before adjustment.
SEARCH_BAND = -0.015, 0.0005
ROUGH_BAND = -0.02, 0.02
MOST_ROUNDS = 8
BACKING_OFF = 1 / 256, 1 / 64, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1  # each of the way that is left
LOWEST_STEP = 0.5  # of the first try
WORTH_EASING = 1.05  # times the first try's cost

Solved = tuple[Floats, Floats | None]  # the results and, if they were measured as they are, their gaps


@dataclass
class _Bracket:
    """One tolerance's search. Each end is a step, and the gap there."""

    aim: float
    step: float
    lowest: float
    tight: tuple[float, float]
    loose: tuple[float, float]

    @property
    def may_tighten(self) -> bool:
        return self.step > max(self.tight[0], self.lowest)

    def narrow(self, gap: float, is_loose: bool, margin: float) -> float:
        """The next step by false position, at least ``margin`` of the way from either end."""
        if is_loose:
            self.loose = self.step, gap
        else:
            self.tight = self.step, gap
        (low, low_gap), (high, high_gap) = self.tight, self.loose
        share = (self.aim - low_gap) / max(high_gap - low_gap, 1e-300)
        self.step = max(blended(low, high, min(max(share, margin), 1 - margin)), self.lowest)
        return self.step


class KnotPath:
    """Each tolerance is steered in plain floats. Only the solves and the blends are worth arrays."""

    def __init__(self, source: KnotSteps) -> None:
        self._source, self._results, self._scale = source, source.results, source.scale
        self._restores_total = source.results.is_unlimited and source.results.terms.loss is not SQUARED

    def solve_many(self, epsilons: Floats, rough: bool = False, progress: Progress = silent) -> Solved:
        """Shape (tolerances, knots)."""
        tolerances = epsilons.tolist()
        ends = {row: end for row, one in enumerate(tolerances) if (end := self._end_for(one)) is not None}
        if len(ends) == len(tolerances):
            return np.array([end[0] for end in ends.values()]), np.array([end[1] for end in ends.values()])
        between = [nan if row in ends else one for row, one in enumerate(tolerances)]
        values, gaps = self._meeting(between, rough, progress)
        for row, end in ends.items():
            values[row] = end[0]
            if gaps is not None:
                gaps[row] = end[1]
        return values, gaps

    def _end_for(self, epsilon: float) -> tuple[Floats, Floats] | None:
        """The results and their gaps, if they are those of either end of the path."""
        if epsilon >= self._source.free_gap * (1 - 1e-12):
            return self._source.free
        if epsilon >= PARITY_SLACK * self._scale:
            return None
        tightest = self._source.tightest
        return tightest if epsilon <= tightest[1].max() + NOISE * self._scale else None

    def _meeting(self, tolerances: list[float], rough: bool, progress: Progress) -> Solved:
        """Results that meet the tolerances. A NaN gets a row too, at no cost, for the caller to fill."""
        epsilons, aims = np.array(tolerances), [self._aim(epsilon, rough) for epsilon in tolerances]
        steps = np.array([step for _, step in aims])
        curves = self._source.solve(steps, rough, progress)
        values, gaps = self._measured(self._source.read(curves, steps), epsilons)
        misses = (gaps.max(axis=1) - epsilons).tolist()
        if not self._restores_total and not any(abs(miss) > NOISE * self._scale for miss in misses):
            return values, gaps
        rows = [row for row, miss in enumerate(misses) if miss > NOISE * self._scale]
        if not rows and not any(miss < SEARCH_BAND[0] * self._scale for miss in misses):
            return self._closed(epsilons, values, gaps), None
        ideal = self._results.cost(values.take(rows, 0))
        values = self._search(epsilons, aims, values, gaps, rough)
        if self._results.limits is not None and rows:
            # Chains of ties can make the solver's last steps dearer than parity itself.
            direct = self._direct(epsilons[rows])
            is_cheaper = self._results.cost(direct) < self._results.cost(values[rows])
            if cheaper := list(compress(rows, is_cheaper)):
                values[cheaper] = self._closed(
                    epsilons[cheaper], *self._results.with_gaps(direct[is_cheaper])
                )
        # Where a few rows held a pair apart, easing those may be cheaper than tightening everyone.
        dearer = compress(rows, self._results.cost(values.take(rows, 0)) > WORTH_EASING * ideal)
        if rows := [row for row in dearer if steps[row] < self._source.easing_reach]:
            epsilons, aims, plain = epsilons[rows], [aims[row] for row in rows], values[rows]
            start = self._results.with_gaps(self._source.read(curves[rows], steps[rows], eases=True))
            rival = self._search(epsilons, aims, *start, rough, to_beat=self._results.cost(plain))
            blend = self._results.cheapest_blend(plain, rival)
            values[rows] = self._closed(epsilons, *self._results.with_gaps(blend))
        return values, None

    def _measured(self, values: Floats, epsilons: Floats) -> tuple[Floats, Floats]:
        """A first try, trimmed where that applies, and its gaps."""
        if self._results.norm != np.inf or self._results.grid.is_exact:
            return self._results.with_gaps(values)
        return Trimmer(self._results, NOISE * self._scale)(values, epsilons)

    def _aim(self, epsilon: float, rough: bool) -> tuple[float, float]:
        """The gap to aim at, and the step that would give it if the solver saw what is measured."""
        least, free = self._source.least_gap, self._source.free_gap
        aims_at_it = rough or self._results.grid.is_exact or self._results.norm == np.inf
        aim = epsilon if aims_at_it else epsilon - SEARCH_AIM * (free - epsilon)
        return aim, max(aim - least, 0.0) / max(free - least, 1e-300) if aim < free else 1.0

    def _search(
        self,
        epsilons: Floats,
        aims: list[tuple[float, float]],
        values: Floats,
        gaps: Floats,
        rough: bool,
        to_beat: Floats | None = None,
    ) -> Floats:
        """From a first try to results that meet the tolerances, by false position on the solver's own.

        Given costs ``to_beat``, it searches with easing, and only while it may still beat them.
        """
        below, above = ROUGH_BAND if rough else SEARCH_BAND
        tolerances, eases, brackets = epsilons.tolist(), to_beat is not None, {}
        for done in range(MOST_ROUNDS):
            rows, steps = [], []
            beaten = () if to_beat is None else (self._results.cost(values) >= to_beat).nonzero()[0].tolist()
            for row, (gap, epsilon) in enumerate(zip(gaps.max(axis=1).tolist(), tolerances, strict=True)):
                # Close to parity everyone moves, so the last blend does no harm.
                is_loose = gap - epsilon > above * self._scale and gap > 3 * PARITY_AIM * self._scale
                if not (is_loose or gap - epsilon < below * self._scale):
                    continue
                if not done:
                    brackets[row] = self._bracket(*aims[row], eases)
                if not is_loose or (brackets[row].may_tighten and row not in beaten):
                    rows.append(row)
                    steps.append(brackets[row].narrow(gap, is_loose, 0 if done < 2 else 0.2))
            if not rows:
                break
            values[rows], gaps[rows] = self._results.with_gaps(self._source.at(np.array(steps), rough, eases))
        return self._closed(epsilons, values, gaps)

    def _bracket(self, aim: float, step: float, eases: bool) -> _Bracket:
        loose = 1.0, self._source.free_gap
        if self._results.limits is not None:
            # Nothing eases the way here, so the search can get no closer than this.
            closest, (_, gaps) = self._source.narrowest
            return _Bracket(aim, step, 0.0, (closest, float(gaps.max())), loose)
        # Far smaller steps are slow to solve, and where they are needed easing does better.
        return _Bracket(aim, step, 0.0 if eases else LOWEST_STEP * step, (0.0, self._source.least_gap), loose)

    def _closed(self, epsilons: Floats, values: Floats, gaps: Floats) -> Floats:
        """The results, blended the rest of the way to their tolerances."""
        values = self._blended(epsilons, values, gaps)
        if not self._restores_total:
            return values
        # A blend of logs loses some of the total. Restoring it leaves far less to blend.
        return self._blended(epsilons, *self._results.with_gaps(self._results.finished(values)))

    def _blended(self, epsilons: Floats, values: Floats, gaps: Floats) -> Floats:
        misses, noise = (gaps.max(axis=1) - epsilons).tolist(), NOISE * self._scale
        # Where a gap is convex in the results, a blend with the loosest or the tightest cannot overshoot.
        safe = None if self._results.pair_ranks.is_convex else values.copy()
        if any(under := [miss < -noise for miss in misses]):
            way = self._source.free[0] - values
            way *= _share_within(epsilons, gaps, self._source.free[1]) * np.array(under)[:, None]
            values += way
        if over := [row for row, miss in enumerate(misses) if miss > noise]:
            tightest, least = self._source.tightest
            allowed = np.maximum(epsilons[over], least.max())
            pulled = tightest + _share_within(allowed, least, gaps[over]) * (values[over] - tightest)
            direct = self._direct(allowed)
            is_cheaper = self._results.cost(direct) < self._results.cost(pulled)
            values[over] = np.where(is_cheaper[:, None], direct, pulled)
            if safe is not None:
                safe[over] = tightest
        moved = [row for row, miss in enumerate(misses) if abs(miss) > noise]
        return values if safe is None else self._backed_off(epsilons, values, safe, np.array(moved, np.intp))

    def _direct(self, epsilons: Floats) -> Floats:
        """On the straight way from the tightest results to the loosest."""
        (tightest, least), (free, widest) = self._source.tightest, self._source.free
        return blended(tightest, free, _share_within(epsilons, least, widest))

    def _backed_off(self, epsilons: Floats, values: Floats, safe: Floats, rows: Indices) -> Floats:
        """Those of the ``rows`` that did overshoot go toward results that are known to pass."""
        for share in BACKING_OFF:
            if not len(rows):
                break
            rows = rows[self._results.gaps(values[rows]).max(axis=1) > epsilons[rows] + NOISE * self._scale]
            values[rows] = safe[rows] if share == 1 else blended(values[rows], safe[rows], share)
        return values


def _share_within(epsilons: Floats, tight: Floats, loose: Floats) -> Floats:
    """How far each blend can go from pairs' gaps within the tolerance toward others, as a column."""
    room, needed = np.fmax(epsilons[:, None] - tight, 0), loose - tight
    shares = np.divide(room, needed, out=np.ones(room.shape), where=needed > room)
    return shares.min(axis=1, keepdims=True)
