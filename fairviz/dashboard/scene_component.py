"""Scenes and still charts on a Streamlit page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from fairviz.plotting.chart import Chart
from fairviz.plotting.live.scene import SCRIPT, STYLE, Scene, still

_SCRIPT = SCRIPT + (Path(__file__).parent / "bridge.js").read_text(encoding="utf-8")


def slider_scene(scene: Scene, key: str, state: str = "tau") -> None:
    """Show ``scene`` at ``st.session_state[state]``, and put the slider's value there on release."""

    def on_rest() -> None:
        rest = st.session_state[key].get("rest")
        if isinstance(rest, dict) and isinstance(rest.get("tau"), int | float) and 0 <= rest["tau"] <= 1:
            st.session_state[state], st.session_state.slider_received = float(rest["tau"]), rest.get("at", 0)

    settled, received = scene.settled(st.session_state[state]), st.session_state.get("slider_received", 0)
    _mount(key, {"scene": scene.payload, "settled": settled, "received": received}, on_rest_change=on_rest)


def still_charts(charts: Sequence[Chart], key: str) -> None:
    _mount(key, {"scene": still(charts)})


def _mount(key: str, data: dict[str, Any], **callbacks: Any) -> None:
    component = st.components.v2.component("fairviz_scene", js=_SCRIPT, css=STYLE, isolate_styles=False)
    component(key=key, data=data, **callbacks)
