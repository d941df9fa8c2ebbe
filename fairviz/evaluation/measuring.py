"""What a rule does on held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairviz.errors import InputError
from fairviz.inputs.checks import present_groups
from fairviz.inputs.groups import Groups, Rows
from fairviz.numerics import metrics
from fairviz.numerics.curves import Floats, SortedGroup, measuring_ranks, shares_of
from fairviz.numerics.distances import central_ranks, gap, pair_gaps, pairs
from fairviz.numerics.metrics import CLASSIFYING, ERRORS, Error, Scale
from fairviz.numerics.piece_sums import PieceSums
from fairviz.rules.calibration import Calibration, Rule, check_outcomes, sort_rows


@dataclass(frozen=True)
class Measurement:
    """Every number that describes one rule. Gaps and metrics are held-out unless named otherwise."""

    epsilon: float
    calibration_pairs: Floats
    pairs: Floats
    central_gap: float  # under W∞, over the central ranks; otherwise the gap itself
    moves: Floats  # each group's root-mean-square change
    squared_errors: Floats  # each group's mean, for scores on the outcome's scale
    selection_rates: Floats  # empty unless the scores classify
    metrics: dict[str, float]

    @property
    def gap(self) -> float:
        return float(self.pairs.max())

    @property
    def calibration_gap(self) -> float:
        return float(self.calibration_pairs.max())

    def blend(self, other: "Measurement", share: float) -> "Measurement":
        def between(one: Any, two: Any) -> Any:
            if isinstance(one, dict):
                return {name: between(one[name], two[name]) for name in one}
            return one + share * (two - one)

        return Measurement(*(between(getattr(self, f.name), getattr(other, f.name)) for f in fields(self)))


class HeldOut:
    """Rows sorted once, so that measuring a rule costs little more than its knots."""

    def __init__(
        self,
        groups: Sequence[SortedGroup],
        calibration: Calibration,
        scale: Scale,
        n_ranks: int | None = None,
    ) -> None:
        check_outcomes(groups, calibration.options.loss)
        self.calibration, self.scale = calibration, scale
        self.present = present_groups(groups)
        self.groups = [groups[code] for code in self.present]
        self.norm = calibration.options.norm
        self.shares = shares_of(self.groups)
        self.n_ranks = n_ranks or measuring_ranks(self.groups)
        self.probes = [group.take(group.rows_at(self.n_ranks)) for group in self.groups]
        self.has_outcomes = self.groups[0].outcomes is not None
        self.error: Error = ERRORS[scale] if self.has_outcomes else "mean_square_move"

    @classmethod
    def of(cls, rows: Rows, calibration: Calibration) -> "HeldOut":
        """From rows as a caller labels them."""
        groups = Groups(calibration.group_index.match(rows.groups), calibration.group_index.labels)
        return cls.matched(replace(rows, groups=groups), calibration, _scale_of(rows, calibration))

    @classmethod
    def matched(
        cls, rows: Rows, calibration: Calibration, scale: Scale, n_ranks: int | None = None
    ) -> "HeldOut":
        """From rows whose group codes are the calibration's."""
        draws = calibration.draws(calibration.options.measured(rows.scores), rows.groups.codes)
        return cls(sort_rows(rows, calibration.options, draws), calibration, scale, n_ranks)

    @property
    def names(self) -> list[str]:
        return [self.calibration.group_index.names[code] for code in self.present]

    def adjust(self, rule: Rule | None, groups: Sequence[SortedGroup]) -> list[Floats]:
        """Adjust some rows of each group. No rule means the raw model."""
        if rule is None:
            return [group.scores for group in groups]
        return [rule.maps[code](g.scores, g.draws) for code, g in zip(self.present, groups, strict=True)]

    def curves(self, rule: Rule | None) -> Floats:
        return np.array(self.adjust(rule, self.probes))

    def row_errors(self, adjusted: Sequence[Floats]) -> list[Floats]:
        if not self.has_outcomes:
            return [(new - group.scores) ** 2 for new, group in zip(adjusted, self.groups, strict=True)]
        errors = metrics.row_errors(np.concatenate(adjusted), self._outcomes, self._weights, self.scale)
        return np.split(errors, np.cumsum([len(group) for group in self.groups])[:-1])

    def measure(self, rule: Rule | None, threshold: float = 0.5) -> Measurement:
        curves = self.curves(rule)
        gaps = pair_gaps(curves, self.norm)
        central = gap(curves[:, central_ranks(self.n_ranks)], np.inf) if self.norm == np.inf else gaps.max()
        moved, squared_error = self._squares(rule)
        found = {"rms_change": float(np.sqrt(self.shares @ moved))}
        if self.scale == "value" and self.has_outcomes:
            found |= self._squared_metrics(float(self.shares @ squared_error))
        rates = np.zeros(0)
        if self.scale in CLASSIFYING or (self.scale != "value" and self.has_outcomes):
            adjusted = self.adjust(rule, self.groups)
            if self.has_outcomes:
                found |= self._row_metrics(np.concatenate(adjusted), threshold)
            if self.scale in CLASSIFYING:
                chosen = (metrics.predictions(scores, self.scale) >= threshold for scores in adjusted)
                rates = np.array([g.total_of(c) / g.total for g, c in zip(self.groups, chosen, strict=True)])
        source = self.calibration
        epsilon, fitted = (
            (source.baseline_gap, source.curves) if rule is None else (rule.epsilon, rule.curves)
        )
        return Measurement(
            epsilon,
            pair_gaps(fitted, self.norm),
            gaps,
            float(central),
            np.sqrt(moved),
            squared_error,
            rates,
            found,
        )

    def error_of(self, measurement: Measurement) -> float:
        """The one measure, lower being better, that intervals and recommendations use."""
        if self.error == "rank_error":
            return 1 - measurement.metrics["auc"]
        return (
            measurement.metrics[self.error] if self.has_outcomes else measurement.metrics["rms_change"] ** 2
        )

    @cached_property
    def raw_error(self) -> float:
        return self.error_of(self.measure(None))

    def table(self, taus: Floats, measurements: Sequence[Measurement]) -> pd.DataFrame:
        def row(tau: float, measurement: Measurement) -> dict[str, float]:
            gaps = {"calibration_gap": measurement.calibration_gap, "gap": measurement.gap}
            if self.norm == np.inf:
                gaps["central_gap"] = measurement.central_gap
            rates = {
                f"selection_rate[{n}]": rate
                for n, rate in zip(names, measurement.selection_rates, strict=False)
            }
            return {"tau": tau, "epsilon": measurement.epsilon, **gaps, **measurement.metrics, **rates}

        names = self.names
        return pd.DataFrame(list(map(row, taus, measurements)))

    def pair_table(self, measurement: Measurement) -> pd.DataFrame:
        """A row per pair. A pair binds when its calibration gap is at the tolerance."""
        source, names = self.calibration, np.array(self.calibration.group_index.names, object)
        first, second = pairs(len(names))
        seen = np.isin(first, self.present) & np.isin(second, self.present)
        return pd.DataFrame(
            {
                "tau": source.tau_of(measurement.epsilon),
                "epsilon": measurement.epsilon,
                "first": names[first[seen]],
                "second": names[second[seen]],
                "calibration_gap": measurement.calibration_pairs[seen],
                "gap": measurement.pairs,
                "binds": self._binds(measurement)[seen],
            }
        )

    def binding_pairs(self, measurement: Measurement) -> list[list[int]]:
        return np.transpose(pairs(len(self.calibration.curves)))[self._binds(measurement)].tolist()

    def _binds(self, measurement: Measurement) -> NDArray[np.bool_]:
        free_gap = self.calibration.path.problem.free_gap
        at_limit = measurement.calibration_pairs >= measurement.epsilon - 1e-3 * min(
            measurement.epsilon, free_gap
        )
        return at_limit & (measurement.epsilon < free_gap * (1 - 1e-9))

    def _squares(self, rule: Rule | None) -> tuple[Floats, Floats]:
        """Each group's mean squared move and mean squared error."""
        if rule is None:
            totals = [
                (0.0, 0.0 if g.outcomes is None else g.total_of((g.scores - g.outcomes) ** 2))
                for g in self.groups
            ]
        else:
            totals = [
                sums.totals(rule.maps[code]) for code, sums in zip(self.present, self._sums, strict=True)
            ]
        moved, error = np.transpose(totals) / [group.total for group in self.groups]
        return moved, error

    def _squared_metrics(self, mse: float) -> dict[str, float]:
        return {"mse": mse, "r2": 1 - mse / self.variance if self.variance else float(mse == 0)}

    def _row_metrics(self, scores: Floats, threshold: float) -> dict[str, float]:
        def mean(values: np.ndarray) -> float:
            return float(np.average(values, weights=self._weights))

        predicted = metrics.predictions(scores, self.scale)
        found = self._squared_metrics(mean((predicted - self._outcomes) ** 2))
        if self.scale != "ranking":
            found[self.error] = mean(metrics.row_errors(scores, self._outcomes, self._weights, self.scale))
        if self.scale in CLASSIFYING:
            found["accuracy"] = mean((predicted >= threshold) == self._outcomes)
            found["auc"] = mean(metrics.auc_contributions(scores, self._outcomes, self._weights))
        return found

    @cached_property
    def _sums(self) -> list[PieceSums]:
        return [
            PieceSums(g, self.calibration.knots[code])
            for code, g in zip(self.present, self.groups, strict=True)
        ]

    @cached_property
    def _outcomes(self) -> Floats:
        return np.concatenate([group.outcomes for group in self.groups if group.outcomes is not None])

    @cached_property
    def _weights(self) -> Floats | None:
        weights = [group.weights for group in self.groups if group.weights is not None]
        return np.concatenate(weights) if weights else None

    @cached_property
    def variance(self) -> float:
        centred = self._outcomes - np.average(self._outcomes, weights=self._weights)
        return float(np.average(centred**2, weights=self._weights))


def _scale_of(rows: Rows, calibration: Calibration) -> Scale:
    options, outcomes = calibration.options, rows.outcomes
    binary = outcomes is not None and metrics.is_binary(outcomes)
    if options.loss == "poisson" or options.link == "log":
        return "log_mean"
    if options.loss == "logistic" or options.link == "logit":
        if outcomes is not None and not binary and options.loss == "squared":
            raise InputError("y must be 0 or 1 for link='logit'.")
        return "logit"
    if binary:
        return "probability" if 0 <= calibration.span[0] <= calibration.span[1] <= 1 else "ranking"
    return "value"
