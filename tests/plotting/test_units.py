from math import log

import numpy as np
import pytest

from fairviz.datasets.dataset import About
from fairviz.plotting.formats import tau_text
from fairviz.plotting.units import units_for
from fairviz.rules.kinds import SCALES


def units(kind, link="identity", unit="$", name="pay"):
    return units_for(About("", "", score_name=name, kind=kind, unit=unit), link)


@pytest.mark.parametrize(
    ("kind", "link", "unit", "held", "score", "gap"),
    [
        ("log_money", "identity", "$", log(52_000), "$52,000", "25.0%"),
        ("money", "log", "€", log(18.5), "€18.50", "25.0%"),
        ("money", "identity", "CHF", -1234.4, "−1,234 CHF", "0.223 CHF"),
        ("value", "identity", "", 2.5, "2.50", "0.223"),
        ("probability", "identity", "$", 0.4, "40.0%", "22.3 points"),
        ("probability", "logit", "", 0.0, "50.0%", "25.0% in odds"),
        ("log_mean", "identity", "claims", log(3), "3.00 claims", "25.0%"),
    ],
)
def test_scores_and_gaps_are_spelt_in_the_readers_units(kind, link, unit, held, score, gap):
    found = units(kind, link, unit)
    assert (found.score(held), found.gap(log(1.25))) == (score, gap)


@pytest.mark.parametrize(("kind", "link"), [(kind, link) for kind in SCALES for link in SCALES[kind]])
def test_what_a_reader_types_comes_back_as_typed(kind, link):
    typed, found = np.array([0.5, 12.0, 99.0]), units(kind, link)
    for quantity in (found.score, found.gap, found.amount, found.change):
        np.testing.assert_allclose(quantity.shown(quantity.held(typed)), typed)
        assert quantity.shown(quantity.held(12.0)) == pytest.approx(12)


def test_signs_totals_and_gaps_in_the_data():
    money = units("money")
    assert money.total(-12_345_678, signed=True) == "−$12.3M"
    assert money.total(250_000, like=12e6, signed=True) == "+$0.2M"
    assert money.change(-0.2, like=5_000, signed=True) == "$0"
    assert money.change(0) == "$0"
    assert money.amount(np.nan) == "–"


def test_a_logarithm_is_not_named_where_money_is_shown():
    assert [units("log_money", name=name).name for name in ("log wage", "ln_pay", "logistics pay")] == [
        "wage",
        "pay",
        "logistics pay",
    ]


def test_a_small_tau_does_not_read_as_zero():
    assert list(map(tau_text, (0.004, 0.5, 0.07, 0.125))) == ["0.004", "0.50", "0.07", "0.125"]
