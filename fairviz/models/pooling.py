"""Pooling or dropping groups that are too small to calibrate and test."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from fairviz.errors import InputError, count
from fairviz.inputs.groups import Groups, Members, fold
from fairviz.models.splitting import CALIBRATION, TEST

SmallGroups = Literal["pool", "drop"]
MIN_CALIBRATION_ROWS = 30


@dataclass(frozen=True, eq=False)
class Pooling:
    groups: Groups  # -1 where a row's group was left out
    members: Members
    notes: tuple[str, ...]


def pool_small_groups(
    groups: Groups,
    parts: NDArray[np.int8],
    choice: SmallGroups,
    fewest: int = MIN_CALIBRATION_ROWS,
    tested: bool = True,
) -> Pooling:
    """Regroup the rows so that every group has ``fewest`` calibration rows and, if ``tested``, a test row."""
    rule = f"{fewest} calibration rows{' and a test row' if tested else ''}"
    if choice not in get_args(SmallGroups):
        raise InputError(f"Small groups can be handled by 'pool' or 'drop', not {choice!r}.")
    sizes, names = groups.sizes(), groups.names
    calibration, test = (groups.take(parts == part).sizes() for part in (CALIBRATION, TEST))

    def is_usable(codes: list[int]) -> bool:
        return calibration[codes].sum() >= fewest and test[codes].sum() >= tested

    present = np.flatnonzero(sizes).tolist()
    small = [code for code in present if not is_usable([code])]
    kept = [[code] for code in present if code not in small]
    fate = "Left out, as too few even when pooled" if choice == "pool" else "Left out"
    if small and choice == "pool" and is_usable(small):
        kept.append(small)
        fate = f"Pooled as “{_pool_name(names)}”"
    if len(kept) < 2:
        found = ", ".join(
            f"{names[code]} has {calibration[code]:,} and {test[code]:,}"
            for code in sorted(present, key=lambda code: -sizes[code])[:4]
        )
        raise InputError(f"At least two groups need {rule} each, but {found or 'there are no rows'}.")

    recode = np.full(len(names) + 1, -1, dtype=np.int16)  # the extra entry keeps -1 at -1
    for new_code, codes in enumerate(kept):
        recode[codes] = new_code
    members = tuple(tuple(groups.labels[code] for code in codes) for codes in kept)
    labels = tuple(member[0] if len(member) == 1 else _pool_name(names) for member in members)
    listed = ", ".join(
        f"{names[code]} ({count(sizes[code])}, {calibration[code]:,} for calibration)" for code in small
    )
    notes = (f"{fate}: {listed}. A group needs {rule}.",) if small else ()
    return Pooling(Groups(recode[groups.codes], labels, groups.columns), members, notes)


def _pool_name(taken: tuple[str, ...]) -> str:
    candidates = ["Other (pooled)", *(f"Other (pooled {number + 2})" for number in range(len(taken)))]
    folded = set(map(fold, taken))
    return next(name for name in candidates if fold(name) not in folded)
