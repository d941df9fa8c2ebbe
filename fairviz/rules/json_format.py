"""A rule as versioned JSON, checked on loading."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from fairviz.errors import InputError
from fairviz.inputs.groups import MAX_GROUPS, FileColumns
from fairviz.numerics.curves import LARGEST_MAGNITUDE
from fairviz.numerics.distances import gap
from fairviz.rules.base import Rule
from fairviz.rules.group_index import GroupIndex, plain_label
from fairviz.rules.options import MOST_QUANTILES, Options
from fairviz.rules.quantile_rule import QuantileCalibration, QuantileRule
from fairviz.system.storage import atomic_path

VERSION = 1
MOST_BYTES = 100_000_000

Part = bool | int | float | str
Label = Part | tuple[Part, ...]
Number = Annotated[float, Field(gt=-LARGEST_MAGNITUDE, lt=LARGEST_MAGNITUDE)]
Share = Annotated[float, Field(ge=0, le=1)]
Knots = Annotated[list[Number], Field(min_length=1, max_length=MOST_QUANTILES)]


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


class _Settings(_Strict):
    norm: int | str
    loss: str
    cost: str
    ties: str
    bounds: tuple[Number | None, Number | None] | None
    n_quantiles: int | None
    random_state: int
    link: str


class _Group(_Strict):
    label: Label
    members: Annotated[list[Label], Field(min_length=1)]
    share: Annotated[float, Field(gt=0, le=1)]
    scores: Knots
    adjusted: Knots
    chances: list[Share] | None


class _File(_Strict):
    format: Literal["fairviz-rule"]
    version: int
    settings: _Settings
    tau: Annotated[float, Field(ge=0)] | None
    epsilon: Annotated[float, Field(ge=0)]
    score_range: tuple[Number, Number]
    columns: tuple[str, ...]
    groups: Annotated[list[_Group], Field(min_length=2, max_length=MAX_GROUPS)]


class _Header(BaseModel):
    format: Literal["fairviz-rule"]
    version: int


def privacy_note(options: Options) -> str:
    if options.cost == "plugin":
        return "The rule's knots are real calibration scores. It holds no identifiers and no outcomes."
    return (
        "The rule's knots are real calibration scores. It holds no identifiers, but with this cost some of "
        "its results can be individual people's outcomes."
    )


def rule_json(rule: Rule) -> str:
    assert isinstance(rule, QuantileRule)
    source, group_index = rule.calibration, rule.calibration.group_index
    groups: list[Any] = [
        {
            "label": plain_label(label),
            "members": [plain_label(member) for member in group_index.members[code]],
            "share": float(source.shares[code]),
            "scores": source.curves[code].tolist(),
            "adjusted": rule.curves[code].tolist(),
            "chances": None if source.chances is None else source.chances[code].clip(0, 1).tolist(),
        }
        for code, label in enumerate(group_index.labels)
    ]
    return _File(
        format="fairviz-rule",
        version=VERSION,
        settings=_Settings(
            **{k: v for k, v in source.options.as_given().items() if k in _Settings.model_fields}
        ),
        tau=rule.tau,
        epsilon=rule.epsilon,
        score_range=source.span,
        columns=(source.columns.score, *group_index.columns) if source.columns.score else (),
        groups=groups,
    ).model_dump_json()


def save_rule(rule: Rule, path: str | os.PathLike[str]) -> None:
    with atomic_path(path) as partial:
        partial.write_text(rule_json(rule), encoding="utf-8")


def load_rule(path: str | os.PathLike[str]) -> Rule:
    file = Path(path)
    try:
        if file.stat().st_size > MOST_BYTES:
            raise InputError(f"it is larger than {MOST_BYTES // 10**6} MB.")
        text = file.read_text(encoding="utf-8-sig")
        if (version := _Header.model_validate_json(text).version) != VERSION:
            raise InputError(f"it has format version {version}, and this fairviz reads version {VERSION}.")
        return _rule(_File.model_validate_json(text))
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc'])) or 'the text'}: {first['msg']}."
    except (InputError, UnicodeDecodeError) as error:
        cause = str(error)
    raise InputError(f"{file.name} is not a usable fairviz rule: {cause}")


def _rule(file: _File) -> Rule:
    options = Options.checked(**file.settings.model_dump())
    groups = file.groups
    chances = [group.chances for group in groups if group.chances is not None]
    _require(
        len(chances) == (len(groups) if options.ties == "split" else 0),
        "chances do not match the ties setting",
    )
    lists = [*chances, *(group.scores for group in groups), *(group.adjusted for group in groups)]
    _require(len(set(map(len, lists))) == 1, "the groups' knots differ in number")
    scores, adjusted = np.array([g.scores for g in groups]), np.array([g.adjusted for g in groups])
    _require((np.diff(scores) >= 0).all() and (np.diff(adjusted) >= 0).all(), "knots are out of order")
    _require(
        bool(chances) or not np.diff(adjusted)[np.diff(scores) == 0].any(),
        "equal scores have unequal results",
    )
    _require(
        file.score_range[0] <= scores.min() and scores.max() <= file.score_range[1],
        "knots lie outside score_range",
    )
    members = [member for group in groups for member in group.members]
    _require(len(set(members)) == len(members), "a label belongs to two groups")
    _require(
        len({len(m) if isinstance(m, tuple) else 0 for m in members}) == 1,
        "labels differ in their number of columns",
    )
    shares = np.array([group.share for group in groups])
    _require(abs(shares.sum() - 1) < 1e-9, "the groups' shares do not sum to 1")

    group_index = GroupIndex(
        tuple(g.label for g in groups),
        tuple(tuple(g.members) for g in groups),
        file.columns[1:],
        bool(file.columns),
    )
    calibration = QuantileCalibration(
        options=options,
        group_index=group_index,
        span=file.score_range,
        columns=FileColumns(*file.columns[:1]),
        curves=scores,
        shares=shares,
        chances=np.array(chances) if chances else None,
    )
    _require(np.array_equal(adjusted, adjusted.clip(*calibration.bounds)), "knots lie outside the bounds")
    slack = 1e-6 * calibration.baseline_gap + 1e-12 * np.abs(adjusted).max()
    _require(gap(adjusted, options.norm) <= file.epsilon + slack, "its knots do not meet its tolerance")
    _require(
        file.tau is None or abs(file.tau * calibration.baseline_gap - file.epsilon) <= slack * (1 + file.tau),
        "tau and epsilon disagree",
    )
    return QuantileRule(calibration=calibration, epsilon=file.epsilon, tau=file.tau, curves=adjusted)


def _require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise InputError(f"{otherwise}.")
