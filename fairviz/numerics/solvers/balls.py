"""The ball of differences that a tolerance allows. Rows lie along the last axis, weighted by ``masses``."""

import numpy as np

from fairviz.numerics.curves import Floats

DUAL_NORMS = {1: np.inf, 2: 2, np.inf: 1}
NEAR = 0.005  # of the radius


def length(rows: Floats, norm: float, masses: Floats) -> Floats:
    if norm == 2:
        return np.sqrt(np.vecdot(np.square(rows), masses))
    return np.vecdot(np.abs(rows), masses) if norm == 1 else np.abs(rows).max(axis=-1)


def overhang(
    rows: Floats, radius: Floats, norm: float, masses: Floats, metric: Floats | None, guess: Floats
) -> tuple[Floats, Floats]:
    """Each row less its nearest point in the ball, and the multipliers, which guide the next such call.

    In "nearest", each entry's mass is multiplied by its ``metric``.
    """
    if norm == np.inf:
        return rows - rows.clip(-radius[..., None], radius[..., None]), guess
    if norm == 1:
        sizes, weights = (
            (np.abs(rows), masses) if metric is None else (np.abs(rows) * metric, masses / metric)
        )
        levels = _soft_thresholds(sizes, radius, weights, guess)
        reach = levels[..., None] if metric is None else levels[..., None] / metric
        return np.maximum(np.minimum(rows, reach, out=sizes), -reach, out=sizes), levels
    if metric is None:
        return rows * (1 - radius / np.maximum(length(rows, 2, masses), radius))[..., None], guess
    multipliers = shrinkage(masses * rows**2, 1 / metric, radius, guess, 1e-3)
    return rows * (multipliers[..., None] / (multipliers[..., None] + metric)), multipliers


def shrinkage(
    squares: Floats, rates: Floats, radius: Floats, guess: Floats, precision: float = 1e-8
) -> Floats:
    """The least λ ≥ 0 at which Σ squares / (1 + λ·rates)² ≤ radius², by Newton's method on 1 / its root."""
    multipliers, unsettled = guess, np.ones(guess.shape, bool)
    for _ in range(100):
        kept = 1 / (1 + multipliers[..., None] * rates)
        parts = squares * kept * kept
        total = parts.sum(axis=-1)
        excess = np.sqrt(total) / radius - 1
        step = excess * total / (np.vecdot(parts, kept * rates) + 1e-300)
        multipliers = np.maximum(multipliers + unsettled * step, 0) * (total > 0)
        # The error left after a step is about the square of that before it.
        unsettled &= np.where(multipliers > 0, np.abs(excess), excess) > precision
        if not unsettled.any():
            break
    return multipliers


def _soft_thresholds(sizes: Floats, radius: Floats, weights: Floats, guess: Floats) -> Floats:
    """Per row, about the level whose removal leaves a weighted sum of ``radius``, or 0 if it is within."""
    level, above, unsettled = guess, np.empty_like(sizes), np.ones(guess.shape, bool)
    # Newton's method on a convex broken line. The next call goes on from here, so nearly there will do.
    for _ in range(sizes.shape[-1] + 2):
        np.greater_equal(sizes, level[..., None], out=above)
        share = np.vecdot(above, weights)
        above *= sizes
        miss = np.vecdot(above, weights) - level * share - radius
        following = np.maximum(level + miss / np.maximum(share, 1e-30), 0) * (share > 0)
        is_far = np.where(level > 0, np.abs(miss), miss) > NEAR * radius
        # Each row stops by itself, so that the others have no say in its answer.
        level, unsettled = np.where(unsettled, following, level), unsettled & is_far
        if not unsettled.any():
            break
    return level
