"""What the evaluations of one fit on one sample share, whatever their tolerance."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any

import numpy as np
from propcache import cached_property

from fairviz.datasets.dataset import About, Scored
from fairviz.errors import InputError
from fairviz.evaluation.audit import Auditor
from fairviz.evaluation.cell_rows import FEWEST_THINNED
from fairviz.evaluation.intervals import Uncertainty
from fairviz.evaluation.measurement import Measurement, Meter
from fairviz.evaluation.outcome_audit import OutcomeAuditor
from fairviz.evaluation.proxies import proxy_auc
from fairviz.evaluation.sample import Sample
from fairviz.evaluation.segment_audit import SegmentAuditor
from fairviz.inputs.groups import Rows
from fairviz.numerics.curves import Floats
from fairviz.rules.base import Calibration, Rule
from fairviz.rules.kinds import scale_of
from fairviz.rules.sketches import FRAME_TAUS, STEP_TAUS, Sketches

MANY_ROWS = 200_000
IN_SAMPLE = "These rows were used to fit the rule, so they cannot say how it does on new people."


@dataclass(frozen=True, eq=False)
class Sweep:
    calibration: Calibration
    rows: Rows  # with the calibration's codes
    about: About
    threshold: float = 0.5
    confidence: float = 0.95
    in_sample: bool = False  # the rule was fitted on these rows
    scored: Scored | None = None  # where the rows came from, if that is known
    n_ranks: int | None = None  # for the gaps; by default each pair's own
    halves: tuple[Rows, ...] = ()  # the same rows, where they are just the calibration and test rows
    every_step: bool = False  # a sketch at one of the slider's steps is solved exactly

    def __getstate__(self) -> dict[str, Any]:
        """A pickle leaves out what can be worked out again."""
        return {one.name: getattr(self, one.name) for one in fields(self)}

    @cached_property
    def solve(self) -> Callable[[float | None, float | None], tuple[Rule, dict[str, Any]]]:
        """The rule at a τ or an ε, and a place for what is worked out from it. The latest are kept."""
        source = self.calibration
        return lru_cache(maxsize=16)(lambda tau, epsilon: (source.rule(tau, epsilon), {}))

    @cached_property
    def sketches(self) -> Sketches:
        return self.calibration.step_sketches if self.every_step else self.calibration.sketches

    @cached_property
    def sketched(self) -> dict[float, dict[str, Any]]:
        """What has been worked out for the sketch at each solved τ, and at a slider's steps and frames."""
        taus = np.concatenate([self.sketches.taus, STEP_TAUS, FRAME_TAUS])
        return {tau: {} for tau in taus.tolist()}

    @cached_property
    def sample(self) -> Sample:
        scale = scale_of(self.about.kind, self.calibration.options.link)
        return Sample(
            self.rows, self.calibration, scale, self.about.log_money, self.n_ranks, halves=self.halves
        )

    @cached_property
    def anchor_taus(self) -> Floats:
        return np.union1d(FRAME_TAUS[::3], min(self.calibration.least_tau, 1.0))

    @property
    def curve_taus(self) -> Floats:
        """Curves are drawn only at the frames."""
        return FRAME_TAUS if self.every_step else self.sketches.taus

    @property
    def has_exact_steps(self) -> bool:
        """Whether a sketch at any of the slider's steps has the figures of an exact solve."""
        return self.every_step and len(self.of_everyone.sample) < FEWEST_THINNED

    @cached_property
    def audit_taus(self) -> Floats:
        """A drag over many rows blends fewer audits: the anchors, and those by each end."""
        solved = self.sketches.taus
        if self.every_step or self.calibration.segment_index or len(self.rows.scores) < MANY_ROWS:
            return solved
        return np.union1d(self.anchor_taus, solved[[1, -2]])

    @cached_property
    def measure(self) -> Meter:
        return Meter(self.sample, self.threshold)

    @cached_property
    def audit(self) -> Auditor:
        return Auditor(self.sample, self.threshold)

    @cached_property
    def outcome_audit(self) -> OutcomeAuditor:
        return OutcomeAuditor(self.sample, self.threshold)

    @cached_property
    def raw(self) -> Measurement:
        return self.measure(None)

    @cached_property
    def raw_curves(self) -> Floats:
        return self.sample.curves([None])[0]

    @cached_property
    def uncertainty(self) -> Uncertainty:
        return Uncertainty(self.sample, self.confidence)

    def uncertainty_at(self, confidence: float) -> Uncertainty:
        return self.uncertainty if confidence == self.confidence else Uncertainty(self.sample, confidence)

    @property
    def shortage(self) -> str | None:
        """Why these rows give no intervals and no recommendation, if that is so."""
        return IN_SAMPLE if self.in_sample else self.uncertainty.shortage

    @cached_property
    def segment_auditor(self) -> SegmentAuditor:
        sample = self.sample
        if self.rows.segments is None:
            raise InputError("There are no segments. Give control_features, or within= to explore.")
        if not sample.by_segment:
            sample = Sample(
                self.rows, self.calibration, sample.scale, sample.log_money, self.n_ranks, by_segment=True
            )
        return SegmentAuditor(sample)

    @cached_property
    def proxy_auc(self) -> float | None:
        return proxy_auc(self.sample)

    @cached_property
    def of_everyone(self) -> "Sweep":
        """The same on every row that gets an adjusted score, held out or not."""
        if self.scored is None or self.scored.test is self.scored.calibration:
            return self
        everyone, fitted = map(self.calibration.matched, (self.scored.everyone, self.scored.calibration))
        is_halved = len(fitted.scores) + len(self.rows.scores) == len(everyone.scores)
        halves = (fitted, self.rows) if is_halved else ()
        return replace(self, rows=everyone, scored=None, in_sample=True, halves=halves)
