"""What every map does to new scores, and the lottery."""

import numpy as np
import pytest
from scipy.special import expit, logit

from fairviz import FairAdjuster, wasserstein_gap
from fairviz.numerics.curves import SortedGroup
from fairviz.numerics.fixed_scores import FixedScores
from tests.library.samples import NORMS, sample

pytestmark = pytest.mark.filterwarnings("ignore:.*outside the calibration range")

CASES = pytest.mark.parametrize(
    ("sizes", "decimals"), [((50, 80), None), ((50, 80, 200), None), ((60, 90, 70), 1)]
)
NEW_SCORES, NEW_GROUPS = np.tile(np.linspace(-9, 9, 400), 2), np.repeat([0, 1], 400)


def new_results(scores, groups, outcomes=None, weights=None, **settings):
    adjuster = FairAdjuster(**settings).fit(
        scores, outcomes, sensitive_features=groups, sample_weight=weights
    )
    return adjuster.transform(NEW_SCORES, sensitive_features=NEW_GROUPS)


@CASES
@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("loss", ["squared", "logistic"])
@pytest.mark.parametrize("bounds", [None, (-0.5, 1.5), (-20, -8)])
def test_a_loose_tolerance_changes_nothing_and_is_reached_smoothly(sizes, decimals, norm, loss, bounds):
    scores, _, groups = sample(0, sizes, decimals)
    unchanged = NEW_SCORES.clip(*bounds) if bounds else NEW_SCORES
    settings = {"norm": norm, "loss": loss, "bounds": bounds}
    for tau in (1, 2):
        np.testing.assert_array_equal(new_results(scores, groups, tau=tau, **settings), unchanged)
    np.testing.assert_allclose(new_results(scores, groups, tau=1 - 1e-6, **settings), unchanged, atol=1e-3)


@CASES
@pytest.mark.parametrize("norm", NORMS)
def test_order_is_kept_and_a_row_stands_alone(sizes, decimals, norm):
    scores, _, groups = sample(1, sizes, decimals)
    adjuster = FairAdjuster(norm, tau=0.3).fit(scores, sensitive_features=groups)
    together = adjuster.transform(NEW_SCORES, sensitive_features=NEW_GROUPS)
    assert (np.diff(together.reshape(2, -1)) >= 0).all()
    for row in range(0, 800, 37):
        assert adjuster.transform([NEW_SCORES[row]], sensitive_features=[NEW_GROUPS[row]])[0] == together[row]
    np.testing.assert_array_equal(new_results(scores[::-1], groups[::-1], norm=norm, tau=0.3), together)


@CASES
@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (3, 1e6), (1e9, -1e9), (1, 1e9)])
def test_units_do_not_matter(sizes, decimals, norm, scale, shift):
    scores, _, groups = sample(2, sizes, decimals)
    plain, moved = (
        FairAdjuster(norm, tau=0.4).fit_transform(s, sensitive_features=groups)
        for s in (scores, scores * scale + shift)
    )
    np.testing.assert_allclose((moved - shift) / scale, plain, atol=1e-5 if shift else 1e-8)


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("cost", ["plugin", "observed", "concomitant"])
def test_integer_weights_equal_repeated_rows(norm, cost):
    scores, outcomes, groups = sample(3, (40, 50, 60))
    weights = np.random.default_rng(0).integers(0, 4, len(scores))
    settings = {"norm": norm, "cost": cost, "n_quantiles": 50}
    repeated = new_results(
        scores.repeat(weights), groups.repeat(weights), outcomes.repeat(weights), **settings
    )
    np.testing.assert_allclose(
        new_results(scores, groups, outcomes, weights, **settings), repeated, atol=1e-8
    )


def test_equal_fractional_weights_equal_none():
    scores, _, groups = sample(3, (40, 80))
    np.testing.assert_allclose(
        new_results(scores, groups, weights=np.full(120, 0.1)), new_results(scores, groups)
    )


def test_beyond_the_knots_the_map_has_slope_tau_and_stays_in_range():
    scores, groups = np.r_[0:10, 4:14], np.repeat([0, 1], 10)
    adjuster = FairAdjuster(tau=0.5).fit(scores, sensitive_features=groups)
    found = adjuster.transform([11, -1, 100, 14], sensitive_features=[0, 0, 0, 1])
    assert found == pytest.approx([11, 0.5, 55.5, 12.5])
    assert adjuster.transform([-0.1, -50], sensitive_features=[1, 1]) == pytest.approx([0.95, -24])


@pytest.mark.parametrize("link", ["identity", "logit"])
@pytest.mark.parametrize("tau", [0, 0.5, 0.95])
def test_probabilities_stay_probabilities(link, tau):
    scores, _, groups = sample(4, (30, 300))
    adjuster = FairAdjuster("inf", tau=tau, link=link).fit(expit(2 * scores), sensitive_features=groups)
    adjusted = adjuster.transform(np.tile(np.linspace(0, 1, 400), 2), sensitive_features=NEW_GROUPS)
    assert 0 <= adjusted.min() <= adjusted.max() <= 1


def test_a_link_equals_converting_by_hand():
    scores, _, groups = sample(4, (50, 70))
    linked = FairAdjuster(loss="logistic", link="logit").fit_transform(
        expit(scores), sensitive_features=groups
    )
    np.testing.assert_allclose(
        logit(linked),
        FairAdjuster(loss="logistic").fit_transform(scores, sensitive_features=groups),
        atol=1e-7,
    )


@pytest.mark.parametrize("norm", NORMS)
def test_the_lottery_is_seeded_cheaper_and_meets_the_tolerance(norm):
    scores, _, groups = sample(5, (300, 500, 777), decimals=0)
    kept, drawn, again, other = (
        FairAdjuster(norm, tau=0, ties=ties, random_state=seed).fit_transform(
            scores, sensitive_features=groups
        )
        for ties, seed in [("keep", 0), ("split", 0), ("split", 0), ("split", 1)]
    )
    before, after = (wasserstein_gap(s, sensitive_features=groups, norm=norm) for s in (scores, drawn))
    assert after <= 0.02 * before
    assert np.mean((drawn - scores) ** 2) < 0.5 * np.mean((kept - scores) ** 2)
    assert (drawn == again).all() and (drawn != other).any()


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("what", ["percents", "votes", "counts"])
def test_exact_zeros_and_ones_do_not_absorb_the_adjustment(norm, what):
    logits, _, groups = sample(6, (900, 1_100))
    scores, link = {
        "percents": (expit(3 * logits - 3).round(2), "logit"),
        "votes": (np.random.default_rng(0).binomial(25, expit(2 * logits)) / 25, "logit"),
        "counts": (np.random.default_rng(0).poisson(np.exp(logits)).astype(float), "log"),
    }[what]
    adjusted = FairAdjuster(norm, tau=0.5, link=link).fit_transform(scores, sensitive_features=groups)
    # On a scale that takes zeros and ones as half a step short of certain, the gap really halves.
    step = np.diff(np.unique(scores)).min() / 2
    scale = (lambda x: np.log(x + step)) if link == "log" else lambda p: logit(p.clip(step, 1 - step))
    before, after = (
        wasserstein_gap(scale(x), sensitive_features=groups, norm=norm) for x in (scores, adjusted)
    )
    assert 0.4 < after / before < 0.65
    assert scores.min() == 0 <= adjusted.min() and adjusted.max() <= scores.max()
    unchanged = FairAdjuster(norm, tau=1, link=link).fit_transform(scores, sensitive_features=groups)
    np.testing.assert_array_equal(unchanged, scores)


def test_bounds_keep_their_meaning_when_scores_have_zeros():
    logs, _, groups = sample(6, (200, 300))
    adjuster = FairAdjuster(link="log", bounds=(None, np.log(5)))
    assert adjuster.fit_transform(np.exp(logs).round(), sensitive_features=groups).max() == pytest.approx(5)


@pytest.mark.parametrize("sizes", [(60, 90), (1_200, 2_500), (15, 90, 300)])
@pytest.mark.parametrize(
    "settings", [{}, {"norm": 1, "bounds": (-1, 2)}, {"direction": "up"}, {"ties": "split"}]
)
def test_a_stack_of_rules_is_the_rules_one_by_one(sizes, settings):
    scores, _, groups = sample(7, sizes, decimals=1 if "ties" in settings else None)
    calibration = FairAdjuster(**settings).fit(scores, sensitive_features=groups).rule_.calibration
    epsilons = np.array([0.7, 0, 1.5, 0.01, 0.3]) * calibration.baseline_gap
    stack = calibration.solve_many(epsilons)
    for place, epsilon in enumerate(epsilons):
        rule = calibration.rule(epsilon=epsilon)
        np.testing.assert_allclose(stack.calibration_pairs[place], rule.calibration_pairs, atol=1e-9)
        for group in range(len(sizes)):
            stacked, alone = (one.map_for(-1, group)(NEW_SCORES) for one in (stack, rule))
            np.testing.assert_allclose(stacked[place], alone, atol=1e-9)


@pytest.mark.parametrize("decimals", [None, 1])
@pytest.mark.parametrize(
    "options", [{}, {"bounds": (-0.5, 1.5)}, {"direction": "up"}, {"n_quantiles": 20}], ids=str
)
def test_fixed_scores_and_stacked_rules_get_the_same_results(decimals, options):
    scores, _, groups = sample(0, (60, 90), decimals)
    scores[np.flatnonzero(groups)[:2]] = 0, 5e-324
    fitted = FairAdjuster(**options).fit(scores, sensitive_features=groups)
    source = fitted.evaluate(scores, sensitive_features=groups).calibration
    rules = [source.rule(tau) for tau in (max(source.least_tau, 0.2), 0.9, 1)]
    new = np.append(scores, sample(1, (500, 500))[0])
    alone = np.array([np.hstack([one(new) for one in rule.maps]) for rule in rules])
    fixed = FixedScores([SortedGroup(new)] * 2, [one.scores for one in source.knots])
    stack = source.stacked(rules)
    placed, stacked = [fixed.under(rule.maps) for rule in rules], np.hstack([one(new) for one in stack.maps])
    np.testing.assert_allclose([placed, stacked, fixed.under(stack.maps)], [alone] * 3, rtol=0, atol=1e-12)
    np.testing.assert_array_equal(stacked[-1], alone[-1])
