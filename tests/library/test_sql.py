"""Queries against ``transform`` and ``apply``, on real databases."""

import os

import numpy as np
import pandas as pd
import pytest
import sqlglot
from scipy.special import expit

from fairviz import BlindAdjuster, FairAdjuster
from fairviz.cli import run
from tests import databases
from tests.library.samples import sample

LABELS = np.array(["O'Brien", 'back\\slash"; --', "é :x ${env:HOME}"], object)


@pytest.fixture(scope="module", params=["duckdb", "postgres", "spark"])
def database(request):
    if request.param == "duckdb":
        yield databases.DuckDB()
        return
    if request.param == "spark":
        pytest.importorskip("pyspark")
    elif not databases.postgres_programs() and not os.environ.get("CI"):
        pytest.skip("PostgreSQL is not installed.")
    with getattr(databases, request.param)() as started:
        yield started


@pytest.fixture
def query(database, tmp_path):
    def results(adjuster, table, **columns):
        table.assign(n=range(len(table))).to_csv(tmp_path / "in.csv", index=False)
        kinds = {"f": "DOUBLE", "i": "INTEGER", "b": "BOOLEAN"}
        types = {name: kinds.get(column.dtype.kind, "TEXT") for name, column in table.items()}
        database.load(tmp_path / "in.csv", types | {"n": "INTEGER"})
        return database.results(adjuster.to_sql(dialect=database.dialect, **columns))

    return results


@pytest.fixture
def round_trip(database, tmp_path, monkeypatch, capsys):
    """File, fit, load the same file, query: the same as ``apply``. DuckDB guesses the types."""
    monkeypatch.chdir(tmp_path)

    def results(table, types, *flags, column="adjusted_score"):
        table.assign(n=range(len(table))).to_csv("in.csv", index=False)
        assert run(["fit", "in.csv", *flags, "-o", "rule.json"]) == 0
        assert run(["apply", "rule.json", "in.csv", "-o", "out.csv"]) == 0
        capsys.readouterr()
        assert run(["sql", "rule.json", "--dialect", database.dialect]) == 0
        database.load("in.csv", None if database.dialect == "duckdb" else types | {"n": "INTEGER"})
        expected = pd.read_csv("out.csv")[column]
        assert expected.notna().all()
        return database.results(capsys.readouterr().out, column), expected

    return results


def money(scores):
    return np.exp(scores / 2 + 10).round(2)


def counts(scores):
    return np.exp(scores / 2).round()


@pytest.mark.parametrize(
    ("options", "convert"),
    [
        ({}, np.asarray),
        ({"tau": 0, "norm": 1}, np.round),
        ({"tau": 1, "bounds": (-1, 2)}, np.asarray),
        ({"norm": "inf", "bounds": (-1, 2)}, np.asarray),
        ({"link": "logit"}, expit),
        ({"link": "logit", "bounds": (-2, 2)}, lambda scores: expit(3 * scores).round(2)),
        ({"link": "log", "loss": "poisson"}, np.exp),
        ({"link": "log", "direction": "down"}, counts),
        ({"link": "sigmoid"}, np.asarray),
        ({}, lambda scores: scores * 1e-9),
        ({"tau": 0.9, "max_change": 0.3, "bounds": (-9, 9)}, np.asarray),
        (
            {"tau": 0.9, "kind": "log_money", "max_change": 9000, "max_relative_change": 0.4},
            lambda s: s / 4 + 10,
        ),
    ],
)
def test_a_query_agrees_with_transform(query, options, convert):
    scores, _, codes = sample(0, (100, 150, 300))
    adjuster = FairAdjuster(**options).fit(convert(scores), sensitive_features=LABELS[codes])
    table = pd.DataFrame(
        {'my "score"': convert(np.r_[scores, 2.5 * scores]), "group": np.tile(LABELS[codes], 2)}
    )
    expected = adjuster.transform(table.iloc[:, 0], sensitive_features=table.group)
    found = query(adjuster, table, score='my "score"')
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-13 * expected.abs().median())


@pytest.mark.parametrize("link", ["identity", "log"])
def test_limits_hold_to_the_last_digit(query, link):
    scores, _, codes = sample(1, (200, 200))
    limits = {"direction": "up", "max_change": 9000, "max_relative_change": 0.25}
    adjuster = FairAdjuster(tau=0.9, kind="money", link=link, **limits).fit(
        money(scores), sensitive_features=codes
    )
    table = pd.DataFrame({"score": np.geomspace(1, 1e8, 2000), "group": [0, 1] * 1000})
    found = query(adjuster, table)
    np.testing.assert_allclose(found, adjuster.transform(table.score, sensitive_features=table.group))
    assert (found >= table.score).all() and (found > table.score).any()
    assert (found <= table.score + np.minimum(9000, 0.25 * table.score)).all()


@pytest.mark.parametrize("options", [{}, {"link": "log", "direction": "up"}])
def test_segments(query, options):
    scores, _, codes = sample(2, (300, 300, 40))
    segments = np.random.default_rng(0).choice(["a", "b", "thin"], len(codes), p=[0.85, 0.14, 0.01])
    table = pd.DataFrame({"score": money(scores), "group": codes, "segment": segments})
    labels = {"sensitive_features": table.group, "control_features": table.segment}
    adjuster = FairAdjuster(tau=0.1, **options).fit(table.score, **labels)
    expected = adjuster.transform(table.score, **labels)
    strangers = pd.DataFrame({"score": [5.0, 5.0, np.nan], "group": 0, "segment": ["new", None, "thin"]})
    found = query(adjuster, pd.concat([table, strangers]))
    np.testing.assert_allclose(found, np.r_[expected, [np.nan] * 3])
    assert found[:-3][segments == "thin"].tolist() == table.score[segments == "thin"].tolist() != []


@pytest.mark.parametrize("link", ["identity", "log"])
def test_a_blind_rule(query, link):
    scores, _, codes = sample(3, (200, 200, 200))
    noisy = np.eye(3)[codes] + np.random.default_rng(0).random((600, 3))
    chances = (noisy / noisy.sum(axis=1, keepdims=True)).round(2)
    blind = BlindAdjuster(tau=0.7, link=link).fit(
        money(scores), sensitive_features=codes, group_probabilities=chances
    )
    table = pd.DataFrame(chances, columns=list("abc")).assign(score=money(2 * scores))
    expected = blind.transform(table.score.to_numpy(), group_probabilities=chances)
    table.loc[0, "a"], table.loc[1, "score"], table.loc[2, list("abc")] = np.nan, np.nan, 0.0
    np.testing.assert_allclose(
        query(blind, table, probabilities=list("abc")), np.r_[[np.nan] * 3, expected[3:]]
    )


@pytest.mark.parametrize("link", ["identity", "logit"])
def test_unseen_groups_and_missing_scores_give_null(query, link):
    scores, _, codes = sample(0, (40, 40))
    adjuster = FairAdjuster(link=link).fit(
        expit(scores), sensitive_features=pd.DataFrame({"a": codes, "b": "x"})
    )
    table = pd.DataFrame({"score": [0.5, 0.5, None, 0.5], "a": [0, 5, 0, 1], "b": ["x", "x", "x", None]})
    assert np.isnan(query(adjuster, table, group=["b", "a"])).tolist() == [False, True, True, True]


@pytest.mark.parametrize(
    ("labels", "kind"),
    [
        (["Yes", "No"], "BOOLEAN"),
        (["t", "f"], "BOOLEAN"),
        (["1", "0"], "BOOLEAN"),
        (["Yes", "true", "maybe"], "TEXT"),
        (["1.50", "2.50"], "DOUBLE"),
        (["1", "20000000"], "DECIMAL(12, 3)"),
        (["0.1", "1e-5"], "REAL"),
        (["01", "02"], "INTEGER"),
        (["250.10", "250.1", "V10"], "TEXT"),
        (["1/31/2020", "2/1/2020"], "DATE"),
        (["9:00", "17:30"], "TIME"),
        (["ΑΝΔΡΑΣ", "İzmir", "Cafe\u0301", " new  York"], "TEXT"),
    ],
)
def test_labels_that_the_database_retypes(round_trip, database, labels, kind):
    if database.dialect == "spark" and kind in ("DATE", "TIME"):
        pytest.skip("Spark does not load these as dates or times.")
    table = pd.DataFrame(
        {"pay": np.arange(120) % len(labels) * 30 + np.arange(120), "g": labels * (120 // len(labels))}
    )
    np.testing.assert_allclose(
        *round_trip(table, {"pay": "DECIMAL(9, 2)", "g": kind}, "--score=pay", "--group=g")
    )


def test_labels_that_the_database_has_merged_match_neither(round_trip):
    table = pd.DataFrame({"pay": range(60), "g": ["1.5", "1.50", "2"] * 20})
    found, expected = round_trip(table, {"pay": "INTEGER", "g": "DOUBLE"}, "--score=pay", "--group=g")
    np.testing.assert_allclose(found, expected.where(table.g == "2"))


def test_a_query_reads_the_real_headers_and_adds_a_free_one(round_trip):
    table = pd.DataFrame(
        {
            " Base  pay ": range(80),
            "Is\nfemale": ["T", "F"] * 40,
            "Level": [1] * 40 + [2] * 40,
            "adjusted_score": 0,
        }
    )
    types = {" Base  pay ": "INTEGER", "Is\nfemale": "BOOLEAN", "Level": "INTEGER"}
    flags = ("--score=base pay", "--group=is female", "--within=level")
    np.testing.assert_allclose(*round_trip(table, types, *flags, column="adjusted_score_2"))


def test_a_rule_fitted_in_python_reads_score_and_group(query):
    scores, _, codes = sample(0, (20, 20))
    adjuster = FairAdjuster()
    expected = adjuster.fit_transform(
        pd.Series(scores, name="pay"), sensitive_features=pd.Series(codes, name="sex")
    )
    np.testing.assert_allclose(query(adjuster, pd.DataFrame({"score": scores, "group": codes})), expected)


def test_a_query_never_gives_two_columns_one_name(query):
    scores, _, codes = sample(0, (20, 20))
    adjuster = FairAdjuster().fit(scores, sensitive_features=codes)
    with pytest.raises(Exception, match=r"(?i)ambiguous"):
        query(adjuster, pd.DataFrame({"score": scores, "group": codes, "adjusted_score": 0}))


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "spark"])
@pytest.mark.parametrize("table", ["shop.scores", "x; DROP TABLE y", "my scores"])
def test_each_dialect_is_one_query_that_keeps_names_as_text(dialect, table):
    scores, _, codes = sample(0, (20, 20, 20))
    text = FairAdjuster().fit(scores, sensitive_features=LABELS[codes]).to_sql(table, dialect=dialect)
    (query,) = sqlglot.parse(text, dialect)
    assert ".".join(part.name for part in query.args["from_"].this.parts) == table
    assert "${" not in text


def test_a_lottery_has_no_sql():
    scores, _, codes = sample(0, (20, 20), decimals=0)
    with pytest.raises(ValueError, match="lottery"):
        FairAdjuster(ties="split").fit(scores, sensitive_features=codes).to_sql()
