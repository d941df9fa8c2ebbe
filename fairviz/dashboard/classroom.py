"""The controls around a lesson."""

import streamlit as st

from fairviz.dashboard import actions, controls, navigation, url
from fairviz.dashboard.lessons import LESSONS, SAMPLE_SIZES
from fairviz.evaluation.result import Evaluation
from fairviz.inputs.checks import MAX_SEED

_TABS = {number: f"{number}. {lesson.tab}" for number, lesson in enumerate(LESSONS, 1)}


def choose_lesson() -> int:
    """The lesson's number, from 1."""
    return controls.choice(st.segmented_control, "Lesson", "lesson", _TABS, label_visibility="collapsed")


def choose_sample() -> tuple[int, int]:
    """The number of rows, and the seed."""
    seed = url.read_number("sample_seed", 42, 0, MAX_SEED)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Rows in the sample", width="content")
        sizes = {size: f"{size:,}" for size in SAMPLE_SIZES}
        n_rows = controls.choice(
            st.segmented_control, "Rows in the sample", "sample_rows", sizes, label_visibility="collapsed"
        )
        if st.button("Draw another sample", icon=":material/casino:"):
            seed = (seed + 1) % MAX_SEED
            url.write("sample_seed", seed)
    return n_rows, seed


def challenge(number: int, evaluation: Evaluation, tau: float) -> None:
    lesson = LESSONS[number - 1]
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        words = st.container(gap=None, key="challenge")
        words.markdown(f"**Challenge.** {lesson.challenge}")
        answer = None
        if lesson.answers:
            answer = controls.choice(
                st.segmented_control,
                "Your answer",
                f"answer_{number}",
                lesson.answers,
                optional=True,
                label_visibility="collapsed",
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
        if number == len(LESSONS):
            st.page_link(navigation.page("explore"), label="Explore for yourself")
        elif actions.button("Next lesson", "next_lesson", type="primary" if verdict.passed else "secondary"):
            url.write("lesson", number + 1)
            st.rerun()
