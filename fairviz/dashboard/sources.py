"""Sidebar controls that choose the data."""

from dataclasses import replace

import streamlit as st

from fairviz.dashboard import navigation, url
from fairviz.dashboard.census_controls import census_source, download_controls, file_controls, target_control
from fairviz.dashboard.settings import BundledSource, Source
from fairviz.datasets.bundled import BUNDLED
from fairviz.datasets.synthetic import MAX_ROWS, PROCESSES, Simulation
from fairviz.inputs.checks import MAX_SEED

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
    """Ends the page, saying what to do, if there is no data yet."""
    choice = url.choice(st.sidebar.selectbox, "Data set", "data", CHOICES, list(CHOICES).index(DEFAULT))
    if choice in PROCESSES:
        return _simulation(PROCESSES[choice])
    return _real_source(choice)


def seed_control() -> int:
    return url.number(st.number_input, "Seed", "seed", 0, MAX_SEED, 42, help="Another seed draws other rows.")


def _real_source(choice: str) -> Source:
    if choice in BUNDLED:
        table = BUNDLED[choice]
        grouping = url.choice(st.sidebar.selectbox, "Groups", f"{choice}_groups", table.groupings)
        return BundledSource(choice, grouping, table.has_over_50k and target_control())
    if choice != OWN_FILE:
        return census_source(download_controls() if choice == CENSUS_DOWNLOAD else file_controls())
    if "own_source" not in st.session_state:
        st.info("Open a file and choose its columns on the Data page. A reload closes the file.")
        st.page_link(navigation.page("data"), label="Go to the Data page")
        navigation.end_page()
    return st.session_state.own_source


def _simulation(paper: Simulation) -> Simulation:
    key = paper.process

    def slider(label: str, name: str, low: float, high: float, default: float, meaning: str) -> float:
        return url.number(st.slider, label, f"{key}_{name}", low, high, default, step=0.1, help=meaning)

    with st.sidebar.expander("Simulation"):
        usual = f"The studies use {paper.n_rows:,}."
        n_rows = url.number(
            st.number_input, "Rows", f"{key}_rows", 300, MAX_ROWS, 5 * paper.n_rows, step=1000, help=usual
        )
        seed = seed_control()
        n_groups = url.number(st.number_input, "Number of groups", f"{key}_groups", 2, 60, len(paper.shares))
        shares = paper.shares if n_groups == len(paper.shares) else (1 / n_groups,) * n_groups
        if n_groups <= 3:
            shares = _shares(key, shares)
        shift = slider("Shift", "shift", -4.0, 4.0, paper.shift, "How far each group sits above the last.")
        bump = slider(
            "Tail bump", "bump", 0.0, 6.0, paper.tail_bump, "A lift for about one in six of the last group."
        )
        noise = paper.noise
        if paper.has_noise:
            noise = slider("Noise", "noise", 0.0, 4.0, noise, "The spread that no model can predict.")
    return replace(paper, n_rows=n_rows, seed=seed, shares=shares, shift=shift, tail_bump=bump, noise=noise)


def _shares(key: str, shares: tuple[float, ...]) -> tuple[float, ...]:
    parts = [
        url.number(
            st.slider,
            f"Share of group {index + 1}",
            f"{key}_share{index + 1}of{len(shares)}",
            1,
            99,
            round(100 * share),
            help="Shares are scaled to sum to 100%.",
        )
        for index, share in enumerate(shares)
    ]
    return tuple(part / sum(parts) for part in parts)
