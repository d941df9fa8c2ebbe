import socket

import pytest

from fairviz.dashboard import state
from tests import awkward
from tests.dashboard.steps import labelled, scene, sent, upload, visit, works


def test_the_example_goes_from_data_to_export(app):
    labelled(visit(app, "data").button, "Try an example").click().run()
    assert app.success[0].value.replace("\\", "") == "Ready: 4,000 rows in 3 groups."
    assert visit(app, "explore").dataframe[1].value["Held-out rows"].sum() == pytest.approx(2000, abs=2)
    assert len(visit(app, "export").get("download_button")) == 6


@pytest.mark.parametrize("name", awkward.tables())
def test_degenerate_data_works_on_every_page(app, name):
    works(upload(app, "table.csv", awkward.tables()[name].to_csv(index=False).encode()))
    for page in ("explore", "evidence", "compare", "present"):
        words = " ".join(sent(visit(app, page))["settled"]["texts"])
        assert "nan" not in words and "inf" not in words
    visit(app, "export")


def test_an_upload_never_enters_the_shared_cache(app, monkeypatch):
    monkeypatch.setattr(state, "SHARED", object())
    upload(app, "table.csv", awkward.plain().to_csv(index=False).encode())
    assert scene(visit(app, "explore"))["baseline"] == pytest.approx(2, abs=0.4)


def test_an_id_as_the_group_gets_a_message_and_no_stale_result(app):
    upload(app, "table.csv", awkward.plain().to_csv(index_label="id").encode())
    assert "like an ID" in labelled(app.multiselect, "Group").set_value(["id"]).run().error[0].value
    assert "Data page" in visit(app, "explore").info[0].value


def test_a_broken_file_gets_a_message(app):
    assert "table" in upload(app, "table.parquet", b"PAR1 and no more").error[0].value


def test_ties_show_both_frontiers(app, real_data):
    upload(app, "deciles.csv", (real_data / "compas-deciles.csv").read_bytes())
    names = [trace["name"] for trace in scene(visit(app, "explore"))["figures"][2]["data"]]
    assert {"Ties kept", "Ties split by lottery"} <= set(names)
    assert "lottery" in app.info[0].value


def test_features_train_a_model(app, real_data):
    upload(app, "students.csv", (real_data / "student-por.csv").read_bytes())
    assert visit(app, "explore").selectbox(key="model").value == "boosting"
    assert "training" in " ".join(text.value for text in visit(app, "export").markdown)


@pytest.mark.parametrize(
    ("file", "measure"), [("acs-ca-2018-workers.csv.gz", "R²"), ("acs-ca-2018-over-50k.csv.gz", "Log loss")]
)
def test_census_extracts_open(app, real_data, file, measure):
    app.run().selectbox(key="data").set_value("census_file").run()
    app.file_uploader(key="census_upload").set_value(
        (file, (real_data / file).read_bytes(), "application/gzip")
    ).run()
    assert works(app).dataframe[1].value["Group"].tolist() == ["White", "Non-White"]
    assert measure in scene(app)["html"]


def test_a_download_waits_for_a_click_and_says_when_there_is_no_network(app, monkeypatch):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        monkeypatch.setenv("FAIRVIZ_CENSUS_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        works(app.run().selectbox(key="data").set_value("census").run())
        assert "csv_pca.zip" in labelled(app.button, "Download").click().run().error[0].value.replace(
            "\\", ""
        )
    assert "2020" in app.number_input(key="year").set_value(2020).run().error[0].value


def test_bounds_do_not_follow_to_another_file_of_the_same_name(app):
    app.query_params.update(lower="10")
    for shift in (0, 1):
        table = awkward.plain()
        upload(app, "scores.csv", table.assign(score=table.score + shift).to_csv(index=False).encode())
        assert visit(app, "explore").number_input(key="lower").value is None
        works(app.number_input(key="lower").set_value(10).run())
