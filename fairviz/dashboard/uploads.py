"""A visitor's own file, and the choice of its columns."""

from collections.abc import Callable
from dataclasses import dataclass, field

import streamlit as st

from fairviz.dashboard import census_controls, navigation, state, url
from fairviz.dashboard.settings import Scoring, TableSource
from fairviz.dashboard.sources import CENSUS_FILE, OWN_FILE
from fairviz.datasets.census_file import is_person_table
from fairviz.datasets.dataset import Dataset
from fairviz.inputs.checks import MAX_SEED
from fairviz.models.partition import split_dataset
from fairviz.models.pooling import SmallGroups
from fairviz.rules.kinds import ScoreKind
from fairviz.tables.numerals import Mark
from fairviz.tables.reading import read_table
from fairviz.tables.roles import Columns, suggest_columns
from fairviz.tables.table import Table

FILE_TYPES = ("csv", "tsv", "txt", "gz", "xlsx", "xlsm", "xls", "ods", "parquet", "zip")
_MARKS: dict[Mark | None, str] = {None: "Work it out", ".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
_KINDS: dict[ScoreKind | None, str] = {
    None: "Work it out",
    "value": "A prediction of the outcome",
    "probability": "A probability",
    "logit": "Log-odds (a logit)",
    "mean": "An expected count",
    "ranking": "A rank or points",
}


@dataclass
class _Upload:
    name: str
    content: bytes
    fingerprint: str
    sheets: tuple[str, ...] = ()
    read_as: tuple[str | None, Mark | None] | None = None
    table: Table | None = None
    suggested: Columns = field(default_factory=lambda: Columns(()))


def on_upload() -> None:
    if file := st.session_state.upload:
        open_content(file.name, file.getvalue)
    else:
        _close()


def open_content(name: str, read: Callable[[], bytes]) -> None:
    _close()
    content = read()
    st.session_state.own_file = _Upload(name, content, state.fingerprint(name.encode() + content))
    select_own_data()


def select_own_data() -> None:
    url.put("data", OWN_FILE)


def use(source: TableSource) -> None:
    st.session_state.own_source = source


def opened_table() -> tuple[str, Table] | None:
    """The table as the visitor wants it read, and a fingerprint of both."""
    # Until the columns pass their checks again, no page may show the last choice as this one.
    st.session_state.pop("own_source", None)
    upload: _Upload | None = st.session_state.get("own_file")
    if upload is None:
        return None
    if upload.name.lower().endswith(".zip"):
        _census_button(upload, "A zip can only be a Census person file.")
        return None
    left, right, _ = st.columns(3)
    mark = left.selectbox(
        "Decimal mark",
        list(_MARKS),
        format_func=_MARKS.__getitem__,
        key=f"mark_{upload.fingerprint}",
        persist_state="session",
    )
    key = f"sheet_{upload.fingerprint}"
    read_as = st.session_state.get(key), mark
    try:
        if upload.read_as != read_as:
            with st.spinner("Reading the file"):
                table = read_table(upload.content, upload.name, sheet=read_as[0], decimal=mark)
                upload.sheets, upload.suggested = table.sheets, suggest_columns(table)
            upload.table, upload.read_as = table, read_as
    finally:
        # An unreadable sheet must not hide the way to another.
        if len(upload.sheets) > 1:
            right.selectbox(
                "Sheet", upload.sheets, None, placeholder="The first table", key=key, persist_state="session"
            )
    assert upload.table is not None
    return f"{upload.fingerprint}{read_as}", upload.table


def offer_census(table: Table) -> None:
    if is_person_table(table.columns):
        _census_button(
            st.session_state.own_file,
            "These look like Census columns. As a Census file, it gets the paper's filter, log income "
            "and named groups.",
        )


def choose_columns(fingerprint: str, table: Table) -> TableSource:
    suggested, names = st.session_state.own_file.suggested, table.columns

    def kept(role: str) -> dict:
        return {
            "key": f"{role}_{st.session_state.own_file.fingerprint}_{hash(names)}",
            "persist_state": "session",
        }

    def one(label: str, meaning: str, guess: str | None, placeholder: str = "None") -> str | None:
        # A box that starts empty can be cleared again, so the guess goes in through the session.
        st.session_state.setdefault(kept(label)["key"], guess)
        return st.selectbox(label, names, None, help=meaning, placeholder=placeholder, **kept(label))

    ways = ("Scores from my model", "Features to train a model on")
    has_scores = (
        st.radio("My file has", ways, int(bool(suggested.features)), horizontal=True, **kept("way"))
        == ways[0]
    )
    left, middle, right = st.columns(3)
    score = split = None
    features: list[str] = []
    with left:
        if has_scores:
            score = one("Score", "The predictions to adjust.", suggested.score, "Choose a column")
        groups = st.multiselect(
            "Group",
            names,
            suggested.groups,
            help="Several columns form crossed groups, such as race × sex.",
            **kept("groups"),
        )
    with middle:
        outcome = one(
            "Outcome",
            "What really happened. Without it, the cost is shown as how far predictions move.",
            suggested.outcome,
        )
        weight = one("Weight", "How many people each row stands for.", suggested.weight)
    with right:
        if has_scores:
            split = one(
                "Calibration or test",
                "A column that marks each row. Without it, rows are split in half at random.",
                suggested.split,
            )
        kind = st.selectbox(
            "A score is",
            list(_KINDS),
            format_func=_KINDS.__getitem__,
            help="This decides how accuracy is measured.",
            **kept("kind"),
        )
    if not has_scores:
        features = st.multiselect(
            "Features",
            names,
            suggested.features,
            help="Leave out anything that gives the outcome away.",
            **kept("features"),
        )
    if not groups:
        st.info("Choose the column that holds each person's group.")
        navigation.end_page()
    return TableSource(
        fingerprint, table, Columns(tuple(groups), score, outcome, weight, split, tuple(features), kind)
    )


def expected_notes(dataset: Dataset) -> tuple[str, ...]:
    """What the other pages will leave out or pool, at the sidebar's present settings."""
    seed = url.read_number("seed", Scoring.seed, 0, MAX_SEED)
    small: SmallGroups = "drop" if url.read("small") == ["drop"] else "pool"
    return split_dataset(dataset, seed, small)[0].about.notes


def _census_button(upload: _Upload, reason: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        st.write(reason)
        clicked = st.button("Open as a Census file")
    if clicked:
        census_controls.open_file(upload.content, upload.name)
        url.put("data", CENSUS_FILE)
        st.switch_page(navigation.page("explore"))


def _close() -> None:
    for key in ("own_file", "own_source"):
        st.session_state.pop(key, None)
    state.forget_results()
