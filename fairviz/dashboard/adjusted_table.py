"""The table that a visitor takes away."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from fairviz.dashboard.settings import Scoring, TableSource
from fairviz.dashboard.workspace import Workspace
from fairviz.datasets.dataset import PARTS
from fairviz.datasets.from_table import MODEL_SCORE, build_dataset
from fairviz.errors import count
from fairviz.evaluation.result import Evaluation
from fairviz.inputs.groups import Groups, Rows, label_parts
from fairviz.tables.applying import COLUMN, Applier
from fairviz.tables.table import Table


@dataclass(frozen=True)
class AdjustedTable:
    table: Table
    added: dict[str, np.ndarray]
    notes: tuple[str, ...]


def adjusted_table(workspace: Workspace, scoring: Scoring, evaluation: Evaluation) -> AdjustedTable:
    """An upload with its new columns or, for built-in data, a table of its groups, outcomes and scores."""
    rule = evaluation.rule
    source = scoring.source
    if isinstance(source, TableSource) and source.columns.score:
        applier = Applier(rule, source.columns.score, source.columns.groups, allow_unseen=True)
        return _named(source.table, {COLUMN: applier(source.table)}, applier.notes)

    dataset, scored = workspace.dataset(source), workspace.scored(scoring)
    codes = rule.calibration.group_index.lookup(dataset.groups)
    usable, adjusted = (codes >= 0) & ~np.isnan(scored.all_scores), np.full(len(codes), np.nan)
    adjusted[usable] = rule.apply(
        Rows(scored.all_scores[usable], Groups(codes[usable], rule.calibration.group_index.labels))
    )
    if isinstance(source, TableSource):
        table, kept = source.table, build_dataset(source.table, source.columns)[1]
    else:
        labels = map(label_parts, dataset.groups.labels)
        columns = zip(rule.calibration.group_index.group_columns, zip(*labels, strict=True), strict=True)
        cells = {name: pa.array(parts).take(dataset.groups.codes) for name, parts in columns}
        cells["outcome"] = dataset.outcomes
        table, kept = Table(evaluation.about.title, pa.table(cells)), np.ones(len(codes), bool)

    def spread(values: np.ndarray, otherwise: float) -> np.ndarray:
        everyone = np.full(len(kept), otherwise)
        everyone[kept] = values
        return everyone

    parts = np.array(PARTS, object)[spread(scored.parts, PARTS.index("left out"))]
    added = {
        MODEL_SCORE: spread(scored.all_scores, np.nan),
        "used_for": parts,
        COLUMN: spread(adjusted, np.nan),
    }
    notes = []
    if scoring.model != "given":
        notes.append("The model saw the rows marked “training”, so they look better than new rows would.")
    if missed := len(kept) - int(usable.sum()):
        notes.append(f"No adjusted score for the {count(missed)} marked “left out”.")
    return _named(table, added, tuple(notes))


def _named(table: Table, added: dict[str, np.ndarray], notes: tuple[str, ...]) -> AdjustedTable:
    """A new column never replaces one of the user's."""
    named = {}
    for name, values in added.items():
        free = table.free_name(name)
        named[free] = values
        if free != name:
            notes += (f"The file already has a column {name}, so the new one is {free}.",)
    return AdjustedTable(table, named, notes)
