"""A rule as versioned JSON, checked on loading."""

import hashlib
import os
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from fairviz.errors import InputError
from fairviz.numerics.outlines import even_edges
from fairviz.rules.base import Rule
from fairviz.rules.blind_rule import BlindRule
from fairviz.rules.file_checks import rule_in
from fairviz.rules.file_schema import VERSION, Blind, Index, Labelled, MapSet, RuleFile, SavedMap, parsed
from fairviz.rules.group_index import GroupIndex, plain_label
from fairviz.rules.options import Options
from fairviz.rules.quantile_rule import QuantileRule
from fairviz.rules.segments import SegmentedRule
from fairviz.system.storage import atomic_path

MOST_BYTES = 100_000_000


def privacy_note(options: Options) -> str:
    if options.cost == "plugin":
        return "The rule holds real calibration scores. It holds no identifiers and no outcomes."
    return (
        "The rule holds real calibration scores. It holds no identifiers, but with this cost some of "
        "its results can be individual people's outcomes."
    )


def rule_json(rule: Rule, note: str | None = None) -> str:
    """With no ``note``, the rule's own is kept."""
    made = rule.calibration.provenance
    if made.made_at and not made.fairviz_version:
        made = replace(made, fairviz_version=version("fairviz"))
    text = (
        _file(rule)
        .model_copy(update={"made": made, "note": rule.note if note is None else note})
        .model_dump_json()
    )
    if len(text.encode()) > MOST_BYTES:
        raise InputError(
            f"This rule's file would be larger than {MOST_BYTES // 10**6} MB, too large to read back. "
            "Fit with fewer segments or groups, or give n_quantiles."
        )
    return text


def rule_digest(rule: Rule) -> str:
    """A SHA-256 of the rule's file, leaving out its note and how and when it was made."""
    return hashlib.sha256(_file(rule).model_dump_json(exclude={"made", "note"}).encode()).hexdigest()


def save_rule(rule: Rule, path: str | os.PathLike[str], note: str | None = None) -> None:
    text = rule_json(rule, note)
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8")


def load_rule(path: str | os.PathLike[str]) -> Rule:
    with (file := Path(path)).open("rb") as stream:
        _check_size(file.stat().st_size, file.name)
        return read_rule(stream.read(MOST_BYTES + 1), file.name)  # a pipe has no size


def read_rule(content: bytes, name: str) -> Rule:
    _check_size(len(content), name)
    try:
        return rule_in(parsed(content.decode("utf-8-sig")))
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc'])) or 'the text'}: {first['msg']}."
    except (InputError, UnicodeDecodeError) as error:
        cause = str(error)
    raise _unusable(name, cause)


def _check_size(size: int, name: str) -> None:
    if size > MOST_BYTES:
        raise _unusable(name, f"it is larger than {MOST_BYTES // 10**6} MB.")


def _unusable(name: str, cause: str) -> InputError:
    return InputError(f"{name} is not a usable fairviz rule: {cause}")


def _file(rule: Rule) -> RuleFile:
    source = rule.calibration
    maps = []
    if isinstance(rule, QuantileRule):
        maps = [_map_set(rule, None, tuple(range(len(source.group_index.labels))))]
    elif isinstance(rule, SegmentedRule):
        maps = [
            _map_set(one, code, rule.calibration.segments[code].groups) for code, one in rule.rules.items()
        ]
    return RuleFile(
        format="fairviz-rule",
        version=VERSION,
        settings=source.options.as_given(),
        tau=rule.tau,
        epsilon=rule.epsilon,
        score_range=source.span,
        score=source.words,
        link_offset=source.link_offset,
        columns=source.columns,
        loose_labels=source.group_index.loose,
        groups=_index(source.group_index),
        segments=None if source.segment_index is None else _index(source.segment_index),
        maps=maps,
        blind=_blind(rule) if isinstance(rule, BlindRule) else None,
    )


def _index(index: GroupIndex) -> Index:
    labels = [
        Labelled.model_validate({"label": plain_label(label), "members": list(map(plain_label, members))})
        for label, members in zip(index.labels, index.members, strict=True)
    ]
    return Index(columns=index.columns, labels=labels)


def _map_set(rule: QuantileRule, segment: int | None, codes: tuple[int, ...]) -> MapSet:
    source = rule.calibration
    groups = [
        SavedMap(
            group=codes[place],
            share=float(source.shares[place]),
            scores=outline.scores.tolist(),
            adjusted=values.tolist(),
            chances=None if source.chances is None else source.chances[place].tolist(),
            rows=outline.rows,
            effective_size=outline.effective_size,
            edges=None if np.array_equal(outline.edges, even_edges(len(values))) else outline.edges.tolist(),
        )
        for place, (outline, values) in enumerate(
            zip(source.outlines, source.by_group(rule.values), strict=True)
        )
    ]
    return MapSet(segment=segment, score_range=source.span, groups=groups)


def _blind(rule: BlindRule) -> Blind:
    own = {"shifts": rule.shifts, "pair_gaps": rule.pair_gaps}
    return Blind(
        **{
            name: (own[name] if name in own else getattr(rule.calibration, name)).tolist()
            for name in Blind.model_fields
        }
    )
