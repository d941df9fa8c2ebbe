"""Errors whose message is written for the user."""


class InputError(ValueError):
    """Bad data or settings. The message is one line that names the cause."""


class SolverError(RuntimeError):
    """No solution could be shown to be optimal, so none is returned."""


def count(number: int, noun: str = "row") -> str:
    """Spell a count for a message: ``1 row``, ``1,200 rows``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
