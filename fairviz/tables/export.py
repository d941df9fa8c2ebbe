"""A user's table with new columns on its right, in each format. The dashboard and the command share this."""

import codecs
import io
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, BinaryIO, Literal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from fairviz.errors import InputError, count
from fairviz.inputs.groups import fold
from fairviz.system.progress import Progress, silent
from fairviz.tables.cells import MIXED, as_text, stored_numbers
from fairviz.tables.csv_writing import count_guarded, write_csv
from fairviz.tables.numerals import Mark
from fairviz.tables.sheet_details import SheetDetails, read_details
from fairviz.tables.table import Table

Format = Literal["csv", "xlsx", "parquet"]
Added = Mapping[str, NDArray[Any]]  # new columns of numbers or text, with a value per row. NaN is blank.


@dataclass(frozen=True)
class Exported:
    content: bytes
    notes: tuple[str, ...]  # on the cells that this format could not keep as they were


def export_table(
    table: Table, added: Added, format: Format, score: str | None = None, progress: Progress = silent
) -> Exported:
    """A download, which is safe to open in a spreadsheet. New numbers are spelt as those in ``score``."""
    file = io.BytesIO()
    writer = TableWriter(file, score, ";" if table.separator == ";" else ",", True, progress)
    writer.write([(table, added)], format)
    return Exported(_for_excel(file) if format == "csv" else file.getvalue(), tuple(writer.notes))


def frame_csv(frame: pd.DataFrame) -> bytes:
    """A small table of results, without its index."""
    columns = [
        pa.array(column.astype("str") if column.dtype == object else column, from_pandas=True)
        for _, column in frame.items()
    ]
    cells, file = pa.table(columns, names=list(map(str, frame.columns))), io.BytesIO()
    write_csv(file, cells, ",", ".", header=True, guard_formulas=True)
    return _for_excel(file)


@dataclass
class TableWriter:
    file: BinaryIO
    score: str | None
    separator: str
    guard_formulas: bool
    progress: Progress = silent
    notes: list[str] = field(default_factory=list)

    def write(self, batches: Iterable[tuple[Table, Added]], format: Format) -> None:
        """A workbook's table is always a single batch."""
        rest = iter(batches)
        first, added = next(rest)
        details = read_details(first, all_formats=format == "xlsx")
        if unsaved := details.n_unsaved:
            self.notes.append(
                f"The workbook has no saved value for {count(unsaved, 'formula')}, so each is written as "
                "text. For the values, open and save the workbook in a spreadsheet first."
            )
        restored = details.restore(first, codes_as_text=format != "xlsx")
        tables = (_extended(*batch) for batch in chain([(restored, added)], rest))
        if format == "csv":
            self._write_text(tables, self._mark(first))
        elif format == "parquet":
            self._write_parquet(tables)
        else:
            self._write_excel(tables, details)

    def _mark(self, table: Table) -> Mark:
        mark = table.mark(self.score) if self.score and table.separator else None
        if mark is None and self.separator == ";":
            self.notes.append(
                "New numbers have a decimal point. For a comma, set the decimal option (--decimal) to ','."
            )
        return mark or "."

    def _write_text(self, tables: Iterator[Table], mark: Mark) -> None:
        for place, table in enumerate(tables):
            guard = self.guard_formulas
            write_csv(self.file, table.cells, self.separator, mark, header=not place, guard_formulas=guard)
            if guard and (guarded := count_guarded(table.cells)):
                self.notes.append(
                    f"An apostrophe was put before {count(guarded, 'cell')} that a spreadsheet would run as "
                    "a formula, such as text that starts with = or +. Excel and Parquet exports need none."
                )

    def _write_parquet(self, tables: Iterator[Table]) -> None:
        first = self._parquet_cells(next(tables))
        with pq.ParquetWriter(self.file, first.schema) as writer:
            for cells in chain([first], map(self._parquet_cells, tables)):
                writer.write_table(cells)

    def _parquet_cells(self, table: Table) -> pa.Table:
        """Parquet's readers need distinct names, and one type per column."""
        cells = table.cells
        if len(set(cells.column_names)) < cells.num_columns:
            cells = cells.rename_columns(table.columns)
        for place, (name, column) in enumerate(zip(cells.column_names, cells.columns, strict=True)):
            if column.type == MIXED:
                cells = cells.set_column(place, name, as_text(column))
                if numbers := len(column) - stored_numbers(column).null_count:
                    self.notes.append(
                        f"Column {name!r} holds text too, so its {count(numbers, 'number')} became text. "
                        "An Excel export keeps both."
                    )
        return cells

    def _write_excel(self, tables: Iterator[Table], details: SheetDetails) -> None:
        """A sheet is small enough to gather, which lets a whole column decide between text and numbers."""
        from fairviz.tables.excel_writing import check_excel_rows, excel_bytes  # slow to import

        gathered = []
        for table in tables:
            check_excel_rows(table.rows_before + table.n_rows)
            gathered.append(table)
        whole = replace(gathered[0], cells=pa.concat_tables(table.cells for table in gathered))
        amounts = [whole.find(self.score)] if self.score else []
        self.file.write(excel_bytes(whole, details, amounts, self.progress))


def _extended(table: Table, added: Added) -> Table:
    cells = table.cells
    for name, values in added.items():
        if fold(name) in map(fold, cells.column_names):
            raise InputError(
                f"{table.name} already has a column {name!r}. Give the new one another name with --column."
            )
        cells = cells.append_column(name, pa.array(values, from_pandas=True))
    return replace(table, cells=cells)


def _for_excel(csv: io.BytesIO) -> bytes:
    # Excel needs the mark to recognise UTF-8, but it trips other readers, so ASCII goes without.
    content = csv.getvalue()
    return content if content.isascii() else codecs.BOM_UTF8 + content
