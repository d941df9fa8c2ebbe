"""A data set from the user's own table."""

from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairviz.datasets.dataset import About, Dataset
from fairviz.errors import InputError, count
from fairviz.inputs.groups import MAX_GROUPS, FileColumns, Groups, fold
from fairviz.numerics.curves import Floats
from fairviz.rules.kinds import score_kind
from fairviz.tables.cells import as_text
from fairviz.tables.numerals import MISSING_MARKERS
from fairviz.tables.outcomes import read_outcomes
from fairviz.tables.roles import Columns, resolved
from fairviz.tables.suggesting import CALIBRATION_WORDS, TEST_WORDS
from fairviz.tables.table import Table

MODEL_SCORE = "model_score"  # the exported column of a model trained here


def build_dataset(table: Table, columns: Columns) -> tuple[Dataset, NDArray[np.bool_]]:
    """The complete rows as a data set, and a mask of the table's rows that it holds."""
    columns = resolved(table, columns)
    notes = list(table.notes)
    _check_group_count(table.sample(20_000).groups(columns.groups), columns, allowance=2)
    groups = table.groups(columns.groups)
    scores = table.numbers(columns.score) if columns.score else None
    outcomes = read_outcomes(table, columns.outcome, scores, notes) if columns.outcome else None
    weights = _weights(table, columns.weight) if columns.weight else None
    split = _split(table, columns.split) if columns.split else None

    kept = np.ones(table.n_rows, dtype=bool)
    totals = _totals_row(table)
    causes = {"of totals": totals, "with no group": groups.codes < 0}
    for role, values in {
        "score": scores,
        "outcome": outcomes,
        "weight": weights,
        "split value": split,
    }.items():
        if values is not None:
            causes[f"with no {role}"] = np.isnan(values)
    reasons = []
    for cause, lacking in causes.items():
        if lost := np.count_nonzero(kept & lacking):
            reasons.append(f"{count(int(lost))} {cause}")
            kept &= ~lacking
    if not kept.any():
        raise InputError(f"{table.name} has no complete rows: it has {', '.join(reasons)}.")
    notes += [f"Left out {reason}." for reason in reasons]

    scores, outcomes, weights, split = (
        v if v is None else v[kept] for v in (scores, outcomes, weights, split)
    )
    emptied = (groups.take(~totals).sizes() > 0) & (groups.take(kept).sizes() == 0)
    if names := list(compress(groups.names, emptied)):
        notes.append(f"No rows are left in {count(len(names), 'group')}: {', '.join(names[:10])}.")
    groups = replace(groups.take(kept).without_empty(), columns=columns.groups)
    _check_group_count(groups, columns)
    if weights is not None and not weights.any():
        raise InputError(f"Every weight in column {columns.weight!r} is zero.")
    if split is not None and split.min() == split.max():
        raise InputError(
            f"The split column {columns.split!r} has no {'test' if split[0] else 'calibration'} rows."
        )
    features = _features(table, columns.features, kept) if columns.features else None
    kind = score_kind(columns.kind, scores, outcomes)
    if kind == "logit" and columns.kind is None:
        notes.append("The scores are taken as log-odds, since that fits the outcomes.")
    about = About(
        title=table.name,
        provenance=f"Your file {table.name}: {np.count_nonzero(kept):,} of its {count(table.n_rows)}.",
        score_name=columns.score or f"predicted {columns.outcome}",
        kind=kind,
        notes=tuple(notes),
        columns=FileColumns(columns.score or table.free_name(MODEL_SCORE), columns.outcome, columns.weight),
    )
    return Dataset(
        about, groups, features, outcomes, weights, scores, None if split is None else split == 1
    ), kept


def _check_group_count(groups: Groups, columns: Columns, allowance: int = 1) -> None:
    """``allowance`` is for a first look at a sample, whose incomplete rows are still in."""
    found, names = len(groups.labels), " × ".join(map(repr, columns.groups))
    if found > max(len(groups.codes) / 2, 10):
        raise InputError(
            f"{names} has a different value in most rows, like an ID or a measurement. "
            "Choose a column of a few shared labels, such as sex or region, as the group."
        )
    if found > MAX_GROUPS * allowance:
        raise InputError(
            f"{names} gives at least {found:,} groups, and the limit is {MAX_GROUPS}. "
            "Choose a column with fewer labels, or merge the rare ones."
        )


def _totals_row(table: Table) -> NDArray[np.bool_]:
    """Marks the last row if it alone is headed 'Total'."""
    is_total = np.zeros(table.n_rows, dtype=bool)
    for column in table.cells.columns:
        text = as_text(column[-1:])[0].as_py() or ""
        if fold(text).rstrip(":") in ("total", "totals", "grand total", "sum"):
            is_total[-1] = as_text(column).index(text).as_py() == table.n_rows - 1
    return is_total


def _weights(table: Table, name: str) -> Floats:
    weights = table.numbers(name)
    if (weights < 0).any():
        row = int((weights < 0).argmax())
        raise InputError(f"Column {name!r}, data row {row + 1:,}: the weight {weights[row]:g} is negative.")
    return weights


def _split(table: Table, name: str) -> Floats:
    """1 for calibration, 0 for test and NaN for neither."""
    meanings = (
        dict.fromkeys(MISSING_MARKERS, np.nan)
        | dict.fromkeys(CALIBRATION_WORDS, 1.0)
        | dict.fromkeys(TEST_WORDS, 0.0)
    )
    for rows in (table.sample(2_000), table):  # the sample refuses an ID column quickly
        parts = rows.groups([name])
        if unknown := [label for label in parts.names if fold(label) not in meanings]:
            raise InputError(
                f"The split column {name!r} holds {unknown[0][:40]!r}. Mark each row as "
                "calibration (or train, fit) or as test (or holdout, validation)."
            )
    return np.array([*(meanings[fold(label)] for label in parts.names), np.nan])[parts.codes]


def _features(table: Table, names: tuple[str, ...], kept: NDArray[np.bool_]) -> pd.DataFrame:
    def feature(name: str) -> Floats | pd.Categorical:
        if table.is_numeric(name):
            return table.numbers(name)[kept]
        labels = table.groups([name])
        return pd.Categorical.from_codes(labels.codes[kept], labels.names).remove_unused_categories()

    return pd.DataFrame({name: feature(name) for name in names}, copy=False)
