import numpy as np
import pandas as pd
import pytest

import fairviz
from fairviz import FairAdjuster
from tests.library.samples import NORMS, incomes, sample


def evaluation(fit_sizes=(800, 1200), sizes=(800, 1200), decimals=None, shift=0.0, **options):
    scores, _, groups = sample(0, fit_sizes, decimals)
    adjuster = FairAdjuster(tau=1, **options).fit(scores, sensitive_features=groups)
    scores, outcomes, groups = sample(1, sizes, decimals)
    return adjuster.evaluate(scores + shift * groups, outcomes, sensitive_features=groups)


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("fit_sizes", [(60, 90), (800, 1200)])
def test_the_answer_is_the_loosest_of_all_the_steps_that_pass(norm, fit_sizes):
    result = evaluation(fit_sizes, norm=norm)
    ceilings = result.frontier(confidence=0.95).set_index("tau").gap_ceiling
    for limit in ceilings.sort_values().iloc[[0, 1, 4, 30, 80]]:
        found = result.recommend(max_gap=limit)
        assert found.tau == ceilings.index[ceilings <= limit].max()
        assert found.seen <= found.bound <= limit
        assert found.ranks == result.ranks

    refusal = result.recommend(max_gap=0.999 * ceilings.min())
    assert refusal.tau is None
    assert refusal.best_limit == ceilings.min() == ceilings[refusal.best_tau]


@pytest.mark.parametrize(
    ("case", "limit", "cause"),
    [
        ({"sizes": (40, 1200)}, 0.1, "too few rows to show a gap that small: 0 has 40 held-out rows"),
        ({}, 0.001, "below the noise, both of the fit and of the test"),
        ({"fit_sizes": (40, 40), "sizes": (50_000, 50_000)}, 0.02, "noise of the rows that it was fitted on"),
        ({"sizes": (50_000, 50_000), "decimals": 1, "norm": "inf"}, 0.1, "share each score"),
        ({"max_change": 0.1}, 0.2, "limits on a person's change"),
        ({"shift": 1.0}, 0.2, "closes much less of the gap on these rows"),
    ],
)
def test_a_refusal_gives_its_true_cause_and_a_limit_that_is_granted(case, limit, cause):
    result = evaluation(**case)
    refusal = result.recommend(max_gap=limit)
    assert refusal.tau is None
    assert cause in refusal.reason
    assert result.recommend(max_gap=refusal.best_limit).tau >= refusal.best_tau


def test_tolerances_out_of_reach_are_never_recommended():
    result = evaluation(max_change=0.2)
    least = result.calibration.least_tau
    assert 0 < least <= result.recommend(max_total_change=1).tau < least + 0.01
    with pytest.raises(ValueError, match=r"a share, such as 0\.02"):
        result.recommend(max_total_change=2)
    assert result.recommend(max_extra_error=10).tau >= least


@pytest.mark.parametrize("direction", ["up", "down"])
@pytest.mark.parametrize("n_rows", [30, 3000])
def test_a_budget_gives_the_tightest_rule_whose_total_fits_it(direction, n_rows):
    scores, _, groups = sample(0, (n_rows // 2, n_rows // 2))
    table = pd.DataFrame({"pay": 50_000 * np.exp(0.3 * scores), "sex": groups})
    result = fairviz.explore(table, score="pay", group="sex", direction=direction)

    def change(tau):
        return (
            result.at(tau).adjuster.transform(table.pay, sensitive_features=groups).sum() / table.pay.sum()
            - 1
        )

    found = result.recommend(max_total_change=0.02)
    assert abs(change(found.tau)) <= 0.02 < abs(change(found.tau - 0.001))
    assert found.seen == pytest.approx(change(found.tau))
    assert found.seen == pytest.approx(result.at(found.tau).everyone.relative_total_change)
    assert (result.recommend(max_gap=1e9).tau is None) == (result.role == "calibration") == (n_rows == 30)


def test_bounds_that_cost_too_much_are_named():
    refusal = evaluation(bounds=(0, 1)).recommend(max_extra_error=0.01)
    assert refusal.tau is None
    assert "within the bounds" in refusal.reason
    assert refusal.best_limit > refusal.seen > 0.01


def test_a_budget_smaller_than_one_step_of_the_slider_still_buys_something():
    pay, groups = incomes(0, (900, 1_100))
    table = {"pay": pay, "g": groups}
    result = fairviz.explore(table, "pay", "g", direction="up", hold_out=False)
    assert result.at(0.99).relative_total_change > 0.001
    adjuster = result.at(result.recommend(max_total_change=0.001).tau).adjuster
    assert 0.0005 < adjuster.transform(pay, sensitive_features=groups).sum() / pay.sum() - 1 <= 0.001

    capped = fairviz.explore(table, "pay", "g", direction="up", max_change=100, hold_out=False)
    assert 0.99 < capped.recommend(max_total_change=0.01).tau == capped.calibration.least_tau < 1
