"""Sums over runs of rows, of figures that are never held for all the rows at once."""

from collections.abc import Callable, Mapping

import numpy as np

from fairviz.numerics.curves import Floats, Indices

BLOCK = 2**15  # rows whose intermediate results stay in the processor's cache

Figures = Callable[[slice], Mapping[str, np.ndarray]]  # for some rows, named values of each


def blocks(n_rows: int) -> list[slice]:
    return [slice(start, start + BLOCK) for start in range(0, n_rows, BLOCK)]


def run_sums(figures: Figures, edges: Indices, weights: Floats | None) -> dict[str, Floats]:
    """Each figure's weighted sum between ``edges``, which rise strictly from 0 to the number of rows."""
    sums: dict[str, Floats] = {}
    for rows in blocks(edges[-1]):
        runs = slice(edges.searchsorted(rows.start, "right") - 1, edges[:-1].searchsorted(rows.stop))
        starts = np.maximum(edges[runs] - rows.start, 0)
        for name, values in figures(rows).items():
            if name not in sums:
                sums[name] = np.zeros(len(edges) - 1)
            weighted = values if weights is None else values * weights[rows]
            sums[name][runs] += np.add.reduceat(weighted, starts, dtype=float)
    return sums
