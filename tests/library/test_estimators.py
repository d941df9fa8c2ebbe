"""scikit-learn's conventions, kinds of input, and errors."""

import datetime

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fairviz import FairAdjuster, FairRegressor, wasserstein_gap
from tests.library.samples import sample

SCORES, OUTCOMES, GROUPS = sample(0, (40, 60))
EXPECTED = FairAdjuster().fit_transform(SCORES, sensitive_features=GROUPS)


def test_clone_and_not_fitted():
    copy = clone(FairAdjuster(norm="inf", epsilon=0.2).fit(SCORES, sensitive_features=GROUPS))
    assert copy.get_params()["epsilon"] == 0.2
    with pytest.raises(NotFittedError):
        copy.transform(SCORES, sensitive_features=GROUPS)


@pytest.mark.parametrize(
    "labels", [("é", "NA"), (True, False), (1, "1"), (0.5, 2), (datetime.date(2020, 1, 1), "x")]
)
@pytest.mark.parametrize(
    "container", [list, pd.Series, pd.Categorical, lambda values: np.array(values, object)]
)
def test_labels_of_any_type(labels, container):
    groups = container([labels[code] for code in GROUPS])
    np.testing.assert_allclose(
        FairAdjuster().fit_transform(SCORES.tolist(), sensitive_features=groups), EXPECTED
    )


def test_numpy_text_matches_python_text():
    text = np.array(["b", "long name"])[GROUPS]
    adjuster = FairAdjuster().fit(SCORES, sensitive_features=text)
    assert adjuster.groups_ == ["b", "long name"]
    np.testing.assert_allclose(adjuster.transform(SCORES, sensitive_features=text.tolist()), EXPECTED)


def test_a_series_keeps_its_index_and_columns_cross():
    scores = pd.Series(SCORES, index=np.arange(100)[::-1])
    frame = pd.DataFrame({"one": GROUPS, "two": np.tile(["x", "y"], 50)})
    adjuster = FairAdjuster()
    adjusted = adjuster.fit_transform(scores, sensitive_features=frame)
    assert adjusted.index.equals(scores.index)
    assert adjuster.groups_ == [(0, "x"), (0, "y"), (1, "x"), (1, "y")]


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        ({}, {"scores": np.r_[np.nan, np.inf, SCORES[2:]]}, "scores must be finite.* 2 rows"),
        ({}, {"scores": ["x"] * 100}, "scores must hold real numbers"),
        ({}, {"scores": SCORES[:99]}, "100 rows but scores has 99"),
        ({}, {"sensitive_features": [None, *GROUPS[1:]]}, "missing label in 1 row"),
        ({}, {"sensitive_features": ["a"] * 100}, "single group"),
        ({}, {"sensitive_features": ["a"] * 97 + ["b"] * 3}, "at least 10 rows.*'b' has 3"),
        ({}, {"scores": np.arange(200), "sensitive_features": np.arange(200)}, "200 different labels"),
        ({}, {"scores": [], "sensitive_features": []}, "no rows"),
        ({}, {"sample_weight": -np.ones(100)}, "sample_weight is negative in 100 rows"),
        ({}, {"sample_weight": GROUPS}, "sample_weight above zero"),
        ({"tau": -0.1}, {}, "tau must be"),
        ({"epsilon": float("nan")}, {}, "epsilon must be"),
        ({"tau": 0.1, "epsilon": 0.1}, {}, "not both"),
        ({"norm": 3}, {}, "norm must be"),
        ({"bounds": (2, 1)}, {}, "bounds are reversed"),
        ({"cost": "observed"}, {}, "needs the outcomes"),
        ({"loss": "logistic"}, {"y": OUTCOMES}, "y must be 0 or 1.* 100 rows"),
        ({"loss": "poisson"}, {"y": -np.ones(100)}, "y must not be negative"),
        ({"loss": "poisson"}, {"scores": SCORES + 900}, "log means"),
        ({"link": "logit"}, {}, "scores must lie in"),
    ],
)
def test_bad_input_names_its_cause(settings, arguments, message):
    with pytest.raises(ValueError, match=message):
        FairAdjuster(**settings).fit(**{"scores": SCORES, "sensitive_features": GROUPS} | arguments)


def test_an_unseen_group_is_named():
    with pytest.raises(ValueError, match="unseen at fit in 2 rows: 7"):
        FairAdjuster().fit(SCORES, sensitive_features=GROUPS).transform(
            [1, 2, 3], sensitive_features=[7, 0, 7]
        )


@pytest.fixture
def table():
    scores, outcomes, groups = sample(1, (600, 900))
    return np.column_stack([scores, groups]), outcomes, groups


def test_the_regressor_calibrates_on_rows_it_did_not_train_on(table):
    features, outcomes, groups = table
    model = FairRegressor(KNeighborsRegressor(1), tau=0).fit(features, outcomes, sensitive_features=groups)
    assert model.estimator_.n_samples_fit_ == 1050
    assert model.adjuster_.n_quantiles_ == 180
    assert (
        wasserstein_gap(model.predict(features, sensitive_features=groups), sensitive_features=groups) < 0.4
    )


def test_the_regressor_is_routed_through_a_pipeline_and_cross_validation(table):
    features, outcomes, groups = table
    with sklearn.config_context(enable_metadata_routing=True):
        fair, raw = (
            cross_val_score(
                make_pipeline(StandardScaler(), FairRegressor(LinearRegression(), tau=tau)),
                features,
                outcomes,
                params={"sensitive_features": groups},
                error_score="raise",
            ).mean()
            for tau in (0, 1)
        )
    assert 0.4 < fair < raw


def test_the_regressor_reads_groups_from_a_column(table):
    features, outcomes, groups = table
    predicted = cross_val_predict(
        FairRegressor(LinearRegression(), tau=0, sensitive_columns=1), features, outcomes
    )
    assert wasserstein_gap(predicted, sensitive_features=groups) < 0.2
