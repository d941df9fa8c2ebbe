"""The mathematics: curves, distances, solvers and maps. NumPy and SciPy only."""
