import io

import duckdb
import numpy as np
import pandas as pd
import pytest

from fairviz.dashboard.adjusted_table import adjusted_table
from fairviz.dashboard.settings import BundledSource, CensusSource, Scoring, Settings, TableSource
from fairviz.dashboard.workspace import Workspace
from fairviz.datasets.bundled import CALIFORNIA
from fairviz.datasets.census_file import read_census_file
from fairviz.models.base_models import BaseModel
from fairviz.rules.sql import rule_sql
from fairviz.tables.reading import read_table
from fairviz.tables.roles import Columns
from tests import awkward


def exported(scoring, scope="overall"):
    """The table, after checking that the rule's query gives the same results on it."""
    workspace = Workspace()
    evaluation = workspace.evaluation(Settings(scoring, scope=scope))
    result = adjusted_table(workspace, scoring, evaluation)
    table = pd.read_csv(io.BytesIO(result.export("csv").content), float_precision="round_trip")
    database, rule = duckdb.connect(), evaluation.rule
    database.register("scores", table.reset_index())
    found = database.sql(
        rule_sql(rule, "scores", rule.calibration.columns.score or "model_score", column="again")
    )
    np.testing.assert_allclose(found.df().sort_values("index").again, table.adjusted_score)
    assert (table.used_for == "test").sum() == len(evaluation.sample.scores)
    return table


def upload(frame, **columns):
    return TableSource("test", read_table(frame.to_csv(index=False).encode()), Columns(("group",), **columns))


@pytest.mark.parametrize(
    ("model", "role"),
    [
        ("given", {"score": "score"}),
        ("linear", {"features": ("score",)}),
        ("linear", {"score": "score", "features": ("weight",)}),
    ],
)
def test_rows_that_lack_only_an_outcome_are_scored(model, role):
    frame = awkward.plain()
    frame.loc[:19, "outcome"], frame.loc[20, "group"] = np.nan, None
    table = exported(Scoring(upload(frame, outcome="outcome", **role), BaseModel(model)))
    pd.testing.assert_frame_equal(table[frame.columns], frame)
    assert table.adjusted_score.isna().tolist() == (frame.index == 20).tolist()
    assert set(table.used_for[:21]) == {"left out"} and {"calibration", "test"} <= set(table.used_for)


def test_a_blind_rule_comes_with_its_estimated_probabilities():
    source = upload(awkward.plain(), outcome="outcome", features=("score",))
    table = exported(Scoring(source, BaseModel("linear"), estimates_groups=True), "blind")
    np.testing.assert_allclose(table.filter(like="probability_").sum(axis=1), 1)


def test_built_in_data_has_its_segments():
    table = exported(Scoring(BundledSource(CALIFORNIA, "Sex", segments="Education")), "within")
    assert set(table.group) == {"Female", "Male"} and table.segment.nunique() > 2


def test_a_census_file_keeps_its_rows_and_shows_money():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "SERIALNO": [f"2018HU{row:07d}" for row in range(900)],
            "AGEP": random.integers(10, 70, 900),
            "SCHL": random.integers(1, 24, 900),
            "SEX": random.integers(1, 3, 900),
            "PINCP": random.lognormal(10, 1, 900).astype(int),
        }
    )
    content = frame.to_csv(index=False).encode()
    source = CensusSource("test", read_census_file(content, "her.csv"), "her.csv", "Sex", content=content)
    table = exported(Scoring(source, BaseModel("linear")))
    pd.testing.assert_frame_equal(table[frame.columns], frame)
    assert table.adjusted_score.notna().equals(frame.AGEP > 18)
    assert table.adjusted_amount.median() == pytest.approx(frame.PINCP.median(), rel=0.2)
