"""Scenes and still charts on a Streamlit page."""

import hashlib
from collections.abc import Hashable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st
from pydantic_core import to_json

from fairviz.dashboard import url
from fairviz.plotting.chart import Chart
from fairviz.plotting.live.scene import SCRIPT, STYLE, Payload, Scene, still

_SCRIPT = SCRIPT + (Path(__file__).parent / "bridge.js").read_text(encoding="utf-8")


def announce(subject: Hashable, further: bool = False) -> None:
    """Say what the charts are about to show. Those on screen that show anything else fade until then.

    ``further`` adds to what this run has announced already.
    """
    earlier = st.session_state.subject if further else ""
    st.session_state.subject = name = earlier + hashlib.sha256(repr(subject).encode()).hexdigest()[:12]
    others = f'.fv-host:not([data-subject^="{name}"]) .fv'
    st.html(f"<style>{others} {{ opacity: 0.3; transition: opacity 0.2s 0.2s; }}</style>")


def slider_scene(scene: Scene, key: str, state: str = "tau") -> None:
    """Show ``scene`` at ``st.session_state[state]``, and put the slider's value there on release."""
    data = {
        "settled": scene.settled(st.session_state[state]),
        "received": st.session_state.get("slider_received", 0),
    }
    _mount(key, scene.payload, data, on_rest_change=lambda: None)
    url.watch(key, None, partial(_take_rest, state))


def still_charts(charts: Sequence[Chart], key: str) -> None:
    _mount(key, still(charts), {})


def _take_rest(state: str, sent: dict[str, Any]) -> None:
    """Where the slider was released."""
    match sent.get("rest"):
        case {"tau": int() | float() as tau, "visit": visit, "at": int(at)} if 0 <= tau <= 1:
            if visit == url.visit_id() and at > st.session_state.get("slider_received", 0):
                st.session_state.update({state: float(tau), "slider_received": at})


def _mount(key: str, payload: Payload, data: dict[str, Any], **callbacks: Any) -> None:
    component = st.components.v2.component("fairviz_scene", js=_SCRIPT, css=STYLE, isolate_styles=False)
    about = {"id": payload.id, "visit": url.visit_id(), "subject": st.session_state.get("subject", "")}
    # Two lines of JSON. Inside a dictionary, the scene would be escaped and unescaped on every run.
    lines = to_json(data | about), payload.encoded
    component(key=key, data=b"\n".join(lines), **callbacks)
