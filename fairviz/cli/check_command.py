"""``fairviz check``."""

from pathlib import Path
from typing import Any

import click

from fairviz.cli import terminal
from fairviz.cli.flags import (
    EXISTING,
    WRITTEN,
    max_gap_flag,
    measuring_flags,
    reading_flags,
    rule_column_flags,
)
from fairviz.system.storage import check_suffix, check_writable

BREACHED = 3


@click.command()
@click.argument("rule", type=EXISTING)
@click.argument("file", type=EXISTING)
@max_gap_flag
@click.option("--confidence", type=float, default=0.95, show_default=True, help="Of the verdict.")
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
@click.option("-o", "--out", type=WRITTEN, help="Also write them as an .html report.")
@click.option("--title", default="", help="For the report. By default, the file's name.")
@rule_column_flags
@measuring_flags
@reading_flags
def check(
    rule: Path,
    file: Path,
    out: Path | None,
    max_gap: str | None,
    confidence: float,
    as_json: bool,
    **flags: Any,
) -> int:
    """Measure a saved RULE on a later FILE, without refitting.

    The verdict is within, breached or cannot tell, by default against the rule's own tolerance. Only a breach
    exits with 3.
    """
    if out:
        check_writable(out, rule, file)
        check_suffix(out, "a check's report", ".html", ".htm")
    with terminal.progress_bar() as progress:
        import json

        from fairviz.cli.opening import held_gap, open_table, segment_columns
        from fairviz.cli.saved_rule import open_rule
        from fairviz.cli.summaries import check_lines
        from fairviz.evaluation.table_check import check_table
        from fairviz.tables.roles import Columns

        loaded, own = open_rule(rule, flags)
        limit = held_gap("--max-gap", max_gap, loaded.calibration.options)
        given = Columns(
            own.groups,
            own.score,
            segments=segment_columns(own.segments, flags["by"]),
            probabilities=own.probabilities,
            **{name: flags[name] for name in ("outcome", "event", "weight", "cluster", "title")},
        )
        table = open_table(file, given, flags, progress)
        progress(0.5, "Measuring the rule")
        found = check_table(loaded, table, given, limit, confidence)
        lines = json.dumps(found.as_json(), indent=2).splitlines() if as_json else check_lines(found)
        if out:
            from fairviz.reports.writing import write_report

            progress(0.8, "Writing the report")
            write_report(found, out, "html")
    terminal.note([*found.notes, *[f"Wrote {out}."] * bool(out)])
    terminal.show(lines)
    return BREACHED if found.verdict == "breached" else 0
