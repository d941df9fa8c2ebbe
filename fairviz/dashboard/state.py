"""From a visitor's settings to results."""

import hashlib

import streamlit as st

from fairviz.dashboard import open_files, url, waiting
from fairviz.dashboard.settings import Settings, Source, owner_of, rows_of
from fairviz.dashboard.workspace import UNSEEN, Workspace
from fairviz.datasets.dataset import Dataset
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.live.scene import Position
from fairviz.rules.declared import DEFAULT_TAU

SHARED = Workspace()


def workspace(source: Source) -> Workspace:
    """Built-in data is computed once for all visitors. Anything from a file stays with that file."""
    return open_files.owning(owner).workspace if (owner := owner_of(source)) else SHARED


def dataset(source: Source) -> Dataset:
    return workspace(source).dataset(source, waiting.spinner("Preparing the data"))


def fitted(settings: Settings) -> Evaluation:
    with waiting.progress_bar() as progress:
        return workspace(settings.scoring.source).evaluation(settings, progress)


def evaluation(settings: Settings, tau: float | None = None) -> Evaluation:
    """By default, at the slider's tolerance."""
    position, fit = Position(tolerance() if tau is None else tau), fitted(settings)
    with UNSEEN if fit.calibration.is_quick else waiting.spinner("Solving at this tolerance"):
        return position.of(fit).as_chosen(rows_chose_tolerance(settings))


def tolerance(key: str = "tau", default: float = DEFAULT_TAU) -> float:
    """A slider's τ."""
    tau = st.session_state.setdefault(key, url.read_number(key, default, 0.0, 1.0))
    url.write(key, tau, default)
    return tau


def adopt_recommendation(settings: Settings, tau: float) -> None:
    st.session_state.tau = tau
    url.write("chosen", sorted({*url.read("chosen"), _rows_id(settings)}))


def rows_chose_tolerance(settings: Settings) -> bool:
    """Once held-out rows have picked a tolerance, they stay spent until the data or its split changes."""
    return _rows_id(settings) in url.read("chosen")


def _rows_id(settings: Settings) -> str:
    rows = rows_of(settings.scoring.source), settings.scoring.seed
    return hashlib.sha256(repr(rows).encode()).hexdigest()[:8]
