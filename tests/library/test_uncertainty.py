import numpy as np
import pytest

from benchmarks.coverage import one_run
from fairviz import FairAdjuster, wasserstein_gap
from tests.library.samples import NORMS, sample


def fitted(norm=2, sizes=(800, 1200)):
    scores, _, groups = sample(0, sizes)
    return FairAdjuster(norm).fit(scores, sensitive_features=groups), *sample(1, sizes)


@pytest.mark.parametrize("weighted", [False, True])
def test_intervals_agree_with_a_plain_bootstrap(weighted):
    adjuster, scores, outcomes, groups = fitted()
    random = np.random.default_rng(0)
    weights = random.lognormal(0, 0.8, len(scores)) if weighted else np.ones(len(scores))
    row = adjuster.frontier(
        scores, outcomes, sensitive_features=groups, sample_weight=weights, taus=[0.5], confidence=0.95
    ).iloc[0]
    adjusted = adjuster.transform(scores, sensitive_features=groups)
    extra = (adjusted - outcomes) ** 2 - (scores - outcomes) ** 2
    gaps, changes = [], []
    for _ in range(400):
        rows = np.concatenate(
            [random.choice(np.flatnonzero(groups == k), (groups == k).sum()) for k in (0, 1)]
        )
        gaps.append(
            wasserstein_gap(adjusted[rows], sensitive_features=groups[rows], sample_weight=weights[rows])
        )
        changes.append(np.average(extra[rows], weights=weights[rows]))
    assert row.error_change == pytest.approx(np.average(extra, weights=weights))
    assert 0.85 < (row.gap_high - row.gap) / (np.quantile(gaps, 0.975) - row.gap) < 1.4
    assert (
        0.85
        < (row.error_change_high - row.error_change_low) / np.ptp(np.quantile(changes, [0.025, 0.975]))
        < 1.4
    )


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


@pytest.mark.parametrize("norm", [1, 2])
def test_the_noise_floor_is_what_permuted_labels_give(norm):
    adjuster, scores, _, groups = fitted(norm, (300, 900, 600))
    adjusted, random = adjuster.transform(scores, sensitive_features=groups), np.random.default_rng(0)
    permuted = [
        wasserstein_gap(adjusted, sensitive_features=random.permutation(groups), norm=norm)
        for _ in range(300)
    ]
    floor = adjuster.frontier(scores, sensitive_features=groups, taus=[0.5], confidence=0.95).noise_floor[0]
    assert floor == pytest.approx(np.median(permuted), rel=0.1)


@pytest.mark.parametrize("norm", [1, 2, np.inf])
def test_recommendations_hold_in_known_populations(norm):
    runs = [one_run(seed, norm, 2, 6000) for seed in range(30)]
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
