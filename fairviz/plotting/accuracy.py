"""How accuracy is named and scaled for each kind of data."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fairviz.evaluation.sample import Sample
from fairviz.numerics.curves import Floats

METRIC_NAMES = {
    "r2": "Accuracy (R²)",
    "mse": "Squared error",
    "log_loss": "Log loss",
    "deviance": "Poisson deviance",
    "auc": "AUC",
    "accuracy": "Accuracy",
    "rms_change": "Root-mean-square change",
}


@dataclass(frozen=True)
class Accuracy:
    metric: str
    error_name: str  # what rises as accuracy falls, in a sentence
    from_error: Callable[[Floats], Floats]

    @property
    def label(self) -> str:
        return METRIC_NAMES[self.metric]


def accuracy_of(sample: Sample) -> Accuracy:
    match sample.error:
        case "mse" if sample.variance:
            return Accuracy("r2", "squared error", lambda error: 1 - error / sample.variance)
        case "mse":
            return Accuracy("mse", "squared error", np.asarray)
        case "rank_error":
            return Accuracy("auc", "ranking error (1 − AUC)", lambda error: 1 - error)
        case "mean_square_move":
            return Accuracy("rms_change", "squared change", lambda error: np.sqrt(np.maximum(error, 0)))
        case other:
            return Accuracy(other, other.replace("_", " "), np.asarray)
