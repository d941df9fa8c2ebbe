"""Buttons that act on what is on screen.

A callback, or a ``st.download_button``, is bound to the values of the run before the click. These act in
the run after it, once the page has read its settings afresh.
"""

from collections.abc import Callable
from typing import Any
from uuid import uuid4

import streamlit as st

from fairviz.dashboard import waiting
from fairviz.dashboard.text import plain
from fairviz.errors import InputError, SolverError
from fairviz.system.progress import Progress

# The button's own script loads late, so this waits for it.
_SAVE = """export default ({ data: { key } }) => {
  const saved = (window.fairvizSaved ??= new Set());
  const timer = setInterval(() => {
    const button = document.querySelector(`.st-key-${key} button`);
    if (button && !saved.has(key)) saved.add(key), button.click();
    if (button) clearInterval(timer);
  }, 20);
  return () => clearInterval(timer);
};"""


def button(label: str, key: str, **more: Any) -> bool:
    """True once for each click, even if other runs cut in before the page gets this far."""
    waiting_clicks = st.session_state.setdefault("clicks", set())
    st.button(label, key=f"action_{key}", on_click=waiting_clicks.add, args=(key,), **more)
    clicked = key in waiting_clicks and not more.get("disabled")
    waiting_clicks.discard(key)
    return clicked


def drop_clicks() -> None:
    """For when a page has ended without reaching their buttons."""
    st.session_state.get("clicks", set()).clear()


def show_error(error: Exception) -> None:
    st.error(plain(str(error)), icon=":material/error:")


def download(label: str, file_name: str, make: Callable[[Progress], bytes | str], **more: Any) -> None:
    """Make the file on a click, and hand it to the browser or say why that failed."""
    if not button(label, file_name, **{"icon": ":material/download:"} | more):
        return
    try:
        with waiting.progress_bar() as progress:
            progress(0, f"Making {file_name}")
            content = make(progress)
    except (InputError, SolverError) as error:
        show_error(error)
        return
    key = f"hidden_save_{uuid4().hex}"
    st.download_button(file_name, content, file_name, key=key, on_click="ignore")
    st.components.v2.component("fairviz_save", js=_SAVE)(key=f"{key}_click", data={"key": key})
