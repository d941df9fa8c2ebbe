"""A saved rule, and the columns that a command's flags give it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fairviz.cli import terminal
from fairviz.inputs.groups import Groups, fold
from fairviz.rules.base import Rule
from fairviz.rules.json_format import load_rule
from fairviz.rules.rule_columns import RuleColumns


def open_rule(path: Path, flags: Mapping[str, Any]) -> tuple[Rule, RuleColumns]:
    rule = load_rule(path)
    source, probabilities, notes = rule.calibration, flags["probabilities"], list[str]()
    is_renamed = not set(map(fold, probabilities)) <= set(map(fold, source.columns.probabilities))
    if is_renamed and not source.keeps_order:  # matched to the groups as `fit` matches them
        from fairviz.datasets.probability_columns import columns_by_group  # loads pandas

        groups = Groups(np.zeros(0, int), source.group_index.labels)
        probabilities = [name or "" for name in columns_by_group(probabilities, groups, notes)]
        terminal.note(notes)
    elif probabilities and not source.keeps_order:
        probabilities += ("",) * source.columns.probabilities.count("")
    return rule, RuleColumns.of(
        rule, flags["score"], flags["groups"], flags["within"], probabilities, flags.get("result")
    )
