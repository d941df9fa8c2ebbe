"""What a score is, and the scales, losses and costs that follow from it."""

import numpy as np

from fairviz.errors import InputError
from fairviz.numerics.curves import Floats
from fairviz.numerics.metrics import Scale, is_binary, predictions
from fairviz.rules.declared import ScoreKind

# For each kind of score, the links that fit it and the scale that each leads to.
SCALES: dict[ScoreKind, dict[str, Scale]] = {
    "value": {"identity": "value"},
    "money": {"identity": "value", "log": "log_value"},
    "log_money": {"identity": "value"},
    "ranking": {"identity": "ranking"},
    "probability": {"identity": "probability", "logit": "logit"},
    "logit": {"identity": "logit", "sigmoid": "probability"},
    "log_mean": {"identity": "log_mean"},
    "mean": {"identity": "mean", "log": "log_mean"},
}
_NATIVE_LOSS: dict[Scale, str] = {"logit": "logistic", "log_mean": "poisson", "log_value": "poisson"}
_IMPLIED: dict[str, ScoreKind] = {
    "logit": "probability",
    "sigmoid": "logit",
    "log": "mean",
    "logistic": "logit",
    "poisson": "log_mean",
}


def implied_kind(link: str, loss: str | None) -> ScoreKind | None:
    """What the scores must be, for someone who chose a link or a loss and named no kind."""
    return _IMPLIED.get(link, _IMPLIED.get(loss or ""))


def score_kind(chosen: ScoreKind | None, scores: Floats | None, outcomes: Floats | None) -> ScoreKind:
    """The chosen kind if the rows bear it out, or else the one that they suggest."""
    binary = outcomes is not None and is_binary(outcomes)
    negative = scores is not None and scores.min() < 0
    in_unit_range = scores is None or (not negative and scores.max() <= 1)
    if chosen is None:
        if not binary:
            return "value"
        return "probability" if in_unit_range else "logit" if _are_logits(scores, outcomes) else "ranking"
    if chosen in ("probability", "logit", "ranking") and outcomes is not None and not binary:
        need = "an outcome of 0 and 1"
    elif chosen == "probability" and not in_unit_range:
        need = "scores between 0 and 1"
    elif chosen == "mean" and (negative or (outcomes is not None and outcomes.min() < 0)):
        need = "scores and outcomes y that are never negative"
    elif chosen == "ranking" and scores is None:
        need = "a score column"
    else:
        return chosen
    raise InputError(f"The kind of score {chosen!r} does not fit this data: it needs {need}.")


def scale_of(kind: ScoreKind, link: str) -> Scale:
    if link not in SCALES[kind]:
        raise InputError(f"link={link!r} does not fit scores of kind {kind!r}.")
    return SCALES[kind][link]


def losses_for(scale: Scale) -> tuple[str, ...]:
    return ("squared", _NATIVE_LOSS[scale]) if scale in _NATIVE_LOSS else ("squared",)


def costs_for(scale: Scale, loss: str, has_outcomes: bool) -> tuple[str, ...]:
    comparable = scale != "ranking" and loss == _NATIVE_LOSS.get(scale, "squared")
    return ("plugin", "observed", "concomitant") if has_outcomes and comparable else ("plugin",)


def default_threshold(kind: ScoreKind, scores: Floats | None) -> float:
    """The prediction from which a person counts as selected."""
    if kind != "ranking" or scores is None:
        return 0.5
    some = scores[:: len(scores) // 10_000 + 1]
    median = float(np.nanmedian(some))
    if np.count_nonzero(some == median) < 2:
        return median
    # On a tie, the slightest cut would take all of it across. The lowest score would select everyone.
    below, above = some[some < median], some[some > median]
    return (median + float(below.max() if len(below) else above.min() if len(above) else median)) / 2


def _are_logits(scores: Floats | None, outcomes: Floats | None) -> bool:
    """A linear model's probabilities and standardised points go below zero too, but fit badly as logits."""
    if scores is None or outcomes is None or scores.min() >= 0:
        return False
    as_logits, as_probabilities, as_noise = (
        np.mean((guess - outcomes) ** 2)
        for guess in (predictions(scores, "logit"), scores.clip(0, 1), outcomes.mean())
    )
    return bool(as_logits < min(as_probabilities, as_noise))
