import pickle
import re
import tracemalloc
from itertools import combinations

import numpy as np
import ot
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from fairviz import BlindAdjuster, FairAdjuster, wasserstein_gap
from fairviz.errors import InputError
from fairviz.inputs.groups import Groups, Rows
from fairviz.rules.blind_rule import calibrate_blind
from fairviz.rules.options import Options


def people(n_rows=3000, n_groups=2, seed=0):
    """Scores, groups and the true probabilities of each group."""
    random = np.random.default_rng(seed)
    centres = 1.5 * np.eye(n_groups)
    groups = random.integers(n_groups, size=n_rows)
    features = centres[groups] + random.normal(size=(n_rows, n_groups))
    scores = features @ np.linspace(-0.3, 0.3, n_groups) + random.normal(size=n_rows)
    return scores, groups, softmax(features @ centres, axis=1)


SCORES, GROUPS, CHANCES = people()
GIVEN = {"sensitive_features": GROUPS, "group_probabilities": CHANCES}
SHAPES = {
    "smooth": lambda s: s,
    "money": lambda s: 40_000 * np.exp(s),
    "tied": lambda s: s.round(),
    "zeros": lambda s: s.clip(0),
}


@pytest.fixture(scope="module")
def fitted():
    return BlindAdjuster(tau=0.3).fit(SCORES, **GIVEN)


@pytest.mark.parametrize("norm", [1, 2, "inf"])
@pytest.mark.parametrize(
    ("shape", "n_groups", "weighted"),
    [("smooth", 2, False), ("money", 3, True), ("tied", 2, True), ("zeros", 4, False), ("smooth", 10, False)],
)
def test_every_tolerance_in_reach_is_met_on_the_rows(norm, shape, n_groups, weighted):
    scores, groups, chances = people(3000, n_groups)
    scores, random = SHAPES[shape](scores), np.random.default_rng(1)
    weights = random.integers(0, 20, len(scores)) if weighted else None
    given = {"sensitive_features": groups, "sample_weight": weights}
    source = BlindAdjuster(norm, tau=1).fit(scores, **given, group_probabilities=chances).rule_.calibration
    assert source.baseline_gap == pytest.approx(wasserstein_gap(scores, **given, norm=norm))
    assert source.least_tau < (0.75 if norm == "inf" else 0.4)
    for tau in np.linspace(source.least_tau, 0.99, 7):
        rule = source.rule(tau)
        adjusted = rule.apply(source.ungrouped(scores, chances))
        found = wasserstein_gap(adjusted, **given, norm=norm)
        assert found == pytest.approx(rule.calibration_pairs.max())
        assert 0.99 * rule.epsilon <= found <= rule.epsilon * (1 + 1e-9)
        assert scores.min() <= adjusted.min() <= adjusted.max() <= scores.max()


def test_the_gap_narrows_for_new_people_by_pots_measure():
    scores, groups, chances = people(20_000, 3)
    blind = BlindAdjuster(tau=0.3).fit(scores, sensitive_features=groups, group_probabilities=chances)
    scores, groups, chances = people(20_000, 3, seed=1)
    adjusted = blind.transform(scores, group_probabilities=chances)
    parts = [adjusted[groups == code] for code in range(3)]
    gap = max(ot.wasserstein_1d(a, b, p=2) for a, b in combinations(parts, 2)) ** 0.5
    assert gap == pytest.approx(blind.epsilon_, abs=0.05 * blind.baseline_gap_)


def test_certain_groups_cost_what_the_rule_that_sees_them_costs():
    blind = BlindAdjuster(tau=0.3).fit_transform(
        SCORES, sensitive_features=GROUPS, group_probabilities=np.eye(2)[GROUPS]
    )
    seeing = FairAdjuster(tau=0.3).fit_transform(SCORES, sensitive_features=GROUPS)
    assert np.mean((blind - SCORES) ** 2) == pytest.approx(np.mean((seeing - SCORES) ** 2), rel=0.03)


def test_useless_probabilities_are_refused_with_a_tolerance_that_works():
    given = GIVEN | {"group_probabilities": np.full((len(SCORES), 2), 0.5)}
    with pytest.raises(InputError, match="out of reach") as refusal:
        BlindAdjuster(tau=0.1).fit(SCORES, **given)
    least = float(re.search(r"tau=([\d.]*\d)", str(refusal.value))[1])
    assert BlindAdjuster(tau=least).fit_transform(SCORES, **given).std() > 0.4 * SCORES.std()


@pytest.mark.parametrize("tau", [1, 1.5])
@pytest.mark.parametrize("link", ["identity", "logit", "log"])
def test_a_loose_tolerance_changes_nobody(tau, link):
    blind = BlindAdjuster(tau=tau, link=link).fit(expit(SCORES), **GIVEN)
    new = expit(3 * SCORES)
    np.testing.assert_array_equal(blind.transform(new, group_probabilities=CHANCES), new)


def test_equal_scores_are_left_alone():
    np.testing.assert_array_equal(BlindAdjuster(tau=0).fit_transform(np.full(len(SCORES), 7), **GIVEN), 7)


@pytest.mark.parametrize("link", ["identity", "logit"])
def test_probabilities_with_zeros_and_ones_stay_probabilities_and_really_move(link):
    scores = expit(3 * SCORES).round(2)
    adjusted = BlindAdjuster(tau=0.4, link=link).fit_transform(scores, **GIVEN)
    assert 0 <= adjusted.min() <= adjusted.max() <= 1
    before, after = (wasserstein_gap(s, sensitive_features=GROUPS) for s in (scores, adjusted))
    assert after < 0.65 * before


@pytest.mark.parametrize("options", [{}, {"link": "log", "loss": "poisson"}])
def test_the_total_is_kept(options):
    pay, weights = SHAPES["money"](2 * SCORES), np.random.default_rng(0).uniform(1, 50, len(SCORES))
    adjusted = BlindAdjuster(tau=0.3, **options).fit_transform(pay, **GIVEN, sample_weight=weights)
    assert adjusted @ weights == pytest.approx(pay @ weights, rel=1e-3)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_units_do_not_matter(fitted, unit):
    np.testing.assert_allclose(
        clone(fitted).fit_transform(SCORES * unit, **GIVEN) / unit,
        fitted.transform(SCORES, group_probabilities=CHANCES),
        atol=1e-6,
    )


def test_a_tolerance_has_one_answer_whatever_was_asked_before(fitted):
    other = BlindAdjuster(tau=0.8).fit(SCORES, **GIVEN).evaluate(SCORES, **GIVEN)
    other.frontier()
    np.testing.assert_array_equal(other.at(tau=0.3).rule.shifts, fitted.rule_.shifts)


def test_columns_are_matched_by_name_or_else_in_sorted_order(fitted):
    labels = np.array(["women", "men"])[GROUPS]
    named = pd.DataFrame(CHANCES, columns=["women", "men"])
    blind = clone(fitted).fit(SCORES, sensitive_features=labels, group_probabilities=named)
    expected = fitted.transform(SCORES, group_probabilities=CHANCES)
    for table in (named, named[["men", "women"]], CHANCES[:, ::-1], pd.DataFrame(CHANCES[:, ::-1])):
        np.testing.assert_allclose(blind.transform(SCORES, group_probabilities=table), expected, atol=5e-3)


def test_rows_that_list_the_groups_in_another_order_get_the_same_results(fitted):
    rows = Rows(SCORES, Groups(1 - GROUPS, (1, 0)), group_probabilities=CHANCES[:, ::-1])
    np.testing.assert_allclose(
        fitted.rule_.apply(fitted.rule_.calibration.matched(rows)),
        fitted.transform(SCORES, group_probabilities=CHANCES),
    )


@pytest.mark.parametrize(
    ("chances", "message"),
    [
        (None, "a column for each"),
        (CHANCES[:, 1], "a column for each"),
        (CHANCES[1:], "lengths must match"),
        (100 * CHANCES, "between 0 and 1"),
        (CHANCES / 2, "sum to 1"),
        (np.where(CHANCES > 0.99, np.nan, CHANCES), "missing"),
        (pd.DataFrame(CHANCES, columns=["a", "b"]), "Name the columns"),
        (pd.DataFrame(CHANCES)[::-1], "index"),
    ],
)
def test_bad_probabilities_are_refused(fitted, chances, message):
    with pytest.raises(InputError, match=message):
        fitted.transform(pd.Series(SCORES), group_probabilities=chances)
    with pytest.raises(InputError, match=message):
        BlindAdjuster().fit(pd.Series(SCORES), sensitive_features=GROUPS, group_probabilities=chances)


def test_what_a_blind_rule_cannot_do_is_refused():
    with pytest.raises(InputError, match="segments"):
        BlindAdjuster().fit(SCORES, **GIVEN, control_features=SCORES > 0)
    for option in ({"ties": "split"}, {"direction": "up"}, {"max_change": 1}, {"max_relative_change": 0.1}):
        with pytest.raises(InputError, match="A blind rule cannot"):
            BlindAdjuster(**option).fit(SCORES, **GIVEN)
    scores, groups, chances = people(500, 11)
    with pytest.raises(InputError, match="at most 10 groups"):
        BlindAdjuster().fit(scores, sensitive_features=groups, group_probabilities=chances)
    with pytest.raises(NotFittedError):
        BlindAdjuster().transform(SCORES, group_probabilities=CHANCES)


def test_the_measuring_methods_describe_what_transform_returns(fitted):
    scores, groups, chances = people(seed=2)
    given = {"sensitive_features": groups, "group_probabilities": chances}
    gap = wasserstein_gap(fitted.transform(scores, group_probabilities=chances), sensitive_features=groups)
    assert fitted.evaluate(scores, **given).gap == pytest.approx(gap)
    assert fitted.frontier(scores, **given, taus=[0.3]).gap.tolist() == pytest.approx([gap])
    assert 0.3 < fitted.recommend(scores, **given, max_gap=0.8 * fitted.baseline_gap_) < 0.8


def test_a_pickle_holds_no_rows(fitted):
    stored = pickle.dumps(fitted)
    assert len(stored) < SCORES.nbytes
    np.testing.assert_array_equal(
        *(one.transform(SCORES, group_probabilities=CHANCES) for one in (fitted, pickle.loads(stored)))
    )


def test_memory_grows_no_faster_than_the_rows():
    def peak(n_rows):
        scores, groups, chances = people(n_rows)
        tracemalloc.start()
        BlindAdjuster().fit(scores, sensitive_features=groups, group_probabilities=chances)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(100_000) < 10 * peak(10_000)


def test_a_fit_reports_its_steps():
    rows, shares = Rows(SCORES, Groups(GROUPS, (0, 1)), group_probabilities=CHANCES), []
    calibrate_blind(rows, Options.checked(), progress=lambda share, _: shares.append(share))
    assert len(shares) > 10 and (np.diff(shares) > 0).all() and 0 <= shares[0] < shares[-1] < 1
