"""The Streamlit layer: navigation, state, controls and the live slider."""
