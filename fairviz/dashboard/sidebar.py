"""The sidebar: every control that decides what is computed."""

from contextlib import nullcontext
from dataclasses import replace

import streamlit as st

from fairviz.dashboard import controls, state, uploads, url
from fairviz.dashboard.method_controls import MethodForm
from fairviz.dashboard.scene_component import announce
from fairviz.dashboard.settings import Scoring, Settings, Source, TableSource, owner_of
from fairviz.dashboard.sources import choose_source, seed_control
from fairviz.datasets.dataset import Dataset
from fairviz.datasets.synthetic import Simulation
from fairviz.models.base_models import BaseModel, alternatives
from fairviz.models.pooling import MIN_CALIBRATION_ROWS, SmallGroups
from fairviz.models.scoring import can_estimate_groups
from fairviz.numerics.metrics import CLASSIFYING
from fairviz.plotting.units import units_for
from fairviz.rules.kinds import default_threshold, scale_of

_SMALL_GROUPS: dict[SmallGroups, str] = {"pool": "Pool them", "drop": "Leave them out"}
_ROWS = {"auto": "Hold half out, if there are enough", "half": "Hold half out", "all": "Fit on all rows"}
_HOLDS_OUT = {"auto": None, "half": True, "all": False}


def choose_settings() -> Settings:
    with st.sidebar:
        settings = read_settings()
    announce(settings)
    return settings


def read_settings() -> Settings:
    source = choose_source()
    owner = owner_of(source)
    advice = uploads.settled_on_data_page() if isinstance(source, TableSource) else nullcontext()
    with advice:
        dataset = state.dataset(source)
    form = MethodForm(dataset, owner)
    if _holds_within_segments(dataset):
        form.scope = "within"
    form.measure()
    model = _model(source, dataset)
    threshold = _threshold(dataset, form.options.link, owner)
    with controls.draw(st.expander, "Constraints", expanded=_shows_constraints(form)):
        if form.scope == "overall" and _is_blind(dataset):
            form.scope = "blind"
        form.limits()
    with controls.draw(st.expander, "Advanced"):
        form.advanced()
        scoring = replace(_split(source), model=model, estimates_groups=form.scope == "blind")
    return Settings(scoring, form.options, threshold, form.scope)


def read_scoring(source: Source) -> Scoring:
    """Just enough of the settings to split the rows."""
    dataset = state.dataset(source)
    return replace(_split(source), model=_model(source, dataset), estimates_groups=_is_blind(dataset))


def _split(source: Source) -> Scoring:
    meaning = "Held-out rows show how the rule does on new people. All rows give the closest fit for these."
    rows = controls.choice(st.selectbox, "Rows for fitting", "rows", _ROWS, help=meaning)
    meaning = f"Groups with under {MIN_CALIBRATION_ROWS} calibration rows are too noisy alone."
    small = controls.choice(st.radio, "Small groups", "small", _SMALL_GROUPS, help=meaning)
    seed = source.seed if isinstance(source, Simulation) else seed_control()
    return Scoring(source, seed=seed, small_groups=small, hold_out=_HOLDS_OUT[rows])


def models_of(dataset: Dataset) -> dict[str, BaseModel]:
    """By their names in a URL, which never holds a column's."""

    def spelled(model: BaseModel) -> str:
        if model.column is not None:
            return f"column{list(dataset.other_scores).index(model.column) + 2}"
        return model.key + {None: "", True: "_with_group", False: "_without_group"}[model.use_group]

    return {spelled(model): model for model in alternatives(dataset).values()}


def model_setting(source: Source) -> str:
    return "simulated_model" if isinstance(source, Simulation) else "model"


def _model(source: Source, dataset: Dataset) -> BaseModel:
    models = models_of(dataset)
    if len(models) == 1:
        return models["given"]
    names, default = {key: model.name(dataset) for key, model in models.items()}, "boosting"
    meaning = "The model whose predictions are adjusted. It trains on other rows."
    default = "given" if "given" in models else default
    return models[
        controls.choice(st.selectbox, "Base model", model_setting(source), names, default, help=meaning)
    ]


def _shows_constraints(form: MethodForm) -> bool:
    """Once one has been set. Lifting the last must not fold the controls away under the pointer."""
    if controls.is_seen() and (form.is_limited or url.read("blind")):
        st.session_state.shows_constraints = True
    return "shows_constraints" in st.session_state


def _holds_within_segments(dataset: Dataset) -> bool:
    if dataset.segments is None or (url.read("blind") and can_estimate_groups(dataset)):
        return False
    meaning = "Off, whole groups are compared. On, no two groups in any one segment exceed the tolerance."
    return controls.toggle("Hold the gap within each segment", "within", help=meaning)


def _is_blind(dataset: Dataset) -> bool:
    meaning = "The rule then uses the score and estimates of the group. That may be just as unlawful."
    label = "The group may not be used at decision time"
    return can_estimate_groups(dataset) and controls.toggle(label, "blind", help=meaning)


def _threshold(dataset: Dataset, link: str, owner: str) -> float:
    meaning, kind = "A person is selected when their prediction is at least this.", dataset.about.kind
    if kind == "ranking":
        middle, score = default_threshold(kind, dataset.scores), units_for(dataset.about, link).score
        usual = f"By the median, {middle:g}"
        cutoff = controls.amount("Threshold", "cutoff", score, owner, placeholder=usual, help=meaning)
        return middle if cutoff is None else cutoff
    if scale_of(kind, link) in CLASSIFYING:
        return controls.number(st.slider, "Threshold", "threshold", 0.01, 0.99, 0.5, help=meaning)
    return 0.5
