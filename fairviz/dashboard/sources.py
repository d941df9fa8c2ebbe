"""Sidebar controls that choose the data."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from fairviz.dashboard import controls, open_files, uploads, url
from fairviz.dashboard.census_controls import CensusFrame, download_controls, file_controls
from fairviz.dashboard.column_controls import choose_columns
from fairviz.dashboard.settings import (
    AMOUNTS,
    CENSUS_DOWNLOAD,
    CENSUS_FILE,
    OWN_FILE,
    BundledSource,
    CensusSource,
    Source,
    TableSource,
)
from fairviz.datasets.bundled import BUNDLED, CALIFORNIA
from fairviz.datasets.census import census_options
from fairviz.datasets.synthetic import MAX_ROWS, PROCESSES, Simulation
from fairviz.inputs.checks import MAX_SEED

CHOICES = {
    **{key: table.title for key, table in BUNDLED.items()},
    OWN_FILE: "Your own data",
    CENSUS_DOWNLOAD: "US Census (ACS): download",
    CENSUS_FILE: "US Census (ACS): your file",
    **{key: f"Simulated: {process.title}" for key, process in PROCESSES.items()},
}


def choose_source() -> Source:
    """Ends the page, saying what to do, if there is no data yet."""
    default = OWN_FILE if open_files.is_serving() else CALIFORNIA
    choice = controls.choice(st.selectbox, "Data set", "data", CHOICES, default, clears=AMOUNTS)
    if choice in PROCESSES:
        return _simulation(PROCESSES[choice])
    if choice in BUNDLED:
        table = BUNDLED[choice]
        grouping = controls.choice(st.selectbox, "Groups", f"{choice}_groups", table.groupings)
        return BundledSource(choice, grouping, table.has_over_50k and _over_50k(), _segments(table.segments))
    if choice == OWN_FILE:
        return _own_table()
    return _census(download_controls() if choice == CENSUS_DOWNLOAD else file_controls())


def seed_control() -> int:
    meaning = "Another seed draws other rows."
    return controls.number(st.number_input, "Seed", "seed", 0, MAX_SEED, 42, help=meaning)


def _own_table() -> TableSource:
    """As it was described on the Data page."""
    file = open_files.current(OWN_FILE) or uploads.ask_for_file()
    if controls.is_seen():
        open_files.close_button(OWN_FILE)
    with uploads.settled_on_data_page(), controls.unseen():
        return choose_columns(uploads.choose_reading(file))


def _census(census: CensusFrame) -> CensusSource:
    options, owner = census_options(census.frame), census.file.digest if census.file else ""
    grouping = controls.choice(st.selectbox, "Groups", "census_groups", options.groupings)
    over_50k = _over_50k(owner) if options.has_income else True
    meaning = "Count each record as the number of people that it stands for."
    weighted = options.has_weights and controls.toggle("Use survey weights", "weights", help=meaning)
    segments = _segments(options.segments)
    content = census.file.content if census.file else None
    return CensusSource(
        census.fingerprint, census.frame, census.title, grouping, weighted, over_50k, segments, owner, content
    )


def _over_50k(owner: str = "") -> bool:
    """Whether to classify high incomes rather than predict income."""
    targets, amounts = ("Income", "Income over $50,000"), [url.owned(name, owner) for name in AMOUNTS]
    return controls.choice(st.selectbox, "Predict", "predict", targets, clears=amounts) == targets[1]


def _segments(names: Sequence[str]) -> str | None:
    if not names:
        return None
    meaning = "A legitimate factor. The charts then also compare the groups within each of its segments."
    return controls.choice(
        st.selectbox, "See by segment", "segments", names, optional=True, placeholder="None", help=meaning
    )


def _simulation(paper: Simulation) -> Simulation:
    key = paper.process

    def slider(label: str, name: str, low: float, high: float, default: float, meaning: str) -> float:
        return controls.number(st.slider, label, f"{key}_{name}", low, high, default, step=0.1, help=meaning)

    with controls.draw(st.expander, "Simulation"):
        usual = f"The studies use {paper.n_rows:,}."
        n_rows = controls.number(
            st.number_input, "Rows", f"{key}_rows", 300, MAX_ROWS, 5 * paper.n_rows, step=1000, help=usual
        )
        seed = seed_control()
        n_groups = controls.number(
            st.number_input, "Number of groups", f"{key}_groups", 2, 60, len(paper.shares)
        )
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
        controls.number(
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
