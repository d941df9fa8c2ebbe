"""An opened file, whatever its format."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from fairviz.errors import InputError


@dataclass(frozen=True)
class Source:
    name: str
    # Each call starts again from the top, and adds what it skipped to the list of notes it is given.
    batches: Callable[[list[str]], Iterator[pa.Table]]
    expected_rows: int  # an estimate, for progress
    separator: str | None = None  # text files only
    sheets: tuple[str, ...] = ()  # workbooks only


def open_bytes(content: Path | bytes) -> pa.NativeFile:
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
