"""From a parsed rule file to a rule, refusing one whose parts disagree."""

from dataclasses import replace
from math import comb
from typing import Any

import numpy as np

from fairviz.errors import InputError
from fairviz.inputs.groups import MAX_GROUPS, label_parts
from fairviz.numerics.curves import Floats
from fairviz.numerics.knot_steps import PARITY_SLACK
from fairviz.numerics.outlines import Outline, even_edges
from fairviz.rules.base import Rule
from fairviz.rules.blind_rule import BlindCalibration, BlindRule
from fairviz.rules.declared import DECLARED
from fairviz.rules.file_schema import Blind, Index, MapSet, RuleFile, SavedMap
from fairviz.rules.fitting import Common
from fairviz.rules.group_index import GroupIndex
from fairviz.rules.options import Options
from fairviz.rules.quantile_rule import QuantileCalibration, QuantileRule
from fairviz.rules.segments import Segment, SegmentedCalibration, SegmentedRule, side_by_side
from fairviz.rules.support import check_supported


def rule_in(file: RuleFile) -> Rule:
    _require(file.settings.keys() <= DECLARED.keys(), "it has a setting that this fairviz does not know")
    _require(file.settings.get("random_state") is not None, "it has no random_state")
    options = Options.checked(**file.settings)
    check_supported(options, "overall" if file.blind is None else "blind", file.segments is not None)
    _require(2 <= len(file.groups.labels) <= MAX_GROUPS, f"it must have from 2 to {MAX_GROUPS} groups")
    _require(not file.link_offset or options.link in ("log", "logit"), "its link takes no offset")
    _require((file.blind is None) == bool(file.maps), "it must hold either maps or a blind rule")
    common: Common = {
        "options": options,
        "group_index": _index(file.groups, file.loose_labels),
        "span": file.score_range,
        "link_offset": file.link_offset,
        "columns": file.columns,
        "words": file.score,
        "provenance": file.made,
    }
    rule: Rule
    if file.blind is not None:
        rule = _blind(file.blind, common, file.epsilon)
    elif file.segments is not None:
        rule = _segmented(file.maps, common, _index(file.segments, file.loose_labels), file.epsilon)
    else:
        _require(
            [one.segment for one in file.maps] == [None], "it has maps for segments that it does not name"
        )
        _require(len(file.maps[0].groups) == len(file.groups.labels), "a group has no map")
        rule = _quantile(file.maps[0], _calibration(file.maps[0], common), file.epsilon)
    if file.tau is not None:
        baseline = rule.calibration.baseline_gap
        slack = (1e-6 * baseline + 1e-12 * np.abs(file.score_range).max()) * (1 + file.tau)
        _require(abs(file.tau * baseline - file.epsilon) <= slack, "tau and epsilon disagree")
    return replace(rule, tau=file.tau, note=file.note)


def _index(saved: Index, loose: bool) -> GroupIndex:
    members = [member for one in saved.labels for member in one.members]
    _require(len(set(members)) == len(members), "a label belongs to two groups")
    _require(
        len({len(member) if isinstance(member, tuple) else -1 for member in members}) == 1,
        "labels differ in their number of columns",
    )
    _require(len(saved.columns) in (0, len(label_parts(members[0]))), "the labels do not match their columns")
    labels = tuple(one.label for one in saved.labels)
    return GroupIndex(labels, tuple(tuple(one.members) for one in saved.labels), saved.columns, loose)


def _segmented(
    sets: list[MapSet], common: Common, segment_index: GroupIndex, epsilon: float
) -> SegmentedRule:
    known = {
        one.segment: one
        for one in sets
        if one.segment is not None and one.segment < len(segment_index.labels)
    }
    _require(len(known) == len(sets), "its maps do not match its segments")
    segments = side_by_side(
        {
            code: Segment(tuple(g.group for g in one.groups), _calibration(one, common))
            for code, one in known.items()
        }
    )
    rules = {code: _quantile(known[code], one.calibration, epsilon) for code, one in segments.items()}
    calibration = SegmentedCalibration(**common, segment_index=segment_index, segments=segments)
    return SegmentedRule(calibration=calibration, epsilon=epsilon, rules=rules)


def _calibration(saved: MapSet, common: Common) -> QuantileCalibration:
    groups, splits = saved.groups, common["options"].ties == "split"
    codes = [group.group for group in groups]
    _require(
        codes == sorted(set(codes)) and codes[-1] < len(common["group_index"].labels),
        "its maps do not match its groups",
    )
    _require(all((g.chances is not None) == splits for g in groups), "chances do not match the ties setting")
    if any(group.rows is None for group in groups):
        alike = len({(len(group.scores), group.rows) for group in groups}) == 1
        _require(alike and all(g.edges is None for g in groups), "the groups' knots differ in number")
    shares = np.array([group.share for group in groups])
    _require(abs(shares.sum() - 1) < 1e-9, "the groups' shares do not sum to 1")
    own: Common = {"group_index": common["group_index"].take(codes), "span": saved.score_range}
    calibration = QuantileCalibration(
        **common | own,
        outlines=[_outline(group) for group in groups],
        shares=shares,
        chances=[np.array(group.chances) for group in groups] if splits else None,
    )
    low, high = saved.score_range
    _require(
        low <= calibration.scores.min() and calibration.scores.max() <= high, "knots lie outside score_range"
    )
    return calibration


def _quantile(saved: MapSet, calibration: QuantileCalibration, epsilon: float) -> QuantileRule:
    values = np.concatenate([group.adjusted for group in saved.groups])
    _require(np.array_equal(values, values.clip(*calibration.bounds)), "knots lie outside the bounds")
    rule = QuantileRule(calibration=calibration, epsilon=epsilon, values=values)
    slack = (1e-6 if calibration.has_even_ranks else PARITY_SLACK) * calibration.widest_gap
    reached = rule.calibration_pairs.max() - 1e-12 * np.abs(values).max()
    _require(reached <= epsilon + slack, "its knots do not meet its tolerance")
    return rule


def _outline(saved: SavedMap) -> Outline:
    scores = np.array(saved.scores)
    edges = even_edges(len(scores)) if saved.edges is None else np.array(saved.edges)
    lengths = {
        len(scores),
        len(saved.adjusted),
        len(edges) - 1,
        len(scores if saved.chances is None else saved.chances),
    }
    _require(len(lengths) == 1, "the groups' knots differ in number")
    rises, adjusted_rises = np.diff(scores), np.diff(saved.adjusted)
    _require((rises >= 0).all() and (adjusted_rises >= 0).all(), "knots are out of order")
    _require(
        edges[0] == 0 and edges[-1] == 1 and (np.diff(edges) >= 0).all(), "edges do not rise from 0 to 1"
    )
    _require(
        saved.chances is not None or not adjusted_rises[rises == 0].any(), "equal scores have unequal results"
    )
    return Outline(scores, edges, saved.rows, saved.effective_size)


def _blind(saved: Blind, common: Common, epsilon: float) -> BlindRule:
    n_groups, n_knots, n_rules = len(common["group_index"].labels), len(saved.knots), len(saved.chain)
    n_pairs = comb(n_groups, 2)
    calibration = BlindCalibration(
        **common,
        knots=np.array(saved.knots),
        chain=_shaped(saved.chain, n_rules, n_groups, n_knots),
        chain_pairs=_shaped(saved.chain_pairs, n_rules, n_pairs),
        sizes=_shaped(saved.sizes, n_groups),
        curves=_shaped(saved.curves, n_groups, max(map(len, saved.curves), default=0)),
    )
    _require((np.diff(calibration.knots) > 0).all(), "knots are out of order")
    _require((np.diff(calibration.chain_pairs.max(axis=1)) < 0).all(), "its chain's gaps do not fall")
    _require(len(common["columns"].probabilities) in (0, n_groups), "it needs a probability column per group")
    gaps = _shaped(saved.pair_gaps, n_pairs)
    _require(gaps.max() <= epsilon * (1 + 1e-6), "its knots do not meet its tolerance")
    shifts = _shaped(saved.shifts, n_groups, n_knots)
    return BlindRule(calibration=calibration, epsilon=epsilon, shifts=shifts, pair_gaps=gaps)


def _shaped(lists: list[Any], *shape: int) -> Floats:
    array = np.array(lists, object)
    _require(array.shape == shape, "its blind rule's lists differ in length")
    return array.astype(float)


def _require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise InputError(f"{otherwise}.")
