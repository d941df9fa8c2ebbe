"""Solutions along the tolerance: by a direct route where one applies, and otherwise by iteration."""

import numpy as np
from numpy.typing import ArrayLike
from propcache import cached_property

from fairviz.numerics.blocks import Blocks
from fairviz.numerics.curves import Floats
from fairviz.numerics.distances import gap
from fairviz.numerics.losses import SQUARED, Loss
from fairviz.numerics.problem import SOLVING, Box, Feasible, Problem
from fairviz.numerics.solvers import direct
from fairviz.numerics.solvers.anchored import ANCHORS, Anchored, batches, interior_point_for
from fairviz.system.progress import Progress, silent

__all__ = ["ANCHORS", "Path"]

BATCH_VALUES = 40_000  # larger batches fall out of the cache


class Path:
    """The least costly curves for any ε. One ε has one answer, whatever else was solved."""

    def __init__(
        self,
        curves: Floats,
        shares: Floats,
        norm: float,
        loss: Loss = SQUARED,
        targets: Floats | None = None,
        bounds: tuple[float, float] = (-np.inf, np.inf),
        keep_ties: bool = True,
        masses: Floats | None = None,
        limits: tuple[Floats, Floats] | None = None,
    ) -> None:
        opens = np.ones(curves.shape, bool)
        if keep_ties:
            np.not_equal(curves[:, 1:], curves[:, :-1], out=opens[:, 1:])
        masses = np.full(curves.shape[1], 1 / curves.shape[1]) if masses is None else masses
        self._curves, self._masses = curves, masses
        blocks = Blocks(opens, shares, masses)
        self._limits: Box = bounds[0], bounds[1]
        if limits is not None:
            self._limits = (
                blocks.from_ranks(limits[0]).clip(*bounds),
                blocks.from_ranks(limits[1]).clip(*bounds),
            )
        # Squared loss ignores a shift, and scores far from zero would lose digits.
        middle = float(curves[0, curves.shape[1] // 2])
        is_far = loss is SQUARED and abs(middle) > 100 * (
            max(curves[:, -1].tolist()) - min(curves[:, 0].tolist())
        )
        self._origin = origin = middle if is_far else 0.0
        original = blocks.from_ranks(curves - origin if origin else curves)
        self.problem = Problem(
            blocks,
            loss.mean(original) if targets is None else blocks.means_of_ranks(targets - origin),
            norm,
            loss,
            (self._limits[0] - origin, self._limits[1] - origin),
            original if targets is None else None,
        )
        self._found_tightest: Feasible | None = None

    def __getstate__(self) -> dict[str, object]:
        # Routes hold closures, which cannot be pickled, and are quick to make again.
        return {name: value for name, value in vars(self).items() if name != "_routes"}

    @cached_property
    def baseline_gap(self) -> float:
        problem = self.problem
        return problem.free_gap if problem.starts_free else gap(self._curves, problem.norm, self._masses)

    @property
    def least_epsilon(self) -> float:
        """The smallest gap that the limits allow."""
        return self._tightest().gap if self.problem.has_own_limits else 0.0

    @property
    def is_quick(self) -> bool:
        """Whether a solve takes about a millisecond, so that a display need not blend."""
        problem, n_groups = self.problem, self.problem.blocks.n_groups
        if problem.blocks.has_ties or problem.loss is not SQUARED:
            return problem.is_plain and n_groups == problem.norm == 2
        return n_groups <= {1: 2, 2: 9, np.inf: 20}[problem.norm] and bool(self._routes)

    def solve(self, epsilon: float, rough: bool = False, progress: Progress = silent) -> Floats:
        """Shape (groups, ranks). ``rough`` curves meet the tolerance too, but may cost a little more."""
        return self.solve_many([epsilon], rough, progress)[0]

    def solve_many(self, epsilons: ArrayLike, rough: bool = False, progress: Progress = silent) -> Floats:
        """What ``solve`` gives for each tolerance, with shape (tolerances, groups, ranks)."""
        problem, epsilons = self.problem, np.asarray(epsilons, float)
        tally = _Tally(progress, len(epsilons))
        least = self._tightest(tally.report).gap if problem.has_own_limits else 0.0
        solved, pending = np.empty((len(epsilons), *self._curves.shape)), []
        for row, epsilon in enumerate(epsilons.tolist()):
            if epsilon < least * (1 - 1e-9):
                raise ValueError(f"The limits allow no gap below {least:.6g}.")
            if epsilon >= problem.free_gap * (1 - 1e-12):
                solved[row] = self.free_curves
            elif epsilon <= least + 1e-10 * problem.free_gap:
                solved[row] = self.tightest_curves
            else:
                pending.append(row)
        tally.done = len(epsilons) - len(pending)

        def left_by(route: direct.Route, batch_size: int) -> list[int]:
            left: list[int] = []
            for rows in batches(np.array(pending), batch_size):
                tally.report(0, SOLVING)
                values = route(epsilons[rows])
                solved[rows], failed = self._to_ranks(values), rows[np.isnan(values[:, 0])].tolist()
                tally.done += len(rows) - len(failed)
                left += failed
            return left

        for route in self._routes if pending else ():
            pending = left_by(route, BATCH_VALUES // len(problem.blocks) + 1)
        if pending:
            left_by(lambda some: self._iterative.solve(some, rough, tally.report), self._iterative.batch_size)
        return solved

    @cached_property
    def free_curves(self) -> Floats:
        """Those with no tolerance to meet."""
        return self._to_ranks(self.problem.free)

    @cached_property
    def tightest_curves(self) -> Floats:
        """Those of the smallest gap that the limits allow."""
        return self._to_ranks(self._tightest().values)

    def _to_ranks(self, values: Floats) -> Floats:
        # Rounding must not leave a curve falling, or outside its limits, by a last digit.
        values = self.problem.ordered(values)
        if self._origin:
            values = values + self._origin
        if self.problem.has_limits:
            values = values.clip(*self._limits)
        return self.problem.blocks.to_ranks(values)

    def _tightest(self, progress: Progress = silent) -> Feasible:
        if self._found_tightest is None:
            problem = self.problem
            self._found_tightest = direct.tightest(problem) or interior_point_for(problem).tightest(progress)
        return self._found_tightest

    @cached_property
    def _iterative(self) -> Anchored:
        return Anchored(self.problem, self._tightest(), self.baseline_gap)

    @cached_property
    def _routes(self) -> list[direct.Route]:
        return direct.routes(self.problem, self._tightest)


class _Tally:
    """Turns the progress of single solves into that of a whole call, which never goes back."""

    def __init__(self, progress: Progress, total: int) -> None:
        self.progress, self.total, self.done, self.share = progress, max(total, 1), 0, 0.0

    def report(self, share: float, step: str) -> None:
        self.share = max(self.share, (self.done + share) / self.total)
        self.progress(self.share, step)
