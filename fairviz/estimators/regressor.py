"""A regressor and its fairness adjustment, as one scikit-learn estimator."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, RegressorMixin, clone
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.validation import check_is_fitted

from fairviz.errors import InputError, count
from fairviz.estimators.adjuster import FairAdjuster
from fairviz.inputs.checks import check_groups, check_lengths, check_numbers, check_weights
from fairviz.rules.fitting import FEWEST_ROWS
from fairviz.rules.options import LOSS_LINKS

_WANTED = {"sensitive_features": True}


class FairRegressor(MetaEstimatorMixin, RegressorMixin, BaseEstimator):
    """Train ``estimator`` on some rows and calibrate a ``FairAdjuster`` on the rest.

    Parameters
    ----------
    estimator : any scikit-learn regressor
    calibration_size : float
        The share of each group kept from training, for calibration.
    sensitive_columns : name, position or list of them, optional
        Read the groups from these columns of X instead of ``sensitive_features``. Scorers and
        ``cross_val_predict`` need this, since they give ``predict`` nothing but X.

    The others are those of ``FairAdjuster``. Regressors predict means, so Poisson loss takes their log,
    and logistic loss their logit.
    """

    __metadata_request__fit: ClassVar = _WANTED
    __metadata_request__predict: ClassVar = _WANTED
    __metadata_request__score: ClassVar = _WANTED | {"sample_weight": True}

    def __init__(
        self,
        estimator: Any,
        *,
        norm: int | float | str = 2,
        tau: float | None = None,
        epsilon: float | None = None,
        loss: str = "squared",
        cost: str = "plugin",
        ties: str = "keep",
        bounds: tuple[float | None, float | None] | None = None,
        n_quantiles: int | None = None,
        calibration_size: float = 0.3,
        sensitive_columns: Any = None,
        random_state: int | None = 0,
    ) -> None:
        self.estimator = estimator
        self.calibration_size = calibration_size
        self.sensitive_columns = sensitive_columns
        self.norm, self.tau, self.epsilon = norm, tau, epsilon
        self.loss, self.cost, self.ties = loss, cost, ties
        self.bounds, self.n_quantiles, self.random_state = bounds, n_quantiles, random_state

    def fit(self, X: Any, y: Any, *, sensitive_features: Any = None, sample_weight: Any = None) -> Self:
        groups = check_groups(self._groups(X, sensitive_features))
        outcomes, weights = check_numbers("y", y), check_weights(sample_weight)
        n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
        check_lengths("X", n_rows, y=outcomes, sensitive_features=groups.codes, sample_weight=weights)
        if not 0 < self.calibration_size < 1:
            raise InputError(f"calibration_size must be between 0 and 1, not {self.calibration_size!r}.")
        for name, size in zip(groups.names, groups.sizes(), strict=True):
            if size * self.calibration_size < FEWEST_ROWS:
                raise InputError(
                    f"Group {name!r} in sensitive_features has {count(size)}, which leaves under "
                    f"{FEWEST_ROWS} "
                    f"for calibration at calibration_size={self.calibration_size}."
                )
        training, kept = train_test_split(
            np.arange(n_rows),
            test_size=self.calibration_size,
            stratify=groups.codes,
            random_state=self.random_state,
        )
        weighting = {} if weights is None else {"sample_weight": weights[training]}
        self.estimator_ = clone(self.estimator).fit(
            _safe_indexing(X, training), outcomes[training], **weighting
        )
        shared = {
            name: getattr(self, name) for name in FairAdjuster().get_params() if name not in ("link", "kind")
        }
        link = LOSS_LINKS.get(self.loss, "identity")
        self.adjuster_ = FairAdjuster(**shared, link=link).fit(
            self.estimator_.predict(_safe_indexing(X, kept)),
            outcomes[kept],
            sensitive_features=groups.take(kept),
            sample_weight=None if weights is None else weights[kept],
        )
        return self

    def predict(self, X: Any, *, sensitive_features: Any = None) -> Any:
        check_is_fitted(self)
        return self.adjuster_.transform(
            self.estimator_.predict(X), sensitive_features=self._groups(X, sensitive_features)
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, sensitive_features: Any = None) -> float:
        """R² of the adjusted predictions."""
        return float(
            r2_score(y, self.predict(X, sensitive_features=sensitive_features), sample_weight=sample_weight)
        )

    @property
    def n_features_in_(self) -> int:
        return self.estimator_.n_features_in_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def _groups(self, X: Any, sensitive_features: Any) -> Any:
        if sensitive_features is not None:
            return sensitive_features
        if self.sensitive_columns is None:
            raise InputError(
                "sensitive_features is missing. Pass it (in a Pipeline or cross-validation, after "
                "sklearn.set_config(enable_metadata_routing=True)), or name columns of X in "
                "sensitive_columns."
            )
        return _safe_indexing(X, self.sensitive_columns, axis=1)
