"""Asking what only the user can settle."""

_CONTROLS = {"header": "Header row", "sheet": "Sheet", "decimal": "Decimal mark", "event": "Event"}


def how_to_set(setting: str, value: str = "") -> str:
    """The page's control and the command's flag, to end a sentence that starts "Say which with"."""
    return f"“{_CONTROLS[setting]}” on the page, or --{setting}{value and ' '}{value}"
