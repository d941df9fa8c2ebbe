"""The differences that the tolerance constrains, as linear maps from the blocks' values."""

import numpy as np

from fairviz.numerics.blocks import Blocks, sums_at
from fairviz.numerics.curves import Floats, Indices
from fairviz.numerics.distances import pairs
from fairviz.numerics.problem import Problem
from fairviz.numerics.solvers.pair_choice import FEW_GROUPS


class ByColumn:
    """Each chosen pair's difference in every column."""

    def __init__(self, blocks: Blocks, chosen: Indices) -> None:
        self.blocks, self.masses = blocks, blocks.masses
        self.incidence = _incidence(blocks.n_groups, chosen)

    def of(self, values: Floats) -> Floats:
        return self.incidence @ self.blocks.curves(values)

    def slopes(self, weights: Floats) -> Floats:
        """The gradient of the differences' weighted sum. Here and below, ``weights`` include the masses."""
        return self.blocks.totals(self.incidence.T @ weights)

    def degrees(self, weights: Floats) -> Floats:
        """For each value, the sum of ``weights`` over the differences that hold it."""
        return self.blocks.totals(np.abs(self.incidence.T) @ weights)

    def from_columns(self, values: Floats) -> Floats:
        return values[..., None, :]


class ByOverlap:
    """Each chosen pair's difference wherever two of its blocks overlap, padded with massless repeats."""

    def __init__(self, blocks: Blocks, chosen: Indices) -> None:
        self.blocks = blocks
        self.incidence = _incidence(blocks.n_groups, chosen)
        first, second = (groups[chosen] for groups in pairs(blocks.n_groups))
        n_columns = len(blocks.masses)
        opens = blocks.opens[first] | blocks.opens[second]
        starts = np.full((len(chosen), _most_overlaps(blocks) + 1), n_columns)
        starts[np.arange(starts.shape[1]) < opens.sum(axis=1)[:, None]] = np.flatnonzero(opens) % n_columns
        self.masses = np.diff(np.append(0, np.cumsum(blocks.masses))[starts])
        self.columns = columns = np.minimum(starts[:, :-1], n_columns - 1)
        self.first, self.second = (blocks.at_column[groups[:, None], columns] for groups in (first, second))

    def of(self, values: Floats) -> Floats:
        return values.take(self.first, axis=-1) - values.take(self.second, axis=-1)

    def slopes(self, weights: Floats) -> Floats:
        n_blocks = len(self.blocks)
        return sums_at(self.first, weights, n_blocks) - sums_at(self.second, weights, n_blocks)

    def degrees(self, weights: Floats) -> Floats:
        n_blocks = len(self.blocks)
        return sums_at(self.first, weights, n_blocks) + sums_at(self.second, weights, n_blocks)

    def from_columns(self, values: Floats) -> Floats:
        return values.take(self.columns, axis=-1)


class FromMiddle:
    """Under W∞, each group's difference from the middle of a window. The middles follow the blocks."""

    def __init__(self, blocks: Blocks) -> None:
        self.blocks, self.masses = blocks, blocks.masses
        self.incidence = np.eye(blocks.n_groups)

    def of(self, values: Floats) -> Floats:
        n_blocks = len(self.blocks)
        return self.blocks.curves(values[..., :n_blocks]) - values[..., None, n_blocks:]

    def slopes(self, weights: Floats) -> Floats:
        return np.concatenate([self.blocks.totals(weights), -weights.sum(axis=-2)], axis=-1)

    def degrees(self, weights: Floats) -> Floats:
        return np.abs(self.slopes(weights))

    def from_columns(self, values: Floats) -> Floats:
        return values[..., None, :]


def differences_for(problem: Problem, chosen: Indices) -> FromMiddle | ByOverlap | ByColumn:
    blocks = problem.blocks
    if problem.norm == np.inf:
        return FromMiddle(blocks)
    is_sparse = blocks.n_groups > FEW_GROUPS and _most_overlaps(blocks) < 0.75 * len(blocks.masses)
    return ByOverlap(blocks, chosen) if is_sparse else ByColumn(blocks, chosen)


def _incidence(n_groups: int, chosen: Indices) -> Floats:
    first, second = pairs(n_groups)
    return np.eye(n_groups)[first[chosen]] - np.eye(n_groups)[second[chosen]]


def _most_overlaps(blocks: Blocks) -> int:
    return min(int(np.sort(np.diff(blocks.group_starts))[-2:].sum()) - 1, len(blocks.masses))
