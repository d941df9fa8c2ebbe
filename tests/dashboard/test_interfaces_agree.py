"""The library, the command and the dashboard give the same numbers for the same table."""

import html
import io

import numpy as np
import pandas as pd
import pytest

import fairviz
from fairviz.cli import run
from fairviz.plotting.cards import headline
from fairviz.rules.json_format import read_rule, rule_digest
from tests.dashboard.steps import enter, texts, upload_table, visit, words, works


def logits():
    random = np.random.default_rng(0)
    group = random.choice(["a", "b"], 6_000)
    score = random.normal((group == "b") - 1.0, 2).round(4)
    return pd.DataFrame(
        {"score": score, "group": group, "outcome": 1 * (random.logistic(size=6_000) < score)}
    )


def incomes():
    random = np.random.default_rng(1)
    group = random.choice(["a", "b", "c"], 6_000, p=[0.6, 0.37, 0.03])
    score = random.lognormal(10.5 + 0.3 * (group == "b"), 0.8).round(-2)
    outcome = (score * random.lognormal(0, 0.3, 6_000)).round()
    return pd.DataFrame({"score": score, "group": group, "outcome": outcome})


@pytest.mark.parametrize("make", [logits, incomes])
def test_one_table_gives_one_answer(make, app, download, tmp_path, monkeypatch):
    table = make()
    library = fairviz.explore(table, "score", "group", "outcome")
    cards = headline(library)

    monkeypatch.chdir(tmp_path)
    table.to_csv("table.csv", index=False)
    flags = "--score score --group group --outcome outcome"
    assert run(f"report table.csv {flags} -o report.html --save-rule rule.json".split()) == 0
    summary = html.unescape((tmp_path / "report.html").read_text("utf-8").partition("</section>")[0])
    assert all(f"<b>{card.value}</b>" in summary for card in cards)

    upload_table(app, table)
    shown = texts(visit(app, "explore"))
    assert [shown[f"cards.{place}"] for place in range(len(cards))] == [card.value for card in cards]

    exported = pd.read_csv(io.BytesIO(download(visit(app, "export"), "CSV")))
    saved = fairviz.load("rule.json")
    assert rule_digest(read_rule(download(app, "Rule"), "rule.json")) == rule_digest(saved.rule_)
    for adjuster in (library.adjuster, saved):
        np.testing.assert_allclose(
            adjuster.transform(table.score, sensitive_features=table.group), exported.adjusted_score
        )

    # From plain arrays, on the dashboard's own split, the estimator reaches the same result and advice.
    old, new = (exported[exported.used_for == part] for part in ("calibration", "test"))
    adjuster = fairviz.FairAdjuster().fit(old.score, sensitive_features=old.group)
    arrays = adjuster.evaluate(new.score, new.outcome, sensitive_features=new.group)
    assert (arrays.gap, arrays.metrics["r2"], *arrays.gap_interval) == pytest.approx(
        (library.gap, library.metrics["r2"], *library.gap_interval)
    )
    tau = adjuster.recommend(new.score, new.outcome, sensitive_features=new.group, max_extra_error=0.02)
    works(enter(visit(app, "evidence"), "number_input", "Or add at most", 2.0))
    assert f"τ = {tau:.2f} gives the smallest gap" in words(app)
