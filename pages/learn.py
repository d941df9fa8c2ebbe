import streamlit as st

from fairviz.dashboard import navigation, state
from fairviz.dashboard.classroom import challenge, choose_lesson, choose_sample
from fairviz.dashboard.lessons import LESSONS
from fairviz.dashboard.scene_component import announce, slider_scene

navigation.guard()
with st.container(key="classroom"):
    number = choose_lesson()
    lesson, tau_key = LESSONS[number - 1], f"lesson_{number}_tau"
    tau = state.tolerance(tau_key, 1.0)

    st.title(lesson.title, anchor=False)
    st.markdown(lesson.text)
    settings = lesson.settings(*choose_sample()) if lesson.resamples else lesson.settings()
    announce(tuple(settings))
    evaluations = list(map(state.fitted, settings))
    slider_scene(
        state.SHARED.view(settings[0], lesson.tab, lambda: lesson.scene(*evaluations)),
        f"lesson_{number}",
        tau_key,
    )
    challenge(number, evaluations[0], tau)
    if lesson.formulas:
        with st.expander("The formulas"):
            st.markdown(lesson.formulas)
