import io
import json

import duckdb
import numpy as np
import pandas as pd
import pytest
from pptx import Presentation

import fairviz
from fairviz.dashboard import downloads
from fairviz.errors import InputError
from fairviz.rules.json_format import read_rule, rule_digest
from tests import awkward
from tests.dashboard.steps import click, enter, upload_table, visit, words, works


def slide_words(content):
    shapes = [shape for slide in Presentation(io.BytesIO(content)).slides for shape in slide.shapes]
    cells = [cell for shape in shapes if shape.has_table for cell in shape.table.iter_cells()]
    return " ".join(part.text for part in [*(shape for shape in shapes if shape.has_text_frame), *cells])


def payroll(seed=0, lift=0):
    random = np.random.default_rng(seed)
    sex, grade = random.choice(["F", "M"], 3000), random.integers(1, 4, 3000)
    pay = 30_000 * grade * random.lognormal(0, 0.1, 3000) * np.where(sex == "M", 1.1 + lift, 1)
    return pd.DataFrame({"score": pay.round(), "sex": sex, "grade": grade})


def test_limits_within_segments_hold_on_the_exported_rows(open_app, download):
    app = upload_table(open_app(tau="0.6", rows="all"), payroll())
    enter(enter(app, "multiselect", "Group", ["sex"]), "multiselect", "Segment", ["grade"])
    enter(visit(app, "export"), "toggle", "Hold the gap", True)
    enter(enter(app, "radio", "Who may move", "up"), "number_input", "Largest relative change", 6.0)
    rows = pd.read_csv(io.BytesIO(download(app, "CSV")))
    assert (rows.adjusted_score / rows.score).between(1, 1.06 + 1e-9).all()

    def widest(column):
        return max(
            fairviz.wasserstein_gap(one[column], sensitive_features=one.sex)
            for _, one in rows.groupby("grade")
        )

    assert widest("adjusted_score") / widest("score") == pytest.approx(0.6, abs=0.02)


def test_the_report_describes_the_rule_that_is_downloaded(simulated, download):
    app = visit(simulated, "export")
    digest = rule_digest(read_rule(download(app, "Rule"), "rule.json"))
    assert digest[:8].encode() in download(app, "Report")


def test_the_pins_are_the_slides_options(open_app, download):
    app = click(visit(open_app(data="tail_shift", tau="0.2"), "compare"), "Pin")
    enter(app, "text_input", "Name", "The bold plan")
    app.session_state.tau = 0.8
    assert "The bold plan" in slide_words(download(visit(click(app.run(), "Pin"), "export"), "Slides"))


def test_a_comparison_has_slides_too(open_app, download):
    app = visit(
        open_app(data="acs2012", compare="models", models=["linear", "linear_without_group"]), "compare"
    )
    assert "without the group" in slide_words(download(app, "Slides"))


def test_an_exports_own_error_is_shown(simulated, monkeypatch):
    def refuse(*_):
        raise InputError("The disk is full.")

    monkeypatch.setattr(downloads, "adjusted_table", refuse)
    assert "The disk is full." in words(click(visit(simulated, "export"), "Excel"))


def test_an_export_says_which_cells_it_guards(app, download):
    download(visit(upload_table(app, awkward.plain().assign(phone="+44 20 7946 0000")), "export"), "CSV")
    assert "formula" in words(app)


def test_the_query_keeps_its_tables_name_and_reproduces_the_table(open_app, download):
    app = enter(visit(open_app(data="tail_shift"), "export"), "text_input", "Table", "payroll")
    query = download(visit(open_app(**app.query_params), "export"), "Query").decode()
    payroll = pd.read_csv(io.BytesIO(download(app, "CSV")))
    connection = duckdb.connect()
    connection.register("payroll", payroll.rename(columns={"adjusted_score": "expected"}))
    found = connection.sql(query).df()
    np.testing.assert_allclose(found.adjusted_score, found.expected)


@pytest.mark.parametrize(("lift", "verdict"), [(0, "Within"), (0.3, "Breached")])
def test_a_saved_rule_is_checked_on_a_later_batch(app, download, lift, verdict):
    enter(upload_table(app, payroll().drop(columns="grade")), "multiselect", "Group", ["sex"])
    rule = download(visit(app, "export"), "Rule")
    upload_table(app, payroll(1, lift), "later.csv")
    app.file_uploader[1].set_value(("rule.json", rule, "application/json")).run()
    assert f"{verdict}." in words(enter(app, "number_input", "Limit on the gap", 12_000.0))


def test_a_file_that_is_no_rule_leaves_the_page_working(app):
    works(upload_table(app, awkward.plain()))
    app.file_uploader[1].set_value(("other.json", json.dumps([1]).encode(), "application/json")).run()
    assert "other.json" in words(app) and app.error and "Ready" in words(app)
