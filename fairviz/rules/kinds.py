"""Which scales, losses and costs fit a data set."""

import numpy as np

from fairviz.datasets.dataset import About, Dataset, ScoreKind
from fairviz.errors import InputError
from fairviz.numerics.metrics import Scale
from fairviz.rules.options import Options

# For each kind of score, the links that fit it and the scale that each leads to.
SCALES: dict[ScoreKind, dict[str, Scale]] = {
    "value": {"identity": "value"},
    "ranking": {"identity": "ranking"},
    "probability": {"identity": "probability", "logit": "logit"},
    "logit": {"identity": "logit", "sigmoid": "probability"},
    "log_mean": {"identity": "log_mean"},
    "mean": {"identity": "mean", "log": "log_mean"},
}
_NATIVE_LOSS: dict[Scale, str] = {"logit": "logistic", "log_mean": "poisson"}


def scale_of(about: About, link: str) -> Scale:
    if link not in SCALES[about.kind]:
        raise InputError(f"link={link!r} does not fit scores of kind {about.kind!r}.")
    return SCALES[about.kind][link]


def losses_for(scale: Scale) -> tuple[str, ...]:
    return ("squared", _NATIVE_LOSS[scale]) if scale in _NATIVE_LOSS else ("squared",)


def costs_for(scale: Scale, loss: str, has_outcomes: bool) -> tuple[str, ...]:
    comparable = scale != "ranking" and loss == _NATIVE_LOSS.get(scale, "squared")
    return ("plugin", "observed", "concomitant") if has_outcomes and comparable else ("plugin",)


def kind_implied_by(options: Options) -> ScoreKind | None:
    """What the scores must be, for someone who chose a link or a loss."""
    by_link: dict[str, ScoreKind] = {"logit": "probability", "sigmoid": "logit", "log": "mean"}
    by_loss: dict[str, ScoreKind] = {"logistic": "logit", "poisson": "log_mean"}
    return by_link.get(options.link, by_loss.get(options.loss))


def default_threshold(dataset: Dataset) -> float:
    if dataset.about.kind != "ranking" or dataset.scores is None:
        return 0.5
    return float(np.median(dataset.scores[:: len(dataset.scores) // 10_000 + 1]))


def unit_of(about: About, link: str) -> str:
    """What ε and the gaps are measured in."""
    units = {"logit": "log-odds", "probability": "probability", "log_mean": "log of the expected count"}
    return units.get(scale_of(about, link), about.score_name)
