"""The search for blind rules, from no change to the smallest gap that the probabilities allow.

With the rows' order held, each group's curve is linear in the shifts. So the search narrows the tolerance
step by step, solves that convex problem, moves part of the way and sorts again. The problem itself is not
convex: each rule is kept for the gap that it gives on the rows, and least cost is not claimed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fairviz.numerics.blind_shifts import shift_terms
from fairviz.numerics.blind_step import STAND_INS, Narrowing, StandIns, cell_differences
from fairviz.numerics.curves import Floats, SortedGroup, curves_of, shares_of
from fairviz.numerics.losses import Loss
from fairviz.numerics.pair_grid import PairGrid
from fairviz.system.progress import Progress, silent

KNOT_RANKS = np.array([0, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 1])
N_STEPS = 64  # from the whole gap to none
EXTRA_STEPS = 16  # at a tolerance of zero
STRIDE = 0.5  # a whole step overshoots, since rows change order
RIDGE = 1e-4  # keeps shifts small where no calibration row has such a score and probability
MOST_TRUST = 0.75
AGREEMENT = 20  # in sampling variances of a group's mean
LEVELLING_ROUNDS = 60
TOTAL_SLACK = 1e-4  # of the scores' mean deviation
LEAST_CURVATURE = 0.2  # of the mean: under Poisson loss a small score is cheap to move, but not far
TINY = 1e-300
# Any gap closes if everyone gets the same score. That is no remedy, so the search stops short of it.
LEAST_SPREAD = 0.5


@dataclass(frozen=True, eq=False)
class Trial:
    """Some shifts, and what they do to the calibration rows."""

    shifts: Floats
    groups: list[SortedGroup]  # of results
    pair_gaps: Floats
    cost: float


class BlindSearch:
    """``probabilities[k]`` belongs to the rows of ``groups[k]``, in their order."""

    def __init__(
        self, groups: Sequence[SortedGroup], probabilities: Sequence[Floats], norm: float, loss: Loss
    ) -> None:
        self.norm, self.loss = norm, loss
        self.groups = [SortedGroup(group.scores, weights=group.weights) for group in groups]
        self.knots = _knots(self.groups)
        self.terms = [
            shift_terms(self.knots, g.scores, p) for g, p in zip(groups, probabilities, strict=True)
        ]
        self.means = [loss.mean(group.scores) for group in groups]
        self.total = sum(map(SortedGroup.total_of, groups, self.means))
        centre = self.total / sum(group.total for group in groups)
        variation = sum(
            g.total_of(np.abs(means - centre)) for g, means in zip(groups, self.means, strict=True)
        )
        self.total_slack = TOTAL_SLACK * variation + 1e-12 * abs(self.total)

    def trial(self, shifts: Floats) -> Trial:
        shifts, results = self._levelled(shifts)
        parts = zip(self.groups, results, self.means, strict=True)
        cost = sum(group.total_of(self.loss.excess(new, group.scores, means)) for group, new, means in parts)
        groups = list(map(_in_order, self.groups, results))
        grid = PairGrid(groups)
        gaps = grid.gaps([g.scores[at] for g, at in zip(groups, grid.rows, strict=True)], self.norm)
        return Trial(shifts, groups, gaps, cost)

    def chain(self, progress: Progress = silent) -> tuple[Floats, Floats]:
        """Shifts of ever smaller gap and greater cost, starting with none, and each one's pair gaps."""
        start = self.trial(np.zeros((len(self.groups), len(self.knots))))
        kept = [(start.shifts, start.pair_gaps, 0.0)]
        least_spread = LEAST_SPREAD * _spread(self.groups)
        for trial in self._trials(start, progress) if start.pair_gaps.any() else ():
            if _spread(trial.groups) < least_spread:
                break
            if trial.pair_gaps.max() < kept[-1][1].max():
                while len(kept) > 1 and kept[-1][2] >= trial.cost:
                    kept.pop()
                kept.append((trial.shifts, trial.pair_gaps, trial.cost))
        shifts, gaps, _ = zip(*kept, strict=True)
        return np.array(shifts), np.array(gaps)

    def _trials(self, trial: Trial, progress: Progress) -> Iterator[Trial]:
        narrowing = Narrowing(self._cost_matrix(), len(self.groups), self.norm)
        own, likely = self._stand_ins()
        shifts, baseline = trial.shifts.ravel(), trial.pair_gaps.max()
        # W∞ hangs on single rows, and the last steps serve the calibration gap alone.
        for step in range(1, (last := N_STEPS + EXTRA_STEPS) + 1):
            progress((step - 1) / last, f"Searching for blind rules: step {step} of at most {last}")
            smooth = self.norm != np.inf and step <= N_STEPS + 2
            moved = [rows.moved(shifts) for rows in (likely if smooth else own)]
            curves, responses = zip(*moved, strict=True)
            differences = cell_differences(curves if smooth else trial.groups, self.norm)
            radius = max(1 - step / N_STEPS, 0) * baseline
            best = narrowing.best(shifts, np.array(responses), differences, radius)
            shifts = shifts + STRIDE * (best - shifts)
            trial = self.trial(shifts.reshape(trial.shifts.shape))
            yield trial

    def _stand_ins(self) -> tuple[list[StandIns], list[StandIns]]:
        """For each group its own rows, and then those mixed with everyone's by their probability of it.

        The mixture is less noisy, so rules that it steers do better on new people. It is trusted only as far
        as it agrees with the group's own scores.
        """
        rows = [group.rows_at(STAND_INS) for group in self.groups]
        own = [
            StandIns(g.scores[at], t[at].toarray())
            for g, t, at in zip(self.groups, self.terms, rows, strict=True)
        ]
        scores = np.concatenate([part.scores for part in own])
        order = np.argsort(scores)
        scores, codes = scores[order], order // STAND_INS
        terms = np.vstack([part.terms for part in own])[order]
        probabilities = terms.reshape(len(scores), len(own), -1).sum(axis=2)
        likely = []
        for code, group in enumerate(self.groups):
            chances = shares_of(self.groups)[codes] * probabilities[:, code] + TINY
            expected = SortedGroup(scores, weights=chances).curve(STAND_INS)
            noise = AGREEMENT * own[code].scores.var() / min(group.effective_size, STAND_INS)
            trust = MOST_TRUST * noise / max(np.mean((expected - own[code].scores) ** 2), noise, TINY)
            weights = trust * chances / chances.sum() + (1 - trust) * (codes == code) / STAND_INS
            at = SortedGroup(scores, weights=weights).rows_at(STAND_INS)
            likely.append(StandIns(scores[at], terms[at]))
        return own, likely

    def _cost_matrix(self) -> Floats:
        """The cost of a change, to second order."""
        curvatures = list(map(self.loss.curvature, self.means))
        usual = sum(map(SortedGroup.total_of, self.groups, curvatures)) / sum(g.total for g in self.groups)
        parts = []
        for group, terms, curvature in zip(self.groups, self.terms, curvatures, strict=True):
            weights = np.maximum(curvature, LEAST_CURVATURE * usual) * (
                1 if group.weights is None else group.weights
            )
            parts.append((terms.T @ (terms * weights[:, None])).toarray())
        total = np.sum(parts, axis=0) / np.sum(parts)
        at_knots = total.sum(axis=0).reshape(len(self.groups), -1).sum(axis=0)
        return total + np.diag(np.tile(RIDGE * at_knots + 1e-12, len(self.groups)))

    def _levelled(self, shifts: Floats) -> tuple[Floats, list[Floats]]:
        """The shifts, all raised alike so that the total stays as it was, and each group's results."""
        loss, groups, (low, high) = self.loss, self.groups, self.knots[[0, -1]]
        free = [
            group.scores + terms @ shifts.ravel() for group, terms in zip(groups, self.terms, strict=True)
        ]
        level, bracket = 0.0, [low - max(map(np.max, free)), high - min(map(np.min, free))]
        # Newton's method, with bisection where the clipping sends it astray.
        for _ in range(LEVELLING_ROUNDS):
            lost, slope = self.total, TINY
            for group, scores in zip(groups, free, strict=True):
                new = (scores + level).clip(low, high)
                means = loss.mean(new)
                lost -= group.total_of(means)
                slope += group.total_of(loss.curvature(means) * ((low < new) & (new < high)))
            if abs(lost) <= self.total_slack:
                break
            bracket[int(lost < 0)] = level
            within = abs(lost) < slope * (bracket[1] - bracket[0])
            level = level + lost / slope if within else sum(bracket) / 2
        return shifts + level, [(scores + level).clip(low, high) for scores in free]


def _in_order(group: SortedGroup, results: Floats) -> SortedGroup:
    if group.weights is None:
        return SortedGroup(np.sort(results))
    return SortedGroup(results, weights=group.weights).take(np.argsort(results))


def _knots(groups: Sequence[SortedGroup]) -> Floats:
    curves = np.concatenate([group.curve(STAND_INS) for group in groups])
    inner = np.quantile(
        curves, KNOT_RANKS[1:-1], weights=np.repeat(shares_of(groups), STAND_INS), method="inverted_cdf"
    )
    low, high = min(g.scores[0] for g in groups), max(g.scores[-1] for g in groups)
    return np.unique([low, *inner, high if high > low else low + 1 + abs(low)])


def _spread(groups: Sequence[SortedGroup]) -> float:
    """The mean distance from the group's median, at ranks too central for an outlier to sway."""
    curves = curves_of(groups, 20)
    return float(shares_of(groups) @ np.abs(curves - np.median(curves, axis=1, keepdims=True)).mean(axis=1))
