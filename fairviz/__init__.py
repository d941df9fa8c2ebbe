"""Explore the trade between fairness and accuracy in regression."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fairviz.adjuster import FairAdjuster, load
    from fairviz.gap import wasserstein_gap
    from fairviz.regressor import FairRegressor

__all__ = ["FairAdjuster", "FairRegressor", "load", "wasserstein_gap"]

_HOMES = {
    "FairAdjuster": "adjuster",
    "FairRegressor": "regressor",
    "load": "adjuster",
    "wasserstein_gap": "gap",
}


def __getattr__(name: str) -> Any:
    # scikit-learn takes a second to import, and neither the dashboard nor the command needs it to start.
    if name not in _HOMES:
        raise AttributeError(f"module 'fairviz' has no attribute {name!r}")
    return getattr(import_module(f"fairviz.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
