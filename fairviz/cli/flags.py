"""Flags that several subcommands share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from fairviz.errors import InputError

EXISTING = click.Path(exists=True, dir_okay=False, path_type=Path)
Decorator = Callable[[Callable[..., Any]], Any]


def _together(*decorators: Decorator) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _choice(name: str, choices: str, meaning: str) -> Decorator:
    """The first choice is the default."""
    options = choices.split()
    return click.option(
        name,
        type=click.Choice(options, case_sensitive=False),
        default=options[0],
        show_default=True,
        help=meaning,
    )


table_flags = _together(
    click.argument("file", type=EXISTING),
    click.option("--score", required=True, metavar="COLUMN", help="The scores to adjust."),
    click.option(
        "--group",
        "groups",
        required=True,
        multiple=True,
        metavar="COLUMN",
        help="The groups. Repeat it to cross columns.",
    ),
    click.option(
        "-o",
        "--out",
        required=True,
        type=click.Path(dir_okay=False, path_type=Path),
        help="The file to write.",
    ),
    click.option("--sheet", help="A workbook's sheet. By default, the first table."),
    click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark, where the file leaves it unclear."
    ),
)

method_flags = _together(
    click.option("--outcome", metavar="COLUMN", help="What really happened."),
    click.option("--weight", metavar="COLUMN", help="Sample weights."),
    click.option(
        "--kind",
        type=click.Choice(["value", "probability", "logit", "mean", "ranking"]),
        help="What a score is, which decides how accuracy is measured. By default, worked out.",
    ),
    _choice("--norm", "2 1 inf", "The Wasserstein norm."),
    click.option("--tau", type=float, help="The tolerance as a share of the original gap.  [default: 0.5]"),
    click.option("--epsilon", type=float, help="The tolerance in the score's units."),
    _choice(
        "--loss",
        "squared logistic poisson",
        "Logistic needs logits or --link logit; Poisson, log means or --link log.",
    ),
    _choice("--cost", "plugin observed concomitant", "Stay near the scores, or near the outcomes."),
    _choice("--ties", "keep split", "Keep equal scores equal, or split them by lottery."),
    _choice("--link", "identity logit log sigmoid", "Measure and adjust on this scale, then convert back."),
    click.option(
        "--bounds", type=float, nargs=2, metavar="LOW HIGH", help="Limits on every result; inf is allowed."
    ),
    click.option("--n-quantiles", type=int, help="Ranks per group."),
    click.option(
        "--random-state",
        "--seed",
        type=int,
        default=0,
        show_default=True,
        help="Seeds the lottery and resampling.",
    ),
)


def check_output(out: Path, *inputs: Path) -> None:
    """Before any work, so that a long run does not fail at its end."""
    if out.exists() and any(out.samefile(path) for path in inputs):
        raise InputError(f"Cannot write {out}: it is an input. Choose another name.")
    if not out.resolve().parent.is_dir():
        raise InputError(f"Cannot write {out}: its folder does not exist.")
    if not os.access(out.resolve().parent, os.W_OK):
        raise InputError(f"Cannot write {out}: its folder is read-only.")
