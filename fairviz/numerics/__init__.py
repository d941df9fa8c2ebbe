"""The mathematics: curves, distances, solvers and maps. Numerical libraries only."""
