import streamlit as st

from fairviz.dashboard import navigation, panels, state
from fairviz.dashboard.focus import choose_groups
from fairviz.dashboard.recommender import recommender
from fairviz.dashboard.scene_component import slider_scene, still_charts
from fairviz.dashboard.sidebar import choose_settings
from fairviz.plotting.evidence_scene import EvidenceCharts
from fairviz.plotting.impact_charts import impact_charts, impact_table

navigation.guard()
settings = choose_settings()
evaluation = state.evaluation(settings)
shown = choose_groups(evaluation)

panels.heading(evaluation, "Evidence")
slider_scene(
    panels.remembered(settings, "evidence", lambda: EvidenceCharts(evaluation).scene()),
    "evidence",
)

st.header("Which tolerance should I pick?", anchor=False)
recommender(settings, evaluation)

st.header("Who gains and who loses", anchor=False)
still_charts(impact_charts(evaluation, shown), "impact")
with st.expander("The numbers, by group and by rank"):
    panels.table(impact_table(evaluation, evaluation.by_rank))
