"""CSV and its relatives, plain or gzipped."""

import csv
import io
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fairviz.errors import InputError, count
from fairviz.tables import limits
from fairviz.tables.cells import holds_any
from fairviz.tables.header import ROWS_SEARCHED, empty_row_notes, find_header
from fairviz.tables.source import Source, open_bytes, reading_as

_SEPARATORS = "\t;|,"  # ties go to the earlier, since commas also occur inside numbers
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_BLOCK_BYTES = 1 << 20


def open_delimited(content: Path | bytes, name: str, *, gzipped: bool, limited: bool) -> Source:
    with reading_as(name, "a gzip file" if gzipped else "text"):
        with _unpacked(content, gzipped) as stream:
            sample, lines = _survey(stream, name, limited)
        match = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1.0).best()
        if match is None:
            raise _not_a_table(name)
        with _text(content, gzipped, match.encoding) as text:
            head = text.read(_BLOCK_BYTES // 2).removeprefix("\ufeff")
        separator = max(_SEPARATORS, key=lambda candidate: _usual_width(_head_rows(head, candidate)[0])[1])
        rows, line_ends = _head_rows(head, separator)
    at, notes = find_header(name, rows)
    headers = rows[at]
    if any(character < " " and not character.isspace() for character in "".join(headers)):
        raise _not_a_table(name)
    if match.encoding == "cp1252":
        notes.append("The file is not Unicode, and was read as Windows-1252 (Western European).")
    # Some programs end only the header, or only the rows, with a separator.
    width, _ = _usual_width(rows[at + 1 :])
    if width < len(headers) and not "".join(headers[width:]).strip():
        headers = headers[:width]
    limits.check_limit(name, max(width, len(headers)), limits.MAX_COLUMNS, "columns")
    file = _TextFile(
        content,
        name,
        gzipped,
        match.encoding,
        separator,
        line_ends[at],
        headers,
        max(width, len(headers)),
        notes,
    )
    return Source(name, file.batches, lines, separator)


@dataclass(frozen=True)
class _TextFile:
    content: Path | bytes
    name: str
    gzipped: bool
    encoding: str
    separator: str
    lines_before_data: int
    headers: list[str]
    width: int
    notes: list[str]

    def batches(self, notes: list[str]) -> Iterator[pa.Table]:
        notes += self.notes
        empty_rows = multiline_cells = 0
        blank_lines: Counter[str] = Counter()
        with reading_as(self.name, "a table"):
            for batch in self._parse(blank_lines):
                kept = _without_empty_rows(batch)
                empty_rows += len(batch) - len(kept)
                surplus = kept.select(range(len(self.headers), self.width))
                if surplus.num_columns and len(_without_empty_rows(surplus)):
                    raise self._ragged("its rows have", self.width)
                for column in kept.columns:
                    if holds_any(column, "\r\n"):
                        multiline_cells += pc.sum(pc.match_substring_regex(column, "[\r\n]")).as_py() or 0
                if len(kept):
                    yield kept.select(range(len(self.headers))).rename_columns(self.headers)
            if multiline_cells:
                self._check_quotes()
                notes.append(f"Line breaks inside quotes were kept in {count(multiline_cells, 'cell')}.")
        notes += empty_row_notes(empty_rows + blank_lines.total())

    def _parse(self, blank_lines: Counter[str]) -> Iterator[pa.Table]:
        ragged: list[pyarrow.csv.InvalidRow] = []

        def on_other_width(row: pyarrow.csv.InvalidRow) -> str:
            if row.text.replace(self.separator, "").strip():
                ragged.append(row)
                return "error"
            blank_lines[row.text] += 1
            return "skip"

        names = [str(place) for place in range(self.width)]
        try:
            for batch in pyarrow.csv.open_csv(
                _unpacked(self.content, self.gzipped),
                pyarrow.csv.ReadOptions(
                    use_threads=False,  # or else Arrow does not know a bad row's number
                    block_size=_BLOCK_BYTES,
                    skip_rows=self.lines_before_data,
                    column_names=names,
                    encoding=self.encoding,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=on_other_width,
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            ):
                yield pa.Table.from_batches([batch])
        except pa.ArrowInvalid as error:
            if "Empty CSV" in str(error) or "Could not skip" in str(error):
                return
            if ragged and "\n" not in ragged[0].text:
                row = ragged[0]
                raise self._ragged(
                    f"line {row.number} ({row.text[:40]!r}) has", row.actual_columns
                ) from error
            self._check_quotes()
            raise

    def _ragged(self, subject: str, width: int) -> InputError:
        return InputError(
            f"In {self.name}, {subject} {count(width, 'cell')} but the header has {len(self.headers)}. "
            f"Look for a missing cell, a stray quote, or an unquoted {self.separator!r} inside a value."
        )

    def _check_quotes(self) -> None:
        """Arrow lets an unclosed quote swallow the rows below it. The csv module does not."""
        with _text(self.content, self.gzipped, self.encoding) as text:
            reader = csv.reader(
                islice(text, self.lines_before_data, None), delimiter=self.separator, strict=True
            )
            last_good = deque([0], maxlen=1)
            try:
                last_good.extend(reader.line_num for _ in reader)
            except csv.Error as error:
                line = self.lines_before_data + last_good[0] + 1
                raise InputError(f"In {self.name}, a quote on line {line} is not closed properly.") from error


def _unpacked(content: Path | bytes, gzipped: bool) -> pa.NativeFile:
    return pa.input_stream(open_bytes(content), compression="gzip" if gzipped else None)


def _text(content: Path | bytes, gzipped: bool, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(_unpacked(content, gzipped), encoding=encoding, newline="")


def _survey(stream: pa.NativeFile, name: str, limited: bool) -> tuple[bytes, int]:
    """Measure the file before parsing it. Returns the part that shows its encoding, and its lines."""
    sample, size, lines = b"", 0, 0
    buffered = io.BufferedReader(stream)
    while block := buffered.read(_BLOCK_BYTES) + buffered.readline(_BLOCK_BYTES):
        if not sample or (sample.isascii() and not block.isascii()):
            sample = block
        size += len(block)
        lines += block.count(b"\n") or block.count(b"\r")
        if limited:
            limits.check_size(name, rows=lines - ROWS_SEARCHED, unpacked_bytes=size)
    return sample + b"\n" * (len(sample) % 2), lines  # a line's end cuts UTF-16 in mid-character


def _head_rows(head: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends."""
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator)
    rows, line_ends = [], []
    try:
        for row in islice(reader, ROWS_SEARCHED):
            rows.append(row)
            line_ends.append(reader.line_num)
    except csv.Error:  # an endless cell: the wrong separator, or a fault that the full read reports
        pass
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


def _not_a_table(name: str) -> InputError:
    return InputError(f"{name} is not a CSV, TSV, Excel or Parquet file. Save it as one, with UTF-8 text.")
