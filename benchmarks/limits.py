"""The command at and past each stated limit, with its memory capped at 4 GB."""

import gzip
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import Row, process, table
from fairviz.inputs.groups import MAX_GROUPS
from fairviz.rules.json_format import MOST_BYTES
from fairviz.tables.limits import MAX_COLUMNS, MAX_ROWS, MAX_UNPACKED_BYTES
from tests.browser.harness import FAIRVIZ


def sparse_file(size: int) -> Callable[[Path], object]:
    def write(path: Path) -> None:
        with path.open("wb") as file:
            file.write(b"score,group\n1,a\n")
            file.truncate(size)

    return write


def long_gzip(line: bytes, n_lines: int) -> Callable[[Path], object]:
    block = 2**24 // len(line)
    return lambda path: path.write_bytes(
        gzip.compress(b"score,group\n") + gzip.compress(line * block) * (n_lines // block + 1)
    )


def wide(n_columns: int) -> Callable[[Path], object]:
    extra = pd.DataFrame(np.zeros((200, n_columns - 3), int)).add_prefix("x")
    return lambda path: table(200, 2).join(extra).to_csv(path, index=False)


CASES: dict[str, tuple[str, Callable[[Path], object]]] = {
    "rows, at the limit": ("in.parquet", lambda path: table(MAX_ROWS, 2).to_parquet(path)),
    "rows, past it": ("in.parquet", lambda path: table(MAX_ROWS + 1, 2).to_parquet(path)),
    "rows, past it, gzipped": ("in.csv.gz", long_gzip(b"1,a\n", 10 * MAX_ROWS)),
    "groups, at the limit": ("in.csv", lambda path: table(300_000, MAX_GROUPS).to_csv(path, index=False)),
    "groups, past it": ("in.csv", lambda path: table(300_000, MAX_GROUPS + 1).to_csv(path, index=False)),
    "columns, at the limit": ("in.csv", wide(MAX_COLUMNS)),
    "columns, past it": ("in.csv", wide(MAX_COLUMNS + 1)),
    "bytes, past it": ("in.csv", sparse_file(MAX_UNPACKED_BYTES + 1)),
    "bytes, past it once unpacked": (
        "in.csv.gz",
        long_gzip(b"1," + b"a" * 997 + b"\n", MAX_UNPACKED_BYTES // 1000),
    ),
    "a rule file, past it": ("rule.json", sparse_file(MOST_BYTES + 1)),
}


def run() -> list[Row]:
    rows = []
    for case, (name, write) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder) / name)
            line = (
                "sql rule.json"
                if name == "rule.json"
                else f"fit {name} --score score --group group -o out.json"
            )
            done = process([*FAIRVIZ, *line.split()], folder, memory_cap=4 * 10**9)
        rows.append(
            {
                "case": case,
                "seconds": done.seconds,
                "peak MB": done.megabytes,
                "ends with": done.last_line[:90],
            }
        )
    return rows
