"""Settings that live in the URL.

The opening link is read once. After that the session holds the settings, and the address bar mirrors
them. Streamlit's own `bind` and `persist_state` forget a link's values at the first page switch.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from time import time
from typing import Any, TypeVar
from urllib.parse import urlencode

import streamlit as st

from fairviz.numerics.curves import LARGEST_MAGNITUDE

T = TypeVar("T")

_MIRROR = """export default ({ data }) =>
  history.replaceState(history.state, "", location.pathname + (data.query && `?${data.query}`));"""


@dataclass
class _Link:
    values: dict[str, list[str]]  # every setting that is not at its default, as the URL spells it
    private: set[str] = field(default_factory=set)  # keys that stay out of the address bar
    page: str = ""
    is_drawn: bool = False  # whether this page's widgets have all reached the browser


def enter(page: str) -> None:
    if "link" not in st.session_state:
        st.session_state.link = _Link({name: st.query_params.get_all(name) for name in st.query_params})
    if _link().page != page:
        _link().page, _link().is_drawn = page, False


def mirror() -> None:
    shown = {key: values for key, values in _link().values.items() if key not in _link().private}
    # Streamlit clears the address at each page switch, so the time makes this run even when nothing changed.
    component = st.components.v2.component("fairviz_link", js=_MIRROR)
    component(key="link_mirror", data={"query": urlencode(shown, doseq=True), "at": time()})
    _link().is_drawn = True


def read(key: str) -> list[str]:
    return _link().values.get(key, [])


def write(key: str, value: Any, default: Any = None) -> None:
    if value == default:
        _link().values.pop(key, None)
    else:
        _link().values[key] = [_spelled(one) for one in (value if isinstance(value, list) else [value])]


def put(key: str, value: Any) -> None:
    """Set a widget, before it is drawn."""
    st.session_state[key] = value
    write(key, value)


def read_number(key: str, default: Any, low: float, high: float) -> Any:
    """The linked number, of the type of ``low``, if it is in range."""
    try:
        value = type(low)(read(key)[-1])
    except (IndexError, ValueError):
        return default
    return value if low <= value <= high else default


def number(
    widget: Callable[..., T], label: str, key: str, low: float, high: float, default: Any, **more: Any
) -> T:
    """A slider or a number box."""
    start = read_number(key, default, low, high)
    return _linked(widget, label, key, start, default, min_value=low, max_value=high, value=default, **more)


def amount(widget: Callable[..., Any], label: str, key: str, **more: Any) -> float | None:
    """A box for a score, which may stay empty."""
    largest = LARGEST_MAGNITUDE / 10
    return number(widget, label, key, -largest, largest, None, format="%g", **more)


def choice(
    widget: Callable[..., Any],
    label: str,
    key: str,
    options: Sequence[T] | Mapping[T, str],
    index: int | None = 0,
    **more: Any,
) -> T:
    """A radio, a select box or a segmented control. A mapping gives each option its words."""
    listed = list(options)
    default = None if index is None else listed[index]
    if isinstance(options, Mapping):
        more["format_func"] = options.__getitem__
    more |= {"default": default, "required": True} if widget is st.segmented_control else {"index": index}
    return _linked(
        widget, label, key, next(iter(_among(key, listed)), default), default, options=listed, **more
    )


def choices(label: str, key: str, options: Sequence[T], most: int, **more: Any) -> list[T]:
    start = _among(key, options)[:most]
    return _linked(st.multiselect, label, key, start, [], options=options, max_selections=most, **more)


def toggle(label: str, key: str, **more: Any) -> bool:
    return _linked(st.toggle, label, key, bool(_among(key, [True])), False, **more)


def _linked(
    widget: Callable[..., T], label: str, key: str, start: Any, usual: Any, private: bool = False, **more: Any
) -> T:
    """``private`` keeps names and scores from an upload out of the URL, and so out of the history."""
    if not _link().is_drawn or key not in st.session_state:
        st.session_state[key] = start
    value = widget(label, key=key, on_change=lambda: write(key, st.session_state[key], usual), **more)
    write(key, value, usual)
    (_link().private.add if private else _link().private.discard)(key)
    return value


def _link() -> _Link:
    return st.session_state.link


def _among(key: str, options: Sequence[T]) -> list[T]:
    return [option for option in options if _spelled(option) in read(key)]


def _spelled(value: Any) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
