"""``explore`` and ``compare``: from a table to a result."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import kendalltau
from sklearn.metrics import r2_score, roc_auc_score

import fairviz
from tests.library.samples import payroll


def halves(table):
    table["half"] = np.resize(["calibration", "test"], len(table))
    return table[table.half == "calibration"], table[table.half == "test"]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"norm": 1, "epsilon": 5_000},
        {"kind": "money", "link": "log", "tau": 0.1},
        {"direction": "up", "max_relative_change": 0.3, "tau": 0.7},
    ],
)
@pytest.mark.parametrize("within", [None, "job"])
def test_explore_is_a_fit_on_one_half_and_an_evaluation_on_the_other(options, within):
    table = payroll(0)
    old, new = halves(table)
    found = fairviz.explore(table, "pay", "sex", "paid", within, "w", split="half", **options)

    def rows(part):
        segments = part[within] if within else None
        return {"sensitive_features": part.sex, "control_features": segments, "sample_weight": part.w}

    expected = (
        fairviz.FairAdjuster(**options).fit(old.pay, **rows(old)).evaluate(new.pay, new.paid, **rows(new))
    )
    assert (found.gap, found.gap_before, *found.gap_interval) == pytest.approx(
        (expected.gap, expected.gap_before, *expected.gap_interval)
    )
    pd.testing.assert_frame_equal(found.by_group, expected.by_group)
    after = found.adjuster.transform(table.pay, sensitive_features=table.sex, control_features=table.job)
    assert found.everyone.total_change == pytest.approx(
        (after - table.pay) @ table.w, abs=1e-9 * table.pay.sum()
    )


@pytest.mark.parametrize("said", [{"kind": "money"}, {"unit": "€"}])
def test_money_measured_in_percent_keeps_its_total(said):
    result = fairviz.explore(payroll(1), "pay", "sex", link="log", tau=0, hold_out=False, **said)
    assert (result.about.kind, result.options.loss) == ("money", "poisson")
    assert result.gap < 0.03 * result.gap_before and abs(result.relative_total_change) < 0.003


def test_polars_and_pandas_agree_and_blank_rows_are_counted():
    table = payroll(2)
    table.loc[:6, "pay"] = np.nan
    ours, theirs = (fairviz.explore(one, score="pay", group="sex") for one in (table, pl.from_pandas(table)))
    assert ours.gap == theirs.gap
    assert any("7 rows" in note for note in ours.about.notes) and ours.everyone.by_group.rows.sum() == 3_993


def test_a_small_table_is_measured_in_sample_and_promises_nothing():
    table = payroll(3, 90)
    result = fairviz.explore(table, "pay", "sex")
    assert (result.role, result.gap_interval, result.by_group.rows.sum()) == ("calibration", None, 90)
    assert result.recommend(max_gap=1e9).tau is None


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"taus": 1}, "no option 'taus'"),
        ({"outcome": "wage"}, "no column 'wage'"),
        ({"norm": 3}, "norm must"),
    ],
)
def test_mistakes_are_named(more, message):
    with pytest.raises(ValueError, match=message):
        fairviz.explore(payroll(0, 200), "pay", "sex", **more)


def models(seed=4):
    table, random = payroll(seed, 8_000), np.random.default_rng([seed, 1])
    return table.assign(
        twin=table.pay * random.lognormal(0, 0.001, len(table)),
        noisy=table.pay * random.lognormal(0, 0.2, len(table)),
        even=table.pay * np.where(table.sex == "F", 1.12, 0.92),
    )


def test_each_model_is_adjusted_to_the_common_gap_on_the_same_split():
    table = models()
    old, new = halves(table)
    found = fairviz.compare(
        table, ["pay", "noisy", "even"], group="sex", outcome="paid", split="half", epsilon=9_000
    )
    for name, row in found.table.iterrows():
        adjuster = fairviz.FairAdjuster(epsilon=9_000).fit(old[name], sensitive_features=old.sex)
        after = adjuster.transform(new[name], sensitive_features=new.sex)
        assert row.r2 == pytest.approx(r2_score(new.paid, after))
        assert row.r2_before == pytest.approx(r2_score(new.paid, new[name]))
        assert row.gap == pytest.approx(fairviz.wasserstein_gap(after, sensitive_features=new.sex))
    assert found.table.extra_error_low["noisy"] > 0 == found.table.extra_error[found.leader]
    assert found.frontier([0, 1]).model.tolist() == ["pay", "pay", "noisy", "noisy", "even", "even"]
    assert found.sketch(0.4).table.r2.tolist() == pytest.approx(found.at(0.4).table.r2.tolist(), abs=0.005)


def test_the_sentence_names_a_winner_only_when_the_rows_can_tell():
    clear, close = (
        fairviz.compare(models(5), [one, "pay"], "sex", "paid", tau=1) for one in ("noisy", "twin")
    )
    assert clear.best == "pay" and "“pay” is the most accurate" in clear.sentence
    assert close.best is None and "cannot tell" in close.sentence


def test_a_model_that_cannot_reach_the_gap_does_not_compete():
    found = fairviz.compare(models(), ["pay", "even"], "sex", "paid", max_relative_change=0.05, tau=0.5)
    assert found.table.in_reach.to_dict() == {"pay": False, "even": True} and found.best == "even"


@pytest.mark.parametrize("scores", [["pay"], ["pay", "pay"], list("abcdefghi")])
def test_a_comparison_takes_two_to_eight_models(scores):
    with pytest.raises(ValueError, match="2 to 8"):
        fairviz.compare(payroll(0, 200), scores, "sex")


def test_a_blind_rule_reports_its_proxies_and_the_pairs_that_it_reorders():
    table, random = payroll(5), np.random.default_rng(1)
    table["pay"] += random.random(len(table))
    table["F"] = 1 / (1 + np.exp(-2 * random.normal(np.where(table.sex == "F", 1, -1))))
    table["M"] = 1 - table.F
    _, new = halves(table)
    found = fairviz.explore(table, "pay", "sex", group_probabilities=["F", "M"], split="half", tau=0.4)
    new = new.assign(after=found.adjuster.transform(new.pay, group_probabilities=new[["F", "M"]]))
    flipped = [(1 - kendalltau(own.pay, own.after).statistic) / 2 for _, own in new.groupby("sex")]
    assert found.reordered == pytest.approx(np.average(flipped, weights=new.groupby("sex").size()), abs=0.005)
    assert found.proxy_auc == pytest.approx(roc_auc_score(new.sex == "F", new.F))
    assert found.gap == pytest.approx(fairviz.wasserstein_gap(new.after, sensitive_features=new.sex))


def test_a_result_survives_pickling():
    result = fairviz.explore(payroll(0), "pay", "sex", "paid", within="job").at(0.2)
    expected = result.gap, result.gap_interval, result.sketch(0.4).total_change
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.gap, copy.gap_interval, copy.sketch(0.4).total_change) == expected


def test_a_saved_rule_with_a_cost_from_outcomes_can_be_evaluated(tmp_path):
    old, new = payroll(0), payroll(1)
    adjuster = fairviz.FairAdjuster(cost="observed").fit(old.pay, old.paid, sensitive_features=old.sex)
    adjuster.save(tmp_path / "rule.json")
    fitted, loaded = (
        one.evaluate(new.pay, new.paid, sensitive_features=new.sex)
        for one in (adjuster, fairviz.load(tmp_path / "rule.json"))
    )
    assert (loaded.gap, loaded.metrics, loaded.gap_interval) == (
        fitted.gap,
        fitted.metrics,
        fitted.gap_interval,
    )
    pd.testing.assert_frame_equal(loaded.by_pair.drop(columns="binds"), fitted.by_pair.drop(columns="binds"))


def test_a_rule_is_not_saved_over_a_table(tmp_path):
    (path := tmp_path / "payroll.csv").write_text("kept")
    with pytest.raises(ValueError, match="payroll"):
        fairviz.explore(payroll(0, 400), "pay", "sex").adjuster.save(path)
    assert path.read_text() == "kept"


def test_a_winner_that_leaves_a_wider_gap_is_not_called_best_without_saying_so():
    found = fairviz.compare(models(), ["pay", "even"], "sex", "paid", tau=1)
    assert found.best == "pay" and found.sentence.endswith("“even” leaves a smaller gap.")


def test_a_comparison_that_has_been_read_can_be_pickled():
    found = fairviz.compare(models(), ["pay", "even"], "sex", "paid", tau=0.5)
    sentence = found.sentence
    assert pickle.loads(pickle.dumps(found)).sentence == sentence


def test_by_default_models_are_compared_where_the_limits_let_them_all_compete():
    found = fairviz.compare(models(), ["pay", "even"], "sex", "paid", max_relative_change=0.02)
    least = found.fits["pay"].calibration.least_epsilon
    assert found.tau > 0.5 and found.epsilon == pytest.approx(least) and found.table.in_reach.all()
