"""Anderson acceleration."""

import numpy as np

from fairviz.numerics.curves import Floats

MEMORY = 10


class Anderson:
    """Extrapolates a fixed-point iteration from its last few steps, and backs off when that hurts."""

    def __init__(self, length: int) -> None:
        # The history is most of the memory traffic, and only steers: single precision will do.
        self.moves = np.empty((MEMORY, length), np.float32)
        self.changes = np.empty((MEMORY, length), np.float32)
        self.per_unit = 1.0  # keeps the history within that precision's range
        self.gram = np.empty((MEMORY, MEMORY))
        self.overlaps = np.zeros(MEMORY)  # of each change with the latest residual
        self.work = np.empty(length)
        self.stored = 0
        self.last: tuple[Floats, np.ndarray, float] | None = None

    def advance(self, plain: Floats, residual: Floats) -> Floats:
        error, last = float(residual @ residual), self.last
        if last is not None and self.stored and error > 2 * last[2]:
            self.stored, self.last = 0, None
            return last[0]
        if last is None:
            self.per_unit = 1 / (np.sqrt(error) or 1.0)
        single = np.multiply(residual, self.per_unit, out=np.empty(len(residual), np.float32))
        self.last = plain, single, error
        if last is None:
            return plain
        slot = self.stored % MEMORY
        self.stored += 1
        held = min(self.stored, MEMORY)
        np.subtract(plain.ravel(), last[0].ravel(), out=self.work)
        np.multiply(self.work, self.per_unit, out=self.moves[slot])
        change = np.subtract(single, last[1], out=self.changes[slot])
        self.gram[slot, :held] = self.gram[:held, slot] = self.changes[:held] @ change
        self.overlaps[:held] += self.gram[slot, :held]
        self.overlaps[slot] = change @ single
        gram = self.gram[:held, :held].copy()
        gram.flat[:: held + 1] += 1e-8 * gram.trace() + 1e-6 * error * self.per_unit**2 + 1e-300
        mix = np.linalg.solve(gram, self.overlaps[:held]).astype(np.float32)
        np.multiply(mix @ self.moves[:held], 1 / self.per_unit, out=self.work, dtype=float)
        return plain - self.work.reshape(plain.shape)
