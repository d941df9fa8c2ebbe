"""The problem's constraints as smooth inequalities, with the Newton system that they lead to.

The unknowns are the blocks' values and, under W∞, the floor of each column's window, all sorted by rank so
that the system is nearly banded. Then comes a fixed zero and, under W1, the size of each difference.
"""

import numpy as np
from scipy.linalg import lapack

from fairviz.numerics.blocks import sums_at
from fairviz.numerics.curves import Floats, Indices
from fairviz.numerics.problem import Problem
from fairviz.numerics.solvers import balls
from fairviz.numerics.solvers.cholesky import cholesky_for
from fairviz.numerics.solvers.differences import ByOverlap

# A pair's distance stands for many rows, and by trial the barrier should count it so many times.
DISTANCE_WEIGHT = 30


class LinearRows:
    """Rows unknown[first] − unknown[second] ≤ limit, for windows, order and limits."""

    def __init__(self, problem: Problem) -> None:
        blocks = problem.blocks
        own, windowed = np.arange(len(blocks)), problem.norm == np.inf
        floors = len(own) + np.arange(len(blocks.masses) * windowed)
        self.size, zero = len(own) + len(floors), -1
        ranks = np.concatenate([blocks.last_column, floors - len(own)])
        place = np.append(np.argsort(np.argsort(ranks, kind="stable")), self.size)
        self.blocks, self.floors = place[own], place[floors]

        # Each part is its first and second unknowns, and its limits.
        parts: list[tuple[Indices | int, Indices | int, Floats | float]] = [(own[:0], zero, 0.0)]
        if windowed:
            # Floors never fall, so a block need only be checked against its first and last.
            parts.append((own, floors[blocks.first_column], 0.0))
            parts.append((floors[blocks.last_column], own, 0.0))
            parts.append((floors[:-1], floors[1:], 0.0))
        if problem.original is None:
            later = np.flatnonzero(blocks.first_column)
            parts.append((later - 1, later, 0.0))
        if not problem.is_plain:
            # Every value is limited on both sides, or the barrier would drive it to where the loss is flat.
            room = problem.free_gap / 2
            parts.append((zero, own, -np.maximum(problem.limits[0], problem.free.min() - room)))
            parts.append((own, zero, np.minimum(problem.limits[1], problem.free.max() + room)))
        columns = zip(*(np.broadcast_arrays(*part) for part in parts), strict=True)
        first, second, self.limits = map(np.concatenate, columns)
        self.first, self.second = place[first], place[second]
        self.n_windows = len(own) * windowed  # the first rows, whose limit is the tolerance


class Inequalities:
    """The linear rows, then a row for each chosen pair's distance, then under W1 two for each difference."""

    def __init__(self, problem: Problem, linear: LinearRows, chosen: Indices) -> None:
        self.problem, self.linear, self.chosen = problem, linear, chosen
        self.overlaps = overlaps = ByOverlap(problem.blocks, chosen)
        self.real = real = overlaps.masses > 0
        self.masses, self.pair = overlaps.masses[real], np.nonzero(real)[0]
        self.n_linear, self.n_sizes = len(linear.first), len(self.masses) * (problem.norm == 1)
        self.distances = slice(self.n_linear, self.n_linear + len(chosen))
        # Edges are the linear rows, then the differences.
        self.first = np.append(linear.first, linear.blocks[overlaps.first[real]])
        self.second = np.append(linear.second, linear.blocks[overlaps.second[real]])
        self.inner = np.flatnonzero(np.maximum(self.first, self.second) < linear.size)
        self.cholesky = cholesky_for(linear.size, self.first[self.inner], self.second[self.inner])
        self.weights = np.ones(self.distances.stop + 2 * self.n_sizes)
        self.weights[self.distances] = DISTANCE_WEIGHT
        self.takes_radius = np.zeros(len(self.weights))
        self.takes_radius[: linear.n_windows] = self.takes_radius[self.distances] = 1

    def differences(self, unknowns: Floats) -> Floats:
        return unknowns[self.first[self.n_linear :]] - unknowns[self.second[self.n_linear :]]

    def by_pair(self, values: Floats) -> Floats:
        return sums_at(self.pair, values, len(self.chosen))

    def rows(self, unknowns: Floats, radius: float) -> Floats:
        """Each is at most zero when met. The radius is ε or, under W2, ε²/2."""
        linear, differences = self.linear, self.differences(unknowns)
        parts = [unknowns[linear.first] - unknowns[linear.second] - linear.limits]
        if self.n_sizes:
            sizes = unknowns[-self.n_sizes :]
            parts += [
                self.by_pair(self.masses * sizes),
                _interleaved(differences - sizes, -differences - sizes),
            ]
        else:
            parts.append(self.by_pair(self.masses * differences**2) / 2)
        return np.concatenate(parts) - radius * self.takes_radius

    def factor(self, unknowns: Floats, curvature: Floats, multipliers: Floats, ratios: Floats) -> bool:
        """Prepare for ``solve``, if rounding allows. ``ratios`` are the multipliers over their slacks."""
        size, n_linear, n_pairs = self.linear.size, self.n_linear, len(self.chosen)
        self.inverse_ratios = slack_terms = 1 / ratios[self.distances]
        if self.n_sizes:
            plus, minus = ratios[self.distances.stop :].reshape(-1, 2).T
            self.total, self.tilt = plus + minus, (plus - minus) / (plus + minus)
            weights, self.normals = 4 * plus * minus / self.total, self.masses * self.tilt
            slack_terms = slack_terms + self.by_pair(self.masses**2 / self.total)
        else:
            weights = multipliers[self.distances][self.pair] * self.masses
            self.normals = self.masses * self.differences(unknowns)
        weights = np.append(ratios[:n_linear], weights)
        diagonal = sums_at(self.first, weights, size + 1) + sums_at(self.second, weights, size + 1)
        diagonal[self.linear.blocks] += curvature
        # Where the ratios dwarf the curvature, rounding alone could make the matrix indefinite.
        if not self.cholesky.factor(diagonal[:size] * (1 + 2e-15), weights[self.inner]):
            return False
        if not n_pairs:
            return True
        # Each distance adds a term of rank one, which Woodbury's identity takes care of.
        normals = sums_at(self.first[n_linear:] * n_pairs + self.pair, self.normals, size * n_pairs)
        np.subtract.at(normals, self.second[n_linear:] * n_pairs + self.pair, self.normals)
        self.reduced = self.cholesky.forward(normals.reshape(size, n_pairs))
        schur = self.reduced.T @ self.reduced
        np.fill_diagonal(schur, schur.diagonal() * (1 + 1e-14) + slack_terms)
        self.schur, failed = lapack.dpotrf(schur)
        return not failed

    def solve(self, gradient: Floats | float, multipliers: Floats) -> tuple[Floats, Floats]:
        """Newton's step on the Lagrangian with these multipliers, and its change in the rows."""
        size, n_linear = self.linear.size, self.n_linear
        of_pairs = multipliers[self.distances]
        if self.n_sizes:
            plus, minus = multipliers[self.distances.stop :].reshape(-1, 2).T
            size_slopes = self.masses * of_pairs[self.pair] - plus - minus
            slopes = plus - minus + self.tilt * size_slopes
            offsets = -self.by_pair(self.masses * size_slopes / self.total)
        else:
            slopes, offsets = self.normals * of_pairs[self.pair], np.zeros(len(of_pairs))
        slopes = np.append(multipliers[:n_linear], slopes)
        descent = sums_at(self.second, slopes, size + 1) - sums_at(self.first, slopes, size + 1)
        descent[self.linear.blocks] -= gradient
        half = self.cholesky.forward(descent[:size])
        if len(of_pairs):
            of_pairs = lapack.dpotrs(self.schur, half @ self.reduced + offsets)[0]
            half -= self.reduced @ of_pairs
        step = np.append(self.cholesky.backward(half), 0)
        changes = [step[self.linear.first] - step[self.linear.second], of_pairs * self.inverse_ratios]
        if self.n_sizes:
            differences = self.differences(step)
            sizes = self.tilt * differences - (size_slopes + self.masses * of_pairs[self.pair]) / self.total
            step = np.append(step, sizes)
            changes.append(_interleaved(differences - sizes, -differences - sizes))
        return step, np.concatenate(changes)

    def lower_bound(self, unknowns: Floats, multipliers: Floats, epsilon: float) -> float:
        """The dual value, from the multipliers of the tolerance alone."""
        problem, linear = self.problem, self.linear
        if linear.n_windows:
            rows = slice(2 * linear.n_windows)
            totals = sums_at(linear.first[rows], multipliers[rows], linear.size)
            totals -= sums_at(linear.second[rows], multipliers[rows], linear.size)
            # The floors' term is least at a curve that steps once, from the lowest value to the highest.
            tails = np.cumsum(totals[linear.floors][::-1])
            floors = problem.free.min() * tails[-1] + np.ptp(problem.free) * min(tails.min(), 0)
            price = epsilon * multipliers[: linear.n_windows].sum() - floors
            return float(self._dual_value(totals[linear.blocks]) - price)
        densities, of_pairs = np.zeros(self.real.shape), multipliers[self.distances][self.pair]
        if self.n_sizes:
            plus, minus = multipliers[self.distances.stop :].reshape(-1, 2).T
            densities[self.real] = ((plus - minus) / self.masses).clip(-of_pairs, of_pairs)
        else:
            densities[self.real] = of_pairs * self.differences(unknowns)
        price = epsilon * balls.length(densities, balls.DUAL_NORMS[problem.norm], self.overlaps.masses).sum()
        return float(self._dual_value(self.overlaps.slopes(densities * self.overlaps.masses)) - price)

    def _dual_value(self, slopes: Floats) -> Floats:
        return self.problem.dual_value(slopes, self.problem.response(slopes))


def _interleaved(even: Floats, odd: Floats) -> Floats:
    return np.column_stack([even, odd]).ravel()
