"""The groups that a rule knows, and how new rows' labels are matched to them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fairviz.errors import InputError, count
from fairviz.inputs.groups import Groups, Members, fold, group_name, label_parts


@dataclass(frozen=True)
class GroupIndex:
    labels: tuple[Hashable, ...]
    members: Members  # several where a group is pooled
    columns: tuple[str, ...] = ()  # the names of the columns behind the labels, where there were any
    # Labels typed into a file match whatever their case or spacing, and 1 matches "1".
    loose: bool = False

    @classmethod
    def of(cls, groups: Groups, members: Members | None = None, loose: bool = False) -> "GroupIndex":
        return cls(
            groups.labels, members or tuple((label,) for label in groups.labels), groups.columns, loose
        )

    def take(self, codes: Sequence[int]) -> "GroupIndex":
        return replace(
            self, labels=tuple(self.labels[k] for k in codes), members=tuple(self.members[k] for k in codes)
        )

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(map(group_name, self.labels))

    @property
    def group_columns(self) -> tuple[str, ...]:
        """As in the file, or else the names that exports use."""
        if self.columns:
            return self.columns
        return ("group",) if self._width == 1 else tuple(f"group_{n + 1}" for n in range(self._width))

    @property
    def _width(self) -> int:
        return len(label_parts(self.members[0][0]))

    def check_columns(self, columns: Sequence[str]) -> None:
        if len(columns) != self._width:
            raise InputError(
                f"The rule was fitted on {count(self._width, 'group column')}, not {len(columns)}."
            )

    def ordered(self, columns: Sequence[str]) -> tuple[str, ...]:
        """The given columns in this index's order: by name where they share one, and the rest as given."""
        self.check_columns(columns)
        rest = list(columns)
        named: dict[int, str] = {}
        for spelt in (str, fold):
            for place, name in enumerate(self.columns):
                same = [column for column in rest if spelt(column) == spelt(name)]
                if same and place not in named:
                    named[place] = rest.pop(rest.index(same[0]))
        return tuple(named[place] if place in named else rest.pop(0) for place in range(len(columns)))

    def for_file(self, groups: Sequence[str]) -> "GroupIndex":
        """This group_index as it matches a file's labels, wherever it was fitted."""
        self.check_columns(groups)
        seen: dict[Hashable, Hashable] = {}
        for label in (label for members in self.members for label in members):
            if (other := seen.setdefault(_folded(label), label)) is not label:
                raise InputError(
                    f"The rule has the groups {other!r} and {label!r}, which a file cannot tell apart. "
                    "Apply it with the library, or fit it with other labels."
                )
        return replace(self, columns=self.columns or tuple(groups), loose=True)

    def lookup(self, groups: Groups) -> NDArray[np.signedinteger]:
        """Each row's place in this group_index, or -1 where its label is missing or unknown."""
        known = [(label, place) for place, members in enumerate(self.members) for label in members]
        exact = {plain_label(label): place for label, place in known}
        folded = {_folded(label): place for label, place in known} if self.loose else {}
        labels = groups.labels
        if len(groups.columns) == self._width > 1:
            order = [groups.columns.index(column) for column in self.ordered(groups.columns)]
            labels = tuple(tuple(label_parts(label)[part] for part in order) for label in labels)
        places = [exact.get(plain_label(label), folded.get(_folded(label), -1)) for label in labels]
        return np.array([*places, -1], np.min_scalar_type(-len(self.labels) - 1)).take(groups.codes)

    def match(self, groups: Groups, argument: str = "sensitive_features") -> NDArray[np.signedinteger]:
        """As ``lookup``, where every row must belong."""
        codes = self.lookup(groups)
        if codes.min(initial=0) < 0:
            unseen = [repr(groups.labels[code]) for code in np.unique(groups.codes[codes < 0])]
            noun = "segment" if argument == "control_features" else "group"
            raise InputError(
                f"{argument} has a {noun} unseen at fit in {count(int((codes < 0).sum()))}: "
                f"{_some(unseen)}. The rule knows {_some([repr(label) for label in self.labels])}."
            )
        return codes


def plain_label(label: Hashable) -> Hashable:
    """The label as JSON can hold it: dates and other such types stand as their text."""
    if isinstance(label, tuple):
        return tuple(map(plain_label, label))
    if isinstance(label, np.generic):
        label = label.item()
    finite = isinstance(label, float) and np.isfinite(label)
    return label if finite or isinstance(label, str | int) else str(label)


def _folded(label: Hashable) -> Hashable:
    if isinstance(label, tuple):
        return tuple(map(_folded, label))
    return fold(str(int(label) if isinstance(label, float) and label.is_integer() else label))


def _some(names: list[str]) -> str:
    return ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")
