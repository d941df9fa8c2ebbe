"""Sums over runs of rows, of figures that are never held for all the rows at once."""

from collections.abc import Callable, Mapping

import numpy as np

from fairviz.numerics.curves import Floats, Indices

BLOCK = 2**16  # rows whose intermediate results stay in the processor's cache

Figures = Callable[[slice], Mapping[str, np.ndarray]]  # for some rows, named values of each


def blocks(n_rows: int) -> list[slice]:
    return [slice(start, start + BLOCK) for start in range(0, n_rows, BLOCK)]


def run_sums(figures: Figures, edges: Indices, weights: Floats | None) -> dict[str, Floats]:
    """Each figure's weighted sum between ``edges``, which rise strictly from 0 to the number of rows.

    Rows lie along the last axis.
    """
    sums: dict[str, Floats] = {}
    for rows in blocks(edges[-1]):
        runs = slice(edges.searchsorted(rows.start, "right") - 1, edges[:-1].searchsorted(rows.stop))
        starts = np.maximum(edges[runs] - rows.start, 0)
        for name, values in figures(rows).items():
            if name not in sums:
                sums[name] = np.zeros((*values.shape[:-1], len(edges) - 1))
            weighted = values if weights is None else values * weights[rows]
            sums[name][..., runs] += np.add.reduceat(weighted, starts, axis=-1, dtype=float)
    return sums


def sums_between(values: Floats, edges: Indices, weights: Floats | None = None) -> Floats:
    """The same for values that are at hand, and for edges that may repeat."""
    sums, has_rows = np.zeros(len(edges) - 1), edges[1:] > edges[:-1]
    sums[has_rows] = np.add.reduceat(values if weights is None else values * weights, edges[:-1][has_rows])
    return sums
