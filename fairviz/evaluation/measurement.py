"""A rule's gaps and accuracy on a sample."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairviz.evaluation.sample import Sample
from fairviz.numerics import metrics
from fairviz.numerics.curves import Floats
from fairviz.numerics.metrics import CLASSIFYING
from fairviz.numerics.piece_sums import PieceSums
from fairviz.rules.base import Rule


@dataclass(frozen=True)
class Measurement:
    """Gaps and metrics are the sample's unless named otherwise. Within segments, a pair's is its widest."""

    epsilon: float
    calibration_pairs: Floats  # for all the rule's pairs
    pairs: Floats  # for the pairs of groups that the sample has
    central_gap: float  # under W∞, over the central 98% of ranks; otherwise the gap itself
    moves: Floats  # each group's root-mean-square change
    squared_errors: Floats  # each group's mean, for scores on the outcome's scale
    selection_rates: Floats  # empty unless the scores classify
    metrics: dict[str, float]
    error: float  # the one metric, lower being better, that intervals and recommendations use

    @property
    def gap(self) -> float:
        return float(self.pairs.max())

    @property
    def calibration_gap(self) -> float:
        return float(self.calibration_pairs.max())


class Meter:
    """Measures any rule of one calibration. One that keeps order costs little more than its knots."""

    def __init__(self, sample: Sample, threshold: float) -> None:
        self.sample, self.threshold = sample, threshold

    def __call__(self, rule: Rule | None) -> Measurement:
        sample, source = self.sample, self.sample.calibration
        pairs = np.zeros(len(sample.present) * (len(sample.present) - 1) // 2)
        for stratum, gaps in zip(sample.strata, sample.gaps(rule), strict=True):
            pairs[stratum.pairs] = np.maximum(pairs[stratum.pairs], gaps)
        central = max(map(np.max, sample.gaps(rule, True))) if sample.norm == np.inf else pairs.max()
        moved, squared_errors = self._squares(rule)
        found = {"rms_change": float(np.sqrt(sample.shares @ moved))}
        if sample.scale == "value" and sample.has_outcomes:
            found |= self._squared_metrics(float(sample.shares @ squared_errors))
        rates = np.zeros(0)
        if sample.scale in CLASSIFYING or (sample.scale != "value" and sample.has_outcomes):
            adjusted = np.concatenate(sample.adjust(rule))
            predicted = sample.predictions(adjusted)
            if sample.outcomes is not None:
                found |= self._row_metrics(adjusted, predicted, sample.outcomes)
            if sample.scale in CLASSIFYING:
                rates = sample.group_sums(metrics.selected(predicted, self.threshold)) / sample.group_totals
        return Measurement(
            source.baseline_gap if rule is None else rule.epsilon,
            source.baseline_pairs if rule is None else rule.calibration_pairs,
            pairs,
            float(central),
            np.sqrt(moved),
            squared_errors,
            rates,
            found,
            self._error(found),
        )

    def _error(self, found: dict[str, float]) -> float:
        if self.sample.error == "rank_error":
            return 1 - found["auc"]
        return found[self.sample.error] if self.sample.has_outcomes else found["rms_change"] ** 2

    def _squares(self, rule: Rule | None) -> tuple[Floats, Floats]:
        """Each group's mean squared move and mean squared error."""
        sample = self.sample
        if rule is not None and sample.calibration.keeps_order:
            maps = (rule.map_for(cell.segment, cell.group) for cell in sample.cells)
            totals = np.transpose([sums.totals(one) for sums, one in zip(self._sums, maps, strict=True)])
            moved, errors = map(sample.over_cells, totals)
        else:
            adjusted = np.concatenate(sample.adjust(rule))
            moved = sample.group_sums((adjusted - sample.scores) ** 2)
            errors = (
                0 * moved if sample.outcomes is None else sample.group_sums((adjusted - sample.outcomes) ** 2)
            )
        return moved / sample.group_totals, errors / sample.group_totals

    def _squared_metrics(self, mse: float) -> dict[str, float]:
        variance = self.sample.variance
        return {"mse": mse, "r2": 1 - mse / variance if variance else float(mse == 0)}

    def _row_metrics(self, scores: Floats, predicted: Floats, outcomes: Floats) -> dict[str, float]:
        weights, scale = self.sample.weights, self.sample.scale

        def mean(values: np.ndarray) -> float:
            return float(np.average(values, weights=weights))

        found = self._squared_metrics(mean((predicted - outcomes) ** 2))
        if self.sample.error in ("log_loss", "deviance"):
            found[self.sample.error] = mean(self.sample.errors_of(scores, outcomes, weights))
        if scale in CLASSIFYING:
            found["accuracy"] = mean((metrics.selected(predicted, self.threshold)) == outcomes)
            found["auc"] = mean(metrics.auc_contributions(scores, outcomes, weights))
        return found

    @cached_property
    def _sums(self) -> list[PieceSums]:
        source = self.sample.calibration
        return [
            PieceSums(cell.rows, source.knots_for(cell.segment, cell.group)) for cell in self.sample.cells
        ]
