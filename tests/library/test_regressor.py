import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from scipy import sparse
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor, Ridge
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from fairviz import BlindAdjuster, FairAdjuster, FairRegressor, wasserstein_gap
from fairviz.errors import InputError
from fairviz.estimators.scorer import make_gap_scorer
from fairviz.rules.declared import DECLARED
from tests.library.samples import sample

SCORES, Y, GROUPS = sample(1, (600, 900))
X = np.column_stack([SCORES, GROUPS])
FRAME = pd.DataFrame({"skill": SCORES, "sex": GROUPS})
WEIGHTS = np.where(Y > SCORES, 9.0, 1.0)
BY_GROUP = {"sensitive_features": GROUPS}


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


def gap(predicted, rows=slice(None)):
    return wasserstein_gap(predicted[rows], sensitive_features=GROUPS[rows])


def test_it_calibrates_on_rows_it_did_not_train_on():
    model = FairRegressor(KNeighborsRegressor(1), tau=0).fit(X, Y, **BY_GROUP)
    assert model.estimator_.n_samples_fit_ == 1050
    assert gap(model.predict(X, **BY_GROUP)) < 0.4


def test_the_estimators_take_the_declared_options_with_the_declared_defaults():
    declared = {name: option.default for name, option in DECLARED.items()} | {"tau": None, "epsilon": None}
    assert FairAdjuster().get_params() == declared
    assert FairRegressor(None).get_params().items() >= declared.items()
    assert BlindAdjuster().get_params().items() <= declared.items()


def test_it_is_routed_through_a_pipeline_and_cross_validation(routing):
    fair, raw = (
        cross_val_score(
            make_pipeline(StandardScaler(), FairRegressor(LinearRegression(), tau=tau)),
            X,
            Y,
            params=BY_GROUP,
            error_score="raise",
        ).mean()
        for tau in (0, 1)
    )
    assert 0.4 < fair < raw


@pytest.mark.parametrize(
    ("features", "column"),
    [(X, 1), (X.tolist(), 1), (FRAME, "sex"), (FRAME, ["sex"]), (pl.DataFrame(FRAME), "sex")],
)
def test_it_reads_groups_from_a_column(features, column):
    model = FairRegressor(LinearRegression(), tau=0, sensitive_columns=column)
    assert gap(cross_val_predict(model, features, Y)) < 0.2


def test_columns_are_found_behind_a_scaler_or_else_the_remedy_is_named():
    model = make_pipeline(StandardScaler(), FairRegressor(Ridge(), tau=0, sensitive_columns="sex"))
    with pytest.raises(InputError, match="set_output"):
        model.fit(FRAME, Y)
    assert gap(cross_val_predict(model.set_output(transform="pandas"), FRAME, Y)) < 0.2


def test_routed_labels_and_a_scaled_column_name_the_same_groups(routing):
    model = scaled(FairRegressor(Ridge(), tau=0, sensitive_columns=1))
    named = {"sensitive_features": np.array(["M", "F"])[GROUPS]}
    assert gap(cross_val_predict(model, X, Y, params=named)) < 0.2
    assert model.fit(X, Y, **named)[-1].adjuster_.groups_ == ["F", "M"]
    np.testing.assert_array_equal(model.predict(X), model.predict(X, **named))
    with pytest.raises(InputError, match="disagrees"):
        model.fit(X, Y, sensitive_features=Y > 0)


def test_a_column_of_text_serves_an_inner_pipeline_and_names_the_groups():
    frame = FRAME.assign(sex=np.array(["F", "M"])[GROUPS])
    encoder = make_column_transformer((OneHotEncoder(), ["sex"]), remainder=StandardScaler())
    model = FairRegressor(make_pipeline(encoder, Ridge()), sensitive_columns="sex").fit(frame, Y)
    assert model.adjuster_.groups_ == ["F", "M"]
    assert model.feature_names_in_.tolist() == ["skill", "sex"]
    model.set_params(estimator=Ridge(), sensitive_columns=1)
    assert not hasattr(model.fit(X, Y), "feature_names_in_")


def test_sparse_features_give_what_dense_ones_give():
    dense, thin = (
        FairRegressor(Ridge(tol=1e-10)).fit(features, Y, **BY_GROUP).predict(features, **BY_GROUP)
        for features in (X, sparse.coo_array(X))
    )
    np.testing.assert_allclose(thin, dense, atol=1e-5)


def trained(estimator, **given):
    return FairRegressor(estimator).fit(X, Y, **BY_GROUP, **given).estimator_.predict(X)


def scaled(estimator):
    return make_pipeline(StandardScaler(), estimator)


@pytest.mark.parametrize(
    "estimator",
    [
        scaled(LinearRegression()),
        scaled(scaled(LinearRegression())),
        TransformedTargetRegressor(scaled(LinearRegression())),
        GridSearchCV(scaled(LinearRegression()), {}),
    ],
)
def test_weights_reach_the_end_of_an_inner_pipeline(estimator):
    weighted = trained(LinearRegression(), sample_weight=WEIGHTS)
    assert weighted.mean() > trained(LinearRegression()).mean() + 0.1
    np.testing.assert_allclose(trained(estimator, sample_weight=WEIGHTS), weighted)


def test_weights_are_not_dropped_in_silence():
    with pytest.raises(InputError, match="KNeighborsRegressor takes no sample_weight"):
        trained(KNeighborsRegressor(), sample_weight=WEIGHTS)


def test_routing_requests_are_honoured():
    weighted, plain = trained(Ridge(), sample_weight=WEIGHTS), trained(Ridge())
    with sklearn.config_context(enable_metadata_routing=True):
        for request, name, expected in [
            (True, "sample_weight", weighted),
            (False, "sample_weight", plain),
            ("exposure", "exposure", weighted),
        ]:
            inner = make_pipeline(Ridge().set_fit_request(sample_weight=request))
            np.testing.assert_allclose(trained(inner, **{name: WEIGHTS}), expected)
            outer = make_pipeline(FairRegressor(inner)).fit(X, Y, **BY_GROUP, **{name: WEIGHTS})
            np.testing.assert_allclose(outer[-1].estimator_.predict(X), expected)
        np.testing.assert_allclose(
            trained(KNeighborsRegressor(), sample_weight=WEIGHTS), trained(KNeighborsRegressor())
        )
        with pytest.raises(UnsetMetadataPassedError):
            trained(Ridge(), sample_weight=WEIGHTS)


def test_a_classifier_gives_its_probabilities():
    events = np.median(Y) < Y
    model = FairRegressor(scaled(LogisticRegression()), tau=1).fit(X, events, **BY_GROUP)
    np.testing.assert_allclose(
        model.predict(X, **BY_GROUP), model.estimator_.predict_proba(X)[:, 1], atol=1e-6
    )
    assert gap(model.set_params(tau=0).fit(X, events, **BY_GROUP).predict(X, **BY_GROUP)) < 0.05


@pytest.mark.parametrize(("classifier", "labels"), [(LinearSVC(), Y > 0), (LogisticRegression(), Y.round())])
def test_hard_labels_are_refused(classifier, labels):
    with pytest.raises(InputError, match="classifier"):
        FairRegressor(classifier).fit(X, labels, **BY_GROUP)


@pytest.mark.parametrize("options", [{"link": "log"}, {"loss": "poisson"}])
def test_a_log_link_measures_the_gap_in_logs(options):
    model = FairRegressor(PoissonRegressor(alpha=0), tau=0.5, **options).fit(X, np.exp(Y / 4), **BY_GROUP)
    assert gap(np.log(model.predict(X, **BY_GROUP))) == pytest.approx(model.adjuster_.epsilon_, rel=0.25)


def test_limits_hold_for_every_prediction():
    model = FairRegressor(Ridge(), tau=0.8, direction="up", max_change=0.5).fit(X, Y, **BY_GROUP)
    change = model.predict(X, **BY_GROUP) - model.estimator_.predict(X)
    assert -1e-9 <= change.min() < 0.05 < change.max() <= 0.5 + 1e-9


def test_the_tolerance_holds_within_segments():
    segments = np.arange(len(Y)) % 2
    features = np.column_stack([X, segments, segments * GROUPS])
    outcomes = Y + 3 * segments * GROUPS
    model = FairRegressor(LinearRegression(), tau=0, sensitive_columns=1, control_columns=2)
    predicted = model.fit(features, outcomes).predict(features)
    assert max(gap(predicted, segments == segment) for segment in (0, 1)) < 0.4


def test_a_cluster_stays_on_one_side_of_the_split():
    class Forgetful(LinearRegression):
        def fit(self, X, y):
            self.met_ = X[:, 2]
            return super().fit(X, y)

        def predict(self, X):
            self.strangers_ = ~np.isin(X[:, 2], self.met_)
            return super().predict(X)

    clusters = np.arange(len(Y)) // 3
    model = FairRegressor(Forgetful()).fit(np.column_stack([X, clusters]), Y, **BY_GROUP, clusters=clusters)
    assert model.estimator_.strangers_.sum() == len(model.estimator_.strangers_) == 450


def test_pandas_inputs_in_different_orders_are_refused():
    with pytest.raises(InputError, match="index"):
        FairRegressor(Ridge()).fit(FRAME, Y, sensitive_features=FRAME.sex[::-1])
    model = FairRegressor(Ridge()).fit(FRAME, Y, sensitive_features=FRAME.sex)
    with pytest.raises(InputError, match="index"):
        model.predict(FRAME, sensitive_features=FRAME.sex[::-1])


def test_the_scorer_gives_minus_the_gap_of_any_model():
    for model, given in [(Ridge(), {}), (FairRegressor(Ridge()), BY_GROUP)]:
        predicted = model.fit(X, Y, **given).predict(X, **given)
        assert make_gap_scorer()(model, X, Y, **BY_GROUP) == pytest.approx(-gap(predicted))
        assert make_gap_scorer(norm=1, sensitive_columns=1)(model, X, Y, sample_weight=WEIGHTS) == (
            pytest.approx(-wasserstein_gap(predicted, **BY_GROUP, norm=1, sample_weight=WEIGHTS))
        )
    with pytest.raises(InputError, match="sensitive_features"):
        make_gap_scorer()(Ridge().fit(X, Y), X, Y)


def test_a_search_trades_accuracy_for_the_gap(routing):
    def chosen(penalty):
        model, grid = scaled(FairRegressor(Ridge())), {"fairregressor__tau": [0, 0.25, 0.5, 0.75, 1]}
        search = GridSearchCV(
            model, grid, scoring=make_gap_scorer(penalty=penalty), cv=2, error_score="raise"
        )
        return search.fit(X, Y, **BY_GROUP).best_params_["fairregressor__tau"]

    assert chosen(0) == 1 > chosen(0.2) > chosen(50)


def test_a_search_reports_both_measures_without_routing():
    search = GridSearchCV(
        FairRegressor(Ridge(), sensitive_columns="sex"),
        {"tau": [0.2, 1]},
        scoring={"gap": make_gap_scorer(), "r2": "r2"},
        refit="gap",
        error_score="raise",
    ).fit(FRAME, Y, sample_weight=WEIGHTS)
    assert search.best_params_ == {"tau": 0.2}


class WithGroups(FairRegressor):
    """scikit-learn's checks pass no groups and too few rows to calibrate on, so this adds both."""

    def fit(self, X, y, sample_weight=None):
        n_rows = X.shape[0] if hasattr(X, "shape") else len(np.asarray(X))
        given = [X, y, sample_weight]
        if all(len(np.asarray(part)) == n_rows for part in given[1:] if part is not None):
            rows = np.tile(np.arange(n_rows), 200 // max(n_rows, 1) + 1)
            given = [part if part is None else repeated(part, rows) for part in given]
            n_rows = len(rows)
        return super().fit(
            *given[:2], sample_weight=given[2], sensitive_features=np.arange(n_rows) < n_rows / 2
        )

    def predict(self, X, **labels):
        n_rows = X.shape[0] if hasattr(X, "shape") else len(np.asarray(X))
        return super().predict(X, sensitive_features=np.ones(n_rows, bool))


def repeated(values, rows):
    if isinstance(values, pd.DataFrame | pd.Series):
        return values.iloc[rows]
    return (values.tocsr() if sparse.issparse(values) else np.asarray(values))[rows]


@parametrize_with_checks(
    [WithGroups(Ridge())],
    expected_failed_checks=lambda _: dict.fromkeys(
        [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")],
        "Repeating rows changes the random split.",
    ),
)
def test_scikit_learns_common_checks(estimator, check):
    check(estimator)
