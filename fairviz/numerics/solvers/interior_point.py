"""Mehrotra's interior-point method, for the problems on which first-order steps stall.

Those have tiny tolerances, long chains of ties, or limits that leave little room. Each step costs far more,
but twenty are usually enough. It too stops only when a dual bound proves the cost optimal.
"""

from collections.abc import Iterator

import numpy as np
from propcache import cached_property

from fairviz.errors import SolverError
from fairviz.numerics.curves import Floats, Indices
from fairviz.numerics.distances import pair_gaps
from fairviz.numerics.isotonic import limited_isotonic
from fairviz.numerics.losses import SQUARED
from fairviz.numerics.problem import COST_TOLERANCE, SOLVING, Feasible, Problem
from fairviz.numerics.solvers.inequalities import Inequalities, LinearRows
from fairviz.numerics.solvers.pair_choice import widest_pairs
from fairviz.system.progress import Progress

MOST_STEPS = 150  # for each twenty groups: under W1, many groups need many steps
# To find the least gap, it is priced at this many times the usual multiplier, or less if rounding forbids.
GAP_PRICES = (1e5, 3e3, 1e2)


class InteriorPoint:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.linear = problem, LinearRows(problem)
        self.most_steps = MOST_STEPS * (1 + problem.blocks.n_groups // 20)

    def solve(
        self,
        epsilon: float,
        values: Floats,
        chosen: Indices,
        inner: Feasible,
        slack: float,
        progress: Progress,
    ) -> Floats:
        """Start from ``values``, with the pairs ``chosen``, and add others as they near the tolerance."""
        problem = self.problem
        wanted = np.asarray(epsilon)
        values = problem.ordered(values.clip(*problem.box))
        values = problem.at_tolerance(values, problem.gap(values), wanted, inner)
        barrier = 30 * epsilon * problem.rise(values) / (problem.free_gap - epsilon) + problem.rounding
        start = inner.values + 0.3 * (values - inner.values)
        search = _Search(self, start, epsilon, chosen, float(barrier))
        for step in range(self.most_steps):
            progress(1 - 0.95**step / 2, SOLVING)
            rise = problem.rise(search.values)
            allowance = slack * COST_TOLERANCE * float(rise) + problem.rounding
            if search.complementarity <= 100 * allowance:
                search.aim_at(float(problem.aim(wanted, inner.gap, rise, search.gap_price, slack / 2)))
            if search.complementarity <= allowance:
                bound = search.lower_bound(epsilon)
                for values in search.candidates():
                    values = problem.at_tolerance(values, problem.gap(values), wanted, inner)
                    if problem.shortfall(values, bound) <= slack:
                        return values
            if not search.advance(allowance):
                break
        raise SolverError(f"No solution could be confirmed at ε = {epsilon:.3g}. Try another tolerance.")

    def tightest(self, progress: Progress) -> Feasible:
        """The optimum at the least gap that the limits allow, found by putting a steep price on the gap."""
        problem, blocks = self.problem, self.problem.blocks
        curves = blocks.curves(problem.free)
        centre = blocks.means(blocks.shares @ curves)
        values = problem.ordered(centre.clip(*problem.box))
        curvature = problem.loss.curvature(problem.loss.mean(problem.free))
        cost = float(blocks.weights @ (curvature * (centre - problem.free) ** 2) + problem.rise(values))
        for factor in GAP_PRICES:
            if found := self._at_price(values, factor * cost / problem.free_gap, cost, progress):
                return found if found.gap < problem.free_gap else Feasible(problem.free, problem.free_gap)
        raise SolverError("The least gap that the limits allow could not be confirmed. Try other limits.")

    def _at_price(
        self, values: Floats, price: float, usual_cost: float, progress: Progress
    ) -> Feasible | None:
        problem, epsilon = self.problem, float(self.problem.gap(values))
        search = _Search(self, values, epsilon, np.zeros(0, np.intp), price * epsilon, price)
        for step in range(self.most_steps):
            progress(1 - 0.95**step, "Finding the least gap that the limits allow")
            allowance = COST_TOLERANCE * max(float(problem.rise(search.values)), usual_cost / 1000)
            if search.complementarity <= allowance:
                for values in search.candidates():
                    epsilon = float(problem.gap(values))
                    if problem.rise(values) - search.lower_bound(epsilon) <= allowance:
                        return Feasible(values, epsilon)
            if not search.advance(allowance):
                break
        return None

    @cached_property
    def without_pairs(self) -> Inequalities:
        return Inequalities(self.problem, self.linear, np.zeros(0, np.intp))


class _Search:
    """One run toward the optimum. With a ``price``, ε is an unknown that adds so much to the cost."""

    def __init__(
        self,
        route: InteriorPoint,
        values: Floats,
        epsilon: float,
        chosen: Indices,
        barrier: float,
        price: float = 0.0,
    ) -> None:
        self.problem, self.linear = problem, linear = route.problem, route.linear
        # Under W2 a distance's row holds half its square.
        self.unit = epsilon if problem.norm == 2 else 1.0
        self.price = price / self.unit
        self.aim_at(epsilon)
        self.unknowns = np.zeros(linear.size + 1)
        self.unknowns[linear.blocks] = values
        if linear.n_windows:
            self.unknowns[linear.floors] = problem.blocks.curves(values).min(axis=0)
            self.system = route.without_pairs
        else:
            widest = widest_pairs(self._gaps(), problem.blocks.n_groups, chosen[:0], 0, 3)
            self.system = Inequalities(problem, linear, np.union1d(chosen, widest if len(widest) else [0]))
        self.unknowns, self.slacks, self.multipliers = self._centred(
            epsilon / 4, barrier / self.system.weights.sum()
        )

    @property
    def values(self) -> Floats:
        return self.unknowns[self.linear.blocks].clip(*self.problem.box)

    @property
    def complementarity(self) -> float:
        return float(self.slacks @ self.multipliers)

    @property
    def gap_price(self) -> Floats:
        return self.unit * (self.multipliers @ self.system.takes_radius)

    def aim_at(self, epsilon: float) -> None:
        self.radius = epsilon**2 / 2 if self.problem.norm == 2 else epsilon

    def candidates(self) -> Iterator[Floats]:
        """Ordered values. The barrier moves every one a little, so first try without the slightest moves."""
        problem, blocks, values = self.problem, self.problem.blocks, self.values
        moves, box = np.abs(values - problem.free), np.broadcast_arrays(values, *problem.box)[1:]
        for share in (1e-3, 1e-5, 0):
            kept = np.where(moves < share * (moves @ blocks.weights), problem.free, values)
            yield limited_isotonic(kept, blocks.weights, box[0], box[1], blocks.first_column == 0)

    def lower_bound(self, epsilon: float) -> Floats:
        return np.asarray(self.system.lower_bound(self.unknowns, self.multipliers, epsilon))

    def advance(self, allowance: float) -> bool:
        """One predictor and corrector step, if rounding allows."""
        problem, system, slacks, multipliers = self.problem, self.system, self.slacks, self.multipliers
        means = problem.loss.mean(self.unknowns[self.linear.blocks])
        gradient = problem.blocks.weights * (means - problem.targets)
        curvature = problem.blocks.weights * problem.loss.curvature(means)
        ratios, residuals = multipliers / slacks, system.rows(self.unknowns, self.radius) + slacks
        if not system.factor(self.unknowns, curvature, multipliers, ratios):
            return False
        if self.price:
            per_radius, row_changes = system.solve(0.0, -ratios * system.takes_radius)
            row_changes -= system.takes_radius

        def direction(targets: Floats | float) -> tuple[Floats, float, Floats, Floats, float]:
            """Toward slack × multiplier = ``targets``, and how far that keeps both positive."""
            aims = targets / slacks + ratios * residuals
            step, changes = system.solve(gradient, aims)
            growth = 0.0
            if self.price:
                # The radius moves so that the multipliers on it add up to its price.
                missing = self.price - (aims + ratios * changes) @ system.takes_radius
                growth = float(missing / ((ratios * row_changes) @ system.takes_radius))
                step, changes = step + growth * per_radius, changes + growth * row_changes
            of_slacks, of_multipliers = -residuals - changes, aims + ratios * changes - multipliers
            reach = -1 / min((of_slacks / slacks).min(), (of_multipliers / multipliers).min(), -1e-9)
            return step, growth, of_slacks, of_multipliers, reach

        step, _, of_slacks, of_multipliers, reach = direction(0.0)
        reach, total = min(reach, 1.0), self.complementarity
        centring = ((slacks + reach * of_slacks) @ (multipliers + reach * of_multipliers) / total) ** 2
        # A barrier far below the allowance spoils the conditioning, so past there it falls slowly.
        kept = 0.7 if total < allowance / 10 else max(float(centring), 0.01)
        barrier = kept * total / system.weights.sum()
        if problem.norm == 2:
            residuals[system.distances] += (
                reach**2 * system.by_pair(system.masses * system.differences(step) ** 2) / 2
            )
        step, growth, of_slacks, of_multipliers, reach = direction(
            barrier * system.weights - of_slacks * of_multipliers
        )
        reach = min(0.95 * reach, 1)
        if problem.loss is not SQUARED:
            reach = min(reach, 2 / np.abs(step[self.linear.blocks]).max(initial=1))
        self.unknowns, self.radius = self.unknowns + reach * step, self.radius + reach * growth
        self.slacks, self.multipliers = slacks + reach * of_slacks, multipliers + reach * of_multipliers
        if 0 < len(system.chosen) < problem.blocks.n_groups * (problem.blocks.n_groups - 1) // 2:
            self._add_pairs()
        return True

    def _gaps(self) -> Floats:
        blocks = self.problem.blocks
        return pair_gaps(blocks.curves(self.values), self.problem.norm, blocks.masses)

    def _add_pairs(self) -> None:
        """Take in pairs wider than most of those chosen, before they are far outside the tolerance."""
        old, gaps = self.system, self._gaps()
        level = float(np.median(gaps[old.chosen]))
        if not len(widest := widest_pairs(gaps, self.problem.blocks.n_groups, old.chosen, level, 1)):
            return
        barrier = self.complementarity / old.weights.sum()
        self.system = Inequalities(self.problem, self.linear, np.append(old.chosen, widest))
        room = float(np.median(self.slacks[old.distances])) / self.unit
        unknowns, slacks, multipliers = self._centred(room, barrier)
        kept = np.r_[: old.distances.stop, self.system.distances.stop + np.arange(2 * old.n_sizes)]
        unknowns[: len(self.unknowns)], slacks[kept], multipliers[kept] = (
            self.unknowns,
            self.slacks,
            self.multipliers,
        )
        self.unknowns, self.slacks, self.multipliers = unknowns, slacks, multipliers

    def _centred(self, room: float, barrier: float) -> tuple[Floats, Floats, Floats]:
        """Unknowns, slacks of at least ``room``, and multipliers on the central path for those slacks."""
        system, unknowns = self.system, self.unknowns[: self.linear.size + 1]
        if system.n_sizes:
            unknowns = np.append(unknowns, room + np.hypot(room, system.differences(unknowns)))
        sizes = np.abs(system.rows(unknowns, self.radius))
        slacks = np.maximum(sizes, room)
        slacks[system.distances] = np.maximum(sizes[system.distances], room * self.unit)
        return unknowns, slacks, barrier * system.weights / slacks
