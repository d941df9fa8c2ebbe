"""How long work reports to whoever is waiting."""

from collections.abc import Callable

# Called with the share done (0 to 1) and a few words on the current step.
Progress = Callable[[float, str], None]


def silent(share: float, step: str) -> None:
    """Report nothing."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """For one part of a longer job, which runs from the share ``start`` to ``end``."""
    return lambda share, step: progress(start + share * (end - start), step)
