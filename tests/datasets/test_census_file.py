import gzip

import numpy as np
import pandas as pd
import pytest
from folktables import ACSDataSource

from fairviz.datasets import census_file
from fairviz.datasets.census_file import read_census_file, read_census_table
from fairviz.errors import InputError
from fairviz.tables import delimited, limits
from tests.datasets.conftest import NEEDED, zipped
from tests.tables.test_reading import parquet, workbook

SMALL = b"AGEP,SEX,PINCP\n30,1,100\n40,2,\n"
SMALL_FRAME = pd.DataFrame({"AGEP": [30.0, 40], "SEX": [1.0, 2], "PINCP": [100, np.nan]})


def test_agrees_with_folktables_across_blocks(full_width, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_SIZE", 2_500)
    path = tmp_path / "2018" / "1-Year" / "psam_p06.csv"
    path.parent.mkdir(parents=True)
    full_width.to_csv(path, index=False)
    expected = ACSDataSource("2018", "1-Year", "person", tmp_path).get_data(["CA"])
    expected = expected.filter([*NEEDED, "ADJINC"]).astype(float)
    pd.testing.assert_frame_equal(read_census_file(path, path.name), expected, check_like=True)


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(SMALL),
        zipped({"README.pdf": b"%PDF", "codes.csv": b"a,b\n1,2\n", "folder/PERSON.CSV": SMALL}),
        zipped({"a.csv": b"AGEP,SEX,PINCP\n30,1,100", "b.csv": b"SEX,AGEP,PINCP\n2,40,\n"}),
        b'"agep" ; Sex;note;pincp \r\n"30";1;"Jos\xe9; x";100\r\n40;2;;N\r\n\r\n',
        b"AGEP\tSEX\tPINCP\n 030\t1\t0000100\n40\t2\t       \n",
        "Extract\nAGEP|SEX|PINCP\n30|1|$100.00\n40|2|#N/A\n".encode("utf-16"),
        parquet(agep=[30, 40], sex=[1, 2], pincp=[100, None]),
        workbook(people=[["AGEP", "SEX", "PINCP"], [30, 1, 100], [40, 2, None]]),
    ],
    ids=["gzip", "zip", "two files", "spreadsheet", "padded", "as people save it", "parquet", "excel"],
)
def test_formats(content):
    pd.testing.assert_frame_equal(read_census_file(content, "upload"), SMALL_FRAME)
    assert read_census_table(content, "upload").numbers("AGEP").tolist() == [30, 40]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"AGEP,SEX,PINCP\n", "no rows"),
        (b"score,group\n1,a\n", "needs rows with PINCP, and RAC1P or SEX"),
        (zipped({"README.pdf": b"%PDF"}), "no Census person records"),
        (SMALL + b"50,1", "line 4"),
        (SMALL + b"50,Male,1\n", "'SEX', data row 3: 'Male' is not a number"),
        (b"SEX,sex,PINCP\n1,1,1\n", "more than one column named SEX"),
        (gzip.compress(SMALL)[:-6], "damaged"),
        (zipped({"a.csv": SMALL})[:-30], "damaged"),
    ],
    ids=range(9),
)
def test_clear_errors(content, message):
    with pytest.raises(InputError, match=message):
        read_census_file(content, "upload")


def test_a_damaged_zip_is_never_misread():
    archive = zipped({"a.csv": SMALL})
    for position in range(len(archive)):
        damaged = bytearray(archive)
        damaged[position] ^= 0xFF
        try:
            frame = read_census_file(bytes(damaged), "upload")
        except InputError:
            continue
        assert frame.equals(SMALL_FRAME)


def test_a_late_accent_in_an_unread_column_does_no_harm():
    text = b"note,SEX,PINCP\n" + (b"x" * 95 + b",1,2\n") * 30_000 + b"Jos\xe9,2,7\n"
    frame = read_census_file(zipped({"a.csv": text}), "upload")
    assert (len(frame), frame["PINCP"].sum()) == (30_001, 60_007)


def test_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"a\.zip: No such file"):
        read_census_file(tmp_path / "a.zip", "a.zip")


@pytest.mark.parametrize(("module", "limit"), [(limits, "MAX_UNPACKED_BYTES"), (census_file, "MAX_ROWS")])
@pytest.mark.parametrize("pack", [lambda text: zipped({"a.csv": text}), gzip.compress])
def test_limits(module, limit, pack, monkeypatch):
    monkeypatch.setattr(module, limit, 1_000)
    with pytest.raises(InputError, match="too large"):
        read_census_file(pack(SMALL + b"30,1,100\n" * 1_000), "upload")
