"""Tables as Excel workbooks."""

import datetime
import io
import math
import re
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from fairviz.errors import InputError
from fairviz.system.progress import Progress, silent
from fairviz.tables import limits
from fairviz.tables.cells import MIXED, as_text, decoded, is_number_type
from fairviz.tables.sheet_details import SheetDetails
from fairviz.tables.table import Table

_EXCEL_DIGITS = 15
_PLAIN_NUMBER = r"^-?\d+(?:[.,]\d+(?:[eE][-+]?\d+)?|[eE][-+]\d+)?$"  # 12E3 is more likely a code
_IDENTIFIER = rf"^-?(?:0\d|\d{{{_EXCEL_DIGITS + 1}}})"
_PADDED_DECIMALS = re.compile(r"[.,](\d*0)$")
_DATE_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
_CELLS_AT_ONCE = 50_000


class _ExactFloat(float):
    """XlsxWriter formats 16 digits, and a float can need 17."""

    def __format__(self, spec: str) -> str:
        return repr(self).removesuffix(".0")


def check_excel_rows(rows: int) -> None:
    if rows > limits.EXCEL_ROWS:
        raise InputError(f"An Excel sheet holds at most {limits.EXCEL_ROWS:,} rows. Choose CSV or Parquet.")


def check_fits_excel(table: Table) -> None:
    check_excel_rows(table.n_rows)
    for name, column in zip(table.columns, table.cells.columns, strict=True):
        if not is_number_type(column.type):
            too_long = pc.greater(pc.utf8_length(as_text(column)), limits.EXCEL_CELL_CHARACTERS)
            if (row := pc.index(too_long, True).as_py()) >= 0:
                raise InputError(
                    f"Column {name!r}, data row {row + 1:,}: an Excel cell holds at most "
                    f"{limits.EXCEL_CELL_CHARACTERS:,} characters. Choose CSV or Parquet."
                )


def excel_bytes(
    table: Table, details: SheetDetails, amounts: Collection[str] = (), progress: Progress = silent
) -> bytes:
    """``amounts`` are columns known to hold quantities. Text never becomes a formula or a link."""
    check_fits_excel(table)
    columns = [_sheet_column(table, name, name in amounts) for name in table.columns]
    file, step = io.BytesIO(), _CELLS_AT_ONCE // len(columns) + 1
    with _workbook(file) as (book, sheet):
        style = cache(lambda code: code and book.add_format({"num_format": code}))

        def write(row: int, place: int, value: Any, code: str | None) -> None:
            if isinstance(value, dict):  # a MIXED cell
                text, number = value.values()
                value = text if number is None else number
                if number is not None and (padded := _PADDED_DECIMALS.search(text)):
                    code = "0." + "0" * len(padded[1])
            if value is None or value == "" or value != value:
                return
            if isinstance(value, bool):
                sheet.write_boolean(row, place, value)
            elif _fits_a_number_cell(value):
                sheet.write_number(row, place, _ExactFloat(value), style(code))
            elif type(value) in _DATE_FORMATS and _fits_a_date_cell(value):
                sheet.write_datetime(row, place, value, style(code or _DATE_FORMATS[type(value)]))
            elif (text := str(value)).startswith("<r>") and text.endswith("</r>"):
                sheet.write_rich_string(row, place, text[:1], text[1:2], text[2:])  # or it is taken for XML
            else:
                sheet.write_string(row, place, text)

        for place, header in enumerate(table.cells.column_names):
            write(0, place, header, None)
        formats = [details.formats.get(place, {}) for place in range(len(columns))]
        for start in range(0, table.n_rows, step):
            progress(start / table.n_rows, "Writing the workbook")
            values = [column.slice(start, step).to_pylist() for column in columns]
            for row, cells in enumerate(zip(*values, strict=True), start):
                for place, value in enumerate(cells):
                    write(row + 1, place, value, formats[place].get(row))
    return file.getvalue()


@contextmanager
def _workbook(file: io.BytesIO) -> Iterator[tuple[xlsxwriter.Workbook, Any]]:
    """XlsxWriter keeps the rows in temporary files, and would leave them behind after a failure."""
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            book = xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True, "tmpdir": folder})
            sheet = book.add_worksheet()
            try:
                yield book, sheet
                book.close()
            finally:
                with suppress(OSError):
                    sheet.row_data_fh.close()
    except (OSError, FileCreateError) as error:
        cause = getattr(error.__context__ or error, "strerror", error)
        raise InputError(f"Cannot put the workbook together in the temporary folder: {cause}.") from None


def _sheet_column(table: Table, name: str, is_amount: bool) -> pa.ChunkedArray:
    """A text file's plain numbers become numbers, unless their column may hold identifiers or codes."""
    column = decoded(table.column(name))
    kind = column.type
    if pa.types.is_timestamp(kind):
        with suppress(pa.ArrowInvalid):  # finer than Excel's milliseconds, and so kept as text
            return column.cast(pa.timestamp("ms", kind.tz))
    elif kind == MIXED or is_number_type(kind) or pa.types.is_boolean(kind) or pa.types.is_temporal(kind):
        return column
    text = as_text(column)
    trimmed = pc.utf8_trim_whitespace(text)
    if table.separator and not _any_match(trimmed, _IDENTIFIER):
        plain = pc.match_substring_regex(trimmed, _PLAIN_NUMBER)
        with suppress(InputError):  # other text, or an ambiguous mark: the column stays as it was written
            numbers = pc.if_else(plain, pa.array(table.numbers(name)), None)
            if is_amount or not _may_be_codes(trimmed.filter(plain), numbers):
                return pc.make_struct(text, numbers, field_names=MIXED.names)
    return text


def _may_be_codes(numerals: pa.ChunkedArray, numbers: pa.ChunkedArray) -> bool:
    """Whether a last zero seems to mean something, as in the diagnoses 250.10 and 250.1."""
    if pc.count_distinct(numerals) != pc.count_distinct(numbers):
        return True
    decimals = pc.struct_field(pc.extract_regex(numerals, r"[.,](?P<digits>\d+)$"), "digits")
    return _any_match(decimals, r"\d0$") and pc.count_distinct(pc.utf8_length(decimals)).as_py() > 1


def _any_match(text: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, pattern)).as_py())


def _fits_a_number_cell(value: object) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int | Decimal) and len(Decimal(value).as_tuple().digits) <= _EXCEL_DIGITS


def _fits_a_date_cell(value: object) -> bool:
    return getattr(value, "tzinfo", None) is None and getattr(value, "year", 1900) >= 1900
