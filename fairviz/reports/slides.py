"""The deck: seven or eight slides, each titled with its finding."""

from dataclasses import replace
from datetime import date

import numpy as np

from fairviz.evaluation.result import Evaluation
from fairviz.inputs.groups import abridged, shortened
from fairviz.plotting.audit_table import audit_table, audited_groups
from fairviz.plotting.cards import blindness_cards, headline, three_gaps
from fairviz.plotting.chart import ACCENT, NEUTRAL, Chart, is_data
from fairviz.plotting.comparison_scene import comparison_chart, comparison_table
from fairviz.plotting.curve_charts import curve_charts
from fairviz.plotting.evidence_scene import EvidenceCharts, interval_cards
from fairviz.plotting.explore_scene import ExploreCharts, shown_groups
from fairviz.plotting.figures import chart_of
from fairviz.plotting.glossary import NORM_MEANINGS
from fairviz.plotting.live.scene import Position
from fairviz.plotting.sentences import (
    cost_sentence,
    reach_sentence,
    rows_sentence,
    squeeze_sentence,
    verdict_sentence,
)
from fairviz.plotting.units import units_of
from fairviz.plotting.wording import all_rows, is_blind, is_within_segments, subject_of
from fairviz.reports.native_charts import Bars
from fairviz.reports.slide_layout import Slide, deck_bytes
from fairviz.reports.story import DIGEST_LENGTH, Story

MOST_SLIDES = 8
MOST_BARS = 15
_WORSE = "#d55e00"


def slides_pptx(story: Story) -> bytes:
    evaluation = story.evaluation
    usual = story.usual and Position(evaluation.tau).same_tolerance(evaluation, story.usual)
    slides = [
        _today(story),
        *([_models(story)] if story.comparison else []),
        _options(story),
        _chosen(story),
        _who(story),
        *([_segments(story)] if story.has_segments else []),
        _sureness(story),
        Slide(
            "The rule evens out results. It does not explain the gap, or show that using it is lawful",
            blindness_cards(evaluation, usual) if is_blind(evaluation) else [],
            points=[*story.limits, _source(evaluation)],
        ),
    ]
    if len(slides) < MOST_SLIDES:
        slides.insert(0, _summary(story))
    footer = f"{subject_of(evaluation)} · rule {story.digest[:DIGEST_LENGTH]} · fairviz, {date.today()}"
    return deck_bytes(slides, evaluation.about.title, footer)


def _summary(story: Story) -> Slide:
    evaluation, limit = story.evaluation, story.focus.limit
    verdict = [] if limit is None else [verdict_sentence(evaluation, limit)]
    title = f"{evaluation.about.title}: in short"
    return Slide(title, headline(evaluation), points=[*story.findings, *verdict])


def _today(story: Story) -> Slide:
    evaluation, units = story.evaluation, units_of(story.evaluation)
    shown = shown_groups(evaluation, story.focus.highlighted or story.furthest_apart)
    n_groups = len(evaluation.names)
    chart = curve_charts(evaluation, shown).quantiles(evaluation.curves_before)
    traces = [trace for trace in chart.traces if trace.get("line", {}).get("dash") != "dash"]
    chart, is_skewed = replace(chart, traces=traces), chart.y_axis.get("type") == "log"
    where = ""
    if evaluation.sample.by_segment:
        auditor = evaluation.sweep.segment_auditor
        where = f", in “{abridged(auditor.segments.names)[np.nanargmax(auditor.before.gaps)]}”"
    points = [
        "Each line runs from a group's lowest result to its highest"
        f"{', and the very highest run off the chart' * is_skewed}. "
        "Where lines part, people of equal rank get different results.",
        f"Over the ranks, the {NORM_MEANINGS[evaluation.options.norm]} between two groups reaches "
        f"{units.gap(evaluation.gap_before)}{where}.",
        *[f"The chart names {len(shown)} of {n_groups} groups."] * (len(shown) < n_groups),
        rows_sentence(evaluation),
    ]
    return Slide(story.today, chart=_without_the_top(chart) if is_skewed else chart, points=points)


def _without_the_top(chart: Chart) -> Chart:
    """PowerPoint marks a log axis only at powers of ten, and on a plain one the top would hide the gap."""
    top = max(np.percentile(trace["y"], 90) for trace in chart.traces if is_data(trace))
    marks = {name: chart.y_axis[name] for name in ("tickprefix", "ticksuffix")}
    return replace(chart, y_axis=marks | {"range": [0, top]})


def _models(story: Story) -> Slide:
    assert story.comparison is not None
    table = comparison_table(story.comparison)
    points = [
        story.common_gap,
        f"{table.caption} The other slides describe {shortened((story.comparison.leader,))[0]}.",
    ]
    return Slide(
        story.comparison.sentence.removesuffix("."),
        chart=comparison_chart(story.comparison),
        table=table.frame(),
        points=points,
    )


def _options(story: Story) -> Slide:
    evaluation = story.evaluation
    charts = ExploreCharts(evaluation, story.usual, replace(story.focus, charts=("Frontier",)))
    (frontier,) = charts.at(Position(evaluation.tau))
    points = list(
        filter(None, [reach_sentence(evaluation), squeeze_sentence(story.tightest[1], "That option")])
    )
    return Slide(story.choice, chart=frontier, table=story.option_table, points=points)


def _chosen(story: Story) -> Slide:
    evaluation = story.evaluation
    chart = chart_of(evaluation, "difference", story.focus.highlighted)
    summary = chart.summary + " The chart takes all segments together." * is_within_segments(evaluation)
    return Slide(story.chosen, headline(evaluation), chart, points=[summary, story.setting])


def _who(story: Story) -> Slide:
    evaluation, units = story.evaluation, units_of(story.evaluation)
    groups = audited_groups(evaluation, shown_groups(evaluation, story.focus.highlighted))
    shares = evaluation.everyone.audit.columns
    series = {
        f"{side.capitalize()} ({units.effect(rises)})": (
            100 * shares[side][groups],
            ACCENT if rises == units.higher_is_better else _WORSE,
        )
        for side, rises in (("raised", True), ("lowered", False))
    }
    bars = Bars(
        [evaluation.short_names[k] for k in groups],
        series,
        f"Share of the group, on {all_rows(evaluation)}",
        suffix="%",
    )
    audit = audit_table(evaluation)
    table = audit.frame().iloc[groups]
    wanted = [
        name
        for name in ("Group", "Average", "Selected", "Flagged", "Change in total", "Outcome ÷ prediction")
        if name in table
    ]
    some = f" These are {len(groups)} of {len(evaluation.names)} groups." * (
        len(groups) < len(evaluation.names)
    )
    points = [cost_sentence(evaluation) + some, *[audit.caption] * ("Outcome ÷ prediction" in wanted)]
    return Slide(story.who, chart=bars, table=table[wanted], points=points)


def _segments(story: Story) -> Slide:
    (finding, context), chart = story.segments, chart_of(story.evaluation, "segments")
    before, after = (next(t["x"] for t in chart.traces if t["name"] == name) for name in ("Before", "After"))
    if not len(before):
        return Slide(finding, points=[rows_sentence(story.evaluation)])
    drawn = np.argsort(-np.maximum(np.abs(before), np.abs(after)), kind="stable")[:MOST_BARS]
    bars = Bars(
        [chart.y_labels[place] for place in drawn],
        {"Before": (before[drawn], NEUTRAL), "After": (after[drawn], ACCENT)},
        chart.x_title,
        chart.x_axis.get("tickprefix", ""),
        chart.x_axis.get("ticksuffix", ""),
    )
    points = [
        "A bar that grows is a wider difference. One that changes sides is reversed.",
        context,
        f"The chart shows the {len(drawn)} largest differences." * (len(drawn) < len(before)),
    ]
    return Slide(finding, chart=bars, points=list(filter(None, points)))


def _sureness(story: Story) -> Slide:
    evaluation = story.evaluation
    verdict = verdict_sentence(evaluation, story.focus.limit)
    if evaluation.estimate is None:
        return Slide(story.sureness, three_gaps(evaluation), points=[verdict, rows_sentence(evaluation)])
    chart = _gap_interval_chart(evaluation)
    return Slide(
        story.sureness, interval_cards(evaluation), chart, points=[verdict, rows_sentence(evaluation)]
    )


def _gap_interval_chart(evaluation: Evaluation) -> Chart:
    return EvidenceCharts(evaluation).at(Position(min(evaluation.tau, 1.0)))[0]


def _source(evaluation: Evaluation) -> str:
    about = evaluation.about
    return f"The data: {about.provenance} {about.account.sentence if about.account else ''}"
