import streamlit as st

from fairviz.dashboard import actions, controls, navigation, panels, state
from fairviz.dashboard.focus import choose_groups, choose_person, stored_gap_limit
from fairviz.dashboard.sidebar import choose_settings
from fairviz.plotting.explore_scene import Focus, charts_for
from fairviz.plotting.live.scene import Look

navigation.guard()
# The way out comes first, since the settings may end the page.
bar = st.container(key="presenting", horizontal=True, vertical_alignment="center")
title, switch = bar.container(), bar.container(width="content")
with bar:
    if actions.button("Exit", "exit", type="tertiary", shortcut="Esc"):
        st.switch_page(navigation.page("explore"))

settings = choose_settings()
evaluation = state.evaluation(settings)
offered = charts_for(evaluation)
with title:
    panels.heading(evaluation, notes=False)
with switch:
    names = {name: name for name in offered} | {"All three": "Side by side"}
    chart = controls.choice(st.segmented_control, "Chart", "chart", names, label_visibility="collapsed")

focus = Focus(
    choose_groups(settings, evaluation),
    choose_person(settings, evaluation),
    (chart,) if chart in offered else offered[:3],
    Look("row", slide=True, play=True, boxes=False),
    stored_gap_limit(settings, evaluation),
)
panels.explorer(settings, evaluation, focus, "slide")
