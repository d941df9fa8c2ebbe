"""Adding a column to a file of any length, a batch at a time."""

import gzip
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, cast

import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from fairviz.errors import InputError, count
from fairviz.system.progress import Progress, silent
from fairviz.system.storage import atomic_path
from fairviz.tables.csv_writing import write_csv
from fairviz.tables.excel_writing import check_excel_rows, write_excel
from fairviz.tables.extending import extended, parquet_cells
from fairviz.tables.marks import DecimalMarks
from fairviz.tables.numerals import Mark
from fairviz.tables.reading import data_batches, open_source
from fairviz.tables.table import Table

_SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".parquet", ".xlsx")


def append_column(
    source: Path,
    destination: Path,
    name: str,
    compute: Callable[[Table], NDArray[Any]],
    *,
    sheet: str | None = None,
    decimal: Mark | None = None,
    progress: Progress = silent,
) -> tuple[str, ...]:
    """Copy ``source`` with one more column, which ``compute`` gives for each batch. Returns notes.

    Each batch spells its group labels its own commonest way, so match them through ``groups.fold``.
    """
    suffix = destination.suffix.lower()
    if suffix not in _SUFFIXES:
        raise InputError(
            f"Cannot tell what format {destination} should have. End it in {', '.join(_SUFFIXES)}."
        )
    opened = open_source(source, None, sheet, limited=False)
    marks = DecimalMarks(lambda: opened.batches([]), opened.separator, decimal)
    notes: list[str] = []

    def results() -> Iterator[Table]:
        done = 0
        for cells in data_batches(opened, notes):
            batch = Table(opened.name, cells, file_marks=marks, rows_before=done)
            yield extended(batch, {name: compute(batch)})
            done += len(cells)
            progress(done / max(opened.expected_rows, done), f"{count(done)} done")
        progress(1.0, f"{count(done)} done")

    try:
        if destination.exists() and destination.samefile(source):
            raise InputError(f"Cannot write {destination}: it is the input file.")
        with atomic_path(destination) as partial, partial.open("wb") as file:
            if suffix == ".parquet":
                _write_parquet(file, results())
            elif suffix == ".xlsx":
                _write_excel(file, results())
            else:
                separator = _separator(source, opened.separator, destination)
                _write_text(file, results(), separator, gzipped=suffix == ".gz")
    except OSError as error:
        raise InputError(f"Cannot write {destination}: {error.strerror or error}.") from error
    return tuple(notes)


def _separator(source: Path, separator: str | None, destination: Path) -> str:
    """The source's separator, unless the file names ask for a conversion."""
    source_name, destination_name = (path.name.lower().removesuffix(".gz") for path in (source, destination))
    if destination_name.endswith(".tsv"):
        return "\t"
    if source_name.endswith(".tsv") and destination_name.endswith(".csv"):
        return ","
    return separator or ","


def _write_text(file: BinaryIO, batches: Iterator[Table], separator: str, *, gzipped: bool) -> None:
    first = next(batches)
    mark = first.marks.for_output()
    # The empty name keeps the temporary file's name out of the gzip header.
    with gzip.GzipFile("", "wb", 1, file, mtime=0) if gzipped else nullcontext(file) as packed:
        for batch in chain([first], batches):
            text = cast(BinaryIO, packed)
            write_csv(text, batch.cells, separator, mark, header=batch is first, guard_formulas=False)


def _write_parquet(file: BinaryIO, batches: Iterator[Table]) -> None:
    first = parquet_cells(next(batches))
    with pq.ParquetWriter(file, first.schema) as writer:
        for cells in chain([first], map(parquet_cells, batches)):
            writer.write_table(cells)


def _write_excel(file: BinaryIO, batches: Iterator[Table]) -> None:
    """A sheet is small enough to gather, which lets a whole column decide between text and numbers."""
    gathered = []
    for batch in batches:
        check_excel_rows(batch.rows_before + batch.n_rows)
        gathered.append(batch)
    write_excel(file, replace(gathered[0], cells=pa.concat_tables(batch.cells for batch in gathered)))
