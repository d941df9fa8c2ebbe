"""What a visitor's session holds, and the part of it that lives in the URL."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

import streamlit as st

from fairviz.analysis.result import Analysis
from fairviz.analysis.settings import CensusSource, Settings, Source, TableSource
from fairviz.analysis.workspace import Workspace
from fairviz.options import DEFAULT_TAU
from fairviz.progress import Progress
from fairviz.ui.text import plain

# For a widget whose value belongs in a link.
IN_URL: dict[str, Any] = {"bind": "query-params", "persist_state": "session"}
UPLOADED = "upload:"  # starts the fingerprint of anything that a visitor sent

SHARED = Workspace()


def fingerprint(content: bytes) -> str:
    return UPLOADED + hashlib.sha256(content).hexdigest()


def workspace(source: Source) -> Workspace:
    """Built-in data is computed once for all visitors. Anything from an upload stays in its session."""
    if isinstance(source, TableSource | CensusSource) and source.fingerprint.startswith(UPLOADED):
        if "workspace" not in st.session_state:
            st.session_state.workspace = Workspace()
        return st.session_state.workspace
    return SHARED


def forget_results() -> None:
    st.session_state.pop("workspace", None)


def analyse(settings: Settings) -> Analysis:
    with progress_bar() as progress:
        return workspace(settings.scoring.source).analysis(settings, progress)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar that appears when work is reported, and is gone afterwards."""
    slot, last = st.empty(), (0.0, "")

    def report(share: float, step: str) -> None:
        nonlocal last
        if monotonic() - last[0] > 0.15 or (step != last[1] and share == 0):
            slot.progress(min(max(share, 0.0), 1.0), plain(step))
            last = monotonic(), step

    try:
        yield report
    finally:
        if last[1]:
            slot.empty()


def tolerance() -> float:
    """The slider's τ. It is no Streamlit widget, so it is kept in the URL by hand."""
    if "tau" not in st.session_state:
        try:
            linked = float(st.query_params.get("tau", DEFAULT_TAU))
        except ValueError:
            linked = DEFAULT_TAU
        st.session_state.tau = linked if 0 <= linked <= 1 else DEFAULT_TAU
    _show_in_url("tau", None if st.session_state.tau == DEFAULT_TAU else f"{st.session_state.tau:.10g}")
    return st.session_state.tau


def adopt_recommendation(settings: Settings, tau: float) -> None:
    st.session_state.tau = tau
    _choosers().add(_rows_id(settings))


def rows_chose_tolerance(settings: Settings) -> bool:
    """Once held-out rows have picked a tolerance, they stay spent until the data or its split changes."""
    chose = _rows_id(settings) in _choosers()
    _show_in_url("chosen", _rows_id(settings) if chose else None)
    return chose


def _choosers() -> set[str]:
    return st.session_state.setdefault("choosers", set(st.query_params.get_all("chosen")))


def _rows_id(settings: Settings) -> str:
    return hashlib.sha256(repr((settings.scoring.source, settings.scoring.seed)).encode()).hexdigest()[:8]


def _show_in_url(name: str, value: str | None) -> None:
    if value is None:
        st.query_params.pop(name, None)
    elif st.query_params.get(name) != value:
        st.query_params[name] = value
