"""The reader's units: the one place that converts and spells scores, gaps, changes and totals."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from math import ceil, floor, inf, isfinite, log10
from operator import pos
from typing import TYPE_CHECKING, Any

import numpy as np

from fairviz.datasets.dataset import About
from fairviz.numerics.links import Link
from fairviz.plotting.formats import MISSING, decimal_places, number
from fairviz.rules.declared import ScoreKind
from fairviz.rules.kinds import scale_of

if TYPE_CHECKING:
    from fairviz.evaluation.result import Evaluation

Convert = Callable[[Any], Any]

_LARGEST_EXPONENT = 200.0
_LOG_PREFIX = re.compile(r"^(log|ln)( of)?[ _](?=.)", re.IGNORECASE)
_LARGE = ((1e12, "T"), (1e9, "B"), (1e6, "M"))


@dataclass(frozen=True)
class Quantity:
    """One kind of number, as fairviz holds it and as a reader sees or types it."""

    prefix: str = ""
    suffix: str = ""
    unit: str = ""  # for an axis or an input's label
    shown: Convert = pos  # from the held number, or array, to the reader's
    held: Convert = pos  # and back
    low: float = -inf  # the valid range, in the reader's numbers
    high: float = inf
    digits: int = 3
    is_money: bool = False
    abridged: bool = False  # "1.25M"

    def __call__(self, value: float, like: float | None = None, signed: bool = False) -> str:
        """Spell a held number. ``like``, also held, fixes the rounding: a moving number keeps its width."""
        amount = float(self.shown(value))
        if not isfinite(amount):
            return MISSING if np.isnan(amount) else "∞" if amount > 0 else "−∞"
        size = abs(amount if like is None else float(self.shown(like))) or abs(amount)
        word = ""
        if not size:
            text = "0"
        elif self.abridged and 1e6 <= size < 1e15:
            step, word = next(one for one in _LARGE if size >= one[0])
            text = number(amount / step, size / step, self.digits, signed)
        elif self.is_money and 1 <= size < 100:
            text = number(amount, 1, signed=signed)  # whole cents
        else:
            text = number(amount, size, self.digits, signed)
        if text[0] not in "+−":
            return f"{self.prefix}{text}{word}{self.suffix}"
        digits = text[1:]
        sign = text[0] if digits.strip("0.") else ""
        return f"{sign}{self.prefix}{digits}{word}{self.suffix}"

    def as_typed(self, value: float) -> str:
        """Spell a held number that the reader chose, with all the digits that they gave it."""
        amount = np.format_float_positional(float(f"{self.shown(value):.10g}"), trim="-")
        whole, point, part = amount.lstrip("-").partition(".")
        return f"{'−' * amount.startswith('-')}{self.prefix}{int(whole):,}{point}{part}{self.suffix}"

    def label(self, name: str) -> str:
        """A title for an axis, a column or an input: "Gap (%)"."""
        return f"{name} ({self.unit})" if self.unit else name

    def places(self, like: float) -> int:
        """The decimal places that suit held numbers of about this size."""
        size = abs(float(self.shown(like)))
        return 2 if self.is_money and 1 <= size < 100 else decimal_places(size, self.digits)

    def rounded_up(self, value: float, like: float | None = None) -> float:
        """The held number that is spelt exactly, and is no less than ``value``: for a limit on offer."""
        step = 10.0 ** -self.places(value if like is None else like)
        return float(self.held(step * ceil(self.shown(value) / step)))

    def step(self, like: float) -> float:
        """A round step for an input that takes held numbers of about this size."""
        return 10.0 ** (floor(log10(abs(float(self.shown(like))) or 1)) - 1)


@dataclass(frozen=True)
class Units:
    """For one kind of score under one link. Get it from ``units_of`` or ``units_for``."""

    name: str  # of the score, in a sentence: "weekly wage"
    score: Quantity  # held on the measured scale, as curves and bounds are
    gap: Quantity  # gaps, ε, and root-mean-square moves, on that scale too
    amount: Quantity  # held on the outcome's scale, as the audit's means are
    change: Quantity  # a difference of amounts
    total: Quantity  # a sum of amounts or of changes
    is_logarithmic: bool  # equal gaps are equal ratios
    higher_is_better: bool

    @property
    def is_money(self) -> bool:
        return self.amount.is_money

    def effect(self, rises: bool) -> str:
        """What a rise, or a fall, is for the person."""
        return "better off" if rises == self.higher_is_better else "worse off"


def units_of(evaluation: "Evaluation") -> Units:
    source = evaluation.sweep.calibration
    return units_for(evaluation.sweep.about, source.options.link, source.link_offset)


def units_for(about: About, link: str, offset: float = 0.0) -> Units:
    """Before a fit, and for bounds, there is no ``offset`` of the link to allow for."""
    return _units(about.kind, link, offset, about.score_name, about.unit.strip(), about.higher_is_better)


@lru_cache(maxsize=64)
def _units(kind: ScoreKind, link: str, offset: float, name: str, unit: str, higher_is_better: bool) -> Units:
    scale = scale_of(kind, link)
    is_logarithmic = kind == "log_money" or scale in ("log_value", "log_mean")
    if scale in ("probability", "logit"):
        name = "probability" if kind == "logit" else name
        amount = score = replace(SHARE, low=0, high=100)
        gap = change = Quantity("", " points", "percentage points", _hundredfold, _hundredth)
        total = Quantity(abridged=True)  # the events expected
        if scale == "logit":
            score = _through(Link("logit", offset), amount)
            gap = replace(_PERCENT_GAP, suffix="% in odds", unit="% in odds")
    else:
        is_symbol = len(unit) <= 3 and any(unicodedata.category(mark) == "Sc" for mark in unit)
        suffix = "" if is_symbol or not unit else unit if unit == "%" else f" {unit}"
        is_money = is_symbol or kind in ("money", "log_money")
        amount = score = gap = change = Quantity(unit * is_symbol, suffix, unit, is_money=is_money)
        total = replace(amount, abridged=True)
        if is_logarithmic or scale == "mean":
            amount = score = replace(amount, low=0)
        if is_logarithmic:
            score, gap = _through(Link("log", offset), amount), _PERCENT_GAP
        if kind in ("log_money", "log_mean"):
            name = _LOG_PREFIX.sub("", name)
    return Units(name, score, replace(gap, low=0), amount, change, total, is_logarithmic, higher_is_better)


def _hundredfold(value: Any) -> Any:
    return 100 * value


def _hundredth(value: Any) -> Any:
    return value / 100


def _through(link: Link, amount: Quantity) -> Quantity:
    """The same amounts, held on a link's scale."""
    return replace(
        amount,
        shown=lambda score: amount.shown(link.back(np.minimum(score, _LARGEST_EXPONENT))),
        held=lambda typed: link.forward(np.asarray(amount.held(typed), float)),
    )


SHARE = Quantity("", "%", "%", _hundredfold, _hundredth)
# A gap between logs is a ratio: the higher is this many percent above the lower.
_PERCENT_GAP = Quantity(
    "", "%", "%", lambda x: 100 * np.expm1(np.minimum(x, _LARGEST_EXPONENT)), lambda x: np.log1p(x / 100)
)
