"""Sparing Python's garbage collector, whose searches mostly find libraries that are here to stay."""

import gc
from importlib import import_module


def collect_seldom() -> None:
    gc.set_threshold(20_000)


def import_for_good(*names: str) -> None:
    """The garbage collector leaves them alone, now and later. Streamlit runs it after every page."""
    gc.disable()
    try:
        for name in names:
            import_module(name)
        gc.freeze()
    finally:
        gc.enable()
