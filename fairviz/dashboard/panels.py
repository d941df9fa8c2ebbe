"""Parts that several pages share."""

from collections.abc import Callable, Hashable
from typing import TypeVar

import pandas as pd
import streamlit as st

from fairviz.dashboard import state
from fairviz.dashboard.scene_component import slider_scene
from fairviz.dashboard.settings import Settings
from fairviz.dashboard.text import plain
from fairviz.evaluation.pipeline import with_other_ties
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.explore_scene import Focus, explore_scene

T = TypeVar("T")


def heading(evaluation: Evaluation, page: str = "") -> None:
    st.title(plain(f"{page} · {evaluation.about.title}" if page else evaluation.about.title), anchor=False)


def remembered(settings: Settings, key: Hashable, build: Callable[[], T]) -> T:
    def with_spinner() -> T:
        with slot, st.spinner("Resampling the held-out rows"):
            return build()

    slot = st.empty()
    return state.workspace(settings.scoring.source).view(
        settings, (key, state.rows_chose_tolerance(settings)), with_spinner
    )


def explorer(settings: Settings, evaluation: Evaluation, focus: Focus, key: str) -> bool:
    """The slider and its charts. Returns whether ties matter enough to show both frontiers."""
    other = remembered(settings, "other ties", lambda: with_other_ties(evaluation))
    slider_scene(remembered(settings, focus, lambda: explore_scene(evaluation, other, focus)), key)
    return other is not None


def notes_button(evaluation: Evaluation) -> None:
    if notes := evaluation.about.notes:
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


def provenance(evaluation: Evaluation) -> None:
    st.caption(plain(evaluation.about.provenance))
    bullets(evaluation.about.notes)


def bullets(notes: tuple[str, ...]) -> None:
    if notes:
        st.markdown("\n".join(f"- {plain(note)}" for note in notes))
