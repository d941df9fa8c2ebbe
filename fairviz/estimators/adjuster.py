"""The scikit-learn estimator over calibration, frontier and uncertainty."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from fairviz.errors import InputError
from fairviz.evaluation.impact import impact
from fairviz.evaluation.intervals import Uncertainty
from fairviz.evaluation.measuring import HeldOut
from fairviz.evaluation.recommendation import least_gap_within_error, loosest_within_gap
from fairviz.inputs.checks import check_numbers, check_rows
from fairviz.rules.calibration import Rule, calibrate, sort_rows
from fairviz.rules.group_index import GroupIndex
from fairviz.rules.options import Options, check_confidence, check_not_negative

FilePath = str | os.PathLike[str]


class FairAdjuster(BaseEstimator):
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

    def fit(self, scores: Any, y: Any = None, *, sensitive_features: Any, sample_weight: Any = None) -> Self:
        """Calibrate on scores of shape (n,), from rows that the model did not train on."""
        settings = self.get_params()
        tau, epsilon = settings.pop("tau"), settings.pop("epsilon")
        options = Options.checked(**settings)
        rows = check_rows(scores, y, sensitive_features, sample_weight)
        if options.loss == "squared" and options.cost == "plugin":
            rows = replace(rows, outcomes=None)  # unused, and costly to sort
        calibration = calibrate(sort_rows(rows, options), GroupIndex.of(rows.groups.labels), options)
        return self._adopt(calibration.rule(tau, epsilon))

    def transform(self, scores: Any, *, sensitive_features: Any) -> Any:
        """Adjusted scores: an array, or a Series with the input's index."""
        rule = self._fitted_rule()
        rows = check_rows(scores, None, sensitive_features, None)
        adjusted = rule.apply(rows.scores, rule.calibration.group_index.match(rows.groups))
        return (
            pd.Series(adjusted, scores.index, name=scores.name) if isinstance(scores, pd.Series) else adjusted
        )

    def fit_transform(
        self, scores: Any, y: Any = None, *, sensitive_features: Any, sample_weight: Any = None
    ) -> Any:
        self.fit(scores, y, sensitive_features=sensitive_features, sample_weight=sample_weight)
        return self.transform(scores, sensitive_features=sensitive_features)

    def frontier(
        self,
        scores: Any,
        y: Any = None,
        *,
        sensitive_features: Any,
        sample_weight: Any = None,
        taus: Any = None,
        threshold: float = 0.5,
        confidence: float | None = None,
    ) -> pd.DataFrame:
        """One row per τ (101 by default) with the gaps and, given ``y``, the accuracy on these rows.

        ``threshold`` is the probability from which a row counts as selected. With ``confidence``, the
        intervals and the noise floor are added; under W∞ they are for the central 98% of ranks.
        """
        held_out = self._held_out(scores, y, sensitive_features, sample_weight)
        calibration = held_out.calibration
        steps = np.arange(101) / 100 if taus is None else check_numbers("taus", np.atleast_1d(taus))
        uncertainty = None if confidence is None else Uncertainty(held_out, check_confidence(confidence))
        if uncertainty and uncertainty.shortage:
            raise InputError(uncertainty.shortage)
        measurements, evidence = [], []
        for tau in steps.tolist():
            rule = calibration.rule(tau)
            measurements.append(held_out.measure(rule, threshold))
            if uncertainty:
                change = held_out.error_of(measurements[-1]) - held_out.raw_error
                evidence.append(
                    {
                        "noise_floor": uncertainty.noise_floor(rule)[0],
                        "error_change": change,
                        **uncertainty.intervals(rule),
                    }
                )
        table = held_out.table(steps, measurements)
        return table.join(pd.DataFrame(evidence)) if uncertainty else table

    def recommend(
        self,
        scores: Any,
        y: Any = None,
        *,
        sensitive_features: Any,
        sample_weight: Any = None,
        max_gap: float | None = None,
        max_extra_error: float | None = None,
        confidence: float = 0.95,
    ) -> float | None:
        """The loosest τ that keeps the population's gap within ``max_gap``, or None if too few rows.

        With ``max_extra_error`` (0.02 for 2%) instead, the τ of least gap that adds no more error.
        The rows must not be the calibration rows, and are no untouched test of the τ that they chose.
        """
        if (max_gap is None) == (max_extra_error is None):
            raise InputError("Give max_gap or max_extra_error, and not both.")
        held_out = self._held_out(scores, y, sensitive_features, sample_weight)
        uncertainty = Uncertainty(held_out, check_confidence(confidence))
        if max_gap is not None:
            return loosest_within_gap(uncertainty, check_not_negative("max_gap", max_gap))
        return least_gap_within_error(uncertainty, check_not_negative("max_extra_error", max_extra_error))

    def pair_gaps(
        self, scores: Any, *, sensitive_features: Any, sample_weight: Any = None, taus: Any = None
    ) -> pd.DataFrame:
        """Each pair's calibration gap and gap on these rows, and whether it binds, at each τ or as fitted."""
        held_out = self._held_out(scores, None, sensitive_features, sample_weight)
        calibration = held_out.calibration
        rules = [self.rule_] if taus is None else [calibration.rule(tau) for tau in np.atleast_1d(taus)]
        return pd.concat([held_out.pair_table(held_out.measure(rule)) for rule in rules], ignore_index=True)

    def impact(
        self,
        scores: Any,
        y: Any = None,
        *,
        sensitive_features: Any,
        sample_weight: Any = None,
        log_money: bool = False,
    ) -> pd.DataFrame:
        """The mean change in prediction and in error, by group and by fifth of rank."""
        return impact(self._held_out(scores, y, sensitive_features, sample_weight), self.rule_, log_money)

    def save(self, path: FilePath) -> None:
        """Write the rule as versioned JSON. Its knots are real calibration scores, with no identifiers."""
        from fairviz.rules.json_format import (
            save_rule,  # these imports are slow, and most callers never need them
        )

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
        self.n_quantiles_ = rule.curves.shape[1]
        self.groups_ = list(rule.calibration.group_index.labels)
        return self

    def _fitted_rule(self) -> Rule:
        if not hasattr(self, "rule_"):
            raise NotFittedError("This FairAdjuster is not fitted yet. Call fit first.")
        return self.rule_

    def _held_out(self, scores: Any, y: Any, sensitive_features: Any, sample_weight: Any) -> HeldOut:
        calibration = self._fitted_rule().calibration
        return HeldOut.of(check_rows(scores, y, sensitive_features, sample_weight), calibration)


def load(path: FilePath) -> FairAdjuster:
    """Read a rule that ``FairAdjuster.save``, the dashboard or ``fairviz fit`` wrote."""
    from fairviz.rules.json_format import load_rule

    rule = load_rule(path)
    tolerance: dict[str, Any] = {"epsilon": rule.epsilon} if rule.tau is None else {"tau": rule.tau}
    return FairAdjuster(**rule.calibration.options.as_given(), **tolerance)._adopt(rule)
