"""What the adjusters share: a fitted rule, and the ways to measure and export it."""

import os
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from fairviz.inputs.groups import Rows
from fairviz.rules.base import Rule

FilePath = str | os.PathLike[str]


class BaseAdjuster(BaseEstimator):
    def save(self, path: FilePath) -> None:
        """Write the rule as versioned JSON. Its knots are real calibration scores, with no identifiers."""
        from fairviz.rules.json_format import save_rule  # these imports are slow, and seldom needed

        save_rule(self._fitted_rule(), path)

    def to_sql(
        self,
        table: str = "scores",
        score: str | None = None,
        group: str | Sequence[str] = (),
        dialect: str = "duckdb",
    ) -> str:
        """One query that adds ``adjusted_score`` to a table, for "duckdb", "postgres" or "spark"."""
        from fairviz.rules.sql import rule_sql

        return rule_sql(
            self._fitted_rule(), table, score, [group] if isinstance(group, str) else group, dialect
        )

    def _adopt(self, rule: Rule) -> Self:
        self.rule_ = rule
        self.epsilon_ = rule.epsilon
        self.baseline_gap_ = rule.calibration.baseline_gap
        self.groups_ = list(rule.calibration.group_index.labels)
        return self

    def _fitted_rule(self) -> Rule:
        if not hasattr(self, "rule_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.rule_

    def _apply(self, rows: Rows, scores: Any) -> np.ndarray | pd.Series:
        """Results for matched rows, as a Series if the caller's ``scores`` were one."""
        adjusted = self._fitted_rule().apply(rows)
        return (
            pd.Series(adjusted, scores.index, name=scores.name) if isinstance(scores, pd.Series) else adjusted
        )
