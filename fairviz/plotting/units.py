"""What scores and gaps are measured in."""

from fairviz.datasets.dataset import About
from fairviz.evaluation.result import Evaluation
from fairviz.rules.kinds import scale_of


def unit_of(about: About, link: str) -> str:
    units = {
        "logit": "log-odds",
        "probability": "probability",
        "log_mean": "log of the expected count",
        "log_value": f"log of {about.score_name}",
    }
    return units.get(scale_of(about.kind, link), about.score_name)


def score_unit(evaluation: Evaluation) -> str:
    return unit_of(evaluation.about, evaluation.options.link)


def gap_unit(evaluation: Evaluation) -> str:
    is_bare = evaluation.sample.scale in ("value", "ranking") and not evaluation.about.log_money
    return f"{score_unit(evaluation)} units" if is_bare else score_unit(evaluation)
