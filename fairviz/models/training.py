"""Fitting the base models. Importing this module loads scikit-learn."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logit
from sklearn import ensemble, linear_model
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from fairviz.datasets.dataset import Dataset
from fairviz.errors import InputError
from fairviz.inputs.groups import Groups
from fairviz.numerics import metrics
from fairviz.numerics.curves import Floats
from fairviz.rules.kinds import ScoreKind
from fairviz.system.progress import Progress, portion

_BINARY_KINDS = ("probability", "logit")
_MARGIN = 1e-6  # keeps logits and logs of predictions finite
_TREES = 200
_CHUNK_ROWS = 100_000
_LARGEST_FEATURE = 1e30  # trees work in 32-bit floats


def train_and_predict(
    model: str, dataset: Dataset, use_group: bool, weights: Floats, seed: int, progress: Progress
) -> Floats:
    """Fit on the rows of positive weight, and score every row that has a group. The rest get NaN."""
    assert dataset.features is not None and dataset.outcomes is not None
    features, groups, outcomes, kind = dataset.features, dataset.groups, dataset.outcomes, dataset.about.kind
    is_training = weights > 0
    _check_outcomes(outcomes[~np.isnan(outcomes)], outcomes[is_training], kind)
    if kind == "money" and outcomes[is_training].min() >= 0 and outcomes[is_training].any():
        kind = "mean"  # Poisson loss keeps the total, and every prediction above zero
    if not use_group:
        features = _without_group(features, groups)
    table, categories = _numbers_and_codes(features, is_training)
    per_group = use_group and model == "forest"
    if use_group and not per_group and (model == "linear" or not set(groups.columns) & set(features)):
        table["group"] = groups.codes
        categories.append("group")
    _check_features(table)

    masks = [groups.codes == code for code in range(len(groups.labels))] if per_group else [groups.codes >= 0]
    scores = np.full(len(table), np.nan)
    for number, mask in enumerate(masks):
        report = portion(progress, number / len(masks), (number + 1) / len(masks))
        fitting, scoring = portion(report, 0, 0.8), portion(report, 0.8, 1)
        fitting(0, "Training the base model")
        rows, training = np.flatnonzero(mask), mask & is_training
        encoder = _encoder(model, list(table.columns), categories)
        estimator = _estimator(model, kind, len(categories), seed)
        options: dict[str, Any] = {"sample_weight": weights[training] / weights[training].mean()}
        if model == "paper_boosting":
            options["monitor"] = lambda tree, *_, to=fitting: to(tree / _TREES, "Training the base model")
        with _one_thread():
            estimator.fit(encoder.fit_transform(table[training]), outcomes[training], **options)
            if model == "forest":
                estimator.set_params(n_jobs=1)  # threads would add the trees up in a varying order
            for start in range(0, len(rows), _CHUNK_ROWS):
                scoring(start / len(rows), "Scoring rows")
                chunk = rows[start : start + _CHUNK_ROWS]
                scores[chunk] = _predict(estimator, encoder.transform(table.iloc[chunk]))

    if kind in _BINARY_KINDS:
        scores = scores.clip(_MARGIN, 1 - _MARGIN)
    elif kind == "mean":
        # Squared loss can overshoot zero, and a prediction of a cent would swamp a gap in percent.
        floor = outcomes[is_training].min() if model == "paper_boosting" else 0
        scores = scores.clip(min=max(floor, _MARGIN * outcomes[is_training].mean()))
    return logit(scores) if kind == "logit" else scores


def estimate_group_probabilities(
    features: pd.DataFrame, groups: Groups, weights: Floats, seed: int
) -> Floats:
    """Each row's chance of each group, from a classifier of the rows of positive weight."""
    is_training = weights > 0
    table, categories = _numbers_and_codes(_without_group(features, groups), is_training)
    _check_features(table)
    encoder = _encoder("boosting", list(table.columns), categories)
    # Few, shallow trees: overconfident probabilities would do more harm here than blunt ones.
    classifier = ensemble.HistGradientBoostingClassifier(
        max_iter=60,
        max_depth=4,
        l2_regularization=5,
        categorical_features=list(range(len(categories))) or None,
        early_stopping=False,
        random_state=seed,
    )
    probabilities = np.zeros((len(table), len(groups.labels)))
    with _one_thread():
        relative = weights[is_training] / weights[is_training].mean()
        classifier.fit(encoder.fit_transform(table[is_training]), groups.codes[is_training], relative)
        probabilities[:, classifier.classes_] = classifier.predict_proba(encoder.transform(table))
    return probabilities


def _one_thread() -> threadpool_limits:
    """OpenMP's threads wait on each other, and crawl when other visitors or studies share the cores."""
    return threadpool_limits(1, user_api="openmp")


def _without_group(features: pd.DataFrame, groups: Groups) -> pd.DataFrame:
    return features.drop(columns=list(groups.columns), errors="ignore")


def _check_features(table: pd.DataFrame) -> None:
    if table.columns.empty:
        raise InputError("No feature varies among the training rows, so there is nothing to learn from.")


def _check_outcomes(outcomes: Floats, seen: Floats, kind: ScoreKind) -> None:
    if kind in _BINARY_KINDS:
        if not metrics.is_binary(outcomes):
            raise InputError("A model of probabilities needs outcomes that are all 0 or 1.")
        if not 2 <= seen.sum() <= len(seen) - 2:
            raise InputError("A model of probabilities needs at least two training rows of each outcome.")
    elif kind == "mean" and (outcomes.min() < 0 or not seen.any()):
        raise InputError("A model of counts needs outcomes of 0 or more, with some training rows above 0.")


def _numbers_and_codes(
    features: pd.DataFrame, is_training: NDArray[np.bool_]
) -> tuple[pd.DataFrame, list[str]]:
    """The features that vary in training, as numbers, and the names of those that are category codes."""
    columns, categories = {}, []
    for position, (_, column) in enumerate(features.items()):
        name = f"feature {position}"  # users' names may repeat, or not be text
        if column[is_training].nunique(dropna=False) < 2:
            continue
        if pd.api.types.is_numeric_dtype(column):
            values = column.to_numpy(dtype=float, na_value=np.nan)
            columns[name] = np.where(np.abs(values) <= _LARGEST_FEATURE, values, np.nan)
        else:
            columns[name] = pd.factorize(column)[0]  # missing becomes a category of its own
            categories.append(name)
    return pd.DataFrame(columns, index=pd.RangeIndex(len(features)), copy=False), categories


def _encoder(model: str, columns: list[str], categories: list[str]) -> Any:
    """Category columns come first. Rare categories share one code, which bounds the width."""
    imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    one_hot = OneHotEncoder(min_frequency=5, handle_unknown="infrequent_if_exist")
    if model == "boosting":  # handles missing values, and up to 255 categories, by itself
        numeric = "passthrough"
        categorical = OrdinalEncoder(
            min_frequency=5, max_categories=255, handle_unknown="use_encoded_value", unknown_value=np.nan
        )
    elif model == "linear":
        numeric, categorical = (
            make_pipeline(imputer, StandardScaler()),
            one_hot.set_params(max_categories=1_000),
        )
    else:
        numeric, categorical = imputer, one_hot.set_params(max_categories=64, sparse_output=False)
    numbers = [name for name in columns if name not in categories]
    return make_column_transformer((categorical, categories), (numeric, numbers))


def _estimator(model: str, kind: ScoreKind, n_categorical: int, seed: int) -> Any:
    is_binary = kind in _BINARY_KINDS
    if model == "linear":
        if is_binary:
            return linear_model.LogisticRegression(max_iter=1_000)
        if kind == "mean":
            return linear_model.PoissonRegressor(alpha=1e-6, max_iter=1_000)
        # Least squares. The trace of a penalty only settles collinear columns, such as the indicators.
        return linear_model.Ridge(alpha=1e-6, tol=1e-10)
    if model == "forest":  # averaging 0/1 outcomes gives probabilities, even where a group has one class
        return ensemble.RandomForestRegressor(
            _TREES, max_depth=10, min_samples_leaf=5, random_state=seed, n_jobs=-1
        )
    if model == "paper_boosting":
        booster = ensemble.GradientBoostingClassifier if is_binary else ensemble.GradientBoostingRegressor
        return booster(n_estimators=_TREES, max_depth=6, learning_rate=0.1, subsample=0.8, random_state=seed)
    shared = {
        "max_iter": _TREES,
        "max_depth": 6,
        "categorical_features": list(range(n_categorical)) or None,
        "random_state": seed,
    }
    if is_binary:
        return ensemble.HistGradientBoostingClassifier(**shared)
    return ensemble.HistGradientBoostingRegressor("poisson" if kind == "mean" else "squared_error", **shared)


def _predict(estimator: Any, encoded: Any) -> Floats:
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(encoded)[:, 1]
    return estimator.predict(encoded)
