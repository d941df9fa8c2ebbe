"""A small group or a heavy weight stays a local matter. Promises are judged on the rows that come back."""

from itertools import combinations

import numpy as np
import ot
import pandas as pd
import pytest

from fairviz import FairAdjuster, explore, wasserstein_gap
from tests.library.samples import NORMS, incomes


def exact_distance(scores, weights, one, other, norm):
    shares = (weights[rows] / weights[rows].sum() for rows in (one, other))
    return ot.wasserstein_1d(scores[one], scores[other], *shares, p=norm) ** (1 / norm)


def assert_promises(scores, groups, weights, norm, tau, **settings):
    adjuster = FairAdjuster(norm, tau, **settings)
    adjusted = adjuster.fit_transform(scores, sensitive_features=groups, sample_weight=weights)
    raw, new = map(adjuster.rule_.calibration.link.forward, (scores, adjusted))
    before, after = (
        wasserstein_gap(x, sensitive_features=groups, norm=norm, sample_weight=weights) for x in (raw, new)
    )
    assert adjuster.baseline_gap_ == pytest.approx(before, rel=1e-12)
    assert adjuster.rule_.calibration_pairs.max() == pytest.approx(after, abs=1e-3 * before)
    assert tau - 0.02 <= after / before <= max(tau + 1e-3, 0.02)
    weights = np.ones(len(scores)) if weights is None else weights
    large = [
        groups == label
        for label, size in zip(*np.unique(groups, return_counts=True), strict=True)
        if size >= 1_000
    ]
    # Close to parity, a limit may put the last of the exact distance beyond any sensible price.
    is_promised = norm != "inf" and not ("direction" in settings and tau == 0)
    for one, other in combinations(large, 2) if is_promised else ():
        assert exact_distance(new, weights, one, other, norm) <= (tau + 0.03) * before
    if "direction" not in settings:
        assert adjusted @ weights == pytest.approx(scores @ weights, rel=0.003)
    assert adjusted.min() >= 0
    return adjusted


@pytest.mark.parametrize(("n_groups", "tau"), [(2, 0.06), (3, 0.1), (9, 0.1), (9, 0.3)])
@pytest.mark.parametrize("norm", NORMS)
def test_rounded_pay_costs_about_the_proven_least(n_groups, tau, norm):
    random = np.random.default_rng(0)
    groups = random.integers(n_groups, size=5_000 * n_groups)
    pay = random.lognormal(10.75 + 0.2 * groups / (n_groups - 1), 0.5).round(-3)
    default = FairAdjuster(norm, tau).fit(pay, sensitive_features=groups)
    proven = FairAdjuster(norm, epsilon=default.epsilon_, n_quantiles=2_000).fit(
        pay, sensitive_features=groups
    )
    cost, least = (
        np.mean((one.transform(pay, sensitive_features=groups) - pay) ** 2) for one in (default, proven)
    )
    assert cost <= 1.25 * least


def table(name):
    random = np.random.default_rng(1)
    sizes = {
        "one tiny group": (20_000, 20_000, 12),
        "unequal tails": (1_000, 20_000),
        "several tiny groups": (12, 30, 5_000, 47),
        "only tiny groups": (12, 40),
        "one heavy weight": (5_000, 3_000),
        "rounded, with zeros and weights": (4_000, 1_500, 40),
    }[name]
    scores, groups = incomes(0, sizes)
    if name == "one heavy weight":
        return scores, groups, np.r_[600, np.ones(len(scores) - 1)]
    if name.startswith("rounded"):
        earns = random.random(len(scores)) > 0.1 + 0.1 * groups
        return scores.round(-3) * earns, groups, random.uniform(1, 9, len(scores))
    return scores, groups, None


@pytest.mark.parametrize("tau", [0, 0.1, 0.5, 0.9])
@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize(
    "name",
    [
        "one tiny group",
        "unequal tails",
        "several tiny groups",
        "only tiny groups",
        "one heavy weight",
        "rounded, with zeros and weights",
    ],
)
def test_the_adjusted_rows_meet_the_tolerance_and_keep_the_total(name, norm, tau):
    assert_promises(*table(name), norm, tau)


@pytest.mark.parametrize("tau", [0, 0.5])
@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize(
    "settings", [{"link": "log", "kind": "money"}, {"direction": "up"}, {"direction": "down"}]
)
@pytest.mark.parametrize("name", ["unequal tails", "rounded, with zeros and weights"])
def test_the_same_in_percent_and_under_limits(name, settings, norm, tau):
    assert_promises(*table(name), norm, tau, **settings)


@pytest.mark.parametrize("tau", [0.04, 0.1])
@pytest.mark.parametrize("norm", NORMS)
def test_percent_keeps_the_total_of_coarse_pay_close_to_parity(norm, tau):
    scores, groups = incomes(3, (700, 35, 65, 70))
    assert_promises(scores.round(-4), groups, None, norm, tau, link="log", kind="money")


@pytest.mark.parametrize("tau", [0, 0.5])
@pytest.mark.parametrize("norm", NORMS)
def test_survey_incomes_by_race(real_data, norm, tau):
    people = pd.read_csv(real_data / "acs-2018-weighted.csv.gz", na_values="N").query(
        "PINCP > 0 and RAC1P != 4"
    )
    scores, groups, weights = (people[name].to_numpy(float) for name in ("PINCP", "RAC1P", "PWGTP"))
    adjusted = assert_promises(scores, groups, weights, norm, tau)[groups == 1]
    assert len(np.unique(adjusted)) > 0.9 * len(np.unique(scores[groups == 1]))
    assert adjusted.max() > (0.9 if tau else 0.5) * scores[groups == 1].max()


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("weighted", [False, True])
def test_a_pairs_gap_is_its_own_business(norm, weighted):
    scores, groups = incomes(2, (3_000, 12, 1_100, 400, 7_000))
    weights = np.random.default_rng(0).lognormal(size=len(scores)) if weighted else np.ones(len(scores))
    rule = FairAdjuster(norm, tau=1).fit(scores, sensitive_features=groups, sample_weight=weights).rule_
    for pair, together in zip(combinations(range(5), 2), rule.calibration.baseline_pairs, strict=True):
        rows = np.flatnonzero(np.isin(groups, pair))[::-1]
        alone = wasserstein_gap(
            scores[rows], sensitive_features=groups[rows], norm=norm, sample_weight=weights[rows]
        )
        assert together == pytest.approx(alone, rel=1e-9)


@pytest.mark.parametrize("norm", [1, 2])
def test_the_gap_between_large_groups_is_nearly_the_exact_distance(norm):
    scores, groups = incomes(3, (30_000, 4_500))
    exact = exact_distance(scores, np.ones(len(scores)), groups == 0, groups == 1, norm)
    assert wasserstein_gap(scores, sensitive_features=groups, norm=norm) == pytest.approx(exact, rel=0.005)


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("tau", [0, 0.5])
def test_a_tiny_group_barely_changes_what_the_others_get(norm, tau):
    scores, groups = incomes(4, (6_000, 6_000, 12))
    large = groups < 2
    alone = FairAdjuster(norm, tau).fit(scores[large], sensitive_features=groups[large])
    joined = FairAdjuster(norm, epsilon=alone.epsilon_).fit(scores, sensitive_features=groups)
    without, with_it = (
        one.transform(scores[large], sensitive_features=groups[large]) for one in (alone, joined)
    )
    assert len(np.unique(with_it[groups[large] == 0])) == 6_000
    assert with_it.max() == pytest.approx(without.max(), rel=0.02)
    assert np.sqrt(np.mean((with_it - without) ** 2)) < 0.02 * alone.baseline_gap_


@pytest.mark.parametrize("norm", NORMS)
def test_at_tau_one_nobody_moves_and_the_way_there_is_smooth(norm):
    scores, groups, weights = table("rounded, with zeros and weights")
    at_one, nearly = (
        FairAdjuster(norm, tau).fit_transform(scores, sensitive_features=groups, sample_weight=weights)
        for tau in (1, 1 - 1e-7)
    )
    np.testing.assert_array_equal(at_one, scores)
    np.testing.assert_allclose(nearly, scores, atol=1e-4 * scores.max())


def test_a_tie_among_unequal_weights_does_not_break_the_tolerance():
    scores, groups = incomes(14, (40, 60, 150))
    weights = np.random.default_rng(14).lognormal(0, 0.7, len(scores))
    assert_promises(scores.round(-3), groups, weights, 2, 0.03)


@pytest.mark.parametrize("direction", ["both", "up"])
@pytest.mark.parametrize("norm", [1, 2])
@pytest.mark.parametrize("sizes", [(1_500, 3_000), (40, 300, 1_200)])
def test_money_in_percent_is_adjusted_at_the_least_poisson_loss(sizes, norm, direction):
    """A blend that is cheaper in squared logs must not displace it, in a fit or during a drag."""
    pay, groups = incomes(3, sizes)
    pay = pay.round(-2).clip(100)
    options = {"kind": "money", "link": "log", "direction": direction}
    result = explore({"pay": pay, "g": groups}, "pay", "g", norm=norm, hold_out=False, **options)

    def loss(one):
        after = one.adjuster.transform(pay, sensitive_features=groups)
        return np.sum(after - pay - pay * np.log(after / pay))

    for tau in (0.25, 0.5, 0.75):
        assert loss(result.sketch(tau)) == pytest.approx(loss(result.at(tau)), rel=0.05)
    losses = [loss(result.at(step / 20)) for step in range(2, 21)]
    assert losses == sorted(losses, reverse=True)


@pytest.mark.parametrize("norm", NORMS)
def test_expected_counts_in_percent_keep_their_total_by_default(norm):
    claims, groups = incomes(0, (900, 1_100))
    claims = (claims / 200_000).round(2)
    adjusted = FairAdjuster(norm, 0.3, link="log").fit_transform(claims, sensitive_features=groups)
    assert adjusted.sum() == pytest.approx(claims.sum(), rel=0.003)


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("seed", range(4))
def test_parity_of_whole_percents_keeps_the_expected_events(seed, norm):
    pay, groups = incomes(seed, (553, 273, 36, 75, 32, 25))
    chances = (pay / (pay + 400_000)).round(2)
    chances[np.argmax(groups == 0)] = 0.8
    adjuster = FairAdjuster(norm, 0, link="logit", loss="logistic")
    assert adjuster.fit_transform(chances, sensitive_features=groups).sum() == pytest.approx(
        chances.sum(), rel=0.003
    )


@pytest.mark.parametrize("seed", range(12))
def test_with_ties_and_a_tiny_group_no_raise_is_dearer_than_parity(seed):
    random, groups = np.random.default_rng(seed), np.repeat([0, 1, 2], [350, 236, 14])
    pay = random.lognormal(np.array([10.9, 10.7, 10.5])[groups], np.array([0.6, 0.5, 0.5])[groups])
    table = {"pay": (pay / 5_000).round().clip(1) * 5_000, "g": groups, "w": random.uniform(0.2, 3, 600)}
    result = explore(table, "pay", "g", weight="w", norm=1, direction="up", hold_out=False)
    taus = np.maximum([0, 0.03, 0.05, 0.08], result.calibration.least_tau)
    parity, *others = (result.at(tau).metrics["rms_change"] for tau in taus)
    assert max(others) <= parity * (1 + 1e-9)
