"""The three norms side by side."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from fairviz.evaluation.result import Evaluation
from fairviz.plotting.accuracy import accuracy_of
from fairviz.plotting.cards import Card, metric_card
from fairviz.plotting.chart import Chart
from fairviz.plotting.curve_charts import curve_charts
from fairviz.plotting.glossary import NORM_MEANINGS, NORM_RULES
from fairviz.plotting.live.scene import Look, Position, Scene, Words
from fairviz.plotting.live.track import Track
from fairviz.plotting.units import units_of
from fairviz.plotting.wording import norm_name, on_rows


def norms_scene(evaluations: Sequence[Evaluation], shown: tuple[int, ...]) -> Scene:
    first = evaluations[0]
    curves, cards = curve_charts(first, shown), list(map(_live_card, evaluations))

    def charts(position: Position) -> list[Chart]:
        differences, quantiles = [], []
        for now in map(position.of, evaluations):
            norm, name = now.options.norm, norm_name(now)
            title = f"{name}: {NORM_MEANINGS[norm].removesuffix(' gap')}"
            differences.append(
                curves.difference(now.curves, title, NORM_RULES[norm], f"difference-w{norm:g}")
            )
            drawn = curves.quantiles(now.curves, f"Curves under {name}", f"curves-w{norm:g}")
            baseline = curves.gap(now.calibration.baseline_gap)
            quantiles.append(replace(drawn, summary=f"Under {name}, ε is τ times {baseline}."))
        return differences + quantiles

    def words(position: Position) -> Words:
        return Words([card(position) for card in cards])

    nearest = min(map(Track.of, evaluations), key=lambda track: track.least_tau)
    track = replace(nearest, baseline=None, subject=first.about.title)  # each chart's title names its norm
    return Scene(charts, words, track, Look(same_heights=True))


def _live_card(evaluation: Evaluation) -> Callable[[Position], Card]:
    """One norm's gap, and what it costs."""
    gap, raw, metric = units_of(evaluation).gap, evaluation.gap_before, accuracy_of(evaluation.sample).metric
    label, before = on_rows(evaluation, f"{norm_name(evaluation)} gap"), gap(raw)
    least = evaluation.calibration.least_tau
    reach = f" τ under {least:.2f} is out of reach." if least else ""

    def card(position: Position) -> Card:
        now = position.of(evaluation)
        cost = metric_card(now, metric)
        return Card(label, gap(now.gap, raw), f"{cost.label}: {cost.change}.{reach}", before)

    return card
