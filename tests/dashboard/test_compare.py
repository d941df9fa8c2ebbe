from tests import awkward
from tests.dashboard.steps import (
    click,
    enter,
    labelled,
    scene,
    sent,
    texts,
    upload_table,
    visit,
    words,
    works,
)


def pin_labels(app):
    return [part.value.replace("\\", "").strip("*") for part in app.markdown if part.value.startswith("**")]


def test_four_pins_at_most_and_only_like_scales_share_a_chart(simulated):
    app = visit(simulated, "compare")
    for norm, tau in [(1.0, 0.2), (1.0, 0.2), (1.0, 0.4), (2.0, 0.4), (2.0, 0.6)]:
        app.session_state.tau = tau
        click(app.radio(key="norm").set_value(norm).run(), "Pin")
    assert pin_labels(works(app)) == [
        "W1 · τ = 0.20",
        "W1 · τ = 0.40",
        "W2 · τ = 0.40",
        "W2 · τ = 0.60",
    ]
    assert labelled(app.run().button, "Pin").disabled
    assert sent(app, 1)["scene"]["html"].count("data-key=") == 2


def test_pins_are_labelled_by_what_differs_and_travel_in_the_link(simulated, open_app):
    app = click(visit(simulated, "compare"), "Pin")
    click(enter(app, "slider", "Tail bump", 1.5), "Pin")
    first, second = pin_labels(app)
    assert first != second == "Tail bump: 1.5 · τ = 0.50"
    assert pin_labels(visit(open_app(**app.query_params), "compare")) == [first, second]


def test_a_mangled_pin_is_passed_over_or_put_in_range(open_app):
    pins = ["data=own", "data=census&year=2020", "data=tail_shift&tail_shift_rows=99999999999&tau=7"]
    assert pin_labels(visit(open_app(data="tail_shift", pin=pins), "compare")) == ["τ = 0.50"]


def test_the_users_own_models_share_one_frontier_chart(app):
    table = awkward.plain().assign(
        rival=lambda rows: rows.score.sample(frac=1, random_state=0).to_numpy() + rows.score
    )
    enter(upload_table(app, table), "multiselect", "Other models", ["rival"])
    visit(app, "compare")
    assert {"score", "rival"} <= {trace["name"] for trace in scene(app)["figures"][0]["data"]}
    assert "“score” is the most accurate" in texts(app)["sentence"]
    assert "rival" not in str(app.query_params)


def test_the_leading_model_can_be_taken_up(open_app):
    app = visit(
        open_app(data="acs2012", compare="models", models=["linear", "linear_without_group"]), "compare"
    )
    assert "Linear model" in texts(app)["sentence"]
    works(click(app, "Go on with"))
    assert app.selectbox(key="model").value.startswith("linear") and "choosing rows" in scene(app)["html"]


def test_one_model_is_no_comparison(open_app):
    app = open_app(data="acs2012", model="linear", compare="models", models="linear")
    assert "at least two" in words(visit(app, "compare"))
