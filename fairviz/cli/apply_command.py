"""``fairviz apply``."""

from pathlib import Path
from typing import Any

import click

from fairviz.cli import terminal
from fairviz.cli.flags import EXISTING, WRITTEN, reading_flags, reading_of, result_flag, rule_column_flags
from fairviz.errors import count
from fairviz.system.storage import check_writable


@click.command()
@click.argument("rule", type=EXISTING)
@click.argument("file", type=EXISTING)
@click.option(
    "-o", "--out", required=True, type=WRITTEN, help="The table to write: CSV, TSV, Parquet or Excel."
)
@rule_column_flags
@result_flag
@click.option(
    "--allow-unseen",
    is_flag=True,
    help="Leave rows of unknown groups or segments without a result, instead of stopping.",
)
@click.option(
    "--allow-outside",
    is_flag=True,
    help="Go on even if most scores are outside the calibration range, which suggests other units.",
)
@reading_flags
def apply(rule: Path, file: Path, out: Path, allow_unseen: bool, allow_outside: bool, **flags: Any) -> None:
    """Copy FILE with an adjusted_score column, in bounded memory."""
    check_writable(out, rule, file)
    with terminal.progress_bar() as progress:
        from fairviz.cli.saved_rule import open_rule
        from fairviz.tables.applying import Applier
        from fairviz.tables.streaming import apply_to_file

        applier = Applier(*open_rule(rule, flags), allow_unseen, allow_outside)
        notes = apply_to_file(applier, file, out, progress, **reading_of(flags))
    terminal.note([*notes, *applier.notes, f"Wrote {out}, with {count(applier.scored)} adjusted."])
