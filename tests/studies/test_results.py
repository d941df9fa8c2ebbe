import numpy as np
import plotly.graph_objects as go
import pytest

from fairviz.studies.catalogue import STUDIES
from fairviz.studies.runner import Request, run_study

NORMS = ("w1", "w2", "winf")
CHARTS = {
    "table3": [],
    "frontiers": [f"figure-1-{norm}" for norm in NORMS],
    "curves": [f"figure-{figure}-{norm}" for figure in (2, 3) for norm in NORMS],
    "three-groups": ["figure-4", "figure-5"],
    "classification": ["figure-6"],
    "acs-two-groups": ["figure-7-w1", "figure-7-w2"],
    "acs-three-groups": ["figure-8", "figure-9"],
    "rate": ["rate"],
}


@pytest.fixture(scope="module")
def results():
    return {key: run_study(key, Request(quick=True)) for key in STUDIES}


def test_the_catalogue_is_in_the_papers_order():
    assert list(STUDIES) == list(CHARTS)
    assert [key for key, study in STUDIES.items() if study.uses_acs] == ["acs-two-groups", "acs-three-groups"]


@pytest.mark.parametrize("key", STUDIES)
def test_charts_are_valid_and_described(results, key):
    result = results[key]
    assert [chart.key for chart in result.charts] == CHARTS[key]
    assert result.tables and result.notes
    for chart in result.charts:
        assert {trace.type for trace in go.Figure(chart.figure()).data} == {"scatter"}
        assert chart.title and any(map(str.isdigit, chart.summary)) and "nan" not in chart.summary


def test_a_reduced_table_3_agrees_with_the_published_one(results):
    table = results["table3"].tables[0].frame
    combined = np.hypot(table["Our standard error"], table["Published standard error"])
    distances = (table["Ours"] - table["Published"]) / combined
    np.testing.assert_allclose(table["Distance (combined standard errors)"], distances)
    assert len(table) == 12 and distances.abs().max() < 3
    mse = table[table["Measure"] == "Test MSE"]
    np.testing.assert_allclose(mse["Ours"], mse["Published"], rtol=0.08)
    assert "12 of 12" in results["table3"].notes[0]


def test_the_frontiers_pass_through_table_3_and_reuse_its_replications(results):
    halfway = results["frontiers"].tables[0].frame.query("τ == 0.5")
    np.testing.assert_allclose(
        halfway[["Test MSE", "Test gap"]].to_numpy().ravel(), results["table3"].tables[0].frame["Ours"]
    )
    assert results["frontiers"].from_cache and results["curves"].from_cache


def test_half_tolerance_halves_the_calibration_gap(results):
    before, after, _ = results["curves"].tables[0].frame["Ours, seed 42"].to_numpy().reshape(-1, 3).T
    np.testing.assert_allclose(after, before / 2, rtol=0.01)


@pytest.mark.parametrize("key", ["three-groups", "classification"])
def test_published_draws_are_like_ours(results, key):
    table = results[key].tables[0].frame.dropna()
    assert len(table) == 6
    assert ((table["Published"] - table["Our mean"]).abs() < 3 * table["Standard deviation"]).all()


def test_the_error_falls_as_one_over_n(results):
    slopes, errors = (table.frame for table in results["rate"].tables)
    np.testing.assert_allclose(slopes["Our slope"], -1, atol=0.1)
    fitted = np.polyfit(np.log(errors["Calibration rows"]), np.log(errors["W2 squared error"]), 1)[0]
    assert slopes["Our slope"][1] == pytest.approx(fitted)
    layout = results["rate"].charts[0].figure()["layout"]
    assert layout["xaxis"]["type"] == layout["yaxis"]["type"] == "log"


def test_the_bundled_table_is_called_a_different_sample(results):
    for key in ("acs-two-groups", "acs-three-groups"):
        assert results[key].notes[0].startswith("This is a different sample from the paper's")
        assert "different sample" in results[key].tables[0].title
    assert "White, 6,344; Black, 409; Asian, 1,725" in " ".join(results["acs-three-groups"].notes)
