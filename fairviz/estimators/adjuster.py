"""The estimator for rules that use each person's group."""

from dataclasses import replace
from typing import Any, Self

from fairviz.estimators.base_adjuster import BaseAdjuster
from fairviz.evaluation.pipeline import evaluate
from fairviz.evaluation.result import Evaluation
from fairviz.inputs.checks import check_rows
from fairviz.rules.base import Rule
from fairviz.rules.declared import DECLARED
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
    loss : "squared", "logistic" (scores are logits) or "poisson" (scores are log means), optional
        By default squared. Amounts measured in percent take Poisson, which keeps the total.
    cost : "plugin" (stay near the scores), "observed" or "concomitant" (stay near the outcomes)
    ties : "keep" (equal scores in a group stay equal) or "split" (a seeded lottery)
    bounds : (lower, upper), optional
        Limits on every result. Either may be None.
    n_quantiles : int, optional
        Ranks per group. By default a fine grid, whatever the groups' sizes.
    random_state : int
        Seeds the lottery and the resamples.
    link : "identity", "logit", "log" or "sigmoid"
        Applied to scores before they are measured and adjusted, and undone afterwards. The gap,
        ``epsilon`` and ``bounds`` are on the linked scale.
    kind : "value", "money", "log_money", "probability", "logit", "mean", "log_mean" or "ranking", optional
        What a score is, which decides how accuracy is measured. By default it is worked out.
    direction : "both", "up" (raises only) or "down" (cuts only)
    max_change, max_relative_change : float, optional
        The most that anyone's score may change: in its own units, and as a share of it (0.05 for 5%). They
        hold exactly for every new score, and can put small tolerances out of reach.

    Attributes
    ----------
    epsilon_ : float
        The tolerance in the score's units.
    baseline_gap_ : float
        The calibration rows' gap before adjustment; with segments, the widest segment's.
    groups_ : list
        The labels seen at fit.
    n_quantiles_ : int or None
        The ranks per group. None with segments, where each has its own.

    Examples
    --------
    >>> scores, groups = [*range(10), *range(4, 14)], ["a"] * 10 + ["b"] * 10
    >>> adjuster = FairAdjuster(epsilon=2).fit(scores, sensitive_features=groups)
    >>> adjuster.transform([5, 9], sensitive_features=["a", "b"])
    array([6., 8.])
    """

    def __init__(
        self,
        norm: int | float | str = 2,
        tau: float | None = None,
        epsilon: float | None = None,
        loss: str | None = None,
        cost: str = "plugin",
        ties: str = "keep",
        bounds: tuple[float | None, float | None] | None = None,
        n_quantiles: int | None = None,
        random_state: int | None = 0,
        link: str = "identity",
        kind: str | None = None,
        direction: str = "both",
        max_change: float | None = None,
        max_relative_change: float | None = None,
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
        self.direction = direction
        self.max_change = max_change
        self.max_relative_change = max_relative_change

    def fit(
        self,
        scores: Any,
        y: Any = None,
        *,
        sensitive_features: Any,
        control_features: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        """Learn the adjustment from calibration rows, which the model did not train on.

        Parameters
        ----------
        scores : array-like of shape (n,)
        y : array-like of shape (n,), optional
            The outcomes. Only a cost from outcomes uses them.
        sensitive_features : array-like of shape (n,) or (n, columns)
            Each row's group. Labels may be of any type, and several columns are crossed.
        control_features : array-like of shape (n,) or (n, columns), optional
            Each row's segment, such as a job family. The tolerance then holds within every segment. A group
            with under 10 rows in a segment is left alone there.
        sample_weight : array-like of shape (n,), optional

        Returns
        -------
        self

        Raises
        ------
        ValueError
            For bad input, or a tolerance that the limits put out of reach. The message names the cause.
        """
        options = Options.checked(**{name: getattr(self, name) for name in DECLARED})
        rows = check_rows(scores, y, sensitive_features, sample_weight, control_features)
        if y is not None and options.loss == "squared" and options.cost == "plugin":
            rows = replace(rows, outcomes=None)  # unused, and costly to sort
        calibration = calibrate(rows, options, within_segments=control_features is not None)
        return self._adopt(calibration.rule(self.tau, self.epsilon))

    def transform(self, scores: Any, *, sensitive_features: Any, control_features: Any = None) -> Any:
        """Adjust new scores.

        Parameters
        ----------
        scores, sensitive_features, control_features
            As for ``fit``. Named columns are matched by name. An unseen group or segment is an error.

        Returns
        -------
        ndarray, or a Series with the index of ``scores``
        """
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
        """``fit``, then ``transform`` of the same rows."""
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
        """Measure the fitted rule on some rows. Nothing is refitted.

        Parameters
        ----------
        scores, y, sensitive_features, sample_weight
            As for ``fit``, from rows that the adjuster was not fitted on. ``y`` adds accuracy.
        control_features : array-like, optional
            Each row's segment. A rule fitted without segments can still be measured within them.
        clusters : array-like of shape (n,), optional
            The person or household behind each row, where some have several. Intervals allow for it.
        confidence : float
            Of the intervals and recommendations.
        threshold : float, optional
            The prediction from which a row counts as selected: 0.5, or the median of ranks or points.

        Returns
        -------
        Evaluation
        """
        rule, rows = (
            self._fitted_rule(),
            check_rows(scores, y, sensitive_features, sample_weight, control_features, clusters),
        )
        return evaluate(rule, rows, threshold=threshold, confidence=confidence)

    def _adopt(self, rule: Rule) -> Self:
        self.n_quantiles_ = len(rule.calibration.grid.ranks) if isinstance(rule, QuantileRule) else None
        return super()._adopt(rule)
