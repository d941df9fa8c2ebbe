"""The three norms side by side."""

from collections.abc import Sequence
from dataclasses import replace

from fairviz.evaluation.result import Evaluation
from fairviz.plotting.accuracy import accuracy_of
from fairviz.plotting.cards import Card, gap_card, metric_card
from fairviz.plotting.chart import Chart
from fairviz.plotting.curve_charts import curve_charts
from fairviz.plotting.glossary import NORM_MEANINGS, NORM_RULES
from fairviz.plotting.live.scene import Look, Position, Scene, Words
from fairviz.plotting.live.track import Track
from fairviz.plotting.wording import norm_name, on_rows


def norms_scene(evaluations: Sequence[Evaluation], shown: tuple[int, ...]) -> Scene:
    first = evaluations[0]
    curves = curve_charts(first, shown)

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

    def card(now: Evaluation) -> Card:
        cost = metric_card(now, accuracy_of(now.sample).metric)
        meaning = f"{cost.label}: {f'{cost.before} → ' if cost.before else ''}{cost.value}."
        if now.calibration.least_tau:
            meaning += f" τ under {now.calibration.least_tau:.2f} is out of reach."
        return replace(gap_card(now), label=on_rows(now, f"{norm_name(now)} gap"), meaning=meaning)

    def words(position: Position) -> Words:
        return Words([card(position.of(evaluation)) for evaluation in evaluations])

    nearest = min(map(Track.of, evaluations), key=lambda track: track.least_tau)
    track = replace(nearest, baseline=None, subject=first.about.title)  # each chart's title names its norm
    return Scene(charts, words, track, Look(same_heights=True))
