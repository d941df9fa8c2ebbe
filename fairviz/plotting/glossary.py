"""One line for each term, shown wherever the term appears."""

from math import inf

TERMS = {
    "epsilon": "The gap that you asked for.",
    "calibration_gap": "The gap reached on the rows used to fit the adjustment.",
    "gap": "The gap on rows that the adjustment never saw.",
    "chosen_gap": "These rows chose the tolerance, so they are no longer an untouched test of it.",
    "noise_floor": "The gap that identical groups of these sizes would show by chance.",
    "r2": "The share of variation explained. Higher is better.",
    "mse": "The mean squared difference between prediction and outcome. Lower is better.",
    "log_loss": "How surprised the probabilities are by the outcomes. Lower is better.",
    "deviance": "The usual error measure for counts. Lower is better.",
    "auc": "How often a true case outranks a non-case. 0.5 is chance, 1 is perfect.",
    "rank_error": "Ranking error is how often a non-case outranks a true case.",
    "accuracy": "The share of rows on the right side of the threshold.",
    "rms_change": "The size of the changes, with large ones counting more.",
    "selection_rate": "The share of the group at or above the threshold.",
    "binds": "A pair binds when it sits right at the tolerance, and so decides how far predictions move.",
}

NORM_MEANINGS = {1.0: "average gap", 2.0: "root-mean-square gap", inf: "worst gap"}
NORM_RULES = {
    1.0: "Measures the average difference. Takes the same amount off each.",
    2.0: "Counts large differences more. Shrinks each by the same share.",
    inf: "Measures the largest difference. Cuts off the peaks.",
}
NORM_HELP = (
    "Compare two groups rank by rank. W1 is the average difference, W2 counts large differences more "
    "(root mean square), and W∞ is the single largest."
)

LIMITS = (
    "The adjustment needs each person's group at the time of prediction.",
    "It evens out predictions only. It does not say why groups differ, or make errors equal.",
    "Treating people differently by group may not be lawful in every setting. Take advice before using "
    "it for decisions.",
    "The numbers hold for people like those in the data, and only for the groups named. Check "
    "again if either changes.",
)
PROXY_WARNING = (
    "This rule acts through proxies for the group, which may be just as unlawful, and reorders some people."
)
