"""From calibration rows to a calibration. Every interface fits through here."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fairviz.errors import InputError, count
from fairviz.inputs.groups import FileColumns, Members, Rows
from fairviz.numerics.curves import Floats, SortedGroup, shares_of, span_of
from fairviz.numerics.links import Link
from fairviz.numerics.maps import lottery_chances
from fairviz.numerics.outlines import outline_of
from fairviz.rules.base import Calibration
from fairviz.rules.declared import Scope
from fairviz.rules.group_index import GroupIndex
from fairviz.rules.measured_scale import check_outcomes, on_measured_scale
from fairviz.rules.options import Options
from fairviz.rules.provenance import Provenance, ScoreWords
from fairviz.rules.quantile_rule import QuantileCalibration
from fairviz.rules.segments import Segment, SegmentedCalibration, side_by_side
from fairviz.rules.support import check_supported

FEWEST_ROWS = 10
LARGEST_LOG_MEAN = 40
MOST_KNOTS = 1_000_000

Common = dict[str, Any]  # the fields that every kind of calibration has


def calibrate(
    rows: Rows,
    options: Options,
    members: Members | None = None,
    columns: FileColumns | None = None,
    within_segments: bool = False,
    words: ScoreWords | None = None,
) -> Calibration:
    """``members`` are the labels pooled into each group. ``columns`` says that the rows came from a file."""
    groups, common = prepare(
        rows, options, "within" if within_segments else "overall", members, columns, words
    )
    return _within_segments(rows, groups, common) if within_segments else _overall(groups, common)


def prepare(
    rows: Rows,
    options: Options,
    scope: Scope,
    members: Members | None = None,
    columns: FileColumns | None = None,
    words: ScoreWords | None = None,
) -> tuple[list[SortedGroup], Common]:
    """What every fit starts from: the checked groups on the measured scale, and the common fields."""
    check_supported(options, scope)
    group_index = GroupIndex.of(rows.groups, members, loose=columns is not None)
    _check_sizes(rows.sorted_groups, group_index)
    link = Link.fitted(options.link, [group.scores for group in rows.sorted_groups])
    groups = on_measured_scale(rows.sorted_groups, link)
    _check_scale(groups, options)
    return groups, {
        "options": options,
        "group_index": group_index,
        "span": span_of([group.scores for group in groups]),
        "link_offset": link.offset,
        "columns": columns or FileColumns(),
        "words": words or ScoreWords(),
        "provenance": Provenance.of(rows.sorted_groups, with_outcomes=options.cost != "plugin"),
    }


def _overall(groups: Sequence[SortedGroup], common: Common, n_segments: int = 1) -> QuantileCalibration:
    options = common["options"]
    if (options.n_quantiles or 0) * len(groups) > MOST_KNOTS:
        raise InputError(f"n_quantiles times the number of groups must be at most {MOST_KNOTS:,}.")
    outlines = [outline_of(group, options.n_quantiles)[0] for group in groups]
    chances = None
    if options.ties == "split":
        chances = [lottery_chances(g, one.scores, one.edges) for g, one in zip(groups, outlines, strict=True)]
    found = QuantileCalibration(
        **common, outlines=outlines, shares=shares_of(groups), chances=chances, n_segments=n_segments
    )
    if options.cost == "plugin":
        return found
    targets = [_targets(group, found.grid.cell_edges, options)[found.grid.cells] for group in groups]
    return replace(found, targets=found.link.squeezed(np.array(targets)))


def _within_segments(rows: Rows, groups: Sequence[SortedGroup], common: Common) -> SegmentedCalibration:
    assert rows.segments is not None
    segments, group_index = {}, common["group_index"]
    knots = (common["options"].n_quantiles or 0) * len(groups) * len(rows.segments.labels)
    if knots > MOST_KNOTS:
        raise InputError(
            f"n_quantiles times the numbers of groups and segments must be at most {MOST_KNOTS:,}."
        )
    sizeable = (
        {group: cell for group, cell in enumerate(cells) if len(cell) >= FEWEST_ROWS}
        for cells in zip(*map(rows.by_segment, groups), strict=True)
    )
    adjusted = {code: cells for code, cells in enumerate(sizeable) if len(cells) > 1}
    for code, cells in adjusted.items():
        kept, own = tuple(cells), list(cells.values())
        fields = common | {
            "group_index": group_index.take(kept),
            "span": span_of([cell.scores for cell in own]),
        }
        segments[code] = Segment(kept, _overall(own, fields, len(adjusted)))
    if not segments:
        raise InputError(
            f"No segment in control_features has two groups of {FEWEST_ROWS} rows or more. "
            "Choose broader segments."
        )
    segment_index = GroupIndex.of(rows.segments, loose=group_index.loose)
    return SegmentedCalibration(**common, segment_index=segment_index, segments=side_by_side(segments))


def _check_scale(groups: Sequence[SortedGroup], options: Options) -> None:
    check_outcomes(groups, options)
    if options.loss == "poisson" and (large := sum(int((g.scores > LARGEST_LOG_MEAN).sum()) for g in groups)):
        raise InputError(
            f"scores must be log means for loss='poisson', but exceed {LARGEST_LOG_MEAN} in {count(large)}. "
            "For plain means, give link='log'."
        )
    if (options.loss == "poisson" or options.link == "log") and options.bounds[0] > LARGEST_LOG_MEAN:
        raise InputError(f"bounds are log means here, so the lower one must be at most {LARGEST_LOG_MEAN}.")


def _check_sizes(groups: Sequence[SortedGroup], group_index: GroupIndex) -> None:
    if len(groups) < 2:
        found = (
            f"a single group, {group_index.names[0]!r}, in {count(len(groups[0]))}" if groups else "no rows"
        )
        raise InputError(f"sensitive_features must have at least two groups, but has {found}.")
    if any(len(group) < FEWEST_ROWS for group in groups):
        sizes = zip(group_index.names, map(len, groups), strict=True)
        small = [f"{name!r} has {size}" for name, size in sizes if size < FEWEST_ROWS]
        weighted = "" if groups[0].weights is None else " with sample_weight above zero"
        raise InputError(
            f"Each group in sensitive_features needs at least {FEWEST_ROWS} rows{weighted}, but "
            f"{', '.join(small[:5])}{' and others have too few' if len(small) > 5 else ''}."
        )


def _targets(group: SortedGroup, edges: Floats, options: Options) -> Floats:
    if group.outcomes is None:
        raise InputError(f"cost={options.cost!r} needs the outcomes y.")
    if options.cost == "observed":
        return group.cell_means(group.outcomes, edges)
    return group.concomitants(group.outcomes, edges)
