"""How outcomes judge scores of each kind."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from fairviz.numerics.curves import Floats
from fairviz.numerics.links import safe_log, safe_logit, sigmoid
from fairviz.numerics.losses import softplus

# What the scores are on the scale where the gap is measured.
Scale = Literal["value", "log_value", "probability", "logit", "mean", "log_mean", "ranking"]
Error = Literal["mse", "log_loss", "deviance", "rank_error", "mean_square_move"]

ERRORS: dict[Scale, Error] = {
    "value": "mse",
    "log_value": "mse",
    "probability": "log_loss",
    "logit": "log_loss",
    "mean": "deviance",
    "log_mean": "deviance",
    "ranking": "rank_error",
}
CLASSIFYING: tuple[Scale, ...] = ("probability", "logit", "ranking")

_TO_MEAN: dict[Scale, Callable[[Floats], Floats]] = {
    "logit": sigmoid,
    "log_mean": np.exp,
    "log_value": np.exp,
}


def predictions(scores: Floats, scale: Scale) -> Floats:
    """Scores on the outcome's own scale."""
    return _TO_MEAN.get(scale, np.asarray)(scores)


def is_binary(outcomes: Floats) -> bool:
    return bool(((outcomes == 0) | (outcomes == 1)).all())


def selected(predicted: Floats, threshold: float) -> NDArray[np.bool_]:
    """A prediction right at the threshold counts, even after a round trip through a link."""
    return predicted >= threshold - 1e-12 * abs(threshold)


def row_errors(scores: Floats, outcomes: Floats, weights: Floats | None, scale: Scale) -> Floats:
    """Each row's error. Their weighted mean is the scale's measure in ``ERRORS``."""
    if ERRORS[scale] == "log_loss":
        logits = scores if scale == "logit" else safe_logit(scores)
        return softplus(logits) - outcomes * logits
    if ERRORS[scale] == "deviance":
        logs = scores if scale == "log_mean" else safe_log(scores)
        return 2 * (outcomes * (safe_log(outcomes) - logs) - outcomes + np.exp(logs))
    if ERRORS[scale] == "rank_error":
        return 1 - auc_contributions(scores, outcomes, weights)
    return (predictions(scores, scale) - outcomes) ** 2


def auc_contributions(scores: Floats, outcomes: Floats, weights: Floats | None) -> Floats:
    """The AUC plus each row's influence on it, so that it can be averaged and resampled like a loss."""
    weights = np.ones(len(scores)) if weights is None else weights
    # The rows arrive as one sorted run per group, which a stable sort merges quickly.
    order = np.argsort(scores, kind="stable")
    level = np.empty(len(scores), np.intp)
    level[order] = np.cumsum(np.append(False, np.diff(scores[order]) != 0))
    positives, negatives = (
        np.bincount(level, weights * outcomes),
        np.bincount(level, weights * (1 - outcomes)),
    )
    prevalence = positives.sum() / weights.sum()
    if not (positives.any() and negatives.any()):
        return np.full(len(scores), 0.5)
    beats = (np.cumsum(negatives) - negatives / 2) / negatives.sum()
    beaten_by = 1 - (np.cumsum(positives) - positives / 2) / positives.sum()
    auc = beats @ positives / positives.sum()
    return auc + np.where(
        outcomes > 0, ((beats - auc) / prevalence)[level], ((beaten_by - auc) / (1 - prevalence))[level]
    )
