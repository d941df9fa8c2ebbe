"""Finding a row's group or segment in SQL, whatever type the database gave its labels when it loaded them."""

import math
import re
import unicodedata
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import product

from fairviz.inputs.groups import fold, label_parts
from fairviz.rules.group_index import GroupIndex, plain_label
from fairviz.rules.sql_dialects import Dialect, values

_FRACTION_TYPES = "'float', 'real', 'double', 'double precision', 'decimal', 'numeric'"
_OTHER_VALUE_TYPES = (
    "'boolean', 'tinyint', 'smallint', 'int', 'integer', 'bigint', 'hugeint', 'date', 'time', 'timestamp', "
    "'timestamp_ns', 'timestamp_ntz', 'time without time zone', 'timestamp without time zone'"
)
_TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "on", "1"), "true") | dict.fromkeys(
    ("false", "f", "no", "n", "off", "0"), "false"
)
_DAYS = ("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%y-%m-%d", "%d-%m-%y", "%m-%d-%y")
_TIMES = ("%H:%M", "%H:%M:%S", "%I:%M:%S %p")
_MOMENTS = (*_DAYS, *_TIMES, *map(" ".join, product(_DAYS, _TIMES)))


def label_joins(index: GroupIndex, cells: Sequence[str], alias: str, dialect: Dialect) -> dict[str, str]:
    """Joins, by their aliases, after which ``alias.code`` is the place of the ``cells`` in ``index``."""
    codes = {
        label_parts(plain_label(member)): code
        for code, members in enumerate(index.members)
        for member in members
    }
    if len(cells) == 1:
        labels = {parts[0]: code for parts, code in codes.items()}
        return {alias: _column_join(labels, cells[0], alias, index.loose, dialect)}
    levels = [
        {label: n for n, label in enumerate(dict.fromkeys(column))} for column in zip(*codes, strict=True)
    ]
    names = [f"{alias}{place}" for place in range(len(cells))]
    joins = {
        name: _column_join(labels, cell, name, index.loose, dialect)
        for name, labels, cell in zip(names, levels, cells, strict=True)
    }
    rows = ([code, *map(dict.__getitem__, levels, parts)] for parts, code in codes.items())
    same = " AND ".join(f"{alias}.in_{name} = {name}.code" for name in names)
    return joins | {alias: f"LEFT JOIN {values(rows, alias, 'code', *map('in_{}'.format, names))} ON {same}"}


def _column_join(codes: Mapping[Hashable, int], cell: str, alias: str, loose: bool, dialect: Dialect) -> str:
    """Text matches text, as in a file. A value matches each label that a loader would have turned into it."""

    def fraction(text: str) -> str:
        return f"'fraction ' || CAST(CAST({text} AS {dialect.double}) AS {dialect.text})"

    def typed(text: str) -> str:
        # Engines lower letters beyond ASCII in their own ways, so both sides go through the engine's.
        return f"'text ' || LOWER({text})" if loose else f"'text ' || {text}"

    moments = _moments([str(label) for label in codes])
    rows = []
    for label, code in codes.items():
        text, number = str(label), _number(label)
        keys = [typed(dialect.string(spelling)) for spelling in _spellings(text, loose)]
        keys += [dialect.string(f"value {value}") for value in (*_values(text, number), *moments[text])]
        keys += [] if number is None else [fraction(f"'{number!r}'")]
        rows += [(code, key) for key in keys]

    text = f"CAST({cell} AS {dialect.text})"
    kind = f"SPLIT_PART(LOWER({dialect.type_of.format(cell)}), '(', 1)"
    # Labels that the database has made one value, such as 1.5 and 1.50, match no group.
    return f"""LEFT JOIN (
  SELECT MIN(code) AS code, label FROM {values(rows, "spelt", "code", "label")}
  GROUP BY label HAVING MIN(code) = MAX(code)
) AS {alias} ON {alias}.label = CASE
  WHEN {kind} IN ({_FRACTION_TYPES}) THEN {fraction(text)}
  WHEN {kind} IN ({_OTHER_VALUE_TYPES}) THEN 'value ' || {text}
  ELSE {typed(f"TRIM({dialect.single_spaced.format(text)})" if loose else text)} END"""


def _spellings(label: str, loose: bool) -> list[str]:
    if not loose:
        return [label]
    if label.lstrip("-").isdigit():
        return [label, f"{label}.0"]  # as a column of floats spells it
    cases = [fold(label)] if label.isascii() else [fold(label), label]
    return sorted({*cases, *(unicodedata.normalize("NFD", case) for case in cases)})


def _number(label: Hashable) -> float | None:
    with suppress(ValueError):
        if math.isfinite(number := float(label if isinstance(label, bool) else str(label))):
            return number
    return None


def _values(label: str, number: float | None) -> Iterator[str]:
    """How a database prints the label once it is a truth value or an integer."""
    if truth := _TRUTHS.get(label.lower()):
        yield truth
    if number is not None and number.is_integer():
        yield str(int(label) if label.isdecimal() else int(number))


def _moments(labels: list[str]) -> dict[str, list[str]]:
    """How a database prints each label as a date or time, in each layout that fits all that have digits."""
    found: dict[str, list[str]] = {label: [] for label in labels}
    dated = {
        label: re.sub(r"(?<=\d)T", " ", re.sub("[/.]", "-", label)) for label in labels if label[:1].isdigit()
    }
    for layout in _MOMENTS:
        with suppress(ValueError):
            for label, moment in [(label, datetime.strptime(text, layout)) for label, text in dated.items()]:
                if layout in _TIMES:
                    found[label].append(str(moment.time()))
                else:
                    found[label] += [str(moment), str(moment).removesuffix(" 00:00:00")]
    return {label: sorted(set(printed)) for label, printed in found.items()}
