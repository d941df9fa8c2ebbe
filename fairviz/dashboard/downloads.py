"""The Export page's buttons. Each file is made when its button is clicked."""

from functools import partial

import streamlit as st

from fairviz.dashboard import actions, controls, panels, pins, state
from fairviz.dashboard.adjusted_table import adjusted_table
from fairviz.dashboard.settings import Settings
from fairviz.dashboard.text import plain
from fairviz.datasets.dataset import MODEL_SCORE
from fairviz.evaluation.comparison import Comparison
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.explore_scene import Focus
from fairviz.reports.writing import Form, report_bytes
from fairviz.rules.json_format import privacy_note, rule_json
from fairviz.rules.rule_columns import RuleColumns
from fairviz.rules.sql import rule_sql, sql_refusal
from fairviz.rules.sql_dialects import DIALECTS
from fairviz.system.progress import Progress
from fairviz.tables.export import Format

_FORMATS: dict[Format, str] = {"csv": "CSV", "xlsx": "Excel", "parquet": "Parquet"}


def report_buttons(settings: Settings, result: Evaluation | Comparison, focus: Focus) -> None:
    def write(form: Form, progress: Progress) -> bytes:
        if isinstance(result, Comparison):
            return report_bytes(result, form, focus=focus, progress=progress)
        usual = panels.rival(settings, result) if settings.scope == "blind" else None
        options = {f"{place}. {pin.label}": pin.evaluation for place, pin in enumerate(pins.pinned(), 1)}
        return report_bytes(result, form, other=usual, focus=focus, options=options, progress=progress)

    with st.container(horizontal=True):
        actions.download("Slides (PowerPoint)", "fairviz-slides.pptx", partial(write, "pptx"), type="primary")
        actions.download("Report (HTML)", "fairviz-report.html", partial(write, "html"))


def table_buttons(settings: Settings, evaluation: Evaluation) -> None:
    notes: list[str] = []

    def export(form: Format, progress: Progress) -> bytes:
        table = adjusted_table(state.workspace(settings.scoring.source), settings.scoring, evaluation)
        file = table.export(form, progress)
        notes.extend((*table.notes, *file.notes))
        return file.content

    with st.container(horizontal=True):
        for form, label in _FORMATS.items():
            actions.download(label, f"adjusted.{form}", partial(export, form))
    panels.bullets(tuple(notes))


def rule_button(settings: Settings, evaluation: Evaluation) -> None:
    actions.download("Rule (JSON)", "rule.json", lambda _: rule_json(evaluation.rule))
    st.caption(
        f"It is the rule that the pages, report and slides describe. {privacy_note(evaluation.options)}"
    )
    if settings.scoring.model.is_trained:
        st.caption(
            "It adjusts the scores of the model trained here, which is not exported. To deploy, bring "
            "your own model's scores."
        )


def sql_form(settings: Settings, evaluation: Evaluation) -> None:
    rule, score = evaluation.rule, evaluation.calibration.columns.score or MODEL_SCORE
    if reason := sql_refusal(rule):
        st.info(reason)
        return
    left, right = st.columns(2)
    with left:
        titles = {key: dialect.title for key, dialect in DIALECTS.items()}
        dialect = controls.choice(st.selectbox, "Database", "database", titles)
    with right:
        table = controls.text("Table", "table", settings.owner, placeholder="scores") or "scores"
    actions.download("Query (SQL)", "rule.sql", lambda _: rule_sql(rule, table, score, dialect=dialect))
    st.caption(
        plain(
            f"It reads the columns {', '.join(RuleColumns.of(rule, score).read)}. It holds the same scores."
        )
    )
