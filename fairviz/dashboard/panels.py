"""Parts that several pages share."""

from collections.abc import Callable, Hashable
from typing import TypeVar

import pandas as pd
import streamlit as st

from fairviz.dashboard import state
from fairviz.dashboard.scene_component import slider_scene
from fairviz.dashboard.text import plain
from fairviz.evaluation.result import Analysis
from fairviz.plotting.explore_scene import Focus, explore_scene

T = TypeVar("T")


def heading(analysis: Analysis, page: str = "") -> None:
    st.title(plain(f"{page} · {analysis.title}" if page else analysis.title), anchor=False)


def remembered(analysis: Analysis, key: Hashable, build: Callable[[], T]) -> T:
    def with_spinner() -> T:
        with slot, st.spinner("Resampling the held-out rows"):
            return build()

    slot = st.empty()
    return state.workspace(analysis.settings.scoring.source).view(analysis, key, with_spinner)


def explorer(analysis: Analysis, focus: Focus, key: str) -> bool:
    """The slider and its charts. Returns whether ties matter enough to show both frontiers."""
    state.tolerance()
    with state.progress_bar() as progress:
        other = state.workspace(analysis.settings.scoring.source).other_ties(analysis, progress)
    slider_scene(remembered(analysis, focus, lambda: explore_scene(analysis, other, focus)), key)
    return other is not None


def notes_button(analysis: Analysis) -> None:
    if notes := analysis.about.notes:
        label = "Rows left out" if any(note.startswith("Left out") for note in notes) else ""
        label = "Small groups pooled" if any(note.startswith("Pooled") for note in notes) else label
        with st.popover(f"{label}: see notes" if label else "Notes on the data", type="tertiary"):
            bullets(notes)


def table(frame: pd.DataFrame, float_format: str | None = None) -> None:
    floats = st.column_config.NumberColumn(format=float_format)
    st.dataframe(
        frame,
        hide_index=True,
        height="content" if len(frame) <= 30 else "auto",
        column_config=dict.fromkeys(frame.select_dtypes("float"), floats),
        placeholder="",
    )


def provenance(analysis: Analysis) -> None:
    st.caption(plain(analysis.about.provenance))
    bullets(analysis.about.notes)


def bullets(notes: tuple[str, ...]) -> None:
    if notes:
        st.markdown("\n".join(f"- {plain(note)}" for note in notes))
