"""From a rule to the estimator that holds it."""

from typing import Any

from fairviz.estimators.adjuster import FairAdjuster
from fairviz.estimators.base import FilePath
from fairviz.rules.base import Rule


def load(path: FilePath) -> FairAdjuster:
    """Read a rule that ``save``, the dashboard or ``fairviz fit`` wrote."""
    from fairviz.rules.json_format import load_rule  # slow to import

    return adjuster_of(load_rule(path))


def adjuster_of(rule: Rule) -> FairAdjuster:
    tolerance: dict[str, Any] = {"epsilon": rule.epsilon} if rule.tau is None else {"tau": rule.tau}
    return FairAdjuster(**rule.calibration.options.as_given(), **tolerance)._adopt(rule)
