"""How sure the held-out numbers are."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairviz.evaluation.measuring import HeldOut
from fairviz.numerics.curves import Floats, ranks
from fairviz.numerics.distances import central_ranks, gap, largest_gap, pair_gaps
from fairviz.numerics.resampling import MeanResampler, resampled_ranks, rows_at_ranks, thinned
from fairviz.rules.calibration import Rule

RESAMPLES = 400
FEWEST_ROWS = 20


@dataclass(frozen=True)
class Interval:
    low: float
    high: float


class Uncertainty:
    """One set of resamples, shared by every tolerance. W∞ is taken over the central 98% of ranks."""

    def __init__(self, held_out: HeldOut, confidence: float = 0.95) -> None:
        self.held_out, self.confidence = held_out, confidence
        self.norm = held_out.norm
        # A far quantile needs enough resamples beyond it.
        self._n_resamples = max(RESAMPLES, round(10 / (1 - confidence)))
        # Plain percentiles are too narrow for small or skewed samples. benchmarks/coverage.py checks this.
        self._widening = 1.08 + 1.5 / np.sqrt(min(group.effective_size for group in held_out.groups))
        self._measured = (
            central_ranks(held_out.n_ranks) if self.norm == np.inf else slice(0, held_out.n_ranks)
        )
        self._columns, self._masses = thinned(self._measured)
        at, generator = ranks(held_out.n_ranks)[self._columns], self._generator(0)
        self._ranks = np.array(
            [resampled_ranks(g, at, self._n_resamples, generator) for g in held_out.groups]
        )
        self._rows, self._places = [], []
        for group, drawn in zip(held_out.groups, self._ranks, strict=True):
            rows = rows_at_ranks(group, drawn)
            used = np.zeros(len(group), bool)
            used[rows] = True
            self._rows.append(group.take(np.flatnonzero(used)))
            self._places.append((np.cumsum(used) - 1)[rows])

    @cached_property
    def shortage(self) -> str | None:
        """Why these rows can promise nothing, if that is so."""
        held_out, names = self.held_out, self.held_out.calibration.group_index.names
        sizes = np.zeros(len(names))
        sizes[held_out.present] = [group.effective_size for group in held_out.groups]
        if sizes.min() > FEWEST_ROWS - 0.5:
            return None
        weighted = "" if held_out.groups[0].weights is None else ", allowing for weights"
        return (
            f"Intervals need {FEWEST_ROWS} held-out rows in every group, "
            f"but {names[sizes.argmin()]} has {sizes.min():.0f}{weighted}."
        )

    def gap(self, rule: Rule) -> float:
        return gap(self.held_out.curves(rule)[:, self._measured], self.norm)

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
        curves = self.held_out.curves(rule)
        order = np.argsort(curves, axis=None, kind="stable")
        running = np.cumsum(np.repeat(self.held_out.shares, curves.shape[1])[order]) / curves.shape[1]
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

    def intervals(self, rule: Rule) -> dict[str, float]:
        """The columns that a frontier gains from resampling."""
        gaps, change = self.gap_interval(rule), self.error_change_interval(rule)
        return {
            "gap_low": gaps.low,
            "gap_high": gaps.high,
            "error_change_low": change.low,
            "error_change_high": change.high,
        }

    def _resample(self, rule: Rule) -> tuple[Floats, Floats]:
        adjusted = self.held_out.adjust(rule, self._rows)
        resampled = np.empty(self._ranks.shape)
        for values, places, out in zip(adjusted, self._places, resampled, strict=True):
            values.take(places, out=out, mode="clip")
        return self.held_out.curves(rule), resampled

    def _ceiling(self, curves: Floats, resampled: Floats, level: float) -> float:
        # The resamples use fewer ranks, so they give only the margin.
        seen = gap(curves[:, self._columns], self.norm, self._masses)
        margin = self._quantile(largest_gap(resampled, self.norm, self._masses), level) - seen
        return gap(curves[:, self._measured], self.norm) + max(margin, 0.0)

    def _quantile(self, resampled: Floats, level: float) -> float:
        middle, far = np.quantile(resampled, [0.5, level])
        return float(middle + self._widening * (far - middle))

    def _errors(self, rule: Rule | None) -> Floats:
        held_out = self.held_out
        errors = held_out.row_errors(held_out.adjust(rule, held_out.groups))
        return held_out.shares @ [sampler.means(e) for sampler, e in zip(self._samplers, errors, strict=True)]

    @cached_property
    def _raw_errors(self) -> Floats:
        return self._errors(None)

    @cached_property
    def _samplers(self) -> list[MeanResampler]:
        generator = self._generator(1)
        return [MeanResampler(group, self._n_resamples, generator) for group in self.held_out.groups]

    def _generator(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.held_out.calibration.options.random_state, stream])
