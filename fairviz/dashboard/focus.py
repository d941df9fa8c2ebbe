"""Sidebar controls that change what is drawn, but not what is computed."""

import streamlit as st

from fairviz.dashboard import url
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.explore_scene import MOST_SHOWN, shown_groups
from fairviz.plotting.person import Person
from fairviz.plotting.units import score_unit


def choose_groups(evaluation: Evaluation) -> tuple[int, ...]:
    """The groups to draw: all of a few, or else the widest pair until the visitor picks."""
    names = evaluation.names
    if len(names) <= MOST_SHOWN:
        return shown_groups(evaluation)
    with st.sidebar:
        picked = url.choices(
            "Groups to highlight",
            "highlight",
            names,
            MOST_SHOWN,
            placeholder="The widest pair",
            help="Every group is adjusted. Those not highlighted share a grey band.",
            private=evaluation.about.columns is not None,
        )
    return shown_groups(evaluation, [names.index(name) for name in picked])


def choose_person(evaluation: Evaluation) -> Person | None:
    private = evaluation.about.columns is not None
    with st.sidebar.expander("Follow one person"):
        name = url.choice(
            st.selectbox,
            "Their group",
            "person",
            evaluation.names,
            None,
            placeholder="Nobody",
            private=private,
        )
        if name is None:
            return None
        meaning = "Their place in the group, from lowest prediction to highest."
        percentile = url.number(st.slider, "Their percentile", "percentile", 1, 99, 50, help=meaning)
        score = url.amount(
            st.number_input,
            "Or their score",
            "person_score",
            placeholder=score_unit(evaluation),
            private=private,
        )
    return Person(evaluation.names.index(name), percentile, score)
