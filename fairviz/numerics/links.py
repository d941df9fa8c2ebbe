"""The link functions, which carry scores to the scale where they are measured and adjusted, and back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from fairviz.numerics.curves import Floats

SURE = 1e-12  # probabilities and means are kept this far from impossible


def sigmoid(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(np.minimum(-logits, 700)))


def logit(probabilities: Floats) -> Floats:
    inside = np.clip(probabilities, 0, 1)
    with np.errstate(divide="ignore"):
        return np.log(inside) - np.log1p(-inside)


def log(means: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(np.maximum(means, 0))


def safe_logit(probabilities: Floats) -> Floats:
    return logit(np.clip(probabilities, SURE, 1 - SURE))


def safe_log(means: Floats) -> Floats:
    return log(np.maximum(means, SURE))


Function = Callable[[Floats], Floats]
_FUNCTIONS: dict[str, tuple[Function, Function, tuple[float, float]]] = {
    "identity": (np.asarray, np.asarray, (-inf, inf)),
    "logit": (safe_logit, sigmoid, (0, 1)),
    "log": (safe_log, np.exp, (0, inf)),
    "sigmoid": (sigmoid, safe_logit, (-inf, inf)),
}


@dataclass(frozen=True)
class Link:
    """With an ``offset`` c, the log is log(x + c) and the logit is log((x + c) / (1 − x + c))."""

    name: str = "identity"
    offset: float = 0.0

    @classmethod
    def fitted(cls, name: str, scores: Sequence[Floats]) -> "Link":
        """An exact 0 or 1 would lie so far out that it absorbed the whole adjustment, so it brings an offset.

        That is half of the nearest that other scores commonly come: 0.5 for counts, 0.005 for whole percents.
        """
        low, high = cls(name).domain
        if low == -inf:
            return cls(name)
        distances = np.concatenate([np.minimum(part - low, high - part) for part in scores])
        inside = distances[distances > SURE]
        if len(inside) == len(distances):
            return cls(name)
        return cls(name, float(np.quantile(inside, 0.01, method="lower")) / 2 if len(inside) else 0.25)

    @property
    def domain(self) -> tuple[float, float]:
        return _FUNCTIONS[self.name][2]

    def forward(self, scores: Floats) -> Floats:
        return _FUNCTIONS[self.name][0](self.squeezed(scores))

    def back(self, measured: Floats) -> Floats:
        scores = _FUNCTIONS[self.name][1](measured)
        return np.clip(scores * self.width - self.offset, *self.domain) if self.offset else scores

    def squeezed(self, means: Floats) -> Floats:
        """Scores or outcomes with the offset in them. The change is linear, so totals are kept."""
        return (means + self.offset) / self.width if self.offset else means

    @property
    def width(self) -> float:
        return 1 + 2 * self.offset if self.name == "logit" else 1.0
