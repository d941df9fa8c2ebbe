"""Downloads from the dashboard, which are safe to open in a spreadsheet."""

import codecs
import io
from collections.abc import Mapping
from typing import Any, Literal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from fairviz.tables.csv_writing import write_csv
from fairviz.tables.excel_writing import write_excel
from fairviz.tables.extending import extended, parquet_cells
from fairviz.tables.numerals import Mark
from fairviz.tables.table import Table


def export_table(
    table: Table, added: Mapping[str, NDArray[Any]], format: Literal["csv", "xlsx", "parquet"]
) -> bytes:
    """The table with further columns, of numbers or text, that have one value per row."""
    result = extended(table, added)
    if format == "csv":
        separator = ";" if table.marks.separator == ";" else ","
        return _spreadsheet_csv(result.cells, separator, table.marks.for_output())
    file = io.BytesIO()
    if format == "xlsx":
        write_excel(file, result)
    else:
        pq.write_table(parquet_cells(result), file)
    return file.getvalue()


def frame_csv(frame: pd.DataFrame) -> bytes:
    """A small table of results, without its index."""
    columns = [
        pa.array(column.astype("str") if column.dtype == object else column, from_pandas=True)
        for _, column in frame.items()
    ]
    return _spreadsheet_csv(pa.table(columns, names=list(map(str, frame.columns))), ",", ".")


def _spreadsheet_csv(cells: pa.Table, separator: str, mark: Mark) -> bytes:
    file = io.BytesIO()
    write_csv(file, cells, separator, mark, header=True, guard_formulas=True)
    content = file.getvalue()
    # Excel needs the mark to recognise UTF-8, but it trips other readers, so ASCII goes without.
    return content if content.isascii() else codecs.BOM_UTF8 + content
