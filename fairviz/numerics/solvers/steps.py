"""The two kinds of first-order step. Each has one part for the values and one for the tolerance."""

from functools import partial

import numpy as np

from fairviz.numerics.curves import Floats
from fairviz.numerics.losses import SQUARED
from fairviz.numerics.problem import Problem
from fairviz.numerics.solvers import balls
from fairviz.numerics.solvers.pair_choice import FEW_GROUPS
from fairviz.numerics.solvers.rounds import Round

END_SHARE = 0.02  # of the path


class DouglasRachford(Round):
    """Squared plug-in cost without ties or limits: one K × K solve gives the values at every rank.

    A state is the differences plus multipliers ÷ penalty.
    """

    @staticmethod
    def suits(problem: Problem) -> bool:
        return problem.is_plain and not problem.blocks.has_ties and problem.norm != np.inf

    def _begin(self, curvature: Floats, boost: float) -> None:
        blocks, differences, start = self.problem.blocks, self.differences, self.start
        self.penalty *= np.sqrt(boost) * (blocks.n_groups / 3) ** 0.4  # by trial
        pulls = (self.penalty * differences.incidence).mT
        response = np.linalg.solve(np.diag(blocks.shares) + pulls @ differences.incidence, pulls)
        unmoved = differences.of(np.broadcast_to(self.problem.free, start.values.shape))
        state = (differences.of(start.values) + start.multipliers / self.penalty).reshape(len(unmoved), -1)
        scale = np.sqrt(self.penalty * differences.masses).reshape(state.shape)
        # Many pairs' steps take half the time in single precision, which in units of the gap is enough
        # away from the path's ends. The proof is in double precision regardless.
        self.unit = self.problem.free_gap
        is_single = blocks.n_groups > FEW_GROUPS and END_SHARE < self.epsilons[0] / self.unit < 1 - END_SHARE
        cast = partial(np.asarray, dtype=np.float32 if is_single else float)
        self.state, self.unmoved, self.radius = (
            cast(part / self.unit) for part in (state, unmoved, self.radius)
        )
        self.response, self.scale, self.guess = cast(response), cast(scale), cast(self.guess)
        self.shared = cast(differences.incidence), cast(differences.masses)  # by all rows
        self.penalty *= self.unit

    def _step(self, state: Floats) -> tuple[Floats, Floats, Floats]:
        problem, wanted, (incidence, masses) = self.problem, state.reshape(self.unmoved.shape), self.shared
        scaled, self.guess = balls.overhang(wanted, self.radius, problem.norm, masses, None, self.guess)
        needed = wanted - scaled
        needed -= self.unmoved
        moves = self.response @ (needed - scaled)
        change = incidence @ moves
        change -= needed
        values = np.multiply(moves.reshape(len(state), -1), self.unit, dtype=float)
        values += problem.free
        return values, scaled, change.reshape(state.shape)


class ChambollePock(Round):
    """Any problem. A state is the values, then multipliers ÷ penalty."""

    def _begin(self, curvature: Floats, boost: float) -> None:
        blocks, values = self.problem.blocks, self.start.values
        if self.windowed:
            curves = blocks.curves(values)
            values = np.hstack([values, (curves.max(axis=1) + curves.min(axis=1)) / 2])
        self.n_blocks, self.n_values = len(blocks), values.shape[1]
        self.penalty *= boost
        self.metric = None
        if self.problem.loss is not SQUARED:
            by_column = (
                blocks.shares @ blocks.curves(curvature) / np.vecdot(curvature, blocks.weights)[:, None]
            )
            self.metric = self.differences.from_columns(by_column)
            self.penalty = self.penalty * self.metric
        self.pulls = self.penalty * self.differences.masses
        # The method converges if the damping exceeds the constraints' Laplacian, as twice its diagonal does.
        self.damping = 2 * self.differences.degrees(self.pulls)
        self.state = self._joined(values, self.start.multipliers / self.penalty)
        self.inertia = self.damping.copy()
        self.inertia[:, : self.n_blocks] += blocks.weights * curvature
        self.scale = np.sqrt(self._joined(self.inertia, self.pulls))

    @staticmethod
    def _joined(values: Floats, multipliers: Floats) -> Floats:
        return np.concatenate([values, multipliers.reshape(len(values), -1)], axis=1)

    def _step(self, state: Floats) -> tuple[Floats, Floats, Floats]:
        problem, weights, n_blocks = self.problem, self.problem.blocks.weights, self.n_blocks
        old, own = state[:, : self.n_values], state[:, :n_blocks]
        scaled = state[:, self.n_values :].reshape(self.pulls.shape)
        slopes = self.differences.slopes(scaled * self.pulls)
        # One Newton step stands for the loss's proximal map, and is exact under squared loss.
        means = own
        if problem.loss is not SQUARED:
            means = problem.loss.mean(own.clip(*problem.box))
            self.inertia[:, :n_blocks] = self.damping[:, :n_blocks] + weights * problem.loss.curvature(means)
        errors = means - problem.targets
        errors *= weights
        slopes[:, :n_blocks] += errors
        slopes /= self.inertia
        values = np.subtract(old, slopes, out=slopes)
        if not problem.is_plain:
            values[:, :n_blocks] = problem.nearest(
                values[:, :n_blocks], self.inertia[:, :n_blocks], problem.box
            )
        change = np.empty_like(state)
        moves = np.subtract(values, old, out=change[:, : self.n_values])
        wanted = self.differences.of(values + moves)
        wanted += scaled
        scaled, self.guess = balls.overhang(
            wanted, self.radius, problem.norm, self.differences.masses, self.metric, self.guess
        )
        np.subtract(scaled.reshape(len(state), -1), state[:, self.n_values :], out=change[:, self.n_values :])
        return values[:, :n_blocks], scaled, change
