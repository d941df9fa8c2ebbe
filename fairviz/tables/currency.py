"""Whether a column holds money, by its marks or its cells' format."""

import re
from contextlib import suppress
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from fairviz.errors import InputError
from fairviz.tables.cells import stored_numbers, typed_text
from fairviz.tables.numerals import currency_of
from fairviz.tables.sheet_details import read_details
from fairviz.tables.table import Table


def column_currency(table: Table, name: str) -> str:
    """The currency's symbol or code, or an empty string."""
    marked = currency_of(typed_text(table.sample(2_000).column(name)))
    if marked or not table.origin:
        return marked
    row = max(pc.index(stored_numbers(table.column(name)).is_valid(), True).as_py(), 0)
    one_row = replace(table.origin, rows=table.origin.rows[row : row + 1])
    with suppress(InputError):  # the values were read, even if the styles cannot be
        details = read_details(replace(table, cells=table.cells[:0], origin=one_row), all_formats=True)
        code = details.formats.get(table.columns.index(table.find(name)), {0: ""})[0]
        # "_€" only pads, and "[$" opens a locale, which may name a currency.
        marked = currency_of(pa.array([re.sub(r"_.|\[\$", "", code)]))
    return marked
