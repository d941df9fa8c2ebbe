import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from benchmarks.alarms import Watch, summary
from benchmarks.populations import Population
from fairviz import FairAdjuster
from fairviz.cli.summaries import check_lines
from fairviz.evaluation.monitoring import check
from fairviz.inputs.checks import check_rows
from fairviz.inputs.groups import Groups, Rows
from fairviz.rules.json_format import load_rule
from tests.library.samples import NORMS, sample

NAMES = np.array(["north", "south", "east", "west"])


def rule_of(norm=2, sizes=(3000, 3000, 3000)):
    scores, _, groups = sample(0, sizes)
    return FairAdjuster(norm, tau=0.3).fit(scores, sensitive_features=NAMES[groups]).rule_


def batch(sizes=(3000, 3000, 3000), east_shift=0.0):
    scores, outcomes, groups = sample(1, sizes)
    return check_rows(scores + east_shift * (groups == 2), outcomes, NAMES[groups], None)


@pytest.mark.parametrize("norm", NORMS)
def test_a_drift_is_a_breach_and_its_group_is_named(norm):
    rule = rule_of(norm)
    steady, found = check(rule, batch()), check(rule, batch(east_shift=1))
    assert (steady.verdict != "breached", steady.drifted) == (True, ())
    assert found.verdict == "breached"
    assert found.gap_interval[0] > found.limit + found.allowance > found.limit == rule.epsilon
    assert [(drift.group, drift.rows) for drift in found.drifted] == [("east", 3000)]
    assert found.drifted[0].shift == pytest.approx(1, abs=0.1)


def test_max_gap_is_held_with_no_allowance():
    rule, rows = rule_of(), batch()
    verdicts = [check(rule, rows, max_gap=share * check(rule, rows).central_gap) for share in (0.5, 1, 1.5)]
    assert [found.verdict for found in verdicts] == ["breached", "cannot tell", "within"]
    assert {found.allowance for found in verdicts} == {0}
    assert verdicts[0].gap_interval == verdicts[0].evaluation.gap_interval


def test_a_small_fit_is_not_blamed_on_a_large_steady_batch():
    found = summary(Watch("normal", 1, 100, 5000), 30)
    assert found["steady: breached"] <= 5
    assert found["drift: breached"] >= 50


def test_unseen_groups_and_scores_out_of_range_are_counted():
    rule, rows = rule_of(), batch((3000, 3000, 3000, 70))
    known = np.array(rows.groups.names)[rows.groups.codes] != "west"
    rows.scores[np.flatnonzero(known)[:5]] = [-99, -99, 99, 99, 99]
    found, (low, high) = check(rule, rows), rule.calibration.score_range
    assert (found.rows, found.unseen_rows, found.unseen) == (9070, 70, ("west",))
    assert found.rows_below == (rows.scores[known] < low).sum() >= 2
    assert found.rows_above == (rows.scores[known] > high).sum() >= 3
    assert found.gap == check(rule, rows.take(known)).gap
    assert "70 rows" in found.notes[0]


def test_a_thin_group_hides_no_breach_and_allows_no_pass():
    rule = rule_of()
    assert check(rule, batch((3000, 5, 3000), east_shift=1)).verdict == "breached"
    found = check(rule, batch((3000, 5, 3000)), max_gap=50)
    assert found.verdict == "cannot tell"
    assert "south has 5" in found.reason


@pytest.mark.parametrize("sizes", [(3000,), (0, 0, 0, 50), (4, 4, 4)])
def test_a_batch_with_nothing_to_compare_cannot_tell(sizes):
    found = check(rule_of(), batch(sizes))
    assert (found.verdict, found.gap_interval) == ("cannot tell", None)
    assert json.loads(json.dumps(found.as_json(), allow_nan=False))["reason"] == found.reason != ""


def test_a_batch_in_the_wrong_units_does_not_pass():
    rows = batch()
    found = check(rule_of(), replace(rows, scores=rows.scores / 100 + 50), max_gap=50)
    assert found.verdict == "cannot tell"
    assert "units" in found.reason


def test_accuracy_is_for_the_rows_with_an_outcome():
    rule, rows = rule_of(), batch()
    outcomes = np.where(np.arange(9000) < 1000, rows.outcomes, np.nan)
    found = check(rule, replace(rows, outcomes=outcomes))
    written = json.loads(json.dumps(found.as_json(), allow_nan=False))
    errors = rule.apply(rule.calibration.matched(rows)) - outcomes
    assert written["metrics"]["mse"] == pytest.approx(np.nanmean(errors**2))
    assert written["gap"] == check(rule, rows).gap


@pytest.mark.parametrize("design", ["segments", "blind"])
def test_other_kinds_of_rule_are_checked(design):
    population, random = Population("normal", 2, design), np.random.default_rng(0)
    rule, rows = population.fit(1, 3000, random).rule(0.5), population.draw(3000, random)
    assert check(rule, rows).verdict != "breached"
    found = check(rule, replace(rows, scores=rows.scores + 0.8 * rows.groups.codes))
    assert found.verdict == "breached"
    assert {drift.group for drift in found.drifted} == {"1"}


def test_a_version_1_rule_is_checked_as_if_fitted_on_as_many_rows_as_it_has_knots():
    rule = load_rule(Path(__file__).parents[1] / "fixtures" / "rule-version-1.json")
    source, random = rule.calibration, np.random.default_rng(0)
    curves = [source.fit_curve(-1, code) for code in range(len(source.group_index.labels))]
    groups = Groups(np.repeat(np.arange(len(curves)), 4000), source.group_index.labels)
    scores = source.link.back(np.concatenate([random.choice(curve, 4000) for curve in curves]))
    found = check(rule, Rows(scores, groups))
    assert (found.verdict != "breached", found.drifted) == (True, ())
    assert found.ranks[0] * len(curves[0]) >= min(3, 0.2 * len(curves[0]))


def test_a_gap_that_hides_in_the_tails_does_not_pass():
    rule, rows = rule_of(), batch((3000, 25, 3000))
    east = np.array(rows.groups.names)[rows.groups.codes] == "east"
    found = check(rule, replace(rows, scores=rows.scores + 30 * (east & (rows.scores > 4))), max_gap=2)
    assert found.gap_interval[1] < 2 < found.gap
    assert found.verdict == "cannot tell"
    assert "over all these rows it is above" in found.reason
    assert {type(end) for end in found.gap_interval} == {float}


def test_rows_of_no_weight_are_reported():
    rule, rows = rule_of(), batch()
    weighted = np.arange(9000) >= 89
    found = check(rule, replace(rows, weights=weighted * 1.0))
    assert "Not measured: 89 rows with a weight of zero." in found.notes
    assert "Rows: 8,911 measured" in "\n".join(check_lines(found))
    assert found.gap == pytest.approx(check(rule, rows.take(weighted)).gap)
