"""A rule's gaps and accuracy on a sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from propcache import cached_property

from fairviz.evaluation.cell import Rules
from fairviz.evaluation.cell_rows import by_tolerance, stack_shape, together
from fairviz.evaluation.sample import Sample
from fairviz.numerics import metrics
from fairviz.numerics.curves import Floats
from fairviz.numerics.metrics import CLASSIFYING
from fairviz.rules.base import Rule, RuleStack

# A step of a frontier holds few enough values for memory to be reused, which is most of their cost, yet
# enough tolerances to share the cost of each call.
_CHEAPLY_STACKED, _FEWEST_TOLERANCES, _MOST_STACKED = 70_000, 34, 4_500_000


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

    @cached_property
    def gap(self) -> float:
        return float(self.pairs.max())

    @cached_property
    def calibration_gap(self) -> float:
        return float(self.calibration_pairs.max())


class Meter:
    """Measures any rule of one calibration. One that keeps order costs little more than its knots."""

    def __init__(self, sample: Sample, threshold: float) -> None:
        self.sample, self.threshold = sample, threshold

    def __call__(self, rule: Rule | None) -> Measurement:
        return self.each([rule])[0]

    def each(self, rules: Sequence[Rule | None]) -> list[Measurement]:
        """Up to ``stack_size`` rules, in one step."""
        source, stack, shape = self.sample.calibration, together(rules), (len(rules), -1)
        fitted = (source.baseline_pairs if stack is None else stack.calibration_pairs).reshape(shape)
        pairs, central = (np.transpose(gaps).reshape(shape) for gaps in self._gaps(stack))
        moved, squared_errors = (means.reshape(shape) for means in self._squares(stack))
        columns = {name: own.tolist() for name, own in self._square_metrics(moved, squared_errors).items()}

        def measurement(place: int, rule: Rule | None) -> Measurement:
            found, rates = {name: own[place] for name, own in columns.items()}, np.zeros(0)
            if self._needs_rows:
                more, rates = self._row_metrics(self.sample.results(rule))
                found |= more
            return Measurement(
                source.baseline_gap if rule is None else rule.epsilon,
                fitted[place],
                pairs[place],
                central.item(place),
                np.sqrt(moved[place]),
                squared_errors[place],
                rates,
                found,
                self._error(found),
            )

        return [measurement(*one) for one in enumerate(rules)]

    @cached_property
    def stack_size(self) -> int:
        sample = self.sample
        if not sample.calibration.keeps_order:
            return 1
        most = _MOST_STACKED // max(sample.n_knots, len(sample) * self._needs_rows)
        return max(min(max(_CHEAPLY_STACKED // sample.n_knots, _FEWEST_TOLERANCES), most), 1)

    def frontier(self, epsilons: Floats) -> dict[str, Floats]:
        """The same figures as columns, with many tolerances solved and measured in each step."""
        source, size = self.sample.calibration, self.stack_size
        if not source.keeps_order:
            parts = [self._columns(source.solve(epsilon)) for epsilon in epsilons.tolist()]
        else:
            steps = (epsilons[start : start + size] for start in range(0, len(epsilons), size))
            parts = [self._columns(source.solve_many(step)) for step in steps]
        parts = parts or [{name: np.zeros(0) for name in self._columns(source.solve(source.baseline_gap))}]
        return {name: np.hstack([part[name] for part in parts]) for name in parts[0]}

    def _columns(self, rules: Rule | RuleStack) -> dict[str, Any]:
        sample, (pairs, central) = self.sample, self._gaps(rules)
        columns = {"calibration_gap": rules.calibration_pairs.max(axis=-1), "gap": pairs.max(axis=0)}
        if sample.norm == np.inf:
            columns["central_gap"] = central
        columns |= self._square_metrics(*self._squares(rules))
        if self._needs_rows:
            found, rates = zip(*map(self._row_metrics, np.atleast_2d(sample.results(rules))), strict=True)
            columns |= {name: [one[name] for one in found] for name in found[0]}
            columns |= {
                f"selection_rate[{n}]": r for n, r in zip(sample.names, np.transpose(rates), strict=False)
            }
        return columns

    @property
    def _needs_rows(self) -> bool:
        """Squares come from sums per knot. Any other metric needs every row's result."""
        scale = self.sample.scale
        return scale in CLASSIFYING or (scale != "value" and self.sample.has_outcomes)

    def _gaps(self, rules: Rules) -> tuple[Floats, Floats]:
        """Each pair's gap, and the widest over the central ranks."""
        sample, central = self.sample, []
        pairs = np.zeros((len(sample.present) * (len(sample.present) - 1) // 2, *stack_shape(rules)))
        for stratum, (grid, values) in zip(sample.strata, sample.probed(rules), strict=True):
            each = by_tolerance(rules, sample.cells[stratum.cells[0]])
            if sample.norm == np.inf:
                central.append(grid.joined_gaps(values, np.inf, "central")[:, each])
                own = np.maximum(central[-1], grid.joined_gaps(values, np.inf, "outer")[:, each])
            else:
                own = grid.joined_gaps(values, sample.norm)[:, each]
            pairs[stratum.pairs] = np.maximum(pairs[stratum.pairs], own)
        return pairs, (np.concatenate(central) if central else pairs).max(axis=0)

    def _error(self, found: dict[str, float]) -> float:
        if self.sample.error == "rank_error":
            return 1 - found["auc"]
        return found[self.sample.error] if self.sample.has_outcomes else found["rms_change"] ** 2

    def _squares(self, rules: Rules) -> tuple[Floats, Floats]:
        """Each group's mean squared move and mean squared error, along the last axis."""
        moved, errors = self.sample.squares(rules)
        return moved / self.sample.group_totals, errors / self.sample.group_totals

    def _square_metrics(self, moved: Floats, errors: Floats) -> dict[str, Any]:
        sample = self.sample
        accuracy = (
            self._accuracy(errors @ sample.shares) if sample.scale == "value" and sample.has_outcomes else {}
        )
        return {"rms_change": np.sqrt(moved @ sample.shares), **accuracy}

    def _accuracy(self, mse: Any) -> dict[str, Any]:
        variance = self.sample.variance
        return {"mse": mse, "r2": 1 - mse / variance if variance else 1.0 * (mse == 0)}

    def _row_metrics(self, scores: Floats) -> tuple[dict[str, float], Floats]:
        """The metrics, and each group's selection rate."""
        sample, outcomes, weights = self.sample, self.sample.outcomes, self.sample.weights
        classifies = sample.scale in CLASSIFYING

        def figures(rows: slice) -> dict[str, np.ndarray]:
            predicted = sample.predictions(scores[rows])
            found: dict[str, np.ndarray] = {}
            if classifies:
                found["selected"] = metrics.selected(predicted, self.threshold)
            if outcomes is not None:
                found["mse"] = (predicted - outcomes[rows]) ** 2
                if sample.error in ("log_loss", "deviance"):
                    found[sample.error] = sample.errors_of(scores[rows], outcomes[rows], None)
                if classifies:
                    found["accuracy"] = found["selected"] == outcomes[rows]
            return found

        sums = sample.group_sums(figures)
        rates = sums.pop("selected") / sample.group_totals if classifies else np.zeros(0)
        if outcomes is None:
            return {}, rates
        means = {name: float(totals.sum() / sample.group_totals.sum()) for name, totals in sums.items()}
        if classifies:
            means["auc"] = float(
                np.average(metrics.auc_contributions(scores, outcomes, weights), weights=weights)
            )
        return self._accuracy(means["mse"]) | means, rates
