"""Rules at any tolerance, from those solved at a few."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from fairviz.numerics.curves import Floats
from fairviz.numerics.solvers.path import ANCHORS
from fairviz.system.progress import Progress, silent

if TYPE_CHECKING:
    from fairviz.rules.base import Calibration, Rule

FRAME_TAUS = np.arange(3 * ANCHORS + 1) / (3 * ANCHORS)
STEP_TAUS = np.arange(101) / 100  # where a slider can stop
# A path bends wherever a segment starts to move, so with this few pairs it is solved at every frame.
FEW_PAIRS = 30


def bracket(taus: Floats, tau: float) -> tuple[int, float]:
    """The place in ``taus`` at or before ``tau``, and how far on ``tau`` is toward the next."""
    place = min(int(taus.searchsorted(tau, "right")) - 1, len(taus) - 2)
    return place, (tau - taus[place]) / (taus[place + 1] - taus[place])


@dataclass(frozen=True, eq=False)
class Sketches:
    calibration: "Calibration"
    taus: Floats  # those that are solved
    rough: bool
    _rules: list["Rule"] = field(default_factory=list, init=False, repr=False)

    @classmethod
    def for_a_drag(cls, source: "Calibration") -> "Sketches":
        # A slow path is solved at its anchors, and just above zero where it bends most.
        is_fine = source.is_quick or (source.segment_index is not None and source.n_pairs <= FEW_PAIRS)
        taus = FRAME_TAUS if is_fine else np.union1d(FRAME_TAUS[::3], FRAME_TAUS[1])
        return cls(source, np.union1d(taus, min(source.least_tau, 1.0)), rough=True)

    @classmethod
    def at_every_step(cls, source: "Calibration") -> "Sketches":
        return cls(source, np.union1d(STEP_TAUS, min(source.least_tau, 1.0)), rough=False)

    def at(self, tau: float) -> "Rule":
        """A τ out of reach gives the tightest rule that there is."""
        self.prepare()
        place, share = bracket(self.taus, tau)
        if share in (0, 1):
            return self._rules[place + int(share)]
        return self._rules[place].blend(self._rules[place + 1], share)

    def prepare(self, progress: Progress = silent) -> None:
        if not self._rules:
            source = self.calibration
            epsilons = np.maximum(self.taus * source.baseline_gap, source.least_epsilon)
            self._rules[:] = source.solve_each(epsilons.tolist(), self.rough, progress)
