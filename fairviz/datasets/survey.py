"""What the bundled and Census tables share: named groupings, and filters that count what they remove."""

import itertools
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairviz.datasets.dataset import About, Dataset
from fairviz.errors import InputError, count
from fairviz.inputs.groups import Groups

HIGH_INCOME = 50_000

# Column → its values → readable labels. Two columns cross; a value with no label has no group.
Grouping = Mapping[str, Mapping[Any, str]]


@dataclass(frozen=True, eq=False)
class Target:
    """An outcome for every row of a table, and the words for a prediction of it."""

    values: pd.Series
    score_name: str
    is_binary: bool = False  # otherwise the values are logs of dollars


def high_income_target(is_high: pd.Series) -> Target:
    return Target(is_high, f"probability of income over ${HIGH_INCOME:,}", is_binary=True)


def income_target(income: pd.Series, over_50k: bool) -> Target:
    if over_50k:
        return high_income_target(income > HIGH_INCOME)
    return Target(np.log1p(income.clip(lower=0)), "log income")


def choose_grouping(groupings: Mapping[str, Grouping], name: str) -> Grouping:
    if name not in groupings:
        raise InputError(f"This data has no grouping {name!r}: choose from {'; '.join(groupings)}.")
    return groupings[name]


def survey_dataset(
    frame: pd.DataFrame,
    about: About,
    *,
    grouping: Grouping,
    target: Target,
    features: list[str],
    filters: Mapping[str, pd.Series],
    weights: pd.Series | None = None,
) -> Dataset:
    """Keep the rows that pass ``filters`` (the reason for leaving a row out → the rows that stay)."""
    groups, notes = _groups(frame, grouping), list(about.notes)
    kept = np.ones(len(frame), dtype=bool)
    for reason, passes in {**filters, "outside the chosen groups": groups.codes >= 0}.items():
        fails = kept & ~np.asarray(passes)
        if fails.any():
            notes.append(f"Left out {count(int(fails.sum()))} {reason}.")
            kept &= ~fails
    if not kept.any():
        raise InputError(" ".join([f"No rows of {about.title} are left.", *notes[len(about.notes) :]]))

    # The paper keeps the sensitive attribute from the model.
    notes += [
        f"The column {name} defines the groups, so it is no feature." for name in grouping if name in features
    ]
    features = [name for name in features if name not in grouping]
    if not features:
        raise InputError(f"{about.title} has no feature to predict from, apart from the groups.")
    about = replace(
        about,
        score_name=target.score_name,
        kind="probability" if target.is_binary else "log_money",
        unit="" if target.is_binary else "$",
        notes=tuple(notes),
    )
    return Dataset(
        about,
        groups.take(kept).without_empty(),
        features=frame.loc[kept, features].reset_index(drop=True),
        outcomes=target.values.to_numpy(dtype=float)[kept],
        weights=None if weights is None else weights.to_numpy(dtype=float)[kept],
    )


def _groups(frame: pd.DataFrame, grouping: Grouping) -> Groups:
    levels = [list(dict.fromkeys(labels.values())) for labels in grouping.values()]
    codes = np.array(
        [
            frame[column].map({value: level.index(label) for value, label in labels.items()}).fillna(-1)
            for (column, labels), level in zip(grouping.items(), levels, strict=True)
        ],
        dtype=np.intp,
    )
    crossed = np.ravel_multi_index(tuple(codes), [len(level) for level in levels], mode="clip")
    names: tuple[Hashable, ...] = tuple(itertools.product(*levels) if len(levels) > 1 else levels[0])
    return Groups(np.where(codes.min(axis=0) < 0, -1, crossed), names)
