"""Which of a table's columns play which part."""

from dataclasses import dataclass, replace

from fairviz.errors import InputError
from fairviz.rules.kinds import ScoreKind
from fairviz.tables.suggesting import Profile
from fairviz.tables.table import Table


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


def resolved(table: Table, columns: Columns) -> Columns:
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
