"""``fairviz report``."""

from pathlib import Path
from typing import Any

import click

from fairviz.cli import terminal
from fairviz.cli.flags import EXISTING, WRITTEN, column, fitting_flags, max_gap_flag
from fairviz.system.progress import portion
from fairviz.system.storage import check_suffix, check_writable


@click.command()
@click.argument("file", type=EXISTING)
@click.option("-o", "--out", required=True, type=WRITTEN, help="The report as .html, or slides as .pptx.")
@click.option("--save-rule", "rule", type=WRITTEN, help="Also write the very rule that the report describes.")
@click.option("--title", default="", help="By default, the file's name.")
@column("--score", "scores", required=True, multiple=True, help="Repeat it to compare up to 8 models.")
@fitting_flags
@max_gap_flag
@column("--split", help="Marks each row as calibration or test. By default, a random half each.")
@click.option(
    "--threshold", type=float, help="For yes-or-no outcomes, the prediction from which a row is selected."
)
@click.option(
    "--small-groups",
    type=click.Choice(["pool", "drop"]),
    default="pool",
    show_default=True,
    help="What to do with groups under 30 calibration rows.",
)
def report(
    file: Path,
    out: Path,
    rule: Path | None,
    scores: tuple[str, ...],
    small_groups: Any,
    note: str | None,
    **flags: Any,
) -> None:
    """Write a standalone report or slides, measured on held-out rows of FILE.

    A file too small to split is fitted and measured on all its rows, and the report says so.
    """
    check_writable(out, file)
    check_suffix(out, "a report", ".html", ".htm", ".pptx")
    if rule:
        check_writable(rule, file)
        check_suffix(rule, "a rule", ".json")
        if rule.resolve() == out.resolve():
            raise click.UsageError("The report and the rule need different names.")
    elif note:
        raise click.UsageError("--note is saved with the rule, so it needs --save-rule.")
    if len(scores) > 1 and flags["budget"] is not None:
        raise click.UsageError("Models are compared at a common gap, so --budget goes with a single --score.")

    with terminal.progress_bar() as progress:
        from fairviz.cli.fit_request import FitRequest
        from fairviz.cli.opening import held_gap
        from fairviz.models.scoring import score_alternatives
        from fairviz.plotting.explore_scene import Focus
        from fairviz.reports.writing import write_report
        from fairviz.rules.json_format import privacy_note, save_rule

        request = FitRequest.read(file, scores, progress, **flags)
        models = score_alternatives(request.dataset, small_groups=small_groups)
        if len(models) > 1:
            comparison = request.compare(models, progress)
            described = comparison.results[comparison.leader]
        else:
            comparison, described = None, request.evaluate(models.popitem()[1], progress)
        write_report(
            comparison or described,
            out,
            "pptx" if out.suffix.lower() == ".pptx" else "html",
            other=request.seeing_the_group(described),
            focus=Focus(limit=held_gap("--max-gap", flags["max_gap"], described.options)),
            progress=portion(progress, 0.75, 1),
        )
        if rule:
            save_rule(described.rule, rule, note)
    assert described.about.account is not None
    terminal.note([*described.about.notes, described.about.account.sentence, f"Wrote {out}."])
    if rule:
        score = described.calibration.columns.score
        terminal.note([f"Wrote {rule}, which adjusts {score!r}. {privacy_note(request.options)}"])
