"""Explore the trade between fairness and accuracy in regression."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fairviz.estimators.adjuster import FairAdjuster
    from fairviz.estimators.blind import BlindAdjuster
    from fairviz.estimators.exploring import compare, explore
    from fairviz.estimators.loading import load
    from fairviz.estimators.regressor import FairRegressor
    from fairviz.estimators.scorer import make_gap_scorer
    from fairviz.evaluation.comparison import Comparison
    from fairviz.evaluation.gap import wasserstein_gap
    from fairviz.evaluation.result import Evaluation

__all__ = [
    "BlindAdjuster",
    "Comparison",
    "Evaluation",
    "FairAdjuster",
    "FairRegressor",
    "compare",
    "explore",
    "load",
    "make_gap_scorer",
    "wasserstein_gap",
]

_HOMES = {
    "BlindAdjuster": "estimators.blind",
    "Comparison": "evaluation.comparison",
    "Evaluation": "evaluation.result",
    "FairAdjuster": "estimators.adjuster",
    "FairRegressor": "estimators.regressor",
    "compare": "estimators.exploring",
    "explore": "estimators.exploring",
    "load": "estimators.loading",
    "make_gap_scorer": "estimators.scorer",
    "wasserstein_gap": "evaluation.gap",
}


def __getattr__(name: str) -> Any:
    # scikit-learn takes a second to import, and neither the dashboard nor the command needs it to start.
    if name not in _HOMES:
        raise AttributeError(f"module 'fairviz' has no attribute {name!r}")
    return getattr(import_module(f"fairviz.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
