"""One step of the search for a blind rule: the convex problem in which rows keep their order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairviz.numerics.curves import MOST_RANKS, Floats, SortedGroup, ranks
from fairviz.numerics.distances import pairs
from fairviz.numerics.solvers.balls import overhang

N_CELLS = 48
STAND_INS = 4_000
SPLITTING_ROUNDS = 12
STIFFNESS = 3.0
FIRMNESS = 0.99  # below 1, so that prices stay finite where a tolerance is out of reach

# Narrow in the tails, where W∞ and skewed money are decided.
_EDGES = np.sin(np.linspace(0, np.pi / 2, N_CELLS + 1)) ** 2
_STARTS = np.searchsorted(ranks(STAND_INS), _EDGES[:-1])
_SIZES = np.diff(_STARTS, append=STAND_INS)


@dataclass(frozen=True, eq=False)
class StandIns:
    """Rows of equal weight that represent a group, so that a step's work does not grow with the table."""

    scores: Floats
    terms: Floats

    def moved(self, shifts: Floats) -> tuple[SortedGroup, Floats]:
        """Their results, and how the mean result in each cell of rank answers to each shift."""
        results = self.scores + self.terms @ shifts
        order = np.argsort(results)
        sums = np.add.reduceat(self.terms.take(order, axis=0), _STARTS)
        return SortedGroup(results[order]), sums / _SIZES[:, None]


class Narrowing:
    """The convex problem of one step, by ADMM. Its prices carry over to the next step."""

    def __init__(self, cost: Floats, n_groups: int, norm: float) -> None:
        self.cost, self.norm, self.pairs = cost, norm, pairs(n_groups)
        self.prices = np.zeros((len(self.pairs[0]), N_CELLS))
        self.stiffness = 0.0

    def best(self, shifts: Floats, responses: Floats, differences: Floats, radius: float) -> Floats:
        """The cheapest shifts that bring every pair within ``radius``, if its ``differences`` are linear."""
        (first, second), masses, shape = self.pairs, _SIZES / STAND_INS, self.prices.shape
        seen, differences = ~np.isnan(differences), np.nan_to_num(differences)
        slopes = ((responses[first] - responses[second]) * seen[..., None]).reshape(-1, len(shifts))
        weighted = slopes.T * np.tile(masses, len(first))
        pull = weighted @ slopes
        if not self.stiffness:
            strongest = np.linalg.eigvals(np.linalg.solve(self.cost, pull)).real.max()
            self.stiffness = STIFFNESS * len(first) ** 0.5 / (strongest + 1e-4)
        solver = np.linalg.solve(self.cost / self.stiffness + pull, weighted)
        unshifted = differences - (slopes @ shifts).reshape(shape)
        guess = np.zeros(len(first))
        for _ in range(SPLITTING_ROUNDS):
            wanted = differences + self.prices
            beyond = (
                overhang(wanted, np.array(radius), self.norm, masses, None, guess)[0] if radius else wanted
            )
            self.prices = FIRMNESS * beyond
            shifts = solver @ (wanted - 2 * self.prices - unshifted).ravel()
            differences = unshifted + (slopes @ shifts).reshape(shape)
        return shifts


def cell_differences(groups: Sequence[SortedGroup], norm: float) -> Floats:
    """For each pair and cell, the difference that the gap reads there, or NaN where it reads none."""
    first, second = pairs(len(groups))
    differences = np.full((len(first), N_CELLS), np.nan)
    for row, k, m in zip(differences, first, second, strict=True):
        n_ranks = min(len(groups[k]), len(groups[m]), MOST_RANKS)
        apart = groups[k].curve(n_ranks) - groups[m].curve(n_ranks)
        edges = np.searchsorted(ranks(n_ranks), _EDGES)
        cells = np.flatnonzero(np.diff(edges))
        if norm == np.inf:
            low, high = (pick.reduceat(apart, edges[cells]) for pick in (np.minimum, np.maximum))
            row[cells] = np.where(high > -low, high, low)
        else:
            row[cells] = np.add.reduceat(apart, edges[cells]) / np.diff(edges)[cells]
    return differences
