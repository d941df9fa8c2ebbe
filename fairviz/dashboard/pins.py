"""Pinned scenarios. A pin is a copy of the settings, so it fits in a URL and its numbers are never stale."""

import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from urllib.parse import parse_qs, urlencode

import streamlit as st
from propcache import cached_property

from fairviz.dashboard import actions, controls, navigation, open_files, state, url
from fairviz.dashboard.scene_component import still_charts
from fairviz.dashboard.settings import Settings, rows_of
from fairviz.dashboard.sidebar import read_settings
from fairviz.dashboard.text import plain
from fairviz.errors import InputError, SolverError
from fairviz.evaluation.result import Evaluation
from fairviz.plotting.cards import accuracy_card, gap_card, losers_card, total_card
from fairviz.plotting.chart import OTHER_COLOURS, SYMBOLS, Chart, Trace, line, points
from fairviz.plotting.formats import NORM_NAMES, tau_text
from fairviz.plotting.frontier_chart import FrontierChart
from fairviz.rules.declared import DEFAULT_TAU

MOST_PINS = 4
_NO_BREAK = "\u00a0"


@dataclass(frozen=True)
class Pin:
    query: str
    settings: Settings
    answers: dict[str, controls.Answer]  # by the label of each control
    evaluation: Evaluation
    difference: str = ""  # from the other pins

    @property
    def id(self) -> str:
        return hashlib.sha256(self.query.encode()).hexdigest()[:6]

    @property
    def owner(self) -> str:
        return self.settings.owner

    @property
    def label(self) -> str:
        return "".join(url.read(url.owned(f"name_{self.id}", self.owner))).strip() or self.difference

    @cached_property
    def frontier(self) -> FrontierChart:
        return FrontierChart(self.evaluation)


def pinned() -> list[Pin]:
    """Those whose data is at hand."""
    owners = ["", *(file.digest for file in map(open_files.current, open_files.SLOTS) if file)]
    stored = [
        (query, owner) for owner in owners for query in dict.fromkeys(url.read(url.owned("pin", owner)))
    ]
    pins = [pin for query, owner in stored[:MOST_PINS] if (pin := _revived(query)) and pin.owner == owner]
    return [replace(pin, difference=_difference(pin, pins)) for pin in pins]


def pin_board(settings: Settings, evaluation: Evaluation) -> None:
    pins, key, query = pinned(), url.owned("pin", settings.owner), _query(evaluation.tau)
    is_full, is_pinned = len(pins) >= MOST_PINS, query in url.read(key)
    with st.container(horizontal=True, vertical_alignment="center"):
        # Being pinned already must not disable it: a τ that is typed but not yet sent may be new.
        label = f"Pin {NORM_NAMES[settings.options.norm]} at τ = {tau_text(evaluation.tau)}"
        if actions.button(label, "pin", type="primary", disabled=is_full) and not is_pinned:
            kept = [pin.query for pin in pins if url.owned("pin", pin.owner) == key]
            url.write(key, [*kept, query])
            pins = pinned()
        st.caption(f"Pin up to {MOST_PINS}, changing any setting in between. They are the slides' options.")
    for column, pin in zip(st.columns(MOST_PINS), pins, strict=False):
        with column, st.container(border=True, key=f"pin_{pin.id}"):
            _pin_card(pin)
    if pins:
        still_charts(_charts(pins), "pinned")


def _query(tau: float) -> str:
    """The settings that decide what is computed, and no others."""
    with controls.unseen() as answers:
        read_settings()
    values = {name: url.read(name) for name, answer in answers.items() if not answer.is_default}
    return urlencode(values | {"tau": [url.spelled(tau)]}, doseq=True)


def _revived(query: str) -> Pin | None:
    try:
        with controls.unseen(parse_qs(query)) as answers:
            settings, tau = read_settings(), url.read_number("tau", DEFAULT_TAU, 0.0, 1.0)
        by_label = {answer.label: answer for answer in answers.values()}
        return Pin(query, settings, by_label, state.evaluation(settings, tau))
    except (navigation.NeedsInputError, InputError, SolverError):
        return None


def _difference(pin: Pin, pins: Sequence[Pin]) -> str:
    def differs(label: str, answer: controls.Answer) -> bool:
        found = [other.answers[label].phrase for other in pins if label in other.answers]
        return len(set(found)) > 1 or (len(found) < len(pins) and not answer.is_default)

    parts = [
        answer.phrase for label, answer in pin.answers.items() if answer.phrase and differs(label, answer)
    ]
    return " · ".join([*parts, f"τ = {tau_text(pin.evaluation.tau)}"])


def _pin_card(pin: Pin) -> None:
    name = f"name_{pin.id}"
    controls.text("Name", name, pin.owner, placeholder="Name this pin", label_visibility="collapsed")
    st.markdown(f"**{plain(pin.difference)}**")
    cards = [card(pin.evaluation) for card in (gap_card, accuracy_card, total_card, losers_card)]
    st.markdown(
        "  \n".join(f"{plain(card.label)}: {plain(card.change).replace(' ', _NO_BREAK)}" for card in cards)
    )
    if actions.button("Remove", f"remove_{pin.id}", type="tertiary", icon=":material/close:"):
        key = url.owned("pin", pin.owner)
        url.write(key, [query for query in url.read(key) if query != pin.query], [])
        url.forget(url.owned(name, pin.owner))
        st.rerun()


def _charts(pins: Sequence[Pin]) -> list[Chart]:
    """One frontier chart for each set of pins with the same data, groups, norm and measure."""
    sets: dict[Hashable, list[tuple[int, Pin]]] = {}
    for index, pin in enumerate(pins):
        rows, axes = rows_of(pin.settings.scoring.source), pin.frontier.axis_titles()
        sets.setdefault((rows, pin.evaluation.names, pin.settings.options.norm, axes), []).append(
            (index, pin)
        )
    return [_chart(number, together) for number, together in enumerate(sets.values(), 1)]


def _chart(number: int, together: Sequence[tuple[int, Pin]]) -> Chart:
    traces: list[Trace] = []
    for index, pin in together:
        hue, frontier, evaluation = OTHER_COLOURS[index], pin.frontier, pin.evaluation
        traces += [
            line(pin.label, *frontier.place([sketch.after for sketch in evaluation.sketches]), hue, width=2),
            points(
                pin.label, *frontier.place([evaluation.after]), hue, list(SYMBOLS)[index], 14, legend=True
            ),
        ]
    first = together[0][1]
    title = f"{first.evaluation.about.title}, {NORM_NAMES[first.settings.options.norm]}"
    summary = "Each line is a pin's frontier, and each mark its tolerance."
    return Chart(f"scenarios-{number}", title, summary, traces, *first.frontier.axis_titles())
