import streamlit as st

from fairviz.dashboard import navigation, panels, state
from fairviz.dashboard.focus import choose_groups, choose_person
from fairviz.dashboard.sidebar import choose_settings
from fairviz.plotting.display_tables import group_table, pair_table
from fairviz.plotting.explore_scene import TIES_ADVICE, Focus
from fairviz.plotting.glossary import TERMS

navigation.guard()
settings = choose_settings()
analysis = state.analyse(settings)
tau, chosen = state.tolerance(), state.rows_chose_tolerance(settings)
focus = Focus(choose_groups(analysis), choose_person(analysis), chosen)

with st.container(horizontal=True, vertical_alignment="bottom"):
    panels.heading(analysis)
    panels.notes_button(analysis)
if panels.explorer(analysis, focus, "explorer"):
    st.info(TIES_ADVICE, icon=":material/equal:")

st.subheader("Each pair of groups", anchor=False)
st.caption(TERMS["binds"])
panels.table(pair_table(analysis, tau, chosen))

st.subheader("The data", anchor=False)
panels.provenance(analysis)
panels.table(group_table(analysis, tau))
