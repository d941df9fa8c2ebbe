"""The least that a Streamlit page with a Plotly chart can do."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

norm = st.radio("Norm", ["W2", "W1", "W∞"])
st.plotly_chart(go.Figure(go.Scatter(y=np.random.default_rng(list(norm.encode())).normal(size=120).cumsum())))
