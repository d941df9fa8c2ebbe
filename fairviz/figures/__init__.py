"""Results as Plotly figures and plain words."""
