"""The command on small and large files, and a Census file against folktables."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks.measuring import Finished, Row, process, table
from fairviz.datasets.census_file import census_features
from tests.browser.harness import FAIRVIZ

COLUMNS = "--score score --group group"
# Both readers get the same imports, which count towards memory but not time.
TIMED_CALL = """
import pathlib, sys, timeit, folktables
from fairviz.datasets.census_file import read_census_file
print(timeit.timeit(lambda: {}, number=1), file=sys.stderr)
"""


def timed(line: str, folder: Path) -> Finished:
    done = process([*FAIRVIZ, *line.split()], folder)
    if done.last_line.startswith("Error"):
        raise RuntimeError(done.last_line)
    return done


def commands(folder: Path) -> Iterator[Row]:
    def fairviz(work: str, line: str) -> Row:
        done = timed(line, folder)
        return {"work": work, "seconds": done.seconds, "peak MB": done.megabytes}

    yield fairviz("--help", "--help")
    for n_rows, n_groups in ((2_000, 2), (1_000_000, 51), (5_000_000, 2)):
        pyarrow.csv.write_csv(pa.table(table(n_rows, n_groups)), folder / "in.csv")
        size = f"{n_rows:,} rows, {n_groups} groups"
        yield fairviz(f"fit, {size}", f"fit in.csv {COLUMNS} -o rule.json")
        yield fairviz(f"report, {size}", f"report in.csv {COLUMNS} --outcome outcome -o report.html")
        yield fairviz(f"sql, {size}", "sql rule.json")
    for n_rows in (1_000_000, 10_000_000):
        data = table(n_rows, 2)
        pyarrow.csv.write_csv(pa.table(data), folder / "in.csv")
        data.to_parquet(folder / "in.parquet")
        for suffix in ("csv", "parquet"):
            yield fairviz(
                f"apply, {n_rows:,} rows of {suffix}",
                f"apply rule.json in.{suffix} {COLUMNS} -o out.{suffix}",
            )
    vectors = pa.FixedSizeListArray.from_arrays(
        np.random.default_rng(0).random(100_000 * 1536, np.float32), 1536
    )
    pq.write_table(pa.table(table(100_000, 2)).append_column("vector", vectors), folder / "in.parquet")
    yield fairviz(
        "apply, 100,000 rows with 1,536 floats in a cell", "apply rule.json in.parquet -o out.parquet"
    )


def census(folder: Path) -> Iterator[Row]:
    """A made-up person file of the real one's size: 380,000 rows and 286 columns."""
    random, path = np.random.default_rng(0), folder / "2018" / "1-Year" / "psam_p06.csv"
    names = list(
        dict.fromkeys(
            ["RT", "SERIALNO", "SPORDER", "ST", "PUMA", "PINCP", "PWGTP", "RAC1P", *census_features()]
        )
    )
    names += [f"OTHER{index}" for index in range(286 - len(names))]
    path.parent.mkdir(parents=True)
    cells = {
        name: random.integers(1, 300 if index % 3 else 9, 380_000, np.int16)
        for index, name in enumerate(names)
    }
    pyarrow.csv.write_csv(pa.table(cells), path, pyarrow.csv.WriteOptions(quoting_header="none"))
    readers = {
        "fairviz": f"read_census_file(pathlib.Path({str(path)!r}), 'file')",
        "folktables": "folktables.ACSDataSource(2018, '1-Year', 'person', '.').get_data(['CA'])",
    }
    for name, call in readers.items():
        done = process([sys.executable, "-c", TIMED_CALL.format(call)], folder)
        yield {
            "work": f"read a Census file, {name}",
            "seconds": float(done.last_line),
            "peak MB": done.megabytes,
        }


def run() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        return [*commands(Path(folder)), *census(Path(folder))]
