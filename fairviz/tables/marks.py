"""Whether a column's decimal mark is a point or a comma."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import pyarrow as pa
import pyarrow.compute as pc

from fairviz.errors import InputError
from fairviz.tables.cells import holds_any, typed_text
from fairviz.tables.numerals import Mark, is_numeral, number_pattern, without_missing

_ROWS_AT_ONCE = 50_000
_ROWS_FOR_A_HINT = 1_000


@dataclass
class DecimalMarks:
    """Decides once per column, on the whole file, so that all its batches are read alike."""

    batches: Callable[[], Iterable[pa.Table]]
    separator: str | None = None
    chosen: Mark | None = None
    _settled: dict[int, Mark] = field(default_factory=dict)

    def of_column(self, index: int, name: str) -> Mark:
        if self.chosen:
            return self.chosen
        if index not in self._settled:
            self._settled[index] = self._settle(index, name)
        return self._settled[index]

    def copy(self) -> "DecimalMarks":
        """For reading further columns without changing the mark for output."""
        return replace(self, _settled=dict(self._settled))

    def for_output(self) -> Mark:
        """The mark for numbers added to a text file: that of the columns read, or else of the rest."""
        if self.separator is None:
            return "."
        return self.chosen or ("," if (set(self._settled.values()) or self._hints()) == {","} else ".")

    def _settle(self, index: int, name: str) -> Mark:
        doubtful: dict[str, str] = {}  # per mark, the first value that reads both ways
        for batch in self.batches():
            for start in range(0, len(batch), _ROWS_AT_ONCE):
                text = without_missing(typed_text(batch.column(index).slice(start, _ROWS_AT_ONCE)))
                if not holds_any(text, ".,"):
                    continue
                if mark := _first_proof(text):
                    return mark
                numerals = text.filter(is_numeral(text))
                for sign in {".", ","} - set(doubtful):
                    if examples := numerals.filter(pc.match_substring(numerals, sign))[:1].to_pylist():
                        doubtful[sign] = examples[0]
        if not doubtful:
            return "."
        hints = self._hints()
        if set(doubtful) == {"."} and self.separator in (",", None):
            hints.add(".")
        if len(hints) == 1:
            return hints.pop()
        raise InputError(
            f"Column {name!r} is ambiguous: {min(doubtful.values())!r} may have a decimal mark or a "
            "thousands separator. Set the decimal option (--decimal) to '.' or ','."
        )

    def _hints(self) -> set[Mark]:
        """The marks that the file's wholly numeric columns show in their first rows."""
        head = next(iter(self.batches())).slice(0, _ROWS_FOR_A_HINT)
        texts = (without_missing(typed_text(column)) for column in head.columns)
        numeric = (text for text in texts if holds_any(text, ".,") and pc.all(is_numeral(text)).as_py())
        return {mark for text in numeric if (mark := _first_proof(text))}


def _first_proof(text: pa.ChunkedArray) -> Mark | None:
    """The mark of the first cell that is a number under one mark only."""
    with_point = pc.match_substring_regex(text, number_pattern("."))
    with_comma = pc.match_substring_regex(text, number_pattern(","))
    row = pc.index(pc.xor(with_point, with_comma), True).as_py()
    if row < 0:
        return None
    return "." if with_point[row].as_py() else ","
