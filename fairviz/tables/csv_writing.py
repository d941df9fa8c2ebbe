"""Arrow tables as delimited UTF-8 text. Arrow's own writer would put every text cell in quotes."""

from collections.abc import Sequence
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from fairviz.tables.cells import as_text, decoded, holds_any, is_number_type
from fairviz.tables.numerals import Mark, is_numeral

_BYTES_AT_ONCE = 1 << 23


def write_csv(
    file: BinaryIO, cells: pa.Table, separator: str, mark: Mark, *, header: bool, guard_formulas: bool
) -> None:
    """``mark`` is for cells stored as numbers. ``guard_formulas`` is for files that spreadsheets open."""

    def write_rows(columns: list[pa.ChunkedArray]) -> None:
        fields = [_fields(column, separator, mark, guard_formulas) for column in columns]
        lines = pc.binary_join_element_wise(pc.binary_join_element_wise(*fields, separator), "", "\n")
        for chunk in lines.chunks:
            file.write(pc.binary_join(pa.ListArray.from_arrays([0, len(chunk)], chunk), "")[0].as_buffer())

    if header:
        write_rows([pa.chunked_array([[name]]) for name in cells.column_names])
    step = _BYTES_AT_ONCE * len(cells) // (cells.nbytes + 1) + 1
    for start in range(0, len(cells), step):
        write_rows(cells.slice(start, step).columns)


def guarded(texts: Sequence[str]) -> list[str]:
    """Each text, behind an apostrophe if a spreadsheet would run it as a formula."""
    return _guarded(pa.chunked_array([texts], pa.string())).to_pylist()


def count_guarded(cells: pa.Table) -> int:
    """How many cells and headers ``guard_formulas`` changes."""
    texts = [as_text(column) for column in cells.columns if not is_number_type(decoded(column).type)]
    found = map(_like_formulas, [pa.chunked_array([cells.column_names]), *texts])
    return sum(pc.sum(risky).as_py() for risky in found if risky is not None)


def _like_formulas(text: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """Which cells start like a formula and are no number. None if it is plain that there are none."""
    if not holds_any(text, "=+-@\t\r"):
        return None
    risky = pc.match_substring_regex(text, r"(?s)^(?:[\t\r]|[\s\p{Z}]*(?:[=@]|[-+].))")
    return pc.and_not(risky, is_numeral(pc.utf8_trim_whitespace(text))) if pc.any(risky).as_py() else None


def _guarded(text: pa.ChunkedArray) -> pa.ChunkedArray:
    risky = _like_formulas(text)
    return text if risky is None else pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text)


def _fields(column: pa.ChunkedArray, separator: str, mark: Mark, guard_formulas: bool) -> pa.ChunkedArray:
    text = as_text(column).fill_null("")
    if is_number_type(decoded(column).type):
        text = text if mark == "." else pc.replace_substring(text, ".", mark)
    elif guard_formulas:
        text = _guarded(text)
    special = f'"\r\n{separator}'
    if not holds_any(text, special):
        return text
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, f"[{special}]"), quoted, text)
