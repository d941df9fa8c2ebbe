"""The sidebar: every control that decides what is computed."""

import streamlit as st

from fairviz.analysis.scales import SCALES, costs_for, default_threshold, losses_for, unit_of
from fairviz.analysis.settings import Scoring, Settings
from fairviz.core.metrics import CLASSIFYING
from fairviz.datasets.dataset import Dataset
from fairviz.datasets.pooling import MIN_CALIBRATION_ROWS, SmallGroups
from fairviz.datasets.synthetic import Simulation
from fairviz.figures.formats import NORM_NAMES
from fairviz.figures.glossary import NORM_HELP, NORM_MEANINGS, OPTION_NAMES
from fairviz.models import available_models, model_name
from fairviz.options import TIES, Options
from fairviz.ui import state
from fairviz.ui.sources import choose_source, seed_control
from fairviz.ui.state import IN_URL
from fairviz.ui.text import plain

_SMALL_GROUPS: dict[SmallGroups, str] = {"pool": "Pool them", "drop": "Leave them out"}


def choose_settings() -> Settings:
    state.tolerance()
    source = choose_source()
    with st.spinner("Preparing the data"):
        dataset = state.workspace(source).dataset(source)
    simulated = isinstance(source, Simulation)
    with st.sidebar:
        norm = st.radio(
            "How to measure the gap",
            list(NORM_NAMES),
            1,
            NORM_NAMES.__getitem__,
            key="norm",
            help=NORM_HELP,
            captions=[f"The {meaning}, rank by rank" for meaning in NORM_MEANINGS.values()],
            **IN_URL,
        )
        model = _model(dataset, simulated)
        link, threshold = _scale(dataset)
        with st.expander("Advanced"):
            options = _method(dataset, norm, link)
            small = st.radio(
                "Small groups",
                list(_SMALL_GROUPS),
                format_func=_SMALL_GROUPS.__getitem__,
                key="small",
                **IN_URL,
            )
            st.caption(
                f"Groups with under {MIN_CALIBRATION_ROWS} calibration rows are too noisy to adjust alone."
            )
            seed = source.seed if isinstance(source, Simulation) else seed_control()
    return Settings(Scoring(source, model, seed, small), options, threshold)


def _model(dataset: Dataset, simulated: bool) -> str:
    models = available_models(dataset)
    if len(models) == 1:
        return models[0]
    return st.selectbox(
        "Base model",
        models,
        0 if simulated else models.index("boosting"),
        lambda key: model_name(key, simulated),
        key="simulated_model" if simulated else "model",
        help="The model whose predictions are adjusted. It trains on other rows.",
        **IN_URL,
    )


def _scale(dataset: Dataset) -> tuple[str, float]:
    """The link to the scale on which the gap is measured, and the threshold for selection."""
    about, link, threshold = dataset.about, "identity", 0.5
    links = SCALES[about.kind]
    if len(links) > 1:
        link = st.radio(
            "Measure the gap in",
            list(links),
            format_func=lambda key: OPTION_NAMES[links[key]],
            key=f"{about.kind}_scale",
            help="Log scales count a difference near the extremes for more. They also allow a matching loss, under Advanced.",
            **IN_URL,
        )
    meaning = "A person is selected when their prediction is at least this."
    if about.kind == "ranking":
        middle = default_threshold(dataset)
        threshold = st.number_input(
            "Threshold",
            value=middle,
            format="%g",
            help=meaning,
            key=f"threshold_{middle:g}",
            persist_state="session",
        )
    elif links[link] in CLASSIFYING:
        threshold = st.slider("Threshold", 0.01, 0.99, 0.5, key="threshold", help=meaning, **IN_URL)
    return link, threshold


def _method(dataset: Dataset, norm: float, link: str) -> Options:
    scale = SCALES[dataset.about.kind][link]
    loss = _option("Loss", losses_for(scale), "How the size of a change is priced.")
    costs = costs_for(scale, loss, dataset.outcomes is not None)
    cost = _option(
        "Cost", costs, "Stay close to the model's predictions, or to the outcomes seen at each rank."
    )
    ties = _option("Ties", TIES, "Whether people in one group who share a score must share a result.")
    left, right = st.columns(2)
    low = left.number_input("Lower bound", value=None, format="%g", key="lower", placeholder="None", **IN_URL)
    high = right.number_input(
        "Upper bound", value=None, format="%g", key="upper", placeholder="None", **IN_URL
    )
    st.caption(f"No result leaves the bounds. They are in {plain(unit_of(dataset.about, link))}.")
    return Options.checked(norm, (low, high), loss=loss, cost=cost, ties=ties, link=link)


def _option(label: str, choices: tuple[str, ...], meaning: str) -> str:
    if len(choices) == 1:
        return choices[0]
    choice = st.selectbox(label, choices, format_func=OPTION_NAMES.__getitem__, key=label.lower(), **IN_URL)
    st.caption(meaning)
    return choice
