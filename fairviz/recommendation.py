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


def tightest_within_error(uncertainty: Uncertainty, max_extra_error: float) -> float | None:
    """The smallest τ whose error grows by at most the share ``max_extra_error`` with confidence, or None."""
    if not uncertainty.held_out.has_outcomes:
        raise InputError("max_extra_error needs the outcomes y.")
    return _first_passing(
        uncertainty, range(STEPS + 1), lambda rule: uncertainty.extra_error_ceiling(rule) <= max_extra_error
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
