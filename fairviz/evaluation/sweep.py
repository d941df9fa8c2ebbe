"""Rules across the whole slider, for one data set and one set of options."""

from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from fairviz.evaluation.intervals import Uncertainty
from fairviz.evaluation.measuring import HeldOut
from fairviz.numerics.solvers.path import Path
from fairviz.rules.calibration import FRAME_TAUS, Calibration, Rule
from fairviz.system.progress import Progress

# Ties matter when keeping them makes exact parity this much dearer than a lottery would.
TIES_MATTER_FROM = 1.5


class Sweep:
    def __init__(self, calibration: Calibration, held_out: HeldOut, progress: Progress) -> None:
        self.calibration, self.held_out = calibration, held_out
        self.exact = lru_cache(maxsize=16)(calibration.rule)
        self.taus = calibration.sketch_taus
        self.rules: list[Rule] = []
        for tau in self.taus.tolist():
            progress((len(self.rules) + 0.5) / len(self.taus), "Finding the least costly adjustments")
            self.rules.append(calibration.sketch(tau))

    @cached_property
    def uncertainty(self) -> Uncertainty:
        return Uncertainty(self.held_out)

    def uncertainty_at(self, confidence: float) -> Uncertainty:
        usual = self.uncertainty
        return usual if confidence == usual.confidence else Uncertainty(self.held_out, confidence)

    @cached_property
    def intervals(self) -> pd.DataFrame:
        """95% intervals at the anchors, indexed by τ."""
        taus = FRAME_TAUS[::3].tolist()
        return pd.DataFrame(
            [self.uncertainty.intervals(self.calibration.sketch(tau)) for tau in taus], index=taus
        )

    @cached_property
    def ties_matter(self) -> bool:
        source = self.calibration
        if (np.diff(source.curves) > 0).all():
            return False
        kept, split = (
            Path(source.curves, source.shares, 2, keep_ties=keep).problem for keep in (True, False)
        )
        return kept.rise(kept.parity) > TIES_MATTER_FROM * split.rise(split.parity) + kept.rounding
