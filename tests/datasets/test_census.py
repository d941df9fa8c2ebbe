import numpy as np
import pandas as pd
import pytest

from fairviz.datasets.census import CensusOptions, census_dataset, census_options
from fairviz.datasets.census_codes import GROUPINGS
from fairviz.datasets.census_file import read_census_file
from fairviz.errors import InputError
from fairviz.models.scoring import score_dataset

PEOPLE = pd.DataFrame(
    [
        (18, 1, 100, 1, 1, 5),
        (30, None, 100, 1, 1, 5),
        (30, 1, -5, 1, 1, 5),
        (30, 1, 100, None, 1, 5),
        (19, 1, 50_000, 1, 2, 7),
        (40, 2, 50_001, 6, 1, None),
        (50, 3, 9, 8, 2, 3),
    ],
    columns=["AGEP", "COW", "PINCP", "RAC1P", "SEX", "PWGTP"],
    dtype=float,
).assign(RELSHIPP=20.0)


def row_groups(dataset):
    return [dataset.groups.names[code] for code in dataset.groups.codes]


def test_the_papers_filter_and_outcome():
    dataset = census_dataset(PEOPLE, "People", "White / non-White")
    assert dataset.outcomes == pytest.approx(np.log([50_001, 50_002, 10]))
    assert row_groups(dataset) == ["White", "Non-White", "Non-White"]
    assert list(dataset.features) == ["AGEP", "COW", "RELSHIPP", "SEX"]
    assert dataset.about.log_money and dataset.weights is None
    assert (
        dataset.about.notes[0] == "Features of the paper that this file lacks: SCHL, MAR, OCCP, POBP, WKHP."
    )
    assert all(words in " ".join(dataset.about.notes) for words in ("top-codes", "race in 2020", "ADJINC"))
    assert dataset.table_mask.tolist() == [False] * 4 + [True] * 3
    assert dataset.about.notes[-4:] == (
        "Left out 1 row aged 18 or under.",
        "Left out 1 row with no class of worker.",
        "Left out 1 row with no positive income.",
        "Left out 1 row outside the chosen groups.",
    )


@pytest.mark.parametrize(
    ("grouping", "expected"),
    [
        ("White / Black / Asian", ["White", "Asian"]),
        ("All races", ["White", "Asian", "Some other race"]),
        ("Sex", ["Male", "Female", "Male", "Female"]),
        ("Race × sex", ["White × Female", "Asian × Male", "Some other race × Female"]),
    ],
)
def test_groupings(grouping, expected):
    dataset = census_dataset(PEOPLE, "People", grouping)
    assert row_groups(dataset) == expected
    assert set(dataset.groups.names) == set(expected)
    assert ("SEX" in dataset.features) == ("sex" not in grouping.lower())


@pytest.mark.parametrize("factors", [[1_120_000, 1_000_000, 1_050_000], [1.12, 1, 1.05]])
def test_a_five_year_file_is_put_into_one_years_dollars(factors):
    frame = PEOPLE[4:].assign(ADJINC=factors)
    assert np.expm1(census_dataset(frame, "P", "Sex").outcomes) == pytest.approx([56_000, 50_001, 9.45])
    assert census_dataset(frame, "P", "Sex", over_50k=True).outcomes.tolist() == [1, 1, 0]
    with pytest.raises(InputError, match="ADJINC must hold"):
        census_dataset(frame.assign(ADJINC=0), "P", "Sex")


def test_segments_have_readable_names():
    dataset = census_dataset(PEOPLE[4:].assign(OCCP=[1020, 4720, None]), "P", "Sex", segments="Occupation")
    assert dataset.segments.names == ("Computing, science", "Sales")
    assert dataset.about.account.left_out == (("with no segment", 1),)


def test_weights_and_high_income():
    assert census_dataset(PEOPLE, "People", "All races", weighted=True).weights.tolist() == [7, 3]
    dataset = census_dataset(PEOPLE, "People", "All races", over_50k=True)
    assert (dataset.outcomes.tolist(), dataset.about.kind) == ([0, 1, 0], "probability")


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (PEOPLE.drop(columns="SEX"), "no grouping 'Sex'"),
        (PEOPLE.drop(columns="PWGTP"), "no survey weights"),
        (PEOPLE.rename(columns={"PINCP": "PINCP_GT_50K"}), "only predict income over"),
        (PEOPLE.assign(AGEP=5), "No rows of People are left. Left out 7 rows aged 18"),
        (PEOPLE[["PINCP", "SEX", "PWGTP"]], "no feature"),
    ],
)
def test_clear_errors(frame, message):
    with pytest.raises(InputError, match=message):
        census_dataset(frame, "People", "Sex", weighted=True)


def test_california_workers(real_data):
    frame = read_census_file(real_data / "acs-ca-2018-workers.csv.gz", "workers")
    assert census_options(frame) == CensusOptions(tuple(GROUPINGS), False, True, ("Education", "Occupation"))
    dataset = census_dataset(frame, "Workers", "White / non-White")
    assert len(dataset.outcomes) == 33_985
    assert "RELP, WKHP" in dataset.about.notes[0]
    test = score_dataset(dataset, "boosting").test
    assert 1 - np.mean((test.scores - test.outcomes) ** 2) / test.outcomes.var() == pytest.approx(
        0.46, abs=0.02
    )


def test_extract_with_only_a_label(real_data):
    frame = read_census_file(real_data / "acs-ca-2018-over-50k.csv.gz", "over 50k")
    assert not census_options(frame).has_income
    dataset = census_dataset(frame, "Over 50k", "White / non-White", over_50k=True)
    assert dataset.features.shape == (88_331, 9)
    assert set(dataset.outcomes) == {0, 1}


def test_extract_with_weights(real_data):
    frame = read_census_file(real_data / "acs-2018-weighted.csv.gz", "weighted")
    dataset = census_dataset(frame, "Weighted", "Race × sex", weighted=True)
    assert len(dataset.weights) == 19_164
    assert "COW > 0" in dataset.about.notes[1]
    assert "Alaska Native" in score_dataset(dataset, "linear").about.notes[-1]
