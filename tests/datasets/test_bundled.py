from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fairviz.datasets.bundled import BUNDLED, CALIFORNIA, bundled_path, load_bundled
from fairviz.errors import InputError
from fairviz.models.scoring import score_dataset


def test_california_comes_with_predictions_in_dollars():
    assert next(iter(BUNDLED)) == CALIFORNIA
    scored = score_dataset(load_bundled(CALIFORNIA, BUNDLED[CALIFORNIA].groupings[0]), "given")
    about, rows = scored.about, scored.everyone
    assert (about.kind, about.unit, about.uses_group, about.notes) == ("money", "$", False, ())
    assert (rows.groups.names, about.account.used) == (("Male", "Female"), 34_425)
    assert rows.scores.mean() == pytest.approx(rows.outcomes.mean(), rel=0.01)
    # A model that had seen these rows would do better.
    assert 1 - np.mean((rows.scores - rows.outcomes) ** 2) / rows.outcomes.var() == pytest.approx(
        0.35, abs=0.02
    )


def test_california_is_the_census_sample_unchanged(real_data):
    source = pd.read_csv(real_data / "acs-ca-2018-workers.csv.gz")
    source = source.sort_values(list(source), ignore_index=True)
    assert pd.read_csv(bundled_path(CALIFORNIA))[source.columns].equals(source)


@pytest.mark.parametrize(
    ("key", "segments"), [(key, name) for key in BUNDLED for name in BUNDLED[key].segments]
)
def test_everyone_has_a_segment(key, segments):
    grouping = BUNDLED[key].groupings[0]
    dataset = load_bundled(key, grouping, segments=segments)
    assert dataset.segments.sizes().sum() == len(load_bundled(key, grouping).outcomes)


def test_cps1988():
    dataset = load_bundled("cps1988", BUNDLED["cps1988"].groupings[0])
    assert dict(zip(dataset.groups.names, dataset.groups.sizes(), strict=True)) == {
        "White": 25_923,
        "Black": 2_232,
    }
    assert np.exp(dataset.outcomes).mean() == pytest.approx(603.7268, abs=1e-3)
    assert dataset.about.log_money
    assert "ethnicity" not in dataset.features


def test_acs2012():
    income, high = load_bundled("acs2012", "Sex"), load_bundled("acs2012", "Sex", over_50k=True)
    assert len(income.outcomes) == 2000 - 471 - 661
    assert income.about.notes[:2] == (
        "Left out 471 rows aged 18 or under.",
        "Left out 661 rows with no positive income.",
    )
    assert not {"gender", "race", "income"} & set(income.features)
    assert np.array_equal(high.outcomes, np.expm1(income.outcomes).round() > 50_000)
    assert (high.about.kind, high.about.log_money) == ("probability", False)


@pytest.mark.parametrize(
    ("key", "grouping"), [(key, name) for key in ("cps1988", "acs2012") for name in BUNDLED[key].groupings]
)
def test_no_grouping_needs_pooling(key, grouping):
    dataset = load_bundled(key, grouping)
    assert (
        score_dataset(replace(dataset, scores=dataset.outcomes), "given").test.groups.labels
        == dataset.groups.labels
    )


@pytest.mark.parametrize("arguments", [("iris", "Sex"), ("cps1988", "Sex"), ("cps1988", "Region", True)])
def test_clear_errors(arguments):
    with pytest.raises(InputError):
        load_bundled(*arguments)
