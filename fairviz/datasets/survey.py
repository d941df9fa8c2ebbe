"""What the bundled and Census tables share: named groupings, and filters that count what they remove."""

import itertools
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairviz.datasets.account import RowAccount
from fairviz.datasets.dataset import About, Dataset
from fairviz.errors import InputError
from fairviz.inputs.groups import Groups
from fairviz.numerics.curves import Floats
from fairviz.rules.kinds import ScoreKind

HIGH_INCOME = 50_000

# Column → its values → readable labels. Two columns cross; a value with no label has no group.
Grouping = Mapping[str, Mapping[Any, str]]


@dataclass(frozen=True, eq=False)
class Target:
    """An outcome for every row of a table, and the words for a prediction of it."""

    values: pd.Series
    score_name: str
    kind: ScoreKind = "log_money"
    amounts: pd.Series | None = None  # the money itself, where the values are its logs


def high_income_target(is_high: pd.Series) -> Target:
    return Target(is_high, f"probability of income over ${HIGH_INCOME:,}", "probability")


def income_target(income: pd.Series, over_50k: bool, in_dollars: bool = False) -> Target:
    if over_50k:
        return high_income_target(income > HIGH_INCOME)
    if in_dollars:
        return Target(income, "predicted income", "money")
    return Target(np.log1p(income.clip(lower=0)), "predicted income", amounts=income)


def choose_grouping(groupings: Mapping[str, Grouping], name: str, noun: str = "grouping") -> Grouping:
    if name not in groupings:
        raise InputError(f"This data has no {noun} {name!r}: choose from {'; '.join(groupings) or 'none'}.")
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
    segments: Grouping | None = None,
    scores: pd.Series | None = None,
) -> Dataset:
    """Keep the rows that pass ``filters`` (the reason for leaving a row out → the rows that stay)."""
    groups, segment_labels = _groups(frame, grouping), _groups(frame, segments) if segments else None
    causes = {reason: ~np.asarray(passes) for reason, passes in filters.items()}
    causes["outside the chosen groups"] = groups.codes < 0
    if segment_labels:
        causes["with no segment"] = segment_labels.codes < 0
    account, kept = RowAccount(len(frame)).without(causes, np.ones(len(frame), dtype=bool))
    if not kept.any():
        raise InputError(" ".join([f"No rows of {about.title} are left.", *account.notes]))

    # The paper keeps the sensitive attribute from the model.
    features = [name for name in features if name not in grouping]
    if not features:
        raise InputError(f"{about.title} has no feature to predict from, apart from the groups.")
    about = replace(
        about,
        score_name=target.score_name,
        kind=target.kind,
        unit="" if target.kind == "probability" else "$",
        notes=about.notes + account.notes,
        account=account,
        weighted_by=None if weights is None else str(weights.name),
    )

    def of_kept(values: pd.Series | None) -> Floats | None:
        return None if values is None else values.to_numpy(dtype=float)[kept]

    return Dataset(
        about,
        groups.take(kept).without_empty(),
        features=frame.loc[kept, features].reset_index(drop=True),
        outcomes=of_kept(target.values),
        weights=of_kept(weights),
        scores=of_kept(scores),
        segments=segment_labels and segment_labels.take(kept).without_empty(),
        outcome_amounts=of_kept(target.amounts),
        table_mask=kept,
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
