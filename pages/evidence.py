import streamlit as st

from fairviz.dashboard import navigation, panels, state, waiting
from fairviz.dashboard.focus import choose_groups
from fairviz.dashboard.recommender import recommender
from fairviz.dashboard.scene_component import slider_scene, still_charts
from fairviz.dashboard.sidebar import choose_settings
from fairviz.dashboard.text import plain
from fairviz.plotting.evidence_scene import EvidenceCharts
from fairviz.plotting.impact_charts import impact_charts, impact_table
from fairviz.plotting.wording import all_rows, measured_rows

navigation.guard()
settings = choose_settings()
evaluation = state.evaluation(settings)
shown = choose_groups(settings, evaluation)

panels.heading(evaluation, "Evidence")
intervals = st.container()
st.header("Which tolerance should I pick?", anchor=False)
questions = st.container()
st.header("Who gains and who loses", anchor=False)
errors = f" Errors are on the {measured_rows(evaluation)}." if evaluation.sample.has_outcomes else ""
st.caption(plain(f"Changes are over {all_rows(evaluation)}.{errors}"))
changes = st.container()

# The quickest part is drawn first.
with waiting.spinner("Finding who gains and who loses"):
    charts, numbers = impact_charts(evaluation, shown), impact_table(evaluation)
with changes:
    still_charts(charts, "impact")
    with st.expander("The numbers, by group and by rank"):
        panels.table(numbers)
with intervals:
    scene = panels.remembered(
        settings, "evidence", lambda: EvidenceCharts(evaluation).scene(), "Resampling the rows"
    )
    slider_scene(scene, "evidence")
with questions:
    recommender(settings, evaluation)
