import streamlit as st

from fairviz.live.scene import Look
from fairviz.ui import navigation, panels, state
from fairviz.ui.sidebar import choose_settings
from fairviz.views.explore import CHARTS, Focus

navigation.guard()
settings = choose_settings()
analysis = state.analyse(settings)

with st.container(key="presenting", horizontal=True, vertical_alignment="center"):
    panels.heading(analysis)
    chart = st.segmented_control(
        "Chart",
        (*CHARTS, "All three"),
        default=CHARTS[0],
        required=True,
        key="chart",
        label_visibility="collapsed",
        **state.IN_URL,
    )
    st.page_link(navigation.page("explore"), label="Exit", icon=":material/close:")

charts = (chart,) if chart in CHARTS else CHARTS
look = Look("row", slide=True, play=True, boxes=False)
focus = Focus(
    panels.choose_groups(analysis),
    panels.choose_person(analysis),
    state.rows_chose_tolerance(settings),
    charts,
    look,
)
panels.explorer(analysis, focus, "slide")
