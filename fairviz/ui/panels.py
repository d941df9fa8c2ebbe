"""Parts that several pages share."""

from collections.abc import Callable, Hashable
from typing import TypeVar

import pandas as pd
import streamlit as st

from fairviz.analysis.result import Analysis
from fairviz.ui import link, state
from fairviz.ui.live import slider_scene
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
    state.tolerance()
    with state.progress_bar() as progress:
        other = state.workspace(analysis.settings.scoring.source).other_ties(analysis, progress)
    slider_scene(remembered(analysis, focus, lambda: explore_scene(analysis, other, focus)), key)
    return other is not None


def choose_groups(analysis: Analysis) -> tuple[int, ...]:
    """The groups to draw: all of a few, or else the widest pair until the visitor picks."""
    names = analysis.names
    if len(names) <= MOST_SHOWN:
        return shown_groups(analysis)
    with st.sidebar:
        picked = link.choices(
            "Groups to highlight",
            "highlight",
            names,
            MOST_SHOWN,
            placeholder="The widest pair",
            help="Every group is adjusted. Those not highlighted share a grey band.",
            private=_is_private(analysis),
        )
    return shown_groups(analysis, [names.index(name) for name in picked])


def choose_person(analysis: Analysis) -> Person | None:
    private = _is_private(analysis)
    with st.sidebar.expander("Follow one person"):
        name = link.choice(
            st.selectbox, "Their group", "person", analysis.names, None, placeholder="Nobody", private=private
        )
        if name is None:
            return None
        meaning = "Their place in the group, from lowest prediction to highest."
        percentile = link.number(st.slider, "Their percentile", "percentile", 1, 99, 50, help=meaning)
        score = link.amount(
            st.number_input, "Or their score", "person_score", placeholder=analysis.unit, private=private
        )
    return Person(analysis.names.index(name), percentile, score)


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


def _is_private(analysis: Analysis) -> bool:
    return state.workspace(analysis.settings.scoring.source) is not state.SHARED
