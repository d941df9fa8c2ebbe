"""The dashboard's entry point: ``streamlit run app.py``."""

from fairviz.ui import navigation

navigation.run()
