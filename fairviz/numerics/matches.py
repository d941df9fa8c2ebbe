"""Steps of different groups that are compared with each other, and how far apart their values are."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from fairviz.numerics.curves import Floats, Indices

Part = Literal["all", "central", "outer"]  # of the ranks, under W∞: the outer are the top and bottom 1%


@dataclass(frozen=True, eq=False)
class Matches:
    """The steps that face each other in some pairs, a row for each of those."""

    pairs: Indices
    first: Indices  # places among all groups' steps. This and the masses may have one row for all.
    second: Indices
    masses: Floats
    central: slice

    def powers(self, values: Floats, norm: float, part: Part = "all") -> Floats:
        """Each pair's sum of powers or, under W∞, its largest difference: shape (pairs, ...)."""
        first, second = self.first, self.second
        if part != "all":
            kept = ranks_in(self.central, second.shape[1], part)
            first, second = first[:, kept], second[:, kept]
        differences = _differences(values, first, second)
        (np.square if norm == 2 else np.abs)(differences, out=differences)
        if norm == np.inf:
            return _pairs_first(differences.max(axis=-1))
        if len(self.masses) == 1:
            return _pairs_first(differences @ self.masses[0])
        return _pairs_first(np.einsum("...pj,pj->...p", differences, self.masses))

    def beyond(self, values: Floats, limits: Floats) -> tuple[Indices, Indices, Indices]:
        """The row of values and the two steps of each difference that exceeds that row's limit."""
        differences = _differences(values, self.first, self.second)
        is_beyond = np.abs(differences, out=differences).reshape(len(values), -1) > limits[:, None]
        rows, places = np.divmod(is_beyond.ravel().nonzero()[0], self.second.size)
        return rows, self.first.take(places, mode="wrap"), self.second.take(places)


def beyond_extremes(steps: Indices, values: Floats, limits: Floats) -> tuple[Indices, Indices, Indices]:
    """As ``Matches.beyond`` for groups that share ranks. A step need only be held against the furthest."""
    curves = values.take(steps, axis=1)
    rows, at = (np.ptp(curves, axis=1) > limits[:, None]).nonzero()
    wide = curves[rows, :, at]
    furthest = np.array([wide.argmin(axis=1), wide.argmax(axis=1)])
    others = wide[np.arange(len(wide)), furthest]
    sides, places, groups = (np.abs(wide - others[..., None]) > limits[rows, None]).nonzero()
    return rows[places], steps[groups, at[places]], steps[furthest[sides, places], at[places]]


def ranks_in(central: slice, n_ranks: int, part: Part) -> slice | Indices:
    if part == "outer":  # with one central rank, so that there is always some
        return np.concatenate([np.arange(central.start + 1), np.arange(central.stop, n_ranks)])
    return central if part == "central" else slice(None)


def row_of(blocks: list[Matches], pair: int) -> tuple[Indices, Indices, Floats]:
    block = next(block for block in blocks if pair in block.pairs)
    row = int(np.argmax(block.pairs == pair))
    return block.first[row % len(block.first)], block.second[row], block.masses[row % len(block.masses)]


def _differences(values: Floats, first: Indices, second: Indices) -> Floats:
    differences = values.take(second, axis=-1)
    differences -= values.take(first, axis=-1)
    return differences


def _pairs_first(values: Floats) -> Floats:
    return values.T if values.ndim < 3 else np.moveaxis(values, -1, 0)
