import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit

from fairviz.datasets.synthetic import PROCESSES, simulate
from fairviz.errors import InputError


def draw(process, **changes):
    return simulate(replace(PROCESSES[process], **{"n_rows": 40_000} | changes))


def numeric(dataset):
    return dataset.features.drop(columns="group").to_numpy()


@pytest.mark.parametrize(
    ("process", "link", "coefficients"),
    [
        ("mean_shift", np.asarray, [(1, 2, 1, 0.5, 0, 0), (3, 1, 2, 0.5, 0, 0)]),
        ("three_groups", np.asarray, [(intercept, 1, 1, 0.5, 0, 0) for intercept in (1, 3, 5)]),
        ("classification", logit, [(intercept, 0.5, 0.5, 0.3, 0, 0) for intercept in (0, 2)]),
        ("counts", np.log, [(intercept, 0.4, 0.3, 0.2, 0, 0) for intercept in (0.5, 1)]),
    ],
)
def test_scores_are_the_stated_conditional_means(process, link, coefficients):
    dataset = draw(process)
    by_row = np.array(coefficients)[dataset.groups.codes]
    assert link(dataset.scores) == pytest.approx(by_row[:, 0] + (by_row[:, 1:] * numeric(dataset)).sum(1))
    assert np.mean(dataset.outcomes - dataset.scores) == pytest.approx(0, abs=0.03)


def test_features_have_the_stated_covariance():
    lags = np.abs(np.subtract.outer(range(5), range(5)))
    assert np.cov(numeric(draw("mean_shift")).T) == pytest.approx(0.5**lags, abs=0.03)
    assert np.cov(numeric(draw("three_groups")).T) == pytest.approx(np.eye(5), abs=0.03)


def test_tail_shift_adds_three_to_the_second_groups_tail():
    plain, bumped = draw("mean_shift"), draw("tail_shift")
    in_tail = (plain.groups.codes == 1) & (numeric(plain)[:, 0] > 1)
    assert bumped.outcomes - plain.outcomes == pytest.approx(3.0 * in_tail)


def test_controls():
    dataset = draw("three_groups", shares=(1, 1, 2), shift=100, noise=3.0)
    assert dataset.groups.labels == ("Low", "Middle", "High")
    assert dataset.groups.sizes() / 40_000 == pytest.approx([0.25, 0.25, 0.5], abs=0.01)
    assert dataset.scores[dataset.groups.codes == 2].mean() == pytest.approx(201, abs=0.1)
    assert np.std(dataset.outcomes - dataset.scores) == pytest.approx(3, abs=0.05)
    assert np.array_equal(draw("counts").outcomes, draw("counts").outcomes)
    assert not np.array_equal(draw("counts").outcomes, draw("counts", seed=1).outcomes)
    assert draw("mean_shift", shares=(1,) * 9).groups.labels[-1] == "Group I"
    assert draw("classification", shift=1e3).scores.max() < 1


@pytest.mark.parametrize(
    "changes",
    [
        {"n_rows": 0},
        {"seed": -1},
        {"shares": (1,)},
        {"shares": (1, 0)},
        {"noise": -1},
        {"shift": np.nan},
        {"shift": 99},
    ],
)
def test_bad_settings(changes):
    with pytest.raises(InputError):
        draw("counts", **changes)


def test_the_first_screen_needs_no_slow_imports():
    code = """
import sys
from fairviz.datasets import bundled
from fairviz.datasets import census
from fairviz.datasets import census_download
from fairviz.datasets import census_file
from fairviz.datasets import synthetic
from fairviz.models.scoring import score_dataset
score_dataset(synthetic.simulate(synthetic.PROCESSES["classification"]), "given")
census_download.cached_census("CA", 2018)
print(*{"sklearn", "scipy", "folktables", "requests"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
