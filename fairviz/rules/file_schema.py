"""The shape of a rule file in each version, and the migration from one to the next."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from fairviz.errors import InputError
from fairviz.inputs.groups import MAX_GROUPS, MAX_SEGMENTS, FileColumns
from fairviz.numerics.curves import LARGEST_MAGNITUDE
from fairviz.rules.options import MOST_QUANTILES
from fairviz.rules.provenance import Provenance, ScoreWords

VERSION = 2

Part = bool | int | float | str
Label = Part | tuple[Part, ...]
Members = Annotated[list[Label], Field(min_length=1)]
Number = Annotated[float, Field(gt=-LARGEST_MAGNITUDE, lt=LARGEST_MAGNITUDE)]
Size = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Code = Annotated[int, Field(ge=0)]
Knots = Annotated[list[Number], Field(min_length=1, max_length=MOST_QUANTILES)]
# Keyed by the declared options, whose own checks judge the values.
Settings = dict[str, Part | tuple[Number | None, Number | None] | None]


class Header(BaseModel):
    format: Literal["fairviz-rule"]
    version: int


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


class Labelled(_Strict):
    label: Label
    members: Members


class Index(_Strict):
    columns: tuple[str, ...]
    labels: Annotated[list[Labelled], Field(min_length=1, max_length=MAX_SEGMENTS)]


class _Map(_Strict):
    share: Annotated[float, Field(gt=0, le=1)]
    scores: Knots
    adjusted: Knots
    chances: list[Share] | None


class SavedMap(_Map):
    group: Code
    rows: Annotated[int, Field(ge=1, lt=2**53)] | None = None
    effective_size: Annotated[float, Field(gt=0)] | None = None
    edges: list[Share] | None = None  # None when evenly spaced


class MapSet(_Strict):
    segment: Code | None
    score_range: tuple[Number, Number]
    groups: Annotated[list[SavedMap], Field(min_length=2)]


class Blind(_Strict):
    knots: Annotated[list[Number], Field(min_length=2)]
    shifts: list[Knots]
    pair_gaps: list[Size]
    chain: Annotated[list[list[Knots]], Field(min_length=1)]
    chain_pairs: list[list[Size]]
    sizes: list[Annotated[float, Field(gt=0)]]
    curves: list[Knots]


class _Common(_Strict, Header):
    settings: Settings
    tau: Size | None
    epsilon: Size
    score_range: tuple[Number, Number]


class RuleFile(_Common):
    made: Provenance = Provenance()
    note: str = ""
    score: ScoreWords = ScoreWords()
    link_offset: Annotated[Number, Field(ge=0)] = 0.0
    columns: FileColumns
    loose_labels: bool
    groups: Index
    segments: Index | None = None
    maps: list[MapSet] = []
    blind: Blind | None = None


class _GroupOfVersion1(Labelled, _Map):
    pass


class Version1(_Common):
    columns: tuple[str, ...]  # the score's, then the groups'
    groups: Annotated[list[_GroupOfVersion1], Field(min_length=2, max_length=MAX_GROUPS)]

    def migrated(self) -> RuleFile:
        maps = [
            SavedMap(group=code, **group.model_dump(include=set(_Map.model_fields)))
            for code, group in enumerate(self.groups)
        ]
        labels = [Labelled(label=group.label, members=group.members) for group in self.groups]
        return RuleFile(
            **self.model_dump(include=set(_Common.model_fields) - {"version"}),
            version=VERSION,
            columns=FileColumns(self.columns[0] if self.columns else None),
            loose_labels=bool(self.columns),
            groups=Index(columns=self.columns[1:], labels=labels),
            maps=[MapSet(segment=None, score_range=self.score_range, groups=maps)],
        )


def parsed(text: str) -> RuleFile:
    version = Header.model_validate_json(text).version
    if version == 1:
        return Version1.model_validate_json(text).migrated()
    if version != VERSION:
        raise InputError(f"it has format version {version}, and this fairviz reads versions 1 to {VERSION}.")
    return RuleFile.model_validate_json(text)
