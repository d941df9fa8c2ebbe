"""Controls for a rule's options, as they are declared. Only what can be fitted is offered."""

from collections.abc import Callable, Iterable
from typing import Any

import streamlit as st

from fairviz.dashboard import controls, url
from fairviz.datasets.dataset import Dataset
from fairviz.errors import InputError
from fairviz.plotting.glossary import NORM_HELP, NORM_MEANINGS
from fairviz.plotting.units import Quantity, Units, units_for
from fairviz.rules.declared import DECLARED, Scope
from fairviz.rules.kinds import SCALES, costs_for, losses_for, scale_of
from fairviz.rules.options import NORMS, Options, default_loss
from fairviz.rules.support import refusal

_PERCENT = Quantity("", "%", "%", lambda share: 100 * share, lambda percent: percent / 100, 0, 100)


class MethodForm:
    def __init__(self, dataset: Dataset, owner: str) -> None:
        self._about, self._has_outcomes, self._owner = dataset.about, dataset.outcomes is not None, owner
        self._chosen: dict[str, Any] = {"kind": dataset.about.kind, "link": "identity"}
        self.scope: Scope = "overall"

    @property
    def options(self) -> Options:
        return Options.checked(**self._chosen)

    @property
    def units(self) -> Units:
        return units_for(self._about, self._chosen["link"])

    @property
    def is_limited(self) -> bool:
        """As the URL has it, before the controls are drawn."""
        return any(map(url.read, ("direction", "max_relative_change", url.owned("max_change", self._owner))))

    def measure(self) -> None:
        norm, link, kind = DECLARED["norm"], DECLARED["link"], self._about.kind
        names = {NORMS[name]: label for name, label in norm.choices.items()}
        meanings = [f"The {NORM_MEANINGS[value]}" for value in names]
        self._chosen["norm"] = controls.choice(
            st.radio, norm.label, "norm", names, float(norm.default), help=NORM_HELP, captions=meanings
        )
        if len(SCALES[kind]) > 1:
            own_units = {
                "probability": "Probability",
                "logit": "Log-odds",
                "money": _money_name(self._about.unit),
            }
            scales = {name: link.choices[name] for name in SCALES[kind]}
            scales["identity"] = own_units.get(kind, scales["identity"])
            self._chosen["link"] = controls.choice(
                st.radio,
                link.label,
                f"{kind}_scale",
                scales,
                horizontal=True,
                help="Percent and log-odds count the same difference for more where scores are small.",
                clears=(url.owned("max_gap", self._owner),),
            )

    def limits(self) -> None:
        self._choose(st.radio, "direction", DECLARED["direction"].choices)
        change = self.units.change
        caps = {
            "max_change": (
                Quantity(unit=change.unit, held=change.held, low=0),
                self._owner,
                "in either direction",
            ),
            "max_relative_change": (_PERCENT, "", "as a share of their own score"),
        }
        # A cap on a change of logits, or of the log of a count, would not be in the reader's units.
        if self._about.kind in ("logit", "log_mean"):
            return
        for name, (quantity, owner, how) in caps.items():
            if self._allows(name, 0.1):
                meaning = f"Nobody moves by more than this, {how}."
                self._chosen[name] = controls.amount(
                    DECLARED[name].label,
                    name,
                    quantity,
                    owner,
                    placeholder="No limit",
                    help=meaning,
                    step=1.0,
                )

    def advanced(self) -> None:
        kind, link = self._about.kind, self._chosen["link"]
        scale, usual = scale_of(kind, link), default_loss(kind, link)
        self._choose(st.selectbox, "loss", dict.fromkeys((usual, *losses_for(scale))))
        self._choose(st.selectbox, "cost", costs_for(scale, self._chosen["loss"], self._has_outcomes))
        self._choose(st.selectbox, "ties", DECLARED["ties"].choices)
        if self._allows("bounds", (0, 1)):
            self._bounds()

    def _bounds(self) -> None:
        score, meaning = self.units.score, "No result goes past it."
        low, high = (
            controls.amount(f"{end.title()} bound", end, score, self._owner, placeholder="None", help=meaning)
            for end in ("lower", "upper")
        )
        if low is not None and high is not None and low >= high:
            raise InputError(
                f"The bounds are reversed: the lower, {score(low)}, must be below the upper, {score(high)}."
            )
        self._chosen["bounds"] = low, high

    def _choose(self, widget: Callable[..., Any], name: str, candidates: Iterable[str]) -> None:
        """The first candidate is the default."""
        option = DECLARED[name]
        offered = {value: option.choices[value] for value in candidates if self._allows(name, value)}
        if len(offered) == 1:
            (self._chosen[name],) = offered
        else:
            self._chosen[name] = controls.choice(widget, option.label, name, offered, help=option.help)

    def _allows(self, name: str, value: Any) -> bool:
        return refusal(Options.checked(**self._chosen | {name: value}), self.scope) is None


def _money_name(unit: str) -> str:
    return {"$": "Dollars", "€": "Euros", "£": "Pounds"}.get(unit, "Money")
