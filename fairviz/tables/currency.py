"""Whether a column holds money, by its marks or its cells' format."""

import re
import warnings
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from fairviz.errors import InputError
from fairviz.tables.cells import stored_numbers, typed_text
from fairviz.tables.numerals import currency_of
from fairviz.tables.source import SheetOrigin, open_bytes, reading_as
from fairviz.tables.table import Table


def column_currency(table: Table, name: str) -> str:
    """The currency's symbol or code, or an empty string."""
    marked = currency_of(typed_text(table.sample(2_000).column(name)))
    if marked or not table.origin:
        return marked
    row = pc.index(stored_numbers(table.column(name)).is_valid(), True).as_py()
    code = _number_format(table.origin, max(row, 0), table.columns.index(table.find(name)))
    # "_€" only pads, and "[$" opens a locale, which may name a currency.
    return currency_of(pa.array([re.sub(r"_.|\[\$", "", code)]))


def _number_format(origin: SheetOrigin, row: int, place: int) -> str:
    """Empty unless the file is .xlsx."""
    import openpyxl  # slow to load

    with suppress(InputError), reading_as("", ""), open_bytes(origin.content) as stream:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            sheet = openpyxl.load_workbook(stream, read_only=True)[origin.sheet]
        return sheet.cell(origin.rows[row], origin.first_column + place).number_format or ""
    return ""
