"""What each screen shows, as scenes, charts and tables. Nothing here needs Streamlit."""
