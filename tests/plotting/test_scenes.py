import json
import re
from dataclasses import replace

import numpy as np
import pytest

from fairviz.errors import InputError
from fairviz.evaluation.comparison import fit_and_compare
from fairviz.inputs.groups import Groups
from fairviz.models.scoring import score_dataset
from fairviz.plotting.chart import is_data
from fairviz.plotting.comparison_scene import comparison_scene, comparison_table
from fairviz.plotting.evidence_scene import EvidenceCharts
from fairviz.plotting.explore_scene import Focus, explore_scene
from fairviz.plotting.figures import chart_of
from fairviz.plotting.impact_charts import impact_charts, impact_table
from fairviz.plotting.live.scene import still
from fairviz.plotting.norms_scene import norms_scene
from fairviz.plotting.person import Person
from fairviz.rules.options import Options
from fairviz.rules.quantile_rule import QuantileCalibration
from tests.plotting.samples import KINDS, fitted, payroll, sample

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def trace(chart, name):
    return next(one for one in chart.traces if one["name"] == name)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_evaluation_gives_whole_scenes(kind):
    evaluation = sample(kind)
    person = Person(1) if isinstance(evaluation.calibration, QuantileCalibration) else None
    explorer = explore_scene(evaluation, None, Focus(person=person))
    for scene in (explorer, EvidenceCharts(evaluation).scene()):
        sent, settled = json.loads(scene.payload.json), scene.settled(0.37)
        json.dumps(settled, allow_nan=False)
        assert (
            set(re.findall(r'data-text="(.*?)"', sent["html"])) == set(sent["texts"]) == set(settled["texts"])
        )
        words = " ".join([re.sub("<.*?>", " ", sent["html"], flags=re.S), *settled["texts"].values()])
        assert not re.search(r"\b(nan|inf|None\.|[Tt]ypical change)\b", words)
        assert ("weighted" in words) == (kind == "weighted")
        assert ("cannot be measured" in words) == (kind == "in sample")
        assert ("unlawful" in words) == (kind == "blind")
        assert (sent["track"]["least"] > 0) == ("out of reach" in sent["track"]["hint"])
    assert still(impact_charts(evaluation, (0, 1))).json
    assert impact_table(evaluation, (0,)).Group.value_counts().max() == 6


@pytest.mark.parametrize("kind", ["logs", "percent"])
def test_money_on_a_log_scale_is_drawn_as_money_and_its_gap_as_percent(kind):
    evaluation = sample(kind).at(1)
    rows = evaluation.sweep.rows
    pay = np.exp(rows.scores) if kind == "logs" else rows.scores
    men, women = (pay[rows.groups.codes == code] for code in (0, 1))
    curve, difference = (
        trace(chart_of(evaluation, "curves"), "Men"),
        trace(chart_of(evaluation, "difference"), "After"),
    )
    at_ranks = [np.percentile(group, curve["x"], method="inverted_cdf") for group in (men, women)]
    np.testing.assert_allclose(curve["y"], at_ranks[0], rtol=0.02)
    np.testing.assert_allclose(difference["y"], 100 * (at_ranks[0] / at_ranks[1] - 1), atol=3)
    sent = json.loads(explore_scene(evaluation, None, Focus()).payload.json)
    assert not re.search(r"\blog", sent["html"] + str([figure["headings"] for figure in sent["figures"]]))


@pytest.mark.parametrize("cap", [0.05, 1e-9])
def test_evidence_draws_no_tolerance_that_is_out_of_reach(cap):
    evaluation = fitted(payroll(), max_relative_change=cap)
    for chart in EvidenceCharts(evaluation).charts:
        taus = np.concatenate([one["x"] for one in chart.traces])
        assert 0 < taus.min() == pytest.approx(evaluation.calibration.least_tau) and taus.max() == 1


def test_a_scale_of_one_to_ten_gets_even_steps():
    deciles = np.minimum(np.random.default_rng(0).geometric(0.25, 4_000), 10).astype(float)
    assert "type" not in chart_of(fitted(payroll(scores=deciles)), "curves").y_axis


def test_skewed_money_keeps_its_middle_in_the_middle_of_the_chart():
    chart = chart_of(sample("money"), "curves")
    low, high = chart.y_axis["range"]
    assert chart.y_axis["type"] == "log"
    assert 0.35 < (np.log10(np.median(trace(chart, "Men")["y"])) - low) / (high - low) < 0.65


@pytest.mark.parametrize("kind", ["money", "percent", "no outcomes", "within segments", "yes or no", "blind"])
def test_the_band_holds_the_whole_frontier(kind):
    chart = chart_of(sample(kind), "frontier")
    band, line = trace(chart, "95% band"), trace(chart, "Frontier")
    x, (low, high) = np.split(band["x"], 2)[0], np.split(band["y"], 2)
    assert x[0] <= line["x"].min() and line["x"].max() <= x[-1]
    slack = 1e-3 * np.ptp(band["y"])
    assert (np.interp(line["x"], x, low) - slack <= line["y"]).all()
    assert (line["y"] <= np.interp(line["x"], x, high[::-1]) + slack).all()


def test_only_the_tight_end_of_a_real_gap_is_marked_as_noise():
    chart = chart_of(sample("seen by segment"), "frontier")
    noise, line = trace(chart, "Within noise"), trace(chart, "Frontier")
    assert noise["x"][0] == line["x"][0] and noise["x"].max() < 0.6 * line["x"].max()


def test_the_segment_chart_counts_a_widened_gap_and_a_thin_segment():
    dataset = payroll(n_segments=4)
    codes = dataset.segments.codes.copy()
    codes[:5] = 4
    evaluation = fitted(replace(dataset, segments=Groups(codes, (*dataset.segments.labels, "Tiny")))).at(0)
    chart, rows = chart_of(evaluation, "segments"), evaluation.everyone.sweep.rows
    paid, inside = evaluation.rule.apply(rows), rows.segments.codes == 0
    men, women = (paid[inside & (rows.groups.codes == code)].mean() for code in (0, 1))
    assert trace(chart, "After")["x"][chart.y_labels.index("Job 0")] == pytest.approx(100 * (women / men - 1))
    assert "Of 4 segments, the difference widens in 1" in chart.summary
    assert "1 with too few rows" in chart.summary


def test_people_of_one_rank_meet_at_exact_parity():
    texts = explore_scene(sample("logs"), None, Focus(person=Person(1, 70))).settled(0)["texts"]
    assert texts["people.0"] == texts["people.1"] and re.fullmatch(r"\$\d\d,\d{3}", texts["people.0"])


def test_a_slider_out_of_reach_settles_on_the_tightest_rule():
    evaluation = sample("capped")
    scene = explore_scene(evaluation, None, Focus())
    assert scene.settled(0)["tau"] == evaluation.calibration.least_tau > 0.1
    assert "no change may exceed 5%" in json.loads(scene.payload.json)["track"]["hint"]


def test_a_blind_rule_is_drawn_beside_the_usual_one_at_the_same_tolerance():
    blind, usual = sample("blind"), sample("money")
    scene = explore_scene(blind, usual, Focus())
    texts, html = scene.settled(0.8)["texts"], json.loads(scene.payload.json)["html"]
    assert "Without the group" in html and "Using the group" in html
    assert texts["people.2"] == f"{usual.at(epsilon=blind.at(0.8).epsilon).metrics['r2']:.3f}"


def test_the_norms_differences_share_one_scale():
    scene = norms_scene([fitted(payroll(), norm=norm) for norm in (1, 2, "inf")], (0, 1))
    figures = json.loads(scene.payload.json)["figures"]
    assert len({tuple(figure["layout"]["yaxis"]["range"]) for figure in figures[:3]}) == 1


@pytest.mark.parametrize("name", ["curves", "difference", "densities", "frontier", "segments"])
def test_plain_figures_name_their_data_and_norm(name):
    figure = sample("seen by segment").plot(name)
    assert figure.layout.showlegend and "τ = 0.50" in figure.layout.title.text
    assert figure.layout.title.subtitle.text == "Payroll · W2 gap"
    assert any(map(is_data, figure.to_dict()["data"]))


def test_a_chart_that_cannot_be_drawn_says_why():
    with pytest.raises(InputError, match="must be one of 'curves'"):
        sample("money").plot("pie")
    with pytest.raises(InputError, match="no segments"):
        sample("money").plot("segments")


def test_models_with_no_outcomes_are_compared_by_their_changes():
    scored = score_dataset(payroll(outcomes=None), "given")
    scene = comparison_scene(fit_and_compare({"One": scored, "Same": scored}, Options()))
    assert scene.settled(1)["texts"]["table.0.1"] == "$0"


def test_models_share_one_chart_and_one_gap():
    dataset = payroll()
    noisy = dataset.scores * np.random.default_rng(1).lognormal(0, 0.4, len(dataset.scores))
    models = {"Sharp": dataset, "Noisy": replace(dataset, scores=noisy)}
    scored = {name: score_dataset(one, "given") for name, one in models.items()}
    comparison = fit_and_compare(scored, Options(), tau=0.3)
    table, texts = comparison_table(comparison).frame(), comparison_scene(comparison).settled(0.3)["texts"]
    assert table.Standing.tolist() == ["Best", "Behind"] and texts["sentence"] == comparison.sentence
    assert re.fullmatch(r"\+\d+% to \+\d+%", table["Its 95% interval"][1])
    drawn = {one.name: one for one in comparison.plot().data}
    assert drawn["Noisy, unadjusted"].x[0] == comparison.fits["Noisy"].gap_before
    assert drawn["Sharp"].y[0] == comparison.results["Sharp"].metrics["r2"]
