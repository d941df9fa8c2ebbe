"""What a user's outcomes mean."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from fairviz.errors import InputError
from fairviz.inputs.groups import Groups, fold
from fairviz.numerics.curves import Floats
from fairviz.rules.kinds import ScoreKind
from fairviz.tables.cells import as_text
from fairviz.tables.numerals import MISSING_MARKERS
from fairviz.tables.questions import how_to_set
from fairviz.tables.table import Table

_YES = {"yes", "y", "true", "t", "ja", "oui", "sí", "si"}
_GOOD_RESULTS = {"accepted", "admitted", "approved", "granted", "hired", "high"}
_MOST_SPELLINGS = 50  # of two values and the marks for a missing one
_ROWS_RANKED = 20_000
_KINDS_OF_CLASSES = ("probability", "logit", "ranking")


def outcome_classes(table: Table, name: str) -> Groups | None:
    """The column as two labels, of which either can be the event. None if it has more or fewer."""
    if pc.count_distinct(as_text(table.sample(2_000).column(name))).as_py() > _MOST_SPELLINGS:
        return None
    is_total = table.totals_row()
    if table.is_numeric(name):
        numbers = np.where(is_total, np.nan, table.numbers(name))
        values = sorted(pd.unique(numbers[~np.isnan(numbers)]))
        marks, labels = [numbers == value for value in values[:3]], [f"{value:.15g}" for value in values]
    else:
        answers = table.groups([name])
        words = list(map(fold, answers.names))
        # Beside Y, an N means no. Elsewhere it marks a missing value.
        missing = MISSING_MARKERS - {"n"} if "y" in words else MISSING_MARKERS
        codes = [
            code for code in np.flatnonzero(answers.take(~is_total).sizes()) if words[code] not in missing
        ]
        marks, labels = [answers.codes == code for code in codes[:3]], [answers.names[code] for code in codes]
    return Groups(np.select(marks, [0, 1], -1), tuple(labels)) if len(labels) == 2 else None


def read_outcomes(
    table: Table,
    name: str,
    kept: NDArray[np.bool_],
    scores: Floats | None,
    kind: ScoreKind | None,
    event: str | None,
    notes: list[str],
) -> tuple[Floats, str | None]:
    """Numbers, or 1 and 0 and the event's label. Like ``scores``, only for the ``kept`` rows."""
    classes = outcome_classes(table, name)
    if classes is None:
        if event is not None:
            raise InputError(f"An event is one of an outcome's two values, but {name!r} does not have two.")
        try:
            numbers = table.numbers(name, notes)[kept]
        except InputError as error:
            if table.is_numeric(name):
                raise
            raise InputError(
                f"{error} An outcome holds numbers, or two labels such as yes and no."
            ) from error
        if np.isnan(numbers).all():
            raise InputError(f"{table.name} has no complete rows: none of them has an outcome in {name!r}.")
        return numbers, None

    classes, labels = classes.take(kept), classes.names
    are_probabilities = scores is not None and not ((scores < 0) | (scores > 1)).any()
    are_classes = kind in _KINDS_OF_CLASSES if kind else are_probabilities or labels == ("0", "1")
    if event is None and not are_classes and table.is_numeric(name):
        return table.numbers(name, notes)[kept], None
    one = _likely_event(name, classes, scores) if event is None else _named_event(name, labels, event)
    if (labels[1 - one], labels[one]) != ("0", "1"):
        notes.append(f"In {name!r}, {labels[one]!r} is the event (1), and {labels[1 - one]!r} is not (0).")
    return np.where(classes.codes < 0, np.nan, classes.codes == one), labels[one]


def _named_event(name: str, labels: tuple[str, ...], event: object) -> int:
    word = fold(str(event)).removesuffix(".0")
    words = list(map(fold, labels))
    if labels == ("0", "1"):  # as stored booleans are
        word = {"false": "0", "true": "1"}.get(word, word)
    if word not in words:
        raise InputError(f"The event must be {labels[0]!r} or {labels[1]!r}, as in {name!r}, not {event!r}.")
    return words.index(word)


def _likely_event(name: str, classes: Groups, scores: Floats | None) -> int:
    """A plain yes or 1, or else the label with the higher scores, a good result, or the later label."""
    labels = classes.names
    words = list(map(fold, labels))
    auc, noise = (0.5, 0.0) if scores is None else _auc(scores, classes)
    plain = [code for code in (1, 0) if words[code] in _YES or labels == ("0", "1")]
    if not plain:
        return max((0, 1), key=lambda code: ((1 - auc, auc)[code], words[code] in _GOOD_RESULTS, code))
    one = plain[0]
    if (own := (1 - auc, auc)[one]) < 0.5 - max(3 * noise, 0.05):
        raise InputError(
            f"The scores run against the outcome: in {name!r}, higher scores go with {labels[1 - one]!r} "
            f"(AUC {own:.2f} for {labels[one]!r}). Which is the event that they predict? "
            f"Say so with {how_to_set('event', labels[1 - one])}."
        )
    return one


def _auc(scores: Floats, classes: Groups) -> tuple[float, float]:
    """With the second label as the event, and its standard error if the scores told nothing."""
    by_class = (scores[classes.codes == code] for code in (0, 1))
    first, second = (np.sort(own[:: len(own) // _ROWS_RANKED + 1]) for own in by_class)
    if not (pairs := len(first) * len(second)):
        return 0.5, 0.0
    wins = (first.searchsorted(second, "left").sum() + first.searchsorted(second, "right").sum()) / 2
    return float(wins / pairs), float(np.sqrt((len(first) + len(second) + 1) / (12 * pairs)))
