"""Slides and HTML reports, for every kind of result."""

import html
import io
import json
import re

import numpy as np
import openpyxl
import pytest
from pptx import Presentation

import fairviz
from fairviz.evaluation.monitoring import check
from fairviz.inputs.checks import check_rows
from fairviz.plotting.cards import gap_card
from fairviz.plotting.explore_scene import Focus
from fairviz.plotting.units import units_of
from fairviz.reports.story import Story
from fairviz.reports.writing import report_bytes
from fairviz.rules.json_format import rule_digest
from tests.library.samples import incomes, payroll

NAMES = [
    "=1+1",
    "<script>alert(1)</script>",
    "http://example.com/a",
    "bell\x07",
    *(f"{n} {'long ' * 20}" for n in "abcde"),
]


def pay(**more):
    return fairviz.explore(payroll(0), "pay", "sex", "paid", kind="money", unit="$", **more)


def nine_groups():
    random = np.random.default_rng(0)
    codes = random.integers(9, size=3_000)
    chances = 1 / (1 + np.exp(-random.normal(codes / 6 - 1)))
    table = {"risk": chances, "g": np.array(NAMES)[codes], "y": random.random(3_000) < chances}
    return fairviz.explore(table, "risk", "g", "y", title=NAMES[1], higher_is_better=False)


def blind():
    table = payroll(0)
    table["F"] = np.where(table.job == "care", 0.77, 0.37)
    return fairviz.explore(table.assign(M=1 - table.F), "pay", "sex", group_probabilities=["F", "M"], tau=0.9)


def from_arrays(scores):
    groups = np.resize(["a", "b"], len(scores))
    return (
        fairviz.FairAdjuster()
        .fit(scores, sensitive_features=groups)
        .evaluate(scores, sensitive_features=groups)
    )


RESULTS = {
    "pay": pay,
    "within segments, capped": lambda: pay(within="job", direction="up", max_change=20_000, tau=0.8),
    "in percent, weighted": lambda: pay(link="log", weight="w", segment="job"),
    "nothing moves": lambda: pay(tau=1.5),
    "in sample": lambda: fairviz.explore(payroll(0, 80), "pay", "sex"),
    "nine groups": nine_groups,
    "blind": blind,
    "models": lambda: fairviz.compare(payroll(0), ["pay", "paid"], "sex", segment="job"),
    "arrays": lambda: from_arrays(np.random.default_rng(0).normal(size=30)),
    "constant": lambda: from_arrays(np.ones(100)),
}


def deck_of(result, **more):
    return Presentation(io.BytesIO(report_bytes(result, "pptx", **more)))


def shapes(deck, kind):
    return [shape for slide in deck.slides for shape in slide.shapes if getattr(shape, f"has_{kind}", False)]


@pytest.mark.parametrize("name", RESULTS)
def test_every_result_gives_slides_and_a_report(name):
    result = RESULTS[name]()
    deck, page = deck_of(result), report_bytes(result, "html").decode()
    assert 5 <= len(deck.slides) <= 8 and deck.slide_width / deck.slide_height == pytest.approx(
        16 / 9, abs=0.001
    )
    assert len(shapes(deck, "chart")) >= 4
    titles = [slide.shapes.title.text for slide in deck.slides]
    assert len(set(titles)) == len(titles) and not re.search(r"\b(nan|None|inf)\b", " ".join(titles))
    for shape in (shape for slide in deck.slides for shape in slide.shapes):
        assert shape.left + shape.width <= deck.slide_width and shape.top + shape.height <= deck.slide_height
    assert 'class="summary"' in page and NAMES[1] not in page


def test_the_slides_state_the_numbers_of_the_rows_and_name_the_rule(tmp_path):
    table, result = payroll(0), pay(direction="up", tau=0.2)
    after = result.adjuster.transform(table.pay, sensitive_features=table.sex)
    means, deck = table.groupby("sex").pay.mean(), deck_of(result)
    titles = " | ".join(slide.shapes.title.text for slide in deck.slides)
    assert f"{100 * means['F'] / means['M']:.1f}¢ on the dollar" in titles
    assert f"to ${result.gap:,.0f}, and adds ${(after - table.pay).sum() / 1e6:.1f}M" in titles
    assert "nobody is worse off" in titles
    result.adjuster.save(tmp_path / "rule.json")
    digest = rule_digest(fairviz.load(tmp_path / "rule.json").rule_)
    assert any(digest[:12] in shape.text for shape in shapes(deck, "text_frame"))
    page = report_bytes(result, "html").decode()
    assert digest in page and deck.slides[1].shapes.title.text in page.partition("</section>")[0]


def test_pins_become_the_options():
    result = pay()
    options = {"Gentle": result.at(0.8), "Other data": nine_groups()}
    table = shapes(deck_of(result, options=options), "table")[0].table
    cells = [[cell.text for cell in row.cells] for row in table.rows]
    assert cells[0] == ["", "Today", "Gentle", "Other data"]
    assert f"${result.at(0.8).gap:,.0f}" in [row[2] for row in cells]


def test_names_stay_text_in_the_charts_sheets():
    found = []
    for shape in shapes(deck_of(nine_groups()), "chart"):
        sheet = openpyxl.load_workbook(io.BytesIO(shape.chart.part.chart_workbook.xlsx_part.blob)).active
        found += [cell for row in sheet.iter_rows() for cell in row]
    assert any("=1+1" in str(cell.value) for cell in found)
    assert not [cell for cell in found if cell.data_type == "f" or cell.hyperlink]


@pytest.mark.parametrize(("method", "name"), [("to_html", "deck.pptx"), ("to_pptx", "table.csv")])
def test_a_suffix_that_does_not_fit_is_refused(tmp_path, method, name):
    with pytest.raises(ValueError, match=name):
        getattr(pay(), method)(tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("raise_for_men", "verdict"), [(1.4, "Breached."), (0.9, "Within.")])
def test_a_check_as_a_page(raise_for_men, verdict):
    batch = payroll(9)
    batch["pay"] *= np.where(batch.sex == "M", raise_for_men, 1)
    page = report_bytes(
        check(pay().rule, check_rows(batch.pay, batch.paid, batch.sex, None)), "html"
    ).decode()
    assert verdict in page
    drifts = re.findall(
        r"<td>(M|F)</td>\s*<td>[\d,]+</td>\s*<td>[^<]*</td>\s*<td>[^<]*</td>\s*<td>(Yes|Within noise)", page
    )
    assert dict(drifts) == {"M": "Yes", "F": "Within noise"}


def words_of(slide):
    return " ".join(shape.text_frame.text for shape in slide.shapes if shape.has_text_frame)


def test_a_blind_deck_shows_its_proxies():
    result = blind()
    words = " ".join(map(words_of, deck_of(result).slides))
    assert f"AUC {result.proxy_auc:.2f}" in words and "Pairs reordered" in words
    assert "equal scores equal" not in words


def test_a_blind_deck_prices_the_usual_rule_at_the_same_tolerance():
    result, usual = blind(), fairviz.explore(payroll(0), "pay", "sex", tau=0.2)
    words = words_of(deck_of(result, other=usual).slides[-1])
    assert f"at a gap of {gap_card(usual.at(epsilon=result.epsilon)).value}." in words


def test_the_options_include_the_tightest_and_what_ties_cost_there():
    table = payroll(0)
    deciles = (table.pay.rank(pct=True) * 10).round()
    slides = deck_of(fairviz.explore(table.assign(pay=deciles), "pay", "sex", tau=0.24)).slides
    (options,) = (slide for slide in slides if "That option squeezes" in words_of(slide))
    (grid,) = (shape.table for shape in options.shapes if shape.has_table)
    assert [cell.text.split()[0] for cell in grid.rows[0].cells if cell.text][1:] == [
        "Looser",
        "Chosen",
        "Tightest",
    ]


def test_a_title_gives_the_cost_in_log_loss_and_the_summary_answers_a_limit():
    result = nine_groups()
    first, *others = deck_of(result, focus=Focus(limit=0.9)).slides
    assert "Do we pass a limit of 90 points? Yes" in words_of(first)
    (chosen,) = (text for slide in others if (text := slide.shapes.title.text).startswith("The chosen"))
    assert (
        f"log loss rises by {result.metrics['log_loss'] / result.metrics_before['log_loss'] - 1:.1%}"
        in chosen
    )


def test_a_deck_shows_what_happens_to_outcome_over_prediction():
    result = pay()
    grids = [shape.table for slide in deck_of(result).slides for shape in slide.shapes if shape.has_table]
    ratios = result.by_group.iloc[0][["outcome_ratio_before", "outcome_ratio_after"]]
    assert "{:.2f} → {:.2f}".format(*ratios) in [cell.text for cell in grids[-1].rows[1].cells]


@pytest.mark.parametrize("form", ["report", "notebook"])
def test_with_no_python_behind_it_the_slider_shows_the_cost_of_the_rows(form):
    table, result = payroll(0), pay(within="job", link="log", direction="up")
    page = report_bytes(result, "html").decode() if form == "report" else html.unescape(result._repr_html_())
    costs = json.loads(re.search(r'"cards\.2":(\[.*?\])', page.replace('\\"', '"'))[1])
    for step in range(3, 100, 8):
        after = result.at(step / 100).adjuster.transform(
            table.pay, sensitive_features=table.sex, control_features=table.job
        )
        assert costs[step] == units_of(result).total((after - table.pay).sum(), signed=True)
    assert "are estimates" not in page


def test_a_report_that_blends_says_so():
    assert "numbers are estimates" in report_bytes(blind(), "html").decode()


def hopeless_segment():
    """In one small job, no raise within the cap comes near closing the gap."""
    table = payroll(0)
    table.loc[:199, "job"] = "board"
    table.loc[(table.job == "board") & (table.sex == "M"), "pay"] *= 3
    return table, {"within": "job", "unit": "$", "direction": "up", "max_change": 500}


def test_the_segment_that_puts_a_tolerance_out_of_reach_is_named():
    table, options = hopeless_segment()
    words = " ".join(map(words_of, deck_of(fairviz.explore(table, "pay", "sex", **options)).slides))
    assert "is out of reach in “board”" in words and re.search(r"groups reaches \$[\d,]+, in “board”", words)
    with pytest.raises(ValueError, match="in the segment 'board'"):
        fairviz.explore(table, "pay", "sex", tau=0.1, **options)


def test_among_options_of_about_one_gap_the_title_speaks_of_the_tightest():
    result = pay()
    options = {"Loose": result.at(0.5), "Tight": result.at(0.495), "None": result.at(1)}
    assert Story(result, None, options, None, Focus()).tightest[0] == "Tight"
    untouched = {"Loose": result.at(2), "Tight": result.at(1)}
    assert Story(result, None, untouched, None, Focus()).tightest[0] == "Tight"


def test_the_axes_show_the_gap_in_skewed_money_and_the_line_of_parity():
    groups = np.repeat(["a", "b"], 4_000)
    scores = np.random.default_rng(0).lognormal(10 + 0.8 * (groups == "b"), 1)
    result = fairviz.explore({"pay": scores, "g": groups}, "pay", "g", kind="money", link="log", tau=0.9)
    curves, _, difference, *_ = (shape.chart.value_axis for shape in shapes(deck_of(result), "chart"))
    assert np.percentile(scores, 90) < curves.maximum_scale < np.percentile(scores, 99)
    assert difference.minimum_scale <= 0


def test_a_pin_in_other_units_gets_a_row_of_its_own():
    result, percent = pay(), pay(link="log")
    grid = shapes(deck_of(result, options={"Dollars": result, "Percent": percent}), "table")[0].table
    rows = {name: cells for name, *cells in ([cell.text for cell in row.cells] for row in grid.rows)}
    assert rows["Held-out gap"] == [gap_card(result).before, gap_card(result).value, ""]
    assert rows["Held-out gap (W2, %)"] == ["", "", gap_card(percent).value]


@pytest.mark.parametrize("divisor", [1, 150_000, 300_000])
def test_an_axis_has_the_digits_that_tell_its_marks_apart(divisor):
    amounts, groups = incomes(0, (900, 1_100))
    for shape in shapes(deck_of(fairviz.explore({"x": amounts / divisor, "g": groups}, "x", "g")), "chart"):
        axis = shape.chart.value_axis
        places = len(re.search(r"#,##0\.?(0*)", axis.tick_labels.number_format)[1])
        assert round(axis.major_unit, places) == pytest.approx(axis.major_unit)
