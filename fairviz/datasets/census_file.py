"""Reading the few columns we need from a Census person file, a block at a time."""

import csv
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fairviz.errors import InputError
from fairviz.inputs.groups import fold

INCOME, OVER_50K, WEIGHT = "PINCP", "PINCP_GT_50K", "PWGTP"
RENAMED = {"RELP": "RELSHIPP"}  # from 2019
MAX_UNPACKED_BYTES = 4 * 10**9
MAX_ROWS = 5_000_000
_BLOCK_BYTES = 8 * 2**20
_MAX_LINE_BYTES = 2**17
_MISSING = ("", "N", "NA", "N/A", "NaN", "nan", "NULL", "null", ".")
# zipfile raises RuntimeError for a password or an unknown compression, and ValueError for bad offsets.
_UNREADABLE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    csv.Error,
)


def census_features() -> list[str]:
    """The paper's features: those of folktables' income task, without race."""
    from folktables import ACSIncome  # loads scikit-learn and requests

    return [name for name in ACSIncome.features if name != ACSIncome.group]


def is_person_table(columns: Iterable[str]) -> bool:
    names = set(columns)
    return bool(names & {INCOME, OVER_50K} and names & {"RAC1P", "SEX"})


def read_census_file(source: Path | bytes, name: str) -> pd.DataFrame:
    """Read a zip, CSV or csv.gz into float columns under their Census names. ``name`` is for messages."""
    tables, n_bytes, n_rows = [], 0, 0
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
            for stream in _unpacked(file):
                separator, header = _header(stream)
                if not is_person_table(header):
                    continue
                while block := stream.read(_BLOCK_BYTES) + stream.readline(_MAX_LINE_BYTES):
                    tables.append(_parse(block, separator, header, name))
                    n_bytes, n_rows = n_bytes + len(block), n_rows + len(tables[-1])
                    if n_bytes > MAX_UNPACKED_BYTES or n_rows > MAX_ROWS:
                        limits = f"{MAX_UNPACKED_BYTES / 1e9:g} GB unpacked and {MAX_ROWS:,} rows"
                        raise InputError(f"{name} is too large: the limits are {limits}.")
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot open {name}: {error.strerror}.") from error
    except _UNREADABLE as error:
        raise InputError(f"{name} is damaged, cut off, locked, or not a zip, CSV or csv.gz file.") from error
    if not n_rows:
        raise InputError(
            f"{name} has no Census person records: it needs rows with {INCOME}, and RAC1P or SEX."
        )
    return pa.concat_tables(tables, promote_options="default").to_pandas()


def _unpacked(file: IO[bytes]) -> Iterator[IO[bytes] | gzip.GzipFile]:
    """Each CSV inside the file, going by its first bytes rather than its name."""
    signature = file.read(4)
    file.seek(0)
    if signature == b"PK\x03\x04":
        with zipfile.ZipFile(file) as archive:
            for member in archive.namelist():
                if member.lower().endswith(".csv") and not member.startswith("__MACOSX/"):
                    with archive.open(member) as stream:
                        yield stream
    else:
        yield gzip.GzipFile(fileobj=file) if signature.startswith(b"\x1f\x8b") else file


def _header(stream: IO[bytes] | gzip.GzipFile) -> tuple[str, list[str]]:
    line = stream.readline(_MAX_LINE_BYTES).decode("utf-8-sig", errors="replace")
    separator = max(",;\t|", key=line.count)
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return separator, [fold(cell).upper() for cell in cells]


def _parse(block: bytes, separator: str, header: list[str], name: str) -> pa.Table:
    wanted = (*census_features(), *RENAMED.values(), "RAC1P", INCOME, OVER_50K, WEIGHT)
    columns = [column for column in wanted if column in header]
    if repeated := [column for column in columns if header.count(column) > 1]:
        raise InputError(f"{name} has more than one column named {repeated[0]}.")
    try:
        text = pyarrow.csv.read_csv(
            pa.BufferReader(block),
            pyarrow.csv.ReadOptions(column_names=header),
            pyarrow.csv.ParseOptions(delimiter=separator),
            pyarrow.csv.ConvertOptions(
                include_columns=columns, column_types=dict.fromkeys(columns, pa.string())
            ),
        )
    except pa.ArrowInvalid as error:
        raise InputError(
            f"{name} is damaged or cut off: a row does not fit its {len(header)} columns."
        ) from error
    return pa.table({column: _numbers(text[column], column, name) for column in columns})


def _numbers(text: pa.ChunkedArray, column: str, name: str) -> pa.ChunkedArray:
    text = pc.ascii_trim_whitespace(text)  # files before 2017 pad cells with spaces
    text = pc.if_else(pc.is_in(text, pa.array(_MISSING)), None, text)
    try:
        numbers = text.cast(pa.float64())
    except pa.ArrowInvalid as error:
        cells = text.drop_null().to_pandas()
        example = cells.iloc[np.argmax(pd.to_numeric(cells, errors="coerce").isna())][:40]
        raise InputError(f"Column {column} of {name} must hold Census numbers, not {example!r}.") from error
    return pc.if_else(pc.is_finite(numbers), numbers, None)
