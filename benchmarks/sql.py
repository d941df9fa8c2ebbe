"""A rule of 51 groups on 200,000 rows, in each database that is installed."""

import tempfile
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks.measuring import Row, seconds, table
from fairviz import FairAdjuster
from tests import databases


def run() -> list[Row]:
    data = table(200_000, 51)
    adjuster = FairAdjuster().fit(data.score, sensitive_features=data.group)
    expected = (adjuster.transform(data.score, sensitive_features=data.group) ** 2).sum()
    starts = [lambda: nullcontext(databases.DuckDB())]
    starts += [databases.postgres] * bool(databases.postgres_programs())
    starts += [databases.spark] * bool(find_spec("pyspark"))
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(path := Path(folder) / "scores.csv", index=False)

        def measure(database: databases.Database) -> Row:
            database.load(path, {"score": "DOUBLE", "group": "INTEGER", "outcome": "DOUBLE"})
            query = adjuster.to_sql(dialect=database.dialect)

            def work() -> None:
                (found,) = database.rows(f"SELECT SUM(POWER(adjusted_score, 2)) FROM ({query}) AS found")
                np.testing.assert_allclose(found[0], expected)

            return {
                "database": database.dialect,
                "query MB": len(query) / 1e6,
                "first run, seconds": seconds(work, 1),
                "later runs": seconds(work, 3),
                "of which planning": seconds(lambda: database.plan(query), 3),
                "a plain sum": seconds(lambda: database.rows("SELECT SUM(score) FROM scores"), 3),
            }

        rows = []
        for start in starts:
            with start() as database:
                rows.append(measure(database))
    return rows
