"""A recommended tolerance, and the words for it."""

from dataclasses import dataclass

import numpy as np

from fairviz.evaluation.intervals import Uncertainty
from fairviz.evaluation.recommendation import least_gap_within_error, loosest_within_gap
from fairviz.evaluation.result import Analysis, Position
from fairviz.plotting.accuracy import accuracy_of
from fairviz.plotting.formats import number


@dataclass(frozen=True)
class Advice:
    tau: float | None
    text: str


def gap_advice(analysis: Analysis, max_gap: float, confidence: float) -> Advice:
    uncertainty = analysis.sweep.uncertainty_at(confidence)
    if uncertainty.shortage:
        return _too_few(uncertainty)
    tau = loosest_within_gap(uncertainty, max_gap)
    promise = f"{_the_gap(analysis)} under {max_gap:g} with {confidence:.0%} confidence"
    if tau is not None:
        return Advice(tau, f"τ = {tau:.2f} is the loosest tolerance that keeps {promise}.")
    best = number(uncertainty.gap_ceiling(analysis.rule(Position(0))))
    return Advice(
        None,
        f"The sample is too small to tell: no tolerance keeps {promise}. "
        f"At exact parity, these rows can promise only {best}.",
    )


def error_advice(analysis: Analysis, max_extra_error: float, confidence: float) -> Advice:
    uncertainty = analysis.sweep.uncertainty_at(confidence)
    if uncertainty.shortage:
        return _too_few(uncertainty)
    tau = least_gap_within_error(uncertainty, max_extra_error)
    error = accuracy_of(analysis.held_out).error_name
    promise = f"adds at most {100 * max_extra_error:g}% to the {error} with {confidence:.0%} confidence"
    if tau is None:
        return Advice(None, f"No tolerance {promise}.")
    gap = number(analysis.measurement(Position(tau)).central_gap)
    return Advice(
        tau,
        f"τ = {tau:.2f} gives the smallest gap of any tolerance that {promise}. "
        f"On these rows it leaves {_the_gap(analysis)} at {gap}.",
    )


def _too_few(uncertainty: Uncertainty) -> Advice:
    return Advice(None, f"The sample is too small to tell. {uncertainty.shortage}")


def _the_gap(analysis: Analysis) -> str:
    return "the gap over the central 98% of ranks" if analysis.held_out.norm == np.inf else "the gap"
