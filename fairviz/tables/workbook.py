"""Excel and OpenDocument workbooks."""

import datetime
import re
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from fairviz.errors import InputError
from fairviz.inputs.groups import fold
from fairviz.tables import limits
from fairviz.tables.cells import MIXED
from fairviz.tables.header import ROWS_SEARCHED, empty_row_notes, locate_header, numbered_headers, row_naming
from fairviz.tables.source import Content, Reading, SheetOrigin, Source, open_bytes, reading_as

_WHOLE_FLOATS_END = 2**53
_COVER_SHEET_ROWS = 20  # too few to hold two groups
_LARGEST_XML_SEARCHED = 2**29


def open_workbook(content: Content, name: str, reading: Reading) -> Source:
    with reading_as(name, "an Excel workbook"), open_bytes(content) as stream:
        if zipfile.is_zipfile(stream):
            _check_unpacked_size(zipfile.ZipFile(stream), name)
        book, sheets = load_workbook(stream)
        titles = [title for title, is_visible in sheets.items() if is_visible] or list(sheets)
        if reading.sheet is not None:
            titles = [title for title in sheets if fold(title) == fold(reading.sheet)]
        if not titles:
            listed = ", ".join(map(repr, sheets))
            raise InputError(f"{name} has no sheet {reading.sheet!r}. Its sheets are {listed}.")
        page = _likely_page(book, titles, reading.wanted)
        limits.check_limit(name, page.width, limits.MAX_COLUMNS, "columns")
        top, left = page.start or (0, 0)
        skipped = reading.header - 1 if reading.header else top
        rows = ([[""]] * top + page.to_python(preserve_errors=True))[skipped:]

    at, opening_notes = locate_header(name, _head(rows), reading)
    filled = [place for place in range(at + 1, len(rows)) if not all(map(_is_blank, rows[place]))]
    opening_notes += empty_row_notes(len(rows) - at - 1 - len(filled))
    others = [title for title in sheets if title != page.name]
    if reading.sheet is None and others:
        opening_notes.insert(0, f"Read the sheet {page.name!r}, and not {', '.join(map(repr, others))}.")
    headers = numbered_headers(page.width) if reading.header == 0 else list(map(_text, rows[at]))
    columns = list(map(_column, zip(*(rows[place] for place in filled), strict=True)))

    def batches(notes: list[str]) -> Iterator[pa.Table]:
        notes += opening_notes
        yield from [pa.table(columns, names=headers)] if filled else []

    origin = SheetOrigin(content, page.name, others, [skipped + place + 1 for place in filled], left + 1)
    return Source(name, batches, len(filled), origin=origin)


def load_workbook(stream: pa.NativeFile) -> tuple[CalamineWorkbook, dict[str, bool]]:
    """The workbook, and whether each of its worksheets is visible."""
    stream.seek(0)
    book = CalamineWorkbook.from_filelike(stream)
    worksheets = (entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet)
    return book, {entry.name: entry.visible == SheetVisibleEnum.Visible for entry in worksheets}


def _likely_page(book: CalamineWorkbook, titles: list[str], wanted: Sequence[str]) -> CalamineSheet:
    """The first sheet with the wanted columns, or else the first that is more than a cover."""
    pages = []
    for title in titles:
        pages.append(page := book.get_sheet_by_name(title, load_merged_cells=False))
        if row_naming(_head(page.to_python(nrows=ROWS_SEARCHED)), wanted) is not None:
            return page
        if not wanted and page.width > 1 and page.height > _COVER_SHEET_ROWS:
            break
    return max(pages, key=lambda one: (one.width > 1 < one.height, one.height > _COVER_SHEET_ROWS))


def _head(rows: Sequence[Sequence[Any]]) -> list[list[str]]:
    return [list(map(_text, row)) for row in rows[:ROWS_SEARCHED]]


def _check_unpacked_size(archive: zipfile.ZipFile, name: str) -> None:
    limits.check_size(name, unpacked_bytes=sum(member.file_size for member in archive.infolist()))
    for member in archive.infolist():
        if member.filename.startswith("xl/worksheets/"):
            with archive.open(member) as xml:
                cells = _area(re.finditer(rb'dimension ref="\w+:([A-Z]+)(\d+)"', xml.read(4096)))
            # The stated size counts blank cells that have only a format, which are never loaded.
            if cells > limits.MAX_SHEET_CELLS and member.file_size < _LARGEST_XML_SEARCHED:
                cells = _area(re.finditer(rb'c r="([A-Z]+)(\d+)"[^>/]*><(?!/)', archive.read(member)))
            unit = "cells on a sheet, counting the empty ones up to its last value"
            limits.check_limit(name, cells, limits.MAX_SHEET_CELLS, unit)


def _area(references: Iterator[re.Match[bytes]]) -> int:
    last_rows = {found[1]: int(found[2]) for found in references}  # cells come row by row
    widths = (sum((letter - 64) * 26**place for place, letter in enumerate(name[::-1])) for name in last_rows)
    return max(widths, default=0) * max(last_rows.values(), default=0)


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
