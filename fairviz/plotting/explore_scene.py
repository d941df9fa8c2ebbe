"""The main view: curves, densities and frontier under one slider."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf

from fairviz.evaluation.result import Evaluation
from fairviz.plotting.chart import Chart
from fairviz.plotting.curve_charts import CurveCharts
from fairviz.plotting.frontier_chart import FrontierChart
from fairviz.plotting.live.scene import Look, Position, Scene
from fairviz.plotting.person import Follower, Person
from fairviz.plotting.units import score_unit
from fairviz.plotting.words import Words, headline, selection_cards, three_gaps, trade_sentence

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
    charts: tuple[str, ...] = CHARTS
    look: Look = Look("hero")  # noqa: RUF009


def shown_groups(evaluation: Evaluation, highlighted: Sequence[int] = ()) -> tuple[int, ...]:
    n_groups = len(evaluation.names)
    return (
        tuple(range(n_groups))
        if n_groups <= MOST_SHOWN
        else tuple(sorted(highlighted or evaluation.widest_pair))
    )


def curve_charts(evaluation: Evaluation, shown: Sequence[int]) -> CurveCharts:
    domain = _DOMAINS.get(evaluation.sample.scale, (-inf, inf))
    return CurveCharts(
        evaluation.curves_before, evaluation.short_names, score_unit(evaluation), shown, domain
    )


def explore_scene(evaluation: Evaluation, other_ties: Evaluation | None, focus: Focus) -> Scene:
    shown = shown_groups(evaluation, focus.highlighted)
    if focus.person:
        shown = tuple(sorted({*shown, focus.person.group}))
    curves, frontier = curve_charts(evaluation, shown), FrontierChart(evaluation, other_ties)
    follower = focus.person and Follower(evaluation, focus.person, shown)

    def quantiles(now: Evaluation) -> Chart:
        chart = curves.quantiles(now.curves)
        return replace(chart, traces=[*chart.traces, *follower.marks(now)]) if follower else chart

    def charts(position: Position) -> list[Chart]:
        now = position.of(evaluation)
        builders = (
            lambda: quantiles(now),
            lambda: curves.densities(now.curves),
            lambda: frontier.at(now.after),
        )
        return [build() for title, build in zip(CHARTS, builders, strict=True) if title in focus.charts]

    def words(position: Position) -> Words:
        now = position.of(evaluation)
        cards, sentence = (
            headline(now),
            trade_sentence(now),
        )
        people = follower.cards(now) if follower else []
        if focus.look.slide:
            return Words([*cards[: 2 if len(cards) < 4 else 3], *people[:1]], sentence)
        gaps = three_gaps(now)
        return Words(cards, sentence, [gaps, selection_cards(now, shown)], people)

    return Scene(charts, words, evaluation, focus.look)
