"""Options, and the columns that callers pass."""

import subprocess
import sys
from dataclasses import fields

import numpy as np
import pandas as pd
import polars as pl
import pytest

from fairviz import FairAdjuster, wasserstein_gap
from fairviz.inputs.checks import check_groups
from fairviz.rules.base import mostly_outside
from fairviz.rules.declared import DECLARED
from fairviz.rules.options import Options
from fairviz.rules.support import refusal


@pytest.fixture
def staff():
    random = np.random.default_rng(0)
    flags = pd.DataFrame(
        random.integers(2, size=(600, 4)), columns=["veteran", "disabled", "remote", "senior"]
    )
    return flags.assign(pay=flags @ [10, 30, 5, 50] + random.normal(100, 5, 600))


def test_the_declaration_is_whole_and_needs_no_numpy():
    assert {field.name for field in fields(Options)} == set(DECLARED) and Options.checked() == Options()
    code = "import sys, fairviz.rules.declared; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("given", "loss"),
    [
        ({"kind": "money", "link": "log"}, "poisson"),
        ({"kind": "log_money"}, "poisson"),
        ({"kind": "log_money", "loss": "squared"}, "squared"),
        ({"kind": "log_money", "cost": "observed"}, "squared"),
        ({"kind": "money"}, "squared"),
        ({"link": "log"}, "poisson"),
        ({"link": "log", "loss": "squared"}, "squared"),
    ],
)
def test_money_in_percent_takes_the_loss_that_keeps_the_total(given, loss):
    assert Options.checked(**given).loss == loss


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"direction": "raise"}, "direction must be one of 'both', 'up', 'down'"),
        ({"max_change": -1}, "max_change must be a finite number"),
        ({"max_relative_change": 5}, "0.05 for 5%"),
        ({"kind": "cash"}, "kind must be one of"),
        ({"kind": "money", "link": "logit"}, "does not fit scores of kind 'money'"),
        ({"loss": "poisson", "link": "logit"}, "link cannot be 'logit'"),
    ],
)
def test_bad_options_are_refused(staff, given, message):
    with pytest.raises(ValueError, match=message):
        FairAdjuster(**given).fit(staff.pay, sensitive_features=staff.veteran)


@pytest.mark.parametrize(
    "given", [{"direction": "up"}, {"max_change": 0}, {"ties": "split"}, {"bounds": (0, 1)}]
)
def test_a_page_can_ask_what_a_blind_rule_cannot_do(given):
    options = Options.checked(**given)
    assert refusal(options, "within") is None and next(iter(given)) in refusal(options, "blind")
    assert refusal(Options(), "blind") is None and "segments" in refusal(Options(), "blind", True)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.from_pandas])
def test_columns_are_matched_by_name(staff, frame):
    table, groups, segments = frame(staff), ["veteran", "disabled"], ["remote", "senior"]
    adjuster = FairAdjuster(tau=0).fit(
        table["pay"], sensitive_features=table[groups], control_features=table[segments]
    )
    by_position, swapped = (
        adjuster.transform(table["pay"], sensitive_features=g, control_features=s)
        for g, s in [
            (staff[groups].to_numpy(), staff[segments].to_numpy()),
            (table[groups[::-1]], table[segments[::-1]]),
        ]
    )
    np.testing.assert_array_equal(swapped, by_position)
    with pytest.raises(ValueError, match="are swapped"):
        adjuster.transform(table["pay"], sensitive_features=table[segments], control_features=table[groups])


def test_a_missing_polars_value_is_refused():
    with pytest.raises(ValueError, match="missing label in 1 row"):
        wasserstein_gap(pl.Series([1, 2, 3]), sensitive_features=pl.Series(["a", None, "b"]))


def test_the_same_index_in_another_order_is_refused(staff):
    with pytest.raises(ValueError, match=r"different orders.*sensitive_features\.reindex\(scores\.index\)"):
        wasserstein_gap(staff.pay.sort_values(), sensitive_features=staff.senior)
    relabelled = staff.senior.set_axis(staff.index + 1_000)
    assert wasserstein_gap(staff.pay, sensitive_features=relabelled) == pytest.approx(50, rel=0.1)


def test_scores_outside_the_calibration_range_are_counted(staff):
    calibration = FairAdjuster(link="log").fit(staff.pay, sensitive_features=staff.veteran).rule_.calibration
    assert calibration.count_outside(np.r_[staff.pay, 30, 60, 1e4]) == 3
    assert mostly_outside(11, 20) and not mostly_outside(10, 20) and not mostly_outside(3, 3)


@pytest.mark.parametrize("labels", [(0, 1), (3, 255), (0, 256), (-1, 2), (7, 2**40)])
def test_whole_number_labels_keep_their_rows(labels):
    column = np.array(labels)[[1, 0, 0, 1, 1]]
    groups = check_groups(column)
    assert groups.labels == labels
    assert np.array(groups.labels)[groups.codes].tolist() == column.tolist()
