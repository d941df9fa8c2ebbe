"""scikit-learn's conventions, kinds of input, and errors."""

import datetime

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from fairviz import FairAdjuster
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
    frame = pd.DataFrame({"one": GROUPS, "two": np.tile(["x", "y"], 50)}, scores.index)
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
