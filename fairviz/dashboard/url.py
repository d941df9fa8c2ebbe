"""A visitor's settings: the one place that holds them.

The opening URL is read once. After that the session holds the settings, and the address bar mirrors them.
Streamlit's own `bind` and `persist_state` forget a URL's values at the first page switch. Words and amounts
that belong to an upload stay out of the address bar, and so out of the history: the tab's storage has them.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import streamlit as st

Values = dict[str, list[str]]

_PRIVATE = "@"  # between a file's digest and a setting that belongs to that file
_standing_in: ContextVar[Values | None] = ContextVar("settings that stand in", default=None)


@dataclass
class _Visit:
    values: Values  # every setting that is not at its default, as the URL spells it
    id: str = field(default_factory=lambda: uuid4().hex)
    # For each widget: its value when last seen, and how to store a new one.
    watched: dict[str, tuple[Any, Callable[[Any], None]]] = field(default_factory=dict)
    reported: dict[Any, Any] = field(default_factory=dict)  # the session's state as this run began
    published: Values = field(default_factory=dict)
    page: str = ""
    is_drawn: bool = False  # whether this page's widgets have all been sent to the browser
    # Widgets that must be set on every run, each until the browser sends back its ticket.
    awaited: dict[str, str] = field(default_factory=dict)


# Every control asks for it several times, and the session's state is slow to read.
_entered: ContextVar[_Visit | None] = ContextVar("this run's visit", default=None)


def enter(page: str) -> None:
    """Store what the visitor has changed, before any of the page reads it.

    Callbacks will not do: a click that closely follows an edit stops the edit's run, and its callback too.
    """
    if "visit" not in st.session_state:
        st.session_state.visit = _Visit(_in_address())
    _entered.set(visit := st.session_state.visit)
    visit.reported = st.session_state.to_dict()
    for key, (seen, store) in list(visit.watched.items()):
        if (value := visit.reported.get(key, seen)) != seen:
            store(value)
            visit.watched[key] = value, store
    if visit.page != page:
        visit.page, visit.is_drawn, visit.watched, visit.awaited = page, False, {}, {}
    publish()


def leave() -> None:
    publish()
    _visit().is_drawn, _visit().reported = True, {}


def publish() -> None:
    visit = _visit()
    public = {key: texts for key, texts in visit.values.items() if _PRIVATE not in key}
    # Each write makes the browser render the page again. The last one may still be on its way there.
    if not public == _in_address() == visit.published:
        st.query_params.from_dict(public)
        visit.published = public


def watch(key: str, seen: Any, store: Callable[[Any], None]) -> None:
    _visit().watched[key] = seen, store


def visit_id() -> str:
    """Changes when the server has lost the session."""
    return _visit().id


def shows(key: str, value: Any) -> bool:
    """Whether the browser has this page's widget already, with this value."""
    visit = _visit()
    return visit.is_drawn and key in visit.reported and visit.reported[key] == value


def awaited() -> dict[str, str]:
    return _visit().awaited


def values() -> Values:
    standing_in = _standing_in.get()
    return _visit().values if standing_in is None else standing_in


@contextmanager
def standing_in(others: Values) -> Iterator[None]:
    token = _standing_in.set(others)
    try:
        yield
    finally:
        _standing_in.reset(token)


def read(key: str) -> list[str]:
    return values().get(key, [])


def read_number(key: str, default: Any, low: float, high: float) -> Any:
    """The stored number, of the type of ``low``, if it is in range."""
    try:
        value = type(low)(read(key)[-1])
    except (IndexError, ValueError):
        return default
    return value if low <= value <= high else default


def write(key: str, value: Any, default: Any = None) -> None:
    if value == default:
        values().pop(key, None)
    else:
        values()[key] = [spelled(one) for one in (value if isinstance(value, list) else [value])]


def forget(*prefixes: str) -> None:
    for key in [key for key in values() if key.startswith(prefixes)]:
        del values()[key]


def spelled(value: Any) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def owned(key: str, owner: str) -> str:
    """The name of a setting that belongs to the file with the digest ``owner``, if there is one."""
    return f"{owner}{_PRIVATE}{key}" if owner else key


def private_values() -> Values:
    return {key: texts for key, texts in _visit().values.items() if _PRIVATE in key}


def restore_private(stored: Values) -> None:
    _visit().values.update({key: texts for key, texts in stored.items() if _PRIVATE in key})


def _in_address() -> Values:
    return {name: st.query_params.get_all(name) for name in st.query_params}


def _visit() -> _Visit:
    return _entered.get() or st.session_state.visit  # a callback runs before ``enter``
