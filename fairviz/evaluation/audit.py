"""What a rule does to each group's amounts: means, totals, and who is raised or lowered."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairviz.evaluation.cell import Rules
from fairviz.evaluation.cell_rows import together
from fairviz.evaluation.changes import beyond, changes_of, median_change, noise_in, real_moves
from fairviz.evaluation.group_figures import Columns, GroupAuditor, by_rule, ratio
from fairviz.numerics.curves import Floats
from fairviz.numerics.knot_runs import KnotRuns
from fairviz.rules.base import Rule


@dataclass(frozen=True)
class Audit:
    """Amounts are on the outcome's scale: money and not its log, probabilities and not logits."""

    columns: Columns  # those of ``Evaluation.by_group`` that need no outcomes
    total_before: float
    total_after: float
    total_raised: float  # the sum of the raises
    total_lowered: float  # and of the cuts, as a positive amount
    raised: float  # the share of people
    lowered: float
    largest_raise: float
    largest_cut: float  # as a positive amount

    @property
    def total_change(self) -> float:
        return self.total_after - self.total_before

    @property
    def relative_total_change(self) -> float:
        """0.02 for 2%. NaN if the total was zero."""
        return self.total_change / abs(self.total_before) if self.total_before else np.nan

    @property
    def largest_change(self) -> float:
        return max(self.largest_raise, self.largest_cut)


class Auditor(GroupAuditor):
    def __call__(self, rules: Sequence[Rule], rough: bool) -> list[Audit]:
        sample, people, stack = self.sample, self.sample.group_totals, together(rules)
        sums, extremes = self._from_runs(stack) if self._skips_rows else self._from_rows(stack, rough)
        columns = {"rows": np.array(sample.sizes, float)}
        if sample.rows.weights is not None:
            columns["weight"] = people
        columns |= self._before_and_after(sums)
        columns |= {name: np.minimum(sums[name] / people, 1) for name in ("raised", "lowered")}
        total_before, net, gross = float(columns["total_before"].sum()), sums["net"], sums["gross"]
        overall = [
            columns["total_after"].sum(axis=1),
            (gross + net).sum(axis=1) / 2,
            (gross - net).sum(axis=1) / 2,
            columns["raised"] @ sample.shares,
            columns["lowered"] @ sample.shares,
            np.abs(np.max(extremes, axis=0, initial=0)),
            np.abs(np.min(extremes, axis=0, initial=0)),
        ]
        each = zip(by_rule(columns, len(rules)), np.transpose(overall).tolist(), strict=True)
        return [Audit(own, total_before, *figures) for own, figures in each]

    def median_changes(self, rules: Sequence[Rule], rough: bool) -> list[float]:
        cells = self.sample.thinned if rough else self.sample.unmerged
        return [median_change(cells, rule) for rule in rules]

    def _from_rows(self, rules: Rules, rough: bool) -> tuple[Columns, list[Floats]]:
        """Each group's sums under each rule, and changes that include each rule's most extreme."""
        cells, extremes = self._cells(rough), []
        adjusted = np.atleast_2d(cells.results(rules))
        moves = real_moves(cells, adjusted)

        def figures(rows: slice) -> dict[str, np.ndarray]:
            scores, moved, after = cells.scores[rows], moves(rows), cells.amounts(adjusted[:, rows])
            changes = changes_of(moved, scores, cells.amounts(scores), after)
            extremes.extend([changes.min(axis=1), changes.max(axis=1)])
            return _tallies(moved, changes) | self._row_figures(cells, rows, adjusted[:, rows], after)

        return self._unthinned(cells.group_sums(figures), cells), extremes

    def _from_runs(self, rules: Rules) -> tuple[Columns, list[Floats]]:
        """The same. Only a run in which the moves cross into the noise is read row by row."""
        sample, all_runs = self.sample, self.sample.runs or []
        adjusted = map(np.atleast_2d, sample.at_ends(rules))
        moves = [own - runs.ends for runs, own in zip(all_runs, adjusted, strict=True)]
        lows, highs = (
            np.transpose([end(own, axis=1) for own in moves]) for end in (np.ndarray.min, np.ndarray.max)
        )
        noise = noise_in([lows, highs], sample.calibration)
        totals = np.transpose(list(map(KnotRuns.total, all_runs, moves)))
        # A cell that moves all one way counts as a single run.
        sides = _sides(lows, noise)
        people = np.array([runs.weight for runs in all_runs])
        sums = {name: own * people for name, own in _tallies(sides, totals / people * (sides != 0)).items()}
        for cell in (sides != _sides(highs, noise)).any(axis=0).nonzero()[0].tolist():
            changes, weights = all_runs[cell].split(moves[cell], _sides(moves[cell], noise))
            for name, values in _tallies(beyond(noise, changes), changes).items():
                sums[name][:, cell] = values @ weights
        sums = {name: sample.by_group(own) for name, own in (sums | {"total": totals}).items()}
        sums["total"] += self._score_totals
        return sums, list(beyond(noise, np.hstack([lows, highs])).T)

    @property
    def _skips_rows(self) -> bool:
        return bool(self.sample.runs)

    def _figures(self, sums: Columns) -> Columns:
        people, totals = self.sample.group_totals, sums["total"]
        found = {"mean": totals / people, "mean_ratio": _over_highest(totals / people), "total": totals}
        if "chosen" in sums:
            rates = (sums["chosen"] / people).clip(0, 1)
            found |= {"selection_rate": rates, "selection_ratio": _over_highest(rates)}
        return found


def _sides(moves: Floats, noise: Floats) -> np.ndarray:
    """1 for a raise, -1 for a cut and 0 for neither."""
    return np.subtract(moves > noise, moves < -noise, dtype=np.int8)


def _tallies(moves: Floats, changes: Floats) -> dict[str, np.ndarray]:
    return {"raised": moves > 0, "lowered": moves < 0, "net": changes, "gross": np.abs(changes)}


def _over_highest(values: Floats) -> Floats:
    """A ratio means nothing among values of both signs."""
    return ratio(values, values.max(axis=-1, keepdims=True) * (values.min(axis=-1, keepdims=True) >= 0))
