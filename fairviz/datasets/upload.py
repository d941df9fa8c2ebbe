"""A data set from the user's own table."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairviz.datasets.dataset import About, Dataset, ScoreKind
from fairviz.errors import InputError, count
from fairviz.groups import MAX_GROUPS, Groups, fold
from fairviz.tables.cells import as_text
from fairviz.tables.export import frame_csv
from fairviz.tables.numerals import MISSING_MARKERS
from fairviz.tables.suggesting import CALIBRATION_WORDS, TEST_WORDS, Profile
from fairviz.tables.table import Table

Floats = NDArray[np.float64]

# Otherwise the later label is 1, which suits no/yes, false/true, F/P and most such pairs.
_POSITIVE_LABELS = {"accepted", "admitted", "approved", "granted", "hired", "high", "ja"}


@dataclass(frozen=True)
class Columns:
    """Which columns play which part: a score, or else features with an outcome."""

    groups: tuple[str, ...]
    score: str | None = None
    outcome: str | None = None
    weight: str | None = None
    split: str | None = None
    features: tuple[str, ...] = ()
    kind: ScoreKind | None = None


def suggest_columns(table: Table) -> Columns:
    """A first guess. ``groups`` is empty when no column could hold groups."""
    profile = Profile(table)
    split, weight, score = profile.pick_split(), profile.pick_weight(), profile.pick_score()
    group = profile.pick_group()
    outcome = profile.pick_outcome(required=score is None)
    features = profile.features(outcome) if outcome and not score else ()
    if outcome and not score and not features:  # a lone number column can only be a score
        score, outcome = outcome, None
    return Columns((group,) if group else (), score, outcome, weight, split if score else None, features)


def build_dataset(table: Table, columns: Columns) -> tuple[Dataset, NDArray[np.bool_]]:
    """The complete rows as a data set, and a mask of the table's rows that it holds."""
    columns = _resolved(table, columns)
    notes = list(table.notes)
    _check_group_count(table.sample(20_000).groups(columns.groups), columns, allowance=2)
    groups = table.groups(columns.groups)
    scores = table.numbers(columns.score) if columns.score else None
    outcomes = _outcomes(table, columns.outcome, notes) if columns.outcome else None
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
    groups = _without_empty_groups(groups.take(kept))
    _check_group_count(groups, columns)
    if weights is not None and not weights.any():
        raise InputError(f"Every weight in column {columns.weight!r} is zero.")
    if split is not None and split.min() == split.max():
        raise InputError(
            f"The split column {columns.split!r} has no {'test' if split[0] else 'calibration'} rows."
        )
    features = _features(table, columns.features, kept) if columns.features else None
    about = About(
        title=table.name,
        provenance=f"Your file {table.name}: {np.count_nonzero(kept):,} of its {count(table.n_rows)}.",
        score_name=columns.score or f"predicted {columns.outcome}",
        kind=_kind(columns.kind, scores, outcomes),
        notes=tuple(notes),
    )
    return Dataset(
        about, groups, features, outcomes, weights, scores, None if split is None else split == 1
    ), kept


def example_file() -> bytes:
    """A CSV of simulated scores, for trying the upload."""
    rows = 4_000
    random = np.random.default_rng(0)
    group = random.choice(3, rows, p=[0.5, 0.3, 0.2])
    score = random.normal(np.array([62.0, 55.0, 49.0])[group], np.array([11.0, 9.0, 12.0])[group])
    frame = {
        "id": [f"{number:06d}" for number in range(1, rows + 1)],
        "group": np.array(["Group A", "Group B", "Group C"])[group],
        "region": random.choice(["North", "South"], rows),
        "score": score.round(2),
        "outcome": (score + random.normal(0, 8, rows)).round(1),
        "weight": random.uniform(0.5, 2, rows).round(2),
    }
    return frame_csv(pd.DataFrame(frame))


def _resolved(table: Table, columns: Columns) -> Columns:
    """The columns under the table's own names, with features only where a model is to be trained."""
    groups = tuple(dict.fromkeys(map(table.find, columns.groups)))
    given = (columns.score, columns.outcome, columns.weight, columns.split)
    score, outcome, weight, split = (name and table.find(name) for name in given)
    roles = [*groups, *filter(None, (score, outcome, weight, split))]
    if repeated := [name for name in roles if roles.count(name) > 1]:
        raise InputError(f"Column {repeated[0]!r} is chosen for two roles. Give each role its own column.")
    if score:
        return Columns(groups, score, outcome, weight, split, (), columns.kind)
    features = tuple(name for name in dict.fromkeys(map(table.find, columns.features)) if name not in roles)
    if not (outcome and features):
        raise InputError("Choose a score column, or an outcome and at least one feature to train a model on.")
    if split:
        raise InputError(
            "A split column goes with existing scores. A model trained here makes its own split."
        )
    return replace(columns, groups=groups, outcome=outcome, weight=weight, features=features)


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


def _without_empty_groups(groups: Groups) -> Groups:
    present = groups.sizes() > 0
    labels = tuple(compress(groups.labels, present))
    return Groups((np.cumsum(present, dtype=np.int32) - 1)[groups.codes], labels)


def _totals_row(table: Table) -> NDArray[np.bool_]:
    """Marks the last row if it alone is headed 'Total'."""
    is_total = np.zeros(table.n_rows, dtype=bool)
    for column in table.cells.columns:
        text = as_text(column[-1:])[0].as_py() or ""
        if fold(text).rstrip(":") in ("total", "totals", "grand total", "sum"):
            is_total[-1] = as_text(column).index(text).as_py() == table.n_rows - 1
    return is_total


def _outcomes(table: Table, name: str, notes: list[str]) -> Floats:
    if table.is_numeric(name) or len(table.sample(2_000).groups([name]).labels) > 2 + len(MISSING_MARKERS):
        return table.numbers(name)
    answers = table.groups([name])
    words = [fold(label) for label in answers.names]
    # Beside Y, an N means no. Elsewhere it marks a missing value.
    pair = [
        code
        for code, word in enumerate(words)
        if word not in MISSING_MARKERS or (word == "n" and "y" in words)
    ]
    if len(pair) != 2:
        try:
            return table.numbers(name)
        except InputError as error:
            raise InputError(
                f"{error} An outcome holds numbers, or two labels such as yes and no."
            ) from error
    zero, one = pair[::-1] if words[pair[0]] in _POSITIVE_LABELS else pair
    notes.append(f"In {name!r}, {answers.names[one]!r} counts as 1 and {answers.names[zero]!r} as 0.")
    return np.select([answers.codes == one, answers.codes == zero], [1.0, 0.0], np.nan)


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


def _kind(chosen: ScoreKind | None, scores: Floats | None, outcomes: Floats | None) -> ScoreKind:
    binary = outcomes is not None and bool(((outcomes == 0) | (outcomes == 1)).all())
    negative = scores is not None and scores.min() < 0
    in_unit_range = scores is None or (not negative and scores.max() <= 1)
    if chosen is None:
        if not binary:
            return "value"
        return "probability" if in_unit_range else "logit" if negative else "ranking"
    if chosen in ("probability", "logit") and outcomes is not None and not binary:
        need = "an outcome of 0 and 1"
    elif chosen == "probability" and not in_unit_range:
        need = "scores between 0 and 1"
    elif chosen == "mean" and (negative or (outcomes is not None and outcomes.min() < 0)):
        need = "scores and outcomes that are never negative"
    elif chosen == "ranking" and scores is None:
        need = "a score column"
    else:
        return chosen
    raise InputError(f"The kind of score {chosen!r} does not fit this data: it needs {need}.")
