import streamlit as st

from fairviz.dashboard import navigation, panels, state, url
from fairviz.dashboard.focus import choose_groups, choose_person
from fairviz.dashboard.sidebar import choose_settings
from fairviz.plotting.explore_scene import CHARTS, Focus
from fairviz.plotting.live.scene import Look

navigation.guard()
# The way out comes first, since the settings may end the page.
bar = st.container(key="presenting", horizontal=True, vertical_alignment="center")
title, switch = bar.container(), bar.container(width="content")
bar.page_link(navigation.page("explore"), label="Exit", icon=":material/close:")

settings = choose_settings()
evaluation = state.evaluation(settings)
with title:
    panels.heading(evaluation)
with switch:
    chart = url.choice(
        st.segmented_control, "Chart", "chart", (*CHARTS, "All three"), label_visibility="collapsed"
    )

charts = (chart,) if chart in CHARTS else CHARTS
look = Look("row", slide=True, play=True, boxes=False)
focus = Focus(
    choose_groups(evaluation),
    choose_person(evaluation),
    charts,
    look,
)
panels.explorer(settings, evaluation, focus, "slide")
