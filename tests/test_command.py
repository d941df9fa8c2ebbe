import json
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

import fairviz
from fairviz.cli import run
from tests import awkward

COLUMNS = "--score score --group group"


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    awkward.plain().assign(id=[f"{row:05d}" for row in range(600)], note="=1+1").to_csv("in.csv", index=False)

    def call(line, status=0):
        found = run(line.split())
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed

    return call


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ("", {}),
        ("--norm INF --epsilon 0.3 --bounds -1 inf", {"norm": "inf", "epsilon": 0.3, "bounds": (-1, None)}),
        ("--outcome outcome --cost observed --n-quantiles 20", {"cost": "observed", "n_quantiles": 20}),
        ("--ties split --n-quantiles 500 --seed 3", {"ties": "split", "n_quantiles": 500, "random_state": 3}),
    ],
)
def test_fit_and_apply_match_the_library(command, flags, settings):
    printed = command(f"fit in.csv {COLUMNS} {flags} -o rule.json")
    command(f"apply rule.json in.csv {COLUMNS} -o out.csv")
    table, adjuster = awkward.plain(), fairviz.FairAdjuster(**settings)
    expected = adjuster.fit_transform(table.score, table.outcome, sensitive_features=table.group)
    written = pd.read_csv("out.csv", dtype=str)
    np.testing.assert_allclose(written.pop("adjusted_score").astype(float), expected)
    pd.testing.assert_frame_equal(written, pd.read_csv("in.csv", dtype=str))
    assert f"Calibration gap: {adjuster.baseline_gap_:.6g} before" in printed.out


def test_sql_reads_the_columns_that_the_rule_was_fitted_on(command):
    scores = awkward.plain((1, 2)).rename(columns={"score": "Risk", "group": "Sex"})
    scores.to_csv("coded.csv", index=False)
    command("fit coded.csv --score risk --group SEX -o rule.json")
    found = duckdb.sql(command("sql rule.json").out).df()
    np.testing.assert_allclose(
        found.adjusted_score, fairviz.load("rule.json").transform(found.Risk, sensitive_features=found.Sex)
    )


def test_apply_counts_what_it_cannot_adjust(command):
    command(f"fit in.csv {COLUMNS} -o rule.json")
    Path("new.csv").write_text("score,group\n1, A \n,b\n1,\n1,z\n")
    assert "row 4 is in the group 'z'" in command(f"apply rule.json new.csv {COLUMNS} -o out.csv", 1).err
    assert not list(Path().glob("*out.csv*"))
    assert (
        command(f"apply rule.json new.csv {COLUMNS} --allow-unseen -o out.csv").err.count(
            "No adjusted score for 1 row"
        )
        == 3
    )
    assert pd.read_csv("out.csv").adjusted_score.notna().tolist() == [True, False, False, False]


def test_small_groups_need_a_choice(command):
    awkward.tables()["a group of one"].to_csv("in.csv", index=False)
    assert "'alone' has 1 row" in command(f"fit in.csv {COLUMNS} -o rule.json", 1).err
    told = command(f"fit in.csv {COLUMNS} --small-groups pool -o rule.json")
    assert "too few even when pooled: alone (1 row" in told.out + told.err
    assert [group["label"] for group in json.loads(Path("rule.json").read_text())["groups"]] == [
        "a",
        "b",
        "c",
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"fit in.csv {COLUMNS} -o in.csv", "it is an input"),
        (f"report in.csv {COLUMNS} -o ./in.csv", "it is an input"),
        (f"fit in.csv {COLUMNS} -o nowhere/rule.json", "does not exist"),
        (f"fit absent.csv {COLUMNS} -o rule.json", "does not exist"),
        ("fit in.csv --score absent --group group -o rule.json", "absent"),
        ("fit in.csv --score score --group id -o rule.json", "like an ID"),
        (f"fit in.csv {COLUMNS} --tau 0.1 --epsilon 0.1 -o rule.json", "not both"),
        (f"report in.csv {COLUMNS} --tau -1 -o report.html", "tau must be"),
        (f"fit in.csv {COLUMNS} --outcome outcome --loss logistic -o rule.json", "0 and 1"),
        (f"fit in.csv {COLUMNS} --norm 3 -o rule.json", "--norm"),
        ("sql in.csv", "not a usable fairviz rule"),
    ],
)
def test_a_failure_is_one_line_and_changes_nothing(command, capsys, line, cause):
    before = Path("in.csv").read_bytes()
    assert run(line.split()) != 0
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert [path.read_bytes() for path in Path().iterdir()] == [before]


@pytest.mark.parametrize("name", awkward.tables())
def test_a_report_on_degenerate_data(command, name):
    table = awkward.tables()[name]
    table.assign(id=[f"person-{row}" for row in range(600)]).to_csv("in.csv", index=False)
    flags = " ".join(f"--{column} {column}" for column in table)
    command(f"report in.csv {flags} -o report.html")
    html = Path("report.html").read_text(encoding="utf-8")
    assert len(html) < 10e6 and "Calibration gap" in html
    assert "person-1" not in html and "<img src=x" not in html and "<td>nan" not in html


def test_reproduce_writes_figures_and_tables(command):
    command("reproduce three-groups --quick --workers 1 --out results")
    assert {path.name for path in Path("results").glob("*.html")} == {"figure-4.html", "figure-5.html"}
    assert any("Published" in pd.read_csv(path).columns for path in Path("results").glob("*.csv"))


@pytest.mark.parametrize(
    ("labels", "spelt"),
    [([0, 1], ["0", "1.0"]), ([True, False], ["TRUE", "false"]), (["Ab", "c"], ["ab", "C"])],
)
def test_apply_takes_a_rule_from_the_library(command, labels, spelt):
    scores = awkward.plain().score
    expected = (adjuster := fairviz.FairAdjuster()).fit_transform(scores, sensitive_features=labels * 300)
    adjuster.save("rule.json")
    pd.DataFrame({"score": scores, "group": spelt * 300}).to_csv("in.csv", index=False)
    command(f"apply rule.json in.csv {COLUMNS} -o out.csv")
    np.testing.assert_allclose(pd.read_csv("out.csv").adjusted_score, expected)


def test_apply_refuses_groups_that_differ_only_in_case(command):
    fairviz.FairAdjuster().fit(awkward.plain().score, sensitive_features=["a", "A"] * 300).save("rule.json")
    assert "cannot tell apart" in command(f"apply rule.json in.csv {COLUMNS} -o out.csv", 1).err


def test_sql_matches_labels_beyond_ascii(command):
    scores = awkward.plain().assign(group=["ΑΝΔΡΑΣ", "İzmir", "Cafe\u0301"] * 200)
    scores.to_csv("in.csv", index=False)
    command(f"fit in.csv {COLUMNS} -o rule.json")
    assert duckdb.sql(command("sql rule.json").out).df().adjusted_score.notna().tolist() == [True] * 600


def test_a_label_in_an_error_cannot_steer_the_terminal(command):
    Path("in.csv").write_text("score,group\n1,\x1b]0;x\x07\n2,b\n")
    assert "\x1b" not in command(f"report in.csv {COLUMNS} -o report.html", 1).err


def test_a_rule_fitted_to_outcomes_says_that_it_may_hold_some(command):
    fitted = command(f"fit in.csv {COLUMNS} --outcome outcome --cost observed -o rule.json")
    assert "individual people's outcomes" in fitted.err
