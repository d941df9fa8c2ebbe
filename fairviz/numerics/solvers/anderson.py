"""Anderson acceleration."""

import numpy as np

from fairviz.numerics.curves import Floats

MEMORY = 7


class Anderson:
    """Extrapolates fixed-point iterations, one a row, from their last steps. Backs off when that hurts."""

    def __init__(self, plain: Floats, residual: Floats) -> None:
        """Begin from the first step: where it led, and its weighted length."""
        n_rows, length = plain.shape
        self.plain, self.error = plain, np.vecdot(residual, residual)
        # The history is most of the memory traffic, and only steers: single precision will do, in a unit
        # that keeps it within that precision's range.
        self.unit = np.sqrt(self.error + np.finfo(plain.dtype).tiny)[:, None]
        self.residual = (residual / self.unit).astype(np.float32)
        self.moves, self.changes = np.empty((2, n_rows, MEMORY, length), np.float32)
        self.gram = np.empty((n_rows, MEMORY, MEMORY))
        self.overlaps = np.zeros((n_rows, MEMORY))  # of each change with the latest residual
        self.extrapolated = np.zeros(n_rows, bool)
        self.stored = 0

    def advance(self, plain: Floats, residual: Floats) -> Floats:
        error = np.vecdot(residual, residual)
        single = np.divide(residual, self.unit, out=np.empty_like(self.residual))
        slot, held = self.stored % MEMORY, min(self.stored + 1, MEMORY)
        self.stored += 1
        np.divide(plain - self.plain, self.unit, out=self.moves[:, slot])
        change = np.subtract(single, self.residual, out=self.changes[:, slot])
        worse = self.extrapolated & (error > 2 * self.error)
        if worse.any():
            # Go back to the last plain step, and forget the history.
            plain[worse], single[worse] = self.plain[worse], self.residual[worse]
            self.moves[worse] = self.changes[worse] = self.gram[worse] = self.overlaps[worse] = 0
        self.plain, self.residual, self.error, self.extrapolated = plain, single, error, ~worse
        products = (self.changes[:, :held] @ change[:, :, None])[:, :, 0]
        self.gram[:, slot, :held] = self.gram[:, :held, slot] = products
        self.overlaps[:, :held] += products
        self.overlaps[:, slot] = np.vecdot(change, single)
        gram = self.gram[:, :held, :held].copy()
        diagonal = gram.reshape(len(gram), -1)[:, :: held + 1]
        diagonal += 1e-8 * diagonal.sum(axis=1, keepdims=True) + 1e-6 * error[:, None] / self.unit**2 + 1e-300
        mix = np.linalg.solve(gram, self.overlaps[:, :held, None]).astype(np.float32)
        return plain - (mix.mT @ self.moves[:, :held])[:, 0] * self.unit
