"""Rules across the whole slider, for one data set and one set of options."""

from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from fairviz.calibration import Calibration, Rule
from fairviz.core.solvers.path import ANCHORS, Path
from fairviz.frontier import HeldOut
from fairviz.progress import Progress
from fairviz.uncertainty import Uncertainty

FRAMES = 3 * ANCHORS
FRAME_TAUS = np.arange(FRAMES + 1) / FRAMES
# Ties matter when keeping them makes exact parity this much dearer than a lottery would.
TIES_MATTER_FROM = 1.5


def bracket(taus: np.ndarray, tau: float) -> tuple[int, float]:
    """The place in ``taus`` at or before ``tau``, and how far on ``tau`` is toward the next."""
    place = min(int(taus.searchsorted(tau, "right")) - 1, len(taus) - 2)
    return place, (tau - taus[place]) / (taus[place + 1] - taus[place])


class Sweep:
    def __init__(self, calibration: Calibration, held_out: HeldOut, progress: Progress) -> None:
        self.calibration, self.held_out = calibration, held_out
        self.exact = lru_cache(maxsize=16)(calibration.rule)
        # A slow path is solved at its anchors, and just above zero where it bends most.
        self.taus = FRAME_TAUS if calibration.path.is_quick else FRAME_TAUS[[0, 1, *range(3, FRAMES + 1, 3)]]
        self.rules: list[Rule] = []
        for tau in self.taus.tolist():
            progress(len(self.rules) / len(self.taus), "Finding the least costly adjustments")
            self.rules.append(calibration.rule(tau))

    def blended(self, tau: float) -> Rule:
        place, share = bracket(self.taus, tau)
        return self.rules[place].blend(self.rules[place + 1], share) if share else self.rules[place]

    @cached_property
    def uncertainty(self) -> Uncertainty:
        return Uncertainty(self.held_out)

    @cached_property
    def intervals(self) -> pd.DataFrame:
        """95% intervals at the anchors, indexed by τ."""
        taus = FRAME_TAUS[::3].tolist()
        return pd.DataFrame([self.uncertainty.intervals(self.blended(tau)) for tau in taus], index=taus)

    @cached_property
    def ties_matter(self) -> bool:
        source = self.calibration
        if (np.diff(source.curves) > 0).all():
            return False
        kept, split = (
            Path(source.curves, source.shares, 2, keep_ties=keep).problem for keep in (True, False)
        )
        return kept.rise(kept.parity) > TIES_MATTER_FROM * split.rise(split.parity) + kept.rounding
