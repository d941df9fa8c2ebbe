"""The tolerance held within each segment: every segment is solved alone, with the same ε."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from propcache import cached_property

from fairviz.inputs.groups import Groups, Rows
from fairviz.numerics.curves import Floats, Indices, blended, rows_by_group
from fairviz.numerics.distances import pair_places
from fairviz.numerics.maps import GroupMap
from fairviz.rules.base import Calibration, Rule, RuleStack
from fairviz.rules.quantile_rule import QuantileCalibration, QuantileRule, QuantileStack
from fairviz.system.progress import Progress, silent

_UNCHANGED = GroupMap(np.zeros(1), np.zeros(1), 1.0, (0.0, 0.0), (-np.inf, np.inf))


@dataclass(frozen=True, eq=False)
class Segment:
    groups: tuple[int, ...]  # those with enough rows here, of which there are at least two
    calibration: QuantileCalibration  # of those groups, in that order


def side_by_side(segments: dict[int, Segment]) -> dict[int, Segment]:
    """The segments, each told their number and their widest gap, which set how finely it is solved."""
    widest = max(one.calibration.baseline_gap for one in segments.values())
    return {
        code: Segment(
            one.groups, replace(one.calibration, gap_among_segments=widest, n_segments=len(segments))
        )
        for code, one in segments.items()
    }


@dataclass(frozen=True, eq=False, kw_only=True)
class SegmentedCalibration(Calibration):
    segments: dict[int, Segment]  # by code in the segment index; the others are left alone

    @cached_property
    def baseline_pairs(self) -> Floats:
        return self.widest({code: one.calibration.baseline_pairs for code, one in self.segments.items()})

    @property
    def is_quick(self) -> bool:
        return len(self.segments) <= 20 and all(one.calibration.is_quick for one in self.segments.values())

    @property
    def n_pairs(self) -> int:
        return sum(one.calibration.n_pairs for one in self.segments.values())

    @cached_property
    def least_epsilon(self) -> float:
        return max(one.calibration.least_epsilon for one in self.segments.values())

    @property
    def widest_segment(self) -> str:
        return self._name_of_highest(attrgetter("baseline_gap"))

    @property
    def hardest_segment(self) -> str:
        return self._name_of_highest(attrgetter("least_epsilon"))

    def _name_of_highest(self, figure: Callable[[Calibration], float]) -> str:
        assert self.segment_index is not None
        return self.segment_index.names[
            max(self.segments, key=lambda k: figure(self.segments[k].calibration))
        ]

    def solve_many(
        self, epsilons: ArrayLike, rough: bool = False, progress: Progress = silent
    ) -> "SegmentedStack":
        epsilons, stacks, places = np.asarray(epsilons, float), {}, {}
        for done, (code, one) in enumerate(self.segments.items()):
            progress(done / len(self.segments), f"Segment {done + 1} of {len(self.segments)}")
            # Most segments are far narrower than the widest, and one rule serves all that bind nobody.
            loosest = max(one.calibration.baseline_gap, one.calibration.free_gap)
            distinct, places[code] = np.unique(np.minimum(epsilons, loosest), return_inverse=True)
            stacks[code] = one.calibration.solve_many(distinct, rough)
        return SegmentedStack(epsilons, self, stacks, places)

    def stacked(self, rules: Sequence["SegmentedRule"]) -> "SegmentedStack":
        stacks = {
            code: one.calibration.stacked([rule.rules[code] for rule in rules])
            for code, one in self.segments.items()
        }
        epsilons = np.array([rule.epsilon for rule in rules])
        return SegmentedStack(epsilons, self, stacks, dict.fromkeys(stacks, np.arange(len(rules))))

    def adjusts(self, segment: int, group: int) -> bool:
        return segment in self.segments and group in self.segments[segment].groups

    def place_of(self, segment: int, group: int) -> int:
        """An adjusted group's code within a segment."""
        return self.segments[segment].groups.index(group)

    def knots_for(self, segment: int, group: int) -> GroupMap:
        if not self.adjusts(segment, group):
            return _UNCHANGED
        return self.segments[segment].calibration.knots[self.place_of(segment, group)]

    def fit_size(self, segment: int, group: int) -> float | None:
        if not self.adjusts(segment, group):
            return None
        return self.segments[segment].calibration.fit_size(segment, self.place_of(segment, group))

    def fit_curve(self, segment: int, group: int) -> Floats | None:
        if not self.adjusts(segment, group):
            return None
        return self.segments[segment].calibration.fit_curve(segment, self.place_of(segment, group))

    def draws(self, rows: Rows, batch: int = 0) -> Indices | None:
        if self.options.ties == "keep":
            return None
        draws = np.full(len(rows.scores), -1)
        for code, places, own in self.split(rows):
            draws[places] = self.segments[code].calibration.draws(own, batch)
        return draws

    def split(self, rows: Rows) -> Iterator[tuple[int, Indices, Rows]]:
        """For each adjusted segment: its code, the places of its adjusted rows, and those under its codes."""
        assert rows.segments is not None
        for code, places in enumerate(rows_by_group(rows.segments.codes, len(rows.segments.labels))):
            if segment := self.segments.get(code):
                recode = np.full(len(rows.groups.labels), -1, np.int8)
                recode[list(segment.groups)] = range(len(segment.groups))
                codes = recode[rows.groups.codes[places]]
                kept, labels = places[codes >= 0], segment.calibration.group_index.labels
                yield code, kept, Rows(rows.scores[kept], Groups(codes[codes >= 0], labels))

    def widest(self, by_segment: dict[int, np.ndarray]) -> np.ndarray:
        """Per pair of groups (the last axis), the largest of the segments' values."""
        n_groups = len(self.group_index.labels)
        leading = next(iter(by_segment.values())).shape[:-1]
        widest = np.zeros((*leading, n_groups * (n_groups - 1) // 2))
        for code, values in by_segment.items():
            places = pair_places(self.segments[code].groups, n_groups)
            widest[..., places] = np.maximum(widest[..., places], values)
        return widest


@dataclass(frozen=True, eq=False)
class SegmentedStack(RuleStack):
    calibration: SegmentedCalibration
    stacks: dict[int, QuantileStack]  # by segment code
    places: dict[int, Indices]  # of each tolerance in those

    @cached_property
    def calibration_pairs(self) -> Floats:
        return self.calibration.widest(
            {code: self.stacks[code].calibration_pairs[places] for code, places in self.places.items()}
        )

    def map_for(self, segment: int, group: int) -> GroupMap:
        if not self.calibration.adjusts(segment, group):
            return replace(_UNCHANGED, values=np.zeros((len(self.stacks.get(segment, self).epsilons), 1)))
        return self.stacks[segment].maps[self.calibration.place_of(segment, group)]

    def places_in(self, segment: int) -> Indices | slice:
        return self.places.get(segment, slice(None))

    def rules(self) -> list["SegmentedRule"]:
        by_segment = {code: stack.rules() for code, stack in self.stacks.items()}
        return [
            SegmentedRule(
                calibration=self.calibration,
                epsilon=epsilon,
                rules={
                    code: replace(rules[self.places[code][place]], epsilon=epsilon)
                    for code, rules in by_segment.items()
                },
            )
            for place, epsilon in enumerate(self.epsilons.tolist())
        ]


@dataclass(frozen=True, eq=False, kw_only=True)
class SegmentedRule(Rule):
    calibration: SegmentedCalibration
    rules: dict[int, QuantileRule]  # by segment code

    @cached_property
    def calibration_pairs(self) -> Floats:
        return self.calibration.widest({code: rule.calibration_pairs for code, rule in self.rules.items()})

    @property
    def binds(self) -> NDArray[np.bool_]:
        return self.calibration.widest({code: rule.binds for code, rule in self.rules.items()}) > 0

    def adjust(self, rows: Rows, batch: int = 0) -> Floats:
        adjusted = rows.scores.copy()
        for code, places, own in self.calibration.split(rows):
            adjusted[places] = self.rules[code].adjust(own, batch)
        return adjusted

    def map_for(self, segment: int, group: int) -> GroupMap:
        if not self.calibration.adjusts(segment, group):
            return _UNCHANGED
        return self.rules[segment].maps[self.calibration.place_of(segment, group)]

    def blend(self, other: Self, share: float) -> Self:
        rules = {code: rule.blend(other.rules[code], share) for code, rule in self.rules.items()}
        return replace(self, epsilon=blended(self.epsilon, other.epsilon, share), rules=rules)
