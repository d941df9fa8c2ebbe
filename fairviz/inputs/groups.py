"""Group labels and the rows that carry them."""

import unicodedata
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

MAX_GROUPS = 100
LONGEST_NAME = 50


@dataclass(frozen=True, eq=False)
class Groups:
    """``labels[codes[i]]`` is row i's group. Crossed groups have tuples as labels; -1 is no group."""

    codes: NDArray[np.signedinteger]
    labels: tuple[Hashable, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(group_name(label) for label in self.labels)

    def sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.labels))

    def take(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> "Groups":
        return Groups(self.codes[rows], self.labels)

    def without_empty(self) -> "Groups":
        """Without the labels that no row has. Every row must have a group."""
        present = self.sizes() > 0
        labels = tuple(compress(self.labels, present))
        return Groups((np.cumsum(present, dtype=np.int32) - 1)[self.codes], labels)


@dataclass(frozen=True, eq=False)
class Rows:
    scores: NDArray[np.float64]
    groups: Groups
    outcomes: NDArray[np.float64] | None = None
    weights: NDArray[np.float64] | None = None

    def take(self, rows: NDArray[np.bool_]) -> "Rows":
        outcomes, weights = (
            None if values is None else values[rows] for values in (self.outcomes, self.weights)
        )
        return Rows(self.scores[rows], self.groups.take(rows), outcomes, weights)


def label_parts(label: Hashable) -> tuple[Hashable, ...]:
    """One part for each group column."""
    return label if isinstance(label, tuple) else (label,)


def group_name(label: Hashable) -> str:
    return " × ".join(map(str, label_parts(label)))


def shortened(names: tuple[str, ...]) -> tuple[str, ...]:
    """Names that fit a legend. Both ends are kept, and a number if they are still alike."""
    half = LONGEST_NAME // 2
    # A bare code would read as a quantity in a sentence.
    names = tuple(f"Group {name}" if name.lstrip("-").isdigit() else name for name in names)
    short = [name if len(name) <= LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}" for name in names]
    return tuple(name if short.count(name) == 1 else f"{name} ({n})" for n, name in enumerate(short, 1))


def fold(text: str) -> str:
    """The form in which headers and labels typed into files are compared."""
    return " ".join(unicodedata.normalize("NFC", text).split()).lower()
