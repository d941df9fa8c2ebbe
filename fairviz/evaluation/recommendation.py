"""Which tolerance to pick."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from fairviz.errors import InputError
from fairviz.evaluation.intervals import Uncertainty
from fairviz.evaluation.refusals import why_gap_stays
from fairviz.evaluation.sweep import Sweep
from fairviz.rules.base import Calibration, Rule
from fairviz.rules.options import check_not_negative
from fairviz.rules.sketches import STEP_TAUS

STRIDE = 10
ROUNDING = 1e-12  # in a share of a total


@dataclass(frozen=True)
class Recommendation:
    """A tolerance for a limit, or the reason why there is none.

    Attributes
    ----------
    tau : float or None
        In steps of 0.01. For a budget, in steps of 0.001, or the smallest in reach.
    reason : str
        Why there is none.
    best_limit, best_tau : float or None
        With no ``tau``: the smallest limit that can be promised, and the τ that gives it.
    seen, bound : float or None
        At ``tau`` or ``best_tau``: the limited quantity on these rows, and the most that it can be.
    ranks : (low, high) or None
        The ranks that ``seen`` and ``bound`` cover. A total covers every row.
    left_out : str
        A sentence on the segments that were too thin to judge, if any.
    """

    tau: float | None
    reason: str = ""
    best_limit: float | None = None
    best_tau: float | None = None
    seen: float | None = None
    bound: float | None = None
    ranks: tuple[float, float] | None = None
    left_out: str = ""


def recommend(
    sweep: Sweep,
    confidence: float,
    max_gap: float | None,
    max_extra_error: float | None,
    max_total_change: float | None,
) -> Recommendation:
    limits = {"max_gap": max_gap, "max_extra_error": max_extra_error, "max_total_change": max_total_change}
    given = [check_not_negative(name, limit) for name, limit in limits.items() if limit is not None]
    if len(given) != 1:
        raise InputError("Give one of max_gap, max_extra_error and max_total_change.")
    if max_total_change is not None:
        if max_total_change > 1:
            raise InputError(f"max_total_change is a share, such as 0.02 for 2%, not {max_total_change!r}.")
        return _tightest_within_budget(sweep, *given)
    if max_extra_error is not None and not sweep.sample.has_outcomes:
        raise InputError("max_extra_error needs the outcomes y.")
    if sweep.shortage:
        return Recommendation(None, sweep.shortage)
    find = _least_gap_within_error if max_gap is None else _loosest_within_gap
    return find(sweep, sweep.uncertainty_at(confidence), *given)


def _loosest_within_gap(sweep: Sweep, uncertainty: Uncertainty, max_gap: float) -> Recommendation:
    search = _Search(sweep, uncertainty.gap_ceiling, loosest_first=True)
    tau = search.nearest(max_gap)
    rule, bound = search.rule(tau), search.exact(tau)
    reason = "" if bound <= max_gap else why_gap_stays(uncertainty, rule, max_gap)
    return _answer(tau, reason, uncertainty.gap(rule), bound, uncertainty.ranks, uncertainty.left_out)


def _least_gap_within_error(sweep: Sweep, uncertainty: Uncertainty, max_extra_error: float) -> Recommendation:
    calibration = sweep.calibration
    search = _Search(sweep, lambda rule: uncertainty.extra_error(rule)[1])
    tau, reason = search.nearest(max_extra_error), ""
    if search.exact(tau) <= max_extra_error:
        # Near parity, a tighter rule can overfit and widen the held-out gap again.
        taus = [tau, *(looser for looser in search.taus[:: STRIDE // 2] if looser > tau)]
        taus.sort(key=lambda tau: uncertainty.gap(calibration.sketches.at(tau)))
        tau = next(tau for tau in taus if search.exact(tau) <= max_extra_error)
    else:
        reason = _moves_even_when_loose(calibration)
    seen, bound = uncertainty.extra_error(search.rule(tau))
    return _answer(tau, reason, seen, bound, uncertainty.ranks)


def _tightest_within_budget(sweep: Sweep, budget: float) -> Recommendation:
    sample = sweep.of_everyone.sample

    @cache
    def total(rule: Rule | None) -> float:
        return float(sample.totals(rule).sum())

    if not (before := total(None)):
        return Recommendation(
            None, "The scores add up to zero, so a change in their total is no share of it."
        )
    search = _Search(sweep, lambda rule: abs(total(rule) / before - 1))
    tau = search.nearest(budget + ROUNDING)
    if search.exact(tau) <= budget + ROUNDING:
        tau, reason = search.refined(tau, budget + ROUNDING), ""
    else:
        reason = _moves_even_when_loose(sample.calibration)
    return _answer(tau, reason, (total(search.rule(tau)) - before) / abs(before), search.exact(tau))


def _moves_even_when_loose(calibration: Calibration) -> str:
    cause = "keep them within the bounds" if calibration.options.cost == "plugin" else "follow the outcomes"
    return f"Even the loosest rule moves scores, to {cause}."


def _answer(
    tau: float,
    reason: str,
    seen: float,
    bound: float,
    ranks: tuple[float, float] | None = None,
    left_out: str = "",
) -> Recommendation:
    found = Recommendation(tau, seen=seen, bound=bound, ranks=ranks, left_out=left_out)
    return replace(found, tau=None, reason=reason, best_limit=bound, best_tau=tau) if reason else found


class _Search:
    """Over the steps of τ that are in reach. Sketches find the place. Only an exact rule is the answer."""

    def __init__(self, sweep: Sweep, measure: Callable[[Rule], float], loosest_first: bool = False) -> None:
        calibration = sweep.calibration
        self._least_tau = least = calibration.least_tau
        rising = STEP_TAUS[least * (1 - 1e-12) <= STEP_TAUS].tolist() or [least]
        self.taus = rising[::-1] if loosest_first else rising
        self.rule = cache(lambda tau: sweep.solve(tau, None)[0])
        self.exact = cache(lambda tau: measure(self.rule(tau)))
        self._rough = cache(lambda tau: measure(calibration.sketches.at(min(tau, 1.0))))
        self._strides = [*range(0, len(self.taus) - 1, STRIDE), len(self.taus) - 1]

    def nearest(self, limit: float) -> float:
        """The first τ whose measure is within the limit or, if there is none, the τ of least measure."""
        passing = (place for place in self._candidates(limit) if self.exact(self.taus[place]) <= limit)
        if (place := next(passing, None)) is None:
            place = self._least()
        while place and self.exact(self.taus[place]) <= limit and self.exact(self.taus[place - 1]) <= limit:
            place -= 1
        return self.taus[place]

    def refined(self, tau: float, limit: float) -> float:
        """Within the step below a τ that passes. One step can be worth more than a small budget."""
        finer = (round(tau - thousandths / 1_000, 3) for thousandths in range(9, 0, -1))
        taus = [*sorted({max(one, self._least_tau) for one in finer} - {tau}), tau]
        return taus[bisect_left(taus, True, hi=len(taus) - 1, key=lambda one: self.exact(one) <= limit)]

    def _candidates(self, limit: float) -> Iterator[int]:
        """The places whose sketch is within the limit.

        A step is skipped if the line between its strides passes too far above the limit for the bends at
        those strides to bring it down. No step of a convex measure is missed.
        """
        for number, start in enumerate(self._strides):
            ends = self._strides[number : number + 2]
            around = slice(max(number - 1, 0), number + 3)
            slopes = np.diff(self._at(self._strides[around])) / np.diff(self._strides[around])
            dip = STRIDE * np.abs(np.diff(slopes)).max() if len(slopes) > 1 else np.inf
            for place in range(start, max(ends[-1], start + 1)):
                if np.interp(place, ends, self._at(ends)) - dip <= limit and self._at([place])[0] <= limit:
                    yield place

    def _least(self) -> int:
        def exact(place: int) -> float:
            return self.exact(self.taus[place])

        candidates = self._candidates(min(self._at(self._strides)))
        place = min(candidates, key=lambda place: self._rough(self.taus[place]))
        while True:
            best = min(range(max(place - 2, 0), min(place + 3, len(self.taus))), key=exact)
            if exact(best) >= exact(place):
                return place
            place = best

    def _at(self, places: list[int]) -> list[float]:
        return [self._rough(self.taus[place]) for place in places]
