"""A recommended tolerance, and the words for it."""

from dataclasses import dataclass

import numpy as np

from fairviz.evaluation.result import Evaluation
from fairviz.plotting.accuracy import accuracy_of
from fairviz.plotting.formats import number


@dataclass(frozen=True)
class Advice:
    tau: float | None
    text: str


def gap_advice(evaluation: Evaluation, max_gap: float, confidence: float) -> Advice:
    found = evaluation.recommend(max_gap=max_gap, confidence=confidence)
    tau = found.tau
    promise = f"{_the_gap(evaluation)} under {max_gap:g} with {confidence:.0%} confidence"
    if tau is not None:
        return Advice(tau, f"τ = {tau:.2f} is the loosest tolerance that keeps {promise}.")
    return Advice(None, f"No tolerance keeps {promise}. {found.reason}")


def error_advice(evaluation: Evaluation, max_extra_error: float, confidence: float) -> Advice:
    found = evaluation.recommend(max_extra_error=max_extra_error, confidence=confidence)
    tau = found.tau
    error = accuracy_of(evaluation.sample).error_name
    promise = f"adds at most {100 * max_extra_error:g}% to the {error} with {confidence:.0%} confidence"
    if tau is None:
        return Advice(None, f"No tolerance {promise}. {found.reason}")
    gap = number(evaluation.at(tau).after.central_gap)
    return Advice(
        tau,
        f"τ = {tau:.2f} gives the smallest gap of any tolerance that {promise}. "
        f"On these rows it leaves {_the_gap(evaluation)} at {gap}.",
    )


def _the_gap(evaluation: Evaluation) -> str:
    return "the gap over the central 98% of ranks" if evaluation.sample.norm == np.inf else "the gap"
