"""``fairviz fit``."""

from pathlib import Path
from typing import Any

import click

from fairviz.cli import terminal
from fairviz.cli.flags import EXISTING, WRITTEN, column, fitting_flags
from fairviz.system.storage import check_suffix, check_writable


@click.command()
@click.argument("file", type=EXISTING)
@click.option("-o", "--out", required=True, type=WRITTEN, help="The rule to write, as .json.")
@column("--score", "scores", required=True, multiple=True, help="The scores to adjust.")
@fitting_flags
@click.option(
    "--small-groups",
    type=click.Choice(["pool", "drop"]),
    help="What to do with groups under 10 rows. By default, stop.",
)
def fit(
    file: Path, out: Path, scores: tuple[str, ...], small_groups: Any, note: str | None, **flags: Any
) -> None:
    """Fit a rule on all of FILE's rows, and print what it does to them."""
    check_writable(out, file)
    check_suffix(out, "a rule", ".json")
    if len(scores) > 1:
        raise click.UsageError("A rule adjusts one --score. To compare several, use `fairviz report`.")
    with terminal.progress_bar() as progress:
        from fairviz.cli.fit_request import FitRequest
        from fairviz.cli.summaries import fit_lines
        from fairviz.models.scoring import score_in_sample
        from fairviz.rules.json_format import privacy_note, save_rule

        request = FitRequest.read(file, scores, progress, **flags)
        fitted = request.evaluate(score_in_sample(request.dataset, small_groups), progress)
        progress(0.8, "Measuring the rows")
        summary = fit_lines(fitted)
        save_rule(fitted.rule, out, note)
    terminal.note(fitted.about.notes)
    terminal.show(summary)
    terminal.note([f"Wrote {out}. {privacy_note(fitted.options)}"])
