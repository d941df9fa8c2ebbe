"""Whether a column's decimal mark is a point or a comma."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from fairviz.errors import InputError
from fairviz.tables.cells import holds_any, typed_text
from fairviz.tables.numerals import CURRENCY, Mark, number_pattern, without_missing
from fairviz.tables.questions import how_to_set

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
        mark: Mark | None = None
        doubtful: list[str] = []
        for batch in self.batches():
            for start in range(0, len(batch), _ROWS_AT_ONCE):
                text = without_missing(typed_text(batch.column(index).slice(start, _ROWS_AT_ONCE)))
                if not holds_any(text, ".,"):
                    continue
                with_point, with_comma = (pc.match_substring_regex(text, number_pattern(m)) for m in _MARKS)
                if (proof := pc.index(pc.xor(with_point, with_comma), True).as_py()) >= 0:
                    return "." if with_point[proof].as_py() else ","
                either = text.filter(pc.and_(with_point, pc.match_substring_regex(text, "[.,]")))
                mark = "." if len(either) else mark
                doubtful = doubtful or self._unconventional(either)[:1].to_pylist()
        if doubtful:
            raise InputError(
                f"Column {name!r} is ambiguous: {doubtful[0]!r} may have a decimal mark or a thousands "
                f"separator. Say whether the decimal mark is '.' or ',' with {how_to_set('decimal')}."
            )
        return mark

    def _unconventional(self, either: pa.ChunkedArray) -> pa.ChunkedArray:
        """Of numbers that read both ways, such as 1,234, those that custom does not give a decimal point."""
        # Money is not written to three decimals, but other numbers are.
        money = pc.match_substring_regex(either, CURRENCY if self.separator == "," else r"^\W*[$£]")
        plain = pc.and_not(self.separator in (",", None), pc.match_substring_regex(either, CURRENCY))
        return either.filter(pc.invert(pc.if_else(pc.match_substring(either, ","), money, plain)))
