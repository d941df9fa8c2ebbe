"""Several models under one slider."""

import streamlit as st

from fairviz.dashboard import actions, controls, navigation, panels, state, url
from fairviz.dashboard.downloads import report_buttons
from fairviz.dashboard.scene_component import announce, slider_scene
from fairviz.dashboard.settings import Settings
from fairviz.dashboard.sidebar import model_setting, models_of
from fairviz.dashboard.text import plain
from fairviz.datasets.dataset import Dataset
from fairviz.evaluation.comparison import MOST_MODELS, Comparison
from fairviz.models.base_models import BaseModel
from fairviz.plotting.comparison_scene import comparison_scene
from fairviz.plotting.explore_scene import Focus

_COMMON_TAU = "common_tau"


def compare_models(settings: Settings, dataset: Dataset) -> None:
    models = models_of(dataset)
    names = {key: _full_name(model, dataset) for key, model in models.items()}
    meaning = "All are measured on the same held-out rows, and adjusted to one common gap."
    picked = controls.choices(
        "Models", "models", names, _first_choice(models), most=MOST_MODELS, help=meaning
    )
    announce(tuple(picked), further=True)
    if len(picked) < 2:
        navigation.end_page(lambda: st.info("Choose at least two models."))
    settings = settings.with_scoring(keeps_training=any(models[key].is_trained for key in picked))
    fits = {names[key]: state.evaluation(settings.with_scoring(model=models[key]), 1.0) for key in picked}
    comparison = Comparison(fits, state.tolerance(_COMMON_TAU))
    anchor = settings.with_scoring(model=models[picked[0]])
    scene = panels.remembered(
        anchor, ("models", *picked), lambda: comparison_scene(comparison), "Comparing the models"
    )
    slider_scene(scene, "model_scene", _COMMON_TAU)
    leader = comparison.leader
    with st.container(horizontal=True):
        if actions.button(plain(f"Go on with {leader}"), "use_leader", help="Explore it, at this tolerance."):
            url.write(
                model_setting(settings.scoring.source), next(key for key in picked if names[key] == leader)
            )
            state.adopt_recommendation(settings, comparison.results[leader].tau)
            st.switch_page(navigation.page("explore"))
        report_buttons(settings, comparison, Focus())


def _full_name(model: BaseModel, dataset: Dataset) -> str:
    """Side by side, every trained model must say whether it sees the group."""
    name = model.name(dataset)
    if not model.is_trained or name.endswith("group"):
        return name
    return f"{name}, {'with' if model.uses_group(dataset) else 'without'} the group"


def _first_choice(models: dict[str, BaseModel]) -> list[str]:
    """The user's own score columns, or else the quick models with and without the group."""
    given = [key for key, model in models.items() if model.key == "given"]
    quick = [key for key, model in models.items() if model.key in ("linear", "boosting")]
    return given if len(given) > 1 else quick
