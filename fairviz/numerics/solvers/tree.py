"""Two groups' overlapping blocks, as a graph on which Newton's method is cheap.

The graph's trees have a simple shape: a spine of blocks that each overlap the next, and leaves that lie
within one of those. Eliminating the leaves leaves a tridiagonal system.
"""

import numpy as np

from fairviz.numerics.blocks import Blocks, sums_at
from fairviz.numerics.curves import Floats


class Tree:
    """Blocks are renumbered spine first. Edges run from each leaf, then along the spine."""

    def __init__(self, blocks: Blocks) -> None:
        first, second = blocks.at_column
        single = blocks.first_column == blocks.last_column
        at_leaf = single[first] | single[second]
        leaves, hubs = np.where(single[second], [second, first], [first, second])[:, at_leaf]
        spine = np.delete(np.arange(len(blocks)), leaves)
        spine = spine[np.argsort(blocks.first_column[spine] + blocks.last_column[spine], kind="stable")]
        self.order, self.n_spine = np.append(spine, leaves), len(spine)
        self.place = np.argsort(self.order)
        self.hubs = self.place[hubs]
        # An edge has no mass where one tree ends and the next begins.
        along = np.zeros(len(spine))
        along[self.place[blocks.at_column[:, ~at_leaf]].min(axis=0)] = blocks.masses[~at_leaf]
        self.masses, self.has_spine = np.append(blocks.masses[at_leaf], along), along.any()

    def differences(self, values: Floats) -> Floats:
        spine = values[..., : self.n_spine]
        of_leaves = values[..., self.n_spine :] - spine.take(self.hubs, axis=-1)
        return np.concatenate([of_leaves, spine[..., 1:] - spine[..., :-1], 0 * spine[..., :1]], axis=-1)

    def slopes(self, multipliers: Floats) -> Floats:
        """The gradient of the differences' sum, weighted by their masses and ``multipliers``."""
        of_leaves, along = self._split(multipliers)
        spine = -along - sums_at(self.hubs, of_leaves, self.n_spine)
        spine[:, 1:] += along[:, :-1]
        return np.concatenate([spine, of_leaves], axis=-1)

    def solve(self, diagonal: Floats, penalties: Floats, sides: Floats) -> Floats:
        """Invert a diagonal plus the Laplacian of masses × ``penalties``, on (sides, tolerances, blocks)."""
        n_spine, (coupling, along) = self.n_spine, self._split(penalties)
        pivots = diagonal[:, n_spine:] + coupling
        passed, leaves = coupling / pivots, sides[..., n_spine:] / pivots
        diagonal = diagonal[:, :n_spine] + along + sums_at(self.hubs, passed * diagonal[:, n_spine:], n_spine)
        diagonal[:, 1:] += along[:, :-1]
        spine = sides[..., :n_spine] + sums_at(self.hubs, coupling * leaves, n_spine)
        if self.has_spine:
            from scipy.linalg.lapack import dptsv  # slow to import

            solved = dptsv(diagonal.ravel(), -along.ravel()[:-1], spine.reshape(len(sides), -1).T)[2]
            spine = solved.T.reshape(spine.shape)
        else:
            spine /= diagonal
        leaves += passed * spine.take(self.hubs, axis=-1)
        return np.concatenate([spine, leaves], axis=-1)

    def _split(self, densities: Floats) -> tuple[Floats, Floats]:
        weighted = densities * self.masses
        return weighted[:, : len(self.hubs)], weighted[:, len(self.hubs) :]
