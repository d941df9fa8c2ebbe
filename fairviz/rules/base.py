"""What every kind of rule offers: overall, within segments, or blind to the group."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import ROUND_CEILING, Context
from math import inf
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from propcache import cached_property

from fairviz.errors import InputError
from fairviz.inputs.groups import FileColumns, Groups, Rows
from fairviz.numerics.change_limits import ChangeLimits
from fairviz.numerics.curves import Floats, Indices, SortedGroup
from fairviz.numerics.links import Link
from fairviz.numerics.maps import GroupMap
from fairviz.rules.declared import DEFAULT_TAU
from fairviz.rules.group_index import GroupIndex
from fairviz.rules.measured_scale import check_outcomes, measured_scores, on_measured_scale
from fairviz.rules.options import Options, check_not_negative
from fairviz.rules.provenance import Provenance, ScoreWords
from fairviz.rules.sketches import Sketches
from fairviz.system.progress import Progress, silent

SIZEABLE_BATCH = 20


def mostly_outside(outside: int, total: int) -> bool:
    """Whether so many scores lie outside the calibration range that their units are in doubt."""
    return total >= SIZEABLE_BATCH and 2 * outside > total


def rounded_up(value: float) -> str:
    """Typing this back never asks for less than the value."""
    return f"{float(Context(6, ROUND_CEILING).create_decimal(repr(float(value)))):.6g}"


@dataclass(frozen=True, eq=False, kw_only=True)
class Calibration(ABC):
    """What was learnt from the calibration rows. It gives a rule at any tolerance."""

    # Whether a row's result depends only on its score, group and segment, and rises with the score.
    keeps_order: ClassVar[bool] = True

    options: Options
    group_index: GroupIndex
    span: tuple[float, float]  # the range of the calibration scores, on the measured scale
    segment_index: GroupIndex | None = None  # when the tolerance holds within segments
    columns: FileColumns = field(default_factory=FileColumns)
    link_offset: float = 0.0
    words: ScoreWords = field(default_factory=ScoreWords)
    provenance: Provenance = field(default_factory=Provenance)

    @property
    @abstractmethod
    def baseline_pairs(self) -> Floats:
        """Each pair's calibration gap before adjustment, in the segment where it is widest."""

    @property
    @abstractmethod
    def is_quick(self) -> bool:
        """Whether a solve takes about a millisecond, so that a display need not blend."""

    def solve(self, epsilon: float, rough: bool = False) -> "Rule":
        """``rough`` rules meet the tolerance too, but may cost a little more."""
        return self.solve_many([epsilon], rough).rules()[0]

    def solve_many(
        self, epsilons: ArrayLike, rough: bool = False, progress: Progress = silent
    ) -> "RuleStack":
        """What ``solve`` gives for each tolerance in reach, for rules that keep order."""
        raise NotImplementedError

    def stacked(self, rules: Sequence[Any]) -> "RuleStack":
        """Some of this calibration's rules as one stack, if they keep order."""
        raise NotImplementedError

    def solve_each(self, epsilons: Sequence[float], rough: bool, progress: Progress) -> Sequence["Rule"]:
        if self.keeps_order:
            return self.solve_many(epsilons, rough, progress).rules()
        return [self.solve(epsilon, rough) for epsilon in epsilons]

    @cached_property
    def baseline_gap(self) -> float:
        return float(self.baseline_pairs.max())

    @property
    def least_epsilon(self) -> float:
        """The smallest tolerance that can be met."""
        return 0.0

    @property
    def least_tau(self) -> float:
        return self.tau_of(self.least_epsilon) if self.least_epsilon else 0.0

    @property
    def link(self) -> Link:
        return Link(self.options.link, self.link_offset)

    @cached_property
    def limits(self) -> ChangeLimits | None:
        options = self.options
        if not options.has_limits:
            return None
        amount, share = (inf if x is None else x for x in (options.max_change, options.max_relative_change))
        return ChangeLimits(options.direction, amount, share, options.kind == "log_money", self.link)

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """What no result leaves, on the measured scale."""
        return self._given_bounds()

    def _given_bounds(self) -> tuple[float, float]:
        # A bound as given knows nothing of the link's offset.
        bounds = np.array(self.options.bounds)
        if self.link_offset:
            moved = self.link.forward(Link(self.options.link).back(bounds.clip(-700, 700)))
            bounds = np.where(np.isfinite(bounds), moved, bounds)
        return float(bounds[0]), float(bounds[1])

    @property
    def out_of_reach(self) -> str:
        """Why tolerances below the least cannot be met."""
        options = self.options
        caps = {"max_change": options.max_change, "max_relative_change": options.max_relative_change}
        limits = [f"{name}={cap:g}" for name, cap in caps.items() if cap is not None]
        limits += [] if options.direction == "both" else [f"direction={options.direction!r}"]
        where = f", in the segment {name!r}" if (name := self.hardest_segment) else ""
        return f"out of reach under {' and '.join(limits)}{where}" if limits else "out of reach"

    @property
    def widest_segment(self) -> str | None:
        """The name of the one whose gap τ is a share of."""
        return None

    @property
    def hardest_segment(self) -> str | None:
        """The name of the one that sets the least tolerance."""
        return None

    @property
    def score_range(self) -> tuple[float, float]:
        """The range of the calibration scores, on their own scale."""
        low, high = self.link.back(np.array(self.span)).tolist()
        return low, high

    def count_outside(self, scores: Floats) -> int:
        """How many of these scores, on their own scale, lie outside the calibration range."""
        measured = measured_scores(scores, self.link)
        return int(np.count_nonzero((measured < self.span[0]) | (measured > self.span[1])))

    def fit_size(self, segment: int, group: int) -> float | None:
        """The effective calibration rows of a group, in a segment if there are any, where that is known."""
        return None

    def fit_curve(self, segment: int, group: int) -> Floats | None:
        """Those rows' scores at evenly spaced ranks, on the measured scale."""
        return None

    def adjusts(self, segment: int, group: int) -> bool:
        """False where a group had too few rows in a segment, and is left alone there."""
        return True

    def knots_for(self, segment: int, group: int) -> GroupMap:
        """A map that moves nothing, with the knots that every rule has for these rows."""
        raise NotImplementedError

    def draws(self, rows: Rows, batch: int = 0) -> Indices | None:
        """A lottery's result for each of the ``measured`` rows, which is the same at every tolerance."""
        return None

    def rule(
        self, tau: float | None = None, epsilon: float | None = None, progress: Progress = silent
    ) -> "Rule":
        if tau is not None and epsilon is not None:
            raise InputError("Give tau or epsilon, not both.")
        if epsilon is None:
            tau = check_not_negative("tau", DEFAULT_TAU if tau is None else tau)
            epsilon = tau * self.baseline_gap
        epsilon = check_not_negative("epsilon", epsilon)
        self.find_least_epsilon(progress)
        if epsilon < self.least_epsilon * (1 - 1e-9):
            raise InputError(
                f"A tolerance of {epsilon:.6g} is {self.out_of_reach}. The smallest that can be met is "
                f"epsilon={rounded_up(self.least_epsilon)}, which is tau={rounded_up(self.least_tau)}."
            )
        return replace(self.solve_each([max(epsilon, self.least_epsilon)], False, progress)[0], tau=tau)

    def find_least_epsilon(self, progress: Progress) -> None:
        """Under a cap this can take seconds, so it may be done ahead, with progress."""
        if self.options.has_cap:
            self.solve_each([], False, progress)

    def tau_of(self, epsilon: float) -> float:
        return epsilon / self.baseline_gap if self.baseline_gap else 1.0

    @cached_property
    def sketches(self) -> Sketches:
        return Sketches.for_a_drag(self)

    @cached_property
    def step_sketches(self) -> Sketches:
        return Sketches.at_every_step(self)

    @property
    def n_pairs(self) -> int:
        """The pairs of groups that a solve holds together, over all segments."""
        return len(self.baseline_pairs)

    def matched(self, rows: Rows) -> Rows:
        """The rows, with this rule's codes for their groups and segments. All must be known to it."""

        def recoded(labelled: Groups, index: GroupIndex, argument: str) -> Groups:
            if labelled.labels == index.labels and labelled.columns == index.columns:
                return labelled
            return Groups(index.match(labelled, argument), index.labels, index.columns)

        groups, segments = recoded(rows.groups, self.group_index, "sensitive_features"), rows.segments
        if self.segment_index is not None:
            if segments is None:
                raise InputError("This rule was fitted within segments, so it needs control_features.")
            if rows.groups.columns == self.segment_index.columns != self.group_index.columns != ():
                raise InputError("sensitive_features and control_features are swapped, going by their names.")
            segments = recoded(segments, self.segment_index, "control_features")
        unchanged = groups is rows.groups and segments is rows.segments  # and so perhaps sorted already
        return rows if unchanged else replace(rows, groups=groups, segments=segments)

    def measured(self, rows: Rows) -> Rows:
        """The rows, with their scores on the scale where the gap is measured."""
        return replace(rows, scores=measured_scores(rows.scores, self.link))

    def measured_groups(self, groups: Sequence[SortedGroup]) -> list[SortedGroup]:
        """The same for sorted groups, whose outcomes must suit the loss."""
        check_outcomes(groups, self.options)
        return on_measured_scale(groups, self.link)


@dataclass(frozen=True, eq=False)
class RuleStack(ABC):
    """The rules of many tolerances, to be measured together. Order may be out by a last digit."""

    epsilons: Floats

    @property
    @abstractmethod
    def calibration_pairs(self) -> Floats:
        """Shape (tolerances, pairs)."""

    @abstractmethod
    def map_for(self, segment: int, group: int) -> GroupMap:
        """A stacked map, whose results have shape (distinct rules, rows)."""

    def places_in(self, segment: int) -> Indices | slice:
        """Where each tolerance stands among a segment's distinct rules."""
        return slice(None)

    @abstractmethod
    def rules(self) -> Sequence["Rule"]:
        """The same rules one by one, in order to the last digit."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Rule(ABC):
    calibration: Calibration
    epsilon: float
    tau: float | None = None  # when the tolerance was given as τ
    note: str = ""  # from a saved rule

    @property
    @abstractmethod
    def calibration_pairs(self) -> Floats:
        """Each pair's calibration gap under this rule, in the segment where it is widest."""

    @abstractmethod
    def adjust(self, rows: Rows, batch: int = 0) -> Floats:
        """Results for ``matched`` and ``measured`` rows, on the measured scale."""

    @abstractmethod
    def blend(self, other: Self, share: float) -> Self:
        """The rule that lies ``share`` of the way to another of the same calibration."""

    def map_for(self, segment: int, group: int) -> GroupMap:
        """The map from score to result, for rules that keep order."""
        raise NotImplementedError

    @property
    def binds(self) -> NDArray[np.bool_]:
        """For each pair, whether it sits at the tolerance and so holds the rule back."""
        return self._binds_below(self.calibration.baseline_gap)

    def apply(self, rows: Rows, batch: int = 0) -> Floats:
        """Results for ``matched`` rows, on the scores' own scale. ``batch`` varies a lottery's draws."""
        source = self.calibration
        if source.options.link == "identity":
            return self.adjust(rows, batch)
        measured = source.measured(rows)
        adjusted = self.adjust(measured, batch)
        # A score that did not move comes back to the last digit, and no last digit breaks a limit.
        results = np.where(adjusted == measured.scores, rows.scores, source.link.back(adjusted))
        if source.limits is None:
            return results
        bounded = measured.scores.clip(*source.bounds) != measured.scores
        return np.where(bounded, results, results.clip(*source.limits.around(rows.scores)))

    def _binds_below(self, free_gap: float) -> NDArray[np.bool_]:
        at_limit = self.calibration_pairs >= self.epsilon - 1e-3 * min(self.epsilon, free_gap)
        return at_limit & (self.epsilon < free_gap * (1 - 1e-9))
