"""Fast routes for squared plug-in cost. They leave ties and bounds to the caller."""

import numpy as np

from fairviz.numerics.curves import Floats
from fairviz.numerics.distances import project


def two_groups(curves: Floats, shares: Floats, masses: Floats, norm: float, epsilon: float) -> Floats:
    """Project the difference onto the ball, and keep the weighted mean."""
    difference = curves[:1] - curves[1:]
    removed = difference - project(difference, epsilon, norm, masses)[0]
    return curves + np.array([[-shares[1]], [shares[0]]]) * removed


def window(curves: Floats, shares: Floats, epsilon: float) -> Floats:
    """W∞: at each rank, clip all groups into the cheapest window of width ε."""
    adjusted = curves.copy()
    wide = curves.max(axis=0) - curves.min(axis=0) > epsilon
    values = curves[:, wide]
    lowest = values.min(axis=0)
    heights = values - lowest
    # The window's floor is where the pushes up and down balance. Their sum is a rising broken line in
    # the floor, so Newton steps kept inside a shrinking bracket land on the root exactly.
    low, high = np.zeros_like(lowest), heights.max(axis=0) - epsilon
    floor, precision = high / 2, 1e-14 * (high + epsilon)
    for _ in range(200):
        moves = np.minimum(np.maximum(heights, floor), floor + epsilon) - heights
        push = shares @ moves
        unsettled = np.abs(push) > precision
        if not unsettled.any():
            break
        low, high = np.where(push < 0, floor, low), np.where(push > 0, floor, high)
        step = floor - push / np.maximum(shares @ (moves != 0), 1e-300)
        floor = np.where(unsettled, np.where((step > low) & (step < high), step, (low + high) / 2), floor)
    adjusted[:, wide] = np.minimum(np.maximum(values, lowest + floor), lowest + floor + epsilon)
    return adjusted
