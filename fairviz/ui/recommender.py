"""The two questions that pick a tolerance."""

import streamlit as st

from fairviz.analysis.result import Analysis
from fairviz.figures.formats import decimal_places
from fairviz.ui import panels, state
from fairviz.ui.state import IN_URL
from fairviz.ui.text import plain
from fairviz.views.advice import Advice, error_advice, gap_advice


def recommender(analysis: Analysis) -> None:
    confidence = st.segmented_control(
        "Confidence",
        (0.8, 0.9, 0.95, 0.99),
        default=0.95,
        required=True,
        format_func="{:.0%}".format,
        key="confidence",
        help="How often the promise holds for new people like these.",
        **IN_URL,
    )
    left, right = st.columns(2, border=True)
    with left:
        suggested = round(analysis.raw.central_gap / 2, decimal_places(analysis.raw.central_gap, 2))
        max_gap = st.number_input(
            "Keep the gap under",
            0.0,
            value=suggested,
            step=suggested / 10 or 0.1,
            format="%g",
            key=f"max_gap_{suggested:g}",
            persist_state="session",
        )
        _offer(
            analysis,
            "gap",
            panels.remembered(
                analysis, ("gap", max_gap, confidence), lambda: gap_advice(analysis, max_gap, confidence)
            ),
        )
    with right:
        if analysis.held_out.has_outcomes:
            extra = (
                st.number_input(
                    "Or add at most this much error (%)",
                    0.0,
                    1e6,
                    5.0,
                    1.0,
                    format="%g",
                    key="max_error",
                    **IN_URL,
                )
                / 100
            )
            _offer(
                analysis,
                "error",
                panels.remembered(
                    analysis, ("error", extra, confidence), lambda: error_advice(analysis, extra, confidence)
                ),
            )
        else:
            st.write(
                "With an outcome column, you could also ask for the smallest gap at a given cost in error."
            )
    st.caption(
        "The held-out rows make this choice. Once you use it, every page labels them as the choosing rows, not as an untouched test."
    )


def _offer(analysis: Analysis, key: str, advice: Advice) -> None:
    st.write(plain(advice.text))
    if advice.tau is not None:
        st.button(
            f"Move the slider to τ = {advice.tau:.2f}",
            f"use_{key}",
            on_click=state.adopt_recommendation,
            args=(analysis.settings, advice.tau),
        )
