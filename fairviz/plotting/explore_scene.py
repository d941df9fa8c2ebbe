"""The main view: the headline, the charts and the audit under one slider."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from propcache import cached_property

from fairviz.evaluation.result import Evaluation
from fairviz.plotting.audit_table import AuditTable, audited_groups
from fairviz.plotting.cards import blindness_cards, headline, three_gaps
from fairviz.plotting.chart import Chart
from fairviz.plotting.curve_charts import curve_charts
from fairviz.plotting.frontier_chart import FrontierChart
from fairviz.plotting.live.scene import Look, Position, Scene, Words
from fairviz.plotting.live.track import Track
from fairviz.plotting.person import Follower, Person
from fairviz.plotting.segment_chart import SegmentChart
from fairviz.plotting.sentences import rows_sentence, verdict_sentence
from fairviz.plotting.wording import is_blind

MOST_SHOWN = 6
CHARTS = ("Difference", "Quantile curves", "Frontier")
TIES_ADVICE = (
    "Many people here share a score. Keeping ties gives them the same result, which makes a small gap "
    "costly; a lottery is cheaper, but gives equal people unequal results. The frontier shows both."
)


@dataclass(frozen=True)
class Focus:
    """What to draw, as opposed to what to compute."""

    highlighted: tuple[int, ...] = ()
    person: Person | None = None
    charts: tuple[str, ...] = ()  # some of ``charts_for``; by default all
    look: Look = Look()  # noqa: RUF009
    limit: float | None = None  # the gap that must be passed, on the measured scale


def shown_groups(evaluation: Evaluation, highlighted: Sequence[int] = ()) -> tuple[int, ...]:
    n_groups = len(evaluation.names)
    if n_groups <= MOST_SHOWN:
        return tuple(range(n_groups))
    return tuple(sorted(highlighted or evaluation.widest_pair))


def charts_for(evaluation: Evaluation) -> tuple[str, ...]:
    """The charts on offer. Segments lead, or choosing them would change nothing on the first screen."""
    if evaluation.sweep.rows.segments is not None:
        return ("Segments", "Frontier", "Difference", "Quantile curves", "Densities")
    return (*CHARTS, "Densities")


class ExploreCharts:
    """``other`` is the other treatment of ties or, for a blind rule, the usual one."""

    def __init__(self, evaluation: Evaluation, other: Evaluation | None, focus: Focus) -> None:
        self.evaluation, self.other, self.focus = evaluation, other, focus
        self.titles = focus.charts or charts_for(evaluation)
        self.shown = shown_groups(evaluation, focus.highlighted)
        if focus.person:
            self.shown = tuple(sorted({*self.shown, focus.person.group}))
        self._curves, self._frontier = curve_charts(evaluation, self.shown), FrontierChart(evaluation, other)
        self._follower = focus.person and Follower(evaluation, focus.person, self.shown)

    def at(self, position: Position) -> list[Chart]:
        return self.of(position.of(self.evaluation), self._usual(position))

    def of(self, now: Evaluation, usual: Evaluation | None = None) -> list[Chart]:
        builders: dict[str, Callable[[], Chart]] = {
            "Difference": lambda: self._curves.difference(now.curves),
            "Quantile curves": lambda: self._quantiles(now),
            "Frontier": lambda: self._frontier.at(now.after, usual.after if usual else None),
            "Segments": lambda: self._segments.at(now),
            "Densities": lambda: self._curves.densities(now.curves),
        }
        return [builders[title]() for title in self.titles]

    def words(self, position: Position) -> Words:
        now = position.of(self.evaluation)
        cards, sentence = headline(now), verdict_sentence(now, self.focus.limit)
        people = self._follower.cards(now) if self._follower else []
        captions = {"segments": self._segments.sentence(now)} if "Segments" in self.titles else {}
        if self.focus.look.slide:
            return Words([*cards[: len(cards) - len(people[:1])], *people[:1]], sentence, captions=captions)
        if is_blind(now):
            people = [*blindness_cards(now, self._usual(position)), *people]
        return Words(cards, sentence, [three_gaps(now)], people, self._audit.at(now), captions, self._notes)

    def _usual(self, position: Position) -> Evaluation | None:
        if self.other and is_blind(self.evaluation):
            return position.same_tolerance(self.evaluation, self.other)
        return None

    def _quantiles(self, now: Evaluation) -> Chart:
        chart = self._curves.quantiles(now.curves)
        return replace(chart, traces=[*chart.traces, *self._follower.marks(now)]) if self._follower else chart

    @cached_property
    def _segments(self) -> SegmentChart:
        return SegmentChart(self.evaluation)

    @cached_property
    def _audit(self) -> AuditTable:
        return AuditTable(self.evaluation, audited_groups(self.evaluation, self.shown))

    @cached_property
    def _notes(self) -> Sequence[str]:
        return [rows_sentence(self.evaluation)]


def explore_scene(evaluation: Evaluation, other: Evaluation | None, focus: Focus) -> Scene:
    charts = ExploreCharts(evaluation, other, focus)
    return Scene(charts.at, charts.words, Track.of(evaluation), focus.look)
