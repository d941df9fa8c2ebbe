"""Which of a table's columns play which part."""

from dataclasses import dataclass, replace

from fairviz.errors import InputError
from fairviz.rules.kinds import ScoreKind
from fairviz.tables.suggesting import Profile
from fairviz.tables.table import Table

MAX_SCORES = 8


@dataclass(frozen=True)
class Columns:
    """Which columns play which part (a score, or else features with an outcome), and what they mean."""

    groups: tuple[str, ...]
    score: str | None = None
    outcome: str | None = None
    weight: str | None = None
    split: str | None = None
    features: tuple[str, ...] = ()
    kind: ScoreKind | None = None
    segments: tuple[str, ...] = ()  # a legitimate factor; several are crossed
    cluster: str | None = None  # the person or household
    event: str | None = None  # which of an outcome's two values the scores predict
    other_scores: tuple[str, ...] = ()  # other models' scores, to compare
    probabilities: tuple[str, ...] = ()  # of belonging to each group
    implied_kind: ScoreKind | None = None  # by a link or a loss, for when no kind is named
    # For presentation. What is blank comes from the file.
    title: str = ""
    score_name: str = ""
    unit: str = ""
    higher_is_better: bool = True

    @property
    def given_kind(self) -> ScoreKind | None:
        return self.kind or self.implied_kind


def suggest_columns(table: Table) -> Columns:
    """A first guess. ``groups`` is empty when no column could hold groups. Weights are never guessed."""
    profile = Profile(table)
    split, score = profile.pick_split(), profile.pick_score()
    group = profile.pick_group()
    outcome = profile.pick_outcome(required=score is None)
    features = profile.features(outcome) if outcome and not score else ()
    if outcome and not score and not features:  # a lone number column can only be a score
        score, outcome = outcome, None
    return Columns((group,) if group else (), score, outcome, None, split if score else None, features)


def resolved(table: Table, columns: Columns) -> Columns:
    """The columns under the table's own names, each in one role."""

    def found(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(table.find, names)))

    given = (columns.score, columns.outcome, columns.weight, columns.split, columns.cluster)
    score, outcome, weight, split, cluster = (table.find(name) if name else None for name in given)
    groups, segments, probabilities = map(found, (columns.groups, columns.segments, columns.probabilities))
    other_scores = tuple(name for name in found(columns.other_scores) if name != score)
    single = filter(None, (score, outcome, weight, split, cluster))
    roles = [*groups, *single, *other_scores, *probabilities]
    if repeated := [name for name in roles if [*roles, *segments].count(name) > 1]:
        raise InputError(f"Column {repeated[0]!r} is chosen for two roles. Give each role its own column.")
    features = tuple(name for name in found(columns.features) if name not in roles)
    if not score and (other_scores or not (outcome and features)):
        raise InputError("Choose a score column, or an outcome and at least one feature to train a model on.")
    if split and features:
        raise InputError(
            "A split column goes with existing scores. A model trained here makes its own split."
        )
    if len(other_scores) >= MAX_SCORES:
        raise InputError(f"At most {MAX_SCORES} score columns can be compared, not {len(other_scores) + 1}.")
    return replace(
        columns,
        groups=groups,
        score=score,
        outcome=outcome,
        weight=weight,
        split=split,
        features=features,
        segments=segments,
        cluster=cluster,
        other_scores=other_scores,
        probabilities=probabilities,
    )
