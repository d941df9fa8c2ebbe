"""A file's bytes as text."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from fairviz.errors import InputError
from fairviz.tables import limits
from fairviz.tables.header import ROWS_SEARCHED
from fairviz.tables.source import Content, open_bytes

BLOCK_SIZE = 1 << 20
# A table holds too little prose to tell more code pages apart: offered more, detectors misread these.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


@dataclass(frozen=True)
class TextFile:
    content: Content
    gzipped: bool
    encoding: str
    lines: int
    errors: str

    def open(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(_unpacked(self.content, self.gzipped), self.encoding, self.errors, newline="")


def survey_text(content: Content, name: str, *, gzipped: bool, limited: bool, skim: bool) -> TextFile:
    """Measure the file before anything parses it, so that one too large is refused quickly.

    ``skim`` stops after one block, for a reader of numbers alone, which a garbled letter cannot harm.
    """
    sample, size, lines = b"", 0, 0
    if limited and isinstance(content, Path):
        limits.check_size(name, unpacked_bytes=content.stat().st_size)
    with _unpacked(content, gzipped) as stream:
        while not (skim and size) and (block := stream.read(BLOCK_SIZE)):
            if not sample or (not block.isascii() and sample.isascii()):
                sample = block  # a long file's first accent may be far down
            size += len(block)
            line_end = ord("\n" if b"\n" in block else "\r")
            lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == line_end))  # bytes.count is slow
            if limited:
                limits.check_size(name, rows=lines - ROWS_SEARCHED, unpacked_bytes=size)
    import chardet  # slow to import, and the first screen reads no file

    encoding = chardet.detect(sample, max_bytes=BLOCK_SIZE, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise not_a_table(name)
    return TextFile(content, gzipped, encoding, lines, "replace" if skim else "strict")


def not_a_table(name: str) -> InputError:
    return InputError(f"{name} is not a CSV, TSV, Excel or Parquet table. Save it as one, with UTF-8 text.")


def _unpacked(content: Content, gzipped: bool) -> pa.NativeFile:
    return pa.input_stream(open_bytes(content), compression="gzip" if gzipped else None)
