"""The three questions that pick a tolerance."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from fairviz.dashboard import actions, controls, panels, state, url
from fairviz.dashboard.focus import gap_limit
from fairviz.dashboard.settings import Settings
from fairviz.dashboard.text import plain
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.advice import Advice, budget_advice, error_advice, gap_advice
from fairviz.plotting.formats import tau_text
from fairviz.plotting.units import SHARE, Quantity, units_of


@dataclass(frozen=True)
class _Question:
    name: str
    advise: Callable[[Evaluation, float, float], Advice]
    limit: float  # as fairviz holds it
    quantity: Quantity
    owner: str = ""


def recommender(settings: Settings, evaluation: Evaluation) -> None:
    confidence = controls.choice(
        st.segmented_control,
        "Confidence",
        "confidence",
        {level: f"{level:.0%}" for level in (0.8, 0.9, 0.95, 0.99)},
        0.95,
        help="How often the promise holds for new people like these.",
    )
    asks: list[Callable[[Settings, Evaluation], _Question]] = [
        _gap,
        *[_error] * evaluation.sample.has_outcomes,
        _budget,
    ]
    columns = st.columns(len(asks), border=True)
    questions = []
    for column, ask in zip(columns, asks, strict=True):  # all are drawn before any slow answer
        with column:
            questions.append(ask(settings, evaluation))
    for column, question in zip(columns, questions, strict=True):
        with column:
            _answer(settings, evaluation, question, confidence)
    if evaluation.role != "calibration":
        st.caption(
            "The held-out rows make this choice. Once you use it, every page labels them as the choosing "
            "rows, not as an untouched test."
        )


def _gap(settings: Settings, evaluation: Evaluation) -> _Question:
    gap, half = units_of(evaluation).gap, evaluation.gap_before / 2
    suggested = float(gap.held(float(f"{gap.shown(half):.2g}")))
    limit = gap_limit(settings, evaluation, placeholder=f"{gap.as_typed(suggested)}, half of today's")
    return _Question("max_gap", gap_advice, suggested if limit is None else limit, gap, settings.owner)


def _error(*_: object) -> _Question:
    return _Question(
        "max_error", error_advice, _share("Or add at most this much error", "max_error", 5.0), SHARE
    )


def _budget(*_: object) -> _Question:
    return _Question("budget", budget_advice, _share("Or change the total by at most", "budget", 2.0), SHARE)


def _share(label: str, key: str, default: float) -> float:
    typed = controls.number(
        st.number_input, SHARE.label(label), key, 0.0, 1e6, default, step=1.0, format="%g"
    )
    return float(SHARE.held(typed))


def _answer(settings: Settings, evaluation: Evaluation, question: _Question, confidence: float) -> None:
    advice = panels.remembered(
        settings,
        (question.name, question.limit, confidence),
        lambda: question.advise(evaluation, question.limit, confidence),
        "Searching for the tolerance",
    )
    st.write(plain(advice.text))
    if advice.tau is not None:
        if actions.button(f"Move the slider to τ = {tau_text(advice.tau)}", f"use_{question.name}"):
            _adopt(settings, advice.tau)
    elif advice.best_limit is not None and advice.best_tau is not None:
        label = plain(
            f"Accept {question.quantity.as_typed(advice.best_limit)}, at τ = {tau_text(advice.best_tau)}"
        )
        if actions.button(label, f"accept_{question.name}"):
            typed = float(f"{question.quantity.shown(advice.best_limit):.12g}")
            url.write(url.owned(question.name, question.owner), typed)
            _adopt(settings, advice.best_tau)


def _adopt(settings: Settings, tau: float) -> None:
    state.adopt_recommendation(settings, tau)
    st.rerun()
