"""The live slider and its charts, shared by the dashboard and the report."""
