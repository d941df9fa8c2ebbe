"""Sidebar controls that choose the data."""

from dataclasses import replace

import streamlit as st

from fairviz.analysis.settings import BundledSource, Source
from fairviz.datasets.bundled import BUNDLED
from fairviz.datasets.splitting import MAX_SEED
from fairviz.datasets.synthetic import MAX_ROWS, PROCESSES, Simulation
from fairviz.ui import navigation
from fairviz.ui.census import census_source, download_controls, file_controls, target_control
from fairviz.ui.state import IN_URL

OWN_FILE, CENSUS_FILE, CENSUS_DOWNLOAD = "own", "census_file", "census"
DEFAULT = "tail_shift"
CHOICES = {
    **{key: f"Simulated: {process.title}" for key, process in PROCESSES.items()},
    **{key: table.title for key, table in BUNDLED.items()},
    CENSUS_DOWNLOAD: "US Census (ACS): download",
    CENSUS_FILE: "US Census (ACS): your file",
    OWN_FILE: "Your own data",
}


def choose_source() -> Source:
    """Stops the page, saying what to do, if there is no data yet."""
    keys = list(CHOICES)
    choice = st.sidebar.selectbox(
        "Data set", keys, keys.index(DEFAULT), CHOICES.__getitem__, key="data", **IN_URL
    )
    if choice in PROCESSES:
        return _simulation(PROCESSES[choice])
    return _real_source(choice)


def seed_control() -> int:
    return st.number_input(
        "Seed", 0, MAX_SEED, 42, key="seed", help="Another seed draws other rows.", **IN_URL
    )


def _real_source(choice: str) -> Source:
    if choice in BUNDLED:
        table = BUNDLED[choice]
        grouping = st.sidebar.selectbox("Groups", table.groupings, key=f"{choice}_groups", **IN_URL)
        return BundledSource(choice, grouping, table.has_over_50k and target_control())
    if choice != OWN_FILE:
        return census_source(download_controls() if choice == CENSUS_DOWNLOAD else file_controls())
    if "own_source" not in st.session_state:
        st.info(
            "Open a file and choose its columns on the Data page. A file is kept only until the page is reloaded."
        )
        st.page_link(navigation.page("data"), label="Go to the Data page")
        st.stop()
    return st.session_state.own_source


def _simulation(paper: Simulation) -> Simulation:
    key = paper.process
    with st.sidebar.expander("Simulation"):
        n_rows = st.number_input(
            "Rows",
            300,
            MAX_ROWS,
            5 * paper.n_rows,
            1000,
            help=f"The studies use {paper.n_rows:,}.",
            key=f"{key}_rows",
            **IN_URL,
        )
        seed = seed_control()
        n_groups = st.number_input(
            "Number of groups", 2, 60, len(paper.shares), key=f"{key}_groups", **IN_URL
        )
        shares = paper.shares if n_groups == len(paper.shares) else (1 / n_groups,) * n_groups
        if n_groups <= 3:
            shares = _shares(key, shares)
        shift = st.slider(
            "Shift",
            -4.0,
            4.0,
            paper.shift,
            0.1,
            key=f"{key}_shift",
            help="How far each group sits above the one before.",
            **IN_URL,
        )
        bump = st.slider(
            "Tail bump",
            0.0,
            6.0,
            paper.tail_bump,
            0.1,
            key=f"{key}_bump",
            help="An extra lift for about one in six of the last group.",
            **IN_URL,
        )
        noise = paper.noise
        if paper.has_noise:
            noise = st.slider(
                "Noise",
                0.0,
                4.0,
                noise,
                0.1,
                key=f"{key}_noise",
                help="The spread in outcomes that no model can predict.",
                **IN_URL,
            )
    return replace(paper, n_rows=n_rows, seed=seed, shares=shares, shift=shift, tail_bump=bump, noise=noise)


def _shares(key: str, shares: tuple[float, ...]) -> tuple[float, ...]:
    parts = [
        st.slider(
            f"Share of group {index + 1}",
            1,
            99,
            round(100 * share),
            key=f"{key}_share{index + 1}of{len(shares)}",
            help="Shares are scaled to sum to 100%.",
            **IN_URL,
        )
        for index, share in enumerate(shares)
    ]
    return tuple(part / sum(parts) for part in parts)
