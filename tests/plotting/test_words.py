from dataclasses import replace

import numpy as np
import pytest

import fairviz
from fairviz import explore
from fairviz.evaluation.phrases import covered_ranks
from fairviz.plotting.advice import budget_advice, error_advice, gap_advice
from fairviz.plotting.audit_table import audit_table
from fairviz.plotting.cards import change_card, headline, losers_card, total_card
from fairviz.plotting.display_tables import pair_table, segment_table
from fairviz.plotting.evidence_scene import interval_cards
from fairviz.plotting.formats import percent
from fairviz.plotting.sentences import cost_sentence, method_words, trade_sentence, verdict_sentence
from fairviz.plotting.units import units_of
from tests.library.samples import incomes
from tests.plotting.samples import fitted, payroll, sample


def test_the_headline_and_the_audit_describe_the_rows_that_are_exported():
    dataset = payroll(kind="log_money")
    evaluation = fitted(dataset).at(0.2)
    rows = evaluation.everyone.sweep.rows
    before, after = np.exp(rows.scores), np.exp(evaluation.rule.apply(rows))
    men, women = (rows.groups.codes == code for code in (0, 1))
    cents, _, total, _, losers = headline(evaluation)
    assert len(before) == len(dataset.scores) and "all 4,000 rows" in total.meaning
    assert cents.value == f"{100 * after[women].mean() / after[men].mean():.1f}¢"
    assert losers.value == f"{(after < before - 0.01).mean():.0%}"
    assert f"${(before - after).max():,.0f}" in losers.meaning
    assert f"size of a change is ${np.median(np.abs(after - before)):,.0f}"[:-1] in cost_sentence(evaluation)
    table = audit_table(evaluation).frame().set_index("Group")
    assert table.Average["Women"] == f"${before[women].mean():,.0f} → ${after[women].mean():,.0f}"


def test_who_loses_follows_whether_higher_is_better():
    dataset = payroll()
    premiums = replace(dataset, about=replace(dataset.about, higher_is_better=False))
    assert losers_card(fitted(dataset, direction="up")).value == "Nobody"
    assert "Women. Largest rise" in losers_card(fitted(premiums, direction="up")).meaning


def test_a_yes_or_no_audit_gives_rates():
    evaluation = sample("yes or no")
    assert {"Selected", "Selection ratio", "True positive rate", "False positive rate"} <= set(
        audit_table(evaluation).columns
    )
    assert "Meets four-fifths" in headline(evaluation.at(0))[0].meaning


def test_the_verdict_agrees_with_the_recommendation():
    evaluation = sample("logs")
    limit = 0.9 * evaluation.gap_before
    tau = gap_advice(evaluation, limit, 0.95).tau
    assert "? Yes" in verdict_sentence(evaluation.at(tau), limit)
    assert "? Too close" in verdict_sentence(evaluation.at(tau + 0.03), limit)
    assert "? No" in verdict_sentence(evaluation.at(1), limit / 100)
    assert "no telling" in verdict_sentence(sample("in sample"), 1e9)


def test_every_claim_names_its_ranks():
    evaluation = sample("percent")
    claims = [
        verdict_sentence(evaluation),
        *(card.meaning for card in interval_cards(evaluation)[:2]),
        gap_advice(evaluation, 0.25, 0.95).text,
        error_advice(evaluation, 0.5, 0.95).text,
    ]
    assert covered_ranks(evaluation).startswith(f"percentiles {100 * evaluation.ranks[0]:g} to")
    assert all(covered_ranks(evaluation) in claim and "these rows show" in claim for claim in claims)


@pytest.mark.parametrize("kind", ["money", "logs"])
def test_the_limit_that_a_refusal_offers_is_then_granted(kind):
    refusal = gap_advice(sample(kind), 1e-4, 0.95)
    assert refusal.tau is None and "smallest limit that can be promised" in refusal.text
    assert gap_advice(sample(kind), refusal.best_limit, 0.95).tau is not None


def test_advice_owns_up_to_a_gap_outside_its_ranks():
    rows = payroll(600)
    is_top_man = (rows.groups.codes == 0) & (rows.scores > np.quantile(rows.scores, 0.98))
    evaluation = fitted(payroll(600, scores=rows.scores * np.where(is_top_man, 100, 1)))
    advice = gap_advice(evaluation, 100_000, 0.95)
    assert evaluation.at(advice.tau).gap > 100_000 and "above the limit" in advice.text
    assert "above the limit" not in gap_advice(evaluation, 1e9, 0.95).text


def test_a_budget_is_kept():
    evaluation = fitted(payroll(), direction="up")
    advice = budget_advice(evaluation, 0.02, 0.95)
    assert advice.text.startswith("A budget of 2% buys τ = ")
    assert 0.015 < evaluation.at(advice.tau).everyone.relative_total_change <= 0.02
    assert "raises only" in method_words(evaluation)


def test_rows_that_chose_the_tolerance_are_never_called_held_out():
    evaluation = sample("money").as_chosen()
    words = [
        headline(evaluation),
        trade_sentence(evaluation),
        audit_table(evaluation),
        list(pair_table(evaluation)),
    ]
    assert "held-out" not in str(words).lower()


def test_the_segment_table_has_a_row_for_each():
    assert segment_table(sample("within segments")).Rows.sum() == 4_000


def test_nearly_everyone_is_not_everyone():
    assert list(map(percent, (0.996, 0.99999, 1.0))) == ["99.6%", "99.9%", "100%"]


def test_a_pass_over_few_ranks_owns_up_to_the_gap_outside_them():
    random = np.random.default_rng(1)
    group = np.repeat(["a", "b", "few"], [3_000, 3_000, 70])
    pay = random.normal(100, 1, len(group)) + 500 * ((group == "a") & (random.random(len(group)) < 0.03))
    evaluation = fairviz.explore({"pay": pay, "group": group}, "pay", "group", tau=1)
    assert evaluation.gap_interval[1] < 50 < evaluation.gap
    assert "? Only in the middle" in verdict_sentence(evaluation, 50)
    for limit in (None, 50):
        assert f"Over all ranks they show {evaluation.gap:.1f}." in verdict_sentence(evaluation, limit)


@pytest.mark.parametrize(("direction", "sign"), [("both", "±"), ("up", "+"), ("down", "−")])
def test_the_median_change_says_which_way_people_move(direction, sign):
    groups = np.repeat(["few", "many"], [100, 900])
    pay = np.random.default_rng(0).normal(50_000, 5_000, 1_000)
    pay[groups == "few"] += -9_000 if direction == "down" else 9_000
    evaluation = explore({"pay": pay, "g": groups}, "pay", "g", unit="$", direction=direction)
    moves = evaluation.adjuster.transform(pay, sensitive_features=groups) - pay
    assert change_card(evaluation).value == f"{sign}${np.sort(np.abs(moves))[499]:,.0f}"


def test_the_cost_in_total_counts_moves_too_small_to_count_as_a_raise():
    pay, groups = incomes(0, (5_000, 500, 200))
    pay = pay.round(-2)
    evaluation = explore({"pay": pay, "g": groups}, "pay", "g", unit="$")
    net = (evaluation.adjuster.transform(pay, sensitive_features=groups) - pay).sum()
    assert total_card(evaluation).value == units_of(evaluation).total(net, signed=True)


def deciles(**options):
    random, groups = np.random.default_rng(0), np.repeat(["large", "middling", "small"], [6_000, 4_000, 400])
    risk = random.normal(np.repeat([5.5, 4.5, 2.5], [6_000, 4_000, 400]), 2.5).round().clip(1, 10)
    table = {"risk": risk, "g": groups, "y": random.random(len(risk)) < risk / 12}
    return explore(table, "risk", "g", "y", higher_is_better=False, **options)


def test_who_loses_names_the_group_that_loses_most_often():
    evaluation = deciles(tau=0.4)
    raised = evaluation.everyone.by_group.raised
    assert (raised * evaluation.everyone.by_group.rows).idxmax() != raised.idxmax() == "small"
    assert "of small." in losers_card(evaluation).meaning


def test_a_slight_move_takes_no_tie_across_the_default_threshold():
    table = deciles(tau=0.98).everyone.by_group
    assert table.lowered.max() > 0.5
    assert table.selection_rate_after.tolist() == pytest.approx(table.selection_rate_before.tolist())


def test_advice_says_when_its_rule_gives_everyone_one_score():
    advice = budget_advice(deciles(), 0.02, 0.95)
    assert advice.tau == 0 and "That rule squeezes everyone's results together" in advice.text
