"""A saved rule, checked on a user's table. The command and the Data page share this."""

from dataclasses import replace

import numpy as np

from fairviz.datasets.from_table import dataset_of
from fairviz.errors import count
from fairviz.evaluation.monitoring import Check, check
from fairviz.inputs.groups import Groups, Rows, fold
from fairviz.rules.base import Rule
from fairviz.rules.group_index import GroupIndex
from fairviz.rules.kinds import implied_kind
from fairviz.rules.rule_columns import RuleColumns
from fairviz.tables.applying import read_probabilities
from fairviz.tables.roles import Columns
from fairviz.tables.table import Table


def check_table(
    rule: Rule,
    table: Table,
    given: Columns | None = None,
    max_gap: float | None = None,
    confidence: float = 0.95,
) -> Check:
    """Columns that are not ``given`` are the rule's own. Segments given to an overall rule are only shown."""
    source, given = rule.calibration, given or Columns(())
    held = given.segments if source.segment_index else ()
    own = RuleColumns.of(rule, given.score, given.groups, held, given.probabilities)
    columns, notes = _with_saved_roles(rule, table, given)
    dataset = dataset_of(
        table,
        replace(
            columns,
            score=own.score,
            groups=own.groups,
            segments=own.segments or given.segments,
            probabilities=(),
        ),
    )
    assert dataset.scores is not None
    segments = dataset.segments
    rows = Rows(
        dataset.scores,
        _as_in_rule(dataset.groups, source.group_index),
        dataset.outcomes,
        dataset.weights,
        _as_in_rule(segments, source.segment_index) if segments and source.segment_index else segments,
        dataset.clusters,
    )
    if own.probabilities:
        probabilities = read_probabilities(table, own.probabilities)[dataset.table_mask]
        rows = replace(rows, group_probabilities=probabilities)
        if (missing := np.isnan(probabilities.sum(axis=1))).any():
            notes.append(f"Left out {count(int(missing.sum()))} with a group probability missing.")
            rows = rows.take(~missing)
    found = check(rule, rows, dataset.about, max_gap=max_gap, confidence=confidence)
    return replace(found, table_notes=(*dataset.about.notes, *notes))


def _with_saved_roles(rule: Rule, table: Table, given: Columns) -> tuple[Columns, list[str]]:
    """A later batch may well lack the outcome, the weights or the person."""
    source, notes = rule.calibration, []
    saved, options, words = source.columns, source.options, source.words
    present = {fold(table.header(name)) for name in table.columns}

    def role(chosen: str | None, fitted: str | None, without: str) -> str | None:
        if chosen or not fitted or fold(fitted) in present:
            return chosen or fitted
        notes.append(f"{table.name} has no column {fitted!r}, so {without}.")
        return None

    outcome = role(given.outcome, saved.outcome, "accuracy is not measured")
    if outcome and (table.identifiers(outcome) < 0).all():
        notes.append(f"Column {outcome!r} is empty, so accuracy is not measured.")
        outcome = None
    columns = replace(
        given,
        outcome=outcome,
        event=given.event or (saved.event if outcome == saved.outcome else None),
        weight=role(given.weight, saved.weight, "the rows are not weighted, as they were for the fit"),
        cluster=role(given.cluster, saved.cluster, "each row counts as another person"),
        kind=options.kind or implied_kind(options.link, options.loss),
        score_name=given.score_name or words.name,
        unit=given.unit or words.unit,
        higher_is_better=words.higher_is_better,
    )
    return columns, notes


def _as_in_rule(labelled: Groups, index: GroupIndex) -> Groups:
    """The rule's groups first and in its spelling, as a file's labels are only text. Unknown ones follow."""
    places = index.for_file(labelled.columns).lookup(replace(labelled, codes=np.arange(len(labelled.labels))))
    unknown = np.flatnonzero(places < 0)
    codes = places.astype(np.int32)
    codes[unknown] = len(index.labels) + np.arange(len(unknown))
    labels = (*(members[0] for members in index.members), *(labelled.labels[code] for code in unknown))
    return Groups(codes[labelled.codes], labels, index.columns)
