"""The files that a command reads, as its flags describe them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fairviz.cli import terminal
from fairviz.datasets.probability_columns import columns_by_group
from fairviz.errors import InputError
from fairviz.inputs.groups import Groups, fold
from fairviz.rules.base import Rule
from fairviz.rules.json_format import load_rule
from fairviz.rules.rule_columns import RuleColumns
from fairviz.system.progress import Progress
from fairviz.tables.reading import read_table
from fairviz.tables.roles import Columns
from fairviz.tables.table import Table

Flags = Mapping[str, Any]


def open_rule(path: Path, flags: Flags) -> tuple[Rule, RuleColumns]:
    rule = load_rule(path)
    source, probabilities, notes = rule.calibration, flags["probabilities"], list[str]()
    is_renamed = not set(map(fold, probabilities)) <= set(map(fold, source.columns.probabilities))
    if is_renamed and not source.keeps_order:  # matched to the groups as `fit` matches them
        groups = Groups(np.zeros(0, int), source.group_index.labels)
        probabilities = [name or "" for name in columns_by_group(probabilities, groups, notes)]
        terminal.note(notes)
    elif probabilities and not source.keeps_order:
        probabilities += ("",) * source.columns.probabilities.count("")
    return rule, RuleColumns.of(
        rule, flags["score"], flags["groups"], flags["within"], probabilities, flags.get("result")
    )


def open_table(file: Path, columns: Columns, flags: Flags, progress: Progress) -> Table:
    progress(0, "Reading the file")
    return read_table(file, wanted=(columns.score, *columns.groups), **reading_of(flags))


def reading_of(flags: Flags) -> dict[str, Any]:
    return {name: flags[name] for name in ("sheet", "header", "decimal")}


def segment_columns(within: tuple[str, ...], by: tuple[str, ...]) -> tuple[str, ...]:
    if within and by:
        raise InputError("A rule that holds within segments is shown by those segments. Leave out --by.")
    return within or by


def held_gap(typed: str, rule: Rule) -> float:
    """A gap on the measured scale, from a number on that scale or a percentage as reports show it."""
    from fairviz.datasets.dataset import About
    from fairviz.plotting.units import units_for
    from fairviz.rules.kinds import implied_kind

    try:
        number = float(typed.removesuffix("%"))
    except ValueError:
        raise InputError(f"--max-gap must be a number, or a percentage such as 5%, not {typed!r}.") from None
    if not typed.endswith("%") or number < 0:
        return number
    options = rule.calibration.options
    kind = options.kind or implied_kind(options.link, options.loss) or "value"
    gap = units_for(About("", "", kind=kind), options.link).gap
    if not gap.unit.startswith(("%", "percent")):
        raise InputError(
            "This rule measures its gap in the score's units, so --max-gap cannot be a percentage."
        )
    return float(gap.held(number))
