"""The Explore page's charts and words, from the same cache, behind ``st.slider``."""

from dataclasses import replace

import streamlit as st

from fairviz.dashboard.settings import Scoring, Settings
from fairviz.dashboard.state import SHARED
from fairviz.datasets.synthetic import PROCESSES
from fairviz.plotting.explore_scene import CHARTS, ExploreCharts, Focus
from fairviz.plotting.sentences import trade_sentence

st.set_page_config(layout="wide")
n_rows, n_groups = int(st.query_params["tail_shift_rows"]), int(st.query_params["tail_shift_groups"])
settings = Settings(Scoring(replace(PROCESSES["tail_shift"], n_rows=n_rows, shares=(1,) * n_groups)))
evaluation = SHARED.evaluation(settings)
charts = SHARED.view(settings, "plain", lambda: ExploreCharts(evaluation, None, Focus(charts=CHARTS)))

now = evaluation.at(st.slider("Tolerance", 0.0, 1.0, 0.5))
st.write(trade_sentence(now))
for column, chart in zip(st.columns(3), charts.of(now), strict=True):
    column.plotly_chart(chart.figure(), key=chart.key)
