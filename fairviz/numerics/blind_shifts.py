"""The formula of a rule that is blind to the group: score + Σ_k P_k·h_k(score), each h_k a broken line."""

from typing import Any

import numpy as np

from fairviz.numerics.curves import Floats


def shift_terms(knots: Floats, scores: Floats, probabilities: Floats) -> Any:
    """The sparse matrix from ``shifts.ravel()`` to each row's change. ``shifts[k]`` is h_k at the knots."""
    from scipy.sparse import csr_array  # slow to import

    n_rows, n_groups = probabilities.shape
    probabilities = probabilities / probabilities.sum(axis=1, keepdims=True)
    position = np.interp(scores, knots, np.arange(len(knots)))
    left = np.minimum(position.astype(np.int32), len(knots) - 2)
    along = (position - left)[:, None]
    values = np.hstack([probabilities * (1 - along), probabilities * along])
    firsts = np.arange(n_groups, dtype=np.int32) * len(knots)
    columns = left[:, None] + np.append(firsts, firsts + 1)
    starts = np.arange(n_rows + 1) * (2 * n_groups)
    return csr_array((values.ravel(), columns.ravel(), starts), shape=(n_rows, n_groups * len(knots)))


def shifted(knots: Floats, shifts: Floats, scores: Floats, probabilities: Floats) -> Floats:
    """Each row's result. Nobody is moved past the outer knots, or further past, so amounts stay valid."""
    change = sum(p * np.interp(scores, knots, h) for p, h in zip(probabilities.T, shifts, strict=True))
    results = scores + change / probabilities.sum(axis=1)
    return results.clip(np.minimum(scores, knots[0]), np.maximum(scores, knots[-1]))
