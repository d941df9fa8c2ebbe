"""Dealing rows into training, calibration and test parts."""

import numpy as np
from numpy.typing import NDArray

from fairviz.datasets.dataset import CALIBRATION, LEFT_OUT, TEST, TRAINING
from fairviz.inputs.groups import Groups
from fairviz.numerics.curves import Indices, narrowed

Shares = tuple[float, float, float]
WITH_TRAINING = (0.4, 0.3, 0.3)
WITHOUT_TRAINING = (0.0, 0.5, 0.5)


def stratified_parts(
    groups: Groups, shares: Shares, seed: int, clusters: Indices | None = None
) -> NDArray[np.int8]:
    """Each row's index into ``PARTS``, with every group divided by ``shares``. No group means left out."""
    # A child stream, so that the split is independent of a simulation drawn from the same seed.
    (random,) = np.random.default_rng(seed).spawn(1)
    if clusters is None:
        return _deal(groups.codes, None, shares, random)
    # A cluster that spans groups is dealt with the smallest of them, which has the least to spare.
    counted, n_groups = groups.codes >= 0, len(groups.labels)
    size_ranks = groups.sizes().argsort(kind="stable").argsort()
    strata = np.full(clusters.max() + 1, n_groups)
    np.minimum.at(strata, clusters[counted], size_ranks[groups.codes[counted]])
    strata[strata == n_groups] = -1
    parts = _deal(strata, np.bincount(clusters[counted], minlength=len(strata)), shares, random)
    return np.where(counted, parts[clusters], np.int8(LEFT_OUT))


def _deal(
    strata: NDArray[np.signedinteger], sizes: Indices | None, shares: Shares, random: np.random.Generator
) -> NDArray[np.int8]:
    """Deal single rows, or clusters of ``sizes`` rows, within each stratum. The stratum -1 is left out."""
    order = np.argsort(narrowed(strata), kind="stable")
    parts = np.full(len(strata), LEFT_OUT, dtype=np.int8)
    for units in np.split(order, np.bincount(strata + 1).cumsum()[:-1])[1:]:
        random.shuffle(units)
        if sizes is None:
            ends = np.rint(np.cumsum(shares[:2]) * len(units)).astype(int)
        else:
            middles = sizes[units].cumsum() - sizes[units] / 2
            ends = middles.searchsorted(np.cumsum(shares[:2]) * sizes[units].sum())
        for part, dealt in zip((TRAINING, CALIBRATION, TEST), np.split(units, ends), strict=True):
            parts[dealt] = part
    return parts
