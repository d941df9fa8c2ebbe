"""Sidebar controls that change what is drawn, but not what is computed."""

import streamlit as st

from fairviz.dashboard import controls
from fairviz.dashboard.settings import Settings
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.explore_scene import MOST_SHOWN, shown_groups
from fairviz.plotting.person import Person
from fairviz.plotting.units import units_of


def choose_groups(settings: Settings, evaluation: Evaluation) -> tuple[int, ...]:
    """The groups to draw: all of a few, or else the widest pair until the visitor picks."""
    names = evaluation.names
    if len(names) <= MOST_SHOWN:
        return shown_groups(evaluation)
    with st.sidebar:
        picked = controls.choices(
            "Groups to highlight",
            "highlight",
            names,
            most=MOST_SHOWN,
            placeholder="The widest pair",
            help="Every group is adjusted. Those not highlighted share a grey band.",
            private=bool(settings.owner),
        )
    return shown_groups(evaluation, [names.index(name) for name in picked])


def choose_person(settings: Settings, evaluation: Evaluation) -> Person | None:
    if settings.scope != "overall":  # their result would take more than a group and a score
        return None
    with st.sidebar.expander("Follow one person"):
        name = controls.choice(
            st.selectbox,
            "Their group",
            "person",
            evaluation.names,
            optional=True,
            private=bool(settings.owner),
            placeholder="Nobody",
        )
        if name is None:
            return None
        meaning = "Their place in the group, from lowest prediction to highest."
        percentile = controls.number(st.slider, "Their percentile", "percentile", 1, 99, 50, help=meaning)
        score = controls.amount("Or their score", "person_score", units_of(evaluation).score, settings.owner)
    return Person(evaluation.names.index(name), percentile, score)


def gap_limit(settings: Settings, evaluation: Evaluation, **more: object) -> float | None:
    """The gap that the visitor must stay under. Evidence asks for it, and other pages judge against it."""
    gap = units_of(evaluation).gap
    step = gap.step(evaluation.gap_before)
    return controls.amount("Keep the gap under", "max_gap", gap, settings.owner, step=step, **more)


def stored_gap_limit(settings: Settings, evaluation: Evaluation) -> float | None:
    with controls.unseen():
        return gap_limit(settings, evaluation)
