"""Dealing rows into training, calibration and test parts."""

import numpy as np
from numpy.typing import NDArray

from fairviz.datasets.dataset import PARTS
from fairviz.inputs.groups import Groups

TRAINING, CALIBRATION, TEST, LEFT_OUT = range(len(PARTS))
WITH_TRAINING = (0.4, 0.3, 0.3)
WITHOUT_TRAINING = (0.0, 0.5, 0.5)


def stratified_parts(groups: Groups, shares: tuple[float, float, float], seed: int) -> NDArray[np.int8]:
    """Each row's index into ``PARTS``, with every group divided by ``shares``. No group means left out."""
    # A child stream, so that the split is independent of a simulation drawn from the same seed.
    (random,) = np.random.default_rng(seed).spawn(1)
    sizes = groups.sizes()
    # NumPy's stable sort of 16-bit integers is a radix sort, so this takes linear time.
    by_group = np.argsort(groups.codes.astype(np.int16), kind="stable")[len(groups.codes) - sizes.sum() :]
    parts = np.full(len(groups.codes), LEFT_OUT, dtype=np.int8)
    for rows in np.split(by_group, sizes.cumsum()[:-1]):
        training_end, calibration_end = np.rint(np.cumsum(shares[:2]) * len(rows)).astype(int)
        random.shuffle(rows)
        parts[rows[:training_end]] = TRAINING
        parts[rows[training_end:calibration_end]] = CALIBRATION
        parts[rows[calibration_end:]] = TEST
    return parts
