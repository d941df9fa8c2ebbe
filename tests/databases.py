"""Throwaway databases. Each loads a CSV file as ``scores`` and runs a query."""

import csv
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import duckdb
import numpy as np


class Database:
    def rows(self, query):
        return self.connection.execute(query).fetchall()

    def results(self, query, column="adjusted_score"):
        """In the order of the table's column ``n``."""
        rows = self.rows(f"SELECT {column} FROM ({query}) AS found ORDER BY n")
        return np.array([value for (value,) in rows], float)

    def plan(self, query):
        self.rows(f"EXPLAIN {query}")


class DuckDB(Database):
    dialect = "duckdb"

    def __init__(self):
        self.connection = duckdb.connect()

    def load(self, path, types):
        """``types`` are for the columns that are not text. Without them, DuckDB guesses."""
        given = {} if types is None else {"dtype": dict.fromkeys(_headers(path, str.strip), "TEXT") | types}
        self.connection.execute("DROP TABLE IF EXISTS scores")
        self.connection.read_csv(str(path), header=True, **given).create("scores")


class PostgreSQL(Database):
    dialect = "postgres"

    def __init__(self, connection):
        self.connection = connection

    def load(self, path, types):
        columns = (
            '"{}" {}'.format(name.replace('"', '""'), types.get(name, "TEXT").replace("DOUBLE", "FLOAT8"))
            for name in _headers(path)
        )
        self.connection.execute(f"DROP TABLE IF EXISTS scores; CREATE TABLE scores ({', '.join(columns)})")
        with self.connection.cursor().copy("COPY scores FROM STDIN (FORMAT csv, HEADER)") as copy:
            copy.write(Path(path).read_bytes())
        self.connection.execute("ANALYZE scores")


class Spark(Database):
    dialect = "spark"

    def __init__(self, session):
        self.session = session

    def load(self, path, types):
        table = self.session.read.csv(str(Path(path).resolve()), header=True, escape='"', multiLine=True)
        casts = {name: table[f"`{name}`"].cast(kind) for name, kind in types.items() if kind != "TEXT"}
        table.withColumns(casts).localCheckpoint().createOrReplaceTempView("scores")

    def rows(self, query):
        return self.session.sql(query).collect()

    def plan(self, query):
        self.session.sql(query).inputFiles()  # optimises the query, where EXPLAIN would print it too


def postgres_programs():
    """Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


@contextmanager
def postgres():
    """A new cluster that listens only on a socket in its own private folder."""
    import psycopg

    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [postgres_programs() / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run(
            "initdb", "--username=fairviz", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"
        )
        run("pg_ctl", "start", "-l", "log", "-o", f"-k {folder} -p 5432 -c listen_addresses= -c fsync=off")
        try:
            with psycopg.connect(
                host=folder, port=5432, user="fairviz", dbname="postgres", autocommit=True
            ) as own:
                yield PostgreSQL(own)
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@contextmanager
def spark():
    from pyspark.sql import SparkSession

    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.warehouse.dir": folder,
        }
        with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
            yield Spark(session)


def _headers(path, spelt=str):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(map(spelt, next(csv.reader(file))))
