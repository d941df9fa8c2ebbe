from dataclasses import replace

import numpy as np
import pytest

from fairviz.datasets.bundled import BUNDLED, load_bundled
from fairviz.errors import InputError
from fairviz.models.scoring import score_dataset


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
    ("key", "grouping"), [(key, name) for key in BUNDLED for name in BUNDLED[key].groupings]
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
