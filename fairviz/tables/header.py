"""Finding a table's header row and naming its columns."""

from collections import Counter
from collections.abc import Sequence
from statistics import median_low

import pyarrow as pa

from fairviz.errors import InputError, count
from fairviz.inputs.groups import fold
from fairviz.tables.numerals import MISSING_MARKERS, is_numeral
from fairviz.tables.questions import how_to_set
from fairviz.tables.source import Reading

ROWS_SEARCHED = 200
TextRows = Sequence[Sequence[str]]


def row_naming(rows: TextRows, wanted: Sequence[str]) -> int | None:
    """The first row that has all the wanted columns' names."""
    names = set(map(fold, wanted))
    return next((at for at, row in enumerate(rows) if names and names <= set(map(fold, row))), None)


def locate_header(name: str, rows: TextRows, reading: Reading) -> tuple[int, list[str]]:
    """The header's place, or -1, and notes. If the user gave its row, ``rows`` start there."""
    texts = {at: [cell.strip() for cell in row] for at, row in enumerate(rows) if "".join(row).strip()}
    if reading.header and 0 not in texts:
        raise InputError(f"Row {reading.header:,} of {name} is empty, so it cannot be the header.")
    if not texts:
        raise InputError(f"{name} is empty.")
    if reading.header is not None:
        above = [f"Skipped {count(reading.header - 1, 'line')} above the header."] * (reading.header > 1)
        return (0 if reading.header else -1), above
    named = row_naming(rows, reading.wanted)
    header = _likely_header(name, texts) if named is None else named
    if titles := [next(filter(None, cells)) for at, cells in texts.items() if at < header]:
        return header, [f"Skipped {count(len(titles), 'line')} above the header, from {titles[0][:40]!r}."]
    return header, []


def _likely_header(name: str, texts: dict[int, list[str]]) -> int:
    """The fullest row of words above the point where the number columns start."""
    widths = {at: sum(map(bool, cells)) for at, cells in texts.items()}
    usual = median_low([width for width in widths.values() if width > 1] or list(widths.values()))
    wide = [at for at in texts if widths[at] > usual / 2]
    distinct = pa.array({cell for at in wide for cell in texts[at]}, pa.string())
    numerals = set(distinct.filter(is_numeral(distinct)).to_pylist())
    votes = Counter(
        p for at in wide[len(wide) // 2 :] for p, cell in enumerate(texts[at]) if cell in numerals
    )
    numeric = [place for place, rows in votes.items() if rows > len(wide) / 4]

    def is_data(at: int) -> bool:
        cells = [texts[at][place] for place in numeric if place < len(texts[at])]
        return any(cells) and all(cell in numerals or cell.lower() in MISSING_MARKERS for cell in cells)

    values = {(p, cell) for at in filter(is_data, wide[1:]) for p, cell in enumerate(texts[at]) if cell}

    def is_words(at: int) -> bool:
        return values.isdisjoint(enumerate(texts[at])) and numerals.isdisjoint(texts[at])

    def claim(at: int) -> tuple[bool, int, int]:
        """The first cell does not count, as it is blank over an index column."""
        return is_words(at), sum(map(bool, texts[at][1:])), at

    start = next((at for place, at in enumerate(wide) if all(map(is_data, wide[place : place + 2]))), 0)
    header = max((at for at in wide if at < start and not is_data(at)), key=claim, default=wide[0])
    if is_data(header) and not is_words(header):
        raise InputError(
            f"{name} seems to have no header: it starts with data ({', '.join(texts[header])[:40]!r}). "
            f"Give the header's row, or 0 for none, with {how_to_set('header')}."
        )
    return header


def numbered_headers(width: int) -> list[str]:
    return list(column_names([""] * width))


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
