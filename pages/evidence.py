import streamlit as st

from fairviz.dashboard import navigation, panels, state
from fairviz.dashboard.focus import choose_groups
from fairviz.dashboard.recommender import recommender
from fairviz.dashboard.scene_component import slider_scene, still_charts
from fairviz.dashboard.sidebar import choose_settings
from fairviz.plotting.evidence_scene import EvidenceCharts
from fairviz.plotting.impact_charts import impact_charts, impact_of, impact_table

navigation.guard()
settings = choose_settings()
analysis = state.analyse(settings)
tau, chosen = state.tolerance(), state.rows_chose_tolerance(settings)
shown = choose_groups(analysis)

panels.heading(analysis, "Evidence")
slider_scene(
    panels.remembered(analysis, ("evidence", chosen), lambda: EvidenceCharts(analysis, chosen).scene()),
    "evidence",
)

st.header("Which tolerance should I pick?", anchor=False)
recommender(analysis)

st.header("Who gains and who loses", anchor=False)
changes = impact_of(analysis, tau)
still_charts(impact_charts(analysis, changes, shown), "impact")
with st.expander("The numbers, by group and by rank"):
    panels.table(impact_table(analysis, changes))
