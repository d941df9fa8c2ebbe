"""One person's prediction, beside those of the same rank in the other groups."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairviz.evaluation.result import Evaluation
from fairviz.numerics.curves import ranks
from fairviz.plotting.chart import NEUTRAL, Trace, colours, line, points, symbol
from fairviz.plotting.formats import dollars, number
from fairviz.plotting.words import Card


@dataclass(frozen=True)
class Person:
    group: int
    percentile: float = 50
    score: float | None = None  # overrides the percentile


class Follower:
    def __init__(self, evaluation: Evaluation, person: Person, shown: Sequence[int]) -> None:
        self.evaluation, self.person = evaluation, person
        self.groups = [person.group, *(k for k in shown if k != person.group)]
        curves = evaluation.curves_before
        own, at = curves[person.group], 100 * ranks(curves.shape[1])
        if person.score is None:
            self.percentile = person.percentile
        else:
            self.percentile = 50 * float((own < person.score).mean() + (own <= person.score).mean())
        column = np.abs(at - self.percentile).argmin()
        self.before = curves[self.groups, column]
        if person.score is not None:
            self.before[0] = person.score

    def marks(self, now: Evaluation) -> list[Trace]:
        traces, x, hues = [], [self.percentile], colours(self.groups)
        for k, before, after in zip(self.groups, self.before, self._after(now), strict=True):
            name, own = self._name(k), k == self.person.group
            ringed = points(f"{name}, after", x, [after], hues[k], symbol(k), 19 if own else 13)
            ringed["marker"]["line"] = {"color": NEUTRAL, "width": 2}
            hollow = points(f"{name}, before", x, [before], hues[k], f"{symbol(k)}-open", 13)
            traces += [line(name, x * 2, [before, after], hues[k], "dot", 2), hollow, ringed]
        return traces

    def cards(self, now: Evaluation) -> list[Card]:
        like = max(np.abs(self.before).max(), self.evaluation.calibration.baseline_gap)
        money = self.evaluation.about.log_money

        def spell(value: float) -> str:
            return dollars(np.exp(min(value, 30))) if money else number(value, like)

        lottery = ", if they win the lottery among ties" if self.evaluation.options.ties == "split" else ""
        meaning = f"Prediction at percentile {self.percentile:.0f} of the group{lottery}."
        return [
            Card(self._name(k), spell(after), meaning, spell(before))
            for k, before, after in zip(self.groups, self.before, self._after(now), strict=True)
        ]

    def _after(self, now: Evaluation) -> list[float]:
        curves = zip(
            self.before, self.evaluation.curves_before[self.groups], now.curves[self.groups], strict=True
        )
        return [score + float(np.interp(score, before, after - before)) for score, before, after in curves]

    def _name(self, group: int) -> str:
        who = "This person" if group == self.person.group else "Same rank"
        return f"{who}: {self.evaluation.short_names[group]}"
