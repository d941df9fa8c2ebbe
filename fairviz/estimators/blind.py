"""The estimator for rules that never see a person's group once they are fitted."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from fairviz.errors import InputError
from fairviz.estimators.base_adjuster import BaseAdjuster
from fairviz.evaluation.pipeline import evaluate
from fairviz.evaluation.result import Evaluation
from fairviz.inputs.checks import (
    as_pandas,
    check_groups,
    check_lengths,
    check_numbers,
    check_rows,
    check_same_order,
)
from fairviz.inputs.groups import Groups, Rows
from fairviz.numerics.curves import Floats
from fairviz.rules.blind_rule import BlindCalibration, calibrate_blind
from fairviz.rules.group_index import GroupIndex
from fairviz.rules.options import Options
from fairviz.rules.support import check_supported


class BlindAdjuster(BaseAdjuster):
    """Narrow the gap between 2 to 10 groups, using only scores and estimated group probabilities.

    Groups are needed to fit and to measure, but not to transform. The rule acts through proxies for the
    group, which may be as unlawful as the group itself, and people within a group can change order.

    Parameters
    ----------
    norm : 1, 2 or "inf"
        The Wasserstein distance that measures the gap.
    tau, epsilon : float, optional
        The tolerance, as a share of the calibration gap or in the score's units. Neither means tau=0.5.
        It is met on the calibration rows, or ``fit`` names the smallest that can be.
    loss : "squared", "logistic" or "poisson", optional
        How a change is priced. The default is as for ``FairAdjuster``.
    link : "identity", "logit", "log" or "sigmoid"
        Applied to scores before they are measured and adjusted, and undone afterwards.
    kind : str, optional
        What the scores are, as for ``FairAdjuster``.
    random_state : int
        Seeds the resamples behind intervals. The fit itself is not random.
    ties, direction, max_change, max_relative_change
        Only their defaults: ``fit`` refuses a lottery, and limits on a person's change.

    Attributes
    ----------
    groups_ : list
        The group labels.
    baseline_gap_, epsilon_ : float
        The calibration gap before adjustment, and the tolerance in the same units.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> chance = rng.uniform(size=2_000)
    >>> groups, scores = rng.random(2_000) < chance, rng.normal(chance)
    >>> P = np.c_[1 - chance, chance]
    >>> blind = BlindAdjuster(tau=0.5).fit(scores, sensitive_features=groups, group_probabilities=P)
    >>> blind.transform(scores[:3], group_probabilities=P[:3]).shape
    (3,)
    """

    def __init__(
        self,
        norm: int | float | str = 2,
        tau: float | None = None,
        epsilon: float | None = None,
        *,
        loss: str | None = None,
        link: str = "identity",
        kind: str | None = None,
        random_state: int | None = 0,
        ties: str = "keep",
        direction: str = "both",
        max_change: float | None = None,
        max_relative_change: float | None = None,
    ) -> None:
        self.norm = norm
        self.tau = tau
        self.epsilon = epsilon
        self.loss = loss
        self.link = link
        self.kind = kind
        self.random_state = random_state
        self.ties = ties
        self.direction = direction
        self.max_change = max_change
        self.max_relative_change = max_relative_change

    def fit(
        self,
        scores: Any,
        y: Any = None,
        *,
        sensitive_features: Any,
        group_probabilities: Any,
        control_features: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        """Calibrate on rows that neither the model nor the classifier of groups trained on.

        Parameters
        ----------
        scores : array-like of shape (n,)
        y : array-like of shape (n,), optional
            Checked, but not used.
        sensitive_features : array-like of shape (n,) or (n, columns)
            Each row's group. Several columns are crossed.
        group_probabilities : DataFrame or array-like of shape (n, groups)
            Columns named for the groups, or unnamed and in sorted label order as from ``predict_proba``.
        control_features : None
            Refused: a blind rule cannot hold within segments.
        sample_weight : array-like of shape (n,), optional

        Returns
        -------
        self
        """
        settings = self.get_params()
        tau, epsilon = settings.pop("tau"), settings.pop("epsilon")
        options = Options.checked(**settings)
        check_supported(options, "blind", within_segments=control_features is not None)
        rows = _checked_rows(scores, y, sensitive_features, group_probabilities, sample_weight=sample_weight)
        probabilities = _by_group(group_probabilities, GroupIndex.of(rows.groups), len(rows.scores))
        rows = replace(rows, outcomes=None, group_probabilities=probabilities)
        return self._adopt(calibrate_blind(rows, options).rule(tau, epsilon))

    def transform(self, scores: Any, *, group_probabilities: Any) -> Any:
        """Adjust scores, with no group.

        Parameters
        ----------
        scores, group_probabilities
            As for ``fit``.

        Returns
        -------
        ndarray, or a Series with the index of ``scores``
        """
        check_same_order(scores=scores, group_probabilities=group_probabilities)
        source, numbers = self._calibration(), check_numbers("scores", scores)
        probabilities = _by_group(group_probabilities, source.group_index, len(numbers))
        return self._apply(source.ungrouped(numbers, probabilities), scores)

    def fit_transform(self, scores: Any, y: Any = None, *, group_probabilities: Any, **rows: Any) -> Any:
        """``fit``, whose arguments these are, and then ``transform`` the same rows."""
        self.fit(scores, y, group_probabilities=group_probabilities, **rows)
        return self.transform(scores, group_probabilities=group_probabilities)

    def evaluate(
        self,
        scores: Any,
        y: Any = None,
        *,
        sensitive_features: Any,
        group_probabilities: Any,
        control_features: Any = None,
        sample_weight: Any = None,
        clusters: Any = None,
        confidence: float = 0.95,
        threshold: float | None = None,
    ) -> Evaluation:
        """Measure the fitted rule on these rows. Nothing is refitted.

        Parameters
        ----------
        scores, y, sensitive_features, group_probabilities, sample_weight
            As for ``fit``. Accuracy needs ``y``.
        control_features, clusters, confidence, threshold
            As for ``FairAdjuster.evaluate``.

        Returns
        -------
        Evaluation
            Its ``proxy_auc`` and ``reordered`` say what the blindness rests on, and what it disturbs.
        """
        index = self._calibration().group_index
        rows = _checked_rows(
            scores,
            y,
            sensitive_features,
            group_probabilities,
            sample_weight=sample_weight,
            control_features=control_features,
            clusters=clusters,
        )
        # Recoded here, or the rule would take the probabilities to follow the rows' own labels.
        rows = replace(
            rows,
            groups=Groups(index.match(rows.groups), index.labels, index.columns),
            group_probabilities=_by_group(group_probabilities, index, len(rows.scores)),
        )
        return evaluate(self._fitted_rule(), rows, threshold=threshold, confidence=confidence)

    def _calibration(self) -> BlindCalibration:
        calibration = self._fitted_rule().calibration
        assert isinstance(calibration, BlindCalibration)
        return calibration


def _checked_rows(scores: Any, y: Any, groups: Any, probabilities: Any, **more: Any) -> Rows:
    check_same_order(scores=scores, y=y, sensitive_features=groups, group_probabilities=probabilities, **more)
    return check_rows(scores, y, groups, **more)


def _by_group(given: Any, index: GroupIndex, n_rows: int) -> Floats:
    """A column for each group of ``index``, in its order."""
    given = as_pandas(given)
    shape = np.shape(given)
    if len(shape) != 2 or shape[1] != len(index.labels):
        raise InputError(
            f"group_probabilities must have a column for each of the {len(index.labels)} groups, as "
            f"predict_proba gives them, but its shape is {shape}."
        )
    table = pd.DataFrame(given, copy=False)
    columns = [
        check_numbers("group_probabilities", table.iloc[:, at]) for at in _places(table.columns, index)
    ]
    check_lengths("scores", n_rows, group_probabilities=columns[0])
    return np.column_stack(columns)


def _places(names: pd.Index, index: GroupIndex) -> np.ndarray:
    """Where each group's column stands."""
    if isinstance(names, pd.RangeIndex) and names.is_monotonic_increasing:
        return check_groups(list(index.labels)).codes
    codes = replace(index, loose=True).lookup(Groups(np.arange(len(names)), tuple(names)))
    if sorted(codes) != list(range(len(names))):
        raise InputError(
            f"group_probabilities has the columns {names.tolist()}, but the groups are {list(index.labels)}. "
            "Name the columns for the groups, or pass an array in sorted label order."
        )
    return np.argsort(codes)
