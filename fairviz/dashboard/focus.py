"""Sidebar controls that change what is drawn, but not what is computed."""

import streamlit as st

from fairviz.dashboard import state, url
from fairviz.evaluation.result import Analysis
from fairviz.plotting.explore_scene import MOST_SHOWN, shown_groups
from fairviz.plotting.person import Person


def choose_groups(analysis: Analysis) -> tuple[int, ...]:
    """The groups to draw: all of a few, or else the widest pair until the visitor picks."""
    names = analysis.names
    if len(names) <= MOST_SHOWN:
        return shown_groups(analysis)
    with st.sidebar:
        picked = url.choices(
            "Groups to highlight",
            "highlight",
            names,
            MOST_SHOWN,
            placeholder="The widest pair",
            help="Every group is adjusted. Those not highlighted share a grey band.",
            private=state.is_uploaded(analysis.settings.scoring.source),
        )
    return shown_groups(analysis, [names.index(name) for name in picked])


def choose_person(analysis: Analysis) -> Person | None:
    private = state.is_uploaded(analysis.settings.scoring.source)
    with st.sidebar.expander("Follow one person"):
        name = url.choice(
            st.selectbox, "Their group", "person", analysis.names, None, placeholder="Nobody", private=private
        )
        if name is None:
            return None
        meaning = "Their place in the group, from lowest prediction to highest."
        percentile = url.number(st.slider, "Their percentile", "percentile", 1, 99, 50, help=meaning)
        score = url.amount(
            st.number_input, "Or their score", "person_score", placeholder=analysis.unit, private=private
        )
    return Person(analysis.names.index(name), percentile, score)
