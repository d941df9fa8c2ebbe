"""Few of many groups' pairs bind, so the solvers constrain some, and add others as they need them."""

import numpy as np

from fairviz.numerics.curves import Floats, Indices
from fairviz.numerics.distances import pairs

FEW_GROUPS = 3  # up to here every pair is constrained from the start


def widest_pairs(gaps: Floats, n_groups: int, chosen: Indices, level: float, each: int) -> Indices:
    """Each group's widest pairs, among those wider than ``level`` and not yet chosen."""
    first, second = pairs(n_groups)
    candidates = gaps > level
    candidates[chosen] = False
    table, number = np.zeros((n_groups, n_groups)), np.zeros((n_groups, n_groups), np.intp)
    table[first, second] = table[second, first] = np.where(candidates, gaps, 0)
    number[first, second] = number[second, first] = np.arange(len(gaps))
    places = np.arange(n_groups)[:, None], np.argsort(-table, axis=1)[:, :each]
    return np.unique(number[places][table[places] > 0])
