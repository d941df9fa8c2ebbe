"""Any rule seen segment by segment, and how much of the overall difference is the mix of segments."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from propcache import cached_property

from fairviz.evaluation.group_figures import label_index
from fairviz.evaluation.sample import Sample
from fairviz.numerics.curves import Floats
from fairviz.rules.base import Rule


@dataclass(frozen=True)
class SegmentFigures:
    """Before or after adjustment. Arrays have a value per segment, NaN where it cannot be measured.

    A difference is the ``lower`` group's mean less the ``higher`` group's: negative overall, at first.
    """

    gaps: Floats
    lower_means: Floats
    higher_means: Floats
    overall_difference: float
    within_difference: float  # the segments' differences, averaged over the two groups' people

    @property
    def differences(self) -> Floats:
        return self.lower_means - self.higher_means

    @property
    def mix_difference(self) -> float:
        """The part of the overall difference that comes from the groups being in different segments."""
        return self.overall_difference - self.within_difference


class SegmentAuditor:
    """``sample`` is split by segment. Differences are between the groups whose means are furthest apart."""

    def __init__(self, sample: Sample) -> None:
        assert sample.rows.segments is not None
        self.sample, self.segments = sample, sample.rows.segments
        self.rows = self._by_cell(list(map(len, sample.cells))).astype(int)
        self.weights = self._by_cell(sample.cell_totals)
        self._raw = sample.totals(None)
        means = self._by_cell(self._raw).sum(axis=0) / sample.group_totals
        order = np.argsort(means, kind="stable")
        self.lower, self.higher = int(order[0]), int(order[-1])  # places among the sample's groups
        compared = np.zeros(len(sample.cells))
        compared[[place for stratum in sample.strata for place in stratum.cells]] = 1
        self.compared = self._by_cell(compared) > 0
        adjusts = [sample.calibration.adjusts(cell.segment, cell.group) for cell in sample.cells]
        self.left_alone = (self.rows * (1 - self._by_cell(adjusts))).sum(axis=1).astype(int)
        self.before = self.figures(None)

    def figures(self, rule: Rule | None, rough: bool = False) -> SegmentFigures:
        sample, pair = self.sample, [self.lower, self.higher]
        gaps = np.full(len(self.rows), np.nan)
        for stratum, found in zip(sample.strata, sample.gaps(rule), strict=True):
            gaps[stratum.segment] = found.max()
        totals, weights = self._by_cell(self._totals(rule, rough))[:, pair], self.weights[:, pair]
        both = (weights > 0).all(axis=1)
        means = np.divide(totals, weights, out=np.full(totals.shape, np.nan), where=weights > 0)
        lower, higher = totals.sum(axis=0) / weights.sum(axis=0)
        differences = means[both, 0] - means[both, 1]
        within = np.average(differences, weights=weights[both].sum(axis=1)) if both.any() else np.nan
        return SegmentFigures(gaps, means[:, 0], means[:, 1], float(lower - higher), float(within))

    def frame(self, after: SegmentFigures) -> pd.DataFrame:
        table = pd.DataFrame(
            {
                "rows": self.rows.sum(axis=1),
                "gap_before": self.before.gaps,
                "gap_after": after.gaps,
                "difference_before": self.before.differences,
                "difference_after": after.differences,
                "rows_not_compared": (self.rows * ~self.compared).sum(axis=1),
                "rows_left_alone": self.left_alone,
            },
            label_index(list(self.segments.labels), "segment"),
        )
        table.attrs["difference"] = f"{self.sample.names[self.lower]} less {self.sample.names[self.higher]}"
        return table[table.rows > 0]

    def _totals(self, rule: Rule | None, rough: bool) -> Floats:
        if not rough or self.sample.runs or (few := self.sample.thinned) is self.sample:
            return self.sample.totals(rule)
        return self._raw + (few.totals(rule) - self._thinned_raw)

    @cached_property
    def _thinned_raw(self) -> Floats:
        return self.sample.thinned.totals(None)

    def _by_cell(self, values: list | Floats) -> Floats:
        """A row per segment and a column per group."""
        table = np.zeros((len(self.segments.labels), len(self.sample.present)))
        table[[cell.segment for cell in self.sample.cells], self.sample.cell_groups] = values
        return table
