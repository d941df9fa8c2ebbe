"""A regressor and its fairness adjustment, as one scikit-learn estimator."""

from collections.abc import Sized
from inspect import signature
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, MetaEstimatorMixin, RegressorMixin, clone, is_classifier
from sklearn.metrics import r2_score
from sklearn.model_selection import GroupShuffleSplit, train_test_split
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from fairviz.errors import InputError, count
from fairviz.estimators.adjuster import FairAdjuster
from fairviz.evaluation.result import Evaluation
from fairviz.inputs.checks import (
    check_groups,
    check_lengths,
    check_numbers,
    check_rows,
    check_same_order,
    check_weights,
)
from fairviz.inputs.groups import MAX_SEGMENTS, Groups, Rows
from fairviz.numerics.curves import Floats, Indices
from fairviz.numerics.metrics import is_binary
from fairviz.rules.fitting import FEWEST_ROWS
from fairviz.rules.group_index import GroupIndex
from fairviz.rules.options import LOSS_LINKS

_LABELS = {"sensitive_features": True, "control_features": True}
_LINKED_KINDS = ("log_money", "log_mean", "logit")  # scores that are on their loss's scale already


class FairRegressor(MetaEstimatorMixin, RegressorMixin, BaseEstimator):
    """Train ``estimator`` on some rows and calibrate a ``FairAdjuster`` on the rest.

    Parameters
    ----------
    estimator : scikit-learn estimator
        A regressor, or a classifier of 0 and 1 whose probability of 1 is then the score.
    calibration_size : float
        The share of each group, or of the clusters, that is kept from training for calibration.
    sensitive_columns, control_columns : name, position or list of them, optional
        Read the groups, or the segments, from these columns of X. Named scorers and ``cross_val_predict``
        need this, since they give ``predict`` nothing but X. ``estimator`` still gets all of X.
    norm, tau, epsilon, loss, cost, ties, bounds, n_quantiles, kind
        As for ``FairAdjuster``.
    direction, max_change, max_relative_change
        Limits on each person's change, as for ``FairAdjuster``.
    link : "identity", "logit", "log" or "sigmoid"
        As for ``FairAdjuster``. Estimators predict means, so Poisson loss implies "log" and logistic "logit".
    random_state : int
        Seeds the split, the lottery and the resamples.

    Attributes
    ----------
    estimator_ : the trained estimator
    adjuster_ : FairAdjuster
        The fitted rule, which can be saved or exported as SQL.
    n_features_in_ : int
    feature_names_in_ : ndarray
        Only when X has column names.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> X = np.c_[np.arange(200) % 7, np.arange(200) % 2]
    >>> model = FairRegressor(LinearRegression(), tau=0, sensitive_columns=1).fit(X, X @ [1, 4])
    >>> model.predict([[3, 0], [3, 1]]).shape
    (2,)
    """

    __metadata_request__fit: ClassVar = _LABELS | {"sample_weight": True, "clusters": True}
    __metadata_request__predict: ClassVar = _LABELS
    __metadata_request__score: ClassVar = _LABELS | {"sample_weight": True}

    def __init__(
        self,
        estimator: Any,
        *,
        norm: int | float | str = 2,
        tau: float | None = None,
        epsilon: float | None = None,
        loss: str | None = None,
        cost: str = "plugin",
        ties: str = "keep",
        bounds: tuple[float | None, float | None] | None = None,
        n_quantiles: int | None = None,
        link: str = "identity",
        kind: str | None = None,
        direction: str = "both",
        max_change: float | None = None,
        max_relative_change: float | None = None,
        calibration_size: float = 0.3,
        sensitive_columns: Any = None,
        control_columns: Any = None,
        random_state: int | None = 0,
    ) -> None:
        self.estimator, self.calibration_size = estimator, calibration_size
        self.sensitive_columns, self.control_columns = sensitive_columns, control_columns
        self.norm, self.tau, self.epsilon = norm, tau, epsilon
        self.loss, self.cost, self.ties = loss, cost, ties
        self.bounds, self.n_quantiles, self.random_state = bounds, n_quantiles, random_state
        self.link, self.kind = link, kind
        self.direction, self.max_change, self.max_relative_change = direction, max_change, max_relative_change

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        sensitive_features: Any = None,
        control_features: Any = None,
        sample_weight: Any = None,
        clusters: Any = None,
        **params: Any,
    ) -> Self:
        """Split the rows, train on one part and calibrate on the other.

        Parameters
        ----------
        X : whatever ``estimator`` takes, with n rows
        y : array-like of shape (n,)
        sensitive_features : array-like of shape (n,) or (n, columns)
            Each row's group, unless ``sensitive_columns`` names it.
        control_features : array-like, optional
            Each row's segment. The tolerance then holds within every segment.
        sample_weight : array-like of shape (n,), optional
            Weights the calibration and the training: in a Pipeline, its last step. With metadata routing,
            it reaches the steps that request it.
        clusters : array-like of shape (n,), optional
            The person or household behind each row. Each stays on one side of the split.
        **params
            For ``estimator.fit``. Those with a value per row are cut to the training rows.

        Returns
        -------
        self
        """
        validate_data(self, X, y, skip_check_array=True)
        (X,) = indexable(X)
        own = {"sensitive_features": sensitive_features, "control_features": control_features}
        self._aliases: dict[str, GroupIndex] = {}
        rows = _checked_rows(X, y, self._labels(X, *own.values()), sample_weight, clusters)
        for argument, columns in self._columns_to_read(own, given=True):
            self._aliases[argument] = _aliases(columns_of(X, columns), own[argument], argument)
        if is_classifier(self.estimator):
            _check_classifier(self.estimator, rows.scores)
        training, kept = self._split(rows)
        if get_config()["enable_metadata_routing"]:
            params |= _given(**own, sample_weight=rows.weights, clusters=clusters)
            params = process_routing(self, "fit", **params).estimator.fit
        elif rows.weights is not None:
            params = {_weight_argument(self.estimator): rows.weights} | params
        params = {name: _part(value, training, len(rows.scores)) for name, value in params.items()}
        self.estimator_ = clone(self.estimator).fit(
            _safe_indexing(X, training), rows.scores[training], **params
        )
        settings = {name: getattr(self, name) for name in FairAdjuster().get_params()}
        if self.link == "identity" and self.kind not in _LINKED_KINDS:
            settings["link"] = LOSS_LINKS.get(str(self.loss), self.link)
        held = rows.take(kept)
        self.adjuster_ = FairAdjuster(**settings).fit(
            scores_of(self.estimator_, _safe_indexing(X, kept)),
            held.scores,
            sensitive_features=held.groups,
            control_features=held.segments,
            sample_weight=held.weights,
        )
        return self

    def predict(self, X: Any, *, sensitive_features: Any = None, control_features: Any = None) -> Floats:
        """The estimator's predictions, adjusted.

        Parameters
        ----------
        X, sensitive_features, control_features
            As for ``fit``.

        Returns
        -------
        ndarray of shape (n,)
        """
        check_is_fitted(self, "adjuster_")
        return self.adjuster_.transform(
            scores_of(self.estimator_, X), **self._labels(X, sensitive_features, control_features)
        )

    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        sensitive_features: Any = None,
        control_features: Any = None,
    ) -> float:
        """R² of the adjusted predictions. It favours τ = 1: ``make_gap_scorer`` weighs the gap too.

        Parameters
        ----------
        X, y, sample_weight, sensitive_features, control_features
            As for ``fit``.

        Returns
        -------
        float
        """
        adjusted = self.predict(X, sensitive_features=sensitive_features, control_features=control_features)
        return float(r2_score(y, adjusted, sample_weight=sample_weight))

    def evaluate(
        self,
        X: Any,
        y: Any = None,
        *,
        sensitive_features: Any = None,
        control_features: Any = None,
        **rows: Any,
    ) -> Evaluation:
        """Measure the gap and the accuracy, before and after adjustment, on rows unseen at ``fit``.

        Parameters
        ----------
        X, y, sensitive_features, control_features
            As for ``fit``.
        **rows
            For ``FairAdjuster.evaluate``: ``sample_weight``, ``clusters``, ``confidence`` or ``threshold``.

        Returns
        -------
        Evaluation
        """
        check_is_fitted(self, "adjuster_")
        labels = self._labels(X, sensitive_features, control_features)
        return self.adjuster_.evaluate(scores_of(self.estimator_, X), y, **labels, **rows)

    def get_metadata_routing(self) -> MetadataRouter:
        """This estimator's own requests, and those of ``estimator.fit``."""
        fitting = MethodMapping().add(caller="fit", callee="fit")
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        return router.add(estimator=self.estimator, method_mapping=fitting)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def _labels(self, X: Any, groups: Any, segments: Any) -> dict[str, Any]:
        if groups is None and self.sensitive_columns is None:
            raise InputError(
                "sensitive_features is missing. Pass it (in a Pipeline or cross-validation, after "
                "sklearn.set_config(enable_metadata_routing=True)), or name columns of X in "
                "sensitive_columns."
            )
        check_same_order(X=X, sensitive_features=groups, control_features=segments)
        labels = {"sensitive_features": groups, "control_features": segments}
        for argument, columns in self._columns_to_read(labels, given=False):
            labels[argument] = found = columns_of(X, columns)
            if index := self._aliases.get(argument):
                labels[argument] = Groups(
                    index.match(_checked_labels(found, argument), argument), index.labels
                )
        return labels

    def _columns_to_read(self, labels: dict[str, Any], given: bool) -> list[tuple[str, Any]]:
        """The arguments that have columns in X, among those that were ``given`` or those that were not."""
        named = zip(labels, (self.sensitive_columns, self.control_columns), strict=True)
        return [(name, at) for name, at in named if at is not None and (labels[name] is not None) == given]

    def _split(self, rows: Rows) -> tuple[Indices, Indices]:
        """The training rows and the calibration rows."""
        share, groups = self.calibration_size, rows.groups
        if not 0 < share < 1:
            raise InputError(f"calibration_size must be between 0 and 1, not {share!r}.")
        for name, size in zip(groups.names, groups.sizes(), strict=True):
            if size * share < FEWEST_ROWS:
                raise InputError(
                    f"Group {name!r} in sensitive_features has {count(size)}, which leaves under "
                    f"{FEWEST_ROWS} for calibration at calibration_size={share}."
                )
        places, seed = np.arange(len(rows.scores)), self.random_state
        if rows.clusters is not None:
            return next(
                GroupShuffleSplit(1, test_size=share, random_state=seed).split(places, groups=rows.clusters)
            )
        return train_test_split(places, test_size=share, stratify=groups.codes, random_state=seed)


def scores_of(model: Any, X: Any) -> Floats:
    return model.predict_proba(X)[:, 1] if is_classifier(model) else model.predict(X)


def columns_of(X: Any, columns: Any) -> Any:
    """Columns of X, by name or position."""
    if np.asarray(columns).dtype.kind != "U":
        return _safe_indexing(np.asarray(X, object) if isinstance(X, list) else X, columns, axis=1)
    if not hasattr(X, "columns"):
        raise InputError(
            f"X has no column names, so {columns!r} cannot be found. If an earlier step of a Pipeline "
            'dropped them, call set_output(transform="pandas") on it, or move it inside FairRegressor.'
        )
    names = [columns] if isinstance(columns, str) else list(columns)
    if missing := [name for name in names if name not in X.columns]:
        raise InputError(f"X has no column {missing[0]!r}.")
    return X[names]


def _checked_rows(X: Any, y: Any, labels: dict[str, Any], sample_weight: Any, clusters: Any) -> Rows:
    """The outcomes stand in for the scores, which do not exist yet."""
    check_same_order(X=X, y=y, **labels, sample_weight=sample_weight, clusters=clusters)
    outcomes = check_numbers("y", column_or_1d(y, warn=True))
    n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
    groups, weights = check_groups(labels["sensitive_features"]), check_weights(sample_weight)
    check_lengths("X", n_rows, y=outcomes, sensitive_features=groups.codes, sample_weight=weights)
    return check_rows(outcomes, None, groups, weights, labels["control_features"], clusters)


def _checked_labels(values: Any, argument: str) -> Groups:
    return check_groups(values, argument, MAX_SEGMENTS)


def _aliases(columns: Any, given: Any, argument: str) -> GroupIndex:
    """The values in X that stand for each given label. An earlier step may have encoded or scaled them."""
    values, labelled = _checked_labels(columns, argument), _checked_labels(given, argument)
    codes, owners = np.unique([values.codes, labelled.codes], axis=1)
    if len(codes) > len(values.labels):
        raise InputError(f"{argument} disagrees with the columns of X named for it. Give one or the other.")
    members = (tuple(values.labels[code] for code in codes[owners == k]) for k in range(len(labelled.labels)))
    return GroupIndex(labelled.labels, tuple(members), values.columns)


def _check_classifier(classifier: Any, outcomes: Floats) -> None:
    if not hasattr(classifier, "predict_proba"):
        raise InputError(
            "estimator is a classifier without predict_proba, and its labels cannot be adjusted. "
            "Give a regressor, or wrap it in CalibratedClassifierCV."
        )
    if not is_binary(outcomes) or np.ptp(outcomes) == 0:
        raise InputError("estimator is a classifier, so y must hold both 0 and 1, and nothing else.")


def _weight_argument(estimator: Any) -> str:
    """What ``estimator.fit`` calls the weights of the model at its end, without metadata routing."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_argument(last)}"
    arguments = signature(estimator.fit).parameters
    if "sample_weight" in arguments:
        return "sample_weight"
    if not any(argument.kind is argument.VAR_KEYWORD for argument in arguments.values()):
        raise InputError(
            f"{type(estimator).__name__} takes no sample_weight. To weight the calibration alone, call "
            "sklearn.set_config(enable_metadata_routing=True)."
        )
    # Searches and TransformedTargetRegressor hand their keywords on.
    inner = getattr(estimator, "estimator", getattr(estimator, "regressor", None))
    return "sample_weight" if inner is None else _weight_argument(inner)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _part(value: Any, rows: Indices, n_rows: int) -> Any:
    per_row = isinstance(value, Sized) and not isinstance(value, str | dict) and len(value) == n_rows
    return _safe_indexing(value, rows) if per_row else value
