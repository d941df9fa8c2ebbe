"""Controls for Census data: a download, or a file that the visitor has."""

from dataclasses import dataclass

import pandas as pd
import streamlit as st

from fairviz.dashboard import navigation, state, url
from fairviz.dashboard.settings import CensusSource
from fairviz.dashboard.text import plain
from fairviz.datasets.census import census_options
from fairviz.datasets.census_download import (
    FIRST_YEAR,
    STATES,
    cached_census,
    census_url,
    check_year,
    download_census,
)
from fairviz.datasets.census_file import read_census_file

FILE_TYPES = ("zip", "csv", "gz")


@dataclass(frozen=True)
class CensusFrame:
    fingerprint: str
    title: str
    frame: pd.DataFrame


def download_controls() -> CensusFrame:
    left, right = st.sidebar.columns([3, 2])
    code = url.choice(left.selectbox, "State", "state", STATES, list(STATES).index("CA"))
    year = url.number(right.number_input, "Year", "year", FIRST_YEAR, 2100, 2018)
    check_year(year)
    title = f"ACS {year}, {STATES[code]}"
    frame = _stored(code, year)
    if frame is None:
        st.title(title)
        st.write(
            "This person file comes from the Census Bureau, once, and is then kept on this machine:  \n"
            f"`{census_url(code, year)}`"
        )
        st.caption("If you have it already, choose “US Census (ACS): your file” as the data set.")
        if st.button("Download", type="primary", icon=":material/download:"):
            with state.progress_bar() as progress:
                download_census(code, year, progress)
            st.rerun()
        navigation.end_page()
    return CensusFrame(f"{code} {year}", title, frame)


def uploaded_file() -> CensusFrame | None:
    upload = st.sidebar.file_uploader(
        "Census person file",
        FILE_TYPES,
        key="census_upload",
        help="The Bureau's zip, its CSV, or an extract with Census column names.",
    )
    if upload and st.session_state.get("census_upload_id") != upload.file_id:
        st.session_state.pop("census_file", None)
        open_file(upload.getvalue(), upload.name)
        st.session_state.census_upload_id = upload.file_id
    census = st.session_state.get("census_file")
    if census and not upload:
        st.sidebar.caption(f"Using {plain(census.title)}")
    return census


def file_controls() -> CensusFrame:
    census = uploaded_file()
    if census is None:
        st.info("Open a Census person file in the sidebar. It is kept in memory, until a reload.")
        navigation.end_page()
    return census


def open_file(content: bytes, name: str) -> None:
    with st.spinner("Reading the Census file"):
        st.session_state.census_file = CensusFrame(
            state.fingerprint(content), name, read_census_file(content, name)
        )
    state.forget_results()


def census_source(census: CensusFrame) -> CensusSource:
    options = census_options(census.frame)
    grouping = url.choice(st.sidebar.selectbox, "Groups", "census_groups", options.groupings)
    over_50k = target_control() if options.has_income else True
    with st.sidebar:
        meaning = "Count each record as the number of people that it stands for."
        weighted = options.has_weights and url.toggle("Use survey weights", "weights", help=meaning)
    return CensusSource(census.fingerprint, census.frame, census.title, grouping, weighted, over_50k)


def target_control() -> bool:
    """Whether to classify high incomes rather than predict income."""
    targets = ("Log income", "Income over $50,000")
    return url.choice(st.sidebar.selectbox, "Predict", "predict", targets) == targets[1]


@st.cache_resource(max_entries=4, show_spinner=False, validate=lambda frame: frame is not None)
def _stored(code: str, year: int) -> pd.DataFrame | None:
    return cached_census(code, year)
