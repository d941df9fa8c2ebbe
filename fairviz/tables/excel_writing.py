"""Tables as Excel workbooks."""

import datetime
import math
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter

from fairviz.errors import InputError
from fairviz.tables import limits
from fairviz.tables.cells import MIXED, as_text, decoded, is_number_type
from fairviz.tables.table import Table

_EXCEL_DIGITS = 15
_PLAIN_NUMBER = r"^\s*-?\d+(?:[.,]\d+(?:[eE][-+]?\d+)?|[eE][-+]\d+)?\s*$"  # 12E3 is more likely a code
_IDENTIFIER = rf"^\s*-?(?:0\d|\d{{{_EXCEL_DIGITS + 1}}})"
_DATE_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
_ROWS_AT_ONCE = 10_000


class _ExactFloat(float):
    """XlsxWriter formats 16 digits, and a float can need 17."""

    def __format__(self, spec: str) -> str:
        return repr(self).removesuffix(".0")


def check_excel_rows(rows: int) -> None:
    if rows > limits.EXCEL_ROWS:
        raise InputError(f"An Excel sheet holds at most {limits.EXCEL_ROWS:,} rows. Choose CSV or Parquet.")


def write_excel(file: BinaryIO, table: Table) -> None:
    """Text is only ever written as a string, so it cannot become a formula or a link."""
    check_excel_rows(table.n_rows)
    table = replace(table, file_marks=table.marks.copy())
    columns = [_sheet_column(table, name) for name in table.columns]
    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        sheet = book.add_worksheet()
        formats = {kind: book.add_format({"num_format": code}) for kind, code in _DATE_FORMATS.items()}

        def write(row: int, place: int, value: Any) -> None:
            if isinstance(value, dict):  # a MIXED cell
                value = value["text"] if value["number"] is None else value["number"]
            if value is None or value == "" or value != value:
                return
            if isinstance(value, bool):
                sheet.write_boolean(row, place, value)
            elif _fits_a_number_cell(value):
                sheet.write_number(row, place, _ExactFloat(value))
            elif type(value) in formats and _fits_a_date_cell(value):
                sheet.write_datetime(row, place, value, formats[type(value)])
            elif len(text := str(value)) > limits.EXCEL_CELL_CHARACTERS:
                raise InputError(
                    f"Column {table.columns[place]!r}, data row {row:,}: an Excel cell holds at most "
                    f"{limits.EXCEL_CELL_CHARACTERS:,} characters. Choose CSV or Parquet."
                )
            elif text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for raw XML
                sheet.write_rich_string(row, place, text[:1], text[1:2], text[2:])
            else:
                sheet.write_string(row, place, text)

        for place, header in enumerate(table.cells.column_names):
            write(0, place, header)
        for start in range(0, table.n_rows, _ROWS_AT_ONCE):
            values = [column.slice(start, _ROWS_AT_ONCE).to_pylist() for column in columns]
            for row, cells in enumerate(zip(*values, strict=True), start + 1):
                for place, value in enumerate(cells):
                    write(row, place, value)


def _sheet_column(table: Table, name: str) -> pa.ChunkedArray:
    """A text file's plain numbers become numbers, unless their column holds identifiers."""
    column = decoded(table.column(name))
    kind = column.type
    if pa.types.is_timestamp(kind):
        return column.cast(pa.timestamp("us", kind.tz), safe=False)
    if kind == MIXED or is_number_type(kind) or pa.types.is_boolean(kind) or pa.types.is_temporal(kind):
        return column
    text = as_text(column)
    if table.marks.separator and not pc.any(pc.match_substring_regex(text, _IDENTIFIER)).as_py():
        plain = pc.match_substring_regex(text, _PLAIN_NUMBER)
        with suppress(InputError):  # other text, or an ambiguous mark: the column stays as it was written
            numbers = pc.if_else(plain, pa.array(table.numbers(name)), None)
            return pc.make_struct(text, numbers, field_names=["text", "number"])
    return text


def _fits_a_number_cell(value: object) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int | Decimal) and len(Decimal(value).as_tuple().digits) <= _EXCEL_DIGITS


def _fits_a_date_cell(value: object) -> bool:
    return getattr(value, "tzinfo", None) is None and getattr(value, "year", 1900) >= 1900
