import pytest

from fairviz.errors import InputError
from fairviz.studies import income_sample, published
from fairviz.studies.runner import CensusTable, Request, run_study, stored_study

pytestmark = pytest.mark.usefixtures("empty_cache")
TWO, THREE = "acs-two-groups", "acs-three-groups"


def request_for(frame, title="people.csv", quick=True):
    return Request(quick, CensusTable(title, frame))


@pytest.fixture
def small_paper(monkeypatch):
    monkeypatch.setattr(published, "ACS_ROWS", 800)
    monkeypatch.setattr(published, "ACS_THREE_ROWS", 700)


def test_only_the_same_records_find_a_visitors_results(people, empty_cache):
    result = run_study(TWO, request_for(people), workers=1)
    assert "people.csv has 800 rows after the paper's filter, not 207,019" in result.notes[0]
    assert "renamed.csv" in stored_study(TWO, request_for(people.copy(), "renamed.csv")).notes[0]
    assert stored_study(TWO, Request(quick=True)) is None
    assert not any("people.csv" in path.read_text() for path in empty_cache.iterdir())
    people.loc[0, "PINCP"] += 1
    assert stored_study(TWO, request_for(people)) is None


def test_a_study_that_may_not_store_leaves_nothing(people, empty_cache):
    assert not run_study(TWO, request_for(people), workers=1, store=False).from_cache
    assert not list(empty_cache.rglob("*.json"))


@pytest.mark.usefixtures("small_paper")
def test_a_downloaded_file_with_the_papers_rows_is_compared(people, monkeypatch):
    monkeypatch.setattr(income_sample, "cached_census", lambda *key: {("CA", 2018): people}[key])
    result = run_study(THREE, Request())
    assert result.notes[0].startswith("This is the paper's sample")
    assert "of 3 published numbers" in result.notes[1]
    assert "different sample" not in result.tables[0].title
    assert "White, 120; Black, 45; Asian, 45" in " ".join(result.notes)


@pytest.mark.usefixtures("small_paper")
def test_the_papers_rows_without_its_features_are_a_different_sample(people):
    result = run_study(TWO, request_for(people.drop(columns="WKHP")), workers=1)
    assert "different sample" in result.notes[0] and "lacks some of its features" in result.notes[0]


def test_unsuitable_files_are_refused(people):
    for column in ("PINCP", "RAC1P"):
        with pytest.raises(InputError, match="need the columns PINCP and RAC1P"):
            run_study(TWO, request_for(people.drop(columns=column)))
    with pytest.raises(InputError, match="enough rows only for White and Black"):
        run_study(THREE, request_for(people[:560]))


def test_parity_is_cheap_on_the_bundled_california_records():
    result = run_study(TWO, Request(quick=True), workers=1)
    means = result.tables[0].frame.set_index("Quantity")["Our mean"]
    assert "different sample from the paper's: 33,985 rows of the bundled" in result.notes[0]
    assert means["Test R², unadjusted"] == pytest.approx(0.46, abs=0.02)
    assert 0 < means["R² lost at τ = 0"] < 0.01
    assert means["Test W1 gap, τ = 0"] < means["Test W1 gap, unadjusted"] / 3
