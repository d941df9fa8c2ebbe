"""How each group's amounts stand against its outcomes."""

from collections.abc import Sequence

import numpy as np
from propcache import cached_property

from fairviz.evaluation.cell import Rules
from fairviz.evaluation.cell_rows import CellRows, together
from fairviz.evaluation.group_figures import Columns, GroupAuditor, by_rule, ratio
from fairviz.numerics.curves import Floats
from fairviz.numerics.metrics import CLASSIFYING
from fairviz.rules.base import Rule


class OutcomeAuditor(GroupAuditor):
    def __call__(self, rules: Sequence[Rule], rough: bool) -> list[Columns]:
        """For each rule, the columns of ``Evaluation.by_group`` that need the outcomes."""
        if self._skips_rows:
            sums = self._knot_sums(together(rules))
        else:
            sums = self._unthinned(self._row_sums(cells := self._cells(rough), together(rules)), cells)
        means = {"mean_outcome": self._outcome_totals / self.sample.group_totals}
        return by_rule(self._before_and_after(sums) | means, len(rules))

    def _row_figures(
        self, cells: CellRows, rows: slice, scores: Floats, amounts: Floats
    ) -> dict[str, np.ndarray]:
        assert cells.outcomes is not None
        found, outcomes = (
            super()._row_figures(cells, rows, scores, amounts),
            self._amounts(cells.outcomes[rows]),
        )
        # Ranks or points are not on the outcome's scale, and a row's share of an AUC says nothing about it.
        if cells.scale != "ranking":
            found["squares"] = np.square(amounts - outcomes)
        if self.sample.error in ("log_loss", "deviance"):
            found["loss"] = cells.errors_of(scores, outcomes, None)
        if cells.scale in CLASSIFYING:
            found["hits"] = found["chosen"] * outcomes
        return found

    @property
    def _skips_rows(self) -> bool:
        return self.sample.is_linear

    def _knot_sums(self, rules: Rules) -> Columns:
        net, _, squares = self.sample.knot_sums(rules)
        return {"total": self._score_totals + net, "squares": squares}

    def _exact_raw(self) -> Columns:
        return self._knot_sums(None)

    def _figures(self, sums: Columns) -> Columns:
        people, events, found = self.sample.group_totals, self._outcome_totals, {}
        if "squares" in sums:
            found["outcome_ratio"] = ratio(events, sums["total"])
            found["rmse"] = np.sqrt(np.maximum(sums["squares"], 0) / people)
        if "loss" in sums:
            found[self.sample.error] = sums["loss"] / people
        if "hits" in sums:
            found["true_positive_rate"] = ratio(sums["hits"], events).clip(0, 1)
            found["false_positive_rate"] = ratio(sums["chosen"] - sums["hits"], people - events).clip(0, 1)
        return found

    def _amounts(self, outcomes: Floats) -> Floats:
        return np.exp(outcomes) if self.sample.log_money else outcomes

    @cached_property
    def _outcome_totals(self) -> Floats:
        return self.sample.outcome_sums(self._amounts)
