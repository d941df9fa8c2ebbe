"""Arrow tables as delimited UTF-8 text. Arrow's own writer would put every text cell in quotes."""

from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from fairviz.tables.cells import as_text, decoded, holds_any, is_number_type
from fairviz.tables.numerals import Mark, is_numeral

_ROWS_AT_ONCE = 65_536


def write_csv(
    file: BinaryIO, cells: pa.Table, separator: str, mark: Mark, *, header: bool, guard_formulas: bool
) -> None:
    """``mark`` is for columns stored as numbers. ``guard_formulas`` is for files that spreadsheets open."""

    def write_rows(columns: list[pa.ChunkedArray]) -> None:
        fields = [_fields(column, separator, mark, guard_formulas) for column in columns]
        lines = pc.binary_join_element_wise(pc.binary_join_element_wise(*fields, separator), "", "\n")
        for chunk in lines.chunks:
            file.write(pc.binary_join(pa.ListArray.from_arrays([0, len(chunk)], chunk), "")[0].as_buffer())

    if header:
        write_rows([pa.chunked_array([[name]]) for name in cells.column_names])
    for start in range(0, len(cells), _ROWS_AT_ONCE):
        write_rows(cells.slice(start, _ROWS_AT_ONCE).columns)


def _fields(column: pa.ChunkedArray, separator: str, mark: Mark, guard_formulas: bool) -> pa.ChunkedArray:
    text = as_text(column).fill_null("")
    if is_number_type(decoded(column).type):
        text = text if mark == "." else pc.replace_substring(text, ".", mark)
    elif guard_formulas and holds_any(text, "=+-@\t\r"):
        risky = pc.match_substring_regex(text, r"(?s)^(?:[\t\r]|[\s\p{Z}]*(?:[=@]|[-+].))")
        if pc.any(risky).as_py():
            risky = pc.and_not(risky, is_numeral(pc.utf8_trim_whitespace(text)))
            text = pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text)
    special = f'"\r\n{separator}'
    if not holds_any(text, special):
        return text
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, f"[{special}]"), quoted, text)
