"""The frame's two calls on the browser, at the start and the end of each run. Its side is frame.js."""

from pathlib import Path
from typing import Any
from uuid import uuid4

import streamlit as st

from fairviz.dashboard import plotly_route, url

_SCRIPT = (Path(__file__).parent / "frame.js").read_text(encoding="utf-8")


def prepare() -> None:
    """Call it before a page's imports, so that the browser reads Plotly's script while Python works."""
    _call("hidden_start", {"plotly": plotly_route.ADDRESS, "run": uuid4().hex})
    _rerun_on_reconnection()


def finish() -> None:
    """Keep an upload's settings in the tab, or take back an earlier session's. Ask which boxes are there."""
    data = {
        "visit": url.visit_id(),
        "kept": url.private_values(),
        "isRestored": "restored" in st.session_state,
        "awaited": url.awaited(),
    }
    _call("hidden_end", data, on_stored_change=lambda: None, on_loaded_change=lambda: None)
    url.watch("hidden_end", None, _receive)


def _receive(state: dict[str, Any]) -> None:
    match state.get("loaded"):
        case list(tickets):
            for key in [key for key, ticket in url.awaited().items() if ticket in tickets]:
                del url.awaited()[key]
    match state.get("stored"):
        case {"visit": visit, "values": dict(values)} if visit == url.visit_id():
            if "restored" not in st.session_state and all(map(_is_setting, values.values())):
                url.restore_private(values)
                st.session_state.restored = True


def _is_setting(spelt: Any) -> bool:
    return isinstance(spelt, list) and all(isinstance(part, str) for part in spelt)


@st.fragment(run_every=10**6)
def _rerun_on_reconnection() -> None:
    """A browser with a timed fragment asks for a run on reconnecting, so no click goes to a lost session."""


def _call(key: str, data: dict[str, Any], **callbacks: Any) -> None:
    st.components.v2.component("fairviz_frame", js=_SCRIPT)(key=key, data=data, **callbacks)
