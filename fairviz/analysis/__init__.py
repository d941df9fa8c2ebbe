"""Frozen settings in, frozen results out, with a cache at each stage."""
