"""How sure the held-out numbers are."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairviz.evaluation.sample import Sample
from fairviz.numerics.curves import Floats, measuring_ranks, ranks
from fairviz.numerics.distances import central_ranks, gap, largest_gap, pair_gaps
from fairviz.numerics.resampling import MeanResampler, resampled_ranks, rows_at_ranks, thinned
from fairviz.rules.base import Rule

RESAMPLES = 400
FEWEST_ROWS = 20


@dataclass(frozen=True)
class Interval:
    low: float
    high: float


@dataclass(frozen=True)
class Estimate:
    """What the rows say about the population, over the central ranks. These are the frontier's columns."""

    central_gap: float
    gap_low: float
    gap_high: float
    noise_floor: float  # the gap that identical groups of these sizes would typically show
    noise_floor_high: float
    error_change: float
    error_change_low: float
    error_change_high: float


class Uncertainty:
    """One set of resamples, shared by every tolerance. W∞ is taken over the central 98% of ranks."""

    def __init__(self, sample: Sample, confidence: float = 0.95) -> None:
        self.sample, self.confidence = sample, confidence
        self.norm, self._n_ranks = sample.norm, sample.n_ranks or measuring_ranks(sample.groups)
        self.ranks = (0.01, 0.99) if self.norm == np.inf else (0.0, 1.0)
        # A far quantile needs enough resamples beyond it.
        self._n_resamples = max(RESAMPLES, round(10 / (1 - confidence)))
        # Plain percentiles are too narrow for small or skewed samples. benchmarks/coverage.py checks this.
        self._widening = 1.08 + 1.5 / np.sqrt(min(group.effective_size for group in sample.groups))
        self._measured = central_ranks(self._n_ranks) if self.norm == np.inf else slice(0, self._n_ranks)
        self._columns, self._masses = thinned(self._measured)
        at, generator = ranks(self._n_ranks)[self._columns], self._generator(0)
        self._ranks = np.array([resampled_ranks(g, at, self._n_resamples, generator) for g in sample.groups])
        self._rows, self._places = [], []
        for group, drawn in zip(sample.groups, self._ranks, strict=True):
            rows = rows_at_ranks(group, drawn)
            used = np.zeros(len(group), bool)
            used[rows] = True
            self._rows.append(group.take(np.flatnonzero(used)))
            self._places.append((np.cumsum(used) - 1)[rows])

    @cached_property
    def shortage(self) -> str | None:
        """Why these rows can promise nothing, if that is so."""
        sample, names = self.sample, self.sample.calibration.group_index.names
        sizes = np.zeros(len(names))
        sizes[sample.present] = [group.effective_size for group in sample.groups]
        if sizes.min() > FEWEST_ROWS - 0.5:
            return None
        weighted = "" if sample.groups[0].weights is None else ", allowing for weights"
        return (
            f"Intervals need {FEWEST_ROWS} held-out rows in every group, "
            f"but {names[sizes.argmin()]} has {sizes.min():.0f}{weighted}."
        )

    def gap(self, rule: Rule) -> float:
        return gap(self._curves(rule)[:, self._measured], self.norm)

    def gap_ceiling(self, rule: Rule) -> float:
        """The population's gap is at most this, at the chosen confidence."""
        return self._ceiling(*self._resample(rule), self.confidence)

    def gap_interval(self, rule: Rule) -> Interval:
        curves, resampled = self._resample(rule)
        # Noise only adds to a gap, so percentiles would put the lower end too high. By the triangle
        # inequality, each pair's true gap is at least the one seen less the size of its noise.
        noise = pair_gaps(resampled - curves[:, None, self._columns], self.norm, self._masses)
        typical = np.maximum(noise.mean(axis=1), 1e-300)
        margin = np.quantile((noise / typical[:, None]).max(axis=0), self.confidence) * typical
        low = (pair_gaps(curves[:, self._measured], self.norm) - margin).max()
        return Interval(max(float(low), 0.0), self._ceiling(curves, resampled, (1 + self.confidence) / 2))

    def noise_floor(self, rule: Rule) -> tuple[float, float]:
        """The gap that identical groups of these sizes would show: its median, and its upper quantile."""
        curves = self._curves(rule)
        order = np.argsort(curves, axis=None, kind="stable")
        running = np.cumsum(np.repeat(self.sample.shares, curves.shape[1])[order]) / curves.shape[1]
        pooled = curves.ravel()[order][np.searchsorted(running, ranks(20_000))]
        gaps = largest_gap(
            pooled[(self._ranks * (len(pooled) - 1e-6)).astype(np.intp)], self.norm, self._masses
        )
        return float(np.median(gaps)), float(np.quantile(gaps, self.confidence))

    def error_change_interval(self, rule: Rule) -> Interval:
        changes, tail = self._errors(rule) - self._raw_errors, (1 - self.confidence) / 2
        return Interval(self._quantile(changes, tail), self._quantile(changes, 1 - tail))

    def extra_error_ceiling(self, rule: Rule) -> float:
        """The error grows by at most this share, at the chosen confidence."""
        growth = (self._errors(rule) - self._raw_errors) / np.maximum(self._raw_errors, 1e-100)
        return self._quantile(growth, self.confidence)

    def estimate(self, rule: Rule) -> Estimate:
        gaps, change, sample = self.gap_interval(rule), self.error_change_interval(rule), self.sample
        raw, after = (
            sample.cell_sums(np.concatenate(sample.row_errors(sample.adjust(r)))).sum() for r in (None, rule)
        )
        seen = float((after - raw) / sample.cell_totals.sum())
        return Estimate(
            self.gap(rule), gaps.low, gaps.high, *self.noise_floor(rule), seen, change.low, change.high
        )

    def _curves(self, rule: Rule) -> Floats:
        return np.array([group.curve(self._n_ranks) for group in self.sample.adjusted_groups(rule)])

    def _resample(self, rule: Rule) -> tuple[Floats, Floats]:
        adjusted = [
            self.sample.adjust_some(rule, c, r) for c, r in zip(self.sample.cells, self._rows, strict=True)
        ]
        resampled = np.empty(self._ranks.shape)
        for values, places, out in zip(adjusted, self._places, resampled, strict=True):
            values.take(places, out=out, mode="clip")
        return self._curves(rule), resampled

    def _ceiling(self, curves: Floats, resampled: Floats, level: float) -> float:
        # The resamples use fewer ranks, so they give only the margin.
        seen = gap(curves[:, self._columns], self.norm, self._masses)
        margin = self._quantile(largest_gap(resampled, self.norm, self._masses), level) - seen
        return gap(curves[:, self._measured], self.norm) + max(margin, 0.0)

    def _quantile(self, resampled: Floats, level: float) -> float:
        middle, far = np.quantile(resampled, [0.5, level])
        return float(middle + self._widening * (far - middle))

    def _errors(self, rule: Rule | None) -> Floats:
        sample = self.sample
        errors = sample.row_errors(sample.adjust(rule))
        return sample.shares @ [sampler.means(e) for sampler, e in zip(self._samplers, errors, strict=True)]

    @cached_property
    def _raw_errors(self) -> Floats:
        return self._errors(None)

    @cached_property
    def _samplers(self) -> list[MeanResampler]:
        generator = self._generator(1)
        return [MeanResampler(group, self._n_resamples, generator) for group in self.sample.groups]

    def _generator(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.sample.calibration.options.random_state, stream])
