"""Pooling or dropping groups that are too small to calibrate and test."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from fairviz.datasets.dataset import CALIBRATION, PARTS, TEST
from fairviz.errors import InputError, count
from fairviz.inputs.groups import Groups, Members, fold
from fairviz.rules.fitting import FEWEST_ROWS

SmallGroups = Literal["pool", "drop"]
MIN_CALIBRATION_ROWS = 30  # when rows are held out


@dataclass(frozen=True, eq=False)
class Pooling:
    """Groups are given by their codes before pooling."""

    groups: Groups
    kept: list[list[int]]  # the members of each group after pooling
    small: list[int]
    sizes: NDArray[np.intp]
    calibration: NDArray[np.intp]
    test: NDArray[np.intp] | None  # None when no rows are held out
    choice: SmallGroups

    @property
    def members(self) -> Members:
        return tuple(tuple(self.groups.labels[code] for code in codes) for codes in self.kept)

    @property
    def pooled(self) -> tuple[str, ...]:
        return tuple(self.groups.names[code] for code in self.small) if self.small in self.kept else ()

    @property
    def notes(self) -> tuple[str, ...]:
        if not self.small:
            return ()
        fate = "Too few even when pooled" if self.choice == "pool" else "Too small"
        fate = f"Pooled as “{self._pool_name}”" if self.pooled else fate
        sizes, names = self.sizes, self.groups.names
        listed = ", ".join(
            f"{names[code]} ({count(sizes[code])}, {self.calibration[code]:,} for calibration)"
            for code in self.small
        )
        return (f"{fate}: {listed}. A group needs {self._need}.",)

    def regrouped(self, groups: Groups) -> Groups:
        """Any rows with the same labels, after pooling. A group that was left out gets the code -1."""
        if len(self.kept) < 2:
            raise self._too_few()
        recode = np.full(len(groups.labels), -1, dtype=np.int16)
        for new_code, codes in enumerate(self.kept):
            recode[codes] = new_code
        labels = tuple(member[0] if len(member) == 1 else self._pool_name for member in self.members)
        return Groups(recode[groups.codes], labels, groups.columns)

    def _too_few(self) -> InputError:
        sizes, names = self.sizes, self.groups.names
        largest = [code for code in np.argsort(-sizes, kind="stable")[:4] if sizes[code]]
        if len(largest) == 1:
            return InputError(
                f"There must be at least two groups, but every row is in {names[largest[0]]!r}."
            )
        found = ", ".join(
            f"{names[code]} has {self.calibration[code]:,}"
            + ("" if self.test is None else f" and {self.test[code]:,}")
            for code in largest
        )
        return InputError(f"At least two groups need {self._need} each, but {found or 'there are no rows'}.")

    @property
    def _need(self) -> str:
        if self.test is None:
            return f"{FEWEST_ROWS} calibration rows"
        return f"{MIN_CALIBRATION_ROWS} calibration rows and a test row"

    @property
    def _pool_name(self) -> str:
        taken = set(map(fold, self.groups.names))
        candidates = ["Other (pooled)", *(f"Other (pooled {number + 2})" for number in range(len(taken)))]
        return next(name for name in candidates if fold(name) not in taken)


def pool_small_groups(groups: Groups, parts: NDArray[np.int8], choice: SmallGroups, tested: bool) -> Pooling:
    """Find the groups that have enough calibration rows and, if ``tested``, a test row."""
    if choice not in get_args(SmallGroups):
        raise InputError(f"Small groups can be handled by 'pool' or 'drop', not {choice!r}.")
    # One count for each group and part, after those for the rows with no group.
    slots = np.multiply(groups.codes + 1, len(PARTS), dtype=np.intp)
    slots += parts
    counts = np.bincount(slots, minlength=(len(groups.labels) + 1) * len(PARTS)).reshape(-1, len(PARTS))[1:]
    sizes, calibration, test = counts.sum(axis=1), counts[:, CALIBRATION], counts[:, TEST]
    fewest = MIN_CALIBRATION_ROWS if tested else FEWEST_ROWS

    def is_usable(codes: list[int]) -> bool:
        return calibration[codes].sum() >= fewest and test[codes].sum() >= tested

    present = np.flatnonzero(sizes).tolist()
    small = [code for code in present if not is_usable([code])]
    kept = [[code] for code in present if code not in small]
    if small and choice == "pool" and is_usable(small):
        kept.append(small)
    return Pooling(groups, kept, small, sizes, calibration, test if tested else None, choice)
