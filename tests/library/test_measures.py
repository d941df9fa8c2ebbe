"""Gaps, frontiers and impact against POT, SciPy and scikit-learn."""

import numpy as np
import ot
import pytest
from scipy.special import expit
from scipy.stats import wasserstein_distance
from sklearn import metrics

from fairviz import FairAdjuster, wasserstein_gap
from tests.library.samples import NORMS, sample


def test_exact_gaps_match_scipy_and_pot():
    scores, _, groups = sample(0, (37, 91))
    weights = np.random.default_rng(0).uniform(0.1, 3, len(scores))
    (a, b), (u, v) = ([values[groups == k] for k in (0, 1)] for values in (scores, weights))
    one, two = (
        wasserstein_gap(scores, sensitive_features=groups, norm=p, n_quantiles="exact", sample_weight=weights)
        for p in (1, 2)
    )
    assert one == pytest.approx(wasserstein_distance(a, b, u, v))
    assert two == pytest.approx(np.sqrt(ot.wasserstein_1d(a, b, u / u.sum(), v / v.sum(), p=2)))


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("n_groups", [3, 15])
def test_the_gap_is_the_widest_pair(norm, n_groups):
    scores, _, groups = sample(1, (100,) * n_groups)
    curves = [np.sort(scores[groups == k]) for k in range(n_groups)]
    widest = max(np.linalg.norm(a - b, float(norm)) for a in curves for b in curves) / 100 ** (
        1 / float(norm)
    )
    for n_quantiles in (None, "exact"):
        assert wasserstein_gap(
            scores, sensitive_features=groups, norm=norm, n_quantiles=n_quantiles
        ) == pytest.approx(widest)


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("settings", [{}, {"ties": "split"}, {"cost": "observed"}, {"bounds": (-1, 2)}])
@pytest.mark.parametrize("decimals", [None, 1])
def test_the_frontier_is_what_transform_gives(norm, settings, decimals):
    scores, outcomes, groups = sample(2, (60, 90, 200), decimals)
    new_scores, new_outcomes, new_groups = sample(3, (150, 400, 300), decimals)
    weights = np.random.default_rng(0).integers(0, 5, len(new_scores))
    adjuster = FairAdjuster(norm, **settings).fit(scores, outcomes, sensitive_features=groups)
    frontier = adjuster.frontier(
        new_scores, new_outcomes, sensitive_features=new_groups, sample_weight=weights, taus=[0.9, 0, 0.33, 1]
    )
    for row in frontier.itertuples():
        refit = FairAdjuster(norm, tau=row.tau, **settings).fit(scores, outcomes, sensitive_features=groups)
        adjusted = refit.transform(new_scores, sensitive_features=new_groups)
        assert row.gap == pytest.approx(
            wasserstein_gap(adjusted, sensitive_features=new_groups, norm=norm, sample_weight=weights),
            abs=1e-12,
        )
        assert row.mse == pytest.approx(
            metrics.mean_squared_error(new_outcomes, adjusted, sample_weight=weights)
        )
        assert row.r2 == pytest.approx(metrics.r2_score(new_outcomes, adjusted, sample_weight=weights))
        assert row.rms_change**2 == pytest.approx(np.average((adjusted - new_scores) ** 2, weights=weights))


@pytest.mark.parametrize(
    ("loss", "given", "probability"), [("logistic", np.asarray, expit), ("squared", expit, np.asarray)]
)
def test_classification_metrics(loss, given, probability):
    logits, noisy, groups = sample(4, (200, 300), decimals=1)
    scores, outcomes, weights = given(logits), noisy > 0.5, np.random.default_rng(0).uniform(1, 3, 500)
    adjuster = FairAdjuster(loss=loss).fit(scores, sensitive_features=groups)
    row = adjuster.frontier(
        scores, outcomes, sensitive_features=groups, sample_weight=weights, taus=[0.5], threshold=0.6
    ).iloc[0]
    adjusted = probability(adjuster.transform(scores, sensitive_features=groups))
    assert row.log_loss == pytest.approx(metrics.log_loss(outcomes, adjusted, sample_weight=weights))
    assert row.auc == pytest.approx(metrics.roc_auc_score(outcomes, adjusted, sample_weight=weights))
    assert row.accuracy == pytest.approx(
        metrics.accuracy_score(outcomes, adjusted >= 0.6, sample_weight=weights)
    )
    assert row["selection_rate[1]"] == pytest.approx(np.average(adjusted >= 0.6, weights=weights * groups))


def test_poisson_deviance():
    scores, _, groups = sample(5, (200, 300))
    counts = np.random.default_rng(0).poisson(np.exp(scores))
    adjuster = FairAdjuster(loss="poisson").fit(scores, sensitive_features=groups)
    expected = metrics.mean_poisson_deviance(
        counts, np.exp(adjuster.transform(scores, sensitive_features=groups))
    )
    assert adjuster.frontier(scores, counts, sensitive_features=groups).deviance[50] == pytest.approx(
        expected
    )


def test_only_the_outer_pair_binds_at_a_loose_tolerance():
    scores, groups = np.r_[0:20, 2:22, 6:26], np.repeat(["low", "middle", "top"], 20)
    table = (
        FairAdjuster(tau=0.8)
        .fit(scores, sensitive_features=groups)
        .pair_gaps(scores, sensitive_features=groups)
    )
    assert table[table.binds][["first", "second"]].to_numpy().tolist() == [["low", "top"]]
    assert table.gap.tolist() == pytest.approx([1.4, 4.8, 3.4])


def test_impact_by_group_and_rank():
    scores, outcomes, groups = sample(6, (100, 200))
    adjuster = FairAdjuster().fit(scores, sensitive_features=groups)
    adjusted = adjuster.transform(scores, sensitive_features=groups)
    table = adjuster.impact(scores, outcomes, sensitive_features=groups, log_money=True).set_index(
        ["group", "ranks"]
    )
    top = (groups == 1) & (scores > np.quantile(scores[groups == 1], 0.8))
    for row, members in ((table.loc["0", "all"], groups == 0), (table.loc["1", "highest fifth"], top)):
        assert row.change == pytest.approx((adjusted - scores)[members].mean())
        assert row.error_change == pytest.approx(
            ((adjusted - outcomes) ** 2 - (scores - outcomes) ** 2)[members].mean()
        )
        assert row.money_change == pytest.approx(
            np.exp(adjusted[members]).mean() - np.exp(scores[members]).mean()
        )
