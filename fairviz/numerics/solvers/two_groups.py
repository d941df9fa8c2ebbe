"""Direct routes for two groups under squared plug-in cost. Each gives a row of values for each tolerance."""

from dataclasses import dataclass

import numpy as np

from fairviz.numerics.blocks import sums_at
from fairviz.numerics.curves import Floats
from fairviz.numerics.problem import COST_TOLERANCE, Feasible, Problem
from fairviz.numerics.solvers.balls import shrinkage
from fairviz.numerics.solvers.differences import ByColumn

KRYLOV_SIZES = (8, 24, 72)


def scaling(problem: Problem, parity: Floats, epsilons: Floats) -> Floats:
    """W2 without ties or limits: every rank gives up the same share of its difference."""
    values = (1 - epsilons / problem.free_gap)[:, None] * (parity - problem.free)
    values += problem.free
    return values


def clipping(problem: Problem, parity: Floats, epsilons: Floats) -> Floats:
    """W∞ without ties or limits: only ranks further apart than ε move."""
    blocks = problem.blocks
    reach, centre = epsilons[:, None, None] * blocks.shares[::-1, None], blocks.curves(parity)
    values = np.maximum(centre - reach, blocks.curves(problem.free))
    return np.minimum(values, centre + reach, out=values).reshape(len(epsilons), -1)


class Thresholding:
    """W1 without ties: each rank moves a group's own distance, unless it first meets the other or a limit."""

    def __init__(self, problem: Problem, tightest: Feasible) -> None:
        blocks = problem.blocks
        self.blocks, self.free, self.tightest = (
            blocks,
            blocks.curves(problem.free),
            blocks.curves(tightest.values),
        )
        # The gap is a broken line in the multiplier, which bends wherever a block stops.
        shares = blocks.shares[:, None]
        stops, rates = np.abs(self.tightest - self.free) * shares, blocks.masses / shares
        if problem.is_plain:  # both groups stop together, where they meet
            stops, rates = stops[0], rates[0] + rates[1]
        order = np.negative(stops).argsort(axis=None)
        self.multipliers = np.concatenate([stops.take(order), [0.0]])
        widths = self.multipliers[:-1] - self.multipliers[1:]
        self.gaps = np.concatenate([[tightest.gap], rates.take(order).cumsum() * widths]).cumsum()

    def __call__(self, epsilons: Floats) -> Floats:
        reach = np.interp(epsilons, self.gaps, self.multipliers)[:, None, None] / self.blocks.shares[:, None]
        values = self.free - reach
        np.maximum(values, self.tightest, out=values)
        return np.minimum(values, self.free + reach, out=values).reshape(len(epsilons), -1)


class Shrinking:
    """W2 without ties, where at each rank one group is held still or neither is: raise-only, say."""

    def __init__(self, problem: Problem, parity: Floats) -> None:
        blocks = problem.blocks
        self.free, self.moves = blocks.curves(problem.free), blocks.curves(parity - problem.free)
        # Ranks are of three kinds: the first group moves, or the second, or both.
        self.kinds = np.where(self.moves[1] == 0, 0, 1 + (self.moves[0] != 0))
        self.rates = np.append(1 / blocks.shares, np.sum(1 / blocks.shares))
        squares = blocks.masses * (self.free[0] - self.free[1]) ** 2
        self.squares = sums_at(self.kinds, squares, 3)

    @staticmethod
    def suits(problem: Problem) -> bool:
        if problem.parity is None:
            return False
        blocks, parity = problem.blocks, problem.blocks.curves(problem.parity)[0]
        free = blocks.curves(problem.free)
        balanced = np.abs(parity - blocks.shares @ free) <= 1e-12 * problem.free_gap
        return bool((balanced | (parity == free).any(axis=0)).all())

    def __call__(self, epsilons: Floats) -> Floats:
        scaled = shrinkage(self.squares, self.rates, epsilons, np.zeros(len(epsilons)))[:, None] * self.rates
        values = (scaled / (1 + scaled)).take(self.kinds, axis=1).reshape(len(epsilons), 1, -1) * self.moves
        values += self.free
        return values.reshape(len(epsilons), -1)


@dataclass(frozen=True)
class _Modes:
    """The change from parity to the free optimum, as a sum of approximate eigenvectors."""

    vectors: Floats
    rates: Floats  # their eigenvalues
    squares: Floats  # their parts of the squared gap
    leaks: Floats  # their parts of the residual


class Lanczos:
    """W2 with ties. One Krylov basis serves every tolerance, and a few ties need only a few vectors."""

    def __init__(self, problem: Problem, tightest: Feasible) -> None:
        self.problem, self.tightest = problem, tightest
        self.differences = ByColumn(problem.blocks, np.zeros(1, np.intp))
        self._modes: dict[int, _Modes] = {}

    def __call__(self, epsilons: Floats) -> Floats:
        """Rows are NaN where even the largest basis is too small."""
        problem, parity = self.problem, self.tightest.values
        values, pending = np.full((len(epsilons), len(parity)), np.nan), np.arange(len(epsilons))
        for size in KRYLOV_SIZES:
            if size not in self._modes:
                self._modes[size] = self._expand(size)
            modes = self._modes[size]
            multipliers = shrinkage(modes.squares, modes.rates, epsilons[pending], np.zeros(len(pending)))
            kept = 1 / (1 + multipliers[:, None] * modes.rates)
            # The duality gap is at most half the squared residual. Mending order may add a little.
            residuals = multipliers * np.vecdot(kept, modes.leaks)
            proven = residuals**2 <= COST_TOLERANCE / 100 * np.vecdot(
                (1 - kept) ** 2, modes.squares / modes.rates
            )
            values[pending[proven]] = (kept[proven, None] @ modes.vectors)[:, 0] + parity
            if not len(pending := pending[~proven]):
                break
        values = problem.ordered(values)
        return problem.at_tolerance(values, problem.gap(values), epsilons, self.tightest)

    def _expand(self, size: int) -> _Modes:
        weights = self.problem.blocks.weights
        root = np.sqrt(weights)
        basis, matrix = np.empty((size, len(weights))), np.zeros((size, size))
        following = root * (self.problem.free - self.tightest.values)
        first = length = float(np.linalg.norm(following))
        for used in range(1, size + 1):
            basis[used - 1] = following / length
            differences = self.differences.of(basis[used - 1] / root)
            following = self.differences.slopes(differences * self.differences.masses) / root
            matrix[used - 1, :used] = basis[:used] @ following
            following -= matrix[used - 1, :used] @ basis[:used]
            following -= (basis[:used] @ following) @ basis[:used]
            if (length := float(np.linalg.norm(following))) <= 1e-9 * matrix[0, 0]:
                break
        rates, mixes = np.linalg.eigh(matrix[:used, :used])
        rates, parts = np.maximum(rates, 1e-300), first * mixes[0]
        vectors = (mixes * parts).T @ basis[:used] / root
        return _Modes(vectors, rates, rates * parts**2, length * parts * mixes[-1])
