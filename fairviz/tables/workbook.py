"""Excel and OpenDocument workbooks."""

import datetime
import re
import zipfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from fairviz.errors import InputError
from fairviz.inputs.groups import fold
from fairviz.tables import limits
from fairviz.tables.cells import MIXED
from fairviz.tables.header import ROWS_SEARCHED, empty_row_notes, find_header
from fairviz.tables.source import Source, open_bytes, reading_as

_WHOLE_FLOATS_END = 2**53


def open_workbook(content: Path | bytes, name: str, sheet: str | None) -> Source:
    with reading_as(name, "an Excel workbook"), open_bytes(content) as stream:
        if zipfile.is_zipfile(stream):
            _check_unpacked_size(zipfile.ZipFile(stream), name)
        stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
        worksheets = [entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
        worksheets.sort(key=lambda entry: entry.visible != SheetVisibleEnum.Visible)
        sheets = tuple(entry.name for entry in worksheets)
        wanted = [title for title in sheets if sheet is None or fold(title) == fold(sheet)]
        if not wanted:
            raise InputError(f"{name} has no sheet {sheet!r}. Its sheets are {', '.join(map(repr, sheets))}.")
        load = partial(book.get_sheet_by_name, load_merged_cells=False)
        # A cover sheet, with a title or a few lines of text, is no table.
        filled = (page for page in map(load, wanted) if min(page.height, page.width) > 1)
        page = next(filled, None) or load(wanted[0])
        limits.check_limit(name, page.width, limits.MAX_COLUMNS, "columns")
        rows = page.to_python(preserve_errors=True)

    at, opening_notes = find_header(name, [list(map(_text, row)) for row in rows[:ROWS_SEARCHED]])
    data = [row for row in rows[at + 1 :] if not all(map(_is_blank, row))]
    opening_notes += empty_row_notes(len(rows) - at - 1 - len(data))
    if sheet is None and (others := [repr(title) for title in sheets if title != page.name]):
        opening_notes.insert(0, f"Read the sheet {page.name!r}, and not {', '.join(others)}.")
    headers = list(map(_text, rows[at]))
    tables = [pa.table(list(map(_column, zip(*data, strict=True))), names=headers)] if data else []

    def batches(notes: list[str]) -> Iterator[pa.Table]:
        notes += opening_notes
        yield from tables

    return Source(name, batches, len(data), sheets=sheets)


def _check_unpacked_size(archive: zipfile.ZipFile, name: str) -> None:
    limits.check_size(name, unpacked_bytes=sum(member.file_size for member in archive.infolist()))
    for member in archive.namelist():
        if member.startswith("xl/worksheets/"):
            with archive.open(member) as xml:
                corner = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', xml.read(4096))
            if corner:
                width = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
                unit = "cells on a sheet, counting the empty ones up to its last cell"
                limits.check_limit(name, width * int(corner[2]), limits.MAX_SHEET_CELLS, unit)


def _column(values: Sequence[Any]) -> pa.Array:
    """The narrowest Arrow type that keeps every value."""
    values = [None if value == "" else value for value in values]
    kinds = set(map(type, values)) - {type(None)}
    if kinds and kinds <= {int, float}:
        whole = all(value is None or _is_whole(value) for value in values)
        return pa.array(values, pa.float64()).cast(pa.int64() if whole else pa.float64())
    if kinds == {datetime.date, datetime.datetime}:  # midnight comes back as a date
        midnight = datetime.time()
        return pa.array(
            [datetime.datetime.combine(v, midnight) if type(v) is datetime.date else v for v in values]
        )
    if len(kinds) == 1 and CellError not in kinds:
        return pa.array(values)
    text = pa.array([None if value is None else _text(value) for value in values], pa.string())
    if not kinds & {int, float}:
        return text
    numbers = pa.array([value if type(value) in (int, float) else None for value in values], pa.float64())
    return pa.StructArray.from_arrays([text, numbers], fields=list(MIXED))


def _is_whole(number: float) -> bool:
    return abs(number) < _WHOLE_FLOATS_END and number % 1 == 0


def _is_blank(value: object) -> bool:
    return isinstance(value, str) and not value.strip()


def _text(value: object) -> str:
    if isinstance(value, CellError):
        return value.value
    return str(int(value) if isinstance(value, float) and _is_whole(value) else value)
