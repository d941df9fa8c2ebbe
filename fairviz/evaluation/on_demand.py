"""How an evaluation's figures are worked out once and, in a sketch, blended."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

import numpy as np

from fairviz.evaluation.blending import blends
from fairviz.evaluation.sweep import Sweep
from fairviz.numerics.curves import Floats
from fairviz.rules.base import Calibration, Rule
from fairviz.rules.sketches import STEP_TAUS, bracket

T = TypeVar("T")


@dataclass(frozen=True, eq=False, repr=False)
class OnDemand:
    sweep: Sweep
    tau: float
    solved: Rule | None  # None in a sketch, which is blended from rough solves for a drag
    chosen: bool = False  # these rows picked the tolerance, and are no longer an untouched test of it
    _found: dict[str, Any] = field(default_factory=dict)

    def sketch(self, tau: float) -> Self:
        """A quick stand-in for ``at``, for a drag. A τ out of reach gives the tightest rule that there is."""
        return type(self)(self.sweep, tau, None, self.chosen, self.sweep.sketched.get(tau, {}))

    @property
    def exact(self) -> bool:
        return self.solved is not None

    @property
    def rule(self) -> Rule:
        return self.solved or self.sweep.sketches.at(self.tau)

    @property
    def calibration(self) -> Calibration:
        return self.sweep.calibration

    def _get(self, name: str, compute: Callable[[], T]) -> T:
        if name not in self._found:
            self._found[name] = compute()
        return self._found[name]

    def _number(self, name: str, compute: Callable[[], T], taus: Floats | None = None) -> T:
        """A sketch computes the property ``name`` only at ``taus``, and blends it in between."""
        found = self._found
        if name not in found:
            solved = None if self.exact else self.sweep.sketches.taus if taus is None else taus
            if solved is None or self.tau in solved.tolist():
                found[name] = compute()
            else:
                self._blend(name, solved)
        return found[name]

    def _blend(self, name: str, solved: Floats) -> None:
        """A drag wants every step, and all of them together cost little more than one."""
        steps = set(STEP_TAUS.tolist()) - set(solved.tolist())
        wanted = {t: self.sweep.sketched[t] for t in sorted(steps)} if self.tau in steps else {}
        wanted[self.tau] = self._found
        taus = list(wanted)
        around = solved[bracket(solved, taus[0])[0] : bracket(solved, taus[-1])[0] + 2]
        values = [getattr(self.sketch(tau), name) for tau in around.tolist()]
        places = np.interp(taus, around, np.arange(len(around)))
        for found, value in zip(wanted.values(), blends(values, places), strict=True):
            found[name] = value

    def _measured(self, name: str, find: Callable[[Sequence[Rule]], list[T]], taus: Floats) -> T:
        if self.exact:
            return self._get(name, lambda: find([self.rule])[0])
        return self._sketched(name, find, taus, self.sweep.measure.stack_size)

    def _audited(self, name: str, find: Callable[[Sequence[Rule], bool], list[T]]) -> T:
        if self.exact:
            return self._get(name, lambda: find([self.rule], False)[0])
        sweep = self.sweep
        return self._sketched(name, lambda rules: find(rules, True), sweep.audit_taus, sweep.audit.stack_size)

    def _sketched(self, name: str, find: Callable[[Sequence[Rule]], list[T]], taus: Floats, size: int) -> T:
        """As ``_number``, where ``size`` neighbours among ``taus`` cost little more than one."""

        def with_neighbours() -> T:
            start = int(taus.searchsorted(self.tau)) // size * size
            some = taus[start : start + size].tolist()
            for tau, value in zip(some, find(list(map(self.sweep.sketches.at, some))), strict=True):
                self.sweep.sketched[tau][name] = value
            return self.sweep.sketched[self.tau][name]

        return self._number(name, with_neighbours, taus)
