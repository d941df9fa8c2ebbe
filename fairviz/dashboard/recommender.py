"""The two questions that pick a tolerance."""

from collections.abc import Callable

import streamlit as st

from fairviz.dashboard import panels, state, url
from fairviz.dashboard.settings import Settings
from fairviz.dashboard.text import plain
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.advice import Advice, error_advice, gap_advice
from fairviz.plotting.formats import decimal_places


def recommender(settings: Settings, evaluation: Evaluation) -> None:
    confidence = url.choice(
        st.segmented_control,
        "Confidence",
        "confidence",
        {level: f"{level:.0%}" for level in (0.8, 0.9, 0.95, 0.99)},
        2,
        help="How often the promise holds for new people like these.",
    )

    def offer(key: str, advise: Callable[[Evaluation, float, float], Advice], limit: float) -> None:
        advice = panels.remembered(
            settings, (key, limit, confidence), lambda: advise(evaluation, limit, confidence)
        )
        st.write(plain(advice.text))
        if advice.tau is not None:
            st.button(
                f"Move the slider to τ = {advice.tau:.2f}",
                f"use_{key}",
                on_click=state.adopt_recommendation,
                args=(settings, advice.tau),
            )

    left, right = st.columns(2, border=True)
    with left:
        suggested = round(evaluation.before.central_gap / 2, decimal_places(evaluation.before.central_gap, 2))
        max_gap = st.number_input(
            "Keep the gap under",
            0.0,
            value=suggested,
            step=suggested / 10 or 0.1,
            format="%g",
            key=f"max_gap_{suggested:g}",
            persist_state="session",
        )
        offer("gap", gap_advice, max_gap)
    with right:
        if evaluation.sample.has_outcomes:
            label = "Or add at most this much error (%)"
            extra = url.number(st.number_input, label, "max_error", 0.0, 1e6, 5.0, step=1.0, format="%g")
            offer("error", error_advice, extra / 100)
        else:
            st.write("With an outcome column, you could also ask for the smallest gap at a given cost.")
    st.caption(
        "The held-out rows make this choice. Once you use it, every page labels them as the choosing "
        "rows, not as an untouched test."
    )
