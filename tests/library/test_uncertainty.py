from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from benchmarks.coverage import Case, summary
from benchmarks.populations import Population
from fairviz import FairAdjuster
from fairviz.evaluation.paired import PairedErrors
from fairviz.evaluation.pipeline import evaluate
from tests.library.samples import NORMS, incomes, sample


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


@pytest.mark.parametrize("norm", [2, np.inf])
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


@pytest.mark.parametrize("has_outcomes", [True, False])
@pytest.mark.parametrize("options", [{}, {"norm": "inf", "direction": "up"}, {"ties": "split"}], ids=str)
def test_intervals_are_the_same_block_by_block(monkeypatch, has_outcomes, options):
    scores, groups = incomes(0, (70_000, 12_000, 60))
    random = np.random.default_rng(0)
    scores = np.where(random.random(len(scores)) < 0.3, scores.round(-4), scores)
    outcomes = scores * random.lognormal(0, 0.2, len(scores)) if has_outcomes else None
    rows = {"sensitive_features": groups, "sample_weight": random.lognormal(0, 0.3, len(scores))}
    adjuster = FairAdjuster(tau=0.3, **options).fit(scores, **rows)
    in_blocks = adjuster.evaluate(scores, outcomes, **rows)
    ceiling, estimate = in_blocks.ceiling, in_blocks.estimate
    assert (ceiling.central_gap, ceiling.gap_ceiling) == (estimate.central_gap, estimate.gap_ceiling)
    monkeypatch.setattr("fairviz.evaluation.intervals.LONG_CELL", len(scores))
    at_once = adjuster.evaluate(scores, outcomes, **rows).estimate
    assert vars(estimate) == pytest.approx(vars(at_once), rel=1e-10)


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


def people_with_random_labels(random, n_people=400):
    people = random.integers(n_people, size=round(3.4 * n_people))
    scores = random.normal(size=n_people)[people] + random.normal(0, 0.2, len(people))
    return scores, random.integers(2, size=n_people)[people], people


@pytest.mark.parametrize("norm", [1, "inf"])
def test_repeated_people_with_random_labels_show_no_gap(norm):
    random = np.random.default_rng(0)
    scores, groups, _ = people_with_random_labels(random)
    unadjusted = FairAdjuster(norm, tau=1).fit(scores, sensitive_features=groups)
    found = {"rows": 0, "people": 0}
    for _ in range(30):
        scores, groups, people = people_with_random_labels(random)
        for unit, clusters in (("rows", None), ("people", people)):
            found[unit] += (
                unadjusted.evaluate(scores, sensitive_features=groups, clusters=clusters).gap_interval[0] > 0
            )
    assert found["people"] <= 3
    assert found["rows"] >= 8


def test_people_who_are_in_both_groups_cancel_out():
    random = np.random.default_rng(0)
    people, groups = np.tile(np.arange(500), 2), np.repeat([0, 1], 500)
    scores = random.normal(size=500)[people] + random.normal(0, 0.05, 1000) + 0.1 * groups
    unadjusted = FairAdjuster(1, tau=1).fit(scores, sensitive_features=groups)
    paired, apart = (
        unadjusted.evaluate(scores, sensitive_features=groups, clusters=c).estimate for c in (people, None)
    )
    assert paired.gap_high - 0.1 < (apart.gap_high - 0.1) / 2


def test_a_few_people_with_many_rows_get_no_promise():
    adjuster, scores, _, groups = fitted()
    result = adjuster.evaluate(scores, sensitive_features=groups, clusters=np.arange(len(scores)) % 12)
    assert result.estimate is None
    assert "20 held-out people in every group" in result.sweep.shortage


@pytest.mark.parametrize(("norm", "n_rows"), [(1, 20), (2, 150), (2, 7000), ("inf", 50), ("inf", 7000)])
def test_claims_leave_out_three_to_five_rows_of_the_smallest_group(norm, n_rows):
    adjuster, scores, _, groups = fitted(norm, (n_rows, 8000))
    low, high = adjuster.evaluate(scores, sensitive_features=groups).ranks
    assert low + high == 1
    assert low == 0.01 if (norm, n_rows) == ("inf", 7000) else 3 <= low * n_rows <= 5


@pytest.mark.parametrize("design", ["plain", "weights", "clusters", "segments", "ties", "blind"])
@pytest.mark.parametrize("norm", [2, np.inf])
def test_every_interval_holds_its_own_estimate(design, norm):
    population, random = Population("lognormal", 2, design), np.random.default_rng(0)
    calibration, rows = population.fit(norm, 400, random), population.draw(400, random)
    rows.scores[0] = 1e6
    table = evaluate(calibration.rule(1), rows).frontier([0, 0.3, 0.6, 1], 0.95)
    gaps = table[["gap_low", "central_gap", "gap_ceiling", "gap_high"]].to_numpy()
    changes = table[["error_change_low", "error_change", "error_change_high"]].to_numpy()
    assert (np.diff(gaps) >= 0).all()
    assert (np.diff(changes) >= 0).all()
    assert table.central_gap.max() < 100


@pytest.mark.parametrize("case", [Case("lognormal", 2, 2, 150), Case("lognormal", 1, 2, 600, "clusters")])
def test_intervals_cover_the_truth_on_skewed_scores(case):
    found = summary(case, 40)
    assert min(found[name] for name in ("gap interval", "error interval", "gap kept", "error kept")) >= 90


def test_the_widest_segment_is_claimed_and_thin_ones_are_named():
    def rows(seed, n_thin):
        segments = np.repeat(["even", "wide", "thin"], [2000, 2000, n_thin])
        groups = np.arange(len(segments)) % 2
        shifts = np.select([segments == "wide", segments == "thin"], [1.0, 9.0])
        scores = np.random.default_rng(seed).normal(size=len(groups)) + groups * shifts
        return {"scores": scores, "sensitive_features": groups, "control_features": segments}

    result = FairAdjuster(tau=1).fit(**rows(0, 60)).evaluate(**rows(1, 30))
    low, high = result.gap_interval
    assert 0.7 < low < 1 < high < 1.3
    assert "left out: thin (30 rows" in result.recommend(max_gap=2).left_out


def paired(columns, outcomes, groups, **rows):
    results = [
        FairAdjuster(tau=1)
        .fit(s, sensitive_features=groups)
        .evaluate(s, outcomes, sensitive_features=groups, **rows)
        for s in columns
    ]
    return PairedErrors([result.sample for result in results]).differences(
        [result.rule for result in results]
    )


def test_paired_intervals_are_those_of_a_paired_t_test():
    scores, outcomes, groups = sample(0, (1500, 1500))
    worse = scores + np.random.default_rng(1).normal(0, 0.2, len(scores))
    found = paired([worse, scores], outcomes, groups)
    test = stats.ttest_rel((worse - outcomes) ** 2, (scores - outcomes) ** 2).confidence_interval()
    assert found[0, 1, 0] == pytest.approx(np.mean(test), rel=0.05)
    assert 0.9 < np.ptp(found[0, 1, 1:]) / np.ptp(test) < 1.3
    assert found[1, 0] == pytest.approx(-found[0, 1, [0, 2, 1]])


def test_equally_good_models_are_seldom_told_apart_on_repeated_people():
    random, told_apart = np.random.default_rng(0), 0
    for _ in range(30):
        scores, groups, people = people_with_random_labels(random)
        noise = random.normal(size=(5, 400))[:, people]
        found = paired(scores + 0.5 * noise[1:], scores + noise[0], groups, clusters=people)
        told_apart += (found[..., 1] > 0).any()
    assert told_apart <= 3
