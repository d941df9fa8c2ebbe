"""What a drag shows between solved tolerances."""

import json

import numpy as np
import pytest

from fairviz.plotting.cards import headline
from fairviz.plotting.explore_scene import Focus, explore_scene
from fairviz.rules.sketches import STEP_TAUS
from tests.plotting.samples import KINDS, fitted, payroll, sample


@pytest.mark.parametrize("kind", KINDS)
def test_figures_run_straight_between_the_solved_tolerances(kind):
    evaluation = sample(kind)
    solved, taus = evaluation.sweep.sketches.taus, [*STEP_TAUS.tolist(), 0.123]
    for figure in (lambda one: one.after.pairs[0], lambda one: one.everyone.audit.columns["mean_after"][1]):
        expected = np.interp(taus, solved, list(map(figure, evaluation.sketches)))
        assert [figure(evaluation.sketch(tau)) for tau in taus] == pytest.approx(expected)


def test_each_step_of_a_scene_has_its_own_words():
    evaluation = sample("money")
    texts = json.loads(explore_scene(evaluation, None, Focus()).payload.json)["texts"]
    assert texts["cards.1"] == [headline(evaluation.sketch(tau))[1].value for tau in STEP_TAUS.tolist()]
    assert len(set(texts["cards.1"])) > 90


def test_kept_cards_say_when_the_rows_chose_the_tolerance():
    evaluation = fitted(payroll())
    for one in (evaluation.at(0.3), evaluation.sketch(0.3)):
        assert headline(one)[1].label == "Held-out gap"
        assert headline(one.as_chosen())[1].label == "Gap on the choosing rows"
