"""How long work reports to whoever is waiting."""

from collections.abc import Callable

# Called with the share done (0 to 1) and a few words on the current step.
Progress = Callable[[float, str], None]


def silent(share: float, step: str) -> None:
    """Report nothing."""
