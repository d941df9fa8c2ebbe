"""Wasserstein distances between quantile curves, and the balls that they define."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from fairviz.numerics.curves import Floats, Indices, SortedGroup
from fairviz.numerics.run_sums import BLOCK


@cache
def pairs(n_groups: int) -> tuple[Indices, Indices]:
    """The first and second group of every pair, in the order used for all pair results."""
    first, second = np.triu_indices(n_groups, 1)
    return first, second


@cache
def pair_places(some: tuple[int, ...], n_groups: int) -> Indices:
    """Where the pairs among ``some`` groups, given in order, stand among all pairs."""
    first, second = np.array(some)[np.array(pairs(len(some)))]
    return place_of_pair(first, second, n_groups)


def place_of_pair(one: Indices | int, other: Indices, n_groups: int) -> Indices:
    first, second = np.minimum(one, other), np.maximum(one, other)
    return first * (2 * n_groups - first - 3) // 2 + second - 1


def size(differences: Floats, norm: float, masses: Floats | None = None) -> Floats:
    """The norm along the last axis, whose entries have equal weight or ``masses`` summing to one."""
    if norm == np.inf:
        return np.maximum(differences.max(axis=-1), 0 - differences.min(axis=-1))
    if norm == 2 and masses is None:
        return np.sqrt(np.vecdot(differences, differences) / differences.shape[-1])
    powers = np.abs(differences) if norm == 1 else np.square(differences)
    mean = powers.sum(axis=-1) / powers.shape[-1] if masses is None else np.vecdot(powers, masses)
    return mean if norm == 1 else np.sqrt(mean)


def pair_gaps(curves: Floats, norm: float, masses: Floats | None = None) -> Floats:
    """Distances for every pair: shape (groups, ..., ranks) gives (pairs, ...)."""
    if norm == 2 and len(curves) > 6:
        return w2_gaps(curves, masses)
    if len(curves) > 12:
        from scipy.spatial.distance import pdist  # slow to import, so it pays only with many pairs

        length = curves.shape[-1]
        scaled = curves * (1 / length if masses is None else masses) ** (1 / norm)
        metric = {1: "cityblock", np.inf: "chebyshev"}[norm]
        found = [pdist(points, metric) for points in scaled.reshape(len(curves), -1, length).swapaxes(0, 1)]
        return np.transpose(found).reshape(-1, *curves.shape[1:-1])
    return np.concatenate([size(curves[k] - curves[k + 1 :], norm, masses) for k in range(len(curves) - 1)])


def w2_gaps(curves: Floats, masses: Floats | None = None) -> Floats:
    """``pair_gaps`` under W2, from inner products, which is quicker for many pairs."""
    n_groups, n_ranks = len(curves), curves.shape[-1]
    sets, step = curves.reshape(n_groups, -1, n_ranks), max(BLOCK // (n_groups * max(n_groups, n_ranks)), 1)
    squares = np.empty((sets.shape[1], len(pairs(n_groups)[0])))
    for start in range(0, len(squares), step):
        some = slice(start, start + step)
        # Taking one curve from all keeps rounding small beside the widest gap.
        points = (sets[:, some] - sets[0, some]).swapaxes(0, 1)
        if masses is not None:
            points *= np.sqrt(masses)
        np.multiply(pair_squares(points), 1 / n_ranks if masses is None else 1, out=squares[some])
    return np.sqrt(squares, out=squares).T.reshape(-1, *curves.shape[1:-1])


def pair_squares(points: Floats) -> Floats:
    """Squared Euclidean distances: shape (..., points, coordinates) gives (..., pairs)."""
    n_points, products = points.shape[-2], points @ points.mT
    lengths, (first, second) = products.diagonal(0, -2, -1), pairs(n_points)
    squares = products.reshape(*products.shape[:-2], -1).take(first * n_points + second, axis=-1)
    squares *= -2
    squares += lengths.take(first, axis=-1)
    squares += lengths.take(second, axis=-1)
    return np.maximum(squares, 0, out=squares)


def largest_gap(curves: Floats, norm: float, masses: Floats | None = None) -> Floats:
    """The widest pair's distance: shape (groups, ..., ranks) gives (...)."""
    if norm == np.inf:
        return (curves.max(axis=0) - curves.min(axis=0)).max(axis=-1)
    return pair_gaps(curves, norm, masses).max(axis=0)


def gap(curves: Floats, norm: float, masses: Floats | None = None) -> float:
    return float(largest_gap(curves, norm, masses))


def exact_gap(groups: Sequence[SortedGroup], norm: float) -> float:
    """The largest distance between the empirical distributions themselves."""

    def distance(one: SortedGroup, other: SortedGroup) -> float:
        steps = [group.cumulative / group.total for group in (one, other)]
        edges = np.sort(np.concatenate([[0.0], *steps]), kind="stable")
        widths = np.diff(edges)
        # Edges that differ only by rounding would pair rows that never share a rank.
        real = widths > 1e-13
        middles = (edges[:-1] + widths / 2)[real]
        heights = [g.scores[np.searchsorted(s, middles)] for g, s in zip((one, other), steps, strict=True)]
        return float(size(heights[0] - heights[1], norm, widths[real]))

    return max(distance(groups[k], groups[m]) for k, m in zip(*pairs(len(groups)), strict=True))
