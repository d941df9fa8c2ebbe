import threading

import pytest

from fairviz.dashboard import study_runs
from tests.dashboard.steps import click, visit, words, works


@pytest.mark.parametrize(
    ("number", "solution"),
    [
        (1, {"lesson_1_tau": "0.4"}),
        (2, {"lesson_2_tau": "0.6", "answer_2": "W∞"}),
        (3, {"lesson_3_tau": "0.29"}),
        (4, {"lesson_4_tau": "0.27"}),
        (5, {"lesson_5_tau": "0", "sample_rows": "200000"}),
        (6, {"lesson_6_tau": "0", "answer_6": "Low"}),
        (7, {"lesson_7_tau": "0", "answer_7": "Office"}),
        (8, {"lesson_8_tau": "0.74"}),
    ],
)
def test_each_challenge_starts_unsolved_and_a_link_keeps_its_solution(open_app, number, solution):
    assert "Correct" not in words(visit(open_app(lesson=str(number)), "learn"))
    assert "Correct" in words(visit(open_app(lesson=str(number), **solution), "learn"))


def test_the_next_lesson(app):
    first = visit(app, "learn").title[0].value
    assert works(click(app, "Next lesson")).title[0].value != first


@pytest.fixture
def held_study(open_app, tmp_path, monkeypatch):
    """A visitor whose study has started, and will wait until the event is set."""
    real, go_on = study_runs.run_study, threading.Event()

    def held(*arguments, progress, **more):
        progress(0.25, "1 of 4 replications")
        assert go_on.wait(120)
        return real(*arguments, progress=progress, **more)

    monkeypatch.setenv("FAIRVIZ_DATA_DIR", str(tmp_path))
    monkeypatch.setattr(study_runs, "run_study", held)
    monkeypatch.setattr(study_runs, "_SHARED", runs := {})
    app = visit(open_app(study="three-groups", quick="True"), "studies")
    assert "has not been run" in words(app)
    works(click(app, "Run the study"))
    (run,) = runs.values()

    def finish():
        go_on.set()
        assert run.ended.wait(300)

    return app, finish


def test_a_study_carries_on_while_the_visitor_is_away(held_study):
    app, finish = held_study
    visit(app, "data")
    assert "1 of 4" in visit(app, "studies").get("progress")[0].proto.text
    visit(app, "data")
    finish()
    assert "Freshly computed" in words(visit(app, "studies"))
    assert any("Published" in table.value.columns for table in app.dataframe)
    study_runs._SHARED.clear()
    assert "Stored result" in words(app.run())


def test_a_study_can_be_stopped(held_study):
    app, finish = held_study
    click(app, "Stop the study")
    finish()
    assert "Stopped after" in words(app.run()) and not app.dataframe
