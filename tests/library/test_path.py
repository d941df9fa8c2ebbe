"""Paths on uneven ranks and under limits, against CVXPY."""

import pickle

import numpy as np
import pytest

from fairviz.numerics.losses import loss_named
from fairviz.numerics.solvers.cholesky import cholesky_for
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
    assert least == pytest.approx(reachable, abs=2e-5)
    case.assert_feasible(case.path.solve(least), least)
    for share in (0.02, 0.6) if least else (0.0, 0.02, 0.6):
        case.assert_optimal(case.epsilon(share))


def test_a_gap_out_of_reach_is_refused():
    curves = np.arange(10.0) + np.array([[0], [3]])
    path = Path(curves, np.array([0.5, 0.5]), 2, limits=(curves - 1, curves + 1))
    assert path.least_epsilon == pytest.approx(1)
    with pytest.raises(ValueError, match="no gap below 1"):
        path.solve(0.99)


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("limits", ["none", "raise only", "cap"])
@pytest.mark.parametrize("tied", [False, True])
def test_two_groups(norm, loss, limits, tied):
    case = Case(7, 2, norm, loss, limits, tied)
    case.assert_optimal(case.epsilon(0.3))


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize(
    ("n_groups", "loss", "limits", "observed"),
    [
        (2, "squared", "none", False),
        (2, "poisson", "raise only", False),
        (2, "logistic", "none", True),
        (3, "squared", "none", False),
        (3, "squared", "cap", False),
        (5, "poisson", "none", False),
    ],
)
def test_a_tolerance_has_one_answer(norm, tied, n_groups, loss, limits, observed):
    case = Case(11, n_groups, norm, loss, limits, tied, observed)
    epsilons = case.epsilon(np.array([0, 0.004, 0.125, 0.3, 0.31, 0.9, 1.2]))
    alone = case.new_path()
    one_by_one = [alone.solve(epsilon) for epsilon in epsilons[::-1]][::-1]
    assert np.array_equal(case.path.solve_many(epsilons), one_by_one)
    assert np.array_equal(pickle.loads(pickle.dumps(alone)).solve_many(epsilons), one_by_one)


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("loss", ["squared", "poisson"])
@pytest.mark.parametrize("rough", [False, True])
@pytest.mark.parametrize("offsets", [(0, 1), (0, 0.6, 1), (0, 0.1, 0.6, 0.9, 1)])
def test_those_who_need_not_move_keep_every_digit(norm, loss, rough, offsets):
    base = np.sort(np.random.default_rng(5).normal(size=(len(offsets), 300))).round(2)
    curves, shares = base + 3 * np.array(offsets)[:, None], np.full(len(offsets), 1 / len(offsets))
    path = Path(curves, shares, float(norm), loss_named(loss), limits=(curves, curves + np.inf))
    found = path.solve(0.7 * path.baseline_gap, rough)
    low = np.array(offsets) < 0.3
    assert np.array_equal(found[~low], curves[~low]) and (found[0] > curves[0]).any()


@pytest.mark.parametrize("unit", [1e-40, 1e60])
@pytest.mark.parametrize("tau", [0.01, 0.3, 0.97])
def test_many_groups_in_units_beyond_single_precision(unit, tau):
    random = np.random.default_rng(0)
    curves, shares = np.sort(random.standard_t(3, (6, 40))) + random.normal(size=(6, 1)), np.full(6, 1 / 6)
    plain, scaled = Path(curves, shares, 1), Path(curves * unit, shares, 1)
    expected, found = plain.solve(tau * plain.baseline_gap), scaled.solve(tau * scaled.baseline_gap) / unit
    assert np.abs(found[:, None] - found).mean(axis=2).max() <= tau * plain.baseline_gap * (1 + 1e-12)
    assert np.square(found - curves).sum() == pytest.approx(np.square(expected - curves).sum(), rel=1e-4)


def test_poisson_cost_keeps_the_total():
    case = Case(3, 2, 2, "poisson", "none", tied=True, n_ranks=400)
    before, after = (case.shares @ np.exp(c) @ case.masses for c in (case.curves, case.path.solve(0.1)))
    assert after == pytest.approx(before, rel=1e-4)


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("observed", [False, True])
def test_many_groups_with_long_chains_of_ties(norm, observed):
    case = Case(2, 14, norm, "squared", "none", tied=True, observed=observed, n_ranks=60)
    case.assert_optimal(case.epsilon(0.003))


@pytest.mark.parametrize("reach", [3, 150])
def test_cholesky_factors_solve_the_system(reach):
    random, size = np.random.default_rng(0), 200
    first = random.integers(size - reach, size=600)
    second, weights = first + random.integers(1, reach + 1, 600), random.uniform(0, 9, 600)
    incidence = np.eye(size)[first] - np.eye(size)[second]
    matrix, side = np.eye(size) + incidence.T * weights @ incidence, random.normal(size=size)
    cholesky = cholesky_for(size, first, second)
    assert cholesky.factor(matrix.diagonal(), weights)
    assert cholesky.backward(cholesky.forward(side.copy())) == pytest.approx(np.linalg.solve(matrix, side))


def test_progress_only_moves_forward():
    case, shares = Case(2, 6, 1, "squared", "cap", tied=True), []
    epsilons = case.epsilon(np.array([0.001, 0.4, 0.8]))
    case.new_path().solve_many(epsilons, progress=lambda share, step: shares.append(share))
    assert len(shares) > 3 and shares == sorted(shares) and 0 <= shares[0] < shares[-1] <= 1


@pytest.mark.parametrize("norm", NORMS)
def test_limits_that_allow_no_change(norm):
    curves = Case(1, 3, norm, "squared", "none", tied=True).curves
    path = Path(curves, np.full(3, 1 / 3), float(norm), limits=(curves, curves))
    assert path.least_epsilon == pytest.approx(path.baseline_gap)
    assert np.array_equal(path.solve(path.least_epsilon), curves)
