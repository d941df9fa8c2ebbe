"""The audit by group and by segment, against Fairlearn, pandas and POT on the rows that users get back."""

from dataclasses import replace

import numpy as np
import ot
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate, true_positive_rate
from scipy.special import expit, logit
from sklearn.metrics import log_loss, r2_score, root_mean_squared_error

from fairviz import FairAdjuster, explore, wasserstein_gap
from fairviz.evaluation.changes import NEGLIGIBLE
from fairviz.evaluation.result import Evaluation
from tests.library.samples import NORMS, payroll, sample


@pytest.mark.parametrize("within", [False, True])
@pytest.mark.parametrize("options", [{}, {"link": "log"}, {"norm": 1, "ties": "split"}])
def test_amounts_by_group(options, within):
    old, new = payroll(0), payroll(1)
    adjuster = FairAdjuster(tau=0.2, kind="money", **options)
    adjuster.fit(
        old.pay, sensitive_features=old.sex, control_features=old.job if within else None, sample_weight=old.w
    )
    rows = {"sensitive_features": new.sex, "control_features": new.job}
    new["after"] = adjuster.transform(new.pay, **rows)
    result = adjuster.evaluate(new.pay, new.paid, **rows, sample_weight=new.w)
    for sex, own in new.groupby("sex"):
        found = result.by_group.loc[sex]
        assert found.rows == len(own)
        assert found.mean_before == pytest.approx(np.average(own.pay, weights=own.w))
        assert found.mean_after == pytest.approx(np.average(own.after, weights=own.w))
        assert found.total_after == pytest.approx(own.after @ own.w)
        assert found.outcome_ratio_after == pytest.approx((own.paid @ own.w) / (own.after @ own.w))
        assert found.rmse_after == pytest.approx(
            root_mean_squared_error(own.paid, own.after, sample_weight=own.w)
        )
        assert found.raised == pytest.approx(np.average(own.after > own.pay + 1, weights=own.w), abs=0.01)
        assert found.lowered == pytest.approx(np.average(own.after < own.pay - 1, weights=own.w), abs=0.01)
    means = result.by_group.mean_after
    assert result.by_group.mean_ratio_after["F"] == pytest.approx(means["F"] / means["M"])
    assert result.total_change == pytest.approx((new.after - new.pay) @ new.w)
    assert result.metrics["r2"] == pytest.approx(r2_score(new.paid, new.after, sample_weight=new.w))
    assert result.audit.largest_cut == pytest.approx((new.pay - new.after).max())
    sizes = (new.after - new.pay).abs()
    assert result.median_change == pytest.approx(
        np.quantile(sizes, 0.5, weights=new.w, method="inverted_cdf"), abs=2
    )


@pytest.mark.parametrize("link", ["identity", "logit"])
def test_yes_or_no_outcomes_against_fairlearn(link):
    logits, noisy, groups = sample(3, (500, 700, 300))
    chances, outcomes = expit(logits - 0.7), (noisy > 0.7).astype(int)
    weights = np.random.default_rng(0).uniform(1, 3, len(groups))
    adjuster = FairAdjuster(tau=0.3, link=link).fit(chances, sensitive_features=groups)
    table = adjuster.evaluate(
        chances, outcomes, sensitive_features=groups, sample_weight=weights, threshold=0.4
    ).by_group
    rates = {one.__name__: one for one in (selection_rate, true_positive_rate, false_positive_rate)}
    for side, scores in (
        ("before", chances),
        ("after", adjuster.transform(chances, sensitive_features=groups)),
    ):
        frame = MetricFrame(
            metrics=rates,
            y_true=outcomes,
            y_pred=(scores >= 0.4).astype(int),
            sensitive_features=groups,
            sample_params={name: {"sample_weight": weights} for name in rates},
        )
        for name in rates:
            np.testing.assert_allclose(table[f"{name}_{side}"], frame.by_group[name])
        assert table[f"selection_ratio_{side}"].min() == pytest.approx(frame.ratio()["selection_rate"])
        own = groups == 1
        assert table[f"log_loss_{side}"][1] == pytest.approx(
            log_loss(outcomes[own], scores[own], sample_weight=weights[own])
        )


def test_logits_are_recognised_without_being_named():
    random = np.random.default_rng(0)
    groups = random.integers(2, size=4_000)
    chances = expit(random.normal(-1 + groups, 2))
    outcomes = random.random(4_000) < chances
    adjuster = FairAdjuster().fit(logit(chances), sensitive_features=groups)
    before = adjuster.evaluate(logit(chances), outcomes, sensitive_features=groups).metrics_before
    assert before["r2"] == pytest.approx(r2_score(outcomes, chances))
    assert before["log_loss"] == pytest.approx(log_loss(outcomes, chances))


@pytest.mark.parametrize("decimals", [None, 1])
@pytest.mark.parametrize("sizes", [(3_000, 3_000), (2_000, 2_500, 1_500)])
def test_nobody_who_stays_put_counts_as_raised_or_lowered(sizes, decimals):
    random = np.random.default_rng(4)
    groups = np.repeat(np.arange(len(sizes)), sizes)
    scores = random.normal(size=len(groups))
    scores += 3 * (groups == 1) * (scores > 1)  # only the top differs, so W∞ leaves the rest alone
    scores = scores if decimals is None else scores.round(decimals)
    result = (
        FairAdjuster("inf").fit(scores, sensitive_features=groups).evaluate(scores, sensitive_features=groups)
    )
    lower = result.by_rank.query("ranks in ('lowest fifth', 'second fifth', 'middle fifth')")
    assert not lower[["share_raised", "share_lowered", "change"]].to_numpy().any()
    assert 0.1 < result.by_group.lowered[1] < 0.2


def test_log_money_is_audited_in_money():
    table = payroll(2)
    logs = np.log(table.pay)
    adjuster = FairAdjuster(kind="log_money").fit(logs, sensitive_features=table.sex)
    result = adjuster.evaluate(logs, np.log(table.paid), sensitive_features=table.sex)
    after = np.exp(adjuster.transform(logs, sensitive_features=table.sex))
    np.testing.assert_allclose(result.by_group.mean_before, table.groupby("sex").pay.mean())
    np.testing.assert_allclose(result.by_group.mean_after, after.groupby(table.sex).mean())
    np.testing.assert_allclose(result.by_group.mean_outcome, table.groupby("sex").paid.mean())


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("within", [False, True])
def test_any_rule_is_seen_by_segment(norm, within):
    table = payroll(5)
    rows = {"sensitive_features": table.sex, "control_features": table.job}
    adjuster = FairAdjuster(norm, tau=0).fit(
        table.pay, **rows if within else {"sensitive_features": table.sex}
    )
    table["after"] = adjuster.transform(table.pay, **rows)
    result = adjuster.evaluate(table.pay, **rows)
    for job, own in table.groupby("job"):
        found, means = result.by_segment.loc[job], own.groupby("sex")[["pay", "after"]].mean()
        assert found.rows == len(own)
        for side, column in (("before", "pay"), ("after", "after")):
            assert found[f"gap_{side}"] == pytest.approx(
                wasserstein_gap(own[column], sensitive_features=own.sex, norm=norm), abs=1e-6
            )
            assert found[f"difference_{side}"] == pytest.approx(
                means[column]["F"] - means[column]["M"], abs=1e-6
            )
        if norm == 1:
            exact = ot.wasserstein_1d(*(part.to_numpy() for _, part in own.groupby("sex").pay))
            assert found.gap_before == pytest.approx(exact, rel=0.05)
    overall = wasserstein_gap(table.after, sensitive_features=table.sex, norm=norm)
    assert result.overall_gap == pytest.approx(overall, abs=1e-6)
    assert result.gap == pytest.approx(result.by_segment.gap_after.max() if within else overall, abs=1e-6)
    # Overall parity pushes women ahead in care; parity within jobs leaves only the mix of jobs.
    figures = result.segment_figures
    if within:
        assert abs(figures.within_difference) < 0.03 * abs(figures.mix_difference)
    else:
        assert (
            result.by_segment.difference_after["care"] > 3 * result.by_segment.difference_before["care"] > 0
        )


def test_thin_segments_are_counted_and_left_alone():
    table = payroll(6)
    table.loc[[*table.index[table.sex == "F"][:4], *table.index[table.sex == "M"][:30]], "job"] = "board"
    rows = {"sensitive_features": table.sex, "control_features": table.job}
    adjuster = FairAdjuster(tau=0).fit(table.pay, **rows)
    board = adjuster.evaluate(table.pay, **rows).by_segment.loc["board"]
    assert (board.rows, board.rows_left_alone) == (34, 34) and np.isnan(board.gap_after)
    assert board.difference_after == board.difference_before


def test_evaluating_never_refits_and_other_tolerances_match_new_fits():
    old, new = payroll(7), payroll(8)
    adjuster = FairAdjuster(epsilon=9_000).fit(old.pay, sensitive_features=old.sex)
    result = adjuster.evaluate(new.pay, new.paid, sensitive_features=new.sex)
    assert result.epsilon == adjuster.epsilon_ == 9_000
    tight = (
        FairAdjuster(tau=0.3)
        .fit(old.pay, sensitive_features=old.sex)
        .transform(new.pay, sensitive_features=new.sex)
    )
    pd.testing.assert_series_equal(
        result.at(tau=0.3).adjuster.transform(new.pay, sensitive_features=new.sex), tight
    )
    assert result.at(tau=0.3).gap == pytest.approx(wasserstein_gap(tight, sensitive_features=new.sex))
    assert result.frontier().gap[30] == pytest.approx(result.at(tau=0.3).gap)
    assert result.sketch(0.3).total_change == pytest.approx(
        result.at(tau=0.3).total_change, abs=1e-3 * new.pay.sum()
    )


@pytest.mark.parametrize("norm", NORMS)
def test_one_exact_zero_that_the_fit_never_met_does_not_make_the_gap(norm):
    logits, _, groups = sample(8, (1_500, 1_500))
    chances = expit(logits - 0.4).round(2).clip(0.01, 0.99)
    adjuster, with_zero = (
        FairAdjuster(norm, link="logit").fit(chances, sensitive_features=groups),
        chances.copy(),
    )
    with_zero[chances.argmin()] = 0
    clean, found = (adjuster.evaluate(one, sensitive_features=groups) for one in (chances, with_zero))
    assert (found.gap_before, found.gap) == pytest.approx(
        (clean.gap_before, clean.gap), abs=0.2 * clean.gap_before
    )


@pytest.mark.parametrize("options", [{}, {"within": "job"}, {"kind": "log_money", "direction": "up"}])
def test_many_rows_are_audited_exactly_and_sketched_closely(options):
    random, n_rows = np.random.default_rng(0), 120_000
    sex, job = random.integers(2, size=n_rows), random.integers(2, size=n_rows)
    pay = (10 + 0.2 * sex + random.normal(size=n_rows) * (0.3 + 0.2 * sex)).round(3)
    table = pd.DataFrame({"pay": pay, "sex": sex, "job": job, "w": random.lognormal(size=n_rows)})
    table["paid"] = pay + random.normal(0, 0.2, n_rows)
    result = explore(table, "pay", "sex", "paid", weight="w", tau=0.25, **options).everyone
    segments = table.job if "within" in options else None
    table["after"] = result.adjuster.transform(table.pay, sensitive_features=sex, control_features=segments)
    money = np.exp if "kind" in options else np.asarray
    for code, own in table.groupby("sex"):
        found = result.by_group.loc[code]
        assert found.total_after == pytest.approx(money(own.after) @ own.w, rel=1e-10)
        assert found.rmse_after == pytest.approx(
            root_mean_squared_error(money(own.paid), money(own.after), sample_weight=own.w), rel=1e-10
        )
        levels = own.assign(after=own.after * own.w).groupby("pay").sum()
        in_lowest = np.diff((levels.w.cumsum() / own.w.sum()).clip(upper=0.2), prepend=0)
        assert result.by_rank.change[6 * code + 1] == pytest.approx(
            np.average(levels.after / levels.w - levels.index, weights=in_lowest), abs=1e-5
        )

    sketch = result.sketch(0.25)
    assert len(sketch.sample.thinned) < n_rows / 20
    exact = Evaluation.of(result.sweep, sketch.rule)
    pd.testing.assert_frame_equal(sketch.by_group, exact.by_group, rtol=1e-3, atol=3e-3)
    assert sketch.total_change == pytest.approx(exact.total_change, abs=1e-3 * exact.audit.total_raised)
    # With raises only, the middle person is about the first to move, and by next to nothing.
    slack = 1e-3 * exact.audit.largest_change
    assert sketch.median_change == pytest.approx(exact.median_change, rel=0.02, abs=slack)
    assert result.sketch(1).total_change == 0


def test_a_sketch_names_the_pairs_that_bind():
    random = np.random.default_rng(0)
    groups = np.repeat([0, 1, 2], 2_000)
    scores = random.normal(size=6_000) + np.array([0, 0.5, 1])[groups]
    result = FairAdjuster().fit(scores, sensitive_features=groups).evaluate(scores, sensitive_features=groups)
    for tau in (0, 0.33, 0.71, 0.99):
        assert result.sketch(tau).binding_pairs == result.at(tau).binding_pairs != []
    assert result.sketch(1).binding_pairs == []


def many_payslips(seed, n_rows=90_000):
    """Skewed pay with zeros, round figures and weights, and one tiny group."""
    random = np.random.default_rng(seed)
    group = random.choice(3, n_rows, p=[0.6, 0.398, 0.002])
    pay = np.exp(random.normal(10.3 + 0.1 * group, 1.1 - 0.3 * group)) * (random.random(n_rows) > 0.05)
    pay = np.where(random.random(n_rows) < 0.3 * (seed % 4), pay.round(-3), pay)
    columns = {"pay": pay, "group": group, "paid": pay * random.lognormal(0, 0.2, n_rows)}
    return pd.DataFrame(
        columns | {"job": random.integers(2, size=n_rows), "w": random.lognormal(size=n_rows)}
    )


@pytest.mark.parametrize(
    ("seed", "options"),
    list(
        enumerate(
            [
                {},
                {"norm": 1, "weight": "w"},
                {"norm": "inf"},
                {"weight": "w", "bounds": (5_000, 90_000)},
                {"within": "job", "weight": "w"},
                {"cost": "observed"},
                {"n_quantiles": 40},
                {"direction": "up"},
                {"max_relative_change": 0.2, "weight": "w"},
                {"kind": "money", "link": "log"},
            ]
        )
    ),
    ids=str,
)
def test_the_audit_of_many_rows_is_that_of_each_row(seed, options):
    table = many_payslips(seed)
    fit = explore(table, "pay", "group", "paid", **options)
    for tau in (max(fit.calibration.least_tau, 0.02), 0.97):
        for result in (fit.at(tau), fit.at(tau).everyone):
            rows, audit = result.sweep.rows, result.audit
            weights = np.ones(len(rows.scores)) if rows.weights is None else rows.weights
            after, measured = result.rule.apply(rows), result.calibration.measured(rows)
            moves, gap = result.rule.adjust(measured) - measured.scores, result.calibration.baseline_gap
            is_real = np.abs(moves) > NEGLIGIBLE * min(gap, np.abs(moves).max()) + 1e-9 * gap
            changes = (after - rows.scores) * is_real
            figures = {"mean_after": after, "raised": changes > 0, "lowered": changes < 0}
            figures["squares"] = (after - rows.outcomes) ** 2
            found = result.by_group.assign(squares=result.by_group.rmse_after**2)
            people = np.bincount(rows.groups.codes, weights)
            for name, values in figures.items():
                means = np.bincount(rows.groups.codes, values * weights) / people
                np.testing.assert_allclose(found[name], means, rtol=1e-9, err_msg=name)
            assert (audit.total_raised, audit.total_lowered) == pytest.approx(
                (changes.clip(min=0) @ weights, -changes.clip(max=0) @ weights), rel=1e-9, abs=1e-3
            )
            assert (audit.largest_raise, audit.largest_cut) == pytest.approx(
                (changes.max(initial=0), -changes.min(initial=0)), rel=1e-9
            )


@pytest.mark.parametrize("weight", [None, "w"])
def test_everyone_in_two_halves_is_everyone_sorted_at_once(weight):
    table = many_payslips(1, 6_000)
    table["part"] = np.where(table.paid * table.w > 20_000, "test", "calibration")
    halved = explore(table, "pay", "group", "paid", weight=weight, split="part", tau=0.3).everyone
    whole = Evaluation.of(replace(halved.sweep, halves=()), halved.rule)
    assert len(halved.sample.unmerged.cells) > len(whole.sample.unmerged.cells)
    for name in ("by_group", "by_rank", "by_pair"):
        pd.testing.assert_frame_equal(getattr(halved, name), getattr(whole, name), rtol=1e-9)
    assert halved.median_change == whole.median_change


@pytest.mark.parametrize("n_rows", [3_000, 60_000])
@pytest.mark.parametrize("options", [{"norm": "inf"}, {"within": "job"}, {"ties": "split"}], ids=str)
def test_sketches_worked_out_together_are_as_each_alone(n_rows, options):
    fit = explore(many_payslips(2, n_rows), "pay", "group", "paid", weight="w", **options)
    for sketch in fit.anchors:
        alone = Evaluation.of(fit.sweep, sketch.rule)
        for name in ("by_group", "by_pair"):
            pd.testing.assert_frame_equal(getattr(sketch, name), getattr(alone, name), rtol=1e-7)
        assert sketch.metrics == pytest.approx(alone.metrics)
        assert sketch.audit.largest_cut == pytest.approx(alone.audit.largest_cut)
        np.testing.assert_allclose(sketch.curves, alone.curves, rtol=1e-9)
    assert fit.sketch(1).metrics["rms_change"] == fit.sketch(1).everyone.total_change == 0
