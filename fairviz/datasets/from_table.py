"""A data set from the user's own table."""

from itertools import compress

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from fairviz.datasets.account import RowAccount
from fairviz.datasets.dataset import MODEL_SCORE, About, Dataset
from fairviz.datasets.probability_columns import columns_by_group, probability_matrix
from fairviz.errors import InputError, count
from fairviz.inputs.groups import MAX_GROUPS, MAX_SEGMENTS, FileColumns, Groups, fold, group_name
from fairviz.numerics.curves import Floats, Indices
from fairviz.rules.kinds import ScoreKind, score_kind
from fairviz.rules.rule_columns import RESULT
from fairviz.tables.cells import as_text
from fairviz.tables.currency import column_currency
from fairviz.tables.numerals import MISSING_MARKERS, currency_of
from fairviz.tables.outcomes import read_outcomes
from fairviz.tables.roles import Columns, resolved
from fairviz.tables.suggesting import CALIBRATION_WORDS, TEST_WORDS
from fairviz.tables.table import Table

_LABEL_LIMITS = {"group": (MAX_GROUPS, "sex or region"), "segment": (MAX_SEGMENTS, "job family or grade")}


def dataset_of(table: Table, columns: Columns) -> Dataset:
    """The table's rows that can be scored, with an account of the others."""
    columns, notes = resolved(table, columns), list(table.notes)
    groups = _labels(table, columns.groups, "group", notes)
    segments = _labels(table, columns.segments, "segment", notes) if columns.segments else None
    clusters = table.identifiers(columns.cluster) if columns.cluster else None
    scores = {name: table.numbers(name, notes) for name in (columns.score, *columns.other_scores) if name}
    probabilities = {name: table.numbers(name) for name in columns.probabilities}
    weights = _weights(table, columns.weight) if columns.weight else None
    split = _split(table, columns.split) if columns.split else None

    causes = {"of totals": table.totals_row(), "with no group": groups.codes < 0}
    needed = {f"score in {name!r}" if len(scores) > 1 else "score": scores[name] for name in scores}
    needed |= {f"probability in {name!r}": probabilities[name] for name in probabilities}
    for role, values in (needed | {"weight": weights, "split value": split}).items():
        if values is not None:
            causes[f"with no {role}"] = np.isnan(values)
    if segments is not None:
        causes["with no segment"] = segments.codes < 0
    if clusters is not None:
        causes[f"with nothing in {columns.cluster!r}"] = clusters < 0
    account, kept = RowAccount(table.n_rows).without(causes, np.ones(table.n_rows, dtype=bool))
    if not kept.any():
        reasons = ", ".join(f"{count(rows)} {cause}" for cause, rows in account.left_out)
        raise InputError(f"{table.name} has no complete rows: it has {reasons or 'none at all'}.")
    notes += account.notes

    scores, probabilities = ({name: v[kept] for name, v in part.items()} for part in (scores, probabilities))
    main_scores = scores.pop(columns.score) if columns.score else None
    outcomes = event = None
    if columns.outcome:
        outcomes, event = read_outcomes(
            table, columns.outcome, kept, main_scores, columns.given_kind, columns.event, notes
        )
    if weights is not None and not weights[kept].any():
        raise InputError(f"Every weight in column {columns.weight!r} is zero.")
    if split is not None:
        _check_split(table, columns, np.where(kept, split, np.nan), clusters)
    left_out, groups = groups.take(~(kept | causes["of totals"])), groups.take(kept).without_empty()
    lost = compress(left_out.labels, left_out.sizes())
    if names := [group_name(label) for label in lost if label not in groups.labels]:
        notes.append(f"No rows are left in {count(len(names), 'group')}: {', '.join(names[:10])}.")
    _check_label_count(groups, "group")
    by_group = columns_by_group(columns.probabilities, groups, notes) if probabilities else ()

    currency = column_currency(table, columns.score or columns.outcome or "")
    is_money = bool(currency or currency_of(pa.chunked_array([[columns.unit]])))
    kind = _kind(columns, main_scores, scores, outcomes, is_money)
    if kind == "logit" and columns.given_kind is None:
        notes.append("The scores are taken as log-odds, since that fits the outcomes.")
    about = About(
        title=columns.title or table.name,
        provenance="A table given in Python." if table.exact_labels else f"Your file {table.name}.",
        score_name=columns.score_name or _score_name(columns),
        kind=kind,
        notes=tuple(notes),
        unit=columns.unit or (currency if kind == "money" else ""),
        higher_is_better=columns.higher_is_better,
        model_name=table.header(columns.score) if columns.score and scores else About.model_name,
        columns=_file_columns(table, columns, event, by_group),
        account=account,
        weighted_by=columns.weight,
    )
    return Dataset(
        about,
        groups,
        features=_features(table, columns.features, kept) if columns.features else None,
        outcomes=outcomes,
        weights=None if weights is None else weights[kept],
        scores=main_scores,
        is_calibration=None if split is None else split[kept] == 1,
        segments=segments and _check_label_count(segments.take(kept).without_empty(), "segment"),
        clusters=None if clusters is None else pd.factorize(clusters[kept])[0],
        other_scores={table.header(name): values for name, values in scores.items()},
        model_column=table.free_name(MODEL_SCORE),
        group_probabilities=probability_matrix(by_group, probabilities) if probabilities else None,
        table_mask=kept,
    )


def _score_name(columns: Columns) -> str:
    if columns.score and not columns.other_scores:
        return columns.score
    return f"predicted {columns.outcome}" if columns.outcome else "score"


def _file_columns(
    table: Table, columns: Columns, event: str | None, probabilities: tuple[str | None, ...]
) -> FileColumns:
    score, outcome, weight, cluster = (
        name and table.header(name)
        for name in (columns.score, columns.outcome, columns.weight, columns.cluster)
    )
    result = table.free_name(RESULT)
    headers = tuple(table.header(name) if name else "" for name in probabilities)
    return FileColumns(
        score or table.free_name(MODEL_SCORE), outcome, weight, cluster, event, result, headers
    )


def _kind(
    columns: Columns,
    scores: Floats | None,
    others: dict[str, Floats],
    outcomes: Floats | None,
    is_money: bool,
) -> ScoreKind:
    known = slice(None) if outcomes is None else ~np.isnan(outcomes)

    def kind_of(values: Floats | None) -> ScoreKind:
        return score_kind(columns.given_kind, *(v if v is None else v[known] for v in (values, outcomes)))

    kind = kind_of(scores)
    for name, values in others.items():
        if (other := kind_of(values)) != kind:
            raise InputError(
                f"{columns.score!r} looks like a score of kind {kind!r} and {name!r} like {other!r}. "
                "Scores to compare must be on one scale."
            )
    return "money" if is_money and kind in ("value", "mean") and columns.kind is None else kind


def _labels(table: Table, names: tuple[str, ...], role: str, notes: list[str]) -> Groups:
    _check_label_count(table.sample(20_000).groups(names), role, allowance=2)
    return table.groups(names, notes)


def _check_label_count(labels: Groups, role: str, allowance: int = 1) -> Groups:
    """``allowance`` is for a first look at a sample, whose incomplete rows are still in."""
    found, names = len(labels.labels), " × ".join(map(repr, labels.columns))
    limit, examples = _LABEL_LIMITS[role]
    if found > max(len(labels.codes) / 2, 10):
        raise InputError(
            f"{names} has a different value in most rows, like an ID or a measurement. "
            f"Choose a column of a few shared labels, such as {examples}, as the {role}."
        )
    if found > limit * allowance:
        raise InputError(
            f"{names} gives at least {found:,} {role}s, and the limit is {limit}. "
            "Choose a column with fewer labels, or merge the rare ones."
        )
    return labels


def _check_split(table: Table, columns: Columns, split: Floats, clusters: Indices | None) -> None:
    if not (split == 0).any() or not (split == 1).any():
        lacking = "test" if (split == 1).any() else "calibration"
        raise InputError(f"The split column {columns.split!r} has no {lacking} rows.")
    if clusters is None or columns.cluster is None:
        return
    if len(shared := np.intersect1d(clusters[split == 0], clusters[split == 1])):
        example = as_text(table.column(columns.cluster))[int((clusters == shared[0]).argmax())].as_py()
        raise InputError(
            f"The split column {columns.split!r} puts {count(len(shared), 'value')} of {columns.cluster!r}, "
            f"such as {example[:40]!r}, on both sides, so the test rows would not be new people. "
            "Mend it, or leave the split to fairviz."
        )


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
