"""Every choice that defines an adjustment, apart from the tolerance."""

from dataclasses import asdict, dataclass
from math import inf, isfinite, isnan
from numbers import Integral, Real
from typing import Any

import numpy as np

from fairviz.errors import InputError
from fairviz.numerics.curves import LARGEST_MAGNITUDE
from fairviz.rules.declared import DECLARED, ScoreKind

NORMS = {name: float(name) for name in DECLARED["norm"].choices}
LOSS_LINKS = {"logistic": "logit", "poisson": "log"}  # from a mean to the scale that the loss works on
MOST_QUANTILES = 100_000
_DEFAULTS = {name: option.default for name, option in DECLARED.items()}


@dataclass(frozen=True)
class Options:
    """Build one with ``checked``, which takes the values that users give."""

    norm: float = float(DECLARED["norm"].default)
    loss: str = "squared"
    cost: str = DECLARED["cost"].default
    ties: str = DECLARED["ties"].default
    bounds: tuple[float, float] = (-inf, inf)
    n_quantiles: int | None = None
    random_state: int = DECLARED["random_state"].default
    link: str = DECLARED["link"].default
    kind: ScoreKind | None = None  # None: worked out from the rows that are measured
    direction: str = DECLARED["direction"].default
    max_change: float | None = None
    max_relative_change: float | None = None

    @classmethod
    def checked(cls, norm: Any = DECLARED["norm"].default, bounds: Any = None, **others: Any) -> "Options":
        """Each value is checked alone. ``support.refusal`` judges them together."""
        given = _DEFAULTS | others
        for name, option in DECLARED.items():
            value, allowed = given[name], option.choices
            if value is not option.default and allowed and not (isinstance(value, str) and value in allowed):
                raise InputError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}.")
        check_n_quantiles(given["n_quantiles"])
        converted: dict[str, Any] = {
            "norm": check_norm(norm),
            "loss": given["loss"] or default_loss(given["kind"], given["link"], given["cost"]),
            "bounds": _check_bounds(bounds),
            "random_state": _check_seed(given["random_state"]),
        }
        caps = ("max_change", "max_relative_change")
        converted |= {name: check_not_negative(name, given[name]) for name in caps if given[name] is not None}
        options = cls(**given | converted)
        if (share := options.max_relative_change or 0) > 1:
            raise InputError(f"max_relative_change is a share of at most 1 (0.05 for 5%), not {share:g}.")
        return options

    @property
    def has_cap(self) -> bool:
        return self.max_change is not None or self.max_relative_change is not None

    @property
    def has_limits(self) -> bool:
        """Whether anything limits a person's change."""
        return self.has_cap or self.direction != "both"

    def as_given(self) -> dict[str, Any]:
        """The arguments of ``checked`` that give these options, in forms that JSON can hold."""
        bounds = tuple(bound if isfinite(bound) else None for bound in self.bounds)
        return asdict(self) | {
            "norm": "inf" if self.norm == inf else int(self.norm),
            "bounds": None if bounds == (None, None) else bounds,
            "n_quantiles": self.n_quantiles and int(self.n_quantiles),
        }


def default_loss(kind: ScoreKind | None, link: str, cost: str = "plugin") -> str:
    """Amounts that are measured in percent take Poisson cost, which keeps their total."""
    in_percent = link == "log" or (kind == "log_money" and cost == "plugin")
    return "poisson" if in_percent else "squared"


def check_norm(norm: Any) -> float:
    value = NORMS.get(norm.lower()) if isinstance(norm, str) else norm
    if not _is_number(value) or value not in NORMS.values():
        raise InputError(f"norm must be 1, 2 or 'inf', not {norm!r}.")
    return float(value)  # type: ignore[arg-type]


def check_n_quantiles(n_quantiles: Any) -> None:
    if n_quantiles is None:
        return
    whole = isinstance(n_quantiles, Integral) and _is_number(n_quantiles)
    if not (whole and 1 <= n_quantiles <= MOST_QUANTILES):
        raise InputError(
            f"n_quantiles must be a whole number from 1 to {MOST_QUANTILES:,}, not {n_quantiles!r}."
        )


def check_not_negative(name: str, value: Any) -> float:
    if not (_is_number(value) and 0 <= value < inf):
        raise InputError(f"{name} must be a finite number that is not negative, not {value!r}.")
    return float(value)


def check_confidence(confidence: Any) -> float:
    if not (_is_number(confidence) and 0.5 <= confidence <= 0.999):
        raise InputError(f"confidence must be between 0.5 and 0.999, not {confidence!r}.")
    return float(confidence)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and not isnan(value)


def _check_seed(random_state: Any) -> int:
    # The seed is fixed at fit, so that a fitted rule repeats itself.
    if random_state is None or isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**32))
    if not isinstance(random_state, Integral) or int(random_state) < 0:
        raise InputError(f"random_state must be a whole number that is not negative, not {random_state!r}.")
    return int(random_state)


def _check_bounds(bounds: Any) -> tuple[float, float]:
    if bounds is None:
        return -inf, inf
    if not (
        isinstance(bounds, tuple | list | np.ndarray)
        and len(bounds) == 2
        and all(b is None or _is_number(b) for b in bounds)
    ):
        raise InputError(f"bounds must be a pair (lower, upper) of numbers or None, not {bounds!r}.")
    low, high = (
        float(-inf if bounds[0] is None else bounds[0]),
        float(inf if bounds[1] is None else bounds[1]),
    )
    if any(LARGEST_MAGNITUDE <= abs(bound) < inf for bound in (low, high)):
        raise InputError(f"bounds must be smaller in size than {LARGEST_MAGNITUDE:g}, not {bounds!r}.")
    if not low < high:
        raise InputError(
            f"bounds are reversed or empty: the lower, {low:g}, must be below the upper, {high:g}."
        )
    return low, high
