"""Widgets whose values live in ``url``, so that they outlast the widget, the page and the session.

Under ``unseen`` the same code draws nothing, and only reads. That is how one page learns what was chosen on
another, and how a pin is turned back into settings.

A widget whose script loads late misses the run that set it, and reports its own default. So that default is
the stored value. A box that can be emptied must have an empty default, so it is set until it has loaded.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar
from uuid import uuid4

import streamlit as st

from fairviz.dashboard import url
from fairviz.numerics.curves import LARGEST_MAGNITUDE
from fairviz.plotting.units import Quantity

T = TypeVar("T")

_NOTHING = "none"  # in a URL, for a box that was emptied
_LONGEST_TEXT = 120


@dataclass(frozen=True)
class Answer:
    label: str
    phrase: str  # that stands alone, such as "Raises only" or "Noise: 2". Empty for nothing, or off.
    is_default: bool


_answers: ContextVar[dict[str, Answer] | None] = ContextVar("answers read unseen", default=None)


@contextmanager
def unseen(values: url.Values | None = None) -> Iterator[dict[str, Answer]]:
    """Controls read ``values``, by default the visitor's, and report here under their settings' names."""
    answers = {} if (outer := _answers.get()) is None else outer
    token = _answers.set(answers)
    try:
        with url.standing_in(dict(url.values() if values is None else values)):
            yield answers
    finally:
        _answers.reset(token)


def is_seen() -> bool:
    return _answers.get() is None


def draw(element: Callable[..., Any], *arguments: Any, **more: Any) -> AbstractContextManager[Any]:
    """Any words or container that go with controls."""
    return element(*arguments, **more) if is_seen() else nullcontext()


def columns(number: int) -> Sequence[AbstractContextManager[Any]]:
    return st.columns(number) if is_seen() else [nullcontext()] * number


def number(
    widget: Callable[..., T],
    label: str,
    key: str,
    low: float,
    high: float,
    default: Any,
    owner: str = "",
    **more: Any,
) -> T:
    """A slider or a number box. ``owner`` is the digest of the upload that the number is private to."""
    name = url.owned(key, owner)
    start = url.read_number(name, default, low, high)
    more |= {"min_value": low, "max_value": high, "value": None if default is None else start}
    return _stored(
        widget, label, key, name, start, default, url.spelled, lambda n: f"{label}: {n:,.12g}", more
    )


def amount(label: str, key: str, quantity: Quantity, owner: str = "", **more: Any) -> float | None:
    """A box in the reader's units, which may stay empty. Returns the number as fairviz holds it."""
    largest = LARGEST_MAGNITUDE / 10
    low, high = float(max(quantity.low, -largest)), float(min(quantity.high, largest))
    typed = number(
        st.number_input, quantity.label(label), key, low, high, None, owner, format="%.12g", **more
    )
    return None if typed is None else float(quantity.held(typed))


def choice(
    widget: Callable[..., Any],
    label: str,
    key: str,
    options: Sequence[T] | Mapping[T, str],
    default: Any = ...,
    *,
    optional: bool = False,
    private: bool = False,
    **more: Any,
) -> T:
    """A radio, a select box or a segmented control, by default at its first option.

    A mapping gives each option its words. ``private`` puts an option's place in the URL, and not its name.
    """
    listed, spell = list(options), _speller(options, private)
    if default is ...:
        default = None if optional else listed[0]
    if isinstance(options, Mapping):
        more["format_func"] = options.__getitem__
    allowed = [*listed, None] if optional else listed
    start = next(iter(_among(key, allowed, spell)), default)
    if widget is st.segmented_control:
        more |= {"default": None if optional else start, "required": not optional}
    else:
        more["index"] = None if optional else listed.index(start)

    def phrase(option: T) -> str:
        return f"{label}: " * optional + (options[option] if isinstance(options, Mapping) else str(option))

    return _stored(widget, label, key, key, start, default, spell, phrase, more | {"options": listed})


def choices(
    label: str,
    key: str,
    options: Sequence[T] | Mapping[T, str],
    default: Sequence[T] = (),
    *,
    most: int | None = None,
    private: bool = False,
    **more: Any,
) -> list[T]:
    spell = _speller(options, private)
    start = (_among(key, list(options), spell) if url.read(key) else list(default))[:most]
    name = options.__getitem__ if isinstance(options, Mapping) else str
    more |= {"options": list(options), "default": start, "max_selections": most, "format_func": name}

    def spell_all(picked: list[T]) -> list[str]:
        return list(map(spell, picked)) or [_NOTHING]

    def phrase(picked: list[T]) -> str:
        return f"{label}: {', '.join(map(name, picked))}" if picked else ""

    return _stored(st.multiselect, label, key, key, start, list(default), spell_all, phrase, more)


def toggle(label: str, key: str, default: bool = False, **more: Any) -> bool:
    start = next(iter(_among(key, [True, False], str)), default)
    return _stored(
        st.toggle, label, key, key, start, default, str, lambda on: label * on, more | {"value": start}
    )


def text(label: str, key: str, owner: str = "", **more: Any) -> str:
    name = url.owned(key, owner)
    start = "".join(url.read(name))[:_LONGEST_TEXT]
    more["value"] = start
    return _stored(st.text_input, label, key, name, start, "", str, str, more).strip()[:_LONGEST_TEXT]


def _stored(
    widget: Callable[..., T],
    label: str,
    key: str,
    name: str,
    start: Any,
    default: Any,
    spell: Callable[[Any], str | list[str]],
    phrase: Callable[[Any], str],
    arguments: dict[str, Any],
) -> T:
    """``clears``, among the arguments, starts the names of the settings that a change makes meaningless."""
    clears = arguments.pop("clears", ())

    def store(value: Any) -> None:
        url.write(name, None if value == default else spell(value))

    def change(value: Any) -> None:
        store(value)
        url.forget(*clears)

    if (answers := _answers.get()) is not None:
        answers[name] = Answer(label, "" if start is None else phrase(start), start == default)
        return start
    # Setting a widget that is already right would overwrite what is being typed in it.
    is_unset = not url.shows(key, start)
    if is_unset and default is None and start is not None:
        url.awaited()[key] = uuid4().hex
    if is_unset or key in url.awaited():
        url.watch(key, start, change)
        st.session_state[key] = start
    value = widget(label, key=key, **arguments)
    store(value)
    url.watch(key, value, change)
    return value


def _speller(options: Sequence[T] | Mapping[T, str], private: bool) -> Callable[[Any], str]:
    spellings = {
        option: str(place) if private else url.spelled(option) for place, option in enumerate(options, 1)
    }
    return lambda option: spellings.get(option, _NOTHING)


def _among(key: str, options: Sequence[Any], spell: Callable[[Any], str]) -> list[Any]:
    by_spelling = {spell(option): option for option in options}
    return [by_spelling[spelling] for spelling in dict.fromkeys(url.read(key)) if spelling in by_spelling]
