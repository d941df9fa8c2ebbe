"""Paths on uneven ranks and under limits, against CVXPY."""

import numpy as np
import pytest

from fairviz.numerics.losses import loss_named
from fairviz.numerics.solvers.path import Path
from tests.library import oracle
from tests.library.samples import NORMS

pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
LOSSES = ["squared", "logistic", "poisson"]
LIMITS = {
    "none": lambda curves: None,
    "raise only": lambda curves: (curves, curves + np.inf),
    "cut only": lambda curves: (curves - np.inf, curves),
    "cap": lambda curves: (curves - 0.2, curves + 0.2),
    "capped raise": lambda curves: (curves, curves + 0.1 + 0.2 * np.abs(curves)),
}


class Case:
    def __init__(self, seed, n_groups, norm, loss, limits, tied, observed=False, n_ranks=30):
        random = np.random.default_rng(seed)
        centres, spreads = random.normal(0, 0.6, (n_groups, 1)), random.uniform(0.4, 1.2, (n_groups, 1))
        curves = np.sort(random.normal(centres, spreads, (n_groups, n_ranks)))
        self.curves = (4 * curves).round() / 4 if tied else curves
        self.shares, self.masses = (random.dirichlet(np.full(n, 2)) for n in (n_groups, n_ranks))
        self.targets = oracle.MEANS[loss](self.curves + observed * random.normal(0, 0.5, curves.shape))
        self.norm, self.loss, self.limits = norm, loss, LIMITS[limits](self.curves)
        self.observed = observed
        self.path = self.new_path()

    def new_path(self):
        targets = self.targets if self.observed else None
        return Path(
            self.curves, self.shares, float(self.norm), loss_named(self.loss), targets,
            masses=self.masses, limits=self.limits,
        )  # fmt: skip

    def epsilon(self, share):
        """That share of the way from the least gap to the unadjusted one."""
        return self.path.least_epsilon + share * (self.path.baseline_gap - self.path.least_epsilon)

    def least_cost(self, epsilon):
        problem = self.curves, self.targets, self.shares, self.norm, self.loss, None
        return oracle.least_cost(*problem, epsilon, self.masses, self.limits)

    def assert_feasible(self, found, epsilon):
        assert oracle.gap(found, self.norm, self.masses) <= epsilon + 1e-9
        assert (np.diff(found) >= 0).all() and not np.diff(found)[np.diff(self.curves) == 0].any()
        assert self.limits is None or np.array_equal(found, found.clip(*self.limits))

    def assert_optimal(self, epsilon):
        found = self.path.solve(epsilon)
        self.assert_feasible(found, epsilon)
        best, free = self.least_cost(epsilon), self.least_cost(None)
        cost = oracle.cost_of(found, self.targets, self.shares, self.loss, self.masses)
        assert cost - best <= 1e-4 * (best - free) + 2e-7


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("limits", LIMITS)
@pytest.mark.parametrize("n_groups", [2, 3, 5])
@pytest.mark.parametrize("tied", [False, True])
def test_masses_and_limits(norm, limits, n_groups, tied):
    seed = 100 * n_groups + 10 * list(LIMITS).index(limits) + 4 * tied + NORMS.index(norm)
    case = Case(seed, n_groups, norm, LOSSES[seed % 7 % 3], limits, tied, observed=seed % 4 == 0)
    least = case.path.least_epsilon
    reachable = oracle.least_gap(case.curves, norm, None, case.masses, case.limits)
    assert least == pytest.approx(reachable, abs=1e-3)
    case.assert_feasible(case.path.solve(least), least)
    for share in (0.02, 0.6) if least else (0.0, 0.02, 0.6):
        case.assert_optimal(case.epsilon(share))


def test_a_gap_out_of_reach_is_refused():
    curves = np.arange(10.0) + np.array([[0], [3]])
    path = Path(curves, np.array([0.5, 0.5]), 2, limits=(curves - 1, curves + 1))
    assert path.least_epsilon == pytest.approx(1, abs=1e-3)
    with pytest.raises(ValueError, match="no gap below 1"):
        path.solve(0.99)
