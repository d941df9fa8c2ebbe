import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairviz.errors import InputError
from fairviz.tables.frames import table_of
from fairviz.tables.reading import read_table
from fairviz.tables.table import Table


def numbers(*cells, separator=";", other="x", **options):
    text = f"s{separator}other\n" + "".join(f'"{cell}"{separator}"{other}"\n' for cell in cells)
    return read_table(text.encode(), **options).numbers("s").tolist()


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\u202f234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("1,234,567", 1234567),
        ("12,34,567.5", 1234567.5),
        ("0,123", 0.123),
        ("-$5.25", -5.25),
        ("$-5.25", -5.25),
        ("5,25 €", 5.25),
        ("EUR 5", 5),
        ("($5.25)", -5.25),
        ("5.25-", -5.25),
        ("5 €-", -5),
        ("CHF 6'200.–", 6200),
        ("6.200,-- €", 6200),
        ("-75,-", -75),
        ("−1.5e-3", -0.0015),
        ("12.3%", 0.123),
        ("(12,3 %)", -0.123),
        (" +.5\xa0", 0.5),
    ],
)
def test_written_numbers(cell, value):
    assert numbers(cell, "7") == [value, 7]


@pytest.mark.parametrize("other", ["1,2", "0.5", "1.234,5"])
def test_another_column_never_decides(other):
    assert numbers("7.125", separator=",", other=other) == [7.125]
    with pytest.raises(InputError, match="--decimal"):
        numbers("7.125", separator="\t", other=other)


def test_money_has_no_third_decimal():
    assert numbers("$61,250") == numbers("€61,250", separator=",") == [61_250]
    assert numbers("61.250 €", decimal=",") == [61_250]
    for cell, separator in [("€ 61.250", ","), ("$3.459", ","), ("61,250 €", ";"), ("61,250 $", ";")]:
        with pytest.raises(InputError, match="“Decimal mark” on the page, or --decimal"):
            numbers(cell, separator=separator)
    with pytest.raises(InputError, match=r"'€ 61\.250' may have"):
        numbers("58.000", "€ 61.250", separator=",")


@pytest.mark.parametrize("cell", [" -   ", "$ -", " $-   ", " -   € ", " – "])
def test_the_accounting_dash_is_zero(cell):
    assert numbers(cell, "2.5") == [0, 2.5]


def test_missing_markers():
    assert np.isnan(numbers("N", "NA", "n/a", "-", "#N/A", " ", "NaN", "1.5")).tolist() == [True] * 7 + [
        False
    ]


def test_ambiguous_numbers_need_something_to_settle_them():
    for cells, separator in [(["1,234", "5"], ","), (["1,234"], ";"), (["1.234"], ";"), (["1.234"], "\t")]:
        with pytest.raises(InputError, match=f"'s' is ambiguous: '{cells[0]}'.*--decimal"):
            numbers(*cells, separator=separator)
    assert numbers("1.234", separator=",") == [1.234]
    assert numbers("1,234", "0,5") == [1.234, 0.5]
    assert numbers("1,234", "0.5") == [1234, 0.5]
    assert numbers("1,234", decimal=",") == [1.234]
    assert numbers("1,234", decimal=".") == [1234]


@pytest.mark.parametrize(
    "cell", ["about 5", "1,5", "1.2.3", "5 5", "inf", "1e999", "0x10", "2024-01-31", "-5-"]
)
def test_other_text_names_its_row(cell):
    with pytest.raises(InputError, match=f"'s', data row 2: '{cell}'"):
        numbers("0.5", cell)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    cents=st.lists(st.integers(-(10**12), 10**12), min_size=1),
    marks=st.sampled_from([",.", ".,", " ,", "'."]),
    form=st.sampled_from(["{}", "${}", "{} €"]),
)
def test_formatted_money_reads_back(cents, marks, form):
    cells = [form.format(f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks))) for amount in cents]
    assert numbers(*cells) == [amount / 100 for amount in cents]


def test_a_duration_shows_as_one():
    shown = table_of({"hours": pd.Series([pd.Timedelta(minutes=90), None])}).preview()["hours"]
    assert (shown[0], shown.isna().sum()) == ("0 days 01:30:00", 1)


def test_stored_numbers():
    table = Table(
        "t", pa.table({"d": [decimal.Decimal("0.3"), None], "b": [True, False], "f": [1.0, np.inf]})
    )
    np.testing.assert_array_equal(table.numbers("d"), [0.3, np.nan])
    assert table.numbers("b").tolist() == [1, 0]
    with pytest.raises(InputError, match="not a finite"):
        table.numbers("f")


def test_labels_are_merged_and_sorted_naturally():
    labels = ["band 10", "Band  2", "band 2", " band 2", "None", "", None, "10", "9", "-1"]
    groups = Table("t", pa.table({"g": labels})).groups(["G"])
    assert groups.labels == ("-1", "9", "10", "band 2", "band 10", "None")
    assert groups.codes.tolist() == [4, 3, 3, 3, 5, -1, -1, 2, 1, 0]


def test_labels_merged_by_case_are_named():
    Table("t", pa.table({"rating": ["BB", "Bb", "bb", "bb", "C", " C"]})).groups(["rating"], notes := [])
    assert notes == ["In 'rating', labels that differ only in case count as one: 'BB / Bb / bb'."]


@pytest.mark.parametrize(
    "make",
    [
        dict,
        pa.table,
        pl.DataFrame,
        lambda cells: pl.DataFrame(cells).cast({"text": pl.Categorical}),
        lambda cells: pd.DataFrame(cells).astype({"text": "category"}),
    ],
)
def test_a_frames_labels_stay_as_they_are(make):
    table = table_of(make({"text": ["a", "A", None], "code": [10, 9, 10], "flag": [True, False, True]}))
    assert table.groups(["text"]).codes.tolist() == [1, 0, -1]
    assert table.groups(["code", "flag"]).labels == ((9, False), (10, True))


def test_crossed_groups_of_stored_and_written_codes():
    cells = {"a": [2.0, 1.0, np.nan, 1.0], "b": pa.array(["1", "1.0", "1", "x"]).dictionary_encode()}
    groups = Table("t", pa.table(cells)).groups(["a", "b"])
    assert groups.labels == (("1", "1"), ("1", "x"), ("2", "1"))
    assert groups.codes.tolist() == [2, 0, -1, 1]


def test_find_prefers_the_exact_name():
    table = read_table(b"Score,score\n1,2\n")
    assert table.numbers("score").tolist() == [2]
    assert table.preview(5).to_dict("list") == {"Score": ["1"], "score": ["2"]}
    with pytest.raises(InputError, match="could be any"):
        table.find("SCORE")
