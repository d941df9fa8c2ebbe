"""A visitor's own table: opening it, and saying how it is read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import streamlit as st
from propcache import cached_property

from fairviz.dashboard import actions, controls, navigation, open_files, url, waiting
from fairviz.dashboard.open_files import OpenFile
from fairviz.dashboard.settings import AMOUNTS, CENSUS_FILE, OWN_FILE, TableSource
from fairviz.dashboard.workspace import UNSEEN, Waiting
from fairviz.datasets.census_file import is_person_table
from fairviz.datasets.example import example_file
from fairviz.errors import InputError
from fairviz.tables import limits
from fairviz.tables.outcomes import outcome_classes
from fairviz.tables.reading import read_table, sheet_names
from fairviz.tables.roles import Columns, resolved, suggest_columns
from fairviz.tables.table import Table

FILE_TYPES = ("csv", "tsv", "txt", "data", "dat", "gz", "xlsx", "xlsm", "xls", "ods", "parquet", "zip")
COLUMN_SETTINGS = "own_column_"  # starts the name of each choice of a column
WORK_IT_OUT = "Work it out"
OPEN_AGAIN = "fairviz keeps no copy of an upload. Open the same file again, and its settings and pins return."

_MARKS = {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
_HEADERS = {0: "There is none"} | {row: f"Row {row}" for row in range(1, 101)}


@dataclass(frozen=True, eq=False)
class Reading:
    file: OpenFile
    table: Table
    fingerprint: str  # of the file and of how it was read
    _classes: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def classes(self, outcome: str) -> tuple[str, ...]:
        """The outcome's values, if it has just two."""
        if outcome not in self._classes:
            found = outcome_classes(self.table, outcome)
            self._classes[outcome] = tuple(found.names) if found else ()
        return self._classes[outcome]

    @cached_property
    def suggested(self) -> Columns:
        guess, named = suggest_columns(self.table), self.file.given.get("columns", {})
        if "score" in named:  # then no other column is guessed to matter
            guess = Columns(guess.groups)
        return resolved(self.table, replace(guess, **named)) if named else guess


def file_picker() -> None:
    label = "CSV, TSV, Excel or Parquet; text may be gzipped"
    open_files.uploader(OWN_FILE, label, FILE_TYPES, on_open=lambda: select(OWN_FILE))


def example_buttons() -> None:
    with st.container(horizontal=True):
        if actions.button("Try an example file", "example"):
            open_files.open_content(OWN_FILE, "example.csv", example_file())
            select(OWN_FILE)
        actions.download("Download the example", "example.csv", lambda _: example_file(), type="tertiary")


def select(data: str) -> None:
    """As if it had been chosen in the sidebar."""
    if url.read("data") != [data]:
        url.write("data", data)
        url.forget(*AMOUNTS, "model")


def ask_for_file() -> NoReturn:
    def prompt() -> None:
        if open_files.was_lost(OWN_FILE):
            st.title("Open your file again", anchor=False)
            st.info(OPEN_AGAIN)
            file_picker()
            open_files.close_button(OWN_FILE)
        else:
            st.info("Open a file and choose its columns on the Data page.")
        st.page_link(navigation.page("data"), label="Go to the Data page")

    navigation.end_page(prompt)


@contextmanager
def settled_on_data_page() -> Iterator[None]:
    """On any other page, a fault in how the file is described leads back there."""

    def prompt(explain: Callable[[], object]) -> None:
        explain()
        st.page_link(navigation.page("data"), label="Go to the Data page")

    try:
        yield
    except navigation.NeedsInputError as ending:
        navigation.end_page(partial(prompt, ending.prompt))
    except InputError as error:
        navigation.end_page(partial(prompt, partial(actions.show_error, error)))


def choose_reading(file: OpenFile) -> Reading:
    if file.name.lower().endswith(".zip"):
        navigation.end_page(lambda: _census_button(file, "A zip can only be a Census person file."))
    how: dict[str, Any] = {"sheet": None, "header": None, "decimal": None}
    sheets = file.workspace.reading("sheets", lambda: sheet_names(file.content))
    offered: dict[str, tuple[str, dict[Any, str]]] = {
        "sheet": ("Sheet", {name: name for name in sheets}),
        "header": ("Header row", _HEADERS),
        "decimal": ("Decimal mark", _MARKS),
    }
    if len(sheets) < 2:
        del offered["sheet"]
    for column, (name, (label, options)) in zip(controls.columns(3), offered.items(), strict=False):
        with column:
            how[name] = controls.choice(
                st.selectbox,
                label,
                f"own_{name}",
                options,
                given if (given := file.given.get(name)) in options else None,
                optional=True,
                placeholder=WORK_IT_OUT,
                private=name == "sheet",
                clears=() if name == "decimal" else (COLUMN_SETTINGS,),
            )
    return _read(file, waiting.spinner("Reading the file"), **how)


def serve_table(path: Path, columns: dict[str, Any], **how: Any) -> None:
    """Open a file for every visitor. A fault in it, or in the columns named, is raised here and now."""
    limits.check_limit(path.name, path.stat().st_size, limits.MAX_UPLOAD_BYTES, "bytes")
    file = open_files.serve(path.name, path.read_bytes(), columns=columns, **how)
    reading = _read(file, UNSEEN, **how)
    if columns:
        file.workspace.dataset(
            TableSource(reading.fingerprint, reading.table, reading.suggested, file.digest)
        )


def _read(file: OpenFile, shown: Waiting, **how: Any) -> Reading:
    fingerprint, named = f"{file.digest}{sorted(how.items())}", file.given.get("columns", {})
    wanted = [name for name in (named.get("score"), *named.get("groups", ())) if name]

    def read() -> Reading:
        return Reading(file, read_table(file.content, file.name, wanted=wanted, **how), fingerprint)

    return file.workspace.reading(fingerprint, read, shown)


def offer_census(reading: Reading) -> None:
    if is_person_table(reading.table.columns):
        _census_button(
            reading.file,
            "These look like Census columns. As a Census file, it gets the paper's filter and named groups.",
        )


def _census_button(file: OpenFile, reason: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        st.write(reason)
        clicked = actions.button("Open as a Census file", "as_census")
    if clicked:
        open_files.open_content(CENSUS_FILE, file.name, file.content)
        open_files.close(OWN_FILE)
        select(CENSUS_FILE)
        st.switch_page(navigation.page("explore"))
