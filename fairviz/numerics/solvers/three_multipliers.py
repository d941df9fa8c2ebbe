"""Three groups under squared plug-in cost, without ties or limits, by Newton's method on the dual.

With only three multipliers, each step can try every choice of binding pairs, for all tolerances at once.
"""

from itertools import product

import numpy as np

from fairviz.numerics.curves import Floats
from fairviz.numerics.problem import COST_TOLERANCE, Problem

MOST_STEPS = 20
INCIDENCE = np.array([[1.0, -1, 0], [1, 0, -1], [0, 1, -1]])
BINDING = np.array(list(product((False, True), repeat=3))[1:])
BOTH_BINDING = BINDING[:, :, None] & BINDING[:, None]
IDENTITY = np.eye(3)


class ThreeGroups:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.shares, self.masses = problem, problem.blocks.shares, problem.blocks.masses
        curves = problem.blocks.curves(problem.free)
        self.offsets = curves - self.shares @ curves
        self.differences = INCIDENCE @ self.offsets
        self.pulls = -(INCIDENCE / self.shares).T
        self.coupling = -INCIDENCE @ self.pulls
        self.gram = self.differences * self.masses @ self.differences.T

    def __call__(self, epsilons: Floats) -> Floats:
        """Rows are NaN where the duality gap does not close."""
        problem, rows, limits = self.problem, np.arange(len(epsilons)), epsilons[:, None]
        values, multipliers = np.full((len(rows), len(problem.free)), np.nan), np.zeros((len(rows), 3))
        margins = COST_TOLERANCE / 50 * np.minimum(problem.free_gap - limits, limits)
        aims, duality_gaps = limits - margins, np.zeros(len(rows))
        respond = self._under_w1 if problem.norm == 1 else self._under_w2
        if problem.norm == 2:
            # The answer for the widest pair alone is often right, but a poor start for a tight tolerance.
            widest, ratios = self.gram.diagonal().argmax(), problem.free_gap / aims[:, 0]
            multipliers[:, widest] = (ratios < 4) * (ratios - 1) / self.coupling[widest, widest]
        for _ in range(MOST_STEPS):
            moves, gaps, slopes = respond(multipliers)
            misses = gaps - aims
            settled = (np.where(multipliers > 0, np.abs(misses), misses) <= margins).all(axis=1)
            if problem.norm == 2:
                misses *= gaps / aims  # aiming at 1/gap is exact for one pair
            if len(done := rows[settled]):
                moves = moves[settled] if problem.norm == 1 else moves[settled] @ self.offsets
                values[done] = moves.reshape(len(done), -1) + problem.free
                # The moves are optimal for the multipliers, so the duality gap is their charge for slack.
                slack = (limits[rows] ** problem.norm - gaps**problem.norm) / problem.norm
                duality_gaps[rows] = np.vecdot(multipliers, slack)
                if len(done) == len(rows):
                    break
                left = ~settled
                rows, aims, margins = rows[left], aims[left], margins[left]
                slopes, misses, multipliers = slopes[left], misses[left], multipliers[left]
            multipliers = _complementary(slopes, misses, multipliers)
        values[duality_gaps > COST_TOLERANCE / 2 * problem.rise(values)] = np.nan
        return values

    def _under_w1(self, multipliers: Floats) -> tuple[Floats, Floats, Floats]:
        """The groups' moves, the pairs' gaps, and how fast each multiplier narrows each gap."""
        shares = self.shares[:, None]
        # At each rank the groups move toward one point, each as far as its two multipliers allow.
        reach = np.abs(INCIDENCE.T) @ multipliers[:, :, None] / shares
        low, high, odds = self.offsets - reach, self.offsets + reach, -shares / (1 - shares)
        top = np.maximum(low, odds * high).max(axis=1, keepdims=True, initial=0)
        bottom = np.minimum(high, odds * low).min(axis=1, keepdims=True, initial=0)
        at_top, at_bottom = low == top, high == bottom
        meeting = 1.0 - (at_top | at_bottom)
        point = -self.shares @ (at_top * top + at_bottom * bottom) / np.maximum(self.shares @ meeting, 1e-300)
        moves = (point[:, None] - self.offsets).clip(-reach, reach)
        differences = INCIDENCE @ moves + self.differences
        n_meeting = meeting.sum(axis=1, keepdims=True)
        signs = np.sign(differences) * (n_meeting < 2)
        slopes = (signs * self.masses) @ signs.mT * self.coupling
        # Where two groups have met, both of the third's multipliers narrow both of its gaps.
        alone = np.vecdot((1 - meeting) * (n_meeting == 2), self.masses) / (self.shares * (1 - self.shares))
        slopes += np.abs(INCIDENCE) * alone[:, None] @ np.abs(INCIDENCE.T)
        return moves, np.vecdot(np.abs(differences), self.masses), slopes

    def _under_w2(self, multipliers: Floats) -> tuple[Floats, Floats, Floats]:
        """The same, with the moves as a matrix on the offsets, and multipliers on half the squared gaps."""
        kept = np.linalg.inv(IDENTITY + self.coupling * multipliers[:, None])
        gram = kept @ self.gram @ kept.mT
        gaps = np.sqrt(np.maximum(gram.diagonal(0, 1, 2), 1e-300))
        mixing = self.pulls * multipliers[:, None] @ kept @ INCIDENCE
        return mixing, gaps, kept @ self.coupling * gram / gaps[:, :, None]


def _complementary(slopes: Floats, misses: Floats, multipliers: Floats) -> Floats:
    """Multipliers of zero or more, at which the linear model leaves no pair too wide and charges no other."""
    # Curves that never cross make the slopes singular; a slight ridge picks one of the equal answers.
    slopes = slopes + IDENTITY * (1e-10 * slopes.max(axis=(1, 2), keepdims=True) + 1e-300)
    at_zero = (misses + np.vecdot(slopes, multipliers[:, None]))[:, None]
    systems = np.where(BOTH_BINDING, slopes[:, None], IDENTITY)
    trials = np.linalg.solve(systems, (at_zero * BINDING)[..., None])[..., 0]
    too_wide = at_zero - np.vecdot(slopes[:, None], trials[:, :, None])
    faults = np.where(BINDING, -trials * slopes.diagonal(0, 1, 2)[:, None], too_wide).max(axis=2)
    return np.maximum(trials[np.arange(len(trials)), faults.argmin(axis=1)], 0)
