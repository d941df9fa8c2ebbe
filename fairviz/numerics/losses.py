"""The three losses. Each is A(q) − t·q for a convex A, whose slope is the predicted mean."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fairviz.numerics.curves import Floats
from fairviz.numerics.links import log, logit, sigmoid


def softplus(logits: Floats) -> Floats:
    return np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))


@dataclass(frozen=True)
class Loss:
    name: str
    mean: Callable[[Floats], Floats]  # score → predicted mean
    score: Callable[[Floats], Floats]  # and back
    curvature: Callable[[Floats], Floats]  # A'' at a predicted mean
    # The loss at scores a less the loss at scores b, for targets t, without cancellation where it can.
    excess: Callable[[Floats, Floats, Floats], Floats]

    def __reduce__(self) -> tuple[Callable[[str], "Loss"], tuple[str]]:
        return loss_named, (self.name,)


SQUARED = Loss(
    "squared", np.asarray, np.asarray, np.ones_like, lambda a, b, t: (a - b) * ((a - t) + (b - t)) / 2
)
LOGISTIC = Loss(
    "logistic", sigmoid, logit, lambda p: p * (1 - p), lambda a, b, t: softplus(a) - softplus(b) - t * (a - b)
)
POISSON = Loss("poisson", np.exp, log, np.asarray, lambda a, b, t: np.exp(b) * np.expm1(a - b) - t * (a - b))


def loss_named(name: str) -> Loss:
    return {loss.name: loss for loss in (SQUARED, LOGISTIC, POISSON)}[name]
