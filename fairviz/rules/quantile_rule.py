"""The paper's rule: one rising map for each group, from its quantile curve to the adjusted one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from propcache import cached_property

from fairviz.errors import InputError
from fairviz.inputs.groups import Rows
from fairviz.numerics.curves import (
    Floats,
    Indices,
    blended,
    has_falls,
    raise_into_order,
    ranks,
    rows_by_group,
)
from fairviz.numerics.fit_grid import FitGrid
from fairviz.numerics.knot_path import KnotPath, Solved
from fairviz.numerics.knot_results import KnotResults
from fairviz.numerics.knot_steps import KnotSteps
from fairviz.numerics.losses import loss_named
from fairviz.numerics.maps import GroupMap
from fairviz.numerics.outlines import Outline
from fairviz.numerics.pair_grid import PairRanks
from fairviz.numerics.solvers.path import Path
from fairviz.numerics.terms import Terms
from fairviz.rules.base import Calibration, Rule, RuleStack
from fairviz.system.progress import Progress, silent

# Ties matter when keeping them makes exact parity this much dearer than a lottery would.
TIES_MATTER_FROM = 1.5


@dataclass(frozen=True, eq=False, kw_only=True)
class QuantileCalibration(Calibration):
    outlines: list[Outline]  # their scores are the maps' knots
    shares: Floats
    targets: Floats | None = None  # from outcomes, at the grid's ranks; None with plug-in cost
    chances: list[Floats] | None = None  # with ties="split"
    gap_among_segments: float | None = None  # the widest segment's, when this is one of several
    n_segments: int = 1

    @property
    def widest_gap(self) -> float:
        return self.gap_among_segments or self.baseline_gap

    @cached_property
    def scores(self) -> Floats:
        """The knots, one group's after another's."""
        return np.concatenate([outline.scores for outline in self.outlines])

    @cached_property
    def grid(self) -> FitGrid:
        options = self.options
        return FitGrid(self.outlines, self.shares, options.norm, self.n_segments, options.has_limits)

    @property
    def curves(self) -> Floats:
        """What the solver sees, at the grid's ranks."""
        return self.grid.curves

    @cached_property
    def baseline_pairs(self) -> Floats:
        return self.gaps(self.scores)

    def gaps(self, values: Floats) -> Floats:
        """The calibration rows' gaps, given results at the knots: (..., knots) gives (..., pairs)."""
        return self._pair_ranks.joined_gaps(values, self.options.norm).T

    def in_order(self, values: Floats) -> Floats:
        """The same array, with each value raised to the one before it in its group."""
        pair_ranks = self._pair_ranks
        return raise_into_order(values, pair_ranks.groups) if has_falls(values, pair_ranks.starts) else values

    def by_group(self, values: Floats) -> list[Floats]:
        return [values[..., own] for own in self._pair_ranks.groups]

    @cached_property
    def bounds(self) -> tuple[float, float]:
        low, high = self._given_bounds()
        if self.options.cost == "plugin" or self.options.loss == "squared":
            return low, high
        # An end cell of all zeros or all ones would run off to infinity.
        return (
            low if np.isfinite(low) else min(self.span[0], high),
            high if np.isfinite(high) else max(self.span[1], low),
        )

    @property
    def can_solve(self) -> bool:
        return self.options.cost == "plugin" or self.targets is not None

    @cached_property
    def path(self) -> Path:
        return self._terms.path(self.grid) if self.has_even_ranks else self._steps.path

    @property
    def has_even_ranks(self) -> bool:
        """Whether the knots are the solver's own ranks, as with ``n_quantiles`` and in version 1 files."""
        return self.outlines[0].rows is None

    @property
    def free_gap(self) -> float:
        """The gap with no tolerance to meet, as far as is known."""
        if not self.can_solve:
            return self.baseline_gap
        return self.path.problem.free_gap if self.has_even_ranks else self._steps.free_gap

    @property
    def least_epsilon(self) -> float:
        if not (self.options.has_limits and self.can_solve):
            return 0.0
        return (self.path if self.has_even_ranks else self._steps).least_epsilon

    @property
    def is_quick(self) -> bool:
        return self.can_solve and self.path.is_quick

    @property
    def even_curves(self) -> Floats:
        """The curves at evenly spaced ranks, for charts."""
        return self.read(self.scores, ranks(len(self.grid.cell_edges) - 1))

    def read(self, values: Floats, at: Floats) -> Floats:
        """Results at the knots, as each group's curve at some ranks."""
        parts = zip(self.by_group(values), self.outlines, strict=True)
        return np.array([own[outline.steps_at(at)] for own, outline in parts])

    def fit_size(self, segment: int, group: int) -> float | None:
        return self.outlines[group].effective_size

    def fit_curve(self, segment: int, group: int) -> Floats:
        outline = self.outlines[group]
        return outline.scores[outline.steps_at(ranks(len(outline.scores)))]

    @cached_property
    def ties_matter(self) -> bool:
        if (np.diff(self.curves) > 0).all():
            return False
        kept, split = (
            Path(self.curves, self.shares, 2, keep_ties=keep, masses=self.grid.masses).problem
            for keep in (True, False)
        )
        assert kept.parity is not None and split.parity is not None
        return bool(kept.rise(kept.parity) > TIES_MATTER_FROM * split.rise(split.parity) + kept.rounding)

    def solve_many(
        self, epsilons: ArrayLike, rough: bool = False, progress: Progress = silent
    ) -> "QuantileStack":
        epsilons = np.asarray(epsilons, float)
        return QuantileStack(epsilons, self, *self._results(epsilons, rough, progress))

    def stacked(self, rules: Sequence["QuantileRule"]) -> "QuantileStack":
        return QuantileStack(np.array([r.epsilon for r in rules]), self, np.array([r.values for r in rules]))

    def maps(self, values: Floats, epsilon: Any) -> tuple[GroupMap, ...]:
        """The maps of one rule, or of a stack of them if ``epsilon`` is a column."""
        stacked = values.ndim > 1
        slope = np.minimum(1.0, self.tau_of(epsilon))
        starts = self._pair_ranks.starts
        span = (
            values.take(starts[:-1], axis=-1).min(axis=-1, keepdims=stacked, initial=self.span[0]),
            values.take(starts[1:] - 1, axis=-1).max(axis=-1, keepdims=stacked, initial=self.span[1]),
        )
        maps = (
            GroupMap(outline.scores, own, slope, span, self.bounds, chances, self.limits)
            for outline, own, chances in zip(
                self.outlines, self.by_group(values), self.chances or repeat(None), strict=False
            )
        )
        cut = self.options.cost == "plugin" and self.bounds != (-np.inf, np.inf)
        return tuple(one.bent_at_bounds() if cut else one for one in maps)

    @cached_property
    def knots(self) -> tuple[GroupMap, ...]:
        """Maps that move nothing. Their knots are those of every rule."""
        return self.maps(self.scores.clip(*self.bounds), self.baseline_gap)

    def knots_for(self, segment: int, group: int) -> GroupMap:
        return self.knots[group]

    def draws(self, rows: Rows, batch: int = 0) -> Indices | None:
        if self.chances is None:
            return None
        draws = np.empty(len(rows.scores), np.intp)
        for code, own in enumerate(rows_by_group(rows.groups.codes, len(self.outlines))):
            generator = np.random.default_rng([self.options.random_state, batch, code])
            draws[own] = self.knots[code].draw(rows.scores[own], generator)
        return draws

    def _results(self, epsilons: Floats, rough: bool, progress: Progress) -> Solved:
        if self.has_even_ranks or not len(epsilons):
            curves = self.path.solve_many(epsilons, rough, progress)
            return curves.reshape(len(epsilons), len(self.scores)), None
        return KnotPath(self._steps).solve_many(epsilons, rough, progress)

    @cached_property
    def _pair_ranks(self) -> PairRanks:
        return PairRanks(self.outlines)

    @cached_property
    def _terms(self) -> Terms:
        options = self.options
        if not self.can_solve:
            raise InputError(
                f"A saved rule with cost={options.cost!r} can only transform. Anything else needs a new fit "
                "on the outcomes."
            )
        loss, keep_ties = loss_named(options.loss), options.ties == "keep"
        return Terms(options.norm, loss, self.targets, self.bounds, self.limits, keep_ties)

    @cached_property
    def _steps(self) -> KnotSteps:
        return KnotSteps(
            KnotResults(self.grid, self._pair_ranks, self._terms, self.scores),
            self.baseline_pairs,
            self.widest_gap,
        )


@dataclass(frozen=True, eq=False)
class QuantileStack(RuleStack):
    calibration: QuantileCalibration
    values: Floats  # shape (tolerances, knots)
    gaps: Floats | None = None  # where solving has measured them

    @cached_property
    def calibration_pairs(self) -> Floats:
        return self.calibration.gaps(self.values) if self.gaps is None else self.gaps

    @cached_property
    def maps(self) -> tuple[GroupMap, ...]:
        return self.calibration.maps(self.values, self.epsilons[:, None])

    def map_for(self, segment: int, group: int) -> GroupMap:
        return self.maps[group]

    def rules(self) -> list["QuantileRule"]:
        source, scores = self.calibration, self.calibration.scores
        # Rounding must not move a score by a last digit, or leave a map falling by one.
        values = np.where(np.abs(self.values - scores) <= 1e-15 * np.abs(scores), scores, self.values)
        values = source.in_order(values)
        if source.bounds != (-np.inf, np.inf):
            values.clip(*source.bounds, out=values)
        pairs = zip(self.epsilons.tolist(), values, strict=True)
        return [QuantileRule(calibration=source, epsilon=epsilon, values=own) for epsilon, own in pairs]


@dataclass(frozen=True, eq=False, kw_only=True)
class QuantileRule(Rule):
    calibration: QuantileCalibration
    values: Floats  # the result at each of the calibration's knots

    @cached_property
    def calibration_pairs(self) -> Floats:
        return self.calibration.gaps(self.values)

    @property
    def binds(self) -> NDArray[np.bool_]:
        return self._binds_below(self.calibration.free_gap)

    @property
    def curves(self) -> Floats:
        """The adjusted curves at the grid's ranks."""
        return self.calibration.read(self.values, self.calibration.grid.ranks)

    @property
    def even_curves(self) -> Floats:
        """The adjusted curves at evenly spaced ranks, for charts."""
        return self.calibration.read(self.values, ranks(len(self.calibration.grid.cell_edges) - 1))

    @cached_property
    def maps(self) -> tuple[GroupMap, ...]:
        return self.calibration.maps(self.values, self.epsilon)

    def map_for(self, segment: int, group: int) -> GroupMap:
        return self.maps[group]

    def adjust(self, rows: Rows, batch: int = 0) -> Floats:
        draws, adjusted = self.calibration.draws(rows, batch), np.empty(len(rows.scores))
        for group_map, own in zip(self.maps, rows_by_group(rows.groups.codes, len(self.maps)), strict=True):
            adjusted[own] = group_map.unsorted(rows.scores[own], None if draws is None else draws[own])
        return adjusted

    def blend(self, other: Self, share: float) -> Self:
        epsilon = blended(self.epsilon, other.epsilon, share)
        return replace(self, epsilon=epsilon, values=blended(self.values, other.values, share))
