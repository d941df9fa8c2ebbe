"""The estimator for rules that use each person's group."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from fairviz.estimators.base import BaseAdjuster
from fairviz.evaluation.impact import impact
from fairviz.evaluation.pipeline import evaluate
from fairviz.evaluation.result import Evaluation
from fairviz.inputs.checks import check_rows
from fairviz.rules.base import Rule
from fairviz.rules.fitting import calibrate
from fairviz.rules.options import Options
from fairviz.rules.quantile_rule import QuantileRule


class FairAdjuster(BaseAdjuster):
    """The least costly change to scores that keeps every pair of groups within a tolerance.

    Parameters
    ----------
    norm : 1, 2 or "inf"
        The Wasserstein distance that measures the gap.
    tau, epsilon : float, optional
        The tolerance, as a share of the calibration gap or in the score's units. Neither means tau=0.5.
    loss : "squared", "logistic" (scores are logits) or "poisson" (scores are log means)
    cost : "plugin" (stay near the scores), "observed" or "concomitant" (stay near the outcomes)
    ties : "keep" (equal scores in a group stay equal) or "split" (a seeded lottery)
    bounds : (lower, upper), optional
        Limits on every result. Either may be None.
    n_quantiles : int, optional
        Ranks per group. By default the smallest group's rows, at most 2,000.
    random_state : int
        Seeds the lottery and the resamples.
    link : "identity", "logit", "log" or "sigmoid"
        Applied to scores before they are measured and adjusted, and undone afterwards. The gap,
        ``epsilon`` and ``bounds`` are on the linked scale.

    Examples
    --------
    >>> scores, groups = np.r_[0:10, 4:14], ["a"] * 10 + ["b"] * 10
    >>> adjuster = FairAdjuster(epsilon=2).fit(scores, sensitive_features=groups)
    >>> adjuster.transform([5, 9], sensitive_features=["a", "b"])
    array([6., 8.])
    """

    def __init__(
        self,
        norm: int | float | str = 2,
        tau: float | None = None,
        epsilon: float | None = None,
        loss: str = "squared",
        cost: str = "plugin",
        ties: str = "keep",
        bounds: tuple[float | None, float | None] | None = None,
        n_quantiles: int | None = None,
        random_state: int | None = 0,
        link: str = "identity",
        kind: str | None = None,
    ) -> None:
        self.norm = norm
        self.tau = tau
        self.epsilon = epsilon
        self.loss = loss
        self.cost = cost
        self.ties = ties
        self.bounds = bounds
        self.n_quantiles = n_quantiles
        self.random_state = random_state
        self.link = link
        self.kind = kind

    def fit(
        self,
        scores: Any,
        y: Any = None,
        *,
        sensitive_features: Any,
        control_features: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        """Calibrate on scores of shape (n,), from rows that the model did not train on."""
        settings = self.get_params()
        tau, epsilon = settings.pop("tau"), settings.pop("epsilon")
        options = Options.checked(**settings)
        rows = check_rows(scores, y, sensitive_features, sample_weight, control_features)
        if options.loss == "squared" and options.cost == "plugin":
            rows = replace(rows, outcomes=None)  # unused, and costly to sort
        calibration = calibrate(rows, options, within_segments=control_features is not None)
        return self._adopt(calibration.rule(tau, epsilon))

    def transform(self, scores: Any, *, sensitive_features: Any, control_features: Any = None) -> Any:
        """Adjusted scores: an array, or a Series with the input's index."""
        rows = check_rows(scores, None, sensitive_features, None, control_features)
        return self._apply(self._fitted_rule().calibration.matched(rows), scores)

    def fit_transform(
        self,
        scores: Any,
        y: Any = None,
        *,
        sensitive_features: Any,
        control_features: Any = None,
        sample_weight: Any = None,
    ) -> Any:
        groups = {"sensitive_features": sensitive_features, "control_features": control_features}
        return self.fit(scores, y, **groups, sample_weight=sample_weight).transform(scores, **groups)

    def evaluate(
        self,
        scores: Any,
        y: Any = None,
        *,
        sensitive_features: Any,
        control_features: Any = None,
        sample_weight: Any = None,
        clusters: Any = None,
        confidence: float = 0.95,
        threshold: float | None = None,
    ) -> Evaluation:
        """Measure the fitted rule on these rows. Nothing is refitted."""
        rule, rows = (
            self._fitted_rule(),
            check_rows(scores, y, sensitive_features, sample_weight, control_features, clusters),
        )
        return evaluate(rule, rows, threshold=threshold, confidence=confidence)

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
        """One row per τ (101 by default) with the gaps and, given ``y``, the accuracy on these rows."""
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
        """The loosest τ that keeps the population's gap within ``max_gap``, or None if too few rows."""
        limits = {
            "max_gap": max_gap,
            "max_extra_error": max_extra_error,
            "max_total_change": max_total_change,
        }
        return self.evaluate(scores, y, **rows).recommend(**limits).tau

    def pair_gaps(self, scores: Any, *, taus: Any = None, **rows: Any) -> pd.DataFrame:
        """Each pair's calibration gap and gap on these rows, and whether it binds, at each τ or as fitted."""
        fitted = self.evaluate(scores, **rows)
        results = [fitted] if taus is None else map(fitted.at, np.atleast_1d(taus))
        return pd.concat([result.by_pair for result in results], ignore_index=True)

    def impact(self, scores: Any, y: Any = None, *, log_money: bool = False, **rows: Any) -> pd.DataFrame:
        """The mean change in prediction and in error, by group and by fifth of rank."""
        result = self.evaluate(scores, y, **rows)
        return impact(result.sample, result.rule, log_money or result.about.log_money)

    def _adopt(self, rule: Rule) -> Self:
        self.n_quantiles_ = rule.curves.shape[1] if isinstance(rule, QuantileRule) else None
        return super()._adopt(rule)
