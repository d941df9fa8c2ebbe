"""Everything that a page or a report shows about one choice of settings."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from fairviz.analysis.scales import unit_of
from fairviz.analysis.settings import Settings
from fairviz.analysis.sweep import Sweep
from fairviz.calibration import Rule, bracket
from fairviz.core.distances import pairs
from fairviz.datasets.dataset import Scored
from fairviz.datasets.synthetic import Simulation
from fairviz.frontier import Reading
from fairviz.groups import shortened
from fairviz.progress import Progress


@dataclass(frozen=True)
class Moment:
    """A place on the slider: solved exactly, or blended from its neighbours for a drag."""

    tau: float
    exact: bool = True


class Analysis:
    def __init__(self, settings: Settings, scored: Scored, sweep: Sweep, progress: Progress) -> None:
        self.settings, self.sweep, self.about = settings, sweep, scored.about
        self.calibration, self.held_out = sweep.calibration, sweep.held_out
        simulated = isinstance(settings.scoring.source, Simulation)
        self.title = f"Simulated: {self.about.title}" if simulated else self.about.title
        self.names = self.calibration.roster.names
        self.short_names = shortened(self.names)
        self.unit = unit_of(scored.about, settings.options.link)
        is_bare = self.held_out.scale in ("value", "ranking") and not self.about.log_money
        self.gap_unit = f"{self.unit} units" if is_bare else self.unit
        self.calibration_sizes, self.test_sizes = scored.sizes
        self.raw = self.held_out.read(None, settings.threshold)
        self.readings: list[Reading] = []
        for rule in sweep.rules:
            progress((len(self.readings) + 0.5) / len(sweep.rules), "Measuring on held-out rows")
            self.readings.append(self.held_out.read(rule, settings.threshold))
        self._exact = lru_cache(maxsize=16)(
            lambda tau: sweep.held_out.read(sweep.exact(tau), settings.threshold)
        )

    def slider_place(self, tau: float | None, epsilon: float | None) -> float:
        """The τ of a tolerance given either way."""
        rule = self.calibration.rule(tau, epsilon)
        return self.calibration.tau_of(rule.epsilon) if rule.tau is None else rule.tau

    def rule(self, moment: Moment) -> Rule:
        return self.sweep.exact(moment.tau) if moment.exact else self.calibration.sketch(moment.tau)

    def reading(self, moment: Moment) -> Reading:
        if moment.exact:
            return self._exact(moment.tau)
        place, share = bracket(self.sweep.taus, moment.tau)
        return self.readings[place].blend(self.readings[place + 1], share) if share else self.readings[place]

    @cached_property
    def widest_pair(self) -> tuple[int, int]:
        """The two groups furthest apart on the calibration rows, before adjustment."""
        first, second = np.transpose(pairs(len(self.names)))[self.raw.calibration_pairs.argmax()].tolist()
        return first, second
