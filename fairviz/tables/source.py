"""An opened file, whatever its format."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import pyarrow as pa

from fairviz.errors import InputError
from fairviz.tables.numerals import Mark

Content = Path | bytes | Callable[[], IO[bytes]]  # the last opens a member of an archive


@dataclass(frozen=True)
class Reading:
    """What the caller says of a file, which is then not guessed."""

    sheet: str | None = None
    header: int | None = None  # its line or row, from 1; 0 if there is none
    decimal: Mark | None = None
    wanted: Sequence[str] = ()  # columns that the table has, which point to its sheet and header
    needs: Callable[[str], bool] | None = None  # by header; a text file then parses no other columns


@dataclass(frozen=True, eq=False)
class SheetOrigin:
    """Where a table's cells are in a workbook. Rows and columns count from 1."""

    content: Content
    sheet: str
    other_sheets: Sequence[str]
    rows: Sequence[int]
    first_column: int


@dataclass(frozen=True)
class Source:
    name: str
    # Each call starts again from the top, and adds what it skipped to the list of notes it is given.
    batches: Callable[[list[str]], Iterator[pa.Table]]
    expected_rows: int  # an estimate, for progress
    separator: str | None = None  # text files only
    origin: SheetOrigin | None = None  # workbooks only


def open_bytes(content: Content) -> pa.NativeFile:
    if callable(content):
        return pa.PythonFile(content(), "r")
    return pa.BufferReader(content) if isinstance(content, bytes) else pa.OSFile(str(content))


@contextmanager
def reading_as(name: str, what: str) -> Iterator[None]:
    """Put a decoding library's failure into one line. Between them they raise dozens of types."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:120]
        raise InputError(f"{name} cannot be read as {what}; it may be damaged ({cause}).") from error
