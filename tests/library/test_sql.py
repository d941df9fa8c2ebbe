from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot
from scipy.special import expit

from fairviz import FairAdjuster
from fairviz.rules.sql import rule_sql
from tests.library.samples import sample

LABELS = np.array(["O'Brien", 'back\\slash"; --', "é :x"], object)


def run(query, table):
    connection = duckdb.connect()
    connection.register("scores", table.assign(row=range(len(table))))
    return connection.sql(query).df().sort_values("row").adjusted_score.to_numpy()


@pytest.mark.parametrize(
    ("options", "convert"),
    [
        ({}, np.asarray),
        ({"tau": 0, "norm": 1}, np.round),
        ({"tau": 1, "bounds": (-1, 2)}, np.asarray),
        ({"norm": "inf", "bounds": (-1, 2)}, np.asarray),
        ({"link": "logit"}, expit),
        ({"link": "log", "loss": "poisson"}, np.exp),
        ({"link": "sigmoid"}, np.asarray),
        ({}, lambda scores: scores * 1e-9),
    ],
)
def test_duckdb_agrees_with_transform(options, convert):
    scores, _, codes = sample(0, (100, 150, 300))
    adjuster = FairAdjuster(**options).fit(convert(scores), sensitive_features=LABELS[codes])
    table = pd.DataFrame(
        {'my "score"': convert(np.r_[scores, 2.5 * scores]), "group": np.tile(LABELS[codes], 2)}
    )
    expected = adjuster.transform(table.iloc[:, 0], sensitive_features=table.group)
    np.testing.assert_allclose(
        run(adjuster.to_sql(score='my "score"'), table), expected, rtol=1e-9, atol=1e-22
    )


@pytest.mark.parametrize("link", ["identity", "logit"])
def test_unseen_groups_and_missing_scores_give_null(link):
    scores, _, codes = sample(0, (40, 40))
    adjuster = FairAdjuster(link=link).fit(
        expit(scores), sensitive_features=pd.DataFrame({"a": codes, "b": "x"})
    )
    table = pd.DataFrame({"score": [0.5, 0.5, None, 0.5], "a": [0, 5, 0, 1], "b": ["x", "x", "x", None]})
    assert np.isnan(run(adjuster.to_sql(group=["a", "b"]), table)).tolist() == [False, True, True, True]


def test_labels_from_a_file_match_loosely():
    scores, _, codes = sample(0, (40, 40))
    adjuster = FairAdjuster().fit(scores, sensitive_features=np.array(["1", "New York"])[codes])
    source = adjuster.rule_.calibration
    rule = replace(
        adjuster.rule_,
        calibration=replace(source, group_index=replace(source.group_index, columns=("group",), loose=True)),
    )
    found = run(
        rule_sql(rule, "scores", "score", ["group"]),
        pd.DataFrame({"score": 0.3, "group": ["1.0", "  new  YORK "]}),
    )
    np.testing.assert_allclose(found, adjuster.transform([0.3, 0.3], sensitive_features=["1", "New York"]))


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "spark"])
@pytest.mark.parametrize("table", ["shop.scores", "x; DROP TABLE y", "my scores"])
def test_each_dialect_is_one_query_that_keeps_names_as_text(dialect, table):
    scores, _, codes = sample(0, (20, 20, 20))
    (query,) = sqlglot.parse(
        FairAdjuster().fit(scores, sensitive_features=LABELS[codes]).to_sql(table, dialect=dialect), dialect
    )
    assert {literal.this for literal in query.find_all(sqlglot.exp.Literal) if literal.is_string} == set(
        LABELS
    )
    assert ".".join(part.name for part in query.args["from_"].this.parts) == table


def test_a_lottery_has_no_sql():
    scores, _, codes = sample(0, (20, 20), decimals=0)
    with pytest.raises(ValueError, match="lottery"):
        FairAdjuster(ties="split").fit(scores, sensitive_features=codes).to_sql()


def test_a_label_never_becomes_a_spark_variable():
    scores, _, codes = sample(0, (20, 20))
    groups = np.array(["${env:HOME} and ${x}", "b"])[codes]
    adjuster = FairAdjuster().fit(scores, sensitive_features=groups)
    assert "${" not in adjuster.to_sql(dialect="spark")
    np.testing.assert_allclose(
        run(adjuster.to_sql(), pd.DataFrame({"score": scores, "group": groups})),
        adjuster.transform(scores, sensitive_features=groups),
    )
