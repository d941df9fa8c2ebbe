"""A rule as one SQL query."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from fairviz.errors import InputError
from fairviz.numerics.curves import Floats
from fairviz.numerics.links import Link
from fairviz.numerics.maps import GroupMap
from fairviz.rules.base import Rule
from fairviz.rules.blind_rule import ROUNDING, BlindRule
from fairviz.rules.rule_columns import RuleColumns
from fairviz.rules.sql_dialects import DIALECTS, Dialect, values
from fairviz.rules.sql_formulas import FAR, back, clip, forward, limited, takes
from fairviz.rules.sql_labels import label_joins

_PIECES_PER_BUCKET = 12


def sql_refusal(rule: Rule) -> str | None:
    if rule.calibration.options.ties == "split":
        return "A rule that splits ties is a lottery, which SQL cannot repeat. Keep ties to get a query."
    return None


def rule_sql(
    rule: Rule,
    table: str,
    score: str | None = None,
    groups: Sequence[str] = (),
    dialect: str = "duckdb",
    *,
    segments: Sequence[str] = (),
    probabilities: Sequence[str] = (),
    column: str | None = None,
) -> str:
    """All of ``table``'s columns and the adjusted score, which is NULL where the rule cannot give one."""
    if dialect not in DIALECTS:
        raise InputError(f"dialect must be one of {', '.join(DIALECTS)}, not {dialect!r}.")
    if reason := sql_refusal(rule):
        raise InputError(reason)
    if not groups and rule.calibration.columns.score is None:  # fitted on arrays, not on a table
        groups = replace(rule.calibration.group_index, columns=()).group_columns
    columns = RuleColumns.of(rule, score, groups, segments, probabilities, column)
    query = _Query(DIALECTS[dialect])
    result = _blind(rule, columns, query) if isinstance(rule, BlindRule) else _mapped(rule, columns, query)
    return query.text(table, result, columns.result)


@dataclass
class _Query:
    """The parts of a query on the user's table, which is called ``t``."""

    dialect: Dialect
    opening: str = ""
    joins: dict[str, str] = field(default_factory=dict)  # by alias
    padded: dict[str, str] = field(default_factory=dict)  # aliases of the headers with spaces at an end

    def cell(self, column: str) -> str:
        if self.dialect.key == "duckdb" and column != column.strip():
            column = self.padded.setdefault(column, f"fairviz_{len(self.padded)}")
        return f"t.{self.dialect.name(column)}"

    def number(self, column: str) -> str:
        return f"CAST({self.cell(column)} AS {self.dialect.double})"

    def text(self, table: str, result: str, column: str) -> str:
        source, kept, name = self.dialect.table(table), "t.*", self.dialect.name(column)
        if self.padded:  # DuckDB trims a CSV file's headers, but not a Parquet file's
            patterns = (rf"(?i)^\s*{re.escape(header.strip())}\s*$" for header in self.padded)
            copies = map("COLUMNS({}) AS {}".format, map(self.dialect.string, patterns), self.padded.values())
            source = f"(SELECT *, {', '.join(copies)} FROM {source})"
            kept += f" EXCLUDE ({', '.join(self.padded.values())})"
        hint = self.dialect.small_tables.format(", ".join(self.joins))
        return "\n".join(
            [
                f"{self.opening}SELECT {hint}{kept}, {result} AS {name}",
                f"FROM {source} AS t",
                *self.joins.values(),
                "/* This fails as ambiguous if the table has the new column already. Choose another name. */",
                f"CROSS JOIN (SELECT 1 AS {name}) AS new_column WHERE {name} = 1",
            ]
        )


@dataclass(frozen=True)
class _Buckets:
    """Coarse steps of the score, which widen in the tails.

    Joining on them lets every engine use a hash join, where a range alone would compare each row with all of
    its group's pieces.
    """

    centre: float
    spread: float
    per_radian: int

    @classmethod
    def for_maps(cls, maps: list[GroupMap]) -> "_Buckets":
        knots = np.concatenate([np.unique(one.scores) for one in maps])
        low, centre, high = np.quantile(knots, [0.25, 0.5, 0.75]).tolist()
        return cls(
            centre, (high - low) / 2 or 1.0, int(len(knots) / len(maps) / _PIECES_PER_BUCKET / np.pi) + 1
        )

    def place(self, measured: Floats) -> Floats:
        return self.per_radian * np.arctan2(measured - self.centre, self.spread)

    def sql(self, measured: str, dialect: Dialect) -> str:
        centre, spread = map(dialect.number, (self.centre, self.spread))
        return f"FLOOR({self.per_radian} * ATAN2({measured} - {centre}, {spread}))"


def _mapped(rule: Rule, columns: RuleColumns, query: _Query) -> str:
    """Each group has a broken line, in each segment if there are any. A row joins the piece that it is on."""
    source, dialect = rule.calibration, query.dialect
    n_groups, n_segments, cell = len(source.group_index.labels), 1, "g.code"
    query.joins |= label_joins(source.group_index, list(map(query.cell, columns.groups)), "g", dialect)
    if segments := source.segment_index:
        query.joins |= label_joins(segments, list(map(query.cell, columns.segments)), "s", dialect)
        n_segments, cell = len(segments.labels), f"s.code * {n_groups} + g.code"
    places = enumerate(product(range(n_segments), range(n_groups)))
    maps = {code: rule.map_for(*place) for code, place in places if source.adjusts(*place)}

    link, score = source.link, query.number(columns.score)
    measured, buckets = forward(link, score, dialect), _Buckets.for_maps(list(maps.values()))
    query.opening = f"WITH fairviz_pieces AS {dialect.once}({_pieces_table(maps, buckets, link, dialect)})\n"
    query.joins["p"] = (
        f"LEFT JOIN fairviz_pieces AS p ON p.cell = {cell} AND p.bucket = {buckets.sql(measured, dialect)}\n"
        f"  AND {measured} >= p.low AND {measured} < p.high"
    )

    knot = "GREATEST(p.low, p.first_knot)"
    line = f"p.result + p.slope * ({measured} - {knot})"
    line = clip(line, f"LEAST({measured}, p.span_low)", f"GREATEST({measured}, p.span_high)")
    result = f"CASE WHEN p.slope = 1 AND p.result = {knot} THEN {score} ELSE {back(link, line, dialect)} END"
    if source.limits:
        result = limited(source.limits, result, score, dialect)
    if any(np.isfinite(one.bounds).any() for one in maps.values()):
        result = clip(result, "p.lowest", "p.highest")
    left_alone = f"  WHEN p.cell IS NULL THEN {score}\n" if len(maps) < n_segments * n_groups else ""
    usable = f"{cell} IS NOT NULL AND {takes(link, score, dialect)}"
    return f"CASE\n  WHEN ({usable}) IS NOT TRUE THEN NULL\n{left_alone}  ELSE {result}\nEND"


def _pieces_table(maps: dict[int, GroupMap], buckets: _Buckets, link: Link, dialect: Dialect) -> str:
    """A line's pieces are listed in one text, since parsers are slow over as many rows of numbers."""

    def row(cell: int, one: GroupMap) -> list[object]:
        bounds = np.array(one.bounds)
        on_own_scale = np.where(np.isfinite(bounds), link.back(bounds), bounds).clip(-FAR, FAR)
        numbers = map(dialect.number, (one.scores[0], *one.span, *on_own_scale))
        return [cell, *numbers, f"'{_pieces(one, buckets)}'"]

    shared = ("cell", "first_knot", "span_low", "span_high", "lowest", "highest")
    types = {"bucket": "INTEGER"} | dict.fromkeys(("low", "high", "result", "slope"), dialect.double)
    parts = (
        f"CAST(SPLIT_PART(piece, ' ', {place}) AS {kind}) AS {name}"
        for place, (name, kind) in enumerate(types.items(), 1)
    )
    with np.errstate(over="ignore"):
        lines = values(map(row, maps, maps.values()), "maps", *shared, "pieces")
    return f"""
  SELECT {", ".join([*shared, *parts])}
  FROM (SELECT {", ".join(shared)}, {dialect.items.format("pieces")} AS piece FROM {lines}) AS listed
"""


def _pieces(group_map: GroupMap, buckets: _Buckets) -> str:
    """Each straight piece of the map, once for every bucket that it touches or nearly does."""
    knots, places = np.unique(group_map.scores[: 1 if group_map.is_identity else None], return_index=True)
    results = knots if group_map.is_identity else group_map.values[places]
    slopes = np.r_[group_map.slope, np.diff(results) / np.diff(knots), group_map.slope]
    lows, highs = np.r_[-2 * FAR, knots], np.r_[knots, FAR]
    # Engines differ in the last digits of an arc tangent.
    firsts, lasts = np.floor([buckets.place(lows) - 1e-6, buckets.place(highs) + 1e-6]).astype(int)
    pieces = np.c_[lows, highs, np.r_[results[0], results], slopes].tolist()
    return ",".join(
        f"{bucket} {low} {high} {result} {slope}"
        for (low, high, result, slope), first, last in zip(pieces, firsts, lasts, strict=True)
        for bucket in range(first, last + 1)
    )


def _blind(rule: BlindRule, columns: RuleColumns, query: _Query) -> str:
    """The groups' shifts share a few knots. A row joins the stretch that it is on."""
    dialect, link, knots = query.dialect, rule.calibration.link, rule.calibration.knots
    score, groups = query.number(columns.score), range(len(rule.shifts))
    measured = forward(link, score, dialect)
    at = np.r_[0, : len(knots)]
    slopes = np.pad(np.diff(rule.shifts) / np.diff(knots), ((0, 0), (1, 1)))
    rows = np.c_[np.r_[-2 * FAR, knots], np.r_[knots, FAR], knots[at], rule.shifts.T[at], slopes.T]
    names = ["low", "high", "knot", *(f"{name}_{k}" for name in ("shift", "slope") for k in groups)]
    stretches = values((map(dialect.number, row) for row in rows), "p", *names)
    query.joins["p"] = f"LEFT JOIN {stretches} ON {measured} >= p.low AND {measured} < p.high"

    given = [query.number(name) for name in columns.probabilities if name]
    rest = f"GREATEST(1 - {' - '.join(given)}, 0)"
    chances = [query.number(name) if name else rest for name in columns.probabilities]
    total, slack = " + ".join(chances), dialect.number(ROUNDING * len(groups) + 1e-9)
    conditions = [takes(link, score, dialect), *(f"{chance} BETWEEN 0 AND 1.000001" for chance in given)]
    terms = (f"{chances[k]} * (p.shift_{k} + p.slope_{k} * ({measured} - p.knot))" for k in groups)
    change = f"({' + '.join(terms)}) / ({total})"
    low, high = map(dialect.number, knots[[0, -1]])
    moved = clip(f"{measured} + {change}", f"LEAST({measured}, {low})", f"GREATEST({measured}, {high})")
    result = back(link, moved, dialect) if rule.shifts.any() else score
    return f"CASE WHEN {' AND '.join(conditions)} AND ABS({total} - 1) <= {slack}\n  THEN {result}\nEND"
