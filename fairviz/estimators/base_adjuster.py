"""What the adjusters share: a fitted rule, and the ways to measure and export it."""

import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from fairviz.errors import count
from fairviz.evaluation.impact import impact
from fairviz.evaluation.result import Evaluation
from fairviz.inputs.groups import Rows
from fairviz.rules.base import Rule, mostly_outside
from fairviz.system.storage import check_suffix

FilePath = str | os.PathLike[str]


class BaseAdjuster(BaseEstimator):
    """Subclasses give ``fit``, ``transform`` and ``evaluate``. Keywords named ``rows`` go to ``evaluate``."""

    evaluate: Callable[..., Evaluation]

    def frontier(
        self,
        scores: Any,
        y: Any = None,
        *,
        taus: Any = None,
        threshold: float | None = 0.5,
        confidence: float | None = None,
        **rows: Any,
    ) -> pd.DataFrame:
        """The gaps and, given ``y``, the accuracy on these rows at each tolerance.

        Parameters
        ----------
        scores, y, **rows
            As for ``evaluate``: ``sensitive_features``, and any weights, segments or clusters.
        taus : array-like, optional
            By default 101 from 0 to 1. Those out of reach are left out.
        threshold : float
            The probability from which a row counts as selected.
        confidence : float, optional
            Adds intervals and the noise floor, for the ranks from ``rank_low`` to ``rank_high``.

        Returns
        -------
        DataFrame with a row per τ
        """
        return self.evaluate(scores, y, threshold=threshold, **rows).frontier(taus, confidence)

    def recommend(
        self,
        scores: Any,
        y: Any = None,
        *,
        max_gap: float | None = None,
        max_extra_error: float | None = None,
        max_total_change: float | None = None,
        **rows: Any,
    ) -> float | None:
        """The τ that suits one of three limits.

        The rows must not be the calibration rows, and are no untouched test of the τ that they chose.

        Parameters
        ----------
        scores, y, **rows
            As for ``evaluate``, ``confidence`` included.
        max_gap : float, optional
            Gives the loosest τ that keeps the population's gap, over the central ranks, within this.
        max_extra_error : float, optional
            Gives the τ of least gap that adds at most this share to the error: 0.02 for 2%.
        max_total_change : float, optional
            Gives the τ of least gap that moves these rows' total by at most this share.

        Returns
        -------
        float or None
            None if no τ can be promised. ``evaluate(...).recommend(...)`` then gives the reason.
        """
        result = self.evaluate(scores, y, **rows)
        return result.recommend(
            max_gap=max_gap, max_extra_error=max_extra_error, max_total_change=max_total_change
        ).tau

    def pair_gaps(self, scores: Any, *, taus: Any = None, **rows: Any) -> pd.DataFrame:
        """Each pair's calibration gap and gap on these rows, and whether it binds.

        Parameters
        ----------
        scores, **rows
            As for ``evaluate``.
        taus : array-like, optional
            By default, the fitted tolerance.

        Returns
        -------
        DataFrame with a row per pair and τ
        """
        fitted = self.evaluate(scores, **rows)
        results = [fitted] if taus is None else map(fitted.at, np.atleast_1d(taus).tolist())
        return pd.concat([result.by_pair for result in results], ignore_index=True)

    def impact(self, scores: Any, y: Any = None, *, log_money: bool = False, **rows: Any) -> pd.DataFrame:
        """The mean change in prediction and in error, by group and by fifth of rank.

        Parameters
        ----------
        scores, y, **rows
            As for ``evaluate``.
        log_money : bool
            The scores are logs of money, as with ``kind="log_money"``. Adds the change in money and percent.

        Returns
        -------
        DataFrame
        """
        result = self.evaluate(scores, y, **rows)
        return impact(result.sample, result.rule, log_money or result.about.log_money)

    def save(self, path: FilePath, note: str | None = None) -> None:
        """Write the rule as versioned JSON. Its knots are real calibration scores, with no identifiers.

        Parameters
        ----------
        path : str or path
        note : str, optional
            Kept in the file: who approved the rule, say.
        """
        from fairviz.rules.json_format import save_rule  # these imports are slow, and seldom needed

        check_suffix(path, "a rule", ".json")
        save_rule(self._fitted_rule(), path, note)

    def to_sql(
        self,
        table: str = "scores",
        score: str | None = None,
        group: str | Sequence[str] = (),
        dialect: str = "duckdb",
        *,
        within: str | Sequence[str] = (),
        probabilities: Sequence[str] = (),
        column: str | None = None,
    ) -> str:
        """One query that adds ``adjusted_score`` to a table. An unseen group or segment gives NULL.

        Parameters
        ----------
        table : str
        score, group, within, probabilities : str or list of str, optional
            The columns of scores, groups, segments and, for a blind rule, group probabilities. By default,
            those of the table that the rule came from, or else ``score`` and ``group``.
        dialect : "duckdb", "postgres" or "spark"
        column : str, optional
            Another name for the new column.

        Returns
        -------
        str
        """
        from fairviz.rules.sql import rule_sql

        groups, segments = ([names] if isinstance(names, str) else names for names in (group, within))
        more: dict[str, Any] = {"segments": segments, "probabilities": probabilities, "column": column}
        return rule_sql(self._fitted_rule(), table, score, groups, dialect, **more)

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
        rule = self._fitted_rule()
        if mostly_outside(outside := rule.calibration.count_outside(rows.scores), len(rows.scores)):
            low, high = rule.calibration.score_range
            warnings.warn(
                f"{outside:,} of {count(len(rows.scores), 'score')} lie outside the calibration range, "
                f"{low:g} to {high:g}. Are they in the same units?",
                stacklevel=3,
            )
        adjusted = rule.apply(rows)
        return (
            pd.Series(adjusted, scores.index, name=scores.name) if isinstance(scores, pd.Series) else adjusted
        )
