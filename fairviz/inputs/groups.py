"""Group labels and the rows that carry them."""

import unicodedata
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, fields, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from propcache import cached_property

from fairviz.numerics.curves import Floats, Indices, SortedGroup, rows_by_group, sort_groups

MAX_GROUPS = 100
MAX_SEGMENTS = 200
LONGEST_NAME = 50

Members = tuple[tuple[Hashable, ...], ...]  # per group, the labels that it stands for


@dataclass(frozen=True)
class FileColumns:
    """Where a file keeps each role. Groups and segments carry their own columns' names."""

    score: str | None = None
    outcome: str | None = None
    weight: str | None = None
    cluster: str | None = None
    event: str | None = None  # the outcome's label that counts as 1
    result: str | None = None  # for the adjusted scores, where the usual name was taken
    probabilities: tuple[str, ...] = ()  # a column for each group, in their order


@dataclass(frozen=True, eq=False)
class Groups:
    """``labels[codes[i]]`` is row i's group. Crossed groups have tuples as labels; -1 is no group."""

    codes: NDArray[np.signedinteger]
    labels: tuple[Hashable, ...]
    columns: tuple[str, ...] = ()  # the names of the columns behind the labels, where there are any

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(group_name(label) for label in self.labels)

    def sizes(self) -> NDArray[np.intp]:
        return np.bincount(np.add(self.codes, 1, dtype=np.intp), minlength=len(self.labels) + 1)[1:]

    def take(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> "Groups":
        return replace(self, codes=self.codes[rows])

    def without_empty(self) -> "Groups":
        """Without the labels that no row has. Every row must have a group."""
        present = self.sizes() > 0
        labels = tuple(compress(self.labels, present))
        return Groups((np.cumsum(present, dtype=np.int32) - 1)[self.codes], labels, self.columns)


@dataclass(frozen=True, eq=False)
class Rows:
    scores: Floats
    groups: Groups
    outcomes: Floats | None = None
    weights: Floats | None = None
    segments: Groups | None = None
    clusters: Indices | None = None  # the person or household behind each row, coded from 0
    group_probabilities: Floats | None = None  # a column per group, for rules that are blind to it

    def take(self, rows: NDArray[np.bool_] | Indices) -> "Rows":
        def part(values: Any) -> Any:
            return (
                values.take(rows) if isinstance(values, Groups) else None if values is None else values[rows]
            )

        return Rows(*(part(getattr(self, field.name)) for field in fields(self)))

    @cached_property
    def sorted_groups(self) -> tuple[SortedGroup, ...]:
        return self.sort()

    def sort(self, draws: Indices | None = None) -> tuple[SortedGroup, ...]:
        """Each group's rows in order of score and then of lottery draw."""
        traced = any(more is not None for more in (self.segments, self.clusters, self.group_probabilities))
        places = np.arange(len(self.scores)) if traced else None
        everyone = SortedGroup(self.scores, self.outcomes, self.weights, draws, places)
        return sort_groups(everyone, self.groups.codes, len(self.groups.labels))

    def by_segment(self, group: SortedGroup) -> list[SortedGroup]:
        """One of the sorted groups, split into a sorted part for each segment."""
        assert self.segments is not None
        codes = self.segments.codes[group.places]
        return list(map(group.take, rows_by_group(codes, len(self.segments.labels))))


def label_parts(label: Hashable) -> tuple[Hashable, ...]:
    """One part for each group column."""
    return label if isinstance(label, tuple) else (label,)


def group_name(label: Hashable) -> str:
    return " × ".join(map(str, label_parts(label)))


def shortened(names: tuple[str, ...]) -> tuple[str, ...]:
    """Groups' names that fit a legend. A bare code would read as a quantity in a sentence."""
    return abridged([f"Group {name}" if name.lstrip("-").isdigit() else name for name in names])


def abridged(names: Sequence[str], longest: int = LONGEST_NAME) -> tuple[str, ...]:
    """Both ends of a long name are kept, and a number if they are still alike."""
    half = longest // 2
    short = [name if len(name) <= longest else f"{name[:half]}…{name[1 - half :]}" for name in names]
    return tuple(name if short.count(name) == 1 else f"{name} ({n})" for n, name in enumerate(short, 1))


def fold(text: str) -> str:
    """The form in which headers and labels typed into files are compared."""
    return " ".join(unicodedata.normalize("NFC", text).split()).lower()
