"""The staged cache, and the exports made from it."""

import io
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

from fairviz.dashboard import workspace as stages
from fairviz.dashboard.adjusted_table import adjusted_table
from fairviz.dashboard.settings import BundledSource, Scoring, Settings, TableSource
from fairviz.dashboard.workspace import Workspace
from fairviz.datasets.dataset import MODEL_SCORE
from fairviz.datasets.synthetic import PROCESSES
from fairviz.models.base_models import BaseModel
from fairviz.plotting.evidence_scene import EvidenceCharts
from fairviz.plotting.explore_scene import Focus, curve_charts, explore_scene
from fairviz.plotting.frontier_chart import FrontierChart
from fairviz.plotting.live.scene import Position
from fairviz.rules.options import Options
from fairviz.rules.sql import rule_sql
from fairviz.tables.reading import read_table
from fairviz.tables.roles import Columns
from tests import awkward

EXAMPLE = Settings(Scoring(PROCESSES["tail_shift"]))


def test_visitors_who_arrive_together_share_one_computation(stage_calls):
    workspace = Workspace()
    with ThreadPoolExecutor(12) as pool:
        results = list(pool.map(workspace.evaluation, [EXAMPLE] * 12))
    assert len(set(map(id, results))) == 1
    assert stage_calls == Counter(load_source=1, score_partition=1, fit_and_evaluate=1)


def test_old_entries_are_evicted(stage_calls):
    workspace = Workspace()
    for seed in [*range(stages.UNITS["table"] + 1), 0]:
        workspace.dataset(replace(PROCESSES["mean_shift"], seed=seed))
    assert stage_calls["load_source"] == stages.UNITS["table"] + 2


def test_interrupted_work_leaves_nothing_behind():
    def interrupt(share, step):
        if step == "Measuring each tolerance":
            raise KeyboardInterrupt

    workspace = Workspace()
    with pytest.raises(KeyboardInterrupt):
        workspace.evaluation(EXAMPLE, interrupt)
    assert workspace.evaluation(EXAMPLE).gap_before == Workspace().evaluation(EXAMPLE).gap_before


@pytest.mark.parametrize("norm", [1, 2, np.inf])
def test_a_blend_meets_its_tolerance_and_is_near_the_exact_solve(norm):
    evaluation = Workspace().evaluation(
        Settings(Scoring(BundledSource("cps1988", "White / Black"), BaseModel("linear")), Options(norm))
    )
    for tau in (0.07, 0.43, 0.93):
        blended, exact = (
            evaluation.sweep.measure(evaluation.sketch(tau).rule),
            evaluation.at(tau).after,
        )
        assert blended.calibration_gap <= exact.epsilon * (1 + 1e-9)
        assert evaluation.sketch(tau).gap == pytest.approx(exact.gap, abs=0.05 * evaluation.before.gap)


def test_what_is_sent_does_not_grow_with_the_rows():
    def size(n_rows):
        evaluation = Workspace().evaluation(
            Settings(Scoring(replace(PROCESSES["tail_shift"], n_rows=n_rows)))
        )
        return len(explore_scene(evaluation, None, Focus()).payload.json)

    assert size(300_000) < 1.15 * size(3_000) < 400_000


def test_figures_are_valid_plotly():
    evaluation, position = Workspace().evaluation(EXAMPLE), Position(0.5)
    curves, adjusted = curve_charts(evaluation, (0, 1)), position.of(evaluation).curves
    charts = [
        curves.quantiles(adjusted),
        curves.densities(adjusted),
        FrontierChart(evaluation).at(position.of(evaluation).after),
        *EvidenceCharts(evaluation).at(position),
    ]
    for chart in charts:
        assert len(go.Figure(chart.figure()).data) == len(chart.traces)
    density = next(trace for trace in charts[1].traces if trace["name"] == "Group A")
    assert np.trapezoid(density["y"], density["x"]) == pytest.approx(1, abs=0.02)


def own_features():
    content = awkward.plain().rename(columns={"score": "model_score"}).to_csv(index=False).encode()
    columns = Columns(("group",), outcome="outcome", features=("model_score",))
    return TableSource("features", read_table(content), columns)


@pytest.mark.parametrize("source", [BundledSource("cps1988", "Race × region"), own_features()])
def test_the_exported_query_reproduces_the_exported_table(source):
    workspace = Workspace()
    evaluation = workspace.evaluation(Settings(Scoring(source, BaseModel("linear"))))
    rule, result = (
        evaluation.at(0.3).rule,
        adjusted_table(workspace, Scoring(source, BaseModel("linear")), evaluation.at(0.3)),
    )
    exported = pd.read_parquet(io.BytesIO(result.export("parquet").content))
    connection = duckdb.connect()
    connection.register("scores", exported.rename(columns={"adjusted_score": "expected"}))
    found = connection.sql(rule_sql(rule, "scores", rule.calibration.columns.score or MODEL_SCORE)).df()
    assert found.expected.notna().any()
    np.testing.assert_allclose(found.adjusted_score, found.expected)
