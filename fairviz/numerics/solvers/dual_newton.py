"""W2 with squared plug-in cost: one spring per pair, stiffened until no pair is stretched past ε."""

from dataclasses import dataclass

import numpy as np

from fairviz.numerics.curves import Floats
from fairviz.numerics.distances import pairs

MOST_STEPS = 60


@dataclass(frozen=True)
class _Balance:
    """Where the groups rest for given stiffnesses. Lengths are in units of ε."""

    stiffness: Floats
    compliance: Floats  # (W + L)⁻¹
    positions: Floats
    lengths: Floats
    dual: float


class DualNewton:
    """Newton's method on the dual. It works on K points in K dimensions, so the ranks cost nothing."""

    def __init__(self, curves: Floats, shares: Floats, masses: Floats) -> None:
        self.shares = shares
        self.centre = shares @ curves
        self.offsets = curves - self.centre
        self.points = np.transpose(np.linalg.qr((self.offsets * np.sqrt(masses)).T, mode="r"))
        self.first, self.second = pairs(len(shares))

    def solve(self, epsilon: float) -> Floats | None:
        """The curves, or None if the duality gap does not close."""
        points = self.points / epsilon
        state = self._balance(points, np.zeros(len(self.first)))
        for _ in range(MOST_STEPS):
            feasible = state.positions / max(1.0, state.lengths.max())
            cost = self.shares @ np.square(feasible - points).sum(axis=1) / 2
            if cost - state.dual <= 1e-9 * state.dual:
                mixing = state.compliance * self.shares
                return self.centre + mixing @ self.offsets
            improved = self._step(points, state)
            if improved is None:
                break
            state = improved
        return None

    def _balance(self, points: Floats, stiffness: Floats) -> _Balance:
        system = np.zeros((len(points), len(points)))
        system[self.first, self.second] = system[self.second, self.first] = -stiffness
        system.flat[:: len(points) + 1] = self.shares - system.sum(axis=1)
        # The weighted mean stays at zero, so pinning it changes nothing but the conditioning.
        compliance = np.linalg.inv(system + stiffness.sum() * self.shares[:, None] * self.shares)
        positions = compliance @ (self.shares[:, None] * points)
        squares = np.square(positions[self.first] - positions[self.second]).sum(axis=1)
        dual = (self.shares @ np.square(positions - points).sum(axis=1) + stiffness @ (squares - 1)) / 2
        return _Balance(stiffness, compliance, positions, np.sqrt(squares), float(dual))

    def _step(self, points: Floats, state: _Balance) -> _Balance | None:
        longest = np.argsort(-state.lengths)[: 2 * len(points)]
        chosen = state.stiffness > 0
        chosen[longest[state.lengths[longest] > 1]] = True
        first, second = self.first[chosen], self.second[chosen]
        spans, lengths = state.positions[first] - state.positions[second], state.lengths[chosen]
        give = state.compliance[first] - state.compliance[second]
        hessian = (give[:, first] - give[:, second]) * (spans @ spans.T)
        # Aiming at 1/length = 1 is exact for one spring; the plain gradient is the safe second try.
        for slope, halvings in ((lengths**2 * (lengths - 1), 2), ((lengths**2 - 1) / 2, 25)):
            direction = np.zeros_like(state.stiffness)
            direction[chosen] = _bounded_step(hessian, slope, state.stiffness[chosen])
            for halving in range(halvings):
                trial = self._balance(points, np.maximum(state.stiffness + direction / 2**halving, 0))
                if trial.dual >= state.dual * (1 - 1e-14):
                    return trial
        return None


def _bounded_step(hessian: Floats, slope: Floats, current: Floats) -> Floats:
    """The step that maximises the quadratic model while no stiffness goes below zero."""
    scale = np.sqrt(np.maximum(hessian.diagonal(), 1e-300))
    # Parallel curves make the Hessian singular; a slight ridge picks one of the equal answers.
    scaled = hessian / scale / scale[:, None] + 1e-9 * np.eye(len(scale))
    step = np.linalg.solve(scaled, slope / scale) / scale
    if (current + step >= 0).all():
        return step
    from scipy.optimize import nnls  # slow to import, and often not needed

    root = np.linalg.cholesky(scaled)
    wanted = np.linalg.solve(root, slope / scale) + root.T @ (current * scale)
    return nnls(root.T, wanted, maxiter=50 * len(scale))[0] / scale - current
