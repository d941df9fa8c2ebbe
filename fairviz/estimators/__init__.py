"""The public entry points, in scikit-learn's style."""
