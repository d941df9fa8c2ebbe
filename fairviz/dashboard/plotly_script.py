"""Plotly's script, served by this machine."""

from importlib.resources import files

import streamlit as st
from streamlit.components.v1 import declare_component

# Streamlit's own charts overwrite window.Plotly, so bridge.js waits for the copy that is loaded here.
_LOADER = """export default ({ data }) => {
  const slot = (window.fairvizPlotly ??= Promise.withResolvers());
  const onload = () => slot.resolve(window.Plotly);
  slot.script ??= Object.assign(document.createElement("script"), { src: data.src, onload });
  document.head.append(slot.script);
};"""


def load() -> None:
    """Call it before a page's imports, so that the browser reads the script while Python works."""
    # Declaring a folder as a component makes Streamlit serve it, so there is no need for a CDN.
    served = declare_component("plotly", path=str(files("plotly") / "package_data"))
    component = st.components.v2.component("fairviz_plotly", js=_LOADER)
    component(key="plotly_loader", data={"src": f"component/{served.name}/plotly.min.js"})
