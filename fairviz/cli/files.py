"""``fairviz fit``, ``apply``, ``report`` and ``sql``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fairviz.cli.flags import EXISTING, check_output, method_flags, table_flags
from fairviz.cli.terminal import note, printable, progress_bar
from fairviz.errors import count
from fairviz.system.progress import Progress

if TYPE_CHECKING:
    from fairviz.datasets.dataset import Dataset
    from fairviz.rules.options import Options


@click.command()
@table_flags
@method_flags
@click.option(
    "--small-groups",
    type=click.Choice(["pool", "drop"]),
    help="What to do with groups under 10 rows. By default, stop.",
)
def fit(out: Path, tau: float | None, epsilon: float | None, small_groups: Any, **flags: Any) -> None:
    """Fit a rule on all of FILE's rows, and print the gaps."""
    from fairviz.cli.fit_summary import fit_summary
    from fairviz.evaluation.pipeline import fit_and_evaluate
    from fairviz.models.scoring import score_in_sample
    from fairviz.rules.json_format import privacy_note, save_rule

    with progress_bar() as progress:
        dataset, options = _open(out, progress, **flags)
        progress(0.7, "Fitting")
        fitted = fit_and_evaluate(score_in_sample(dataset, small_groups), options, tau=tau, epsilon=epsilon)
    save_rule(fitted.rule, out)
    note(fitted.about.notes)
    click.echo("\n".join(map(printable, fit_summary(fitted))))
    note([f"Wrote {out}. {privacy_note(options)}"])


@click.command()
@click.argument("rule", type=EXISTING)
@table_flags
@click.option(
    "--allow-unseen", is_flag=True, help="Leave rows of unknown groups without a result, instead of stopping."
)
def apply(
    rule: Path, file: Path, score: str, groups: tuple[str, ...], out: Path, allow_unseen: bool, **reading: Any
) -> None:
    """Copy FILE with an adjusted_score column, in bounded memory."""
    from fairviz.rules.json_format import load_rule
    from fairviz.tables.applying import COLUMN, Applier
    from fairviz.tables.streaming import append_column

    check_output(out, rule, file)
    applier = Applier(load_rule(rule), score, groups, allow_unseen)
    with progress_bar() as progress:
        notes = append_column(file, out, COLUMN, applier, progress=progress, **reading)
    note([*notes, *applier.notes, f"Wrote {out}, with {count(applier.adjusted)} adjusted."])


@click.command()
@table_flags
@method_flags
@click.option(
    "--split", metavar="COLUMN", help="Marks each row as calibration or test. By default, a random half each."
)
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
    out: Path,
    tau: float | None,
    epsilon: float | None,
    threshold: float | None,
    small_groups: Any,
    **flags: Any,
) -> None:
    """Write a standalone HTML report, measured on held-out rows of FILE."""
    from fairviz.evaluation.pipeline import fit_and_evaluate
    from fairviz.models import score_dataset

    with progress_bar() as progress:
        dataset, options = _open(out, progress, **flags)
        scored = score_dataset(dataset, "given", small_groups=small_groups)
        evaluation = fit_and_evaluate(scored, options, tau=tau, epsilon=epsilon, threshold=threshold)
        progress(0.9, "Resampling the held-out rows")
        evaluation.to_html(out)
    note([*evaluation.about.notes, f"Wrote {out}."])


@click.command()
@click.argument("rule", type=EXISTING)
@click.option("--table", default="scores", show_default=True, help="The table to read.")
@click.option(
    "--score", metavar="COLUMN", help="By default, the column that the rule was fitted on, or 'score'."
)
@click.option(
    "--group",
    "groups",
    multiple=True,
    metavar="COLUMN",
    help="By default, as fitted, or 'group' ('group_1', 'group_2' if crossed). Repeat it for crossed groups.",
)
@click.option(
    "--dialect", type=click.Choice(["duckdb", "postgres", "spark"]), default="duckdb", show_default=True
)
def sql(rule: Path, table: str, score: str | None, groups: tuple[str, ...], dialect: str) -> None:
    """Print RULE as one SQL query. It holds the rule's knots, which are real calibration scores."""
    from fairviz.rules.json_format import load_rule
    from fairviz.rules.sql import rule_sql

    click.echo(rule_sql(load_rule(rule), table, score, groups, dialect))


def _open(
    out: Path,
    progress: Progress,
    file: Path,
    score: str,
    groups: tuple[str, ...],
    sheet: str | None,
    decimal: Any,
    outcome: str | None,
    weight: str | None,
    kind: Any,
    split: str | None = None,
    **method: Any,
) -> tuple["Dataset", "Options"]:
    from fairviz.datasets.from_table import build_dataset
    from fairviz.rules.kinds import implied_kind
    from fairviz.rules.options import Options
    from fairviz.tables.reading import read_table
    from fairviz.tables.roles import Columns

    check_output(out, file)
    options = Options.checked(**method)
    progress(0, "Reading the file")
    table = read_table(file, sheet=sheet, decimal=decimal)
    progress(0.4, "Checking the rows")
    kind = kind or implied_kind(options.link, options.loss)
    return build_dataset(table, Columns(groups, score, outcome, weight, split, (), kind))[0], options
