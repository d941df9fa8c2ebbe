import csv
import datetime
import gzip
import io
import stat
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fairviz.errors import InputError
from fairviz.rules.rule_columns import RuleColumns
from fairviz.system.storage import atomic_path
from fairviz.tables import delimited, limits, parquet
from fairviz.tables.export import export_table, frame_csv
from fairviz.tables.reading import read_batches, read_table
from fairviz.tables.streaming import apply_to_file
from fairviz.tables.table import Table

TRICKY = b'id,=note,s\n007,=1+1,-1.5\n12345678901234567,"a,""b""\nc",NA\n12,-x,0.30000000000000004\n'


@pytest.fixture
def apply(tmp_path, monkeypatch):
    """With a stand-in for a rule, which copies the column ``s``."""
    monkeypatch.setattr(delimited, "BLOCK_SIZE", 40)

    def run(content, output="out.csv", source="in.csv", name="new", **options):
        def applier(batch, is_last):
            return batch.numbers("s")

        applier.columns = RuleColumns("s", (), (), (), name)
        (tmp_path / source).write_bytes(content)
        run.notes = apply_to_file(applier, tmp_path / source, tmp_path / output, **options)
        return (tmp_path / output).read_bytes()

    return run


def download(table, added, format, score="s"):
    return export_table(table, added, format, score if score in table.columns else None).content


def workbook(rows, formats=()):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cell, code in formats:
        book.active[cell].number_format = code
    book.save(file)
    return file.getvalue()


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
    assert len(shares) > 3 and shares == sorted(shares) and 0.9 < shares[-1] <= 1


def test_failure_in_a_late_batch_leaves_the_old_output(apply, tmp_path):
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(InputError, match="data row 31: '0,5'"):
        apply(b"g;s\n" + b"a;1.5\n" * 30 + b"b;0,5\n")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.csv"]
    assert (tmp_path / "out.csv").read_text() == "old"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "ID"}, "already has"),
        ({"output": "o.doc"}, "ends in"),
        ({"output": "o.parquet.gz"}, "ends in"),
    ],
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
    exported = download(read_table(file.getvalue()), {"new": np.array([0.5, np.nan])}, "parquet")
    assert pq.read_table(pa.BufferReader(exported)) == expected
    assert apply(file.getvalue()).splitlines()[1] == b'4611686018427387904,a,"[1, 2]",2024-01-31,0.5,0.5'


def test_csv_download_guards_formulas_but_not_numbers():
    content = download(read_table(TRICKY), {"new": np.array([-2.0, np.nan, 1 / 3])}, "csv")
    assert list(csv.reader(io.StringIO(content.decode()))) == [
        ["id", "'=note", "s", "new"],
        ["007", "'=1+1", "-1.5", "-2"],
        ["12345678901234567", 'a,"b"\nc', "NA", ""],
        ["12", "'-x", "0.30000000000000004", "0.3333333333333333"],
    ]


def test_downloads_keep_a_decimal_comma():
    table = read_table("g;s\né;-1,5\n".encode())
    assert download(table, {"n": np.array([0.25])}, "csv") == "g;s;n\né;-1,5;0,25\n".encode("utf-8-sig")
    assert sheet_rows(download(table, {}, "xlsx", None))[1] == ["é", -1.5]


def test_excel_download():
    assert sheet_rows(
        download(read_table(TRICKY), {"part": np.array(["{=1}", "<r>x</r>", "@z"])}, "xlsx")
    ) == [
        ["id", "=note", "s", "part"],
        ["007", "=1+1", -1.5, "{=1}"],
        ["12345678901234567", 'a,"b"\nc', "NA", "<r>x</r>"],
        ["12", "-x", 0.30000000000000004, "@z"],
    ]
    first = sheet_rows(download(Table("t", TYPED), {}, "xlsx"))[1]
    assert first == [str(2**62), "a", "[1, 2]", datetime.datetime(2024, 1, 31), 0.5]


def test_excel_limits(monkeypatch):
    with pytest.raises(InputError, match="32,767 characters"):
        download(Table("t", pa.table({"a": ["x" * 40_000]})), {}, "xlsx")
    monkeypatch.setattr(limits, "EXCEL_ROWS", 2)
    with pytest.raises(InputError, match="at most 2 rows"):
        download(read_table(TRICKY), {}, "xlsx")


def test_frame_csv():
    frame = pd.DataFrame({"+g": ["=a", None], "gap": [-0.5, np.nan], "mixed": [1, "@b"]})
    assert frame_csv(frame) == b"'+g,gap,mixed\n'=a,-0.5,1\n,,'@b\n"


@pytest.mark.parametrize("other", ["1,5", "1.5", "x"])
@pytest.mark.parametrize(("score", "written"), [("2", "0.25"), ("2,5", "0,25"), ("2.5", "0.25")])
def test_only_the_scores_decide_the_decimal_mark(other, score, written):
    table = read_table(f"other;s\n{other};{score}\n".encode())
    download(table, {}, "xlsx")
    exported = export_table(table, {"new": np.array([0.25])}, "csv", "s")
    assert exported.content.decode() == f"other;s;new\n{other};{score};{written}\n"
    assert len(exported.notes) == (score == "2")


def test_a_download_counts_the_cells_that_it_guards():
    table = read_table(b"phone,s\n+44 20 7946,-1\n+1 555 0100,2\n020,3\n")
    (note,) = export_table(table, {}, "csv").notes
    assert "2 cells" in note and "Excel and Parquet" in note
    assert export_table(table, {}, "xlsx").notes == export_table(table, {}, "parquet").notes == ()


def test_excel_keeps_codes_apart_and_amounts_as_typed():
    table = read_table(b"merged,mixed,price,s\n7.10,401.9,12.50,1.5\n7.1,250.10,13,1.50\n")
    content = download(table, {}, "xlsx")
    assert sheet_rows(content)[1:] == [["7.10", "401.9", 12.5, 1.5], ["7.1", "250.10", 13, 1.5]]
    sheet = openpyxl.load_workbook(io.BytesIO(content)).active
    assert [sheet[cell].number_format for cell in ("C2", "C3")] == ["0.00", "General"]


def test_a_sheets_formats_are_kept(apply):
    rows = [
        [None, "Staff list"],
        [],
        [None, "zip", "s", "x"],
        [None, 501, 0.5, "a"],
        [],
        [None, 21340007, 2, "b"],
    ]
    content = workbook(rows, [("B4", "00000"), ("B6", "00000\\-0000"), ("C4", "0.0%")])
    sheet = openpyxl.load_workbook(io.BytesIO(apply(content, "out.xlsx"))).active
    found = [(sheet[cell].value, sheet[cell].number_format) for cell in ("A2", "A3", "B2", "B3")]
    assert found == [(501, "00000"), (21340007, "00000\\-0000"), (0.5, "0.0%"), (2, "General")]
    assert apply(content) == b"zip,s,x,new\n00501,0.5,a,0.5\n02134-0007,2,b,2\n"
    assert pq.read_table(io.BytesIO(apply(content, "out.parquet")))["zip"][0].as_py() == "00501"


@pytest.mark.parametrize(
    ("suffix", "read"),
    [("csv", pd.read_csv), ("xlsx", partial(pd.read_excel, engine="calamine")), ("parquet", pd.read_parquet)],
)
def test_formulas_with_no_saved_value_are_not_lost(apply, suffix, read):
    content = workbook([["id", "s", "twice"], ["a", 1, "=B2*2"], ["b", 2, None], ["c", 3, "=B4*2"]])
    assert read(io.BytesIO(apply(content, f"out.{suffix}"))).twice.dropna().tolist() == ["=B2*2", "=B4*2"]
    assert "2 formulas" in apply.notes[-1]


@pytest.mark.parametrize("index", [pd.RangeIndex(500, 530, 5, name="staff"), pd.RangeIndex(7, 13)])
def test_a_pandas_index_and_periods_are_kept(apply, monkeypatch, index):
    monkeypatch.setattr(parquet, "_CELLS_PER_BATCH", 8)
    frame = pd.DataFrame(
        {"month": pd.period_range("2024-01", periods=6, freq="M"), "s": np.arange(6.0)}, index
    )
    back = pd.read_parquet(io.BytesIO(apply(frame.to_parquet(), "out.parquet")))
    pd.testing.assert_frame_equal(back, frame.assign(new=frame.s))
    for rows in (
        apply(frame.to_parquet()).decode().splitlines()[-1].split(","),
        sheet_rows(apply(frame.to_parquet(), "out.xlsx"))[-1],
    ):
        assert list(map(str, rows)) == ["2024-06", "5", str(index[-1]), "5"]


@pytest.mark.parametrize("cell", [[0.5] * 1536, "long " * 2000], ids=["list", "text"])
def test_parquet_batches_are_bounded_in_bytes(monkeypatch, cell):
    monkeypatch.setattr(parquet, "_BYTES_PER_BATCH", 1 << 20)
    pq.write_table(pa.table({"s": range(500), "wide": [cell] * 500}), file := io.BytesIO())
    batches = [batch for batch, _ in read_batches(file.getvalue(), [])]
    assert sum(batch.n_rows for batch in batches) == 500
    assert max(batch.cells.nbytes for batch in batches) < 1.1 * (1 << 20)


def test_a_partial_file_is_private_and_a_replaced_one_keeps_its_mode(tmp_path):
    usual, shared, new = (tmp_path / name for name in ("usual", "shared", "new"))
    usual.touch()
    shared.touch(0o640)
    for path in (shared, new):
        with atomic_path(path) as unfinished:
            assert stat.S_IMODE(unfinished.stat().st_mode) == 0o600
    assert stat.S_IMODE(shared.stat().st_mode) == 0o640 and new.stat().st_mode == usual.stat().st_mode
