"""A scorer of the gap, so that model selection can weigh it against accuracy."""

from dataclasses import dataclass
from typing import Any

from sklearn.metrics import r2_score
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest

from fairviz.errors import InputError
from fairviz.estimators.regressor import FairRegressor, columns_of, scores_of
from fairviz.evaluation.gap import wasserstein_gap
from fairviz.rules.options import check_norm, check_not_negative


def make_gap_scorer(
    *, penalty: float | None = None, norm: int | float | str | None = None, sensitive_columns: Any = None
) -> "GapScorer":
    """A value for ``scoring=`` that gives minus the gap, since scikit-learn takes greater as better.

    Groups come from a routed ``sensitive_features``, from ``sensitive_columns`` here, or from those of a
    ``FairRegressor``. Routed ``control_features`` and ``sample_weight`` are used too.

    Parameters
    ----------
    penalty : float, optional
        Give R² less ``penalty`` times the gap instead: the R² that a unit of gap is worth.
    norm : 1, 2 or "inf", optional
        Measure ``wasserstein_gap`` of the predictions in this norm, segments aside. By default a
        ``FairRegressor`` is measured as it was fitted (norm, link and segments), and any other model by W2.
    sensitive_columns : name, position or list of them, optional
        The columns of X, as the search is given it, that hold the groups.

    Returns
    -------
    callable
        ``scorer(estimator, X, y, sensitive_features=None, control_features=None, sample_weight=None)``

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> X, y = [[0], [0], [1], [1]], [1, 1, 4, 4]
    >>> round(make_gap_scorer(sensitive_columns=0)(LinearRegression().fit(X, y), X, y), 6)
    -3.0
    """
    return GapScorer(
        None if penalty is None else check_not_negative("penalty", penalty),
        None if norm is None else check_norm(norm),
        sensitive_columns,
    )


@dataclass(frozen=True, eq=False)
class GapScorer:
    penalty: float | None
    norm: float | None
    sensitive_columns: Any

    def __call__(
        self,
        estimator: Any,
        X: Any,
        y: Any = None,
        *,
        sensitive_features: Any = None,
        control_features: Any = None,
        sample_weight: Any = None,
    ) -> float:
        if sensitive_features is None and self.sensitive_columns is not None:
            sensitive_features = columns_of(X, self.sensitive_columns)
        while isinstance(estimator, Pipeline):
            X, estimator = estimator[:-1].transform(X) if len(estimator) > 1 else X, estimator[-1]
        if isinstance(estimator, FairRegressor):
            labels = estimator._labels(X, sensitive_features, control_features)
            predicted, sensitive_features = estimator.predict(X, **labels), labels["sensitive_features"]
        elif sensitive_features is None:
            raise InputError(
                "The gap scorer needs sensitive_features by metadata routing, or sensitive_columns."
            )
        else:
            predicted = scores_of(estimator, X)
        if isinstance(estimator, FairRegressor) and self.norm is None:
            gap = estimator.evaluate(X, **labels, sample_weight=sample_weight).gap
        else:
            gap = wasserstein_gap(
                predicted,
                sensitive_features=sensitive_features,
                norm=self.norm or 2,
                sample_weight=sample_weight,
            )
        if self.penalty is None:
            return -gap
        return float(r2_score(y, predicted, sample_weight=sample_weight)) - self.penalty * gap

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner=type(self).__name__)
        for name in ("sensitive_features", "control_features", "sample_weight"):
            request.score.add_request(param=name, alias=True)
        return request

    def _accept_sample_weight(self) -> bool:
        """Searches ask this of each scorer when they are given weights without routing."""
        return True
