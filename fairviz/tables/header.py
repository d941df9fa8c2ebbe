"""Finding a table's header row and naming its columns."""

from collections import Counter
from collections.abc import Sequence
from statistics import median_low

import pyarrow as pa

from fairviz.errors import InputError, count
from fairviz.tables.numerals import MISSING_MARKERS, is_numeral

ROWS_SEARCHED = 200


def find_header(name: str, rows: Sequence[Sequence[str]]) -> tuple[int, list[str]]:
    """The header's position among a file's first rows, and notes on what stands above it."""
    filled = {at: cells for at, row in enumerate(rows) if (cells := [c.strip() for c in row if c.strip()])}
    if not filled:
        raise InputError(f"{name} is empty.")
    widths = [len(cells) for cells in filled.values()]
    usual = median_low([width for width in widths if width > 1] or widths)
    wide = [at for at, cells in filled.items() if len(cells) > usual / 2]
    with_numbers = (at for at in wide if len(filled[at]) >= usual and _is_data(filled[at]))
    first_data = next(with_numbers, 0)
    # Export details and spanning headings can be wide too, but the header is the fullest row above
    # the data. Its first cell does not count, as it is blank over an index column. In a tie, a row with
    # an empty one below it is the title.
    header = max(
        (at for at in wide if at < first_data),
        key=lambda at: (sum(bool(cell.strip()) for cell in rows[at][1:]), at + 1 in filled),
        default=wide[0],
    )
    notes = []
    if titles := [cells for at, cells in filled.items() if at < header]:
        notes.append(f"Skipped {count(len(titles), 'line')} above the header, from {titles[0][0][:40]!r}.")
    if _has_number(filled[header]):
        notes.append("The row taken as the header holds numbers: check that the file has a header.")
    return header, notes


def _has_number(cells: Sequence[str]) -> bool:
    return any(is_numeral(pa.array(cells)).to_pylist())


def _is_data(cells: Sequence[str]) -> bool:
    return any(cell.lower() in MISSING_MARKERS for cell in cells) or _has_number(cells)


def column_names(headers: Sequence[str]) -> tuple[str, ...]:
    """Distinct, trimmed names. No copy of a repeated header keeps it, so none is picked by accident."""
    names = [" ".join(header.split()) for header in headers]
    uses = Counter(names)
    return tuple(
        f"column {place}" if not name else f"{name} (column {place})" if uses[name] > 1 else name
        for place, name in enumerate(names, 1)
    )


def repeated_header_notes(headers: Sequence[str]) -> list[str]:
    uses = Counter(" ".join(header.split()) for header in headers)
    return [
        f"{size} columns are called {name!r}, so each is named with its position."
        for name, size in uses.items()
        if name and size > 1
    ]


def empty_row_notes(empty_rows: int) -> list[str]:
    return [f"Skipped {count(empty_rows, 'empty row')}."] if empty_rows else []
