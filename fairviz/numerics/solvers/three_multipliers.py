"""Three groups under squared plug-in cost, without ties or limits, by Newton's method on the dual.

With only three multipliers, each step can try every choice of binding pairs, for all tolerances at once.
"""

from itertools import product

import numpy as np

from fairviz.numerics.curves import Floats
from fairviz.numerics.problem import COST_TOLERANCE, Problem

MOST_STEPS = 20
INCIDENCE = np.array([[1.0, -1, 0], [1, 0, -1], [0, 1, -1]])
BINDING = np.array(list(product((0.0, 1.0), repeat=3))[1:])


class ThreeGroups:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.shares, self.masses = problem, problem.blocks.shares, problem.blocks.masses
        curves = problem.blocks.curves(problem.free)
        self.offsets = curves - self.shares @ curves
        self.differences = INCIDENCE @ self.offsets
        self.coupling = INCIDENCE / self.shares @ INCIDENCE.T
        self.gram = self.differences * self.masses @ self.differences.T

    def __call__(self, epsilons: Floats) -> Floats:
        """Rows are NaN where the duality gap does not close."""
        problem, rows = self.problem, np.arange(len(epsilons))
        values, multipliers = np.full((len(rows), len(problem.free)), np.nan), np.zeros((len(rows), 3))
        margins = COST_TOLERANCE / 50 * np.minimum(problem.free_gap - epsilons, epsilons)[:, None]
        aims = epsilons[:, None] - margins
        duality_gaps = np.zeros(len(rows))
        respond = self._under_w1 if problem.norm == 1 else self._under_w2
        for _ in range(MOST_STEPS):
            moves, gaps, slopes = respond(multipliers)
            misses = gaps - aims[rows]
            settled = (np.where(multipliers > 0, np.abs(misses), misses) <= margins[rows]).all(axis=1)
            moves = moves[settled] if problem.norm == 1 else moves[settled] @ self.offsets
            values[rows[settled]] = moves.reshape(-1, len(problem.free)) + problem.free
            # The moves are optimal for the multipliers, so the duality gap is what those charge for slack.
            slack = (epsilons[rows, None] ** problem.norm - gaps**problem.norm) / problem.norm
            duality_gaps[rows] = np.vecdot(multipliers, slack)
            if problem.norm == 2:
                misses *= gaps / aims[rows]  # aiming at 1/gap is exact for one pair
            if not len(rows := rows[~settled]):
                break
            multipliers = _complementary(slopes[~settled], misses[~settled], multipliers[~settled])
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
        kept = np.linalg.inv(np.eye(3) + self.coupling * multipliers[:, None])
        gram = kept @ self.gram @ kept.mT
        gaps = np.sqrt(np.maximum(np.diagonal(gram, axis1=1, axis2=2), 1e-300))
        mixing = -(INCIDENCE / self.shares).T * multipliers[:, None] @ kept @ INCIDENCE
        return mixing, gaps, kept @ self.coupling * gram / gaps[:, :, None]


def _complementary(slopes: Floats, misses: Floats, multipliers: Floats) -> Floats:
    """Multipliers of zero or more, at which the linear model leaves no pair too wide and charges no other."""
    # Curves that never cross make the slopes singular; a slight ridge picks one of the equal answers.
    slopes = slopes + np.eye(3) * (1e-10 * slopes.max(axis=(1, 2), keepdims=True) + 1e-300)
    at_zero = (misses + np.vecdot(slopes, multipliers[:, None]))[:, None]
    systems = np.where(BINDING[:, :, None] * BINDING[:, None], slopes[:, None], np.eye(3))
    trials = np.linalg.solve(systems, (at_zero * BINDING)[..., None])[..., 0]
    too_wide = at_zero - np.vecdot(slopes[:, None], trials[:, :, None])
    faults = np.where(BINDING, -trials * np.diagonal(slopes, axis1=1, axis2=2)[:, None], too_wide).max(axis=2)
    return trials[np.arange(len(trials)), faults.argmin(axis=1)].clip(0)
