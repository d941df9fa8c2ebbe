import csv
import datetime
import gzip
import io

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairviz.errors import InputError
from fairviz.tables import delimited, limits
from fairviz.tables.currency import column_currency
from fairviz.tables.reading import read_table, sheet_names
from fairviz.tables.text_file import BLOCK_SIZE

CLEAN = "id,group,score\n007,Zoë,-1.5\n008,NA,1200.25\n009,Zoë,3\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def parquet(**columns):
    pq.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


SHEET = [["id", "group", "score"], ["007", "Zoë", -1.5], ["008", "NA", 1200.25], ["009", "Zoë", 3]]
SAVED = {
    "clean": CLEAN.encode(),
    "gzip": gzip.compress(CLEAN.encode()),
    "semicolons": SEMICOLONS.encode("cp1252"),
    "unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "old Mac": CLEAN.replace("\n", "\r").encode(),
    "real minus": CLEAN.replace("-", "−").encode(),
    "title": ("Scores, by group\n\n" + CLEAN).encode(),
    "details": ("Rows,3,\nBy,Ann,\n,,\n" + CLEAN).encode(),
    "sep line": ("sep=;\n" + SEMICOLONS).encode(),
    "empty rows": CLEAN.replace("\n008", "\n\n  \n,,\n008").encode(),
    "spaces and case": CLEAN.replace("group,score", " Group , SCORE").replace("9,Zoë", "9, zoë ").encode(),
    "rows end in a separator": CLEAN.replace("\n", ",\n").replace("score,", "score").encode(),
    "quoted rows end in a separator": (
        '"id","group","score"\n"007","Zoë",-1.5,\n"008","NA",1200.25,\n"009","Zoë",3,\n'.encode()
    ),
    "header ends in a separator": CLEAN.replace("score", "score,").encode(),
    "workbook": workbook(cover=[["Report"]], data=[["Title"], [], *SHEET[:2], [], *SHEET[2:]]),
    "parquet": parquet(id=["007", "008", "009"], group=["Zoë", "NA", "Zoë"], score=[-1.5, 1200.25, 3]),
}


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms_read_like_the_clean_file(form):
    table = read_table(SAVED[form])
    groups = table.groups(["group"])
    assert table.column("id").to_pylist() == ["007", "008", "009"]
    assert table.numbers("score").tolist() == [-1.5, 1200.25, 3]
    assert (groups.labels, groups.codes.tolist()) == (("NA", "Zoë"), [1, 0, 1])


def test_what_is_skipped_is_counted():
    assert read_table(SAVED["details"]).notes == ("Skipped 2 lines above the header, from 'Rows'.",)
    assert read_table(SAVED["empty rows"]).notes == ("Skipped 3 empty rows.",)
    assert read_table(SAVED["workbook"]).notes[0] == "Read the sheet 'data', and not 'cover'."
    assert read_table(b"a,b\nx,1\n").notes == ()
    assert read_table(b"Scores, by group\n\na,b\nx,1\n").columns == ("a", "b")
    assert read_table(b"g,s,\na,NA,x\nb,2,y\n").columns == ("g", "s", "column 3")


@pytest.mark.parametrize("first", ["name,2024", "Ann,0.4"])
def test_a_first_row_with_numbers_may_be_a_person(first):
    content = f"{first}\nBo,0.5\nCy,0.7\n".encode()
    with pytest.raises(InputError, match="--header"):
        read_table(content)
    assert read_table(content, wanted=first.split(",")).n_rows == read_table(content, header=1).n_rows == 2


def test_a_header_may_look_like_a_missing_number():
    assert read_table(b"team,N\na,5\nb,7\n").columns == ("team", "N")


@pytest.mark.parametrize("title", ["Pay, as of May 1, 2025", "Pay,by team,draft", "Run,7,2025\nBy,Ann,HR"])
def test_a_title_as_wide_as_the_table_is_no_header(title):
    assert read_table(f"{title}\n{CLEAN}".encode()).columns == ("id", "group", "score")


def test_a_spoilt_first_row_is_no_header():
    assert read_table(b"g,s\na,about 5\nb,1\na,2\nb,3\n").n_rows == 4


@pytest.mark.parametrize(
    "save", [lambda rows: "\n".join(map(";".join, rows)).encode(), lambda rows: workbook(s=rows)]
)
def test_the_user_can_say_where_the_header_is(save):
    data = [["F", "1"], ["M", "2"], ["F", "3"]]
    with pytest.raises(InputError, match=r"no header.*“Header row” on the page, or --header"):
        read_table(save(data))
    bare = read_table(save(data), header=0)
    assert (bare.columns, bare.n_rows) == (("column 1", "column 2"), 3)
    content = save([[], ["sex", "pay"], ["who", "USD"], *data])
    assert (
        read_table(content, header=2).columns == read_table(content, wanted=["PAY"]).columns == ("sex", "pay")
    )
    assert read_table(content, header=3).numbers("USD").tolist() == [1, 2, 3]
    for row in (1, 99, -1):
        with pytest.raises(InputError, match="header"):
            read_table(content, header=row)


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_rs_row_names(separator):
    table = read_table('"team"|"pay"\n"1"|"a b"|2.5\n"2"|"c"|NA\n'.replace("|", separator).encode())
    assert table.preview().to_dict("list") == {
        "column 1": ["1", "2"],
        "team": ["a b", "c"],
        "pay": ["2.5", "NA"],
    }


def test_a_hidden_sheet_is_read_only_by_name():
    book = openpyxl.load_workbook(io.BytesIO(workbook(now=SHEET, old=SHEET + SHEET[1:] * 10)))
    book["old"].sheet_state = "hidden"
    book.save(file := io.BytesIO())
    assert (read_table(file.getvalue()).n_rows, read_table(file.getvalue(), sheet="old").n_rows) == (3, 33)


def test_the_sheet_with_the_named_columns_is_read():
    content = workbook(cover=[["Form", "Staff"], ["Version", 2]], data=[[], *SHEET])
    table = read_table(content, wanted=["group", "score"])
    assert (table.origin.sheet, list(table.origin.rows)) == ("data", [3, 4, 5])
    with pytest.raises(InputError, match=r"--header.*another sheet \('data'\).*--sheet"):
        read_table(content, sheet="cover").find("score")
    assert (sheet_names(content), sheet_names(content[:900]), sheet_names(b"a,b")) == (
        ("cover", "data"),
        (),
        (),
    )


@pytest.mark.parametrize(
    ("code", "currency"),
    [('"$"#,##0', "$"), ("#,##0 [$€-407]", "€"), ("[$-409]0.00", ""), ("#,##0 _€", ""), ("General", "")],
)
def test_a_currency_format(code, currency):
    book = openpyxl.Workbook()
    for row in SHEET:
        book.active.append(row)
    book.active["C2"].number_format = code
    book.active["ZZ1000000"].number_format = "0.00"  # a far-off blank does not make the sheet large
    book.save(file := io.BytesIO())
    assert column_currency(read_table(file.getvalue()), "score") == currency


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_first_accent_far_down(encoding):
    text = "g,s\n" + "a,1\n" * (BLOCK_SIZE // 3) + "é,2\n"
    assert read_table(text.encode(encoding)).groups(["g"]).labels == ("a", "é")


@pytest.mark.parametrize("bytes_kept", [1, 2])
def test_character_cut_by_the_sample(bytes_kept):
    start = "g,s\n" + ("女," + "x" * 95 + "\n") * (BLOCK_SIZE // 100 - 1) + "女,"
    text = start + "x" * (BLOCK_SIZE - len(start.encode()) - bytes_kept) + "女\n"
    assert read_table(text.encode()).groups(["g"]).labels == ("女",)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"a,b\n", "no rows"),
        (b"a,b\n1,2\n\n3\n4,5\n", r"line 4 \('3'\) has 1 cell but the header has 2"),
        (b"g,s\nA,0,5\nB,0,7\n", "rows have 3 cells but the header has 2"),
        (b'a,b\n1,x\n2,"y\n3,z\n', "quote on line 3"),
        (b'a,b\n1,"x\n2,y\n3,"z\n4,w\n', "quote on line 2"),
        (bytes(range(256)) * 9, "not a CSV"),
        (b"A11 6 1169\nA12 48 5951\n", "not a CSV"),
        (b'[{"a": 1, "b": 2}]', "not a CSV"),
        (SAVED["gzip"][:-12], "gzip"),
        (SAVED["workbook"][:900], "Excel"),
        (SAVED["parquet"][:-9], "Parquet"),
        (parquet(a=pa.array([], pa.int8())), "no rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_get_one_line(content, message):
    with pytest.raises(InputError, match=message) as caught:
        read_table(content)
    assert "\n" not in str(caught.value)


def test_paths_that_are_not_files(tmp_path):
    with pytest.raises(InputError, match="a folder"):
        read_table(tmp_path)
    with pytest.raises(InputError, match="No such file"):
        read_table(tmp_path / "gone.csv")


def test_repeated_and_blank_headers():
    table = read_table(b",g,s,s\n0,a,1,2\n")
    assert table.columns == ("column 1", "g", "s (column 3)", "s (column 4)")
    assert "2 columns are called 's'" in table.notes[0]
    with pytest.raises(InputError, match=r"no column 's'.*'s \(column 3\)'"):
        table.find("s")


def test_sheets_and_their_values():
    day = datetime.datetime(2024, 1, 31, 9, 30)
    content = workbook(one=SHEET, two=[["s", "when"], [1.234, day], ["2,5", day.date()], ["#N/A", None]])
    table = read_table(content, sheet="TWO")
    assert (table.origin.sheet, table.origin.other_sheets) == ("two", ["one"])
    np.testing.assert_array_equal(table.numbers("s"), [1.234, 2.5, np.nan])
    assert table.column("when").to_pylist() == [day, datetime.datetime(2024, 1, 31), None]
    with pytest.raises(InputError, match="'one', 'two'"):
        read_table(content, sheet="three")


@pytest.mark.parametrize("form", ["clean", "gzip", "workbook", "parquet"])
@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_UNPACKED_BYTES", "MAX_UPLOAD_BYTES"])
def test_limits(monkeypatch, form, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match="too large: the limit is 2 "):
        read_table(SAVED[form])


def test_a_stray_far_cell_is_refused_before_the_sheet_is_loaded():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ZZ1000000"] = "x"
    book.save(file := io.BytesIO())
    with pytest.raises(InputError, match="cells on a sheet"):
        read_table(file.getvalue())


@seeded
@given(
    rows=st.lists(
        st.tuples(st.text('ab é€,;\t"\n'), st.floats(allow_nan=False, allow_infinity=False)), min_size=1
    ),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    mark=st.sampled_from(".,"),
    block_size=st.sampled_from([30, BLOCK_SIZE]),
)
def test_whatever_the_csv_module_writes_reads_back(rows, separator, encoding, mark, block_size):
    writer = csv.writer(text := io.StringIO(), delimiter=separator)
    writer.writerow(["number", "label", "score"])
    writer.writerows((at, label, repr(score).replace(".", mark)) for at, (label, score) in enumerate(rows))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK_SIZE", block_size)
        table = read_table(text.getvalue().encode(encoding), decimal=mark)
    assert list(zip(table.column("label").to_pylist(), table.numbers("score"), strict=True)) == rows


@seeded
@given(form=st.sampled_from(list(SAVED)), at=st.integers(0, 5_000), junk=st.binary(max_size=6))
def test_damage_gives_a_table_or_a_message(form, at, junk):
    at %= len(SAVED[form])
    try:
        table = read_table(SAVED[form][:at] + junk + SAVED[form][at + 3 :])
        assert len(table.groups(["group"]).codes) == len(table.numbers("score")) == table.n_rows
    except InputError as error:
        assert "\n" not in str(error)


def test_text_after_a_closing_quote_is_refused_rather_than_altered():
    with pytest.raises(InputError, match=r"line 3 .* text after it"):
        read_table(b'name\ts\nAnn\t1\n"Big" Joe\t2\n')
    assert read_table(b'name,s\n"a,""b""c",1\n').column("name").to_pylist() == ['a,"b"c']


def test_an_amount_with_a_currency_marks_the_first_row_of_data():
    assert read_table(b"name,group,score,\nAnn,a,EUR 5,new\nBob,b,EUR 6,\n").columns[:3] == (
        "name",
        "group",
        "score",
    )


def test_reading_reports_the_share_of_rows(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_SIZE", 400)
    shares = []
    read_table(b"g,s\n" + b"a,1\n" * 999, progress=lambda share, _: shares.append(share))
    assert shares == pytest.approx(np.linspace(0.1, 1, 10), abs=0.01)
