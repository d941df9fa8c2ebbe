"""Ties make a problem smaller: a block is a run of one group's ranks that must share a value."""

from math import prod

import numpy as np
from numpy.typing import NDArray
from propcache import cached_property

from fairviz.numerics.curves import Floats, Indices


class Blocks:
    """Blocks are numbered group by group. A column is a run of ranks within which no block opens."""

    def __init__(self, opens: NDArray[np.bool_], shares: Floats, masses: Floats) -> None:
        """``opens`` has shape (groups, ranks), and is False where a rank is tied to the one before."""
        self.shares, self.n_groups = shares, len(shares)
        self._rank_starts, self._rank_masses = opens.ravel().nonzero()[0], masses
        self.has_ties = len(self._rank_starts) < opens.size
        self._rank_opens = opens
        self.opens, self.masses = opens, masses  # of the columns
        if self.has_ties:
            columns = np.flatnonzero(opens.any(axis=0))
            self.opens, self.masses = opens.take(columns, axis=1), np.add.reduceat(masses, columns)
        self.group_starts = self._rank_starts.searchsorted(np.arange(0, opens.size + 1, len(masses)))

    def __len__(self) -> int:
        return len(self._rank_starts)

    @cached_property
    def at_column(self) -> Indices:
        """The block of each group in each column."""
        return np.cumsum(self.opens).reshape(self.opens.shape) - 1

    @cached_property
    def group(self) -> Indices:
        return self._rank_starts // len(self._rank_masses)

    @cached_property
    def first_column(self) -> Indices:
        return np.flatnonzero(self.opens) - len(self.masses) * self.group

    @cached_property
    def last_column(self) -> Indices:
        following = np.append(self.first_column[1:], 0)
        return np.where(following > 0, following, len(self.masses)) - 1

    @cached_property
    def chain_starts(self) -> Indices:
        """The first column of each chain: a set of blocks that overlap, directly or through others."""
        return np.flatnonzero(self.opens.all(axis=0))

    @cached_property
    def weights(self) -> Floats:
        """Each block's share of the rows."""
        return self.totals(self.shares[:, None] * self.masses)

    def curves(self, values: Floats) -> Floats:
        """From (..., blocks) to (..., groups, columns)."""
        if self.has_ties:
            return values.take(self.at_column, axis=-1)
        return values.reshape(values.shape[:-1] + self.opens.shape)

    def totals(self, curves: Floats) -> Floats:
        """From (..., groups, columns) to each block's sum."""
        if self.has_ties:
            return sums_at(self.at_column, curves, len(self))
        return curves.reshape(*curves.shape[:-2], len(self))

    def means(self, row: Floats) -> Floats:
        """Each block's mean of a value for each column."""
        return self.totals(np.outer(self.shares, self.masses * row)) / self.weights

    def from_ranks(self, curves: Floats) -> Floats:
        """Each block's value, from curves that are constant on it."""
        return curves.take(self._rank_starts) if self.has_ties else curves.flatten()

    def means_of_ranks(self, curves: Floats) -> Floats:
        totals = np.add.reduceat((curves * self._rank_masses).ravel(), self._rank_starts)
        return totals * self.shares[self.group] / self.weights

    def to_ranks(self, values: Floats) -> Floats:
        """From (..., blocks) to (..., groups, ranks)."""
        if self.has_ties:
            return values.take(self._at_rank, axis=-1)
        return self.curves(values)

    @cached_property
    def _at_rank(self) -> Indices:
        return np.cumsum(self._rank_opens).reshape(self._rank_opens.shape) - 1


def sums_at(places: Indices, values: Floats, length: int) -> Floats:
    """Add up the last axes of ``values``, which are shaped as ``places``, into ``length`` sums."""
    leading = values.shape[: values.ndim - places.ndim]
    count = prod(leading)
    places = places.ravel() if count == 1 else (places.ravel() + length * np.arange(count)[:, None]).ravel()
    sums = np.bincount(places, values.ravel(), count * length)
    return sums.astype(float, copy=False).reshape(*leading, length)
