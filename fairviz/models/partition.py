"""Which rows of a data set count, and for what."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fairviz.datasets.dataset import Dataset
from fairviz.errors import count
from fairviz.inputs.groups import Groups, Members
from fairviz.models.pooling import SmallGroups, pool_small_groups
from fairviz.models.splitting import (
    CALIBRATION,
    LEFT_OUT,
    TEST,
    WITH_TRAINING,
    WITHOUT_TRAINING,
    stratified_parts,
)


def groups_with_weight(dataset: Dataset) -> tuple[Groups, tuple[str, ...]]:
    """The groups without their rows of zero weight, and the data's notes with those counted."""
    groups, notes = dataset.groups, dataset.about.notes
    if dataset.weights is None or dataset.weights.all():
        return groups, notes
    weightless = dataset.weights == 0
    note = f"Left out {count(int(weightless.sum()))} with a weight of zero."
    return replace(groups, codes=np.where(weightless, -1, groups.codes)), (*notes, note)


def split_dataset(
    dataset: Dataset, seed: int, small_groups: SmallGroups
) -> tuple[Dataset, NDArray[np.int8], Members]:
    """The data regrouped and with notes that say how, each row's part, and each group's members."""
    groups, notes = groups_with_weight(dataset)
    if dataset.is_calibration is not None:
        parts = np.where(dataset.is_calibration, np.int8(CALIBRATION), np.int8(TEST))
    else:
        shares = WITHOUT_TRAINING if dataset.features is None else WITH_TRAINING
        parts = stratified_parts(groups, shares, seed)
    pooling = pool_small_groups(groups, parts, small_groups)
    parts[pooling.groups.codes < 0] = LEFT_OUT
    about = replace(dataset.about, notes=notes + pooling.notes)
    return replace(dataset, groups=pooling.groups, about=about), parts, pooling.members
