from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from fairviz.datasets.dataset import LEFT_OUT, TRAINING
from fairviz.datasets.synthetic import PROCESSES, simulate
from fairviz.errors import InputError
from fairviz.models import scoring, training
from fairviz.models.base_models import MODELS, available_models
from fairviz.models.scoring import score_dataset

TRAINED = [key for key in MODELS if key != "given"]


@pytest.fixture(autouse=True)
def quick_models(monkeypatch):
    monkeypatch.setattr(training, "_TREES", 30)


def draw(process="three_groups", **changes):
    return simulate(replace(PROCESSES[process], **changes))


def error(scored, truth):
    return np.mean((scored.all_scores - truth)[scored.parts != TRAINING] ** 2) / truth.var()


@pytest.mark.parametrize("process", ["three_groups", "classification", "counts"])
@pytest.mark.parametrize("model", TRAINED)
def test_models_find_the_true_mean(model, process):
    dataset, shares = draw(process), []
    scored = score_dataset(dataset, model, progress=lambda share, step: shares.append(share))
    assert error(scored, dataset.scores) < (0.03 if model == "linear" else 0.35)
    assert np.array_equal(scored.parts, score_dataset(dataset, "given").parts)
    assert shares == sorted(shares) and shares[-1] == 1
    assert process == "three_groups" or scored.all_scores.min() > 0
    assert process != "classification" or scored.all_scores.max() < 1


def test_linear_is_least_squares_with_group_indicators():
    dataset = draw()
    features = dataset.features.drop(columns="group")
    scored = score_dataset(replace(dataset, features=features), "linear")
    design, rows = np.c_[features, np.eye(3)[dataset.groups.codes]], scored.parts == TRAINING
    expected = design @ np.linalg.lstsq(design[rows], dataset.outcomes[rows])[0]
    assert scored.all_scores == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("model", TRAINED)
def test_held_out_outcomes_never_reach_the_model(model):
    dataset = draw(n_rows=800)
    scored = score_dataset(dataset, model)
    spoiled = replace(dataset, outcomes=np.where(scored.parts == TRAINING, dataset.outcomes, 1e6))
    assert np.array_equal(score_dataset(spoiled, model).all_scores, scored.all_scores)


@pytest.mark.parametrize("model", TRAINED)
def test_weights_count(model):
    dataset, is_heavy = draw(), np.arange(3000) % 2 == 0
    dataset = replace(dataset, outcomes=10.0 * is_heavy, weights=np.where(is_heavy, 99.0, 1.0))
    assert np.median(score_dataset(dataset, model).test.scores) == pytest.approx(9.9, abs=0.2)


@pytest.mark.parametrize("model", TRAINED)
def test_awkward_features(model):
    random = np.random.default_rng(0)
    job, age = random.integers(8, size=3000), random.normal(size=3000)
    is_missing = random.random(3000) < 0.2
    truth = 3.0 * (job % 2) + np.where(is_missing, 4, age)
    features = pd.DataFrame(
        {
            "job": pd.Categorical([f"job {code}" if code else None for code in job]),
            "age": pd.array(np.where(is_missing, np.nan, age), dtype="Float64"),
            "id": [f"person {row}" for row in range(3000)],
            "town": pd.Categorical(np.arange(3000) % 290),
            "empty": np.nan,
            7: np.where(random.random(3000) < 0.01, np.inf, 0),
        },
        index=np.arange(3000)[::-1],
    )
    assert error(score_dataset(replace(draw(), features=features, outcomes=truth), model), truth) < 0.1


def test_logits_are_the_probabilities_on_another_scale():
    dataset = draw("classification")
    logits = score_dataset(replace(dataset, about=replace(dataset.about, kind="logit")), "linear")
    assert expit(logits.all_scores) == pytest.approx(score_dataset(dataset, "linear").all_scores)


def test_dropped_groups_get_no_score():
    dataset = draw(shares=(1, 50, 50))
    scored = score_dataset(dataset, "forest", small_groups="drop")
    assert np.array_equal(np.isnan(scored.all_scores), dataset.groups.codes == 0)
    assert np.array_equal(scored.parts == LEFT_OUT, dataset.groups.codes == 0)


def test_slow_models_train_on_a_sample_and_say_so(monkeypatch):
    monkeypatch.setitem(scoring._ROW_BUDGETS, "forest", 1_000)
    dataset = draw("mean_shift", n_rows=20_000, shares=(1, 99))
    scored = score_dataset(dataset, "forest")
    assert scored.about.notes[0].startswith("To save time, the model used 1,")
    assert error(scored, dataset.scores) < 0.1


@pytest.mark.parametrize(
    ("process", "changes", "model", "message"),
    [
        ("counts", {}, "oracle", "Unknown base model"),
        ("counts", {"scores": None}, "given", "needs a column of scores"),
        ("counts", {"features": None}, "linear", "needs features and an outcome"),
        ("counts", {"outcomes": -np.ones(4000)}, "linear", "outcomes of 0 or more"),
        ("counts", {"features": pd.DataFrame({"x": np.ones(4000)})}, "boosting", "No feature varies"),
        ("classification", {"outcomes": np.arange(4000.0)}, "linear", "all 0 or 1"),
        ("classification", {"outcomes": np.ones(4000)}, "boosting", "each outcome"),
    ],
)
def test_clear_errors(process, changes, model, message):
    with pytest.raises(InputError, match=message):
        score_dataset(replace(draw(process), **changes), model)


def test_available_models():
    assert available_models(replace(draw(), scores=None)) == tuple(TRAINED)
    assert available_models(replace(draw(), outcomes=None)) == ("given",)
