"""Flags that several subcommands share."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

from fairviz.rules.declared import DECLARED, DEFAULT_TAU, Option

EXISTING = click.Path(exists=True, dir_okay=False, path_type=Path)
WRITTEN = click.Path(dir_okay=False, path_type=Path)
Decorator = Callable[[Callable[..., Any]], Any]


def share(text: str) -> float:
    """0.05, or 5%."""
    if text.endswith("%"):
        return float(f"{text[:-1].strip()}e-2")
    if float(text) > 1:
        raise ValueError(f"{text} is more than the whole. For a percentage, write {text}%.")
    return float(text)


def header_row(text: str) -> int:
    """A line or sheet row from 1, or 0 for none."""
    if (row := 0 if text.lower() == "none" else int(text)) < 0:
        raise ValueError("Rows count from 1.")
    return row


def column(*names: str, help: str, **settings: Any) -> Decorator:
    return click.option(*names, metavar="COLUMN", help=help, **settings)


def together(*decorators: Decorator) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _declared(option: Option) -> Decorator:
    kind = share if option.name == "max_relative_change" else option.type
    return click.option(
        option.flag,
        *["--seed"] * (option.name == "random_state"),
        type=click.Choice(list(option.choices), case_sensitive=False) if option.choices else kind,
        nargs=option.count,
        metavar="LOW HIGH" if option.count == 2 else None,
        default=str(option.default) if option.choices and option.default else option.default,
        show_default=True,
        help=option.help,
    )


def reading_of(flags: Mapping[str, Any]) -> dict[str, Any]:
    return {name: flags[name] for name in ("sheet", "header", "decimal")}


reading_flags = together(
    click.option("--sheet", help="A workbook's sheet. By default, the first that has the columns."),
    click.option(
        "--header",
        type=header_row,
        metavar="ROW",
        help="The header's line or sheet row, from 1. With 'none', columns are 'column 1' and so on.",
    ),
    click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark, where the file leaves it unclear."
    ),
)

# For measuring a rule, whether it is being fitted or was saved.
measuring_flags = together(
    column("--outcome", help="What really happened."),
    click.option("--event", metavar="LABEL", help="Which of an outcome's two values the scores predict."),
    column("--weight", help="Sample weights."),
    column("--person", "cluster", help="The person or household, where one can have several rows."),
    column("--by", multiple=True, help="Only show the gaps by this segment. Repeat it to cross columns."),
)

fitting_flags = together(
    column("--group", "groups", required=True, multiple=True, help="The groups. Repeat it to cross columns."),
    measuring_flags,
    column("--within", multiple=True, help="Hold the tolerance within each segment, such as a job level."),
    column(
        "--probability",
        "probabilities",
        multiple=True,
        help="Fit a rule that is blind to the group, from each group's estimated probability. Repeat it.",
    ),
    click.option("--tau", type=float, help=f"The tolerance as a share of the gap.  [default: {DEFAULT_TAU}]"),
    click.option(
        "--epsilon",
        metavar="GAP",
        help="The tolerance in the score's units on the linked scale, or as 5% for a gap in percent.",
    ),
    click.option(
        "--budget",
        "--max-total-change",
        type=share,
        help="Take the smallest gap that moves the scores' total by at most this share: 0.02 or 2%.",
    ),
    click.option(
        "--percent",
        is_flag=True,
        help="The scores are money: measure the gap in percent, and keep the total. Short for "
        "--kind money --link log.",
    ),
    *map(_declared, DECLARED.values()),
    click.option("--score-name", default="", help="What to call the score. By default, its column's name."),
    click.option("--unit", default="", help="A currency's symbol, or a word such as points."),
    click.option(
        "--higher-is",
        type=click.Choice(["better", "worse"]),
        default="better",
        show_default=True,
        help="What a higher score is for the person.",
    ),
    click.option("--note", help="Any text to save with the rule."),
    reading_flags,
)

# For a saved rule, which knows the columns that it was fitted on.
rule_column_flags = together(
    column("--score", help="By default, as fitted, or else 'score'."),
    column(
        "--group",
        "groups",
        multiple=True,
        help="By default, as fitted, or else 'group'. Repeat it for crossed groups, which match by name.",
    ),
    column("--within", multiple=True, help="The segments, if the rule has any. By default, as fitted."),
    column(
        "--probability",
        "probabilities",
        multiple=True,
        help="Each group's probability, for a blind rule. By default, as fitted.",
    ),
)
max_gap_flag = click.option(
    "--max-gap",
    metavar="GAP",
    help="The limit that the gap is judged against: in the units of epsilon, or as 5% for a gap in percent.",
)
result_flag = click.option(
    "--column", "result", metavar="NAME", help="The new column. By default, adjusted_score."
)
