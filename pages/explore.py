import streamlit as st

from fairviz.dashboard import navigation, panels, state
from fairviz.dashboard.focus import choose_groups, choose_person, stored_gap_limit
from fairviz.dashboard.sidebar import choose_settings
from fairviz.dashboard.text import plain
from fairviz.plotting.display_tables import group_table, pair_table, segment_table
from fairviz.plotting.explore_scene import TIES_ADVICE, Focus
from fairviz.plotting.glossary import TERMS

navigation.guard()
settings = choose_settings()
evaluation = state.evaluation(settings)
focus = Focus(
    choose_groups(settings, evaluation),
    choose_person(settings, evaluation),
    limit=stored_gap_limit(settings, evaluation),
)

panels.heading(evaluation)
if panels.explorer(settings, evaluation, focus, "explorer"):
    st.info(TIES_ADVICE, icon=":material/equal:")

st.subheader("Each pair of groups", anchor=False)
st.caption(TERMS["binds"])
panels.brief_table(pair_table(evaluation))

if evaluation.sweep.rows.segments is not None:
    with st.expander("Each segment, in numbers"):
        panels.table(segment_table(evaluation))

st.subheader("The data", anchor=False)
st.caption(plain(evaluation.about.provenance))
panels.row_account(evaluation.about)
panels.brief_table(group_table(evaluation))
