"""How sure the differences between models are, when all are measured on the same rows."""

from collections.abc import Sequence

import numpy as np

from fairviz.evaluation.sample import Sample
from fairviz.numerics.curves import Floats, SortedGroup, sort_groups
from fairviz.numerics.resampling import (
    CentralMeans,
    Resampler,
    far_quantiles,
    mean_widening,
    people_in,
    unseen_share,
)
from fairviz.rules.base import Rule


class PairedErrors:
    """Models' errors on the central rows, which are ranked within each group by the models' mean score.

    The samples hold the same people in the same order. A resample weights a person alike for every model.
    """

    def __init__(self, samples: Sequence[Sample], confidence: float = 0.95) -> None:
        self._samples, self._confidence = samples, confidence
        self._measured = [sample.calibration.measured(sample.rows) for sample in samples]
        rows = samples[0].rows
        consensus = np.mean([sample.rows.scores for sample in samples], axis=0)
        everyone = SortedGroup(consensus, weights=rows.weights, places=np.arange(len(consensus)))
        groups = [g for g in sort_groups(everyone, rows.groups.codes, len(rows.groups.labels)) if len(g)]
        self._order = np.concatenate([group.places for group in groups if group.places is not None])
        self._size = min(people_in(group, rows.clusters) for group in groups)
        tail = unseen_share(self._size)
        self.ranks = (tail, 1 - tail)
        resampler = Resampler(groups, rows.clusters, confidence, samples[0].calibration.options.random_state)
        self._means = CentralMeans(groups, tail, resampler)

    def differences(self, rules: Sequence[Rule | None]) -> Floats:
        """At [k, j]: model k's error less model j's, and its low and high ends. All hold together."""
        means = [self._means([errors]) for errors in self._row_errors(rules)]
        seen, resampled = map(np.array, zip(*means, strict=True))
        noise = resampled - seen[:, None]
        differences, noises = seen[:, None] - seen, noise[:, None] - noise
        spreads = np.sqrt(np.square(noises).mean(axis=-1))
        extremes = (noises / np.maximum(spreads, 1e-300)[..., None]).max(axis=(0, 1))
        margins = far_quantiles(extremes, [self._confidence], mean_widening(self._size))[0] * spreads
        # Models that differ only by rounding must not be told apart.
        margins += 1e-12 * np.abs(seen).max() * (1 - np.eye(len(seen)))
        return np.stack([differences, differences - margins, differences + margins], axis=-1)

    def _row_errors(self, rules: Sequence[Rule | None]) -> list[Floats]:
        errors = []
        for sample, rows, rule in zip(self._samples, self._measured, rules, strict=True):
            scores = (rows.scores if rule is None else rule.adjust(rows))[self._order]
            if rows.outcomes is None:
                errors.append((scores - rows.scores[self._order]) ** 2)
            else:
                outcomes = rows.outcomes[self._order]
                errors.append(sample.errors_of(scores, outcomes, self._means.weights))
        return errors
