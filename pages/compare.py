from dataclasses import replace

import streamlit as st

from fairviz.dashboard import navigation, panels, state
from fairviz.dashboard.focus import choose_groups
from fairviz.dashboard.scene_component import slider_scene, still_charts
from fairviz.dashboard.sidebar import choose_settings
from fairviz.plotting.formats import NORM_NAMES
from fairviz.plotting.glossary import NORM_HELP
from fairviz.plotting.norms_scene import MOST_PINS, Pin, norms_scene, pin_charts, pin_table

navigation.guard()
settings = choose_settings()
by_norm = {
    norm: state.evaluation(replace(settings, options=replace(settings.options, norm=norm)))
    for norm in NORM_NAMES
}
evaluation = by_norm[settings.options.norm]
shown = choose_groups(evaluation)

panels.heading(evaluation, "Compare")
st.caption(NORM_HELP)
scene = panels.remembered(settings, ("norms", shown), lambda: norms_scene(list(by_norm.values()), shown))
slider_scene(scene, "norms")

st.header("Pinned scenarios", anchor=False)
pins, current = st.session_state.setdefault("pins", []), Pin.of(evaluation)
with st.container(horizontal=True):
    label = f"Pin {NORM_NAMES[settings.options.norm]} at τ = {evaluation.tau:.2f}"
    st.button(
        label,
        type="primary",
        disabled=len(pins) >= MOST_PINS or current in pins,
        on_click=pins.append,
        args=(current,),
    )
    for place in range(len(pins)):
        st.button(f"Remove {place + 1}", on_click=pins.pop, args=(place,))
st.caption(
    f"Pin up to {MOST_PINS}, changing the norm, tolerance or model in between. "
    "Those with the same data and norm share a chart."
)
if pins:
    panels.table(pin_table(pins))
    still_charts(pin_charts(pins), "pinned")
