"""The sidebar: every control that decides what is computed."""

import streamlit as st

from fairviz.dashboard import state, url
from fairviz.dashboard.settings import Scoring, Settings, Source
from fairviz.dashboard.sources import choose_source, seed_control
from fairviz.dashboard.text import plain
from fairviz.datasets.dataset import Dataset
from fairviz.datasets.synthetic import Simulation
from fairviz.models.pooling import MIN_CALIBRATION_ROWS, SmallGroups
from fairviz.models.scoring import MODELS, available_models
from fairviz.numerics.metrics import CLASSIFYING
from fairviz.plotting.formats import NORM_NAMES
from fairviz.plotting.glossary import NORM_HELP, NORM_MEANINGS, OPTION_NAMES
from fairviz.plotting.units import unit_of
from fairviz.rules.kinds import SCALES, costs_for, default_threshold, losses_for
from fairviz.rules.options import TIES, Options

_SMALL_GROUPS: dict[SmallGroups, str] = {"pool": "Pool them", "drop": "Leave them out"}


def choose_settings() -> Settings:
    source = choose_source()
    with st.spinner("Preparing the data"):
        dataset = state.workspace(source).dataset(source)
    simulated, private = isinstance(source, Simulation), state.is_uploaded(source)
    with st.sidebar:
        norm = url.choice(
            st.radio,
            "How to measure the gap",
            "norm",
            NORM_NAMES,
            1,
            help=NORM_HELP,
            captions=[f"The {meaning}, rank by rank" for meaning in NORM_MEANINGS.values()],
        )
        model = _model(dataset, simulated)
        link_name = _link_function(dataset)
        _forget_amounts_in_other_units(source, dataset, link_name)
        threshold = _threshold(dataset, link_name, private)
        with st.expander("Advanced"):
            options = _method(dataset, norm, link_name, private)
            small = url.choice(st.radio, "Small groups", "small", _SMALL_GROUPS)
            st.caption(f"Groups with under {MIN_CALIBRATION_ROWS} calibration rows are too noisy alone.")
            seed = source.seed if isinstance(source, Simulation) else seed_control()
    return Settings(Scoring(source, model, seed, small), options, threshold)


def _model(dataset: Dataset, simulated: bool) -> str:
    models = available_models(dataset)
    if len(models) == 1:
        return models[0]
    return url.choice(
        st.selectbox,
        "Base model",
        "simulated_model" if simulated else "model",
        {key: dataset.about.model_name if key == "given" else MODELS[key] for key in models},
        0 if simulated else models.index("boosting"),
        help="The model whose predictions are adjusted. It trains on other rows.",
    )


def _link_function(dataset: Dataset) -> str:
    """What carries scores to the scale on which the gap is measured."""
    scales = SCALES[dataset.about.kind]
    if len(scales) == 1:
        return "identity"
    return url.choice(
        st.radio,
        "Measure the gap in",
        f"{dataset.about.kind}_scale",
        {name: OPTION_NAMES[scale] for name, scale in scales.items()},
        help="Log scales count a difference near the extremes for more, and allow a matching loss.",
    )


def _forget_amounts_in_other_units(source: Source, dataset: Dataset, link_name: str) -> None:
    """A bound meant for log income must not clip the next data set's probabilities."""
    upload = getattr(source, "fingerprint", None) if state.is_uploaded(source) else None
    units = dataset.about.title, unit_of(dataset.about, link_name), upload
    # A link's amounts were meant for built-in data, since an upload's never reach the URL.
    if st.session_state.setdefault("units", None if upload else units) != units:
        st.session_state.units = units
        for key in ("lower", "upper", "cutoff", "person_score"):
            url.put(key, None)


def _threshold(dataset: Dataset, link_name: str, private: bool) -> float:
    meaning = "A person is selected when their prediction is at least this."
    if dataset.about.kind == "ranking":
        middle = default_threshold(dataset.about.kind, dataset.scores)
        usual = f"The median, {middle:g}"
        cutoff = url.amount(
            st.number_input, "Threshold", "cutoff", placeholder=usual, help=meaning, private=private
        )
        return middle if cutoff is None else cutoff
    if SCALES[dataset.about.kind][link_name] in CLASSIFYING:
        return url.number(st.slider, "Threshold", "threshold", 0.01, 0.99, 0.5, help=meaning)
    return 0.5


def _method(dataset: Dataset, norm: float, link_name: str, private: bool) -> Options:
    scale = SCALES[dataset.about.kind][link_name]
    loss = _option("Loss", losses_for(scale), "How the size of a change is priced.")
    costs = costs_for(scale, loss, dataset.outcomes is not None)
    cost = _option("Cost", costs, "Stay close to the predictions, or to the outcomes seen at each rank.")
    ties = _option("Ties", TIES, "Whether people in one group who share a score must share a result.")
    bounds = [
        url.amount(column.number_input, f"{end.title()} bound", end, placeholder="None", private=private)
        for column, end in zip(st.columns(2), ("lower", "upper"), strict=True)
    ]
    st.caption(f"No result leaves the bounds. They are in {plain(unit_of(dataset.about, link_name))}.")
    return Options.checked(norm, bounds, loss=loss, cost=cost, ties=ties, link=link_name)


def _option(label: str, choices: tuple[str, ...], meaning: str) -> str:
    if len(choices) == 1:
        return choices[0]
    choice = url.choice(st.selectbox, label, label.lower(), {key: OPTION_NAMES[key] for key in choices})
    st.caption(meaning)
    return choice
