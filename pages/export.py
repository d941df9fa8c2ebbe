import streamlit as st

from fairviz.dashboard import downloads, navigation, panels, state
from fairviz.dashboard.focus import choose_groups, stored_gap_limit
from fairviz.dashboard.sidebar import choose_settings
from fairviz.dashboard.text import plain
from fairviz.plotting.explore_scene import Focus
from fairviz.plotting.sentences import setting_sentence, trade_sentence

navigation.guard()
settings = choose_settings()
evaluation = state.evaluation(settings)
focus = Focus(choose_groups(settings, evaluation), limit=stored_gap_limit(settings, evaluation))

panels.heading(evaluation, "Export")
st.write(plain(f"{setting_sentence(evaluation)} {trade_sentence(evaluation)}"))

report, table = st.columns(2, border=True)
with report:
    st.subheader("Slides and a report", anchor=False)
    st.write(
        "Slides with editable charts, or one HTML file that works offline and keeps the live slider. "
        "Neither holds individual rows."
    )
    downloads.report_buttons(settings, evaluation, focus)
with table:
    st.subheader("Adjusted scores", anchor=False)
    st.write("The table in its own order, with an `adjusted_score` column added.")
    downloads.table_buttons(settings, evaluation)

rule, query = st.columns(2, border=True)
with rule:
    st.subheader("A rule to deploy", anchor=False)
    st.write("Load it with `fairviz.load`, or run `fairviz apply` on new files.")
    downloads.rule_button(settings, evaluation)
with query:
    st.subheader("The rule as SQL", anchor=False)
    st.write("One query that scores a table where it lives. An unseen group gives NULL.")
    downloads.sql_form(settings, evaluation)
