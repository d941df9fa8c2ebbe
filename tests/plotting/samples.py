"""Evaluations of every kind that a chart can meet, on skewed money."""

from functools import cache

import numpy as np

from fairviz.datasets.dataset import About, Dataset
from fairviz.evaluation.pipeline import evaluate, fit_and_evaluate
from fairviz.inputs.groups import Groups
from fairviz.models.scoring import score_dataset, with_group_probabilities
from fairviz.rules.options import Options

NAMES = ("Men", "Women")


def payroll(n_rows=4_000, kind="money", n_segments=0, names=NAMES, **changes):
    """The second group is paid 20% less, except in the first segment, where it is paid 5% more."""
    random = np.random.default_rng(0)
    codes, segments = random.integers(len(names), size=n_rows), random.integers(n_segments or 9, size=n_rows)
    pay = 50_000 * random.lognormal(0, 0.3 if n_segments else 0.9, n_rows)
    pay *= np.where(codes != 1, 1, np.where(segments == 0, 1.05, 0.8))
    outcomes = pay * random.lognormal(-0.045, 0.3, n_rows)
    if kind == "log_money":
        pay, outcomes = np.log(pay), np.log(outcomes)
    if kind == "probability":
        pay = (pay / (pay + 50_000)).round(2)
        outcomes = (random.random(n_rows) < pay).astype(float)
    proxy = 1 / (1 + np.exp(-2 * random.normal(2 * (codes == 1) - 1)))
    parts = {
        "about": About("Payroll", "Simulated.", "pay", kind, unit="$"),
        "groups": Groups(codes, names),
        "outcomes": outcomes,
        "scores": pay,
        "segments": Groups(segments, tuple(f"Job {n}" for n in range(n_segments))) if n_segments else None,
        "group_probabilities": np.column_stack([1 - proxy, proxy]) if len(names) == 2 else None,
    }
    return Dataset(**parts | changes)


def fitted(dataset, scope="overall", hold_out=None, **options):
    scored = score_dataset(dataset, "given", hold_out=hold_out)
    if scope == "blind":
        scored = with_group_probabilities(scored, dataset, 42)
    return fit_and_evaluate(scored, Options.checked(kind=dataset.about.kind, **options), scope=scope)


def _from_the_library():
    source = sample("money")
    return evaluate(source.rule, source.sweep.rows)


KINDS = {
    "money": lambda: fitted(payroll()),
    "logs": lambda: fitted(payroll(kind="log_money")),
    "percent": lambda: fitted(payroll(), link="log", norm=1),
    "yes or no": lambda: fitted(payroll(kind="probability"), link="logit"),
    "no outcomes": lambda: fitted(payroll(outcomes=None), norm="inf"),
    "weighted": lambda: fitted(payroll(weights=np.resize([1.0, 3.0, 0.5], 4_000))),
    "in sample": lambda: fitted(payroll(120), hold_out=False),
    "seen by segment": lambda: fitted(payroll(n_segments=4)),
    "within segments": lambda: fitted(payroll(n_segments=4), "within"),
    "capped": lambda: fitted(payroll(), max_relative_change=0.05),
    "blind": lambda: fitted(payroll(), "blind"),
    "many groups": lambda: fitted(payroll(names=tuple(f"State {n}" for n in range(14)))),
    "no gap": lambda: fitted(payroll(scores=np.full(4_000, 7.0))),
    "library": _from_the_library,
}


@cache
def sample(kind):
    return KINDS[kind]()
