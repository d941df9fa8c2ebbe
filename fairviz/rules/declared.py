"""Each option of an adjustment, declared once. The command's help reads this, so it must not import NumPy."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

# A "mean" is an expected count or rate. A "ranking" only orders rows, as a decile does.
ScoreKind = Literal["value", "money", "log_money", "probability", "logit", "mean", "log_mean", "ranking"]
# Where the tolerance holds: between whole groups, in each segment, or overall with no group to go by.
Scope = Literal["overall", "within", "blind"]

DEFAULT_TAU = 0.5


@dataclass(frozen=True)
class Option:
    name: str  # the estimators' parameter and the rule file's key
    label: str
    help: str
    default: Any = None
    choices: Mapping[str, str] = field(default_factory=dict)  # each value, and its name on a page
    type: Any = str  # of a value that is not a choice
    count: int = 1  # how many such values

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")


_OPTIONS = (
    Option(
        "norm",
        "How to measure the gap",
        "The Wasserstein norm: the average, root-mean-square or largest difference, rank by rank.",
        2,
        {"1": "W1", "2": "W2", "inf": "W∞"},
    ),
    Option(
        "loss",
        "Loss",
        "How the size of a change is priced. By default squared, or Poisson for amounts measured in percent, "
        "which keeps the total. Logistic needs logits or the logit link; Poisson, logs or the log link.",
        None,
        {"squared": "Squared", "logistic": "Logistic", "poisson": "Poisson"},
    ),
    Option(
        "cost",
        "Cost",
        "Stay close to the predictions, or to the outcomes seen at each rank.",
        "plugin",
        {
            "plugin": "Near the predictions",
            "observed": "Near the mean outcomes",
            "concomitant": "Near one outcome per rank",
        },
    ),
    Option(
        "ties",
        "Ties",
        "Whether people in one group who share a score must share a result.",
        "keep",
        {"keep": "Keep equal scores equal", "split": "Split by lottery"},
    ),
    Option("bounds", "Bounds", "The lowest and highest result, on the linked scale.", type=float, count=2),
    Option(
        "n_quantiles",
        "Ranks per group",
        "Fit and measure at this many evenly spaced ranks. By default the ranks follow the rows.",
        type=int,
    ),
    Option("random_state", "Seed", "Seeds the lottery and resampling.", 0, type=int),
    Option(
        "link",
        "Measure the gap in",
        "Measure and adjust on this scale, then convert back.",
        "identity",
        {"identity": "The score's units", "logit": "Log-odds", "log": "Percent", "sigmoid": "Probability"},
    ),
    Option(
        "kind",
        "What a score is",
        "It decides the units and how accuracy is measured. By default, worked out.",
        None,
        {
            "value": "A plain number",
            "money": "Money",
            "log_money": "The natural log of money",
            "probability": "A probability",
            "logit": "Log-odds (logits)",
            "mean": "An expected count",
            "log_mean": "The log of an expected count",
            "ranking": "A ranking",
        },
    ),
    Option(
        "direction",
        "Who may move",
        "Whether scores may move both ways, only up or only down.",
        "both",
        {"both": "Raises and cuts", "up": "Raises only", "down": "Cuts only"},
    ),
    Option(
        "max_change",
        "Largest change",
        "No score moves by more than this, in the score's own units (money, for logs of money).",
        type=float,
    ),
    Option(
        "max_relative_change",
        "Largest relative change",
        "No score moves by more than this share of itself: 0.05 for 5%.",
        type=float,
    ),
)
DECLARED = {option.name: option for option in _OPTIONS}
