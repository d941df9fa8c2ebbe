"""Which scales, losses and costs fit a data set."""

from fairviz.core.metrics import Scale
from fairviz.datasets.dataset import About, ScoreKind
from fairviz.errors import InputError

# For each kind of score, the scales on which its gap can be measured and the link to each. The first is its own.
SCALES: dict[ScoreKind, dict[str, Scale]] = {
    "value": {"identity": "value"},
    "ranking": {"identity": "ranking"},
    "probability": {"identity": "probability", "logit": "logit"},
    "logit": {"identity": "logit", "sigmoid": "probability"},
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


def unit_of(about: About, link: str) -> str:
    """What ε and the gaps are measured in."""
    units = {"logit": "log-odds", "probability": "probability", "log_mean": "log of the expected count"}
    return units.get(scale_of(about, link), about.score_name)
