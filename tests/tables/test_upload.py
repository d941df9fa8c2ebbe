import numpy as np
import pytest

from fairviz.datasets.example import example_file
from fairviz.datasets.from_table import build_dataset
from fairviz.errors import InputError
from fairviz.tables.reading import read_table
from fairviz.tables.roles import Columns, suggest_columns


def build(text, **columns):
    return build_dataset(read_table(text.replace(" ", "\n").encode()), Columns(("g",), **columns))


def test_example_file():
    table = read_table(example_file())
    assert example_file() == example_file()
    assert (table.n_rows, table.column("id")[0].as_py()) == (4_000, "000001")
    assert suggest_columns(table) == Columns(("group",), "score", "outcome", "weight")
    with pytest.raises(InputError, match="like an ID"):
        build_dataset(table, Columns(("id",), "score"))


def test_incomplete_rows_are_counted_by_cause():
    text = "g,s,y,w,p a,1,1,0,Train ,1,1,1,test c,NA,1,1,test a,1,,1,test "
    text += "a,1,1,,test a,1,1,1,  b,2,5,3,eval Total,9,9,9,"
    data, kept = build(text, score="S", outcome="y", weight="w", split="p")
    assert np.flatnonzero(kept).tolist() == [0, 6]
    assert (data.groups.labels, data.groups.codes.tolist()) == (("a", "b"), [0, 1])
    assert (data.weights.tolist(), data.is_calibration.tolist()) == ([0, 3], [True, False])
    assert data.about.notes == (
        "Skipped 1 empty row.",
        "Left out 1 row of totals.",
        *(
            f"Left out 1 row with no {role}."
            for role in ("group", "score", "outcome", "weight", "split value")
        ),
        "No rows are left in 1 group: c.",
    )


@pytest.mark.parametrize(("one", "zero"), [("yes", "no"), ("Y", "N"), ("P", "F"), ("approved", "denied")])
def test_two_valued_outcomes(one, zero):
    data, _ = build(f"g,s,y a,1,{one} b,0,{zero} b,0,NA", score="s", outcome="y")
    assert data.outcomes.tolist() == [1, 0]
    assert data.about.notes[0] == f"In 'y', '{one}' counts as 1 and '{zero}' as 0."


@pytest.mark.parametrize(
    ("score", "outcome", "kind"),
    [(0.5, 1, "probability"), (-2, 0, "ranking"), (9, 1, "ranking"), (0.5, 2, "value")],
)
def test_kind(score, outcome, kind):
    assert build(f"g,s,y a,{score},{outcome} b,0,0", score="s", outcome="y")[0].about.kind == kind


def test_scores_below_zero_are_logits_only_if_that_fits():
    random = np.random.default_rng(0)
    chances = random.uniform(0.01, 0.99, 2000)
    outcomes = (random.random(2000) < chances).astype(int)

    def kind(scores):
        rows = " ".join(f"a,{score},{outcome}" for score, outcome in zip(scores, outcomes, strict=True))
        return build(f"g,s,y {rows}", score="s", outcome="y")[0].about.kind

    assert kind(np.log(chances / (1 - chances))) == "logit"
    assert kind(chances - 0.02) == kind(100 * chances - 20) == "ranking"


@pytest.mark.parametrize(("high", "low", "outcomes"), [("Default", "Repaid", [1, 0]), ("no", "yes", [0, 1])])
def test_the_label_with_higher_scores_is_one_unless_the_other_says_yes(high, low, outcomes):
    assert build(f"g,s,y a,9,{high} b,2,{low}", score="s", outcome="y")[0].outcomes.tolist() == outcomes


def test_features():
    data, _ = build("g,y,n,t a,1,1.5,Y b,0,N,N a,0,2,", outcome="y", features=("g", "y", "n", "t"))
    assert list(data.features) == ["n", "t"]
    np.testing.assert_array_equal(data.features["n"], [1.5, np.nan, 2])
    assert data.features["t"].cat.codes.tolist() == [1, 0, -1]
    assert data.about.kind == "probability"


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("g,s,x a,1,-1", {"weight": "x"}, "weight -1 is negative"),
        ("g,s,x a,1,0", {"weight": "x"}, "is zero"),
        ("g,s,x a,1,dev", {"split": "x"}, "holds 'dev'"),
        ("g,s,x a,1,test", {"split": "x"}, "no calibration rows"),
        ("g,s,x a,1,u a,1,v a,1,w", {"outcome": "x"}, "two labels"),
        ("g,s a,2", {"kind": "probability"}, "between 0 and 1"),
        ("g,s,x a,2,1 a,3,2", {"outcome": "x", "kind": "ranking"}, "outcome of 0 and 1"),
        ("g,s a,2", {"outcome": "s"}, "two roles"),
        ("g,s a,NA", {}, "no complete rows"),
        ("g,s " + " ".join(f"{row % 101},1" for row in range(500)), {}, "101 groups"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_refusals(text, columns, message):
    with pytest.raises(InputError, match=message):
        build(text, score="s", **columns)


@pytest.mark.parametrize(
    ("file", "rows", "kept", "roles", "kind"),
    [
        ("acs-2018-weighted.csv.gz", 27_111, 22_774, ("SEX", None, "PINCP", "PWGTP"), "value"),
        ("acs-ca-2018-over-50k.csv.gz", 89_958, 89_958, ("SEX", None, "PINCP_GT_50K", None), "probability"),
        ("acs-ca-2018-workers.csv.gz", 34_425, 34_425, ("SEX", None, "PINCP", None), "value"),
        ("acs-us-2018-workers.parquet", 295_243, 295_243, ("Race", None, "Income", None), "value"),
        ("compas-deciles.csv", 7_214, 7_214, ("race", "decile_score", "two_year_recid", None), "ranking"),
        ("lawschool.csv.gz", 27_478, 25_324, ("race", None, "zfygpa", None), "value"),
        ("student-por.csv", 649, 649, ("sex", None, "G3", None), "value"),
    ],
)
def test_real_tables(real_data, file, rows, kept, roles, kind):
    table = read_table(real_data / file)
    columns = suggest_columns(table)
    assert (*columns.groups, columns.score, columns.outcome, columns.weight) == roles
    assert not {"CA_ROW", "PINCP_DECILE", "WGTP"} & set(columns.features)
    data, mask = build_dataset(table, columns)
    assert (table.n_rows, mask.sum(), data.about.kind) == (rows, kept, kind)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("pums-dictionary-2018.csv.gz", "line 4"),
        ("pums-dictionary-2019.csv.gz", "line 4"),
        ("pums-person-header-2017.csv", "no rows"),
    ],
)
def test_real_files_that_are_not_tables(real_data, file, message):
    with pytest.raises(InputError, match=message):
        read_table(real_data / file)
