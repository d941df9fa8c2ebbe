"""The problem restated from its definition, for CVXPY. Nothing here comes from fairviz."""

from itertools import combinations

import cvxpy as cp
import numpy as np
from scipy.special import expit

MEANS = {"squared": lambda z: z, "logistic": expit, "poisson": np.exp}


def curve(scores, n_ranks):
    """The inverse empirical CDF at mid-ranks, in whole numbers."""
    reached = 2 * n_ranks * np.arange(1, len(scores) + 1)
    return np.sort(scores)[np.searchsorted(reached, (2 * np.arange(1, n_ranks + 1) - 1) * len(scores))]


def targets(scores, outcomes, n_ranks, loss, cost):
    if cost == "plugin":
        return MEANS[loss](curve(scores, n_ranks))
    mean_at = {score: outcomes[scores == score].mean() for score in np.unique(scores)}
    if cost == "concomitant":
        return np.array([mean_at[score] for score in curve(scores, n_ranks)])
    return np.repeat([mean_at[score] for score in np.sort(scores)], n_ranks).reshape(n_ranks, -1).mean(axis=1)


def cost_of(curves, target, shares, loss, masses=None):
    cells = {
        "squared": lambda: (curves - target) ** 2,
        "logistic": lambda: np.logaddexp(0, curves) - target * curves,
        "poisson": lambda: np.exp(curves) - target * curves,
    }[loss]()
    return shares @ np.average(cells, axis=1, weights=masses)


def build(original, target, shares, norm, loss, bounds, epsilon, masses=None, limits=None):
    """The CVXPY problem and its variable. ``epsilon`` may be a parameter, or None for no tolerance."""
    n_groups, n_ranks = original.shape
    masses = np.full(n_ranks, 1 / n_ranks) if masses is None else masses
    curves = cp.Variable(original.shape)
    cells = {
        "squared": lambda: cp.square(curves - target),
        "logistic": lambda: cp.logistic(curves) - cp.multiply(target, curves),
        "poisson": lambda: cp.exp(curves) - cp.multiply(target, curves),
    }[loss]()
    steps, tied = cp.diff(curves, axis=1), np.diff(original) == 0
    constraints = [steps[~tied] >= 0] if (~tied).any() else []
    constraints += [steps[tied] == 0] if tied.any() else []
    constraints += [curves[:, 0] >= bounds[0], curves[:, -1] <= bounds[1]] if bounds else []
    for sign, limit in zip((-1, 1), limits or (), strict=False):
        if (finite := np.isfinite(limit)).any():
            constraints += [sign * curves[finite] <= sign * limit[finite]]
    if isinstance(epsilon, float) and epsilon == 0:
        constraints += [curves[k] == curves[0] for k in range(1, n_groups)]
    elif epsilon is not None:
        scale, radius = (masses * n_ranks) ** (1 / float(norm)), epsilon * n_ranks ** (1 / float(norm))
        constraints += [
            cp.norm(cp.multiply(scale, curves[k] - curves[m]), norm) <= radius
            for k, m in combinations(range(n_groups), 2)
        ]
    return cp.Problem(cp.Minimize(shares @ cells @ masses), constraints), curves


def minimum(problem):
    # Short steps keep Clarabel from stalling on exponential cones.
    problem.solve(cp.CLARABEL, tol_gap_abs=1e-10, tol_gap_rel=1e-10, tol_feas=1e-10, max_step_fraction=0.8)
    assert problem.status.startswith("optimal")
    return problem.value


def least_cost(*arguments):
    return minimum(build(*arguments)[0])


def least_gap(original, norm, bounds, masses, limits):
    epsilon = cp.Variable()
    problem, _ = build(
        original, original, np.ones(len(original)), norm, "squared", bounds, epsilon, masses, limits
    )
    return minimum(cp.Problem(cp.Minimize(epsilon), problem.constraints))


def gap(curves, norm, masses):
    scaled = curves * masses ** (1 / float(norm))
    return max(np.linalg.norm(one - other, float(norm)) for one, other in combinations(scaled, 2))
