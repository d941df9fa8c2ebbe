"""Which tolerance to pick."""

from collections.abc import Callable
from dataclasses import dataclass

from fairviz.errors import InputError
from fairviz.evaluation.intervals import Uncertainty
from fairviz.evaluation.sweep import Sweep
from fairviz.rules.base import Rule
from fairviz.rules.options import check_not_negative

STEPS, STRIDE = 100, 5
RISING = [step / STEPS for step in range(STEPS + 1)]


@dataclass(frozen=True)
class Recommendation:
    tau: float | None
    reason: str = ""  # why there is none
    # With no τ for a wanted gap: the smallest limit that can be promised, and the τ that gives it.
    best_limit: float | None = None
    best_tau: float | None = None


def recommend(
    sweep: Sweep,
    confidence: float,
    max_gap: float | None,
    max_extra_error: float | None,
    max_total_change: float | None,
) -> Recommendation:
    if sum(limit is not None for limit in (max_gap, max_extra_error, max_total_change)) != 1:
        raise InputError("Give one of max_gap, max_extra_error and max_total_change.")
    uncertainty = sweep.uncertainty_at(confidence)
    if max_gap is not None:
        tau = loosest_within_gap(uncertainty, check_not_negative("max_gap", max_gap))
    else:
        tau = least_gap_within_error(uncertainty, check_not_negative("max_extra_error", max_extra_error))
    return Recommendation(None, sweep.shortage) if sweep.shortage else Recommendation(tau)


def loosest_within_gap(uncertainty: Uncertainty, max_gap: float) -> float | None:
    """The largest τ whose population gap is within ``max_gap`` with confidence, or None."""
    return _first_passing(uncertainty, RISING[::-1], lambda rule: uncertainty.gap_ceiling(rule) <= max_gap)


def least_gap_within_error(uncertainty: Uncertainty, max_extra_error: float) -> float | None:
    """The τ of least gap among those whose error grows by at most the share ``max_extra_error``, or None."""
    calibration = uncertainty.sample.calibration
    if not uncertainty.sample.has_outcomes:
        raise InputError("max_extra_error needs the outcomes y.")

    def affordable(rule: Rule) -> bool:
        return uncertainty.extra_error_ceiling(rule) <= max_extra_error

    tightest = _first_passing(uncertainty, RISING, affordable)
    if tightest is None:
        return None
    # Near parity, a tighter rule can overfit and widen the held-out gap again.
    taus = [tightest, *(tau for tau in RISING[::STRIDE] if tau > tightest)]
    taus.sort(key=lambda tau: uncertainty.gap(calibration.sketch(tau)))
    return next(tau for tau in taus if tau == tightest or affordable(calibration.rule(tau)))


def _first_passing(
    uncertainty: Uncertainty, taus: list[float], passes: Callable[[Rule], bool]
) -> float | None:
    """Sketches find the place, since a solve can be slow. Only an exact rule is ever the answer."""
    if uncertainty.shortage:
        return None
    calibration = uncertainty.sample.calibration

    def sketch_passes(place: int) -> bool:
        return passes(calibration.sketch(taus[place]))

    def rule_passes(place: int) -> bool:
        return passes(calibration.rule(taus[place]))

    stride = next(filter(sketch_passes, range(0, len(taus), STRIDE)), None)
    if stride is None:
        return None
    guess = next(filter(sketch_passes, range(max(stride - STRIDE + 1, 0), stride)), stride)
    found = next(filter(rule_passes, range(guess, len(taus))), None)
    if found is None:
        return None
    while 0 < found <= guess and rule_passes(found - 1):
        found -= 1
    return taus[found]
