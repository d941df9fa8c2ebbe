"""Whether a column's decimal mark is a point or a comma."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from fairviz.tables.cells import holds_any, typed_text
from fairviz.tables.numerals import Mark, currency_of, number_pattern, without_missing
from fairviz.tables.questions import Question, how_to_set

_MARKS: tuple[Mark, Mark] = (".", ",")
_ROWS_AT_ONCE = 50_000


@dataclass
class DecimalMarks:
    """Decides once per column, on all of it and nothing else, so that all its batches are read alike."""

    batches: Callable[[], Iterable[pa.Table]]
    separator: str | None = None
    chosen: Mark | None = None
    _settled: dict[int, Mark | None] = field(default_factory=dict)

    def of_column(self, index: int, name: str) -> Mark | None:
        """None if no number in the column is written with a point or a comma."""
        if not self.chosen and index not in self._settled:
            self._settled[index] = self._settle(index, name)
        return self.chosen or self._settled[index]

    def _settle(self, index: int, name: str) -> Mark | None:
        doubtful: dict[Mark, str] = {}  # per mark, the first value that reads both ways, such as 1,234
        for batch in self.batches():
            for start in range(0, len(batch), _ROWS_AT_ONCE):
                text = without_missing(typed_text(batch.column(index).slice(start, _ROWS_AT_ONCE)))
                if not holds_any(text, ".,"):
                    continue
                with_point, with_comma = (pc.match_substring_regex(text, number_pattern(m)) for m in _MARKS)
                if (proof := pc.index(pc.xor(with_point, with_comma), True).as_py()) >= 0:
                    return "." if with_point[proof].as_py() else ","
                numerals = text.filter(with_point)
                for sign in {*_MARKS} - {*doubtful}:
                    if examples := numerals.filter(pc.match_substring(numerals, sign))[:1].to_pylist():
                        doubtful[sign] = examples[0]
        if not doubtful:
            return None
        (sign, example), *others = doubtful.items()
        currency = currency_of(pa.array([example]))
        if sign == ".":  # money is not written to three decimals, but other numbers are
            has_point = not currency and self.separator in (",", None)
        else:
            has_point = currency in ("$", "£") or (bool(currency) and self.separator == ",")
        if has_point and not others:
            return "."
        raise Question(
            f"Column {name!r} is ambiguous: {example!r} may have a decimal mark or a thousands separator. "
            f"Say whether the decimal mark is '.' or ',' with {how_to_set('decimal')}.",
            "decimal",
        )
