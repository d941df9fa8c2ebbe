"""Every choice that defines an adjustment, apart from the tolerance."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from math import inf, isfinite, isnan
from numbers import Integral, Real
from typing import Any

import numpy as np

from fairviz.errors import InputError, count
from fairviz.numerics.curves import LARGEST_MAGNITUDE, Floats
from fairviz.numerics.losses import sigmoid
from fairviz.numerics.metrics import safe_log, safe_logit
from fairviz.rules.kinds import ScoreKind

NORMS = {"1": 1.0, "2": 2.0, "inf": inf}
LOSSES = ("squared", "logistic", "poisson")
LOSS_LINKS = {"logistic": "logit", "poisson": "log"}  # from a mean to the scale that the loss works on
COSTS = ("plugin", "observed", "concomitant")
TIES = ("keep", "split")
MOST_QUANTILES = 100_000
DEFAULT_TAU = 0.5


@dataclass(frozen=True)
class Link:
    """Carries scores to the scale on which they are measured and adjusted, and back."""

    forward: Callable[[Floats], Floats]
    back: Callable[[Floats], Floats]
    domain: tuple[float, float] = (-inf, inf)


LINKS = {
    "identity": Link(np.asarray, np.asarray),
    "logit": Link(safe_logit, sigmoid, (0, 1)),
    "log": Link(safe_log, np.exp, (0, inf)),
    "sigmoid": Link(sigmoid, safe_logit),
}


@dataclass(frozen=True)
class Options:
    """Build one with ``checked``, which takes the values that users give."""

    norm: float = 2.0
    loss: str = "squared"
    cost: str = "plugin"
    ties: str = "keep"
    bounds: tuple[float, float] = (-inf, inf)
    n_quantiles: int | None = None
    random_state: int = 0
    link: str = "identity"
    kind: ScoreKind | None = None  # None: worked out from the rows that are measured

    @classmethod
    def checked(cls, norm: Any = 2, bounds: Any = None, random_state: Any = 0, **others: Any) -> "Options":
        options = cls(
            check_norm(norm), bounds=_check_bounds(bounds), random_state=_check_seed(random_state), **others
        )
        for name, allowed in (("loss", LOSSES), ("cost", COSTS), ("ties", TIES), ("link", tuple(LINKS))):
            if (value := getattr(options, name)) not in allowed:
                raise InputError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}.")
        check_n_quantiles(options.n_quantiles)
        needed = LOSS_LINKS.get(options.loss)
        if needed and options.link not in ("identity", needed):
            raise InputError(
                f"loss={options.loss!r} works on the {needed} scale, so link cannot be {options.link!r}."
            )
        if options.loss == "squared" and options.cost != "plugin" and options.link in ("logit", "log"):
            raise InputError(
                f"cost={options.cost!r} with squared loss compares scores with outcomes, which "
                f"link={options.link!r} puts on another scale. Use logistic or Poisson loss."
            )
        return options

    def as_given(self) -> dict[str, Any]:
        """The arguments of ``checked`` that give these options, in forms that JSON can hold."""
        bounds = tuple(bound if isfinite(bound) else None for bound in self.bounds)
        return asdict(self) | {
            "norm": "inf" if self.norm == inf else int(self.norm),
            "bounds": None if bounds == (None, None) else bounds,
            "n_quantiles": self.n_quantiles and int(self.n_quantiles),
        }

    def measured(self, scores: Floats) -> Floats:
        """Scores on the scale where the gap is measured."""
        link = LINKS[self.link]
        low, high = link.domain
        if isfinite(low) and (outside := int(((scores < low) | (scores > high)).sum())):
            raise InputError(
                f"scores must lie in [{low}, {high}] for link={self.link!r}, but {count(outside)} do not."
            )
        return link.forward(scores)


def check_norm(norm: Any) -> float:
    value = NORMS.get(norm.lower()) if isinstance(norm, str) else norm
    if not _is_number(value) or value not in NORMS.values():
        raise InputError(f"norm must be 1, 2 or 'inf', not {norm!r}.")
    return float(value)  # type: ignore[arg-type]


def check_n_quantiles(n_quantiles: Any) -> None:
    whole = isinstance(n_quantiles, Integral) and _is_number(n_quantiles)
    if n_quantiles is not None and not (whole and 1 <= n_quantiles <= MOST_QUANTILES):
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
