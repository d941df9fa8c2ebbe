"""Limits on a person's change, for the calibration rows and for any new score."""

import re

import numpy as np
import pytest
from scipy.special import expit

from fairviz import FairAdjuster, wasserstein_gap
from tests.library.samples import NORMS, incomes, sample

pytestmark = pytest.mark.filterwarnings("ignore:.*outside the calibration range")

LOGS, _, GROUPS = sample(0, (150, 400, 25))
WIDE = np.r_[np.linspace(-15, 15, 601), 0]
# Calibration scores, new scores far beyond them, and the settings for each kind.
SCORES = {
    "signed": (LOGS, WIDE, {}),
    "counts": (np.exp(LOGS).round(), np.r_[0, np.exp(WIDE)], {"link": "log"}),
    "money": (np.exp(LOGS), np.r_[0, np.exp(WIDE)], {"link": "log", "kind": "money"}),
    "probability": (expit(LOGS), np.r_[0, 1, expit(WIDE)], {"link": "logit", "loss": "logistic"}),
    "logits": (LOGS, 4 * WIDE, {"link": "sigmoid"}),
    "logs of money": (LOGS, WIDE, {"kind": "log_money"}),
}


@pytest.mark.parametrize("kind", SCORES)
@pytest.mark.parametrize(
    "limits",
    [
        {"direction": "up"},
        {"direction": "down", "max_change": 0.2},
        {"max_relative_change": 0.1},
        {"max_change": 0.1, "max_relative_change": 0.3},
    ],
)
def test_no_new_score_breaks_a_limit(kind, limits):
    scores, new, settings = SCORES[kind]
    adjuster = FairAdjuster(tau=1, **limits, **settings).fit(scores, sensitive_features=GROUPS)
    least = adjuster.rule_.calibration.least_tau
    adjuster.set_params(tau=least + 0.1 * (1 - least)).fit(scores, sensitive_features=GROUPS)
    for group in range(3):
        before = np.sort(np.r_[new, scores])
        after = adjuster.transform(before, sensitive_features=np.full(len(before), group))
        rounding = 0
        if kind == "logs of money":
            before, after, rounding = np.exp(before), np.exp(after), 1e-14 * np.exp(before)
        room = np.fmin(
            limits.get("max_change", np.inf), limits.get("max_relative_change", np.nan) * abs(before)
        )
        assert (after <= before + (room if limits.get("direction") != "down" else 0) + rounding).all()
        assert (after >= before - (room if limits.get("direction") != "up" else 0) - rounding).all()
        assert (np.diff(after) >= -1e-12 * abs(after[1:])).all()
    link = adjuster.rule_.calibration.link
    adjusted = link.forward(adjuster.transform(scores, sensitive_features=GROUPS))
    assert wasserstein_gap(adjusted, sensitive_features=GROUPS) <= adjuster.epsilon_ * (1 + 1e-6)


@pytest.mark.parametrize("norm", NORMS)
def test_a_tolerance_out_of_reach_names_the_limit_and_one_that_can_be_met(norm):
    scores, groups = incomes(0, (300, 500))
    adjuster = FairAdjuster(norm, tau=0.1, direction="up", max_relative_change=0.2)
    with pytest.raises(
        ValueError, match=r"out of reach under max_relative_change=0\.2 and direction='up'"
    ) as error:
        adjuster.fit(scores, sensitive_features=groups)
    epsilon, tau = map(float, re.search(r"epsilon=(\S+), which is tau=(\S+)\.$", str(error.value)).groups())
    for tolerance in ({"tau": tau}, {"tau": None, "epsilon": epsilon}):
        adjusted = adjuster.set_params(**tolerance).fit_transform(scores, sensitive_features=groups)
        assert wasserstein_gap(adjusted, sensitive_features=groups, norm=norm) == pytest.approx(
            epsilon, rel=1e-4
        )
    with pytest.raises(ValueError, match="out of reach"):
        adjuster.set_params(epsilon=0.999 * epsilon).fit(scores, sensitive_features=groups)


def test_raises_only_lift_the_lower_group_to_the_higher():
    scores, groups = np.r_[0:10, 4:14], np.repeat([0, 1], 10)
    adjusted = FairAdjuster(epsilon=1, direction="up").fit_transform(scores, sensitive_features=groups)
    np.testing.assert_allclose(adjusted, np.r_[3:13, 4:14])


@pytest.mark.parametrize("link", ["identity", "sigmoid"])
def test_a_bound_wins_over_a_limit(link):
    bound = 1.5 if link == "identity" else expit(1.5)
    adjuster = FairAdjuster(direction="up", bounds=(None, bound), link=link)
    adjusted = adjuster.fit_transform(LOGS, sensitive_features=GROUPS)
    assert adjusted.max() == pytest.approx(1.5) and (adjusted >= LOGS)[LOGS < 1.5].all()


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("sizes", [(1_400, 1_600), (900, 1_000, 1_100)])
def test_chains_of_ties_leave_raises_only_in_reach(norm, sizes):
    scores, _, groups = sample(1, sizes, decimals=1)
    for tau in (0.3, 0.1, 0):
        adjuster = FairAdjuster(norm, tau, direction="up")
        adjusted = adjuster.fit_transform(scores, sensitive_features=groups)
        gap = wasserstein_gap(adjusted, sensitive_features=groups, norm=norm)
        assert gap <= max(tau + 1e-6, 0.02) * adjuster.baseline_gap_
        assert not tau or np.mean(adjusted - scores) < scores.std()
