import csv
import datetime
import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fairviz.errors import InputError
from fairviz.tables import delimited, limits
from fairviz.tables.export import export_table, frame_csv
from fairviz.tables.reading import read_table
from fairviz.tables.streaming import append_column
from fairviz.tables.table import Table

TRICKY = b'id,=note,s\n007,=1+1,-1.5\n12345678901234567,"a,""b""\nc",NA\n12,-x,0.30000000000000004\n'


@pytest.fixture
def apply(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_SIZE", 40)

    def run(content, output="out.csv", source="in.csv", name="new", **options):
        (tmp_path / source).write_bytes(content)
        append_column(tmp_path / source, tmp_path / output, name, lambda batch: batch.numbers("s"), **options)
        return (tmp_path / output).read_bytes()

    return run


def sheet_rows(content):
    sheet = openpyxl.load_workbook(io.BytesIO(content)).active
    assert all(cell.data_type != "f" for row in sheet for cell in row)
    return [list(row) for row in sheet.values]


def test_apply_passes_cells_through(apply):
    expected = (
        b'id,=note,s,new\n007,=1+1,-1.5,-1.5\n12345678901234567,"a,""b""\nc",NA,\n'
        b"12,-x,0.30000000000000004,0.30000000000000004\n"
    )
    assert apply(TRICKY) == expected
    assert gzip.decompress(apply(TRICKY, "out.csv.gz")) == expected
    assert apply(b"g,s\na,1\n", "out.tsv") == b"g\ts\tnew\na\t1\t1\n"
    assert sheet_rows(apply(TRICKY, "out.xlsx"))[1] == ["007", "=1+1", -1.5, -1.5]


def test_a_late_row_settles_the_mark_for_all_batches(apply):
    shares = []
    result = apply(b"g;s\n" + b"a;1,234\n" * 30 + b"b;0,5\n", progress=lambda share, _: shares.append(share))
    assert result == b"g;s;new\n" + b"a;1,234;1,234\n" * 30 + b"b;0,5;0,5\n"
    assert len(shares) > 3 and shares == sorted(shares) and shares[-1] == 1


def test_failure_in_a_late_batch_leaves_the_old_output(apply, tmp_path):
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(InputError, match="data row 31: '0,5'"):
        apply(b"g;s\n" + b"a;1.5\n" * 30 + b"b;0,5\n")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.csv"]
    assert (tmp_path / "out.csv").read_text() == "old"


@pytest.mark.parametrize(
    ("options", "message"),
    [({"name": "ID"}, "already has"), ({"output": "in.csv"}, "input file"), ({"output": "o.doc"}, "format")],
)
def test_apply_refusals(apply, options, message):
    with pytest.raises(InputError, match=message):
        apply(TRICKY, **options)


TYPED = pa.table(
    {
        "id": [2**62, None],
        "g": pa.array(["a", "b"]).dictionary_encode(),
        "tags": [[1, 2], None],
        "day": [datetime.date(2024, 1, 31), None],
        "s": pa.array([0.5, None], pa.float32()),
    }
)


def test_parquet_keeps_its_types(apply):
    pq.write_table(TYPED, file := io.BytesIO())
    expected = pq.read_table(file).append_column("new", pa.array([0.5, None]))
    assert pq.read_table(pa.BufferReader(apply(file.getvalue(), "out.parquet"))) == expected
    exported = export_table(read_table(file.getvalue()), {"new": np.array([0.5, np.nan])}, "parquet")
    assert pq.read_table(pa.BufferReader(exported)) == expected
    assert apply(file.getvalue()).splitlines()[1] == b'4611686018427387904,a,"[1, 2]",2024-01-31,0.5,0.5'


def test_csv_download_guards_formulas_but_not_numbers():
    content = export_table(read_table(TRICKY), {"new": np.array([-2.0, np.nan, 1 / 3])}, "csv")
    assert list(csv.reader(io.StringIO(content.decode()))) == [
        ["id", "'=note", "s", "new"],
        ["007", "'=1+1", "-1.5", "-2"],
        ["12345678901234567", 'a,"b"\nc', "NA", ""],
        ["12", "'-x", "0.30000000000000004", "0.3333333333333333"],
    ]


def test_downloads_keep_a_decimal_comma():
    table = read_table("g;s\né;-1,5\n".encode())
    assert export_table(table, {"n": np.array([0.25])}, "csv") == "g;s;n\né;-1,5;0,25\n".encode("utf-8-sig")
    assert sheet_rows(export_table(table, {}, "xlsx"))[1] == ["é", -1.5]


def test_excel_download():
    assert sheet_rows(
        export_table(read_table(TRICKY), {"part": np.array(["{=1}", "<r>x</r>", "@z"])}, "xlsx")
    ) == [
        ["id", "=note", "s", "part"],
        ["007", "=1+1", -1.5, "{=1}"],
        ["12345678901234567", 'a,"b"\nc', "NA", "<r>x</r>"],
        ["12", "-x", 0.30000000000000004, "@z"],
    ]
    first = sheet_rows(export_table(Table("t", TYPED), {}, "xlsx"))[1]
    assert first == [str(2**62), "a", "[1, 2]", datetime.datetime(2024, 1, 31), 0.5]


def test_excel_limits(monkeypatch):
    with pytest.raises(InputError, match="32,767 characters"):
        export_table(Table("t", pa.table({"a": ["x" * 40_000]})), {}, "xlsx")
    monkeypatch.setattr(limits, "EXCEL_ROWS", 2)
    with pytest.raises(InputError, match="at most 2 rows"):
        export_table(read_table(TRICKY), {}, "xlsx")


def test_frame_csv():
    frame = pd.DataFrame({"+g": ["=a", None], "gap": [-0.5, np.nan], "mixed": [1, "@b"]})
    assert frame_csv(frame) == b"'+g,gap,mixed\n'=a,-0.5,1\n,,'@b\n"


def test_an_excel_export_does_not_change_the_next_csv():
    table = read_table(b"g;s;other\na;0,5;1.2\n")
    added = {"new": table.numbers("s")}
    before = export_table(table, added, "csv")
    export_table(table, added, "xlsx")
    assert export_table(table, added, "csv") == before == b"g;s;other;new\na;0,5;1.2;0,5\n"
