"""Opening a user's file, by its contents rather than its suffix."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from fairviz.errors import InputError
from fairviz.system.progress import Progress, silent
from fairviz.tables import limits
from fairviz.tables.delimited import open_delimited
from fairviz.tables.header import repeated_header_notes
from fairviz.tables.marks import DecimalMarks
from fairviz.tables.parquet import open_parquet
from fairviz.tables.source import Content, Reading, Source, open_bytes, reading_as
from fairviz.tables.table import Table
from fairviz.tables.workbook import load_workbook, open_workbook

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(
    source: Content, name: str | None = None, progress: Progress = silent, **reading: Any
) -> Table:
    """Read a whole CSV, TSV (both perhaps gzipped), Excel or Parquet file. ``Reading`` has the keywords."""
    opened = _open(source, name, given := Reading(**reading), limited=True)
    notes: list[str] = []
    batches, rows, size = [], 0, 0
    for batch in _data_batches(opened, notes):
        rows, size = rows + len(batch), size + batch.get_total_buffer_size()
        limits.check_size(opened.name, rows=rows, unpacked_bytes=size)
        batches.append(batch)
        progress(min(rows / max(opened.expected_rows, 1), 1), "Reading the file")
    cells = pa.concat_tables(batches)
    marks = DecimalMarks(partial(iter, [cells]), opened.separator, given.decimal)
    return Table(opened.name, cells, tuple(notes), marks, origin=opened.origin)


def read_batches(
    source: Content, notes: list[str], name: str | None = None, **reading: Any
) -> Iterator[tuple[Table, float]]:
    """A file of any length, a table at a time, with the share of rows read. Adds to ``notes``."""
    opened = _open(source, name, given := Reading(**reading), limited=False)
    marks, done = DecimalMarks(lambda: opened.batches([]), opened.separator, given.decimal), 0
    for cells in _data_batches(opened, notes):
        table = Table(opened.name, cells, (), marks, done, opened.origin)
        done += len(cells)
        yield table, done / max(opened.expected_rows, done)


def sheet_names(content: Content) -> tuple[str, ...]:
    """For choosing another sheet when one cannot be read. Empty unless the file is a workbook."""
    with suppress(InputError), reading_as("", ""), open_bytes(content) as stream:
        if stream.read(4) in _WORKBOOK_SIGNATURES:
            return tuple(load_workbook(stream)[1])
    return ()


def _open(content: Content, name: str | None, reading: Reading, *, limited: bool) -> Source:
    """``limited`` applies the limits for a table that will be held in memory."""
    name = name or (content.name if isinstance(content, Path) else "The file")
    if isinstance(content, bytes):
        limits.check_limit(name, len(content), limits.MAX_UPLOAD_BYTES, "bytes")
    elif isinstance(content, Path):
        check_readable(content)
    if reading.header is not None and not 0 <= reading.header <= limits.MAX_ROWS:
        raise InputError(f"The header's row counts from 1, or is 0 for none, not {reading.header}.")
    with reading_as(name, "a file"), open_bytes(content) as stream:
        signature = stream.read(4)
    if signature in _WORKBOOK_SIGNATURES:
        return open_workbook(content, name, reading)
    if reading.sheet is not None:
        raise InputError(f"{name} is not a workbook, so it has no sheet {reading.sheet!r}.")
    if signature == b"PAR1" and not callable(content):
        return open_parquet(content, name, limited=limited)
    return open_delimited(content, name, reading, gzipped=signature.startswith(b"\x1f\x8b"), limited=limited)


def _data_batches(source: Source, notes: list[str]) -> Iterator[pa.Table]:
    """The source's batches, of which there must be at least one."""
    batch = None
    for batch in source.batches(notes):
        yield batch
    if batch is None:
        raise InputError(f"{source.name} has no rows of data.")
    notes += repeated_header_notes(batch.column_names)


def check_readable(path: Path) -> None:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is {'a folder' if path.is_dir() else 'a pipe or device'}, not a file.")
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
