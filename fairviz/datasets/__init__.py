"""Simulated, bundled, Census and users' data, as one kind of table."""
