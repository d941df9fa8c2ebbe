"""CSV and its relatives, plain or gzipped."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import TextIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fairviz.errors import InputError, count
from fairviz.tables import limits
from fairviz.tables.cells import holds_any
from fairviz.tables.header import ROWS_SEARCHED, empty_row_notes, locate_header, numbered_headers
from fairviz.tables.questions import how_to_set
from fairviz.tables.source import Content, Reading, Source, reading_as
from fairviz.tables.text_file import BLOCK_SIZE, TextFile, not_a_table, survey_text

_SEPARATORS = "\t;|,"  # ties go to the earlier, since commas also occur inside numbers
_HEAD_SIZE = 1 << 19
_MOST_BLOCKS = 4
_PIECES = 8  # of a block. Python decodes text several times faster in pieces that fit the cache.


def open_delimited(content: Content, name: str, reading: Reading, *, gzipped: bool, limited: bool) -> Source:
    with reading_as(name, "a gzip file" if gzipped else "text"):
        skim = bool(reading.needs) and not gzipped  # only unpacking tells a gzip's size
        file = survey_text(content, name, gzipped=gzipped, limited=limited or bool(reading.needs), skim=skim)
        with file.open() as text:
            skipped = sum(1 for _ in islice(text, max((reading.header or 0) - 1, 0)))
            head = text.read(_HEAD_SIZE)
    # The separator that splits the most rows alike, and then into the most cells. R quotes its words.
    candidates = _SEPARATORS + " " * bool(re.match('"[^"]*" "', head))
    separator = max(candidates, key=lambda candidate: _usual_width(_head_rows(head, candidate)[0])[::-1])
    rows, line_ends = _head_rows(head, separator)
    is_markup = head.lstrip().startswith(('{"', "[{", "{\n", "[\n", "<?xml", "<!", "%PDF"))
    if is_markup or (head.strip() and max(map(len, rows), default=0) < 2):
        raise not_a_table(name)
    # R's write.table gives its quoted row names no header, and ends no row with a separator.
    starts_like_r = re.match(f'".*"\r?\n"[^"]*"[{separator}]', head)
    if starts_like_r and rows[1:] and len(rows[1]) == len(rows[0]) + 1 and rows[1][-1].strip():
        rows[0].insert(0, "")
    at, notes = locate_header(name, rows, reading)
    if not file.encoding.lower().startswith(("ascii", "utf")):
        notes.append("The file is not Unicode, and was read as Windows-1252 (Western European).")
    # Some programs end only the header, or only the rows, with a separator.
    width, _ = _usual_width(rows[at + 1 :])
    headers = numbered_headers(width) if at < 0 else rows[at]
    if not "".join(headers[width:]).strip():
        headers = headers[:width]
    width = max(width, len(headers))
    limits.check_limit(name, width, limits.MAX_COLUMNS, "columns")
    # The first column stays, so that a row with none of the needed cells does not pass for empty.
    places = [
        p for p in range(width) if not (reading.needs and 0 < p < len(headers)) or reading.needs(headers[p])
    ]
    layout = _Layout(file, name, separator, skipped + [0, *line_ends][at + 1], headers, width, places, notes)
    return Source(name, layout.batches, file.lines, separator)


@dataclass(frozen=True)
class _Layout:
    file: TextFile
    name: str
    separator: str
    lines_before_data: int
    headers: list[str]
    width: int
    places: list[int]  # of the columns to parse
    notes: list[str]

    def batches(self, notes: list[str]) -> Iterator[pa.Table]:
        notes += self.notes
        empty_rows = multiline_cells = 0
        headers = [self.headers[place] for place in self.places if place < len(self.headers)]
        blocks = min(self.width // len(self.places), _MOST_BLOCKS)  # few columns leave room for more rows
        with reading_as(self.name, "a table"), self.file.open() as text:
            line = sum(1 for _ in islice(text, self.lines_before_data))
            for block, has_quotes in _whole_lines(text, blocks):
                batch = self._parse_quickly(block, has_quotes, blocks)
                if batch is None:
                    batch, line = self._parse_strictly(block, text, line)
                    breaks = (pc.match_substring_regex(column, "[\r\n]") for column in batch.columns)
                    multiline_cells += sum(pc.sum(found).as_py() for found in breaks)
                else:
                    line += len(batch)
                kept = _without_empty_rows(batch)
                empty_rows += len(batch) - len(kept)
                surplus = kept.select(range(len(headers), len(self.places)))
                if surplus.num_columns and len(_without_empty_rows(surplus)):
                    raise self._ragged("the rows have", self.width)
                if len(kept):
                    yield kept.select(range(len(headers))).rename_columns(headers)
        if multiline_cells:
            notes.append(f"Line breaks inside quotes were kept in {count(multiline_cells, 'cell')}.")
        notes += empty_row_notes(empty_rows)

    def _parse_quickly(self, block: pa.Buffer, has_quotes: bool, parts: int) -> pa.Table | None:
        """Arrow's reading of a block in which each line is one full row; otherwise None."""
        names = [str(place) for place in range(self.width)]
        parsed = names if has_quotes else [names[place] for place in self.places]
        try:
            batch = pyarrow.csv.read_csv(
                block,
                pyarrow.csv.ReadOptions(
                    use_threads=parts > 1, block_size=block.size // parts + 1, column_names=names
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator,
                    quote_char=has_quotes and '"',
                    newlines_in_values=has_quotes,
                    ignore_empty_lines=False,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(parsed, pa.string()), include_columns=parsed
                ),
            )
        except pa.ArrowInvalid:
            return None
        if not has_quotes:
            return batch
        # Arrow lets an unclosed quote swallow the rows below it, and drops the quotes of `"Big" Joe`.
        text_after_quote = rf'(?m)(?:^|[{self.separator}])"(?:[^"]|"")*" *[^"\r\n {self.separator}]'
        doubtful = self.separator != " " and pc.match_substring_regex(bytes(block), text_after_quote).as_py()
        if doubtful or any(holds_any(column, "\r\n") for column in batch.columns):
            return None
        return batch.select(self.places)

    def _parse_strictly(self, block: pa.Buffer, rest: TextIO, line: int) -> tuple[pa.Table, int]:
        """Read the block, and on into ``rest`` if it ends inside quotes. Also returns the line reached."""
        lines = io.StringIO(str(block, "utf-8"), newline="").readlines()
        reader = csv.reader(chain(lines, iter(rest.readline, "")), delimiter=self.separator, strict=True)
        rows = []
        while reader.line_num < len(lines):
            start = line + reader.line_num + 1
            try:
                row = next(reader)
            except csv.Error as error:
                raise InputError(
                    f"In {self.name}, a quote on line {start:,} is not closed properly, or has text after it."
                ) from error
            if len(row) != self.width:
                if "".join(row).strip():
                    raise self._ragged(f"line {start:,} ({self.separator.join(row)[:40]!r}) has", len(row))
                row = [""] * self.width
            rows.append(row)
        columns = [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
        return pa.table(columns, names=[""] * self.width).select(self.places), line + reader.line_num

    def _ragged(self, subject: str, width: int) -> InputError:
        expected = f"the header has {len(self.headers)}"
        if width == len(self.headers):
            expected = f"most rows have {self.width}"
        return InputError(
            f"In {self.name}, {subject} {count(width, 'cell')} but {expected}. "
            f"Look for a missing cell, a stray quote, or an unquoted {self.separator!r} inside a value. "
            f"If another row is the header, say which with {how_to_set('header')}."
        )


def _whole_lines(text: TextIO, blocks: int) -> Iterator[tuple[pa.Buffer, bool]]:
    """So many blocks at a time and on to the line's end, as UTF-8, and whether they hold a quote."""
    # Arrow's threads abort the interpreter if they hold a Python object at exit. Hence this copy,
    # and hence neither its streaming reader nor its callback for bad rows.
    while True:
        copy, has_quotes = pa.BufferOutputStream(), False
        for left in range(blocks * _PIECES, -1, -1):
            piece = text.read(BLOCK_SIZE // _PIECES) if left else text.readline()
            copy.write(piece.encode())
            has_quotes |= '"' in piece
        if not copy.tell():
            return
        yield copy.getvalue(), has_quotes


def _head_rows(head: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends."""
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator)
    rows, line_ends = [], []
    with suppress(csv.Error):  # an endless cell: the wrong separator, or a fault that the full read reports
        for row in islice(reader, ROWS_SEARCHED):
            rows.append(row)
            line_ends.append(reader.line_num)
    return rows, line_ends


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of cells above one, and how many rows have it."""
    widths = Counter(len(row) for row in rows if len(row) > 1 and "".join(row).strip())
    return widths.most_common(1)[0] if widths else (1, 0)


def _without_empty_rows(batch: pa.Table) -> pa.Table:
    empty = pa.repeat(True, len(batch))
    for column in batch.columns:
        empty = pc.and_(empty, pc.equal(pc.utf8_trim_whitespace(column), ""))
        if not pc.any(empty).as_py():
            return batch
    return batch.filter(pc.invert(empty))
