"""The dashboard's entry point: ``streamlit run app.py``."""

import streamlit as st

from fairviz.dashboard import plotly_route, server

# Streamlit imports this file once for the server, and then runs it for each visitor.
if __name__ == "__main__":
    from fairviz.dashboard import navigation

    navigation.run()
else:
    server.skip_component_search()
    app = st.App(
        __file__, lifespan=server.lifespan, routes=[plotly_route.ROUTE], middleware=[plotly_route.PRELOADING]
    )
