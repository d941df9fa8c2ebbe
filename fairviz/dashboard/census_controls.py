"""Controls for Census data: a download, or a file that the visitor has."""

from dataclasses import dataclass
from functools import partial

import pandas as pd
import streamlit as st

from fairviz.dashboard import actions, controls, navigation, open_files, waiting
from fairviz.dashboard.open_files import OpenFile
from fairviz.dashboard.settings import CENSUS_FILE
from fairviz.datasets.census_download import (
    FIRST_YEAR,
    STATES,
    cached_census,
    census_url,
    check_year,
    download_census,
)
from fairviz.datasets.census_file import read_census_file

FILE_TYPES = ("zip", "csv", "gz", "xlsx", "parquet")


@dataclass(frozen=True)
class CensusFrame:
    fingerprint: str
    title: str
    frame: pd.DataFrame
    file: OpenFile | None = None


def download_controls() -> CensusFrame:
    left, right = controls.columns(2)
    with left:
        code = controls.choice(st.selectbox, "State", "state", STATES, "CA")
    with right:
        year = controls.number(st.number_input, "Year", "year", FIRST_YEAR, 2100, 2018)
    check_year(year)
    title, frame = f"ACS {year}, {STATES[code]}", _stored(code, year)
    if frame is None:
        navigation.end_page(partial(_offer_download, title, code, year))
    return CensusFrame(f"{code} {year}", title, frame)


def uploaded_file() -> CensusFrame | None:
    if controls.is_seen():
        meaning = "The Bureau's zip, its CSV, or an extract with Census column names."
        open_files.uploader(CENSUS_FILE, "Census person file", FILE_TYPES, help=meaning)
        open_files.close_button(CENSUS_FILE)
    if (file := open_files.current(CENSUS_FILE)) is None:
        return None

    def read() -> CensusFrame:
        return CensusFrame(file.digest, file.name, read_census_file(file.content, file.name), file)

    return file.workspace.reading("census", read, waiting.spinner("Reading the Census file"))


def file_controls() -> CensusFrame:
    if (census := uploaded_file()) is None:
        again = "Open your Census file again in the sidebar, and its settings and pins return."
        first = "Open a Census person file in the sidebar. It is kept in memory, until a reload."
        navigation.end_page(partial(st.info, again if open_files.was_lost(CENSUS_FILE) else first))
    return census


def _offer_download(title: str, code: str, year: int) -> None:
    st.title(title)
    st.write(
        "This person file comes from the Census Bureau, once, and is then kept on this machine:  \n"
        f"`{census_url(code, year)}`"
    )
    st.caption("If you have it already, choose “US Census (ACS): your file” as the data set.")
    if actions.button("Download", "census_download", type="primary", icon=":material/download:"):
        with waiting.progress_bar() as progress:
            download_census(code, year, progress)
        st.rerun()


@st.cache_resource(max_entries=4, show_spinner=False, validate=lambda frame: frame is not None)
def _stored(code: str, year: int) -> pd.DataFrame | None:
    return cached_census(code, year)
