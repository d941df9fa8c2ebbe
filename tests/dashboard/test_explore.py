from collections import Counter

import numpy as np
import pytest

from fairviz.dashboard.navigation import PAGES
from fairviz.datasets.bundled import BUNDLED
from fairviz.datasets.synthetic import PROCESSES
from tests.dashboard.steps import labelled, scene, sent, visit, works


@pytest.mark.parametrize("page", PAGES)
def test_every_page_opens(app, page):
    assert visit(app, page).title


def test_the_slider_refits_nothing_and_the_norm_only_the_path(app, stage_calls):
    before = sent(works(app.run()))
    stage_calls.clear()
    app.session_state.tau = 0.21
    after = sent(app.run())
    assert not stage_calls
    assert after["scene"] == before["scene"] and after["settled"]["texts"] != before["settled"]["texts"]
    works(app.radio(key="norm").set_value(1.0).run())
    assert stage_calls == Counter(fit_and_evaluate=1)


@pytest.mark.parametrize("data", [*PROCESSES, *BUNDLED])
def test_the_calibration_gap_is_the_tolerance_on_every_data_set(app, data):
    app.run().selectbox(key="data").set_value(data).run()
    for norm in (1.0, 2.0, np.inf):
        pairs = works(app.radio(key="norm").set_value(norm).run()).dataframe[0].value
        assert pairs["Calibration gap"].max() == pytest.approx(scene(app)["baseline"] / 2, rel=0.02)


def test_only_options_that_fit_are_offered(app):
    assert "Loss" not in [box.label for box in app.run().selectbox]
    app.selectbox(key="data").set_value("classification").run().radio(key="probability_scale").set_value(
        "logit"
    ).run()
    assert "Cost" not in [box.label for box in app.selectbox]
    app.selectbox(key="loss").set_value("logistic").run().selectbox(key="cost").set_value("observed").run()
    traces = {trace["name"]: trace for trace in scene(works(app))["figures"][2]["data"]}
    assert traces["Unadjusted"]["y"][0] != traces["Frontier"]["y"][-1]


def test_the_threshold_moves_the_selection_rates(app):
    app.run().selectbox(key="data").set_value("classification").run()
    low, high = (
        app.slider(key="threshold").set_value(at).run().dataframe[1].value["Selected after (%)"]
        for at in (0.3, 0.8)
    )
    assert (low > high + 10).all()


def test_reversed_bounds_get_a_message(app):
    app.run().number_input(key="lower").set_value(2.0)
    assert "reversed" in app.number_input(key="upper").set_value(1.0).run().error[0].value


def test_bounds_do_not_follow_to_other_data(app):
    app.query_params.update(lower="0.5")
    assert app.run().number_input(key="lower").value == 0.5
    assert app.selectbox(key="data").set_value("classification").run().number_input(key="lower").value is None


@pytest.mark.parametrize("tau", ["nan", "-3", "1e999", "<b>", ""])
def test_a_mangled_link_gives_the_default_view(app, tau):
    app.query_params.update(
        tau=tau,
        norm="W7",
        data="![](x)",
        seed="-1",
        tail_shift_rows="1e99",
        lower="nan",
        upper="1e300",
        chosen="?",
    )
    assert sent(works(app.run()))["settled"]["tau"] == 0.5


def test_following_a_person_at_exact_parity(app):
    app.session_state.tau = 0.0
    texts = sent(works(app.run().selectbox(key="person").set_value("Group B").run()))["settled"]["texts"]
    assert "This person: Group B" in scene(app)["html"]
    assert texts[4] == texts[5]


def test_a_recommendation_moves_the_slider_and_spends_the_held_out_rows(app):
    button = visit(app, "evidence").button(key="use_gap")
    button.click().run()
    assert button.label.endswith(f"{app.session_state.tau:.2f}") and app.session_state.tau != 0.5
    html = scene(visit(app, "explore"))["html"]
    assert "choosing rows" in html and "Held-out" not in html


def test_four_pins_at_most_and_only_like_scales_share_a_chart(app):
    visit(app, "compare")
    for norm, tau in [(1.0, 0.2), (1.0, 0.4), (2.0, 0.4), (2.0, 0.6)]:
        app.session_state.tau = tau
        labelled(app.radio(key="norm").set_value(norm).run().button, "Pin").click().run()
    assert works(app).dataframe[0].value["Norm"].tolist() == ["W1", "W1", "W2", "W2"]
    assert labelled(app.button, "Pin").disabled
    assert sent(app, 1)["scene"]["json"].count("data-key=") == 2
