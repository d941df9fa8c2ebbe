"""The audit by group, spelt for reading."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import sub

import numpy as np

from fairviz.evaluation.result import Evaluation
from fairviz.numerics.metrics import CLASSIFYING
from fairviz.plotting.formats import MISSING, number, percent
from fairviz.plotting.text_table import TextTable
from fairviz.plotting.units import units_of
from fairviz.plotting.wording import all_rows, measured_rows, selected

MOST_LIVE_GROUPS = 12

Found = Callable[[str], list[float]]  # a figure for each audited group, or none if the audit lacks it


def audit_table(evaluation: Evaluation) -> TextTable:
    """Of every group."""
    return AuditTable(evaluation, range(len(evaluation.names))).at(evaluation)


def audited_groups(evaluation: Evaluation, shown: Sequence[int]) -> list[int]:
    """As many as can follow a drag: those on the charts, then the largest."""
    by_size = np.argsort(-evaluation.sample.shares, kind="stable").tolist()
    return sorted(list(dict.fromkeys([*shown, *by_size]))[:MOST_LIVE_GROUPS])


class AuditTable:
    def __init__(self, evaluation: Evaluation, groups: Sequence[int]) -> None:
        self.evaluation, self.groups, self.units = evaluation, list(groups), units_of(evaluation)
        units, scale, found = self.units, evaluation.sample.scale, self._columns(evaluation)
        means, ratio = np.array(found("mean_before")), partial(number, like=1)
        spellings: dict[str, tuple[str, Callable[[float], str]]] = {
            "mean": ("Average", partial(units.amount, like=float(np.abs(means).max())))
        }
        if scale in CLASSIFYING:
            spellings |= {
                "selection_rate": (selected(evaluation).capitalize(), _rate),
                "selection_ratio": ("Selection ratio", ratio),
                "true_positive_rate": ("True positive rate", _rate),
                "false_positive_rate": ("False positive rate", _rate),
            }
        else:
            spellings["mean_ratio"] = ("Ratio to highest", partial(number, like=0.1))
        # A ratio of sums says nothing where the sums can be near zero.
        if means.min() > 0:
            spellings["outcome_ratio"] = ("Outcome ÷ prediction", ratio)
        if scale not in CLASSIFYING and (errors := found("rmse_before")):
            spellings["rmse"] = ("Error (RMS)", partial(units.change, like=max(errors)))
        known = {name: own for name, own in spellings.items() if not np.isnan(found(f"{name}_before")).all()}
        self._compared = [(f"{name}_after", *own) for name, own in known.items()]
        self._before = {
            heading: list(map(spell, found(f"{name}_before"))) for name, (heading, spell) in known.items()
        }
        self._rows = [f"{rows:,.0f}" for rows in found("rows")]
        self._totals = [] if scale in CLASSIFYING else list(map(units.total, found("total_before")))
        # A total that is kept reads as zero, not as its rounding error.
        self._least_shift = max(map(abs, _shifts(self._columns(evaluation.sketch(0))))) / 1_000
        self._names, self._caption = [evaluation.short_names[k] for k in self.groups], self._describe()

    def at(self, now: Evaluation) -> TextTable:
        found, columns = self._columns(now), {"Rows": self._rows}
        for name, heading, spell in self._compared:
            columns[heading] = list(map(spell, found(name)))
        if self._totals:
            columns["Total before"] = self._totals
            columns["Change in total"] = [
                self.units.total(s, max(abs(s), self._least_shift), True) for s in _shifts(found)
            ]
        for name in ("raised", "lowered"):
            columns[name.capitalize()] = list(map(percent, found(name)))
        return TextTable("Audit by group", "Group", self._names, columns, self._before, self._caption)

    def _columns(self, now: Evaluation) -> Found:
        """Training rows would flatter the figures that need outcomes, so those are the measured rows'."""
        columns, groups = now.everyone.audit.columns | now.against_outcomes, self.groups
        return lambda name: list(map(columns[name].item, groups)) if name in columns else []

    def _describe(self) -> str:
        evaluation, n_groups = self.evaluation, len(self.evaluation.names)
        parts = [f"Before → after, on {all_rows(evaluation)}."]
        if evaluation.sample.has_outcomes and evaluation.sweep.of_everyone is not evaluation.sweep:
            parts.append(f"Figures that need outcomes are from the {measured_rows(evaluation)}.")
        if evaluation.sample.has_outcomes and evaluation.about.log_money:
            parts.append("This model predicts a typical amount, which lies below the average outcome.")
        if len(self.groups) < n_groups:
            parts.append(f"These are {len(self.groups)} of {n_groups} groups: those drawn, and the largest.")
        return " ".join(parts)


def _shifts(found: Found) -> list[float]:
    return list(map(sub, found("total_after"), found("total_before")))


def _rate(share: float) -> str:
    return MISSING if np.isnan(share) else f"{share:.1%}"
