"""Each part of the product, once. `.ci/lowest` runs this with every dependency at its declared minimum."""

import re
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from pptx import Presentation
from streamlit.testing.v1 import AppTest

import fairviz
from fairviz.cli import run
from fairviz.system.storage import SITE

ROLES = ["--score", "pay", "--group", "sex"]


@pytest.fixture
def staff(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    women = random.random(600) < 0.4
    pay = random.normal(50 - 10 * women, 8)
    table = pd.DataFrame({"pay": pay, "sex": np.where(women, "F", "M"), "actual": random.normal(pay)})
    table.to_csv("staff.csv", index=False)
    return table


@pytest.mark.parametrize("page", sorted(path.name for path in (SITE / "pages").glob("*.py")))
def test_a_page_opens(page):
    app = AppTest.from_file(SITE / "app.py", default_timeout=120).run()
    assert not app.exception
    app.switch_page(f"pages/{page}").run()
    assert not app.exception
    assert not app.error


def test_the_report_and_the_slides(staff):
    for name in ("report.html", "slides.pptx"):
        assert run(["report", "staff.csv", *ROLES, "--outcome", "actual", "-o", name]) == 0
    assert "plotly" in Path("report.html").read_text(encoding="utf-8")
    assert len(Presentation("slides.pptx").slides) > 1


@pytest.mark.parametrize("norm", ["1", "2", "inf"])
def test_sql_agrees_with_the_library(staff, norm):
    adjuster = fairviz.FairAdjuster(norm).fit(staff.pay, sensitive_features=staff.sex)
    found = duckdb.sql(adjuster.to_sql("staff", "pay", "sex")).df().sort_values("pay")
    np.testing.assert_allclose(
        found.adjusted_score, adjuster.transform(found.pay, sensitive_features=found.sex)
    )
    assert all("adjusted_score" in adjuster.to_sql(dialect=dialect) for dialect in ("postgres", "spark"))


@pytest.mark.parametrize(
    ("suffix", "write", "read"),
    [
        ("xlsx", pd.DataFrame.to_excel, pd.read_excel),
        ("parquet", pd.DataFrame.to_parquet, pd.read_parquet),
        ("csv", pd.DataFrame.to_csv, lambda path: pd.read_csv(path, float_precision="round_trip")),
    ],
)
def test_a_file_is_read_adjusted_and_written(staff, suffix, write, read):
    write(staff, f"given.{suffix}", index=False)
    assert run(["fit", f"given.{suffix}", *ROLES, "-o", "rule.json"]) == 0
    assert run(["apply", "rule.json", f"given.{suffix}", *ROLES, "-o", f"adjusted.{suffix}"]) == 0
    found = read(f"adjusted.{suffix}")
    expected = fairviz.load("rule.json").transform(found.pay, sensitive_features=found.sex)
    np.testing.assert_allclose(found.adjusted_score, expected, rtol=1e-12)


@pytest.mark.parametrize("page", ["reference", "scikit-learn", "blind-rules"])
def test_the_librarys_examples(page, tmp_path, monkeypatch):
    text = (Path(__file__).parents[1] / "docs" / f"{page}.md").read_text(encoding="utf-8")
    examples = "".join(re.findall(r"```python\n(.*?)```", text, re.S))
    monkeypatch.chdir(tmp_path)
    assert "assert" in examples
    exec(examples, {})
