"""Parquet files."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fairviz.tables import limits
from fairviz.tables.source import Source, open_bytes, reading_as

_CELLS_PER_BATCH = 500_000
_BYTES_PER_BATCH = 1 << 24
_ROWS_PROBED = 64


def open_parquet(content: Path | bytes, name: str, *, limited: bool) -> Source:
    with reading_as(name, "Parquet"), open_bytes(content) as stream:
        metadata = pq.read_metadata(stream)
    limits.check_limit(name, metadata.num_columns, limits.MAX_COLUMNS, "columns")
    row_groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
    if limited:
        size = sum(group.total_byte_size for group in row_groups)
        limits.check_size(name, rows=metadata.num_rows, unpacked_bytes=size)
    # pandas teaches Arrow its periods and intervals when it first converts one.
    pa.array(pd.array([], "period[D]"))

    def batches(notes: list[str]) -> Iterator[pa.Table]:
        with reading_as(name, "Parquet"), open_bytes(content) as stream:
            # Buffered reads keep memory flat even when the whole file is one row group.
            file = pq.ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
            done = 0
            for batch in file.iter_batches(_batch_rows(file, row_groups), use_threads=False):
                batch.validate(full=True)
                yield _with_range_index(pa.Table.from_batches([batch]), done, metadata.num_rows)
                done += len(batch)

    return Source(name, batches, metadata.num_rows)


def _batch_rows(file: pq.ParquetFile, row_groups: list[pq.RowGroupMetaData]) -> int:
    """A cell may be a long list or text, which the file may store once for many rows."""
    row_bytes = [1.0]
    for group in row_groups:
        values = sum(group.column(place).num_values for place in range(group.num_columns))
        row_bytes.append(max(group.total_byte_size, 8 * values) / max(group.num_rows, 1))
    if first := next(file.iter_batches(_ROWS_PROBED, use_threads=False), None):
        row_bytes.append(first.nbytes / len(first))
    by_cells = _CELLS_PER_BATCH // max(file.metadata.num_columns, 1)
    return max(min(by_cells, int(_BYTES_PER_BATCH / max(row_bytes))), 1)


def _with_range_index(cells: pa.Table, rows_before: int, n_rows: int) -> pa.Table:
    """pandas stores evenly spaced identifiers only as a note. As a column, every export keeps them."""
    described = cells.schema.pandas_metadata or {}
    match described.get("index_columns"):
        case [{"kind": "range", "name": label, "start": start, "stop": stop, "step": step}] if (
            label is not None or (start, step) != (0, 1)
        ) and len(range(start, stop, step)) == n_rows:
            name = "__index_level_0__" if label is None or label in cells.column_names else str(label)
        case _:
            return cells
    column = {"name": label, "field_name": name, "pandas_type": "int64", "numpy_type": "int64"}
    described |= {"index_columns": [name], "columns": [*described["columns"], column | {"metadata": None}]}
    identifiers = start + step * np.arange(rows_before, rows_before + len(cells))
    return cells.append_column(name, [identifiers]).replace_schema_metadata(
        cells.schema.metadata | {b"pandas": json.dumps(described)}
    )
