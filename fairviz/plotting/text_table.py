"""A table whose cells are already spelt, and can follow the slider."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from fairviz.plotting.formats import from_to


class TextTable(NamedTuple):
    title: str
    corner: str  # the heading over the rows' names
    names: Sequence[str]
    columns: Mapping[str, Sequence[str]]
    before: Mapping[str, Sequence[str]]  # for some of the columns. These do not follow the slider.
    caption: str

    def frame(self) -> pd.DataFrame:
        changes = {name: list(map(from_to, own, self.columns[name])) for name, own in self.before.items()}
        return pd.DataFrame({self.corner: self.names, **self.columns, **changes})
