"""Progress, shown over the page. In the page, it would move a button from under a click."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from time import monotonic

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairviz.dashboard import url
from fairviz.dashboard.text import plain
from fairviz.system.progress import Progress

_tray: ContextVar[DeltaGenerator] = ContextVar("where progress shows")


def open_tray() -> None:
    """page.css shows the progress while a run lasts, and the notice only if it was stopped short."""
    _tray.set(st.container(key="progress"))
    with st.container(key="stopped", horizontal=True, vertical_alignment="center"):
        st.write("Stopped before the page was ready.")
        st.button("Carry on", key="carry_on")


@contextmanager
def spinner(step: str) -> Iterator[None]:
    """For work that cannot say how far it has got."""
    with _tray.get(), st.spinner(plain(step), show_time=True):
        yield


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar that appears when work is slow, and is gone afterwards. Quick work shows nothing."""
    slot, last, spinning = None, (monotonic(), ""), ExitStack()

    def report(share: float, step: str) -> None:
        nonlocal slot, last
        is_slow, is_start = monotonic() - last[0] > 0.15, step != last[1] and share == 0
        if not (is_slow or is_start):
            return
        url.publish()  # a reload during the wait keeps the setting that caused it
        spinning.close()
        if slot is None and not is_slow:
            # This step may never report again, and a spinner shows itself only after a while.
            spinning.enter_context(_tray.get().spinner(plain(step), show_time=True))
            last = last[0], step
        else:
            slot = _tray.get().empty() if slot is None else slot
            slot.progress(min(max(share, 0.0), 1.0), plain(step))
            last = monotonic(), step

    try:
        yield report
    finally:
        spinning.close()
        if slot is not None:
            slot.empty()
