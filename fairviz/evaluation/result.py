"""Everything that a page or a report shows about one choice of settings."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from fairviz.dashboard.settings import Settings
from fairviz.datasets.dataset import Scored
from fairviz.datasets.synthetic import Simulation
from fairviz.evaluation.measuring import Measurement
from fairviz.evaluation.sweep import Sweep
from fairviz.inputs.groups import shortened
from fairviz.numerics.distances import pairs
from fairviz.rules.calibration import Rule, bracket
from fairviz.rules.kinds import unit_of
from fairviz.system.progress import Progress


@dataclass(frozen=True)
class Position:
    """A place on the slider: solved exactly, or blended from its neighbours for a drag."""

    tau: float
    exact: bool = True


class Analysis:
    def __init__(self, settings: Settings, scored: Scored, sweep: Sweep, progress: Progress) -> None:
        self.settings, self.sweep, self.about = settings, sweep, scored.about
        self.calibration, self.held_out = sweep.calibration, sweep.held_out
        simulated = isinstance(settings.scoring.source, Simulation)
        self.title = f"Simulated: {self.about.title}" if simulated else self.about.title
        self.names = self.calibration.group_index.names
        self.short_names = shortened(self.names)
        self.unit = unit_of(scored.about, settings.options.link)
        is_bare = self.held_out.scale in ("value", "ranking") and not self.about.log_money
        self.gap_unit = f"{self.unit} units" if is_bare else self.unit
        self.calibration_sizes, self.test_sizes = scored.sizes
        self.raw = self.held_out.measure(None, settings.threshold)
        self.measurements: list[Measurement] = []
        for rule in sweep.rules:
            progress((len(self.measurements) + 0.5) / len(sweep.rules), "Measuring on held-out rows")
            self.measurements.append(self.held_out.measure(rule, settings.threshold))
        self._exact = lru_cache(maxsize=16)(
            lambda tau: sweep.held_out.measure(sweep.exact(tau), settings.threshold)
        )

    def slider_place(self, tau: float | None, epsilon: float | None) -> float:
        """The τ of a tolerance given either way."""
        rule = self.calibration.rule(tau, epsilon)
        return self.calibration.tau_of(rule.epsilon) if rule.tau is None else rule.tau

    def rule(self, position: Position) -> Rule:
        return self.sweep.exact(position.tau) if position.exact else self.calibration.sketch(position.tau)

    def measurement(self, position: Position) -> Measurement:
        if position.exact:
            return self._exact(position.tau)
        place, share = bracket(self.sweep.taus, position.tau)
        return (
            self.measurements[place].blend(self.measurements[place + 1], share)
            if share
            else self.measurements[place]
        )

    @cached_property
    def widest_pair(self) -> tuple[int, int]:
        """The two groups furthest apart on the calibration rows, before adjustment."""
        first, second = np.transpose(pairs(len(self.names)))[self.raw.calibration_pairs.argmax()].tolist()
        return first, second
