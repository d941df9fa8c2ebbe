"""Applying a rule to a file of any length, a batch at a time."""

import gzip
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, BinaryIO, cast

from fairviz.errors import InputError, count
from fairviz.system.progress import Progress, silent
from fairviz.system.storage import atomic_path
from fairviz.tables.applying import Applier
from fairviz.tables.export import Added, Format, TableWriter
from fairviz.tables.reading import read_batches
from fairviz.tables.table import Table

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_FORMATS: dict[str, Format] = {".parquet": "parquet", ".xlsx": "xlsx"}


def apply_to_file(
    applier: Applier, source: Path, destination: Path, progress: Progress = silent, **reading: Any
) -> tuple[str, ...]:
    """Copy ``source`` with the adjusted scores, in the format that ``destination`` names. Returns notes."""
    suffix, is_gzipped = _suffix(destination), destination.suffix.lower() == ".gz"
    if suffix not in ((*_TEXT_SUFFIXES, "") if is_gzipped else (*_TEXT_SUFFIXES, *_FORMATS)):
        raise InputError(
            f"Cannot write {destination}: the name of a table ends in {', '.join(_TEXT_SUFFIXES)} "
            f"(each perhaps with .gz), {' or '.join(_FORMATS)}."
        )
    notes: list[str] = []
    columns = applier.columns
    batches = read_batches(source, notes, wanted=columns.read, **reading)
    first = next(batches)

    def results() -> Iterator[tuple[Table, Added]]:
        for current, following in pairwise(chain([first], batches, [None])):
            batch, share = cast(tuple[Table, float], current)
            yield batch, {columns.result: applier(batch, is_last=following is None)}
            progress(share, f"{count(batch.rows_before + batch.n_rows)} done")

    separator = (first[0].separator or "").strip(" ") or ","
    if suffix == ".tsv":
        separator = "\t"
    elif (_suffix(source), suffix) == (".tsv", ".csv"):
        separator = ","
    with (
        atomic_path(destination) as partial,
        partial.open("wb") as file,
        # The empty name keeps the temporary file's name out of the gzip header.
        gzip.GzipFile("", "wb", 1, file, mtime=0) if is_gzipped else nullcontext(file) as packed,
    ):
        writer = TableWriter(cast(BinaryIO, packed), columns.score, separator, False, progress)
        writer.write(results(), _FORMATS.get(suffix, "csv"))
    return (*notes, *writer.notes)


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix
