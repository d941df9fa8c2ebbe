"""Reading the few columns we need from a Census person file, a batch at a time."""

import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from fairviz.errors import InputError
from fairviz.inputs.groups import fold
from fairviz.tables import limits
from fairviz.tables.reading import check_readable, read_batches, read_table
from fairviz.tables.source import Content, open_bytes, reading_as
from fairviz.tables.table import Table

INCOME, OVER_50K, WEIGHT, INCOME_FACTOR = "PINCP", "PINCP_GT_50K", "PWGTP", "ADJINC"
RENAMED = {"RELP": "RELSHIPP"}  # from 2019
MAX_ROWS = 5_000_000


def census_features() -> list[str]:
    """The paper's features: those of folktables' income task, without race."""
    from folktables import ACSIncome  # loads scikit-learn and requests

    return [name for name in ACSIncome.features if name != ACSIncome.group]


def is_person_table(columns: Iterable[str]) -> bool:
    names = set(map(_census_name, columns))
    return bool(names & {INCOME, OVER_50K} and names & {"RAC1P", "SEX"})


def read_census_file(source: Path | bytes, name: str) -> pd.DataFrame:
    """A table, or a zip of CSV files, as float columns under their Census names. ``name`` is for messages."""
    wanted = (*census_features(), *RENAMED.values(), "RAC1P", INCOME, OVER_50K, WEIGHT, INCOME_FACTOR)
    needs, frames, n_rows = cache(lambda header: _census_name(header) in wanted), [], 0
    for content in _person_files(source, name):
        numbers = defaultdict[str, bytearray](bytearray)  # grown in place, where joining would copy
        for table, _ in read_batches(content, [], name, wanted=[INCOME], needs=needs):
            n_rows += table.n_rows
            limits.check_limit(name, n_rows, MAX_ROWS, "rows")
            names = list(map(_census_name, table.cells.column_names))
            if repeated := [column for column in wanted if names.count(column) > 1]:
                raise InputError(f"{name} has more than one column named {repeated[0]}.")
            for column in filter(names.count, wanted):
                numbers[column] += table.numbers(column).data
        frames.append(
            pd.DataFrame({column: np.frombuffer(own) for column, own in numbers.items()}, copy=False)
        )
    if not frames or not is_person_table(frames[0]):
        raise InputError(
            f"{name} has no Census person records: it needs rows with {INCOME}, and RAC1P or SEX."
        )
    return pd.concat(frames, ignore_index=True)


def read_census_table(source: Path | bytes, name: str) -> Table:
    """The rows of ``read_census_file`` with all their cells as saved, for exports."""
    first, *others = (read_table(content, name) for content in _person_files(source, name))
    parts = [table.cells for table in (first, *others)]
    return replace(first, cells=pa.concat_tables(parts, promote_options="default")) if others else first


def _census_name(header: str) -> str:
    return fold(header).upper()


def _person_files(source: Path | bytes, name: str) -> Iterator[Content]:
    """The file itself or, in a zip that is no workbook, the CSV files of people."""
    if isinstance(source, Path):
        check_readable(source)
    with reading_as(name, "a zip file"), open_bytes(source) as stream:
        archive = zipfile.ZipFile(stream) if stream.read(4) == b"PK\x03\x04" else None
        if archive is None or {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            yield source
            return
        limits.check_size(name, unpacked_bytes=sum(member.file_size for member in archive.infolist()))
        for member in archive.namelist():
            if member.lower().endswith(".csv") and not member.startswith("__MACOSX/"):
                with archive.open(member) as file:
                    start = file.read(2**16).upper().replace(b"\0", b"")
                if INCOME.encode() in start:  # not a housing file or a code list
                    yield partial(archive.open, member)
