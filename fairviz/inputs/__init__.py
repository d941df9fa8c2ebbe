"""Rows, group labels, and the checks on what callers pass."""
