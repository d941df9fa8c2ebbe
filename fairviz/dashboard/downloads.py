"""The Export page's buttons. Each file is made when its button is clicked."""

from functools import partial
from typing import Literal

import streamlit as st

from fairviz.dashboard import panels, state
from fairviz.dashboard.adjusted_table import adjusted_table
from fairviz.dashboard.settings import Settings
from fairviz.dashboard.text import plain
from fairviz.datasets.from_table import MODEL_SCORE
from fairviz.evaluation.pipeline import with_other_ties
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.explore_scene import Focus
from fairviz.reports.html_report import report_html
from fairviz.rules.json_format import privacy_note, rule_json
from fairviz.rules.sql import rule_sql, sql_refusal
from fairviz.rules.sql_dialects import DIALECTS
from fairviz.tables.limits import EXCEL_ROWS

_FORMATS: dict[Literal["csv", "xlsx", "parquet"], str] = {"csv": "CSV", "xlsx": "Excel", "parquet": "Parquet"}
_download = partial(st.download_button, on_click="ignore", icon=":material/download:")


def report_button(evaluation: Evaluation, focus: Focus) -> None:
    _download(
        "Report (HTML)",
        lambda: report_html(evaluation, with_other_ties(evaluation), focus),
        "fairviz-report.html",
        "text/html",
        type="primary",
    )


def table_buttons(settings: Settings, evaluation: Evaluation) -> None:
    workspace = state.workspace(settings.scoring.source)
    with st.spinner("Adjusting every row"):
        result = adjusted_table(workspace, settings.scoring, evaluation)
    with st.container(horizontal=True):
        for suffix, label in _FORMATS.items():
            too_long = suffix == "xlsx" and result.table.n_rows > EXCEL_ROWS
            reason = f"Excel holds at most {EXCEL_ROWS:,} rows." if too_long else None
            _download(
                label,
                partial(lambda form: result.export(form).content, suffix),
                f"adjusted.{suffix}",
                disabled=too_long,
                help=reason,
            )
    panels.bullets(result.notes)


def rule_button(settings: Settings, evaluation: Evaluation) -> None:
    _download("Rule (JSON)", partial(rule_json, evaluation.rule), "rule.json", "application/json")
    st.caption(
        f"{privacy_note(evaluation.options)} It was fitted on the calibration rows, so the held-out "
        "numbers describe it."
    )
    if settings.scoring.model != "given":
        st.caption(
            "It adjusts the scores of the model trained here, which is not exported. To deploy, bring "
            "your own model's scores."
        )


def sql_form(evaluation: Evaluation) -> None:
    rule = evaluation.rule
    if reason := sql_refusal(rule):
        st.info(reason)
        return
    group_index = rule.calibration.group_index
    score, groups = rule.calibration.columns.score or MODEL_SCORE, group_index.group_columns
    left, right = st.columns(2)
    dialect = left.selectbox("Database", list(DIALECTS), format_func=lambda key: DIALECTS[key].title)
    table = right.text_input("Table", "scores") or "scores"
    _download("Query (SQL)", partial(rule_sql, rule, table, score, groups, dialect), "rule.sql", "text/plain")
    st.caption(
        plain(f"It reads the columns {', '.join([score, *groups])}. {privacy_note(evaluation.options)}")
    )
