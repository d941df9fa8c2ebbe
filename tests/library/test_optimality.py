"""Properties 1 and 2: the tolerance is met, at the least cost."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from fairviz import FairAdjuster, wasserstein_gap
from fairviz.errors import SolverError
from fairviz.numerics.solvers import anchored, interior_point
from tests.library import oracle
from tests.library.samples import NORMS, sample

pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
LOSSES, COSTS = ["squared", "logistic", "poisson"], ["plugin", "observed", "concomitant"]


def random_problem(seed, loss):
    generator = np.random.default_rng(seed)
    parts = []
    for index in range(generator.integers(2, 10)):
        shape = generator.choice(
            ["smooth", "smooth", "coarse", "constant", "copy"] if seed % 2 else ["smooth"]
        )
        size = 2000 if index == 0 and seed % 5 == 0 else generator.integers(20, 80)
        scores = generator.normal(generator.normal(0, 0.6), generator.uniform(0.3, 1.3), size)
        parts.append(
            {
                "smooth": scores,
                "coarse": (2 * scores).round() / 2,
                "constant": np.full(size, scores[0]),
                "copy": parts[-1] if parts else scores,
            }[shape]
        )
    scores = np.concatenate(parts)
    outcomes = {
        "squared": lambda: scores + generator.normal(size=len(scores)),
        "logistic": lambda: generator.random(len(scores)) < expit(3 * scores),
        "poisson": lambda: generator.poisson(np.exp(scores)),
    }[loss]()
    return scores, outcomes.astype(float), np.repeat(np.arange(len(parts)), list(map(len, parts)))


def assert_feasible_and_optimal(scores, outcomes, groups, loss="squared", **settings):
    n_ranks = int(np.bincount(groups).min())
    adjuster = FairAdjuster(n_quantiles=n_ranks, loss=loss, **settings).fit(
        scores, outcomes, sensitive_features=groups
    )
    adjusted = adjuster.transform(scores, sensitive_features=groups)
    reached = wasserstein_gap(adjusted, sensitive_features=groups, norm=adjuster.norm, n_quantiles=n_ranks)
    assert reached <= adjuster.epsilon_ + 1e-9 * adjuster.baseline_gap_ + 1e-14

    members = [groups == label for label in adjuster.groups_]
    original, found = (
        np.array([oracle.curve(v[rows], n_ranks) for rows in members]) for v in (scores, adjusted)
    )
    target = np.array(
        [oracle.targets(scores[r], outcomes[r], n_ranks, adjuster.loss, adjuster.cost) for r in members]
    )
    shares, bounds = np.mean(members, axis=1), adjuster.bounds
    if bounds is None and adjuster.loss != "squared" and adjuster.cost != "plugin":
        bounds = scores.min(), scores.max()
    best, free = (
        oracle.least_cost(original, target, shares, adjuster.norm, adjuster.loss, bounds, epsilon)
        for epsilon in (adjuster.epsilon_, None)
    )
    assert abs(oracle.cost_of(found, target, shares, adjuster.loss) - best) <= 1e-4 * (best - free) + 2e-7


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("sizes", [(40, 40), (25, 900), (30, 60, 90), (20, 30, 40, 50, 2000), (15,) * 20])
@pytest.mark.parametrize("tau", [0.05, 0.6])
def test_fast_routes(norm, sizes, tau):
    assert_feasible_and_optimal(*sample(1, sizes), norm=norm, tau=tau)


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("cost", COSTS)
@pytest.mark.parametrize("tau", [0, 1e-6, 0.03, 0.5, 1.3])
def test_every_combination(norm, loss, cost, tau):
    seed = int(tau * 1000) + 9 * NORMS.index(norm) + 3 * LOSSES.index(loss) + COSTS.index(cost)
    bounds = (-0.7, 1.1) if seed % 4 == 0 else None
    assert_feasible_and_optimal(
        *random_problem(seed, loss), norm=norm, loss=loss, cost=cost, tau=tau, bounds=bounds
    )


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("loss", LOSSES)
def test_the_interior_point_route_takes_over_from_a_stall(norm, loss, monkeypatch):
    monkeypatch.setattr(anchored, "STEPS_PER_GROUP", 0)
    assert_feasible_and_optimal(*random_problem(3, loss), norm=norm, loss=loss, cost="observed", tau=0.2)


def test_an_unproven_answer_is_never_returned(monkeypatch):
    monkeypatch.setattr(anchored, "STEPS_PER_GROUP", 0)
    monkeypatch.setattr(interior_point, "MOST_STEPS", 0)
    scores, _, groups = sample(0, (30, 30, 30))
    with pytest.raises(SolverError):
        FairAdjuster(norm=1, loss="logistic").fit(scores, sensitive_features=groups)


@pytest.mark.parametrize("norm", NORMS)
def test_end_cells_of_all_zeros_and_all_ones(norm):
    scores, _, groups = sample(2, (40, 60))
    assert_feasible_and_optimal(
        scores, (scores > 0.3) * 1.0, groups, norm=norm, loss="logistic", cost="observed"
    )


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("decimals", [None, 1])
def test_sixty_groups_meet_the_tolerance_exactly(norm, decimals):
    scores, _, groups = sample(3, (40,) * 60, decimals)
    adjuster = FairAdjuster(norm, tau=0.3, n_quantiles=40)
    adjusted = adjuster.fit_transform(scores, sensitive_features=groups)
    reached = wasserstein_gap(adjusted, sensitive_features=groups, norm=norm, n_quantiles=40)
    assert reached == pytest.approx(adjuster.epsilon_, rel=1e-4)


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("tau", [0, 0.1, 0.5, 0.9])
@pytest.mark.parametrize("ties", ["keep", "split"])
def test_deciles(real_data, norm, tau, ties):
    table = pd.read_csv(real_data / "compas-deciles.csv")
    adjuster = FairAdjuster(norm, tau=tau, ties=ties, n_quantiles=int(table.race.value_counts().min()))
    table["adjusted"] = adjuster.fit_transform(table.decile_score, sensitive_features=table.race)
    reached = wasserstein_gap(
        table.adjusted, sensitive_features=table.race, norm=norm, n_quantiles=adjuster.n_quantiles_
    )
    assert reached <= adjuster.epsilon_ + 1e-6 * adjuster.baseline_gap_
    if ties == "keep":
        assert table.groupby(["race", "decile_score"]).adjusted.nunique().max() == 1
