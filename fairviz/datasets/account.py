"""What became of every row of a table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fairviz.errors import count


@dataclass(frozen=True)
class RowAccount:
    """Once the rows are split, ``total`` is the sum of those left out and the three parts."""

    total: int
    left_out: tuple[tuple[str, int], ...] = ()  # each cause, worded to follow "3 rows", and its count
    training: int = 0
    calibration: int = 0
    held_out: int = 0
    pooled: tuple[str, ...] = ()  # the names of the groups that were pooled into one

    @property
    def n_left_out(self) -> int:
        return sum(rows for _, rows in self.left_out)

    @property
    def used(self) -> int:
        return self.total - self.n_left_out

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(f"Left out {count(rows)} {cause}." for cause, rows in self.left_out)

    @property
    def sentence(self) -> str:
        """Such as ``7,214 rows: 3,582 to fit the rule, 3,582 held out, 50 left out.``"""
        parts = {
            "set aside for training": self.training,
            "to fit the rule": self.calibration,
            "held out": self.held_out,
            "left out": self.n_left_out,
        }
        listed = ", ".join(f"{rows:,} {part}" for part, rows in parts.items() if rows)
        return f"{count(self.total)}{': ' if listed else ''}{listed}."

    def without(
        self, causes: Mapping[str, NDArray[np.bool_]], kept: NDArray[np.bool_]
    ) -> tuple["RowAccount", NDArray[np.bool_]]:
        """Leave out more of the ``kept`` rows, each under its first cause. Also returns those that stay."""
        left_out = list(self.left_out)
        for cause, marked in causes.items():
            if lost := int(np.count_nonzero(kept & marked)):
                left_out.append((cause, lost))
                kept = kept & ~marked
        return replace(self, left_out=tuple(left_out)), kept
