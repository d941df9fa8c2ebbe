"""Rows merged between neighbouring knots, where any map on those knots is a straight line."""

from collections.abc import Sequence

import numpy as np

from fairviz.numerics.curves import Floats, SortedGroup
from fairviz.numerics.run_sums import sums_between


class KnotRuns:
    """The results of a run's first and last row give those of all its rows, and so their exact sum.

    The rows come in sorted ``parts``. Methods take values at ``ends``, along the last axis.
    """

    def __init__(self, parts: Sequence[SortedGroup], knots: Floats) -> None:
        self._parts = parts
        # Beyond the knots a map can bend anywhere, so there each score is a run.
        inside = [(p.scores.searchsorted(knots[0]), p.scores.searchsorted(knots[-1], "right")) for p in parts]
        outer = [
            np.append(p.scores[:start], p.scores[stop:])
            for p, (start, stop) in zip(parts, inside, strict=True)
        ]
        cuts = np.unique(np.concatenate([knots, *outer, [np.inf]]))
        edges = np.array([part.scores.searchsorted(cuts) for part in parts])
        self._edges = edges[:, np.diff(edges.sum(axis=0), prepend=-1) > 0]  # of the runs, in each part

        first, last = np.full((2, self._edges.shape[1] - 1), [[np.inf], [-np.inf]])
        for part, own in zip(parts, self._edges, strict=True):
            has_rows = own[1:] > own[:-1]
            np.minimum(first, part.scores.take(own[:-1], mode="clip"), out=first, where=has_rows)
            np.maximum(last, part.scores.take(own[1:] - 1, mode="clip"), out=last, where=has_rows)
        self.ends = np.append(first, last)
        self._first, self._widths = first, np.where(last > first, last - first, 1.0)

        self._weights, offsets = np.zeros((2, len(first)))
        for part, own in zip(parts, self._edges, strict=True):
            counts = np.diff(own)
            self._weights += counts if part.weights is None else sums_between(part.weights, own)
            offsets += sums_between(part.scores - first.repeat(counts), own, part.weights)
        self._middles = offsets / self._weights / self._widths  # how far along its run the mean score lies
        self._end_weights = np.append(self._weights * (1 - self._middles), self._weights * self._middles)
        self.weight = float(self._weights.sum())

    def total(self, values: Floats) -> Floats:
        """The weighted sum over all the rows."""
        return values @ self._end_weights

    def split(self, values: Floats, sides: np.ndarray) -> tuple[Floats, Floats]:
        """Each run's mean value and weight, but its rows' own where its ends are on different ``sides``."""
        n_runs = len(self._first)
        mixed = np.flatnonzero((sides[:, :n_runs] != sides[:, n_runs:]).any(axis=0))
        found, weights = [self._along(values, slice(None), self._middles)], [self._weights.copy()]
        weights[0][mixed] = 0
        for part, edges in zip(self._parts if len(mixed) else (), self._edges, strict=False):
            counts = edges[mixed + 1] - edges[mixed]
            runs = mixed.repeat(counts)
            rows = np.arange(len(runs)) + (edges[mixed + 1] - counts.cumsum()).repeat(counts)
            found.append(
                self._along(values, runs, (part.scores[rows] - self._first[runs]) / self._widths[runs])
            )
            weights.append(np.ones(len(rows)) if part.weights is None else part.weights[rows])
        return np.hstack(found), np.concatenate(weights)

    def _along(self, values: Floats, runs: np.ndarray | slice, shares: Floats) -> Floats:
        n_runs = len(self._first)
        first, last = values[..., :n_runs][..., runs], values[..., n_runs:][..., runs]
        return first + shares * (last - first)
