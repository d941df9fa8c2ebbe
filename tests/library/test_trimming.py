"""Under W∞ with small groups, the default rule against CVXPY's optimum for the very same rows."""

from itertools import combinations

import cvxpy as cp
import numpy as np
import pytest

from fairviz import FairAdjuster, wasserstein_gap
from tests.library.samples import sample


def least_cost(scores, groups, epsilon, direction):
    """Each row of a pair's smaller group faces the row of the other that holds its middle rank."""
    members = [np.sort(scores[groups == label]) for label in np.unique(groups)]
    results, constraints = [], []
    for own in members:
        levels, level_of = np.unique(own, return_inverse=True)
        values = cp.Variable(len(levels))
        results.append(values[level_of])
        constraints.append(cp.diff(values) >= 0)
        constraints += {"up": [values >= levels], "down": [values <= levels], "both": []}[direction]
    for small, large in combinations(sorted(results, key=lambda own: own.size), 2):
        faced = ((2 * np.arange(small.size) + 1) * large.size - 1) // (2 * small.size)
        constraints.append(cp.abs(small - large[faced]) <= epsilon)
    cost = sum(cp.sum_squares(new - old) for new, old in zip(results, members, strict=True))
    return cp.Problem(cp.Minimize(cost), constraints).solve(cp.CLARABEL)


@pytest.mark.parametrize("tau", [0.1, 0.3, 0.6])
@pytest.mark.parametrize("direction", ["both", "up", "down"])
@pytest.mark.parametrize("decimals", [None, 1])
@pytest.mark.parametrize("sizes", [(300, 320, 340), (60, 150, 400, 700)])
def test_the_rows_meet_the_tolerance_at_about_the_least_cost(sizes, decimals, direction, tau):
    scores, _, groups = sample(3, sizes, decimals)
    adjuster = FairAdjuster("inf", tau, direction=direction)
    adjusted = adjuster.fit_transform(scores, sensitive_features=groups)
    gap = wasserstein_gap(adjusted, sensitive_features=groups, norm="inf")
    assert gap == pytest.approx(adjuster.epsilon_, rel=1e-6)
    cost = np.sum((adjusted - scores) ** 2)
    assert 0.9999 <= cost / least_cost(scores, groups, adjuster.epsilon_, direction) <= 1.15


@pytest.mark.parametrize("sizes", [(300, 320, 340), (40, 1_200, 1_500, 1_900)])
def test_a_tolerance_has_one_answer_alone_or_among_others(sizes):
    scores, _, groups = sample(4, sizes, 2)
    weights = np.random.default_rng(4).uniform(1, 9, len(scores))
    source = (
        FairAdjuster("inf").fit(scores, sensitive_features=groups, sample_weight=weights).rule_.calibration
    )
    epsilons = source.baseline_gap * np.array([0.03, 0.06, 0.1, 0.3, 0.7])
    for together, epsilon in zip(source.solve_many(epsilons).rules(), epsilons, strict=True):
        np.testing.assert_allclose(together.values, source.solve(epsilon).values, atol=1e-9)
