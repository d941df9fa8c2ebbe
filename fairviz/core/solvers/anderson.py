"""Anderson acceleration."""

import numpy as np

from fairviz.core.curves import Floats

MEMORY = 10


class Anderson:
    """Extrapolates a fixed-point iteration from its last few steps, and backs off when that hurts."""

    def __init__(self, length: int) -> None:
        self.moves = np.empty((MEMORY, length))
        self.changes = np.empty((MEMORY, length))
        self.gram = np.empty((MEMORY, MEMORY))
        self.stored = 0
        self.last: tuple[Floats, Floats, float] | None = None

    def advance(self, plain: Floats, residual: Floats) -> Floats:
        error, last = float(residual @ residual), self.last
        if last is not None and self.stored and error > 2 * last[2]:
            self.stored, self.last = 0, None
            return last[0]
        self.last = plain, residual, error
        if last is None:
            return plain
        slot = self.stored % MEMORY
        self.stored += 1
        held = min(self.stored, MEMORY)
        np.subtract(plain.ravel(), last[0].ravel(), out=self.moves[slot])
        np.subtract(residual, last[1], out=self.changes[slot])
        self.gram[slot, :held] = self.gram[:held, slot] = self.changes[:held] @ self.changes[slot]
        gram = self.gram[:held, :held].copy()
        gram.flat[:: held + 1] += 1e-9 * gram.trace() + 1e-6 * error + 1e-300
        mix = np.linalg.solve(gram, self.changes[:held] @ residual)
        return plain - (mix @ self.moves[:held]).reshape(plain.shape)
