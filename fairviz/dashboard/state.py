"""What a visitor's session holds."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

import streamlit as st

from fairviz.dashboard import url
from fairviz.dashboard.settings import CensusSource, Settings, Source, TableSource
from fairviz.dashboard.text import plain
from fairviz.dashboard.workspace import Workspace
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.live.scene import Position
from fairviz.rules.options import DEFAULT_TAU
from fairviz.system.progress import Progress

UPLOADED = "upload:"  # starts the fingerprint of anything that a visitor sent

SHARED = Workspace()


def fingerprint(content: bytes) -> str:
    return UPLOADED + hashlib.sha256(content).hexdigest()


def is_uploaded(source: Source) -> bool:
    return isinstance(source, TableSource | CensusSource) and source.fingerprint.startswith(UPLOADED)


def workspace(source: Source) -> Workspace:
    """Built-in data is computed once for all visitors. Anything from an upload stays in its session."""
    if is_uploaded(source):
        if "workspace" not in st.session_state:
            st.session_state.workspace = Workspace()
        return st.session_state.workspace
    return SHARED


def forget_results() -> None:
    st.session_state.pop("workspace", None)


def fitted(settings: Settings) -> Evaluation:
    with progress_bar() as progress:
        return workspace(settings.scoring.source).evaluation(settings, progress)


def evaluation(settings: Settings) -> Evaluation:
    """At the slider's tolerance."""
    return Position(tolerance()).of(fitted(settings)).as_chosen(rows_chose_tolerance(settings))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar that appears when work is slow, or when a step reports its start, and is gone afterwards."""
    slot, last = st.empty(), (monotonic(), "")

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
    """The slider's τ."""
    tau = st.session_state.setdefault("tau", url.read_number("tau", DEFAULT_TAU, 0.0, 1.0))
    url.write("tau", tau, DEFAULT_TAU)
    return tau


def adopt_recommendation(settings: Settings, tau: float) -> None:
    st.session_state.tau = tau
    url.write("chosen", sorted({*url.read("chosen"), _rows_id(settings)}))


def rows_chose_tolerance(settings: Settings) -> bool:
    """Once held-out rows have picked a tolerance, they stay spent until the data or its split changes."""
    return _rows_id(settings) in url.read("chosen")


def _rows_id(settings: Settings) -> str:
    source = settings.scoring.source
    rows = source.fingerprint if isinstance(source, TableSource) else source  # whichever columns are read
    return hashlib.sha256(repr((rows, settings.scoring.seed)).encode()).hexdigest()[:8]
