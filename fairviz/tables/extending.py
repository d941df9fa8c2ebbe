"""A table with new columns on its right."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa
from numpy.typing import NDArray

from fairviz.errors import InputError
from fairviz.inputs.groups import fold
from fairviz.tables.cells import MIXED, as_text
from fairviz.tables.table import Table


def extended(table: Table, added: Mapping[str, NDArray[Any]]) -> Table:
    """NaN in a new column becomes null."""
    cells = table.cells
    for name, values in added.items():
        if fold(name) in map(fold, cells.column_names):
            raise InputError(f"{table.name} already has a column {name!r}. Rename or remove it first.")
        cells = cells.append_column(name, pa.array(values, from_pandas=True))
    return replace(table, cells=cells, file_marks=table.marks)


def parquet_cells(table: Table) -> pa.Table:
    """Parquet's readers need distinct names, and one type per column."""
    cells = table.cells
    if len(set(cells.column_names)) < cells.num_columns:
        cells = cells.rename_columns(table.columns)
    for place, field in enumerate(cells.schema):
        if field.type == MIXED:
            cells = cells.set_column(place, field.name, as_text(cells.column(place)))
    return cells
