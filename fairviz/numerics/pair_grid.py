"""The ranks at which each pair of groups is compared."""

from collections.abc import Sequence

import numpy as np

from fairviz.numerics.curves import Floats, Indices, SortedGroup, measuring_ranks
from fairviz.numerics.distances import central_ranks, pair_gaps


class PairGrid:
    """Which rows a gap reads. They are the same under any map that keeps order, so they are found once."""

    def __init__(self, groups: Sequence[SortedGroup], n_ranks: int | None = None) -> None:
        self._n_ranks = n_ranks or measuring_ranks(groups)
        self.rows: list[Indices] = [group.rows_at(self._n_ranks) for group in groups]

    def gaps(self, values: Sequence[Floats], norm: float, central: bool = False) -> Floats:
        """Each pair's gap. ``values[k]`` has shape (..., len(rows[k])), and the result (pairs, ...).

        ``central`` leaves out the top and bottom 1% of ranks.
        """
        curves = np.array(values)
        return pair_gaps(curves[..., central_ranks(self._n_ranks)] if central else curves, norm)
