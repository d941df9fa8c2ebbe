from collections import Counter

import numpy as np
import pytest

from fairviz.dashboard.navigation import PAGES
from fairviz.datasets.bundled import BUNDLED
from fairviz.datasets.synthetic import PROCESSES
from tests.dashboard.steps import click, enter, labelled, scene, sent, tables, texts, visit, words, works


def labels(app):
    return [
        widget.label for kind in (app.selectbox, app.radio, app.number_input, app.toggle) for widget in kind
    ]


@pytest.mark.parametrize("page", PAGES)
def test_every_page_opens(app, page):
    assert visit(app, page).title


def test_the_first_screen_is_real_people_in_dollars(app):
    assert "California" in works(app.run()).title[0].value
    assert "Cents on the dollar" in scene(app)["html"] and not app.query_params


def test_the_slider_refits_nothing_and_the_norm_only_the_path(simulated, stage_calls):
    app = simulated
    before = sent(works(app.run()))
    stage_calls.clear()
    app.session_state.tau = 0.21
    after = sent(app.run())
    assert not stage_calls
    assert after["scene"] == before["scene"] and after["settled"]["texts"] != before["settled"]["texts"]
    works(app.radio(key="norm").set_value(1.0).run())
    assert stage_calls == Counter(fit_and_evaluate=1)


@pytest.mark.parametrize("data", [*PROCESSES, *BUNDLED])
def test_the_calibration_gap_is_the_tolerance_on_every_data_set(open_app, data):
    app = open_app(data=data).run()
    for norm in (1.0, 2.0, np.inf):
        pairs = tables(works(app.radio(key="norm").set_value(norm).run()))[0]
        amounts = scene(app)["track"]["amounts"]
        halfway = np.interp(0.5, np.linspace(0, 1, len(amounts)), amounts)
        assert pairs.filter(like="Calibration gap").max().item() == pytest.approx(halfway, rel=0.05)


def test_only_options_that_fit_are_offered(simulated):
    app = simulated
    assert "Loss" not in labels(app.run())
    app.selectbox(key="data").set_value("classification").run()
    assert "Cost" not in labels(app.radio(key="probability_scale").set_value("logit").run())
    app.selectbox(key="loss").set_value("logistic").run().selectbox(key="cost").set_value("observed").run()
    assert works(app).query_params["cost"] in ("observed", ["observed"])


def test_a_blind_rule_is_offered_nothing_that_it_refuses(open_app):
    app = open_app(data="acs2012", model="linear", segments="Education", direction="up", ties="split").run()
    refused = {"Hold the gap within each segment", "Who may move", "Ties", "Lower bound ($)"}
    assert refused <= set(labels(app))
    works(enter(app, "toggle", "The group may not be used", True))
    assert not refused & set(labels(app))
    assert "Pairs reordered" in scene(app)["html"] and "Using the group instead" in scene(app)["html"]


def test_the_threshold_moves_the_selection_rates(open_app):
    app = open_app(data="classification").run()
    low, high = (texts(app.slider(key="threshold").set_value(at).run())["cards.2"] for at in (0.3, 0.8))
    assert float(low.rstrip("%")) > float(high.rstrip("%")) + 10


def test_reversed_bounds_get_a_message_in_the_readers_units(open_app):
    app = open_app(data="cps1988", model="linear", lower="900", upper="300").run()
    assert "the lower, $900, must be below the upper, $300" in words(app)


def test_amounts_do_not_follow_to_other_data(open_app):
    app = open_app(lower="5000", max_change="100").run()
    assert app.number_input(key="lower").value == 5000
    app.selectbox(key="data").set_value("classification").run()
    assert app.number_input(key="lower").value is app.number_input(key="max_change").value is None


@pytest.mark.parametrize("tau", ["nan", "-3", "1e999", "<b>", ""])
def test_a_mangled_link_gives_the_default_view(open_app, tau):
    nonsense = {"norm": "W7", "data": "![](x)", "seed": "-1", "lower": "nan", "upper": "1e300", "chosen": "?"}
    app = open_app(tau=tau, max_relative_change="400", segments="0", rows="some", **nonsense)
    assert sent(works(app.run()))["settled"]["tau"] == 0.5


def test_a_followed_persons_score_is_in_dollars(open_app):
    app = open_app(data="cps1988", model="linear", tau="1", person="White", person_score="500")
    assert "$500" in texts(works(app.run()))["people.0"]


def test_a_probability_cannot_be_more_than_certain(open_app):
    app = open_app(data="classification", person="Group A", person_score="140", upper="140").run()
    for key in ("person_score", "upper"):
        box = app.number_input(key=key)
        assert (box.value, box.min, box.max) == (None, 0, 100)


def test_a_recommendation_moves_the_slider_and_spends_the_held_out_rows(simulated):
    app = visit(simulated, "evidence")
    button = labelled(app.button, "Move the slider")
    button.click().run()
    assert button.label.endswith(f"{app.session_state.tau:.2f}") and app.session_state.tau != 0.5
    html = scene(visit(app, "explore"))["html"]
    assert "choosing rows" in html and "Held-out" not in html


def test_a_refusal_offers_a_limit_that_is_then_met(simulated):
    app = enter(visit(simulated, "evidence"), "number_input", "Keep the gap under", 0.001)
    assert "No tolerance keeps" in words(app)
    assert "is the loosest tolerance" in words(works(click(app, "Accept")))


def test_the_gap_limit_outlasts_a_change_of_model_and_a_reload(open_app):
    app = enter(visit(open_app(data="acs2012"), "evidence"), "number_input", "Keep the gap under", 40.0)
    assert app.selectbox(key="model").set_value("linear").run().number_input(key="max_gap").value == 40
    again = visit(open_app(**app.query_params), "explore")
    assert "40%" in texts(again)["sentence"]
    assert visit(again, "evidence").number_input(key="max_gap").value == 40


def test_the_budget_is_answered_under_raises_only(open_app):
    assert "A budget of 2% buys" in words(visit(open_app(direction="up"), "evidence"))


def test_fitting_on_all_rows_is_said_on_every_page(open_app):
    app = open_app(data="tail_shift", rows="all")
    for page in ("explore", "evidence", "compare", "export", "present"):
        assert "No rows held out" in words(visit(app, page))
