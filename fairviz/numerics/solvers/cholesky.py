"""Cholesky factors of a diagonal plus a graph's Laplacian, where edges join unknowns of nearby rank."""

import numpy as np
from scipy.linalg import blas, lapack

from fairviz.numerics.blocks import sums_at
from fairviz.numerics.curves import Floats, Indices

WIDEST_BAND = 32
CHUNK = 64


class Banded:
    """For few groups, whose edges are all short."""

    def __init__(self, size: int, low: Indices, high: Indices) -> None:
        self.shape = size, int((high - low).max()) + 1
        self.places = low * self.shape[1] + high - low

    def factor(self, diagonal: Floats, weights: Floats) -> bool:
        bands = sums_at(self.places, -weights, self.shape[0] * self.shape[1]).reshape(self.shape)
        bands[:, 0] = diagonal
        self.bands, failed = lapack.dpbtrf(bands.T, lower=1, overwrite_ab=1)
        return not failed

    def forward(self, columns: Floats) -> Floats:
        return lapack.dtbtrs(self.bands, columns, uplo="L")[0]

    def backward(self, column: Floats) -> Floats:
        return lapack.dtbtrs(self.bands, column, uplo="L", trans="T")[0]


class Frontal:
    """Eliminates a chunk of unknowns at a time, in dense products with the later ones that they reach.

    General sparse solvers take ten times as long over the hundreds of right-hand sides that many groups need.
    """

    def __init__(self, size: int, low: Indices, high: Indices) -> None:
        self.chunks = [slice(start, min(start + CHUNK, size)) for start in range(0, size, CHUNK)]
        first_neighbour = np.arange(size)
        np.minimum.at(first_neighbour, high, low)
        self.later = [
            chunk.stop + np.flatnonzero(first_neighbour[chunk.stop :] < chunk.stop) for chunk in self.chunks
        ]
        self.fronts = [np.r_[chunk, later] for chunk, later in zip(self.chunks, self.later, strict=True)]
        # A chunk's columns of the matrix are its panel. An edge lies in the panel of its lower end.
        keys = np.concatenate([place * size + front for place, front in enumerate(self.fronts)])
        self.places = np.searchsorted(keys, low // CHUNK * size + high) * CHUNK + low % CHUNK
        self.panel_starts = np.cumsum([0, *map(len, self.fronts)])

    def factor(self, diagonal: Floats, weights: Floats) -> bool:
        entries = sums_at(self.places, -weights, self.panel_starts[-1] * CHUNK).reshape(-1, CHUNK)
        self.panels = []
        update, reached = np.zeros((0, 0)), np.zeros(0, np.intp)
        for chunk, front, later, start in zip(
            self.chunks, self.fronts, self.later, self.panel_starts, strict=False
        ):
            width, carried = chunk.stop - chunk.start, np.searchsorted(front, reached)
            matrix = np.zeros((len(front), len(front)))
            matrix[carried[:, None], carried] = update
            panel = entries[start : start + len(front), :width]
            np.fill_diagonal(panel[:width], diagonal[chunk])
            panel += matrix[:, :width]
            root, failed = lapack.dpotrf(panel[:width], lower=1)
            if failed:
                return False
            panel[:width] = lapack.dtrtri(root, lower=1)[0]
            panel[width:] = blas.dtrsm(1.0, root, panel[width:].T, lower=1).T
            update, reached = matrix[width:, width:] - panel[width:] @ panel[width:].T, later
            self.panels.append((panel[:width], panel[width:]))
        return True

    def forward(self, columns: Floats) -> Floats:
        for chunk, later, (inverse, below) in zip(self.chunks, self.later, self.panels, strict=True):
            columns[chunk] = inverse @ columns[chunk]
            columns[later] -= below @ columns[chunk]
        return columns

    def backward(self, column: Floats) -> Floats:
        for chunk, later, (inverse, below) in zip(
            self.chunks[::-1], self.later[::-1], self.panels[::-1], strict=True
        ):
            column[chunk] = (column[chunk] - column[later] @ below) @ inverse
        return column


def cholesky_for(size: int, first: Indices, second: Indices) -> Banded | Frontal:
    """``factor`` takes the whole diagonal and the edges' weights. Solves may overwrite their input."""
    low, high = np.minimum(first, second), np.maximum(first, second)
    return (Banded if (high - low).max() <= WIDEST_BAND else Frontal)(size, low, high)
