"""A table whose cells are already spelt, and can follow the slider."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd


class Entry(NamedTuple):
    value: str
    before: str = ""  # does not follow the slider

    def __str__(self) -> str:
        return f"{self.before} → {self.value}" if self.before else self.value


@dataclass(frozen=True)
class TextTable:
    title: str
    corner: str  # the heading over the rows' names
    names: Sequence[str]
    columns: dict[str, list[Entry]]
    caption: str

    def frame(self) -> pd.DataFrame:
        cells = {heading: list(map(str, column)) for heading, column in self.columns.items()}
        return pd.DataFrame({self.corner: self.names, **cells})
