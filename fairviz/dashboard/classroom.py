"""The controls around a lesson."""

import streamlit as st

from fairviz.dashboard import navigation, url
from fairviz.dashboard.lessons import LESSONS, SAMPLE_SIZES
from fairviz.evaluation.result import Evaluation

_TABS = {number: f"{number}. {lesson.tab}" for number, lesson in enumerate(LESSONS, 1)}


def choose_lesson() -> int:
    """The lesson's number, from 1."""
    return url.choice(st.segmented_control, "Lesson", "lesson", _TABS, label_visibility="collapsed")


def choose_sample() -> tuple[int, int]:
    """The number of rows, and the seed."""
    seed = st.session_state.setdefault("sample_seed", 42)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Rows in the sample", width="content")
        n_rows = st.segmented_control(
            "Rows in the sample",
            SAMPLE_SIZES,
            default=SAMPLE_SIZES[0],
            required=True,
            format_func="{:,}".format,
            key="sample_rows",
            label_visibility="collapsed",
            persist_state="session",
        )
        st.button(
            "Draw another sample",
            icon=":material/casino:",
            on_click=st.session_state.update,
            args=({"sample_seed": seed + 1},),
        )
    return n_rows, seed


def challenge(number: int, evaluation: Evaluation, tau: float) -> None:
    lesson = LESSONS[number - 1]
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        words = st.container(gap=None, key="challenge")
        words.markdown(f"**Challenge.** {lesson.challenge}")
        answer = None
        if lesson.answers:
            answer = st.segmented_control(
                "Your answer",
                lesson.answers,
                key=f"answer_{number}",
                label_visibility="collapsed",
                persist_state="session",
            )
        verdict = lesson.check(evaluation, tau, answer)
        lead = (
            ":green[:material/check_circle: **Correct.**]"
            if verdict.passed
            else "**Not quite.**"
            if answer
            else ":material/lightbulb:"
        )
        words.markdown(f"{lead} {verdict.text}")
        if number < len(LESSONS):
            st.button(
                "Next lesson",
                type="primary" if verdict.passed else "secondary",
                on_click=url.put,
                args=("lesson", number + 1),
            )
        else:
            st.page_link(navigation.page("explore"), label="Explore for yourself")
