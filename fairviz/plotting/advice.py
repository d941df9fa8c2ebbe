"""A recommended tolerance, and the words for it."""

from dataclasses import dataclass

from fairviz.evaluation.phrases import covered_ranks, level
from fairviz.evaluation.recommendation import Recommendation
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.accuracy import accuracy_of
from fairviz.plotting.cards import total_card
from fairviz.plotting.formats import percent, share_of_total, tau_text
from fairviz.plotting.sentences import squeeze_sentence
from fairviz.plotting.units import SHARE, Quantity, units_of
from fairviz.plotting.wording import all_rows, measured_rows


@dataclass(frozen=True)
class Advice:
    tau: float | None
    text: str
    # With no τ: the smallest limit that can be promised, held and rounded up as the text gives it, and its τ.
    best_limit: float | None = None
    best_tau: float | None = None


def gap_advice(evaluation: Evaluation, max_gap: float, confidence: float) -> Advice:
    found, gap = evaluation.recommend(max_gap=max_gap, confidence=confidence), units_of(evaluation).gap
    promise = f"keeps the gap under {gap.as_typed(max_gap)} {_how_sure(found, confidence)}"
    if found.tau is None:
        return _refusal(promise, found, gap)
    assert found.seen is not None
    text = (
        f"τ = {tau_text(found.tau)} is the loosest tolerance that {promise}, "
        f"where these rows show {gap(found.seen, max_gap)}."
    )
    if (whole := evaluation.at(found.tau).gap) > max_gap:
        text += f" Over all ranks they show {gap(whole, max_gap)}, which is above the limit."
    return _advice(evaluation, found.tau, f"{text} {found.left_out}".strip())


def error_advice(evaluation: Evaluation, max_extra_error: float, confidence: float) -> Advice:
    found = evaluation.recommend(max_extra_error=max_extra_error, confidence=confidence)
    error = accuracy_of(evaluation.sample).error_name
    promise = f"adds at most {SHARE.as_typed(max_extra_error)} to the {error} {_how_sure(found, confidence)}"
    if found.tau is None:
        return _refusal(promise, found, SHARE)
    assert found.seen is not None
    return _advice(
        evaluation,
        found.tau,
        f"τ = {tau_text(found.tau)} gives the smallest gap of any tolerance that {promise}, "
        f"where these rows show {percent(found.seen, signed=True)}. {_gap_bought(evaluation.at(found.tau))}",
    )


def budget_advice(evaluation: Evaluation, max_total_change: float, confidence: float) -> Advice:
    """How small a gap a share of the total buys."""
    found = evaluation.recommend(max_total_change=max_total_change, confidence=confidence)
    budget = SHARE.as_typed(max_total_change)
    if found.tau is None:
        return _refusal(f"changes the total by at most {budget}", found, SHARE)
    assert found.seen is not None
    now, share = evaluation.at(found.tau), share_of_total(found.seen)
    spent = f"{total_card(now).value} ({share})" if units_of(now).is_money else share
    return _advice(
        evaluation,
        found.tau,
        f"A budget of {budget} buys τ = {tau_text(found.tau)}. {_gap_bought(now)} "
        f"Over {all_rows(now)}, the total changes by {spent}.",
    )


def _advice(evaluation: Evaluation, tau: float, text: str) -> Advice:
    return Advice(tau, f"{text} {squeeze_sentence(evaluation.at(tau), 'That rule')}".strip())


def _how_sure(found: Recommendation, confidence: float) -> str:
    return f"with {level(confidence)} confidence" + (f", over {covered_ranks(found)}" if found.ranks else "")


def _gap_bought(now: Evaluation) -> str:
    gap = units_of(now).gap
    before, after = gap(now.gap_before), gap(now.gap, now.gap_before)
    return f"On the {measured_rows(now)}, the gap goes from {before} to {after}."


def _refusal(promise: str, found: Recommendation, quantity: Quantity) -> Advice:
    text = f"No tolerance {promise}. {found.reason}"
    if found.best_limit is None or found.best_tau is None:
        return Advice(None, text)
    limit = quantity.rounded_up(found.best_limit)  # so that asking for the number on the screen succeeds
    offer = f"{quantity.as_typed(limit)}, at τ = {tau_text(found.best_tau)}"
    return Advice(None, f"{text} The smallest limit that can be promised is {offer}.", limit, found.best_tau)
