"""The paper's rule: one rising map for each group, from its quantile curve to the adjusted one."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fairviz.errors import InputError
from fairviz.inputs.groups import Rows
from fairviz.numerics.curves import Floats, Indices, rows_by_group
from fairviz.numerics.distances import pair_gaps
from fairviz.numerics.losses import loss_named
from fairviz.numerics.maps import GroupMap
from fairviz.numerics.solvers.path import Path
from fairviz.rules.base import Calibration, Rule

# Ties matter when keeping them makes exact parity this much dearer than a lottery would.
TIES_MATTER_FROM = 1.5


@dataclass(frozen=True, eq=False, kw_only=True)
class QuantileCalibration(Calibration):
    curves: Floats
    shares: Floats
    targets: Floats | None = None  # from outcomes; None with plug-in cost
    chances: Floats | None = None  # with ties="split"

    @cached_property
    def baseline_pairs(self) -> Floats:
        return pair_gaps(self.curves, self.options.norm)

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

    @cached_property
    def path(self) -> Path:
        options = self.options
        if options.cost != "plugin" and self.targets is None:
            raise InputError(
                f"A saved rule with cost={options.cost!r} can only transform. Anything else needs a new fit "
                "on the outcomes."
            )
        loss = loss_named(options.loss)
        return Path(
            self.curves,
            self.shares,
            options.norm,
            loss,
            self.targets,
            self.bounds,
            options.ties == "keep",
            limits=self.limits and self.limits.around_measured(self.curves),
        )

    @property
    def least_epsilon(self) -> float:
        return self.path.least_epsilon if self.options.has_cap else 0.0

    @property
    def is_quick(self) -> bool:
        return self.path.is_quick

    @property
    def even_curves(self) -> Floats:
        """The curves at evenly spaced ranks, for charts."""
        return self.curves

    @cached_property
    def ties_matter(self) -> bool:
        if (np.diff(self.curves) > 0).all():
            return False
        kept, split = (Path(self.curves, self.shares, 2, keep_ties=keep).problem for keep in (True, False))
        return kept.rise(kept.parity) > TIES_MATTER_FROM * split.rise(split.parity) + kept.rounding

    def solve(self, epsilon: float, rough: bool = False) -> "QuantileRule":
        return QuantileRule(calibration=self, epsilon=epsilon, curves=self.path.solve(epsilon, rough))

    @cached_property
    def knots(self) -> tuple[GroupMap, ...]:
        """Maps that move nothing. Their knots are those of every rule."""
        return QuantileRule(
            calibration=self, epsilon=self.baseline_gap, curves=self.curves.clip(*self.bounds)
        ).maps

    def knots_for(self, segment: int, group: int) -> GroupMap:
        return self.knots[group]

    def draws(self, rows: Rows, batch: int = 0) -> Indices | None:
        if self.chances is None:
            return None
        draws = np.empty(len(rows.scores), np.intp)
        for code, own in enumerate(rows_by_group(rows.groups.codes, len(self.curves))):
            generator = np.random.default_rng([self.options.random_state, batch, code])
            draws[own] = self.knots[code].draw(rows.scores[own], generator)
        return draws


@dataclass(frozen=True, eq=False, kw_only=True)
class QuantileRule(Rule):
    calibration: QuantileCalibration
    curves: Floats

    @cached_property
    def calibration_pairs(self) -> Floats:
        return pair_gaps(self.curves, self.calibration.options.norm)

    @property
    def binds(self) -> NDArray[np.bool_]:
        source = self.calibration
        return self._binds_below(
            source.baseline_gap
            if source.targets is None and source.options.cost != "plugin"
            else source.path.problem.free_gap
        )

    @property
    def even_curves(self) -> Floats:
        """The adjusted curves at evenly spaced ranks, for charts."""
        return self.curves

    @cached_property
    def maps(self) -> tuple[GroupMap, ...]:
        source = self.calibration
        slope = min(1.0, source.tau_of(self.epsilon))
        span = min(source.span[0], self.curves[:, 0].min()), max(source.span[1], self.curves[:, -1].max())
        chances = [None] * len(self.curves) if source.chances is None else source.chances
        maps = (
            GroupMap(z, q, slope, span, source.bounds, c, source.limits)
            for z, q, c in zip(source.curves, self.curves, chances, strict=True)
        )
        cut = source.options.cost == "plugin" and np.isfinite(source.bounds).any()
        return tuple(one.bent_at_bounds() if cut else one for one in maps)

    def map_for(self, segment: int, group: int) -> GroupMap:
        return self.maps[group]

    def adjust(self, rows: Rows, batch: int = 0) -> Floats:
        draws, adjusted = self.calibration.draws(rows, batch), np.empty(len(rows.scores))
        for group_map, own in zip(self.maps, rows_by_group(rows.groups.codes, len(self.maps)), strict=True):
            adjusted[own] = group_map.unsorted(rows.scores[own], None if draws is None else draws[own])
        return adjusted

    def blend(self, other: Self, share: float) -> Self:
        epsilon = self.epsilon + share * (other.epsilon - self.epsilon)
        return replace(self, epsilon=epsilon, curves=self.curves + share * (other.curves - self.curves))
