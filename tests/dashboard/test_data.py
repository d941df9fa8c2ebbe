import io
import socket

import numpy as np
import pandas as pd
import pytest

from fairviz.dashboard import state
from tests import awkward
from tests.dashboard.steps import (
    click,
    enter,
    labelled,
    scene,
    tables,
    texts,
    upload,
    upload_table,
    visit,
    words,
    works,
)

ANALYSES = ("explore", "evidence", "compare", "export", "present")


def test_the_example_goes_from_data_to_export(app, download):
    assert "Ready: 4,000 rows in 3 groups." in words(click(visit(app, "data"), "Try an example"))
    assert tables(visit(app, "explore"))[1]["Held-out rows"].sum() == pytest.approx(2000, abs=2)
    assert len(pd.read_csv(io.BytesIO(download(visit(app, "export"), "CSV")))) == 4000


@pytest.mark.parametrize("name", awkward.tables())
def test_degenerate_data_works_on_every_page(app, name):
    works(upload_table(app, awkward.tables()[name]))
    for page in ("explore", "evidence", "compare", "present"):
        shown = " ".join(texts(visit(app, page)).values()).split()
        assert not {"nan", "inf"} & {word.strip("+−$%.,") for word in shown}
    visit(app, "export")


def test_an_upload_never_enters_the_shared_cache(app, monkeypatch):
    monkeypatch.setattr(state, "SHARED", object())
    upload_table(app, awkward.plain())
    assert scene(visit(app, "explore"))["track"]["amounts"][-1] == pytest.approx(2, abs=0.4)


def test_an_id_as_the_group_gets_a_message_and_no_stale_result(app):
    upload_table(app, awkward.plain().reset_index(names="id"))
    assert "like an ID" in words(enter(app, "multiselect", "Group", ["id"]))
    assert "like an ID" in words(app.switch_page("pages/explore.py").run()) and not tables(app)


def test_a_broken_file_gets_a_message(app):
    assert "table" in upload(app, "table.parquet", b"PAR1 and no more").error[0].value


def test_row_counts_add_up_and_ties_show_both_frontiers(app, real_data):
    upload(app, "deciles.csv", (real_data / "compas-deciles.csv").read_bytes())
    assert "Ready: 7,164 rows in 4 groups" in words(app) and "50 left out" in words(app)
    figures = scene(visit(app, "explore"))["figures"]
    assert {"Ties kept", "Ties split by lottery"} <= {
        trace["name"] for one in figures for trace in one["data"]
    }
    assert "lottery" in app.info[0].value


def test_features_train_a_model(app, real_data, download):
    upload(app, "students.csv", (real_data / "student-por.csv").read_bytes())
    assert visit(app, "explore").selectbox(key="model").value == "boosting"
    download(visit(app, "export"), "CSV")
    assert "training" in words(app)


def test_weights_are_never_assumed_and_then_said_on_every_page(app):
    upload_table(app, awkward.plain().assign(weight=np.arange(600) % 5 + 1))
    assert labelled(app.selectbox, "Weight").value is None and "weighted" not in words(app)
    assert "weighted by weight" in words(enter(app, "selectbox", "Weight", "weight"))
    for page in ANALYSES:
        assert "Weighted by weight" in words(visit(app, page))


def test_a_file_without_a_header(app):
    upload(app, "people.data", awkward.plain().to_csv(index=False, header=False).encode())
    assert "Header row" in words(app)
    assert "600 rows and 4 columns" in words(enter(app, "selectbox", "Header row", 0))


def test_a_sheet_can_be_chosen_when_the_first_is_unusable(app):
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        pd.DataFrame().to_excel(writer, sheet_name="Cover")
        awkward.plain().head(60).to_excel(writer, sheet_name="Old", index=False)
        awkward.plain().to_excel(writer, sheet_name="Private name", index=False)
    enter(upload(app, "book.xlsx", book.getvalue()), "selectbox", "Sheet", "Private name")
    assert "Ready: 600 rows" in words(app) and "Private" not in str(app.query_params)


def test_scores_that_run_against_the_outcome_get_a_question(app):
    table = awkward.plain()
    table = table.assign(score=1 / (1 + np.exp(1 - table.score)), outcome=(table.outcome < 1).astype(int))
    assert "run against the outcome" in words(upload_table(app, table))
    assert "Ready" in words(works(enter(app, "selectbox", "Event", "0")))


def test_choices_on_the_data_page_outlast_other_pages(app):
    upload_table(app, awkward.plain().assign(score=lambda rows: 100 + rows.score))
    enter(app, "selectbox", "What a score is", "money")
    enter(app, "selectbox", "Decimal mark", ".")
    enter(app, "selectbox", "Outcome", None)
    enter(app, "text_input", "Currency", "£")
    enter(app, "radio", "For the person", False)
    assert "£" in texts(visit(app, "explore"))["cards.1"]
    visit(app, "data")
    kept = [labelled(app.selectbox, label).value for label in ("What a score is", "Decimal", "Outcome")]
    assert kept == ["money", ".", None] and labelled(app.radio, "For the person").value is False


def test_the_same_file_finds_its_columns_from_the_link(app, open_app):
    table = awkward.plain().assign(side=np.arange(600) % 2)
    enter(upload_table(app, table), "multiselect", "Group", ["side"])
    for other, expected in ((table, ["side"]), (table.head(599), ["group"])):
        later = open_app(**app.query_params)
        assert "Open your file again" in words(later.run())
        assert labelled(upload_table(later, other).multiselect, "Group").value == expected


def test_bounds_do_not_follow_to_another_file_of_the_same_name(open_app):
    app = open_app(lower="10")
    for shift in (0, 1):
        upload_table(app, awkward.plain().assign(outcome=shift))
        assert visit(app, "explore").number_input(key="lower").value is None
        works(app.number_input(key="lower").set_value(-10.5).run())
        assert "10.5" not in str(app.query_params)


def test_closing_a_file_leaves_nothing_of_it(app):
    click(visit(upload_table(app, awkward.plain()), "compare"), "Pin")
    click(app, "Close table")
    assert not app.session_state.open_files
    assert app.session_state.visit.values == {"data": ["own"]}


@pytest.mark.parametrize(
    ("file", "measure"), [("acs-ca-2018-workers.csv.gz", "R²"), ("acs-ca-2018-over-50k.csv.gz", "AUC")]
)
def test_census_extracts_open(open_app, real_data, file, measure):
    app = open_app(data="census_file", model="linear").run()
    app.file_uploader[0].set_value((file, (real_data / file).read_bytes(), "application/gzip")).run()
    assert tables(works(app))[1]["Group"].tolist() == ["White", "Non-White"]
    assert measure in scene(app)["html"]


def test_census_opening_is_offered_where_it_works(app, real_data):
    table = pd.read_csv(real_data / "acs-ca-2018-workers.csv.gz", nrows=2000)
    assert "Census" not in words(upload_table(app, table.drop(columns="PINCP")))
    works(click(upload(app, "people.parquet", table.to_parquet()), "Open as a Census file"))
    assert app.selectbox(key="data").value == "census_file" and tables(app)


def test_a_download_waits_for_a_click_and_says_when_there_is_no_network(open_app, monkeypatch):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        monkeypatch.setenv("FAIRVIZ_CENSUS_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        app = click(works(open_app(data="census").run()), "Download")
        assert "csv_pca.zip" in app.error[0].value.replace("\\", "")
    assert "2020" in app.number_input(key="year").set_value(2020).run().error[0].value


@pytest.mark.parametrize("n_groups", [3, 7])
def test_names_stay_text_in_short_and_long_tables(app, n_groups):
    names = [f"<b>{'Long name ' * 6}{number}</b> &amp; *" for number in range(n_groups)]
    scores = np.random.default_rng(0).normal(size=400 * n_groups)
    upload_table(app, pd.DataFrame({"score": scores, "group": names * 400}))
    pairs, groups = tables(visit(app, "explore"))
    assert groups["Group"].tolist() == names and groups["All rows"].tolist() == [400] * n_groups
    assert len(pairs) == n_groups * (n_groups - 1) // 2 and f"{names[0]} and {names[1]}" in set(pairs["Pair"])
