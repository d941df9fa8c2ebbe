"""A rule as one SQL query."""

import unicodedata
from collections.abc import Hashable, Iterator, Sequence
from itertools import product

import numpy as np
from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError

from fairviz.errors import InputError
from fairviz.inputs.groups import fold, label_parts
from fairviz.numerics.curves import Floats
from fairviz.numerics.maps import GroupMap
from fairviz.numerics.metrics import SURE
from fairviz.rules.base import Rule
from fairviz.rules.group_index import GroupIndex, plain_label
from fairviz.rules.options import LINKS
from fairviz.rules.quantile_rule import QuantileRule

DIALECTS = {"duckdb": "DuckDB", "postgres": "PostgreSQL", "spark": "Spark SQL"}
NO_LOTTERY = "A rule that splits ties is a lottery, which SQL cannot repeat. Keep ties to get a query."
BUCKETS = 64
FAR = 1e300

# Joining on a coarse bucket of the score lets every engine use a hash join, where a range alone would
# compare each row with all of its group's pieces.
_QUERY = """
WITH fairviz_pieces AS (
  SELECT grp, bucket, CAST(low AS DOUBLE) AS low, CAST(high AS DOUBLE) AS high, CAST(knot AS DOUBLE) AS knot,
         CAST(result AS DOUBLE) AS result, CAST(slope AS DOUBLE) AS slope
  FROM :knots
)
SELECT t.*, CASE WHEN p.grp IS NOT NULL THEN :adjusted END AS adjusted_score
FROM :source
LEFT JOIN :labels ON :same_label
LEFT JOIN fairviz_pieces AS p ON p.grp = g.grp AND p.bucket = :bucket AND :x >= p.low AND :x < p.high
"""
_LINE = "LEAST(GREATEST(p.result + p.slope * (:x - p.knot), LEAST(:x, :low)), GREATEST(:x, :high))"
_FUNCTIONS = {
    "identity": ":x",
    "logit": "LN(LEAST(GREATEST(:x, :sure), 1 - :sure) / (1 - LEAST(GREATEST(:x, :sure), 1 - :sure)))",
    "sigmoid": "(1 / (1 + EXP(-LEAST(GREATEST(:x, -700), 700))))",
    "log": "LN(GREATEST(:x, :sure))",
    "exp": "EXP(:x)",
}
_INVERSES = {"identity": "identity", "logit": "sigmoid", "sigmoid": "logit", "log": "exp"}


def rule_sql(
    rule: Rule, table: str, score: str | None = None, groups: Sequence[str] = (), dialect: str = "duckdb"
) -> str:
    """All of ``table``'s columns and ``adjusted_score``, which is NULL for an unseen group or no score."""
    assert isinstance(rule, QuantileRule)
    source = rule.calibration
    if dialect not in DIALECTS:
        raise InputError(f"dialect must be one of {', '.join(DIALECTS)}, not {dialect!r}.")
    if source.options.ties == "split":
        raise InputError(NO_LOTTERY)
    score, groups = (
        score or source.columns.score or "score",
        groups or source.group_index.group_columns,
    )

    link = source.options.link
    raw = exp.cast(exp.column(score, "t", quoted=True), "DOUBLE")
    measured = _fill(_FUNCTIONS[link], x=raw, sure=_double(SURE))
    if link != "identity":
        # GREATEST and LEAST skip NULLs, and scores that the link cannot take must not match a piece.
        low, high = np.clip(LINKS[link].domain, -FAR, FAR)
        measured = _fill(
            "CASE WHEN :raw BETWEEN :low AND :high THEN :x END",
            raw=raw,
            low=_double(low),
            high=_double(high),
            x=measured,
        )
    adjusted = _fill(_LINE, x=measured, low=_double(rule.maps[0].span[0]), high=_double(rule.maps[0].span[1]))
    for function, bound in zip(("GREATEST", "LEAST"), source.bounds, strict=True):
        if np.isfinite(bound):
            adjusted = _fill(f"{function}(:x, :bound)", x=adjusted, bound=_double(bound))

    edges = np.unique(np.quantile(source.curves, np.arange(1, BUCKETS) / BUCKETS, method="lower"))
    # Rows of plain numbers read the same in every dialect, and a tree of them would take seconds to build.
    pieces = ", ".join(
        f"({code}, {piece})"
        for code, group_map in enumerate(rule.maps)
        for piece in _pieces(group_map, edges)
    )
    names = [exp.to_identifier(name) for name in ("grp", "bucket", "low", "high", "knot", "result", "slope")]
    labels, same_label = _labels(source.group_index, groups)
    query = _fill(
        _QUERY,
        x=measured,
        adjusted=_fill(_FUNCTIONS[_INVERSES[link]], x=adjusted, sure=_double(SURE)),
        same_label=same_label,
        bucket=_bucket_case(measured, edges, 0),
    )
    alias = exp.TableAlias(this=exp.to_identifier("knots"), columns=names)
    tables = {
        "knots": exp.Values(expressions=[exp.Var(this=pieces)], alias=alias),
        "labels": labels,
        "source": _table(table, dialect).as_("t"),
    }
    for place in list(query.find_all(exp.Table)):
        if isinstance(place.this, exp.Placeholder):
            place.replace(tables[place.this.name])
    return query.sql(dialect, copy=False)


def _fill(template: str, **parts: exp.Expr) -> exp.Expr:
    return exp.replace_placeholders(parse_one(template), **parts)


def _number(value: float) -> str:
    # An exponent makes DuckDB and Spark read a double rather than a decimal.
    return np.format_float_scientific(value, trim="0")


def _double(value: float) -> exp.Expr:
    return exp.cast(exp.Literal(this=_number(value), is_string=False), "DOUBLE")


def _table(name: str, dialect: str) -> exp.Expr:
    try:
        table = exp.to_table(name, dialect=dialect)
    except SqlglotError:
        table = None
    if table is None or table.alias or not all(isinstance(part, exp.Identifier) for part in table.parts):
        return exp.table_(name, quoted=True)
    return table


def _pieces(group_map: GroupMap, edges: Floats) -> Iterator[str]:
    """Straight pieces of the map, cut wherever a bucket ends."""
    scores, first = np.unique(group_map.scores, return_index=True)
    values = scores if group_map.is_identity else group_map.values[first]
    slopes = np.concatenate([[group_map.slope], np.diff(values) / np.diff(scores), [group_map.slope]])
    cuts = np.concatenate([[-FAR], np.union1d(scores, edges), [FAR]])
    piece = np.searchsorted(scores, cuts[:-1], "right")
    knot = np.maximum(piece - 1, 0)
    numbers = np.column_stack([cuts[:-1], cuts[1:], scores[knot], values[knot], slopes[piece]])
    for bucket, row in zip(
        np.searchsorted(edges, cuts[:-1], "right").tolist(), numbers.tolist(), strict=True
    ):
        yield ", ".join([str(bucket), *map(_number, row)])


def _bucket_case(score: exp.Expr, edges: Floats, first: int) -> exp.Expr:
    """A binary search for the number of edges at or below the score."""
    if not len(edges):
        return exp.convert(first)
    middle = len(edges) // 2
    below, above = (
        _bucket_case(score, edges[:middle], first),
        _bucket_case(score, edges[middle + 1 :], first + middle + 1),
    )
    return exp.case().when(score < _double(edges[middle]), below, copy=False).else_(above, copy=False)


def _labels(group_index: GroupIndex, columns: Sequence[str]) -> tuple[exp.Expr, exp.Expr]:
    """A table from labels to group codes, and the condition on which to join it."""
    group_index.check_columns(columns)
    codes = {
        label_parts(member): code
        for code, members in enumerate(group_index.members)
        for member in map(plain_label, members)
    }
    as_text = [any(isinstance(label, str) for label in column) for column in zip(*codes, strict=True)]
    rows = {
        spelt: code
        for parts, code in codes.items()
        for spelt in product(
            *(
                _spellings(str(p), group_index.loose) if text else [p]
                for p, text in zip(parts, as_text, strict=True)
            )
        )
    }
    names = [f"label_{place}" for place in range(len(columns))]
    cells = (exp.column(column, "t", quoted=True) for column in columns)
    keys = (
        _text_of(cell, group_index.loose) if text else cell for cell, text in zip(cells, as_text, strict=True)
    )
    spelt = exp.values(
        [(code, *map(_literal, parts)) for parts, code in rows.items()], "spelt", ["grp", *names]
    )
    # Engines lower letters beyond ASCII in their own ways, so both sides go through the engine's.
    lowered = [
        f"LOWER({name})" if group_index.loose and text else name
        for name, text in zip(names, as_text, strict=True)
    ]
    table = (
        exp.select("MIN(grp) AS grp", *map("{} AS {}".format, lowered, names)).from_(spelt).group_by(*lowered)
    )
    return (
        table.subquery("g"),
        exp.and_(*(key.eq(exp.column(name, "g")) for key, name in zip(keys, names, strict=True))),
    )


def _spellings(label: str, loose: bool) -> list[str]:
    if not loose:
        return [label]
    if label.lstrip("-").isdigit():
        return [label, f"{label}.0"]  # as a column of floats spells it
    cases = [fold(label)] if label.isascii() else [fold(label), label]
    return sorted({*cases, *(unicodedata.normalize("NFD", case) for case in cases)})


def _text_of(column: exp.Expr, loose: bool) -> exp.Expr:
    text = exp.cast(column, "TEXT")
    if not loose:
        return text
    tidy = exp.RegexpReplace(this=text, expression=exp.convert("[\\s\u00a0]+"), replacement=exp.convert(" "))
    return _fill("LOWER(TRIM(:text))", text=tidy)


def _literal(label: Hashable) -> exp.Expr:
    # Spark substitutes ${name} even inside quotes, so the two characters must never meet.
    if isinstance(label, str) and "${" in label:
        before, _, after = label.partition("${")
        return exp.DPipe(this=exp.convert(before + "$"), expression=_literal("{" + after))
    return exp.convert(label)
