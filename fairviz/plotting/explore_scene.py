"""The main view: curves, densities and frontier under one slider."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf

from fairviz.evaluation.result import Analysis, Position
from fairviz.plotting.chart import Chart
from fairviz.plotting.curve_charts import CurveCharts
from fairviz.plotting.frontier_chart import FrontierChart
from fairviz.plotting.live.scene import Look, Scene
from fairviz.plotting.person import Follower, Person
from fairviz.plotting.words import Words, headline, selection_cards, three_gaps, trade_sentence
from fairviz.rules.calibration import Rule

MOST_SHOWN = 6
CHARTS = ("Quantile curves", "Densities", "Frontier")
_DOMAINS = {"probability": (0.0, 1.0), "mean": (0.0, inf)}
TIES_ADVICE = (
    "Many people here share a score. Keeping ties gives them the same result, which makes a small gap "
    "costly; a lottery is cheaper, but gives equal people unequal results. The frontier shows both."
)


@dataclass(frozen=True)
class Focus:
    """What to draw, as opposed to what to compute."""

    highlighted: tuple[int, ...] = ()
    person: Person | None = None
    chosen: bool = False  # the held-out rows picked the tolerance
    charts: tuple[str, ...] = CHARTS
    look: Look = Look("hero")  # noqa: RUF009


def shown_groups(analysis: Analysis, highlighted: Sequence[int] = ()) -> tuple[int, ...]:
    n_groups = len(analysis.names)
    return (
        tuple(range(n_groups))
        if n_groups <= MOST_SHOWN
        else tuple(sorted(highlighted or analysis.widest_pair))
    )


def curve_charts(analysis: Analysis, shown: Sequence[int]) -> CurveCharts:
    domain = _DOMAINS.get(analysis.held_out.scale, (-inf, inf))
    return CurveCharts(analysis.calibration.curves, analysis.short_names, analysis.unit, shown, domain)


def explore_scene(analysis: Analysis, other_ties: Analysis | None, focus: Focus) -> Scene:
    shown = shown_groups(analysis, focus.highlighted)
    if focus.person:
        shown = tuple(sorted({*shown, focus.person.group}))
    curves, frontier = curve_charts(analysis, shown), FrontierChart(analysis, other_ties)
    follower = focus.person and Follower(analysis, focus.person, shown)

    def quantiles(rule: Rule) -> Chart:
        chart = curves.quantiles(rule.curves)
        return replace(chart, traces=[*chart.traces, *follower.marks(rule)]) if follower else chart

    def charts(position: Position) -> list[Chart]:
        rule = analysis.rule(position)
        builders = (
            lambda: quantiles(rule),
            lambda: curves.densities(rule.curves),
            lambda: frontier.at(analysis.measurement(position), focus.chosen),
        )
        return [build() for title, build in zip(CHARTS, builders, strict=True) if title in focus.charts]

    def words(position: Position) -> Words:
        measurement = analysis.measurement(position)
        cards, sentence = (
            headline(analysis, measurement, focus.chosen),
            trade_sentence(analysis, measurement, focus.chosen),
        )
        people = follower.cards(analysis.rule(position)) if follower else []
        if focus.look.slide:
            return Words([*cards[: 2 if len(cards) < 4 else 3], *people[:1]], sentence)
        gaps = three_gaps(analysis, measurement, focus.chosen)
        return Words(cards, sentence, [gaps, selection_cards(analysis, measurement, shown)], people)

    return Scene(charts, words, analysis, focus.look)
