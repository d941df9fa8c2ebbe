"""What a rule does to each group's amounts: means, totals, and who is raised or lowered."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fairviz.evaluation.cell_rows import CellRows, Rules, together
from fairviz.evaluation.sample import Sample
from fairviz.numerics.curves import Floats
from fairviz.numerics.metrics import CLASSIFYING, selected
from fairviz.numerics.run_sums import blocks
from fairviz.rules.base import FRAME_TAUS, Rule

# A move under this share of the gap, and of the largest move, is within the solvers' tolerance.
NEGLIGIBLE = 1e-4
MOST_STACKED = 100_000  # results, beyond which a stack of rules outgrows the processor's cache
# The order of ``Evaluation.by_group``, in which most have a column for before and one for after.
_ORDER = (
    *("rows", "weight", "mean", "mean_ratio", "total", "outcome_ratio", "rmse", "log_loss", "deviance"),
    *("selection_rate", "selection_ratio", "true_positive_rate", "false_positive_rate"),
    *("raised", "lowered", "mean_outcome"),
)

Columns = dict[str, Floats]  # each has a value per group, along its last axis
RowFigures = Callable[[CellRows, Floats, slice], dict[str, np.ndarray]]  # from some rows' results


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


def real_moves(cells: CellRows, adjusted: Floats) -> Callable[[slice], Floats]:
    """For any of the rows, their moves on the measured scale, with rounding and solver noise as zero."""
    scores = cells.scores
    noise = _noise(cells, (adjusted[..., rows] - scores[rows] for rows in blocks(len(cells))))
    return lambda rows: _beyond(noise, adjusted[..., rows] - scores[rows])


def changes_of(moves: Floats, scores: Floats, before: Floats, after: Floats) -> Floats:
    """Those moves as changes from ``before`` to ``after``, which may be on another scale than the scores."""
    return moves if before is scores else np.where(moves == 0, 0.0, after - before)


class Auditor:
    """Audits up to ``stack_size`` rules of one calibration in a step.

    A sample's runs give exact sums. Without them, ``rough`` reads a thinned sample, for a sketch.
    """

    def __init__(self, sample: Sample, threshold: float) -> None:
        self.sample, self.threshold = sample, threshold
        self._raw_sums: dict[tuple[str, CellRows], Columns] = {}

    @cached_property
    def stack_size(self) -> int:
        sample = self.sample
        if not sample.calibration.keeps_order:
            return 1
        return len(FRAME_TAUS) + 1 if sample.runs else max(MOST_STACKED // len(self._cells(True)), 1)

    def __call__(self, rules: Sequence[Rule], rough: bool) -> list[Audit]:
        sample, people, stack = self.sample, self.sample.group_totals, together(rules)
        sums, extremes = self._from_runs(stack) if sample.runs else self._from_rows(stack, rough)
        columns = {"rows": np.array(sample.sizes, float)}
        if sample.rows.weights is not None:
            columns["weight"] = people
        columns |= _side_by_side(self._before, self._figures(sums))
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
        by_rule = zip(_by_rule(columns, len(rules)), np.transpose(overall).tolist(), strict=True)
        return [Audit(own, total_before, *figures) for own, figures in by_rule]

    def against_outcomes(self, rules: Sequence[Rule], rough: bool) -> list[Columns]:
        """For each rule, the columns of ``Evaluation.by_group`` that need the outcomes."""
        sample, stack = self.sample, together(rules)
        if sample.runs:
            sums = self._judged_runs(stack)
        else:
            cells = self._cells(rough)
            sums = self._unthinned(_sums(self._judged, cells, cells.results(stack)), self._judged, cells)
        columns = _side_by_side(self._judged_before, self._judged_figures(sums))
        return _by_rule(columns | {"mean_outcome": self._outcome_totals / sample.group_totals}, len(rules))

    def median_changes(self, rules: Sequence[Rule], rough: bool) -> list[float]:
        """For each rule, the least size of change that half of the people do not exceed."""
        cells = self.sample.thinned if rough else self.sample.unmerged
        return [_median_change(cells, rule) for rule in rules]

    def _cells(self, rough: bool) -> CellRows:
        return self.sample.unmerged.thinned if rough else self.sample.unmerged

    def _from_rows(self, rules: Rules, rough: bool) -> tuple[Columns, list[Floats]]:
        """Each group's sums under each rule, and changes that include each rule's most extreme."""
        cells, extremes = self._cells(rough), []
        adjusted = np.atleast_2d(cells.results(rules))
        moves = real_moves(cells, adjusted)

        def figures(rows: slice) -> dict[str, np.ndarray]:
            scores, moved, after = cells.scores[rows], moves(rows), cells.amounts(adjusted[:, rows])
            changes = changes_of(moved, scores, cells.amounts(scores), after)
            extremes.extend([changes.min(axis=1), changes.max(axis=1)])
            return _tallies(moved, changes) | self._levels(after)

        return self._unthinned(cells.group_sums(figures), self._amounts, cells), extremes

    def _from_runs(self, rules: Rules) -> tuple[Columns, list[Floats]]:
        """The same. Only a run in which the moves cross into the noise is read row by row."""
        sample, all_runs = self.sample, self.sample.runs or []
        adjusted = [np.atleast_2d(own) for own in sample.at_ends(rules)]
        moves = [own - runs.ends.scores for runs, own in zip(all_runs, adjusted, strict=True)]
        extremes = np.transpose([end for own in moves for end in (own.min(axis=1), own.max(axis=1))])
        noise, by_cell = _noise(sample, [extremes]), []
        for runs, own, moved in zip(all_runs, adjusted, moves, strict=True):
            changes, weights = runs.split(moved, np.subtract(moved > noise, moved < -noise, dtype=np.int8))
            changes = _beyond(noise, changes)
            tallies = {name: values @ weights for name, values in _tallies(changes, changes).items()}
            by_cell.append(tallies | {"total": runs.total(own)})
        sums = {name: sample.by_group(np.transpose([one[name] for one in by_cell])) for name in by_cell[0]}
        return sums, list(_beyond(noise, extremes).T)

    def _judged_runs(self, rules: Rules) -> Columns:
        sample = self.sample
        return {"total": sample.by_group(sample.totals(rules)), "squares": sample.squares(rules)[1]}

    def _levels(self, amounts: Floats) -> dict[str, np.ndarray]:
        """What is summed for each group, before or after."""
        if self.sample.scale in CLASSIFYING:
            return {"total": amounts, "chosen": selected(amounts, self.threshold)}
        return {"total": amounts}

    def _amounts(self, cells: CellRows, scores: Floats, rows: slice) -> dict[str, np.ndarray]:
        return self._levels(cells.amounts(scores))

    def _judged(self, cells: CellRows, scores: Floats, rows: slice) -> dict[str, np.ndarray]:
        """The same with what the outcomes add."""
        assert cells.outcomes is not None
        found, outcomes = self._amounts(cells, scores, rows), self._as_amounts(cells.outcomes[rows])
        # Ranks or points are not on the outcome's scale, and a row's share of an AUC says nothing about it.
        if cells.scale != "ranking":
            found["squares"] = np.square(found["total"] - outcomes)
        if self.sample.error in ("log_loss", "deviance"):
            found["loss"] = cells.errors_of(scores, outcomes, None)
        if cells.scale in CLASSIFYING:
            found["hits"] = found["chosen"] * outcomes
        return found

    def _figures(self, sums: Columns) -> Columns:
        """Each group's, from its sums. Rough sums can stray just out of their range."""
        people, totals = self.sample.group_totals, sums["total"]
        found = {"mean": totals / people, "mean_ratio": _over_highest(totals / people), "total": totals}
        if "chosen" in sums:
            rates = (sums["chosen"] / people).clip(0, 1)
            found |= {"selection_rate": rates, "selection_ratio": _over_highest(rates)}
        return found

    def _judged_figures(self, sums: Columns) -> Columns:
        people, events, found = self.sample.group_totals, self._outcome_totals, {}
        if "squares" in sums:
            found["outcome_ratio"] = _ratio(events, sums["total"])
            found["rmse"] = np.sqrt(np.maximum(sums["squares"], 0) / people)
        if "loss" in sums:
            found[self.sample.error] = sums["loss"] / people
        if "hits" in sums:
            found["true_positive_rate"] = _ratio(sums["hits"], events).clip(0, 1)
            found["false_positive_rate"] = _ratio(sums["chosen"] - sums["hits"], people - events).clip(0, 1)
        return found

    def _unthinned(self, sums: Columns, figures: RowFigures, cells: CellRows) -> Columns:
        """Only what a rule changes is read from a thinned sample."""
        if cells is self.sample.unmerged:
            return sums
        raw, thinned = self._raw(figures, self.sample.unmerged), self._raw(figures, cells)
        return sums | {name: raw[name] + (sums[name] - thinned[name]) for name in raw}

    def _raw(self, figures: RowFigures, cells: CellRows) -> Columns:
        if (key := (figures.__name__, cells)) not in self._raw_sums:
            self._raw_sums[key] = _sums(figures, cells, cells.scores)
        return self._raw_sums[key]

    def _as_amounts(self, outcomes: Floats) -> Floats:
        return np.exp(outcomes) if self.sample.log_money else outcomes

    @cached_property
    def _before(self) -> Columns:
        sample = self.sample
        if sample.runs:
            return self._figures({"total": sample.by_group(sample.totals(None))})
        return self._figures(self._raw(self._amounts, sample.unmerged))

    @cached_property
    def _judged_before(self) -> Columns:
        sample = self.sample
        sums = self._judged_runs(None) if sample.runs else self._raw(self._judged, sample.unmerged)
        return self._judged_figures(sums)

    @cached_property
    def _outcome_totals(self) -> Floats:
        return self.sample.outcome_sums(self._as_amounts)


def group_frame(sample: Sample, columns: Columns) -> pd.DataFrame:
    labels = sample.calibration.group_index.labels
    index = label_index([labels[code] for code in sample.present], "group")
    names = [name + side for name in _ORDER for side in ("", "_before", "_after") if name + side in columns]
    return pd.DataFrame(columns, index, names).round({"rows": 0}).astype({"rows": int})


def label_index(labels: list, name: str) -> pd.Index:
    """Crossed labels give a level for each column, unless a pooled group stands among them."""
    if all(isinstance(label, tuple) for label in labels):
        return pd.MultiIndex.from_tuples(labels)
    return pd.Index(labels, name=name, tupleize_cols=False)


def _median_change(cells: CellRows, rule: Rule) -> float:
    adjusted, sizes = cells.results(rule), np.empty(len(cells))
    moves = real_moves(cells, adjusted)
    for rows in blocks(len(cells)):
        scores = cells.scores[rows]
        sizes[rows] = np.abs(
            changes_of(moves(rows), scores, cells.amounts(scores), cells.amounts(adjusted[rows]))
        )
    if cells.weights is not None:
        return float(np.quantile(sizes, 0.5, weights=cells.weights, method="inverted_cdf"))
    sizes.partition(middle := (len(sizes) - 1) // 2)
    return float(sizes[middle])


def _noise(cells: CellRows, moves: Iterable[Floats]) -> Floats:
    """For each rule, the size up to which a move counts as none. ``moves`` must include its largest."""
    largest, source = (
        np.max([np.abs(some).max(axis=-1, keepdims=True) for some in moves], axis=0),
        cells.calibration,
    )
    gap, largest_score = source.baseline_gap, max(-source.span[0], source.span[1])
    return NEGLIGIBLE * np.minimum(gap, largest) + 1e-9 * gap + 1e-14 * largest_score


def _beyond(noise: Floats, moves: Floats) -> Floats:
    """This overwrites ``moves``."""
    moves[np.abs(moves) <= noise] = 0.0
    return moves


def _tallies(moves: Floats, changes: Floats) -> dict[str, np.ndarray]:
    return {"raised": moves > 0, "lowered": moves < 0, "net": changes, "gross": np.abs(changes)}


def _sums(figures: RowFigures, cells: CellRows, scores: Floats) -> Columns:
    return cells.group_sums(lambda rows: figures(cells, scores[..., rows], rows))


def _side_by_side(before: Columns, after: Columns) -> Columns:
    sides = {"before": before, "after": after}
    return {f"{name}_{side}": own[name] for name in before for side, own in sides.items()}


def _by_rule(columns: Columns, n_rules: int) -> list[Columns]:
    """A column has a row for each rule, or is the same for all."""
    rows = (own if own.ndim > 1 else [own] * n_rules for own in columns.values())
    return [dict(zip(columns, own, strict=True)) for own in zip(*rows, strict=True)]


def _over_highest(values: Floats) -> Floats:
    """A ratio means nothing among values of both signs."""
    return _ratio(values, values.max(axis=-1, keepdims=True) * (values.min(axis=-1, keepdims=True) >= 0))


def _ratio(parts: Floats, wholes: Floats) -> Floats:
    return parts / np.where(wholes == 0, np.nan, wholes)
