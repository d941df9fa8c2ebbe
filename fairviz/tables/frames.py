"""Tables that are in memory already."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import pyarrow as pa

from fairviz.errors import InputError
from fairviz.tables.table import Table


def table_of(frame: Any, name: str = "Your table") -> Table:
    """A pandas, polars or Arrow table in memory, or a mapping of columns. Labels stay exactly as they are."""
    if isinstance(frame, pd.DataFrame | Mapping):
        headers, columns = [str(header) for header, _ in frame.items()], [_array(c) for _, c in frame.items()]
    elif hasattr(frame, "__arrow_c_stream__") and hasattr(frame, "columns"):
        cells = pa.table(frame)
        headers, columns = cells.column_names, cells.columns
    else:
        raise InputError(f"The table must be a pandas, polars or Arrow table, not {type(frame).__name__}.")
    if len(set(map(len, columns))) > 1:
        raise InputError("The table's columns must all have the same length.")
    return Table(name, pa.table(list(map(_without_views, columns)), names=headers), exact_labels=True)


def _array(values: Any) -> pa.Array:
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, TypeError):  # values of several types
        return pa.array(pd.Series(values, dtype=object).map(str, na_action="ignore"), from_pandas=True)


def _without_views(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Few of Arrow's functions take the string views that polars hands over."""
    if pa.types.is_dictionary(column.type) and pa.types.is_string_view(column.type.value_type):
        return column.cast(pa.dictionary(pa.int32(), pa.string()))
    return column.cast(pa.string()) if pa.types.is_string_view(column.type) else column
