"""One person's prediction, beside those of the same rank in the other groups."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairviz.evaluation.result import Evaluation
from fairviz.evaluation.sample import OVERALL
from fairviz.numerics.curves import Floats, ranks
from fairviz.plotting.cards import Card
from fairviz.plotting.chart import NEUTRAL, Trace, colours, decoration, line, points, symbol
from fairviz.plotting.units import units_of
from fairviz.rules.quantile_rule import QuantileCalibration


@dataclass(frozen=True)
class Person:
    group: int
    percentile: float = 50
    score: float | None = None  # on the measured scale; overrides the percentile


class Follower:
    """It reads the rule's own maps, so the result must depend on the group and the score alone."""

    def __init__(self, evaluation: Evaluation, person: Person, shown: Sequence[int]) -> None:
        self.evaluation, self.person, self.score = evaluation, person, units_of(evaluation).score
        self.groups = [person.group, *(k for k in shown if k != person.group)]
        source = evaluation.calibration
        assert isinstance(source, QuantileCalibration)
        self._codes = [evaluation.sample.present[k] for k in self.groups]
        curves = source.even_curves[self._codes]
        if person.score is None:
            self.percentile = person.percentile
        else:
            self.percentile = 50 * float(
                (curves[0] < person.score).mean() + (curves[0] <= person.score).mean()
            )
        self.before = curves[:, np.abs(100 * ranks(curves.shape[1]) - self.percentile).argmin()].copy()
        if person.score is not None:
            self.before[0] = person.score

    def marks(self, now: Evaluation) -> list[Trace]:
        traces, x, hues = [], [self.percentile], colours(self.groups)
        heights = self.score.shown(np.array([self.before, self._after(now)]))
        for k, before, after in zip(self.groups, *heights, strict=True):
            name, own = self._name(k), k == self.person.group
            ringed = points(f"{name}, after", x, [after], hues[k], symbol(k), 19 if own else 13)
            ringed["marker"]["line"] = {"color": NEUTRAL, "width": 2}
            hollow = points(f"{name}, before", x, [before], hues[k], f"{symbol(k)}-open", 13)
            stem = decoration(line(name, x * 2, [before, after], hues[k], "dot", 2))
            traces += [stem, hollow | {"cliponaxis": True}, ringed | {"cliponaxis": True}]
        return traces

    def cards(self, now: Evaluation) -> list[Card]:
        like = max(self.before, key=lambda score: abs(self.score.shown(score)))
        meaning = f"At percentile {self.percentile:.0f} of the group"
        if self.evaluation.options.ties == "split":
            meaning += ", if they win the lottery among ties"
        return [
            Card(self._name(k), self.score(after, like), f"{meaning}.", self.score(before, like))
            for k, before, after in zip(self.groups, self.before, self._after(now), strict=True)
        ]

    def _after(self, now: Evaluation) -> Floats:
        rule, people = now.rule, zip(self._codes, self.before[:, None], strict=True)
        return np.concatenate([rule.map_for(OVERALL, code)(score) for code, score in people])

    def _name(self, group: int) -> str:
        who = "This person" if group == self.person.group else "Same rank"
        return f"{who}: {self.evaluation.short_names[group]}"
