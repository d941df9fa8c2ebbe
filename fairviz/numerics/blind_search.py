"""The search for blind rules, from no change to the smallest gap that the probabilities allow.

With the rows' order held, each group's curve is linear in the shifts. So the search narrows the tolerance
step by step, solves that convex problem, moves part of the way and sorts again. The problem itself is not
convex: each rule is kept for the gap that it gives on the rows, and least cost is not claimed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import eigh

from fairviz.numerics.blind_shifts import shift_terms
from fairviz.numerics.curves import Floats, SortedGroup, measuring_ranks, ranks, shares_of
from fairviz.numerics.distances import pairs, project
from fairviz.numerics.losses import Loss
from fairviz.numerics.pair_grid import PairGrid

KNOT_RANKS = np.array([0, 0.05, 0.25, 0.5, 0.75, 0.95, 1])
N_CELLS = 48
STAND_INS = 4_000  # rows of equal weight that say how a group's curve answers to the shifts
N_STEPS = 64
EXTRA_STEPS = 16  # at a tolerance of zero
SPLITTING_ROUNDS = 12
STRIDE = 0.5
RIDGE = 1e-4
STIFFNESS = 3.0
HARDNESS = 100.0
# Any gap closes if everyone gets the same score. That is no remedy, so the search stops short of it.
LEAST_SPREAD = 0.5

# Narrow in the tails, where W∞ and skewed money are decided.
_EDGES = np.sin(np.linspace(0, np.pi / 2, N_CELLS + 1)) ** 2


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

    def pair_gaps(self, shifts: Floats) -> Floats:
        return self._gaps(self._sorted(self._results(shifts)))

    def chain(self) -> tuple[Floats, Floats]:
        """Shifts of ever smaller gap and greater cost, starting with none, and each one's pair gaps."""
        start = self._trial(np.zeros((len(self.groups), len(self.knots))))
        kept = [(start.shifts, start.pair_gaps, 0.0)]
        least_spread = LEAST_SPREAD * _spread(self.groups)
        for trial in self._trials(start) if start.pair_gaps.any() else ():
            if _spread(trial.groups) < least_spread:
                break
            if trial.pair_gaps.max() < kept[-1][1].max():
                while len(kept) > 1 and kept[-1][2] >= trial.cost:
                    kept.pop()
                kept.append((trial.shifts, trial.pair_gaps, trial.cost))
        shifts, gaps, _ = zip(*kept, strict=True)
        return np.array(shifts), np.array(gaps)

    def _trials(self, trial: Trial) -> Iterator[Trial]:
        first, second = pairs(len(self.groups))
        cost = self._cost_matrix()
        stand_ins = [
            (g.scores[at], t[at].toarray())
            for g, t in zip(self.groups, self.terms, strict=True)
            for at in [g.rows_at(STAND_INS)]
        ]
        starts = np.searchsorted(ranks(STAND_INS), _EDGES[:-1])
        sizes = np.diff(starts, append=STAND_INS)
        masses = sizes / STAND_INS
        shifts, prices = trial.shifts.ravel(), np.zeros((len(first), N_CELLS))
        radii = np.append(np.linspace(1, 0, N_STEPS + 1)[1:], np.zeros(EXTRA_STEPS)) * trial.pair_gaps.max()
        stiffness = None
        for radius in radii:
            responses = (
                np.array(
                    [
                        np.add.reduceat(terms.take(np.argsort(scores + terms @ shifts), axis=0), starts)
                        for scores, terms in stand_ins
                    ]
                )
                / sizes[:, None]
            )
            differences, seen = self._differences(trial.groups)
            slopes = ((responses[first] - responses[second]) * seen[..., None]).reshape(-1, len(shifts))
            weighted = slopes.T * np.tile(masses, len(first))
            pull = weighted @ slopes
            stiffness = stiffness or STIFFNESS * len(first) ** 0.5 / eigh(pull, cost, eigvals_only=True)[-1]
            solver = np.linalg.solve(cost / stiffness + pull, weighted)
            fixed = differences - (slopes @ shifts).reshape(prices.shape)
            for _ in range(SPLITTING_ROUNDS):
                wanted = differences + prices
                prices = (wanted - project(wanted, radius, self.norm, masses)[0] if radius else wanted) * (
                    HARDNESS / (1 + HARDNESS)
                )
                best = solver @ (wanted - 2 * prices - fixed).ravel()
                differences = fixed + (slopes @ best).reshape(prices.shape)
            shifts = shifts + STRIDE * (best - shifts)
            trial = self._trial(shifts.reshape(trial.shifts.shape))
            yield trial

    def _cost_matrix(self) -> Floats:
        """The cost of a change, to second order."""
        total = 0
        for group, terms, means in zip(self.groups, self.terms, self.means, strict=True):
            weights = self.loss.curvature(means) * (1 if group.weights is None else group.weights)
            total += (terms.T @ (terms * weights[:, None])).toarray()
        total = total / total.sum()
        at_knots = total.sum(axis=0).reshape(len(self.groups), -1).sum(axis=0)
        return total + np.diag(np.tile(RIDGE * at_knots + 1e-12, len(self.groups)))

    def _differences(self, groups: Sequence[SortedGroup]) -> tuple[Floats, Floats]:
        """For each pair and cell, the difference that the gap reads there, and whether it reads any."""
        differences, seen = np.zeros((2, len(pairs(len(groups))[0]), N_CELLS))
        for pair, (k, m) in enumerate(zip(*pairs(len(groups)), strict=True)):
            n_ranks = measuring_ranks([groups[k], groups[m]])
            apart = groups[k].curve(n_ranks) - groups[m].curve(n_ranks)
            edges = np.searchsorted(ranks(n_ranks), _EDGES)
            cells = np.flatnonzero(np.diff(edges))
            if self.norm == np.inf:
                low, high = (pick.reduceat(apart, edges[cells]) for pick in (np.minimum, np.maximum))
                differences[pair, cells] = np.where(high > -low, high, low)
            else:
                differences[pair, cells] = np.add.reduceat(apart, edges[cells]) / np.diff(edges)[cells]
            seen[pair, cells] = 1
        return differences, seen

    def _trial(self, shifts: Floats) -> Trial:
        """The shifts are first levelled, so that the total stays as it was."""
        loss, groups = self.loss, self.groups
        means = list(map(loss.mean, self._results(shifts)))
        lost = sum(g.total_of(old - new) for g, old, new in zip(groups, self.means, means, strict=True))
        shifts = shifts + lost / sum(
            g.total_of(loss.curvature(m)) for g, m in zip(groups, means, strict=True)
        )
        results = self._results(shifts)
        cost = sum(
            g.total_of(loss.excess(r, g.scores, m))
            for g, r, m in zip(groups, results, self.means, strict=True)
        )
        adjusted = self._sorted(results)
        return Trial(shifts, adjusted, self._gaps(adjusted), cost)

    def _results(self, shifts: Floats) -> list[Floats]:
        return [
            (group.scores + terms @ shifts.ravel()).clip(self.knots[0], self.knots[-1])
            for group, terms in zip(self.groups, self.terms, strict=True)
        ]

    def _sorted(self, results: Sequence[Floats]) -> list[SortedGroup]:
        return [
            SortedGroup(np.sort(new))
            if group.weights is None
            else replace(group, scores=new).take(np.argsort(new))
            for group, new in zip(self.groups, results, strict=True)
        ]

    def _gaps(self, groups: Sequence[SortedGroup]) -> Floats:
        grid = PairGrid(groups)
        return grid.gaps([g.scores[at] for g, at in zip(groups, grid.rows, strict=True)], self.norm)


def _knots(groups: Sequence[SortedGroup]) -> Floats:
    curves = np.concatenate([group.curve(STAND_INS) for group in groups])
    inner = np.quantile(
        curves, KNOT_RANKS[1:-1], weights=np.repeat(shares_of(groups), STAND_INS), method="inverted_cdf"
    )
    low, high = min(g.scores[0] for g in groups), max(g.scores[-1] for g in groups)
    return np.unique([low, *inner, max(high, np.nextafter(low, np.inf))])


def _spread(groups: Sequence[SortedGroup]) -> float:
    """The mean distance of a row from its group's mean."""
    return sum(g.total_of(np.abs(g.scores - g.total_of(g.scores) / g.total)) for g in groups) / sum(
        g.total for g in groups
    )
