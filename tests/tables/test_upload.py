import numpy as np
import pytest

from fairviz.datasets.example import example_file
from fairviz.datasets.from_table import dataset_of
from fairviz.errors import InputError
from fairviz.models import score_dataset
from fairviz.tables.reading import read_table
from fairviz.tables.roles import Columns, suggest_columns


def build(text, **columns):
    return dataset_of(read_table(text.replace(" ", "\n").encode()), Columns(("g",), **columns))


def test_example_file():
    table = read_table(example_file())
    assert example_file() == example_file()
    assert (table.n_rows, table.column("id")[0].as_py()) == (4_000, "000001")
    assert suggest_columns(table) == Columns(("group",), "score", "outcome")
    with pytest.raises(InputError, match="like an ID"):
        dataset_of(table, Columns(("id",), "score"))


def test_incomplete_rows_are_counted_by_cause():
    text = "g,s,y,w,p a,1,1,0,Train ,1,1,1,test c,NA,1,1,test a,1,,1,test "
    text += "a,1,1,,test a,1,1,1,  b,2,5,3,eval Total,9,9,9,"
    data = build(text, score="S", outcome="y", weight="w", split="p")
    assert np.flatnonzero(data.table_mask).tolist() == [0, 3, 6]
    assert (data.groups.labels, data.groups.codes.tolist()) == (("a", "b"), [0, 0, 1])
    assert (data.weights.tolist(), data.is_calibration.tolist()) == ([0, 1, 3], [True, False, False])
    assert data.about.notes == (
        "Skipped 1 empty row.",
        "Left out 1 row of totals.",
        *(f"Left out 1 row with no {role}." for role in ("group", "score", "weight", "split value")),
        "No rows are left in 1 group: c.",
    )


@pytest.mark.parametrize(("one", "zero"), [("yes", "no"), ("Y", "N"), ("P", "F"), ("approved", "denied")])
def test_two_valued_outcomes(one, zero):
    data = build(f"g,s,y a,1,{one} b,0,{zero} b,0,NA", score="s", outcome="y")
    np.testing.assert_array_equal(data.outcomes, [1, 0, np.nan])
    assert data.about.notes[0] == f"In 'y', '{one}' is the event (1), and '{zero}' is not (0)."


@pytest.mark.parametrize(
    ("score", "outcome", "kind"),
    [
        (0.5, 1, "probability"),
        (-2, 0, "ranking"),
        (9, 1, "ranking"),
        (0.5, 2, "probability"),
        (1.5, 2, "value"),
    ],
)
def test_kind(score, outcome, kind):
    assert build(f"g,s,y a,{score},{outcome} b,0,0", score="s", outcome="y").about.kind == kind


def test_scores_below_zero_are_logits_only_if_that_fits():
    random = np.random.default_rng(0)
    chances = random.uniform(0.01, 0.99, 2000)
    outcomes = (random.random(2000) < chances).astype(int)

    def kind(scores):
        rows = " ".join(f"a,{score},{outcome}" for score, outcome in zip(scores, outcomes, strict=True))
        return build(f"g,s,y {rows}", score="s", outcome="y").about.kind

    assert kind(np.log(chances / (1 - chances))) == "logit"
    assert kind(chances - 0.02) == kind(100 * chances - 20) == "ranking"


@pytest.mark.parametrize(("high", "low", "outcomes"), [("Default", "Repaid", [1, 0]), ("no", "yes", [0, 1])])
def test_the_label_with_higher_scores_is_one_unless_the_other_says_yes(high, low, outcomes):
    assert build(f"g,s,y a,9,{high} b,2,{low}", score="s", outcome="y").outcomes.tolist() == outcomes


def rows_of(*columns):
    return " ".join(",".join(map(str, row)) for row in zip(*columns, strict=True))


@pytest.mark.parametrize(("low", "high"), [(1, 2), (2, 1), (-1, 1), (0, 100)])
def test_any_two_values_beside_probabilities_are_classes(low, high):
    text = f"g,s,y a,0.2,{low} b,0.8,{high} a,0.7,{high}"
    data = build(text, score="s", outcome="y")
    assert (data.about.kind, data.outcomes.tolist()) == ("probability", [0, 1, 1])
    assert data.about.columns.event == str(high) and f"'{high}' is the event" in data.about.notes[0]
    assert build(text, score="s", outcome="y", event=low).outcomes.tolist() == [1, 0, 0]


@pytest.mark.parametrize(("no", "yes"), [("0", "1"), ("no", "yes")])
def test_scores_that_run_against_the_outcome_get_a_question(no, yes):
    points = np.arange(300, 900, 3)
    defaulted = np.random.default_rng(0).random(200) < (900 - points) / 600
    text = "g,s,y " + rows_of("ab" * 100, points, np.where(defaulted, yes, no))
    with pytest.raises(InputError, match=rf"AUC 0\.[12]\d .*“Event” on the page, or --event {no}"):
        build(text, score="s", outcome="y")
    assert np.array_equal(build(text, score="s", outcome="y", event=no).outcomes, ~defaulted)
    assert np.array_equal(build(text, score="s", outcome="y", event=yes).outcomes, defaulted)


def test_a_column_called_weight_is_a_feature():
    columns = suggest_columns(read_table(b"Sex,Height,Weight,price\nF,160,55,1\nM,180,80,2\nF,170,61,4\n"))
    assert (columns.weight, columns.features) == (None, ("Height", "Weight"))


def test_segments_people_and_words():
    text = "g,s,job,id a,$1,x,07 b,$2,,07 b,$3,y, a,$4,y,7 b,$5,x,07"
    data = build(text, score="s", segments=("job",), cluster="id", title="Pay", higher_is_better=False)
    assert data.about.account.left_out == (("with no segment", 1), ("with nothing in 'id'", 1))
    assert (data.segments.codes.tolist(), data.clusters.tolist()) == ([0, 1, 0], [0, 1, 0])
    about = data.about
    assert (about.kind, about.unit, about.title, about.higher_is_better) == ("money", "$", "Pay", False)


@pytest.mark.parametrize(
    ("names", "white"), [(("p_white", "p_non_white"), 0.25), (("p_non_white",), 0.25), (("other",), 0.1)]
)
def test_probability_columns_find_their_groups(names, white):
    text = "g,s,p_white,p_non_white,other White,1,.25,.75,.1 Non-White,1,.5,.5,.5"
    data = build(text, score="s", probabilities=names)
    assert data.groups.labels == ("Non-White", "White")
    assert data.group_probabilities[0] == pytest.approx([1 - white, white])
    assert bool(data.about.notes) == (names == ("other",))


def test_compas_rows_add_up(real_data):
    table = read_table(real_data / "compas-deciles.csv")
    scored = score_dataset(dataset_of(table, suggest_columns(table)), "given")
    account = scored.about.account
    assert (account.total, account.used, len(scored.members)) == (7_214, 7_164, 4)
    assert (account.calibration, account.held_out) == tuple(map(sum, scored.sizes))


def test_features():
    data = build("g,y,n,t a,1,1.5,Y b,0,N,N a,0,2,", outcome="y", features=("g", "y", "n", "t"))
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
        ("g,s,x a,2,1 a,3,2 a,3,3", {"outcome": "x", "kind": "ranking"}, "outcome of 0 and 1"),
        ("g,s a,2", {"outcome": "s"}, "two roles"),
        ("g,s,x a,2,u b,1,v", {"outcome": "x", "event": "w"}, "must be 'u' or 'v'"),
        ("g,s,x a,2,NA b,1,", {"outcome": "x"}, "none of them has an outcome"),
        ("g,s,x,id a,1,fit,7 b,1,test,7", {"split": "x", "cluster": "id"}, "such as '7', on both sides"),
        ("g,s,x a,1,30 b,1,70", {"probabilities": ("x",)}, "holds 70"),
        ("g,s,x,z a,1,.3,.3 b,1,.5,.5", {"probabilities": ("x", "z")}, "come to 0.6"),
        ("g,s,x,y a,.9,9,1 b,.1,2,0", {"outcome": "y", "other_scores": ("x",)}, "one scale"),
        ("g,s a,2", {"segments": ("g",)}, "two roles"),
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
        ("acs-2018-weighted.csv.gz", 27_111, 22_774, ("SEX", None, "PINCP", None), "value"),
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
    data = dataset_of(table, columns)
    assert (table.n_rows, np.isfinite(data.outcomes).sum(), data.about.kind) == (rows, kept, kind)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("pums-dictionary-2018.csv.gz", "has 5 cells but the header has 7"),
        ("pums-dictionary-2019.csv.gz", "has 5 cells but the header has 7"),
        ("pums-person-header-2017.csv", "no rows"),
    ],
)
def test_real_files_that_are_not_tables(real_data, file, message):
    with pytest.raises(InputError, match=message):
        read_table(real_data / file)
