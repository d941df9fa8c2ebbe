import streamlit as st

from fairviz.dashboard import controls, navigation, panels, state
from fairviz.dashboard.focus import choose_groups
from fairviz.dashboard.model_comparison import compare_models
from fairviz.dashboard.pins import pin_board
from fairviz.dashboard.scene_component import slider_scene
from fairviz.dashboard.sidebar import choose_settings, models_of
from fairviz.plotting.formats import NORM_NAMES
from fairviz.plotting.glossary import NORM_HELP
from fairviz.plotting.norms_scene import norms_scene

navigation.guard()
settings = choose_settings()
evaluation = state.evaluation(settings)
dataset = state.dataset(settings.scoring.source)

panels.heading(evaluation, "Compare")
subjects = {"norms": "Measures and pins", "models": "Several models"}
subject = "models" if dataset.other_scores else "norms"
if len(models_of(dataset)) > 1:
    subject = controls.choice(
        st.segmented_control, "Compare", "compare", subjects, subject, label_visibility="collapsed"
    )
if subject == "models":
    compare_models(settings, dataset)
    navigation.end_page()

st.caption(NORM_HELP)
norms = st.container()
st.header("Pinned scenarios", anchor=False)
pin_board(settings, evaluation)  # before the other norms, which are slower

shown = choose_groups(settings, evaluation)
by_norm = [state.evaluation(settings.with_options(norm=norm)) for norm in NORM_NAMES]
with norms:
    scene = panels.remembered(
        settings, ("norms", shown), lambda: norms_scene(by_norm, shown), "Drawing the charts"
    )
    slider_scene(scene, "norms")
