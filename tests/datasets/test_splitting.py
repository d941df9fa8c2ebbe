from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fairviz.datasets.dataset import CALIBRATION, LEFT_OUT, TEST, About, Dataset
from fairviz.errors import InputError
from fairviz.inputs.groups import Groups
from fairviz.models.scoring import score_dataset


def scores_of(sizes):
    codes = np.random.default_rng(0).permutation(np.repeat(range(len(sizes)), list(sizes.values())))
    return Dataset(About("Test", ""), Groups(codes, tuple(sizes)), scores=np.arange(len(codes), dtype=float))


def test_split_is_stratified_and_seeded():
    dataset = replace(scores_of({"a": 1000, "b": 100}), features=pd.DataFrame({"x": range(1100)}))
    assert score_dataset(dataset, "given").about.account.training == 0
    scored = score_dataset(dataset, "given", keep_training=True)
    assert pd.crosstab(dataset.groups.codes, scored.parts).to_numpy().tolist() == [
        [400, 300, 300],
        [40, 30, 30],
    ]
    assert np.array_equal(scored.test.scores, np.flatnonzero(scored.parts == TEST))
    assert np.array_equal(scored.parts, score_dataset(dataset, "given", keep_training=True).parts)
    assert not np.array_equal(scored.parts, score_dataset(dataset, "given", seed=1, keep_training=True).parts)


def test_scores_alone_are_halved():
    scored = score_dataset(scores_of({"a": 100, "unused": 0, "b": 60}), "given")
    assert scored.calibration.groups.sizes().tolist() == scored.test.groups.sizes().tolist() == [50, 30]
    assert (scored.members, scored.about.notes) == ((("a",), ("b",)), ())


def test_own_split_is_kept_and_a_group_needs_test_rows():
    dataset = scores_of({"a": 200, "b": 200, "c": 50})
    is_calibration = (dataset.scores < 300) | (dataset.groups.codes == 2)
    scored = score_dataset(replace(dataset, is_calibration=is_calibration), "given", small_groups="drop")
    expected = np.where(dataset.groups.codes == 2, LEFT_OUT, np.where(is_calibration, CALIBRATION, TEST))
    assert np.array_equal(scored.parts, expected)


@pytest.mark.parametrize(
    ("sizes", "choice", "members", "note"),
    [
        ({"a": 200, "b": 100, "c": 40, "d": 20}, "pool", "a b cd", "Pooled as “Other (pooled)”"),
        ({"a": 200, "b": 100, "c": 40, "d": 20}, "drop", "a b", "Too small"),
        ({"a": 100, "b": 200, "c": 40}, "pool", "a b", "Too few"),
        ({"a": 200, "c": 40, "d": 20}, "pool", "a cd", "Pooled as"),
    ],
)
def test_small_groups(sizes, choice, members, note):
    scored = score_dataset(scores_of(sizes), "given", small_groups=choice, hold_out=True)
    assert " ".join(map("".join, scored.members)) == members
    assert scored.test.groups.sizes().tolist() == [
        sum(map(sizes.get, member)) / 2 for member in scored.members
    ]
    assert scored.about.notes[-1].startswith(note)
    assert "c (40 rows, 20 for calibration)" in scored.about.notes[-1]
    account = scored.about.account
    assert account.n_left_out + account.calibration + account.held_out == account.total == sum(sizes.values())
    assert account.pooled == (("c", "d") if "cd" in members else ())


@pytest.mark.parametrize(
    ("sizes", "holds_out", "n_groups"),
    [
        ({"men": 232, "women": 53}, False, 2),
        ({"a": 900, "b": 800, "c": 55}, False, 3),
        ({"a": 400, "b": 28, "c": 25, "d": 20}, False, 4),
        ({"a": 3_696, "b": 2_454, "c": 32, "d": 18}, True, 2),
        ({"a": 200, "b": 200, "c": 5}, True, 2),
    ],
)
def test_rows_are_held_out_unless_that_costs_a_small_file_its_groups(sizes, holds_out, n_groups):
    scored = score_dataset(scores_of(sizes), "given")
    assert (scored.test is not scored.calibration, len(scored.members)) == (holds_out, n_groups)
    assert ("cannot be measured" in " ".join(scored.about.notes)) != holds_out


def test_the_user_may_fit_on_all_rows():
    scored = score_dataset(scores_of({"a": 500, "b": 500}), "given", hold_out=False)
    assert scored.test is scored.calibration is scored.everyone
    assert (scored.about.account.sentence, scored.about.notes) == ("1,000 rows: 1,000 to fit the rule.", ())


@pytest.mark.parametrize("seed", range(5))
def test_a_cluster_stays_in_one_part(seed):
    dataset = replace(scores_of({"a": 3_000, "b": 600}), features=pd.DataFrame({"x": range(3_600)}))
    clusters = np.random.default_rng(seed).integers(1_200, size=3_600)  # many span both groups
    parts = score_dataset(replace(dataset, clusters=clusters), "given", seed=seed, keep_training=True).parts
    assert pd.Series(parts).groupby(clusters).nunique().max() == 1
    shares = pd.crosstab(dataset.groups.codes, parts, normalize="index").to_numpy()
    assert shares == pytest.approx(np.tile([0.4, 0.3, 0.3], (2, 1)), abs=0.04)


def test_the_pools_name_is_new():
    scored = score_dataset(scores_of({"other (Pooled)": 100, "b": 40, "c": 40}), "given", hold_out=True)
    assert scored.test.groups.labels == ("other (Pooled)", "Other (pooled 2)")


def test_a_wild_score_is_named():
    dataset = scores_of({"a": 200, "b": 200})
    dataset.scores[7] = 1e12
    assert score_dataset(dataset, "given").about.notes[0].startswith("One score is 1e+12")


def test_one_usable_group_is_an_error():
    with pytest.raises(InputError, match=r"At least two groups .* a has 100 and 100, b has 5 and 5"):
        score_dataset(scores_of({"a": 200, "b": 10}), "given", hold_out=True)


def test_zero_weights_are_left_out_before_the_split():
    dataset = scores_of({"a": 200, "b": 200, "c": 100})
    weights = np.full(500, 2.0)
    weights[np.flatnonzero(dataset.groups.codes == 2)[10:]] = 0
    scored = score_dataset(replace(dataset, weights=weights), "given")
    assert np.array_equal(scored.parts == LEFT_OUT, dataset.groups.codes == 2)
    assert scored.about.notes[0] == "Left out 90 rows with a weight of zero."
    assert "c (10 rows, 5 for calibration)" in scored.about.notes[-1]
    assert set(scored.calibration.weights) == {2}
