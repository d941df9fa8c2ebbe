"""From a rule to the estimator that holds it."""

from fairviz.estimators.adjuster import FairAdjuster
from fairviz.estimators.base_adjuster import FilePath
from fairviz.estimators.blind import BlindAdjuster
from fairviz.rules.base import Rule


def load(path: FilePath) -> FairAdjuster | BlindAdjuster:
    """Read a rule that ``save``, the dashboard or ``fairviz fit`` wrote.

    Parameters
    ----------
    path : str or path
        A rule file of any released version.

    Returns
    -------
    FairAdjuster or BlindAdjuster, fitted

    Raises
    ------
    ValueError
        If the file is not a usable rule. The message names the cause.
    """
    from fairviz.rules.json_format import load_rule  # slow to import

    return adjuster_of(load_rule(path))


def adjuster_of(rule: Rule) -> FairAdjuster | BlindAdjuster:
    adjuster = FairAdjuster() if rule.calibration.keeps_order else BlindAdjuster()
    options = rule.calibration.options.as_given()
    tolerance = {"epsilon": rule.epsilon} if rule.tau is None else {"tau": rule.tau}
    taken = {name: options[name] for name in adjuster.get_params() if name in options}
    return adjuster.set_params(**taken, **tolerance)._adopt(rule)
