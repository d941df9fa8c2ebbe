from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from fairviz.datasets.dataset import LEFT_OUT, TRAINING
from fairviz.datasets.from_table import dataset_of
from fairviz.errors import InputError
from fairviz.models.base_models import BaseModel, alternatives
from fairviz.models.scoring import score_alternatives, score_dataset, with_group_probabilities
from fairviz.tables.frames import table_of
from fairviz.tables.roles import Columns

TO_TRAIN = Columns(("sex",), outcome="pay", features=("skill",), kind="money")


@pytest.fixture
def staff():
    random = np.random.default_rng(0)
    male, skill = random.random(1_500) < 0.5, random.normal(size=1_500)
    pay = np.exp(10 + 0.3 * skill + 0.4 * male + random.normal(0, 0.1, 1_500))
    cells = {"sex": np.where(male, "M", "F"), "skill": skill, "proxy": male + random.normal(0, 0.5, 1_500)}
    return pd.DataFrame(cells | {"pay": pay, "old": pay * 0.9, "new": pay * 1.1})


def test_score_columns_share_their_rows_and_split(staff):
    staff.loc[:9, "new"] = np.nan
    old, new = (
        results := score_alternatives(
            dataset_of(table_of(staff), Columns(("sex",), "old", other_scores=("new",)))
        )
    ).values()
    assert list(results) == [old.about.columns.score, new.about.columns.score] == ["old", "new"]
    assert new.test.scores == pytest.approx(old.test.scores * 1.1 / 0.9)
    assert old.about.account.left_out == (("with no score in 'new'", 10),)


@pytest.mark.parametrize("key", ["linear", "forest", "boosting", "paper_boosting"])
def test_a_model_with_and_without_the_group(staff, key):
    dataset = dataset_of(table_of(staff), TO_TRAIN)
    models = [model for model in alternatives(dataset).values() if model.key == key]
    results = score_alternatives(dataset, models).values()
    assert {scored.about.uses_group for scored in results} == {False, True}
    design = np.column_stack([dataset.groups.codes, staff["skill"], np.ones(len(staff))])
    for scored in results:
        rows = scored.test
        unseen = scored.parts != TRAINING
        effect = np.linalg.lstsq(design[unseen], np.log(scored.all_scores[unseen]))[0][0]
        assert effect == pytest.approx(0.4 if scored.about.uses_group else 0, abs=0.05)
        assert rows.scores.min() > 0 and rows.scores.mean() == pytest.approx(rows.outcomes.mean(), rel=0.05)


def test_each_model_names_its_own_column(staff):
    table = table_of(staff.rename(columns={"old": "model_score", "new": "new  score"}))
    dataset = dataset_of(table, replace(TO_TRAIN, score="model_score", other_scores=("new score",)))
    results = score_alternatives(dataset, list(alternatives(dataset).values())[:3]).values()
    assert [scored.about.columns.score for scored in results] == [
        "model_score",
        "new  score",
        "model_score_2",
    ]


def test_rows_that_lack_only_an_outcome_are_scored(staff):
    truth = staff["pay"][:50].copy()
    staff.loc[:49, "pay"] = np.nan
    scored = score_dataset(dataset_of(table_of(staff), TO_TRAIN), BaseModel("linear"))
    assert scored.all_scores[:50] == pytest.approx(truth, rel=0.35)
    assert np.array_equal(scored.parts == LEFT_OUT, staff["pay"].isna())
    assert (len(scored.everyone.scores), scored.everyone.outcomes) == (1_500, None)
    assert scored.about.account.sentence == (
        "1,500 rows: 580 set aside for training, 435 to fit the rule, 435 held out, 50 left out."
    )


def test_group_probabilities_are_learnt_from_training_rows_alone(staff):
    dataset = dataset_of(table_of(staff), replace(TO_TRAIN, score="old", features=("skill", "proxy")))
    with pytest.raises(InputError, match="keep_training"):
        with_group_probabilities(score_dataset(dataset, "given"), dataset)
    scored = score_dataset(dataset, "given", keep_training=True)
    assert np.array_equal(
        score_alternatives(dataset, ["given", "linear"])["Scores as given"].parts, scored.parts
    )
    rows = with_group_probabilities(scored, dataset).test
    assert roc_auc_score(rows.groups.codes, rows.group_probabilities[:, 1]) == pytest.approx(0.92, abs=0.04)

    groups = scored.all_rows.groups
    flipped = replace(groups, codes=np.where(scored.parts == TRAINING, groups.codes, 1 - groups.codes))
    spoiled = replace(scored, all_rows=replace(scored.all_rows, groups=flipped))
    assert np.array_equal(
        with_group_probabilities(spoiled, dataset).test.group_probabilities, rows.group_probabilities
    )
    with pytest.raises(InputError, match="name their columns"):
        with_group_probabilities(scored, replace(dataset, features=None))


def test_a_pool_gets_its_members_probabilities():
    frame = {
        "g": ["a"] * 200 + ["b"] * 40 + ["c"] * 40,
        "s": range(280),
        "p_a": [0.5] * 280,
        "p_b": [0.2] * 280,
    }
    dataset = dataset_of(table_of(frame), Columns(("g",), "s", probabilities=("p_b", "p_a")))
    scored = score_dataset(dataset, "given", hold_out=True)
    assert scored.test.group_probabilities[0] == pytest.approx([0.5, 0.5])
    assert scored.about.columns.probabilities == ("p_a", "")
