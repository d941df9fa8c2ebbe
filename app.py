"""The dashboard's entry point: ``streamlit run app.py``."""

from fairviz.dashboard import navigation

navigation.run()
