import pytest

from tests.dashboard.steps import labelled, visit, works


def is_correct(app):
    return any("Correct" in text.value for text in works(app).markdown)


@pytest.mark.parametrize(
    ("number", "tau", "answers"),
    [
        (1, 0.4, {}),
        (2, 0.6, {"answer_2": "W∞"}),
        (3, 0.29, {}),
        (4, 0.27, {}),
        (5, 0.0, {"sample_rows": 200_000}),
        (6, 0.0, {"answer_6": "Low"}),
    ],
)
def test_each_challenge_starts_unsolved_and_can_be_solved(app, number, tau, answers):
    visit(app, "learn")
    for _ in range(number - 1):
        labelled(app.button, "Next lesson").click().run()
    assert not is_correct(app)
    for key, value in {f"lesson_{number}_tau": tau, **answers}.items():
        app.session_state[key] = value
    assert is_correct(app.run())


def test_a_study_runs_on_a_click_and_is_then_labelled_as_stored(app, tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRVIZ_DATA_DIR", str(tmp_path))
    visit(app, "studies").radio(key="study").set_value("three-groups")
    assert not app.toggle(key="quick").set_value(True).run().dataframe
    works(app.button(key="run_study").click().run())
    assert any("Freshly computed" in text.value for text in app.markdown)
    assert any("Published" in table.value.columns for table in app.dataframe)
    assert any("Stored result" in text.value for text in app.run().markdown)
