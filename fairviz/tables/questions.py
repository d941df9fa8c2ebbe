"""Errors that only the user can settle."""

from typing import Literal

from fairviz.errors import InputError

Setting = Literal["header", "sheet", "decimal", "event"]
_CONTROLS: dict[Setting, str] = {
    "header": "Header row",
    "sheet": "Sheet",
    "decimal": "Decimal mark",
    "event": "Event",
}


class Question(InputError):
    """The file can be read in more than one way. ``setting`` names the option that says which."""

    def __init__(self, message: str, setting: Setting) -> None:
        super().__init__(message)
        self.setting = setting


def how_to_set(setting: Setting, value: str = "") -> str:
    """The page's control and the command's flag, to end a sentence that starts "Say which with"."""
    return f"“{_CONTROLS[setting]}” on the page, or --{setting}{value and ' '}{value}"
