"""What the databases spell differently. Users' names and labels enter a query only through here."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlglot import exp
from sqlglot.errors import SqlglotError

from fairviz.errors import InputError


@dataclass(frozen=True)
class Dialect:
    key: str  # also sqlglot's name for it
    title: str
    double: str = "DOUBLE"
    text: str = "TEXT"
    type_of: str = "TYPEOF({})"
    single_spaced: str = "REGEXP_REPLACE({}, '[\\s\u00a0]+', ' ', 'g')"
    items: str = "UNNEST(STRING_TO_ARRAY({}, ','))"  # a row for each item of a list in a text
    once: str = "MATERIALIZED "  # keeps a helper table from being worked out again for each row
    small_tables: str = ""  # a hint to send the named tables to every worker

    def name(self, name: str) -> str:
        return self._checked(exp.to_identifier(name, quoted=True).sql(self.key))

    def table(self, name: str) -> str:
        """``shop.scores`` is a table in a schema. Anything else that SQL would read into it is its name."""
        try:
            table = exp.to_table(name, dialect=self.key)
        except SqlglotError:
            return self.name(name)
        if table.alias or not all(isinstance(part, exp.Identifier) for part in table.parts):
            return self.name(name)
        return self._checked(table.sql(self.key))

    def string(self, text: str) -> str:
        # Spark substitutes ${name} even inside quotes, so the two characters must never meet.
        before, variable, after = text.partition("${")
        if variable:
            return f"{self.string(before + '$')} || {self.string('{' + after)}"
        return exp.convert(text).sql(self.key)

    def number(self, value: float) -> str:
        # As text, since a bare 0.1 is a decimal to all three, and slow in PostgreSQL.
        return f"CAST('{float(value)!r}' AS {self.double})"

    def _checked(self, name: str) -> str:
        if self.key == "spark" and "${" in name:
            raise InputError(f"Spark would take the name {name} for a variable. Rename it.")
        return name


DIALECTS = {
    dialect.key: dialect
    for dialect in (
        Dialect("duckdb", "DuckDB"),
        Dialect("postgres", "PostgreSQL", double="DOUBLE PRECISION", type_of="CAST(PG_TYPEOF({}) AS TEXT)"),
        Dialect(
            "spark",
            "Spark SQL",
            text="STRING",
            single_spaced="REGEXP_REPLACE({}, '[\\\\s\u00a0]+', ' ')",
            items="EXPLODE(SPLIT({}, ','))",
            once="",
            small_tables="/*+ BROADCAST({}) */ ",
        ),
    )
}


def values(rows: Iterable[Iterable[object]], alias: str, *columns: str) -> str:
    """A table of expressions."""
    listed = ",\n    ".join(f"({', '.join(map(str, row))})" for row in rows)
    return f"(VALUES\n    {listed}\n  ) AS {alias}({', '.join(columns)})"
