"""Imports for a server, which keeps them for as long as it runs."""

import gc
from importlib import import_module


def import_for_good(*names: str) -> None:
    """The garbage collector leaves them alone, now and later. Streamlit runs it after every page."""
    gc.disable()
    try:
        for name in names:
            import_module(name)
        gc.freeze()
    finally:
        gc.enable()
