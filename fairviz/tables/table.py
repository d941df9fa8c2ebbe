"""A user's table, with its cells as they were saved."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from propcache import cached_property

from fairviz.errors import InputError, count
from fairviz.inputs.checks import crossed_groups
from fairviz.inputs.groups import Groups, fold
from fairviz.tables.cells import as_text, holds_any, is_number_type, stored_numbers, typed_text
from fairviz.tables.header import column_names
from fairviz.tables.labels import column_groups
from fairviz.tables.marks import DecimalMarks
from fairviz.tables.numerals import MINUS, Mark, accounting_zeros, is_numeral, parse_numerals, without_missing
from fairviz.tables.questions import how_to_set
from fairviz.tables.source import SheetOrigin

_COLUMNS_LISTED = 40
_ROWS_SAMPLED = 2_000


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    cells: pa.Table  # under the file's own headers, which may be blank or repeated
    notes: tuple[str, ...] = ()
    file_marks: DecimalMarks | None = None  # shared by all the batches of a file
    rows_before: int = 0  # in earlier batches
    origin: SheetOrigin | None = None
    exact_labels: bool = False  # for a frame in memory, whose labels keep their type and case

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return column_names(self.cells.column_names)

    @cached_property
    def marks(self) -> DecimalMarks:
        return self.file_marks or DecimalMarks(partial(iter, [self.cells]))

    @property
    def n_rows(self) -> int:
        return len(self.cells)

    @property
    def separator(self) -> str | None:
        """Of a text file."""
        return self.marks.separator

    def mark(self, column: str) -> Mark | None:
        """The decimal mark that was chosen, or else the one that this column shows, if any."""
        name = self.find(column)
        is_stored = is_number_type(self.column(name).type)
        return self.marks.chosen if is_stored else self.marks.of_column(self.columns.index(name), name)

    def find(self, name: str) -> str:
        """The column of this name, or else the only one that differs from it just in case or spacing."""
        if (name := str(name)) in self.columns:
            return name
        matches = [column for column in self.columns if fold(column) == fold(name)]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(f"{name!r} could be any of {_listed(matches)}. Give the exact name.")
        advice = ""
        if self.separator or self.origin:
            advice = f" If another row is the header, say which with {how_to_set('header')}."
        if self.origin and (others := self.origin.other_sheets):
            advice += f" To read another sheet ({_listed(others)}), use {how_to_set('sheet')}."
        raise InputError(
            f"{self.name} has no column {name!r}. Its columns are {_listed(self.columns)}.{advice}"
        )

    def free_name(self, name: str) -> str:
        """This lower-case name, with a number if a column has it already."""
        taken = set(map(fold, self.columns))
        candidates = (name, *(f"{name}_{number}" for number in range(2, len(taken) + 2)))
        return next(free for free in candidates if free not in taken)

    def header(self, name: str) -> str:
        """A column's name as the file spells it, which a database goes by."""
        name = self.find(name)
        saved = self.cells.column_names[self.columns.index(name)]
        return saved if fold(saved) == fold(name) else name

    def column(self, name: str) -> pa.ChunkedArray:
        return self.cells.column(self.columns.index(self.find(name)))

    def numbers(self, column: str, notes: list[str] | None = None) -> NDArray[np.float64]:
        """Finite numbers, with NaN where a cell is blank or marked as missing."""
        name, cells = self.find(column), self.column(column)
        values, text = stored_numbers(cells), typed_text(cells)
        if text.null_count < len(text):
            typed, text = text, without_missing(text)
            mark = (holds_any(text, ".,") and self.mark(name)) or "."
            parsed = parse_numerals(text, mark)
            may_have_dashes = parsed.null_count and holds_any(typed, MINUS)
            if may_have_dashes and (zeros := pc.sum(found := accounting_zeros(typed)).as_py()):
                parsed = pc.if_else(found, 0.0, parsed)
                if notes is not None:
                    notes.append(f"In {name!r}, the accounting dash counts as 0 in {count(zeros)}.")
            if parsed.null_count and pc.any(unread := pc.and_(parsed.is_null(), text.is_valid())).as_py():
                row = pc.index(unread, True).as_py()
                if is_numeral(text[row : row + 1])[0].as_py():
                    raise self._bad_cell(name, row, f"does not fit the column's decimal mark {mark!r}")
                raise self._bad_cell(name, row, "is not a number")
            values = parsed if values.null_count == len(values) else pc.coalesce(parsed, values)
        numbers = np.require(values.to_numpy(), np.float64, "W")
        if (infinite := np.isinf(numbers)).any():
            raise self._bad_cell(name, int(infinite.argmax()), "is not a finite number")
        return numbers

    def is_numeric(self, column: str) -> bool:
        """Whether a column is meant to hold numbers, even if a few cells spoil it."""
        cells = self.column(column)
        if is_number_type(cells.type) or pa.types.is_boolean(cells.type):
            return True
        text = without_missing(as_text(cells)).drop_null()
        sample = text[:: max(len(text) // _ROWS_SAMPLED, 1)]
        return (pc.mean(pc.or_(is_numeral(sample), accounting_zeros(sample))).as_py() or 0) >= 0.8

    def groups(self, columns: Sequence[str], notes: list[str] | None = None) -> Groups:
        """Labels, or tuples of them for several columns. Blank cells have no group."""
        if not columns:
            raise InputError("Choose at least one group column.")
        parts = []
        for name in columns:
            groups, merged = column_groups(self.column(name), tidy=not self.exact_labels)
            parts.append(groups)
            if merged and notes is not None:
                notes.append(f"In {name!r}, labels that differ only in case count as one: {_listed(merged)}.")
        groups = parts[0] if len(parts) == 1 else crossed_groups(parts)
        return replace(groups, columns=tuple(map(self.header, columns)))

    def identifiers(self, column: str) -> NDArray[np.intp]:
        """A code for each different value, and -1 for a blank. Unlike labels, they may be millions."""
        text = pc.utf8_trim_whitespace(as_text(self.column(column)))
        encoded = pc.dictionary_encode(pc.if_else(pc.is_in(text, pa.array(["", "nan"])), None, text))
        return encoded.combine_chunks().indices.fill_null(-1).to_numpy().astype(np.intp)

    def totals_row(self) -> NDArray[np.bool_]:
        """Marks the last row if it alone is headed 'Total'."""
        is_total = np.zeros(self.n_rows, dtype=bool)
        for column in self.cells.columns if self.n_rows else ():
            text = as_text(column[-1:])[0].as_py() or ""
            if fold(text).rstrip(":") in ("total", "totals", "grand total", "sum"):
                is_total[-1] = as_text(column).index(text).as_py() == self.n_rows - 1
        return is_total

    def sample(self, n: int) -> "Table":
        """About ``n`` evenly spaced rows, so that a sorted table shows all its kinds."""
        step = max(self.n_rows // n, 1)
        # Batch by batch, as taking from a whole column first joins all its chunks.
        parts = [batch.take(np.arange(0, len(batch), step)) for batch in self.cells.to_batches()]
        return replace(self, cells=pa.Table.from_batches(parts, self.cells.schema), file_marks=self.marks)

    def preview(self, n: int = 20) -> pd.DataFrame:
        """The first rows, for display."""
        head = [c if is_number_type(c.type) else as_text(c) for c in self.cells.slice(0, n).columns]
        return pa.table(head, names=self.columns).to_pandas()

    def _bad_cell(self, name: str, row: int, problem: str) -> InputError:
        value = as_text(self.column(name)[row : row + 1])[0].as_py()[:40]
        return InputError(f"Column {name!r}, data row {self.rows_before + row + 1:,}: {value!r} {problem}.")


def _listed(names: Sequence[str]) -> str:
    rest = len(names) - _COLUMNS_LISTED
    shown = (repr(name if len(name) <= 60 else f"{name[:60]}…") for name in names[:_COLUMNS_LISTED])
    return ", ".join(shown) + f" and {rest} more" * (rest > 0)
