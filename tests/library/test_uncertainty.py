from itertools import combinations

import numpy as np
import pytest

from benchmarks.coverage import Case
from fairviz import FairAdjuster
from tests.library.samples import NORMS, sample


def fitted(norm=2, sizes=(800, 1200)):
    scores, _, groups = sample(0, sizes)
    return FairAdjuster(norm).fit(scores, sensitive_features=groups), *sample(1, sizes)


def central_gap(scores, groups, tail, norm, weights=None):
    ranks = tail + (1 - 2 * tail) * (np.arange(2000) + 0.5) / 2000
    weights = np.ones(len(scores)) if weights is None else weights
    curves = [
        np.quantile(scores[groups == k], ranks, weights=weights[groups == k], method="inverted_cdf")
        for k in np.unique(groups)
    ]
    return max(np.linalg.norm(a - b, norm) / 2000 ** (1 / norm) for a, b in combinations(curves, 2))


def central_mean(values, scores, groups, tail, weights):
    kept = np.zeros(len(scores))
    for k in np.unique(groups):
        rows = np.flatnonzero(groups == k)[np.argsort(scores[groups == k])]
        running = np.append(0, np.cumsum(weights[rows]))
        kept[rows] = np.diff(running.clip(tail * running[-1], (1 - tail) * running[-1]))
    return np.average(values, weights=kept)


@pytest.mark.parametrize("design", ["plain", "weights", "clusters"])
def test_intervals_agree_with_a_plain_bootstrap_of_people(design):
    adjuster, scores, outcomes, groups = fitted()
    random, people = np.random.default_rng(0), np.arange(len(scores))
    if design == "clusters":
        people = np.repeat(people[:500], 4)
        scores, outcomes, groups = (
            scores[people] + random.normal(0, 0.1, 2000),
            outcomes[people],
            groups[people],
        )
    weights = random.lognormal(0, 0.8, len(scores)) if design == "weights" else np.ones(len(scores))
    rows = {"sample_weight": weights, "clusters": people if design == "clusters" else None}
    row = adjuster.frontier(
        scores, outcomes, sensitive_features=groups, taus=[0.5], confidence=0.95, **rows
    ).iloc[0]
    adjusted = adjuster.transform(scores, sensitive_features=groups)
    raw = (scores - outcomes) ** 2

    def figures(weights):
        change = central_mean((adjusted - outcomes) ** 2 - raw, scores, groups, row.rank_low, weights)
        return central_gap(adjusted, groups, row.rank_low, 2, weights), change

    assert (row.central_gap, row.error_change) == pytest.approx(figures(weights), rel=3e-3)
    assert row.central_error_before == pytest.approx(central_mean(raw, scores, groups, row.rank_low, weights))
    counts = random.poisson(1, (400, len(scores)))[:, people]
    gaps, changes = np.transpose([figures(weights * count) for count in counts])
    assert 0.85 < (row.gap_high - row.central_gap) / (np.quantile(gaps, 0.975) - row.central_gap) < 1.5
    width = row.error_change_high - row.error_change_low
    assert 0.9 < width / np.ptp(np.quantile(changes, [0.025, 0.975])) < 1.5


@pytest.mark.parametrize(("kept", "weight"), [(0, 1), (3, 1), (800, 1e6)])
def test_a_group_with_too_few_rows_gets_no_promise(kept, weight):
    adjuster, scores, _, groups = fitted(sizes=(800, 800, 800))
    weights = np.ones(len(scores))
    weights[np.flatnonzero(groups == 2)[kept:]] = 0
    weights[np.flatnonzero(groups == 2)[:1]] *= weight
    rows = {"sensitive_features": groups, "sample_weight": weights}
    assert adjuster.recommend(scores, max_gap=100, **rows) is None
    with pytest.raises(ValueError, match="20 held-out rows in every group, but 2 has"):
        adjuster.frontier(scores, confidence=0.95, **rows)


@pytest.mark.parametrize("norm", [1, 2, np.inf])
def test_the_noise_floor_is_what_permuted_labels_give(norm):
    adjuster, scores, _, groups = fitted(norm, (300, 900, 600))
    adjusted, random = adjuster.transform(scores, sensitive_features=groups), np.random.default_rng(0)
    row = adjuster.frontier(scores, sensitive_features=groups, taus=[0.5], confidence=0.95).iloc[0]
    permuted = [central_gap(adjusted, random.permutation(groups), row.rank_low, norm) for _ in range(200)]
    assert row.noise_floor == pytest.approx(np.median(permuted), rel=0.12)


@pytest.mark.parametrize("norm", [1, 2, np.inf])
def test_recommendations_hold_in_known_populations(norm):
    runs = list(Case("light", norm, 2, 3000).runs(30))
    assert np.nanmean([run["answers right"] for run in runs]) >= 0.9
    assert np.mean([run["gap interval"] for run in runs]) >= 0.9
    assert np.nanmean([run["gap used"] for run in runs]) >= 0.65


@pytest.mark.parametrize("norm", NORMS)
def test_recommend_at_the_extremes(norm):
    adjuster, scores, _, groups = fitted(norm)
    assert adjuster.recommend(scores, sensitive_features=groups, max_gap=0.001) is None
    assert adjuster.recommend(scores, sensitive_features=groups, max_gap=50) == 1


def test_more_confidence_means_a_tighter_tolerance():
    adjuster, scores, _, groups = fitted()
    loose, tight = (
        adjuster.recommend(scores, sensitive_features=groups, max_gap=0.5, confidence=c) for c in (0.6, 0.99)
    )
    assert 0 < tight < loose < 1


def test_the_reverse_question_spends_most_of_its_budget():
    adjuster, scores, outcomes, groups = fitted(sizes=(8000, 12000))
    tau = adjuster.recommend(scores, outcomes, sensitive_features=groups, max_extra_error=0.05)
    chosen, raw = adjuster.frontier(scores, outcomes, sensitive_features=groups, taus=[tau, 1]).mse
    assert 0.035 < chosen / raw - 1 <= 0.05
