"""Scores and outcomes on their way to the scale where the gap is measured."""

from collections.abc import Sequence
from dataclasses import replace
from math import isfinite

from fairviz.errors import InputError, count
from fairviz.numerics.curves import Floats, SortedGroup
from fairviz.numerics.links import Link
from fairviz.rules.options import Options


def measured_scores(scores: Floats, link: Link) -> Floats:
    _check_domain([scores], link)
    return link.forward(scores)


def on_measured_scale(groups: Sequence[SortedGroup], link: Link) -> list[SortedGroup]:
    if link.name == "identity":
        return list(groups)
    _check_domain([group.scores for group in groups], link)
    return [replace(group, scores=link.forward(group.scores)) for group in groups]


def check_outcomes(groups: Sequence[SortedGroup], options: Options) -> None:
    loss = options.loss
    # Money is judged by squared error, whatever prices a change.
    if loss == "squared" or (options.kind in ("money", "log_money") and options.cost == "plugin"):
        return
    outcomes = [group.outcomes for group in groups if group.outcomes is not None]
    if loss == "logistic" and (bad := sum(int(((y != 0) & (y != 1)).sum()) for y in outcomes)):
        raise InputError(f"y must be 0 or 1 for loss='logistic', but is not in {count(bad)}.")
    if loss == "poisson" and (bad := sum(int((y < 0).sum()) for y in outcomes)):
        raise InputError(f"y must not be negative for loss='poisson', but is in {count(bad)}.")


def _check_domain(parts: Sequence[Floats], link: Link) -> None:
    low, high = link.domain
    if isfinite(low) and (outside := sum(int(((part < low) | (part > high)).sum()) for part in parts)):
        remedy = (
            "A negative score has no gap in percent." if link.name == "log" else "Are they probabilities?"
        )
        raise InputError(
            f"scores must lie in [{low}, {high}] for link={link.name!r}, but {count(outside)} do not. "
            + remedy
        )
