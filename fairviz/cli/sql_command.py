"""``fairviz sql``."""

from pathlib import Path
from typing import Any

import click

from fairviz.cli import terminal
from fairviz.cli.flags import EXISTING, result_flag, rule_column_flags


@click.command()
@click.argument("rule", type=EXISTING)
@click.option("--table", default="scores", show_default=True, help="The table to read.")
@click.option(
    "--dialect", type=click.Choice(["duckdb", "postgres", "spark"]), default="duckdb", show_default=True
)
@rule_column_flags
@result_flag
def sql(rule: Path, table: str, dialect: str, **flags: Any) -> None:
    """Print RULE as one SQL query. It holds the rule's knots, which are real calibration scores."""
    with terminal.progress_bar() as progress:
        from fairviz.cli.saved_rule import open_rule
        from fairviz.rules.sql import rule_sql

        loaded, own = open_rule(rule, flags)
        progress(0.5, "Writing the query")
        query = rule_sql(
            loaded,
            table,
            own.score,
            flags["groups"],
            dialect,
            segments=own.segments,
            probabilities=own.probabilities,
            column=own.result,
        )
    click.echo(query.encode())  # UTF-8, whatever the console's code page
