import streamlit as st

from fairviz.dashboard import navigation, panels, state
from fairviz.dashboard.focus import choose_groups, choose_person
from fairviz.dashboard.sidebar import choose_settings
from fairviz.plotting.display_tables import group_table, pair_table
from fairviz.plotting.explore_scene import TIES_ADVICE, Focus
from fairviz.plotting.glossary import TERMS

navigation.guard()
settings = choose_settings()
evaluation = state.evaluation(settings)
focus = Focus(choose_groups(evaluation), choose_person(evaluation))

with st.container(horizontal=True, vertical_alignment="bottom"):
    panels.heading(evaluation)
    panels.notes_button(evaluation)
if panels.explorer(settings, evaluation, focus, "explorer"):
    st.info(TIES_ADVICE, icon=":material/equal:")

st.subheader("Each pair of groups", anchor=False)
st.caption(TERMS["binds"])
panels.table(pair_table(evaluation))

st.subheader("The data", anchor=False)
panels.provenance(evaluation)
panels.table(group_table(evaluation))
