"""The table that a visitor takes away."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from fairviz.dashboard.settings import CensusSource, Scoring, Source, TableSource
from fairviz.dashboard.workspace import Workspace
from fairviz.datasets.census_file import read_census_table
from fairviz.datasets.dataset import LEFT_OUT, MODEL_SCORE, PARTS, Dataset, Scored
from fairviz.errors import count
from fairviz.evaluation.result import Evaluation
from fairviz.inputs.groups import Groups, label_parts
from fairviz.rules.base import Rule
from fairviz.rules.group_index import GroupIndex
from fairviz.rules.rule_columns import RESULT, RuleColumns, segment_names
from fairviz.system.progress import Progress, silent
from fairviz.tables.applying import Applier
from fairviz.tables.export import Exported, Format, export_table
from fairviz.tables.table import Table

NewColumns = dict[str, np.ndarray]


@dataclass(frozen=True)
class AdjustedTable:
    table: Table
    added: NewColumns
    notes: tuple[str, ...]
    amounts: str | None  # the user's column whose decimal mark the new ones take

    def export(self, format: Format, progress: Progress = silent) -> Exported:
        return export_table(self.table, self.added, format, self.amounts, progress)


def adjusted_table(workspace: Workspace, scoring: Scoring, evaluation: Evaluation) -> AdjustedTable:
    """The user's own rows with new columns or, for built-in data, a table of its groups and outcomes."""
    source, rule = scoring.source, evaluation.rule
    dataset, scored = workspace.dataset(source), workspace.scored(scoring)
    columns, table = RuleColumns.of(rule), _own_table(source)
    is_upload, notes = isinstance(source, TableSource), list[str]()

    added = {} if is_upload else _labels(dataset.groups, columns.groups)
    if dataset.segments and not is_upload:
        added |= _labels(dataset.segments, segment_names(GroupIndex.of(dataset.segments)))
    if table is None:
        table = Table(evaluation.about.title, pa.table(added | _measurements(dataset)))
        added, kept = {}, np.ones(table.n_rows, bool)
    else:
        assert dataset.table_mask is not None
        kept = dataset.table_mask

    has_own_scores = is_upload and not scoring.model.is_trained
    estimated = {} if rule.calibration.columns.probabilities else _probabilities(scored, columns)
    added |= ({} if has_own_scores else {MODEL_SCORE: scored.all_scores}) | estimated
    added = {name: _spread(values, kept) for name, values in added.items()}
    parts = np.full(len(kept), LEFT_OUT)
    parts[kept] = scored.parts
    added["used_for"] = np.array(PARTS, object)[parts]
    if has_own_scores and not estimated:  # as `fairviz apply` does, which needs no weight or split
        applier = Applier(rule, columns, allow_unseen=True, allow_outside=True)
        added[RESULT] = applier(table)
        notes += applier.notes
    else:
        added[RESULT] = _spread(_results(rule, scored), kept)
        if missed := int(np.isnan(added[RESULT]).sum()):
            notes.append(f"No adjusted score for {count(missed)} marked “left out”.")
    if evaluation.about.log_money:
        added["predicted_amount"] = np.exp(_spread(scored.all_scores, kept))
        added["adjusted_amount"] = np.exp(added[RESULT])
        notes.append("The amounts are money. The scores are its logs, which the rule and its SQL work on.")
    if evaluation.options.ties == "split" and evaluation.role != "calibration":
        notes.append(
            "The lottery is dealt over all rows together. The pages deal the calibration and held-out rows "
            "apart, so their figures for those differ a little from this table's."
        )
    if scoring.model.is_trained:
        notes.append("The model saw the rows marked “training”, so they look better than new rows would.")

    names = {name: table.free_name(name) for name in added}
    notes += [
        f"The file has a column {old}, so the new one is {new}." for old, new in names.items() if old != new
    ]
    amounts = columns.score if has_own_scores else rule.calibration.columns.outcome if is_upload else None
    return AdjustedTable(table, {names[name]: added[name] for name in added}, tuple(notes), amounts)


def _own_table(source: Source) -> Table | None:
    if isinstance(source, CensusSource) and source.content:
        return read_census_table(source.content, source.title)
    return source.table if isinstance(source, TableSource) else None


def _results(rule: Rule, scored: Scored) -> np.ndarray:
    rows = scored.all_rows
    usable = (rows.groups.codes >= 0) & ~np.isnan(rows.scores)
    return _spread(rule.apply(rule.calibration.matched(rows.take(usable))), usable)


def _labels(labelled: Groups, names: Sequence[str]) -> NewColumns:
    parts = np.array(list(map(label_parts, labelled.labels)), object)
    return dict(zip(names, parts[labelled.codes].T, strict=True))


def _measurements(dataset: Dataset) -> NewColumns:
    outcomes = dataset.outcomes if dataset.outcome_amounts is None else dataset.outcome_amounts
    found = {"outcome": outcomes, "weight": dataset.weights}
    return {name: values for name, values in found.items() if values is not None}


def _probabilities(scored: Scored, columns: RuleColumns) -> NewColumns:
    """Those that a blind rule reads."""
    estimates = scored.all_rows.group_probabilities
    return {} if estimates is None else dict(zip(columns.probabilities, estimates.T, strict=False))


def _spread(values: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """With a blank for each row that is not ``kept``."""
    everyone = np.full(len(kept), np.nan, object if values.dtype == object else float)
    everyone[kept] = values
    return everyone
