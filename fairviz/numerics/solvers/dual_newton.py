"""W2 with squared plug-in cost, without ties or limits, by a multiplier for each pair."""

from dataclasses import dataclass

import numpy as np

from fairviz.numerics.curves import Floats
from fairviz.numerics.distances import pair_squares, pairs
from fairviz.numerics.problem import Problem

MOST_STEPS = 60
MOST_PIVOTS = 20


@dataclass(frozen=True)
class _Response:
    """The groups' best positions for given multipliers. Gaps are in units of ε."""

    multipliers: Floats
    inverse: Floats  # (W + L)⁻¹
    positions: Floats
    gaps: Floats
    dual: float


class DualNewton:
    """Newton's method on the dual. It works on K points in K dimensions, so the ranks cost nothing."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.shares = problem, problem.blocks.shares
        self.first, self.second = pairs(len(self.shares))
        curves = problem.blocks.curves(problem.free)
        self.offsets = curves - self.shares @ curves
        self.points = np.transpose(np.linalg.qr((self.offsets * np.sqrt(problem.blocks.masses)).T, mode="r"))

    def __call__(self, epsilons: Floats) -> Floats:
        """Rows are NaN where the duality gap does not close."""
        moves = np.array([self._moves(epsilon) for epsilon in epsilons.tolist()]) @ self.offsets
        return moves.reshape(len(epsilons), -1) + self.problem.free

    def _moves(self, epsilon: float) -> Floats:
        """The matrix that turns the groups' offsets into their moves."""
        # A slightly tighter aim meets ε without a last blend inward, which would move every group.
        margin = min(1e-8 * (self.problem.free_gap / epsilon - 1), 1e-6)
        points = self.points * ((1 + margin) / epsilon)
        state = self._respond(points, np.zeros(len(self.first)))
        for _ in range(MOST_STEPS):
            cost = self.shares @ np.square(state.positions - points).sum(axis=1) / 2
            if state.gaps.max() <= 1 + margin and cost - state.dual <= 1e-8 * state.dual:
                moving = np.zeros((len(points), 1))
                moving[self.first[state.multipliers > 0]] = moving[self.second[state.multipliers > 0]] = 1
                return moving * (state.inverse * self.shares - np.eye(len(points)))
            improved = self._step(points, state)
            if improved is None:
                break
            state = improved
        return np.full((len(points), len(points)), np.nan)

    def _respond(self, points: Floats, multipliers: Floats) -> _Response:
        system = np.zeros((len(points), len(points)))
        system[self.first, self.second] = system[self.second, self.first] = -multipliers
        system.flat[:: len(points) + 1] = self.shares - system.sum(axis=1)
        # The weighted mean stays at zero, so pinning it changes nothing but the conditioning.
        inverse = np.linalg.inv(system + multipliers.sum() * self.shares[:, None] * self.shares)
        positions = inverse @ (self.shares[:, None] * points)
        squares = pair_squares(positions)
        dual = (self.shares @ np.square(positions - points).sum(axis=1) + multipliers @ (squares - 1)) / 2
        return _Response(multipliers, inverse, positions, np.sqrt(squares), float(dual))

    def _step(self, points: Floats, state: _Response) -> _Response | None:
        widest = np.argsort(-state.gaps)[: len(points)]
        chosen = state.multipliers > 0
        chosen[widest[state.gaps[widest] > 1]] = True
        first, second = self.first[chosen], self.second[chosen]
        differences, gaps = state.positions[first] - state.positions[second], state.gaps[chosen]
        rows = state.inverse[first] - state.inverse[second]
        hessian = (rows[:, first] - rows[:, second]) * (differences @ differences.T)
        # Aiming at 1/gap = 1 is exact for one pair; the plain gradient is the safe second try.
        for slope, halvings in ((gaps**2 * (gaps - 1), 2), ((gaps**2 - 1) / 2, 25)):
            direction = np.zeros_like(state.multipliers)
            direction[chosen] = _bounded_step(hessian, slope, state.multipliers[chosen])
            for halving in range(halvings):
                trial = self._respond(points, np.maximum(state.multipliers + direction / 2**halving, 0))
                if trial.dual >= state.dual * (1 - 1e-14):
                    return trial
        return None


def _bounded_step(hessian: Floats, slope: Floats, current: Floats) -> Floats:
    """The step that maximises the quadratic model while no multiplier goes below zero."""
    scale = np.sqrt(np.maximum(hessian.diagonal(), 1e-300))
    # Parallel curves make the Hessian singular; a ridge picks one of the equal answers.
    # Far from the optimum a large one costs nothing, and saves pivots.
    scaled = hessian / scale / scale[:, None]
    scaled.flat[:: len(scale) + 1] += 1e-9 + 0.1 * min(max(slope.max(), 0), 1)
    slope, least = slope / scale, -current * scale
    is_zero = (current == 0) & (slope < 0)
    for _ in range(MOST_PIVOTS):
        step, free = least * is_zero, (~is_zero).nonzero()[0]
        step[free] = np.linalg.solve(scaled.take(free, 0).take(free, 1), (slope - scaled @ step)[free])
        was_zero, is_zero = is_zero, np.where(is_zero, scaled @ step >= slope, step < least)
        if (is_zero == was_zero).all():
            return np.where(is_zero, -current, step / scale)
    # Changing many at once is quick, but can cycle where the Hessian is nearly singular.
    from scipy.optimize import nnls  # slow to import

    root = np.linalg.cholesky(scaled)
    wanted = np.linalg.solve(root, slope) - root.T @ least
    return nnls(root.T, wanted, maxiter=50 * len(scale))[0] / scale - current
