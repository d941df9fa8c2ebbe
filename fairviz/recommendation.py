"""Which tolerance to pick."""

from collections.abc import Callable

from fairviz.calibration import Rule
from fairviz.errors import InputError
from fairviz.uncertainty import Uncertainty

STEPS, STRIDE = 100, 5


def loosest_within_gap(uncertainty: Uncertainty, max_gap: float) -> float | None:
    """The largest τ whose population gap is within ``max_gap`` with confidence, or None."""
    return _first_passing(
        uncertainty, range(STEPS, -1, -1), lambda rule: uncertainty.gap_ceiling(rule) <= max_gap
    )


def least_gap_within_error(uncertainty: Uncertainty, max_extra_error: float) -> float | None:
    """The τ of least gap among those whose error grows by at most the share ``max_extra_error``, or None."""
    held_out = uncertainty.held_out
    if not held_out.has_outcomes:
        raise InputError("max_extra_error needs the outcomes y.")

    def affordable(rule: Rule) -> bool:
        return uncertainty.extra_error_ceiling(rule) <= max_extra_error

    tightest = _first_passing(uncertainty, range(STEPS + 1), affordable)
    if tightest is None:
        return None
    # Near parity, a tighter rule can overfit and widen the held-out gap again.
    taus = [tightest, *(step / STEPS for step in range(0, STEPS + 1, STRIDE) if step / STEPS > tightest)]
    rules = {tau: held_out.calibration.rule(tau) for tau in taus}
    return next(
        tau for tau in sorted(taus, key=lambda tau: uncertainty.gap(rules[tau])) if affordable(rules[tau])
    )


def _first_passing(uncertainty: Uncertainty, steps: range, passes: Callable[[Rule], bool]) -> float | None:
    """Stride along the slider's steps until one passes, then look at those just skipped."""
    calibration = uncertainty.held_out.calibration

    def step_passes(step: int) -> bool:
        return passes(calibration.rule(step / STEPS))

    for place in range(0, len(steps), STRIDE):
        if step_passes(steps[place]):
            return next(filter(step_passes, steps[max(place - STRIDE + 1, 0) : place]), steps[place]) / STEPS
    return None
