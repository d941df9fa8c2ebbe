"""Which rows of a data set count, and for what."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fairviz.datasets.account import RowAccount
from fairviz.datasets.dataset import CALIBRATION, LEFT_OUT, TEST, TRAINING, Dataset
from fairviz.errors import count
from fairviz.inputs.checks import check_seed
from fairviz.inputs.groups import FileColumns, Groups, Members
from fairviz.models.pooling import MIN_CALIBRATION_ROWS, Pooling, SmallGroups, pool_small_groups
from fairviz.models.splitting import WITH_TRAINING, WITHOUT_TRAINING, stratified_parts
from fairviz.numerics.curves import Floats

# Groups that only the split makes too small may hold this share of the rows. Above it, none are held out.
_SHARE_LOST_TO_A_SPLIT = 0.02


@dataclass(frozen=True, eq=False)
class Partition:
    """One split of a data set, which several models' scores can share."""

    dataset: Dataset  # regrouped, with notes and an account that say how
    parts: NDArray[np.int8]  # per row, an index into PARTS
    members: Members
    holds_out: bool
    seed: int


def partition_rows(
    dataset: Dataset,
    seed: int = 42,
    small_groups: SmallGroups = "pool",
    hold_out: bool | None = None,
    keep_training: bool = True,
) -> Partition:
    """Split the rows and settle small groups. ``score_dataset`` explains the arguments."""
    check_seed(seed)
    earlier = dataset.about.account or RowAccount(len(dataset.groups.codes))
    account, counted = earlier.without(_unmeasurable(dataset), dataset.groups.codes >= 0)
    groups = replace(dataset.groups, codes=np.where(counted, dataset.groups.codes, -1))
    has_training = dataset.features is not None and (keep_training or dataset.is_simulated)
    if dataset.is_calibration is not None:
        parts = np.where(dataset.is_calibration, np.int8(CALIBRATION), np.int8(TEST))
    elif has_training or hold_out is not False:
        shares = WITH_TRAINING if has_training else WITHOUT_TRAINING
        parts = stratified_parts(groups, shares, seed, dataset.clusters)
    else:
        parts = np.full(len(counted), CALIBRATION, np.int8)

    notes = []
    if hold_out is not False:
        pooling = pool_small_groups(groups, parts, small_groups, tested=True)
    if hold_out is None:
        hold_out = not _split_costs_groups(pooling, is_users_split=dataset.is_calibration is not None)
        notes += [] if hold_out else [_in_sample_note(pooling)]
    if not hold_out:
        parts[parts == TEST] = CALIBRATION
        pooling = pool_small_groups(groups, parts, small_groups, tested=False)

    groups = pooling.regrouped(dataset.groups)
    account, counted = account.without({"in groups that are too small": groups.codes < 0}, counted)
    parts[~counted] = LEFT_OUT
    training, calibration, held_out = (
        int(np.count_nonzero(parts == p)) for p in (TRAINING, CALIBRATION, TEST)
    )
    account = replace(
        account, training=training, calibration=calibration, held_out=held_out, pooled=pooling.pooled
    )
    about = replace(
        dataset.about,
        notes=(*dataset.about.notes, *account.notes[len(earlier.notes) :], *pooling.notes, *notes),
        account=account,
        columns=_pooled_columns(dataset.about.columns, pooling),
        weighted_by=None if dataset.weights is None else dataset.about.weighted_by or "weight",
    )
    probabilities = _pooled_probabilities(dataset.group_probabilities, pooling)
    dataset = replace(dataset, about=about, groups=groups, group_probabilities=probabilities)
    return Partition(dataset, parts, pooling.members, hold_out, seed)


def measurable_groups(dataset: Dataset) -> Groups:
    """The groups of the rows that have an outcome and a weight above zero, where there are any."""
    lost = np.logical_or(*_unmeasurable(dataset).values())
    return dataset.groups.take(~lost) if lost.any() else dataset.groups


def _unmeasurable(dataset: Dataset) -> dict[str, NDArray[np.bool_]]:
    """The rows that get a score, but take no part in fitting or measuring."""
    none = np.zeros(len(dataset.groups.codes), dtype=bool)
    return {
        "with no outcome": none if dataset.outcomes is None else np.isnan(dataset.outcomes),
        "with a weight of zero": none if dataset.weights is None else dataset.weights == 0,
    }


def _split_costs_groups(pooling: Pooling, is_users_split: bool) -> bool:
    sizes = pooling.sizes
    small = sizes[pooling.small]
    lost = small[small >= MIN_CALIBRATION_ROWS].sum()
    on_their_own = np.count_nonzero(sizes) - len(small)
    if is_users_split:
        return len(pooling.kept) < 2
    # A pool would stand in for the comparison that a small file is about.
    too_few = len(pooling.kept) < 2 or (
        on_their_own < 2 and small.sum() > _SHARE_LOST_TO_A_SPLIT * sizes.sum()
    )
    return bool(too_few or lost > _SHARE_LOST_TO_A_SPLIT * sizes.sum())


def _in_sample_note(pooling: Pooling) -> str:
    sizes = pooling.sizes
    code = max(pooling.small, key=sizes.__getitem__, default=0)
    return (
        f"No rows are held out, as {pooling.groups.names[code]} ({count(sizes[code])}) is too small "
        "to split. Today's gap is measured as usual. Results after adjustment are a what-if for these "
        "same people: how the rule would do on others cannot be measured."
    )


def _pooled_columns(columns: FileColumns | None, pooling: Pooling) -> FileColumns | None:
    """A pool's probability is what the others leave. With a group dropped, the columns no longer fit."""
    if columns is None or not columns.probabilities:
        return columns
    names = tuple(columns.probabilities[codes[0]] if len(codes) == 1 else "" for codes in pooling.kept)
    complete = sum(map(len, pooling.kept)) == len(columns.probabilities) and names.count("") <= 1
    return replace(columns, probabilities=names if complete else ())


def _pooled_probabilities(probabilities: Floats | None, pooling: Pooling) -> Floats | None:
    if probabilities is None:
        return None
    summed = np.column_stack([probabilities[:, codes].sum(axis=1) for codes in pooling.kept])
    totals = summed.sum(axis=1, keepdims=True)
    return np.divide(summed, totals, out=np.full_like(summed, 1 / len(pooling.kept)), where=totals > 0)
