"""Resampling within a group, at a cost free of its row count."""

import numpy as np

from fairviz.numerics.curves import Floats, Indices, SortedGroup

MOST_COLUMNS = 120
MOST_BUCKETS = 200


def thinned(columns: slice) -> tuple[Indices, Floats]:
    """Some of the columns, densest at the noisy ends, and the share of all that each stands for."""
    length = columns.stop - columns.start
    kept = np.arange(length)
    if length > MOST_COLUMNS:
        kept = np.unique(
            np.round((length - 1) * np.sin(np.linspace(0, np.pi / 2, MOST_COLUMNS)) ** 2)
        ).astype(np.intp)
    edges = np.concatenate([[-0.5], (kept[1:] + kept[:-1]) / 2, [length - 0.5]])
    return kept + columns.start, np.diff(edges) / length


def resampled_ranks(
    group: SortedGroup, at: Floats, n_resamples: int, generator: np.random.Generator
) -> Floats:
    """Where in the sample each resample's quantiles fall: shape (resamples, len(at)).

    The weight that a resample puts between two ranks is a gamma variable whose shape is the effective
    number of rows there. Without weights this is the law of uniform order statistics.
    """
    edges = np.concatenate([[0], at, [1]])
    widths = np.diff(edges)
    if group.weights is None:
        shapes = widths * len(group)
    else:
        squares = np.append(0, np.cumsum((group.weights / group.total) ** 2))
        variances = np.diff(np.interp(edges, np.append(0, group.cumulative / group.total), squares))
        shapes = widths**2 / np.maximum(variances, 1e-18)
    running = np.cumsum(
        generator.standard_gamma(shapes, (n_resamples, len(shapes))) * (widths / shapes), axis=1
    )
    return running[:, :-1] / np.maximum(running[:, -1:], 1e-300)


def rows_at_ranks(group: SortedGroup, at: Floats) -> Indices:
    rows = (
        (at * len(group)).astype(np.intp)
        if group.weights is None
        else np.searchsorted(group.cumulative, at * group.total)
    )
    return rows.clip(max=len(group) - 1)


class MeanResampler:
    """Resampled weighted means of any per-row value.

    Rows are dealt at random into buckets, and the buckets are resampled. They are as independent as
    rows are, and a small group has one row in each.
    """

    def __init__(self, group: SortedGroup, n_resamples: int, generator: np.random.Generator) -> None:
        n_buckets = min(len(group), MOST_BUCKETS)
        self._weights = group.weights
        self._buckets = generator.permutation(len(group)) % n_buckets
        picks = (
            generator.integers(n_buckets, size=(n_resamples, n_buckets))
            + n_buckets * np.arange(n_resamples)[:, None]
        )
        counts = np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape)
        self._mix = counts / (counts @ np.bincount(self._buckets, group.weights))[:, None]

    def means(self, values: Floats) -> Floats:
        return self._mix @ np.bincount(
            self._buckets, values if self._weights is None else values * self._weights
        )
