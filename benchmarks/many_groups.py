"""One fit of many tied groups of 2,000 rows, at a usual tolerance and at a tiny one."""

from scipy.special import expit

from benchmarks.measuring import Row, seconds, table
from fairviz import FairAdjuster

CASES = [
    (30, 1, "squared"),
    (30, 2, "squared"),
    (100, "inf", "squared"),
    (100, 2, "squared"),
    (100, 2, "logistic"),
]


def measure(n_groups: int, norm: int | str, loss: str) -> Row:
    is_logistic = loss == "logistic"
    data = table(2_000 * n_groups, n_groups, "smooth" if is_logistic else "tied")
    scores = expit(data.score).round(2) if is_logistic else data.score

    def fit(tau: float) -> float:
        adjuster = FairAdjuster(norm, tau=tau, loss=loss, link="logit" if is_logistic else "identity")
        return seconds(lambda: adjuster.fit(scores, sensitive_features=data.group), 1)

    return {
        "groups": n_groups,
        "scores": "whole percents, logistic loss" if is_logistic else "one decimal",
        "norm": f"W{norm}",
        **{f"τ = {tau} (s)": fit(tau) for tau in (0.3, 0.03, 0.01)},
    }


def run() -> list[Row]:
    measure(5, 1, "squared")  # imports are timed under "startup"
    return [measure(*case) for case in CASES]
