"""A path of 25 tolerances against CVXPY with Clarabel, which compiles the problem once."""

import time
import warnings
from itertools import product

import cvxpy as cp
import numpy as np

from benchmarks.measuring import Row, seconds, table
from fairviz.numerics.losses import loss_named
from fairviz.numerics.solvers.path import Path
from tests.library import oracle

N_RANKS = 500
STEPS = np.arange(1, 26) / 26  # from the least gap within reach to the unadjusted one
CASES = {
    "squared plug-in": {},
    "ties": {"shape": "tied"},
    "bounds": {"bounds": (-1.5, 2.5)},
    "observed": {"cost": "observed"},
    "logistic": {"loss": "logistic"},
    "Poisson": {"loss": "poisson"},
}
LIMITED_CASES = {
    "raise only": {"room": (0, np.inf)},
    "raise only, ties, Poisson": {"room": (0, np.inf), "shape": "tied", "loss": "poisson"},
    "cap": {"room": (0.3, 0.3)},
}
# Looser than Clarabel's defaults, so that it works to about our accuracy and no finer.
CLARABEL = {"tol_gap_abs": 1e-7, "tol_gap_rel": 1e-6, "tol_feas": 1e-6}


def compare(
    n_groups: int,
    norm: float,
    shape: str = "smooth",
    loss: str = "squared",
    cost: str = "plugin",
    bounds: tuple[float, float] | None = None,
    room: tuple[float, float] | None = None,
) -> Row:
    groups = [
        (rows.score.to_numpy(), rows.outcome.to_numpy())
        for _, rows in table(2_000 * n_groups, n_groups, shape).groupby("group")
    ]
    curves = np.array([oracle.curve(scores, N_RANKS) for scores, _ in groups])
    targets = np.array([oracle.targets(*group, N_RANKS, loss, cost) for group in groups])
    shares = np.array([len(scores) for scores, _ in groups]) / (2_000 * n_groups)
    limits = room and (curves - room[0], curves + room[1])

    def ours() -> tuple[np.ndarray, np.ndarray]:
        given = None if cost == "plugin" else targets
        path = Path(curves, shares, norm, loss_named(loss), given, bounds or (-np.inf, np.inf), limits=limits)
        epsilons = path.least_epsilon + STEPS * (path.baseline_gap - path.least_epsilon)
        return epsilons, path.solve_many([*epsilons, np.inf])

    epsilons, (*found, free) = ours()
    start, epsilon = time.perf_counter(), cp.Parameter(nonneg=True)
    problem, variable = oracle.build(
        curves, targets, shares, "inf" if norm == np.inf else norm, loss, bounds, epsilon, limits=limits
    )
    solved = []
    for own, epsilon.value in zip(found, epsilons, strict=True):
        try:
            problem.solve(cp.CLARABEL, **CLARABEL)
            solved.append((own, variable.value))
        except cp.SolverError:
            pass
    peer, own_time = time.perf_counter() - start, seconds(ours, 3)

    def rise(solution: np.ndarray) -> float:
        return oracle.cost_of(solution, targets, shares, loss) - oracle.cost_of(free, targets, shares, loss)

    excesses = [rise(own) / rise(other) - 1 for own, other in solved if rise(other) > 1e-6]
    return {
        "groups": n_groups,
        "norm": f"W{norm:g}",
        "ours (ms)": 1e3 * own_time,
        "times faster": peer / own_time,
        "our worst excess cost": max(excesses, default=np.nan),
        "Clarabel failures": len(STEPS) - len(solved),
    }


def run() -> list[Row]:
    warnings.filterwarnings("ignore", "Solution may be inaccurate")
    cases = [*product(CASES.items(), (3, 9)), *product(LIMITED_CASES.items(), (2, 3, 9))]
    return [
        {"case": name, **compare(n_groups, norm, **settings)}
        for ((name, settings), n_groups), norm in product(cases, (1, 2, np.inf))
    ]
