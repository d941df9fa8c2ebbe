"""What is learnt from the calibration rows, and the rule that it gives at a tolerance."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fairviz.errors import InputError, count
from fairviz.inputs.groups import Rows
from fairviz.numerics.curves import (
    Floats,
    Indices,
    SortedGroup,
    curves_of,
    fitting_ranks,
    rows_by_group,
    shares_of,
    sort_groups,
)
from fairviz.numerics.distances import gap
from fairviz.numerics.losses import loss_named
from fairviz.numerics.maps import GroupMap, lottery_chances
from fairviz.numerics.solvers.path import ANCHORS, Path
from fairviz.rules.group_index import GroupIndex
from fairviz.rules.options import DEFAULT_TAU, LINKS, Options, check_not_negative

FEWEST_ROWS = 10
LARGEST_LOG_MEAN = 40
MOST_KNOTS = 1_000_000
FRAME_TAUS = np.arange(3 * ANCHORS + 1) / (3 * ANCHORS)


def bracket(taus: Floats, tau: float) -> tuple[int, float]:
    """The place in ``taus`` at or before ``tau``, and how far on ``tau`` is toward the next."""
    place = min(int(taus.searchsorted(tau, "right")) - 1, len(taus) - 2)
    return place, (tau - taus[place]) / (taus[place + 1] - taus[place])


@dataclass(frozen=True, eq=False)
class Calibration:
    options: Options
    group_index: GroupIndex
    curves: Floats
    shares: Floats
    span: tuple[float, float]  # the range of the calibration scores
    targets: Floats | None = None  # from outcomes; None with plug-in cost
    chances: Floats | None = None  # with ties="split"
    _rough_rules: dict[int, "Rule"] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def baseline_gap(self) -> float:
        return gap(self.curves, self.options.norm)

    @cached_property
    def bounds(self) -> tuple[float, float]:
        low, high = self.options.bounds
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
            self.curves, self.shares, options.norm, loss, self.targets, self.bounds, options.ties == "keep"
        )

    def rule(self, tau: float | None = None, epsilon: float | None = None) -> "Rule":
        if tau is not None and epsilon is not None:
            raise InputError("Give tau or epsilon, not both.")
        if epsilon is None:
            tau = check_not_negative("tau", DEFAULT_TAU if tau is None else tau)
            epsilon = tau * self.baseline_gap
        return Rule(self, check_not_negative("epsilon", epsilon), self.path.solve(epsilon), tau)

    def tau_of(self, epsilon: float) -> float:
        return epsilon / self.baseline_gap if self.baseline_gap else 1.0

    def sketch(self, tau: float) -> "Rule":
        """A rule blended from a few rough ones. It meets its tolerance, at about the least cost."""
        place, share = bracket(self.sketch_taus, tau)
        if share in (0, 1):
            return self._rough_rule(place + int(share))
        return self._rough_rule(place).blend(self._rough_rule(place + 1), share)

    @cached_property
    def sketch_taus(self) -> Floats:
        # A slow path is solved at its anchors, and just above zero where it bends most.
        return FRAME_TAUS if self.path.is_quick else np.union1d(FRAME_TAUS[::3], FRAME_TAUS[1])

    def _rough_rule(self, place: int) -> "Rule":
        if place not in self._rough_rules:
            epsilon = float(self.sketch_taus[place]) * self.baseline_gap
            self._rough_rules[place] = Rule(self, epsilon, self.path.solve(epsilon, rough=True))
        return self._rough_rules[place]

    @cached_property
    def knots(self) -> tuple[GroupMap, ...]:
        """Maps that move nothing. Their knots are those of every rule."""
        return Rule(self, self.baseline_gap, self.curves.clip(*self.bounds)).maps

    def draws(self, scores: Floats, codes: NDArray[np.signedinteger], batch: int = 0) -> Indices | None:
        """The lottery's result for each row, which is the same at every tolerance."""
        if self.chances is None:
            return None
        draws = np.empty(len(scores), np.intp)
        for code, rows in enumerate(rows_by_group(codes, len(self.curves))):
            generator = np.random.default_rng([self.options.random_state, batch, code])
            draws[rows] = self.knots[code].draw(scores[rows], generator)
        return draws


@dataclass(frozen=True, eq=False)
class Rule:
    calibration: Calibration
    epsilon: float
    curves: Floats
    tau: float | None = None  # when the tolerance was given as τ

    @cached_property
    def maps(self) -> tuple[GroupMap, ...]:
        source = self.calibration
        slope = min(1.0, source.tau_of(self.epsilon))
        span = min(source.span[0], self.curves[:, 0].min()), max(source.span[1], self.curves[:, -1].max())
        chances = [None] * len(self.curves) if source.chances is None else source.chances
        maps = (
            GroupMap(z, q, slope, span, source.bounds, c)
            for z, q, c in zip(source.curves, self.curves, chances, strict=True)
        )
        cut = source.options.cost == "plugin" and np.isfinite(source.bounds).any()
        return tuple(one.bent_at_bounds() if cut else one for one in maps)

    def apply(self, scores: Floats, codes: NDArray[np.signedinteger], batch: int = 0) -> Floats:
        """Adjust scores whose groups are ``codes`` in the group_index. ``batch`` varies a lottery's draws."""
        options = self.calibration.options
        measured = options.measured(scores)
        draws = self.calibration.draws(measured, codes, batch)
        adjusted = np.empty(len(scores))
        for group_map, rows in zip(self.maps, rows_by_group(codes, len(self.maps)), strict=True):
            adjusted[rows] = group_map.unsorted(measured[rows], None if draws is None else draws[rows])
        if options.link == "identity":
            return adjusted
        # A score that did not move comes back to the last digit.
        return np.where(adjusted == measured, scores, LINKS[options.link].back(adjusted))

    def blend(self, other: "Rule", share: float) -> "Rule":
        epsilon = self.epsilon + share * (other.epsilon - self.epsilon)
        return Rule(self.calibration, epsilon, self.curves + share * (other.curves - self.curves))


def sort_rows(rows: Rows, options: Options, draws: Indices | None = None) -> tuple[SortedGroup, ...]:
    scores = options.measured(rows.scores)
    return sort_groups(scores, rows.groups.codes, len(rows.groups.labels), rows.outcomes, rows.weights, draws)


def calibrate(groups: Sequence[SortedGroup], group_index: GroupIndex, options: Options) -> Calibration:
    _check_sizes(groups, group_index)
    n_ranks = int(options.n_quantiles or fitting_ranks(groups))
    if n_ranks * len(groups) > MOST_KNOTS:
        raise InputError(f"n_quantiles times the number of groups must be at most {MOST_KNOTS:,}.")
    check_outcomes(groups, options.loss)
    if options.loss == "poisson" and (large := sum(int((g.scores > LARGEST_LOG_MEAN).sum()) for g in groups)):
        raise InputError(
            f"scores must be log means for loss='poisson', but exceed {LARGEST_LOG_MEAN} in {count(large)}. "
            "For plain means, give link='log'."
        )
    if (options.loss == "poisson" or options.link == "log") and options.bounds[0] > LARGEST_LOG_MEAN:
        raise InputError(f"bounds are log means here, so the lower one must be at most {LARGEST_LOG_MEAN}.")
    curves = curves_of(groups, n_ranks)
    return Calibration(
        options,
        group_index,
        curves,
        shares_of(groups),
        (min(float(g.scores[0]) for g in groups), max(float(g.scores[-1]) for g in groups)),
        None if options.cost == "plugin" else np.stack([_targets(g, n_ranks, options) for g in groups]),
        np.stack(list(map(lottery_chances, groups, curves))) if options.ties == "split" else None,
    )


def check_outcomes(groups: Sequence[SortedGroup], loss: str) -> None:
    if loss == "squared":
        return
    outcomes = [group.outcomes for group in groups if group.outcomes is not None]
    if loss == "logistic" and (bad := sum(int(((y != 0) & (y != 1)).sum()) for y in outcomes)):
        raise InputError(f"y must be 0 or 1 for loss='logistic', but is not in {count(bad)}.")
    if loss == "poisson" and (bad := sum(int((y < 0).sum()) for y in outcomes)):
        raise InputError(f"y must not be negative for loss='poisson', but is in {count(bad)}.")


def _check_sizes(groups: Sequence[SortedGroup], group_index: GroupIndex) -> None:
    if len(groups) < 2:
        found = (
            f"a single group, {group_index.names[0]!r}, in {count(len(groups[0]))}" if groups else "no rows"
        )
        raise InputError(f"sensitive_features must have at least two groups, but has {found}.")
    small = [
        f"{name!r} has {len(g)}"
        for name, g in zip(group_index.names, groups, strict=True)
        if len(g) < FEWEST_ROWS
    ]
    if small:
        weighted = "" if groups[0].weights is None else " with sample_weight above zero"
        raise InputError(
            f"Each group in sensitive_features needs at least {FEWEST_ROWS} rows{weighted}, but "
            f"{', '.join(small[:5])}{' and others have too few' if len(small) > 5 else ''}."
        )


def _targets(group: SortedGroup, n_ranks: int, options: Options) -> Floats:
    if group.outcomes is None:
        raise InputError(f"cost={options.cost!r} needs the outcomes y.")
    if options.cost == "observed":
        return group.cell_means(group.outcomes, n_ranks)
    return group.concomitants(group.outcomes, n_ranks)
