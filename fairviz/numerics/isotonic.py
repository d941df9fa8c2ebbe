"""Isotonic regression, with and without limits that vary by rank."""

import numpy as np
from numpy.typing import NDArray

from fairviz.numerics.curves import Floats


def isotonic(values: Floats, weights: Floats) -> Floats:
    if (values[1:] >= values[:-1]).all():
        return values
    from scipy.optimize import isotonic_regression  # slow to import, and plug-in cost never needs it

    return isotonic_regression(values, weights=weights).x


def limited_isotonic(
    values: Floats, weights: Floats, lower: Floats, upper: Floats, opens: NDArray[np.bool_]
) -> Floats:
    """Regressions laid end to end, each starting where ``opens``, within limits that never fall.

    Adjacent violators are pooled, all at once, until none is left. A pool's value is its mean,
    clipped to its last lower limit and its first upper one.
    """
    fitted, totals, sizes = values.clip(lower, upper), values * weights, np.ones(len(values), np.intp)
    while True:
        in_order = opens.copy()
        in_order[1:] |= fitted[1:] >= fitted[:-1]
        starts = np.flatnonzero(in_order)
        if len(starts) == len(fitted):
            return np.repeat(fitted, sizes)
        totals, weights, sizes = (np.add.reduceat(part, starts) for part in (totals, weights, sizes))
        lower, upper, opens = np.maximum.reduceat(lower, starts), upper[starts], opens[starts]
        fitted = np.minimum(np.maximum(totals / weights, lower), upper)
