"""What a workbook's cells hold besides their values, which only exports need."""

import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fairviz.tables.cells import MIXED, as_text, stored_numbers
from fairviz.tables.source import open_bytes, reading_as
from fairviz.tables.table import Table

_CODE_FORMAT = re.compile(r"00(?:0|\\?[- ]0)*")  # 00000, 00000-0000


@dataclass(frozen=True)
class SheetDetails:
    """By the place of the column, and then of the data row."""

    formats: dict[int, dict[int, str]] = field(default_factory=dict)
    unsaved: dict[int, dict[int, str]] = field(default_factory=dict)  # formulas that have no saved value

    @property
    def n_unsaved(self) -> int:
        return sum(map(len, self.unsaved.values()))

    def restore(self, table: Table, *, codes_as_text: bool) -> Table:
        """With formulas in place of their blanks and, if asked, codes padded as the sheet shows them."""
        cells = table.cells
        for place in {*self.unsaved, *(self.formats if codes_as_text else ())}:
            column, texts = cells.column(place), self.unsaved.get(place, {})
            if codes_as_text:
                texts = texts | _padded_codes(column, self.formats.get(place, {}))
            if texts:
                new = pa.array(list(map(texts.get, range(len(column)))), pa.string())
                numbers = pc.if_else(new.is_null(), stored_numbers(column), None)
                mixed = pc.make_struct(pc.coalesce(new, as_text(column)), numbers, field_names=MIXED.names)
                cells = cells.set_column(place, cells.column_names[place], mixed)
        return replace(table, cells=cells)


def read_details(table: Table, *, all_formats: bool) -> SheetDetails:
    """Reading them is slow, so without ``all_formats`` it is done only where it could change a value."""
    if not table.origin:
        return SheetDetails()
    formats: defaultdict[int, dict[int, str]] = defaultdict(dict)
    unsaved: defaultdict[int, dict[int, str]] = defaultdict(dict)
    with reading_as(table.name, "an Excel workbook"), open_bytes(table.origin.content) as stream:
        if not _worth_reading(table, stream, all_formats):
            return SheetDetails()
        valueless = set()
        for place, row, cell in _cells(table, stream, saved_values=True):
            if cell.number_format not in ("General", None):
                formats[place][row] = cell.number_format
            if cell.value is None and cell.number_format and cell.data_type != "str":  # "" is a saved value
                valueless.add((place, row))
        for place, row, cell in _cells(table, stream, saved_values=False) if valueless else ():
            if cell.data_type == "f" and (place, row) in valueless:
                unsaved[place][row] = str(getattr(cell.value, "text", cell.value))
    return SheetDetails(dict(formats), dict(unsaved))


def _worth_reading(table: Table, stream: pa.NativeFile, all_formats: bool) -> bool:
    if (
        not zipfile.is_zipfile(stream)
        or "xl/workbook.xml" not in (book := zipfile.ZipFile(stream)).namelist()
    ):
        return False  # .xls, .xlsb and .ods
    has_blanks = any(as_text(column).null_count for column in table.cells.columns)
    signs = {"xl/styles": b'formatCode="00'} | ({"xl/worksheets/": b"f>"} if has_blanks else {})
    return all_formats or any(
        sign in book.read(member)
        for start, sign in signs.items()
        for member in book.namelist()
        if member.startswith(start)
    )


def _cells(table: Table, stream: pa.NativeFile, *, saved_values: bool) -> Iterator[tuple[int, int, Any]]:
    import openpyxl  # slow to load

    origin = table.origin
    assert origin is not None
    data_rows = {number: row for row, number in enumerate(map(int, origin.rows))}
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions that no export needs
        sheet = openpyxl.load_workbook(stream, read_only=True, data_only=saved_values)[origin.sheet]
        last = origin.first_column + table.cells.num_columns - 1
        for number, cells in enumerate(sheet.iter_rows(1, max(data_rows), origin.first_column, last), 1):
            if number in data_rows:
                yield from ((place, data_rows[number], cell) for place, cell in enumerate(cells))


def _padded_codes(column: pa.ChunkedArray, formats: dict[int, str]) -> dict[int, str]:
    patterns = {
        code: code.replace("\\", "") for code in set(formats.values()) if _CODE_FORMAT.fullmatch(code)
    }
    if not patterns:
        return {}
    padded = {}
    for row, number in enumerate(stored_numbers(column).to_pylist()):
        pattern = patterns.get(formats.get(row, ""))
        if pattern and number is not None and number.is_integer() and 0 <= number < 10 ** pattern.count("0"):
            padded[row] = pattern.replace("0", "{}").format(*f"{int(number):0{pattern.count('0')}d}")
    return padded
