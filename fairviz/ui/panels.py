"""Parts that several pages share."""

from collections.abc import Callable, Hashable
from typing import TypeVar

import pandas as pd
import streamlit as st

from fairviz.analysis.result import Analysis
from fairviz.ui import state
from fairviz.ui.live import slider_scene
from fairviz.ui.state import IN_URL
from fairviz.ui.text import plain
from fairviz.views.explore import MOST_SHOWN, Focus, explore_scene, shown_groups
from fairviz.views.person import Person

T = TypeVar("T")


def heading(analysis: Analysis, page: str = "") -> None:
    st.title(plain(f"{page} · {analysis.title}" if page else analysis.title), anchor=False)


def remembered(
    analysis: Analysis, key: Hashable, build: Callable[[], T], doing: str = "Resampling the held-out rows"
) -> T:
    def with_spinner() -> T:
        with slot, st.spinner(doing):
            return build()

    slot = st.empty()
    return state.workspace(analysis.settings.scoring.source).view(analysis, key, with_spinner)


def explorer(analysis: Analysis, focus: Focus, key: str) -> bool:
    """The slider and its charts. Returns whether ties matter enough to show both frontiers."""
    with state.progress_bar() as progress:
        other = state.workspace(analysis.settings.scoring.source).other_ties(analysis, progress)
    slider_scene(remembered(analysis, focus, lambda: explore_scene(analysis, other, focus)), key)
    return other is not None


def choose_groups(analysis: Analysis) -> tuple[int, ...]:
    """The groups to draw: all of a few, or else the widest pair until the visitor picks."""
    names = analysis.names
    if len(names) <= MOST_SHOWN:
        return shown_groups(analysis)
    picked = st.sidebar.multiselect(
        "Groups to highlight",
        names,
        max_selections=MOST_SHOWN,
        placeholder="The widest pair",
        key="highlight",
        help="Every group is adjusted. Those not highlighted share a grey band.",
        **_kept(analysis),
    )
    return shown_groups(analysis, [names.index(name) for name in picked])


def choose_person(analysis: Analysis) -> Person | None:
    with st.sidebar.expander("Follow one person"):
        name = st.selectbox(
            "Their group", analysis.names, None, key="person", placeholder="Nobody", **_kept(analysis)
        )
        if name is None:
            return None
        percentile = st.slider(
            "Their percentile",
            1,
            99,
            50,
            key="percentile",
            help="Their place in the group, from lowest prediction to highest.",
            **IN_URL,
        )
        score = st.number_input(
            "Or their score",
            -1e99,
            1e99,
            None,
            format="%g",
            key="person_score",
            placeholder=analysis.unit,
            **_kept(analysis),
        )
    return Person(analysis.names.index(name), percentile, score)


def table(frame: pd.DataFrame) -> None:
    st.dataframe(frame, hide_index=True)


def provenance(analysis: Analysis) -> None:
    st.caption(plain(analysis.about.provenance))
    bullets(analysis.about.notes)


def bullets(notes: tuple[str, ...]) -> None:
    if notes:
        st.markdown("\n".join(f"- {plain(note)}" for note in notes))


def _kept(analysis: Analysis) -> dict:
    """Names and scores from an upload stay out of the URL, and so out of the browser's history."""
    private = state.workspace(analysis.settings.scoring.source) is not state.SHARED
    return {"persist_state": "session"} if private else IN_URL
