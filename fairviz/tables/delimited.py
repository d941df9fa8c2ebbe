"""CSV and its relatives, plain or gzipped."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fairviz.errors import InputError, count
from fairviz.tables import limits
from fairviz.tables.cells import holds_any
from fairviz.tables.header import ROWS_SEARCHED, empty_row_notes, find_header
from fairviz.tables.source import Source, reading_as
from fairviz.tables.text_file import BLOCK_SIZE, TextFile, not_a_table, survey_text

_SEPARATORS = "\t;|,"  # ties go to the earlier, since commas also occur inside numbers
_HEAD_SIZE = 1 << 19


def open_delimited(content: Path | bytes, name: str, *, gzipped: bool, limited: bool) -> Source:
    with reading_as(name, "a gzip file" if gzipped else "text"):
        file = survey_text(content, name, gzipped=gzipped, limited=limited)
        with file.open() as text:
            head = text.read(_HEAD_SIZE)
    # The separator that splits the most rows alike, and then into the most cells.
    separator = max(_SEPARATORS, key=lambda candidate: _usual_width(_head_rows(head, candidate)[0])[::-1])
    rows, line_ends = _head_rows(head, separator)
    if (head and not rows) or head.lstrip().startswith(('{"', "[{", "{\n", "[\n", "<?xml", "<!", "%PDF")):
        raise not_a_table(name)
    at, notes = find_header(name, rows)
    if not file.encoding.lower().startswith(("ascii", "utf")):
        notes.append("The file is not Unicode, and was read as Windows-1252 (Western European).")
    # Some programs end only the header, or only the rows, with a separator.
    headers, (width, _) = rows[at], _usual_width(rows[at + 1 :])
    if not "".join(headers[width:]).strip():
        headers = headers[:width]
    width = max(width, len(headers))
    limits.check_limit(name, width, limits.MAX_COLUMNS, "columns")
    layout = _Layout(file, name, separator, line_ends[at], headers, width, notes)
    return Source(name, layout.batches, file.lines, separator)


@dataclass(frozen=True)
class _Layout:
    file: TextFile
    name: str
    separator: str
    lines_before_data: int
    headers: list[str]
    width: int
    notes: list[str]

    def batches(self, notes: list[str]) -> Iterator[pa.Table]:
        notes += self.notes
        empty_rows = multiline_cells = 0
        with reading_as(self.name, "a table"), self.file.open() as text:
            line = sum(1 for _ in islice(text, self.lines_before_data))
            while block := text.read(BLOCK_SIZE) + text.readline():
                batch = self._parse_quickly(block)
                if batch is None:
                    batch, line = self._parse_strictly(block, text, line)
                    breaks = (pc.match_substring_regex(column, "[\r\n]") for column in batch.columns)
                    multiline_cells += sum(pc.sum(found).as_py() for found in breaks)
                else:
                    line += len(batch)
                kept = _without_empty_rows(batch)
                empty_rows += len(batch) - len(kept)
                surplus = kept.select(range(len(self.headers), self.width))
                if surplus.num_columns and len(_without_empty_rows(surplus)):
                    raise self._ragged("the rows have", self.width)
                if len(kept):
                    yield kept.select(range(len(self.headers))).rename_columns(self.headers)
        if multiline_cells:
            notes.append(f"Line breaks inside quotes were kept in {count(multiline_cells, 'cell')}.")
        notes += empty_row_notes(empty_rows)

    def _parse_quickly(self, block: str) -> pa.Table | None:
        """Arrow's reading of a block in which each line is one full row; otherwise None."""
        # Arrow's threads abort the interpreter if they hold a Python object at exit. Hence this copy,
        # and hence neither its streaming reader nor its callback for bad rows.
        copy = pa.BufferOutputStream()
        size = copy.write(block.encode())
        names = [str(place) for place in range(self.width)]
        try:
            batch = pyarrow.csv.read_csv(
                copy.getvalue(),
                pyarrow.csv.ReadOptions(use_threads=False, block_size=size + 1, column_names=names),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator, newlines_in_values=True, ignore_empty_lines=False
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )
        except pa.ArrowInvalid:
            return None
        if '"' not in block:
            return batch
        # Arrow lets an unclosed quote swallow the rows below it, and drops the quotes of `"Big" Joe`.
        text_after_quote = rf'(?m)(?:^|[{self.separator}])"(?:[^"]|"")*" *[^"\r\n {self.separator}]'
        doubtful = pc.match_substring_regex(block, text_after_quote).as_py()
        return None if doubtful or any(holds_any(column, "\r\n") for column in batch.columns) else batch

    def _parse_strictly(self, block: str, rest: TextIO, line: int) -> tuple[pa.Table, int]:
        """Read the block, and on into ``rest`` if it ends inside quotes. Also returns the line reached."""
        lines = io.StringIO(block, newline="").readlines()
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
        return pa.table(columns, names=[""] * self.width), line + reader.line_num

    def _ragged(self, subject: str, width: int) -> InputError:
        expected = f"the header has {len(self.headers)}"
        if width == len(self.headers):
            expected = f"most rows have {self.width}"
        return InputError(
            f"In {self.name}, {subject} {count(width, 'cell')} but {expected}. "
            f"Look for a missing cell, a stray quote, or an unquoted {self.separator!r} inside a value."
        )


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
