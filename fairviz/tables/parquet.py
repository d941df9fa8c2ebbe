"""Parquet files."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from fairviz.tables import limits
from fairviz.tables.source import Source, open_bytes, reading_as

_CELLS_PER_BATCH = 500_000


def open_parquet(content: Path | bytes, name: str, *, limited: bool) -> Source:
    with reading_as(name, "Parquet"), open_bytes(content) as stream:
        metadata = pq.read_metadata(stream)
    limits.check_limit(name, metadata.num_columns, limits.MAX_COLUMNS, "columns")
    if limited:
        size = sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups))
        limits.check_size(name, rows=metadata.num_rows, unpacked_bytes=size)

    def batches(notes: list[str]) -> Iterator[pa.Table]:
        with reading_as(name, "Parquet"), open_bytes(content) as stream:
            # Buffered reads keep memory flat even when the whole file is one row group.
            file = pq.ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
            for batch in file.iter_batches(
                _CELLS_PER_BATCH // max(metadata.num_columns, 1), use_threads=False
            ):
                batch.validate(full=True)
                yield pa.Table.from_batches([batch])

    return Source(name, batches, metadata.num_rows)
