import streamlit as st

from fairviz.ui import navigation, panels, state
from fairviz.ui.focus import choose_groups
from fairviz.ui.live import slider_scene, still_charts
from fairviz.ui.recommender import recommender
from fairviz.ui.sidebar import choose_settings
from fairviz.views.evidence import EvidenceCharts
from fairviz.views.impact import impact_charts, impact_of, impact_table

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
