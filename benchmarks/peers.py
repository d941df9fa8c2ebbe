"""Fit, transform and frontier against EquiPy and POT."""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np
import ot
import pandas as pd
from equipy.fairness import FairWasserstein

from benchmarks.measuring import Row, seconds, table
from fairviz import FairAdjuster

NAMES = np.array(["White", "Black", "Asian"], object)


def compare(n_rows: int, n_groups: int, variant: str) -> Iterator[Row]:
    fitting, testing = (
        table(n_rows, n_groups, "tied" if variant == "tied" else "smooth", seed) for seed in (0, 1)
    )
    if variant == "text labels":
        fitting, testing = (part.assign(group=NAMES[part.group]) for part in (fitting, testing))
    weights = np.random.default_rng(0).uniform(1, 5, n_rows) if variant == "weights" else None
    old, new, outcomes = fitting.score.to_numpy(), testing.score.to_numpy(), testing.outcome.to_numpy()

    def theirs(taus: list[float], measure: bool) -> None:
        model = FairWasserstein()
        model.fit(old, pd.DataFrame(fitting.group))
        members = [(testing.group == label).to_numpy() for label in testing.group.unique()] if measure else []
        for tau in taus:
            adjusted = model.transform(new, pd.DataFrame(testing.group), epsilon=tau)
            if measure:
                max(ot.wasserstein_1d(adjusted[a], adjusted[b], p=2) for a, b in combinations(members, 2))
                np.mean((adjusted - outcomes) ** 2)

    def ours(norm: float, whole_frontier: bool) -> None:
        adjuster = FairAdjuster(norm).fit(old, sensitive_features=fitting.group, sample_weight=weights)
        if whole_frontier:
            adjuster.frontier(new, outcomes, sensitive_features=testing.group, sample_weight=weights)
        else:
            adjuster.transform(new, sensitive_features=testing.group)

    for work, whole in (("fit and transform", False), ("frontier", True)):
        times = {norm: seconds(lambda: ours(norm, whole), 7) for norm in (2, 1, np.inf)}  # noqa: B023
        row: Row = {
            "work": work,
            "rows": n_rows,
            "groups": n_groups,
            "variant": variant,
            "ours, W2 (ms)": 1e3 * times[2],
        }
        if weights is None:  # EquiPy takes none
            taus = np.linspace(0, 1, 101).tolist() if whole else [0.5]
            peer = seconds(lambda: theirs(taus, whole), 1 if whole else 5)  # noqa: B023
            row |= {f"times faster, W{norm:g}": peer / time for norm, time in times.items()}
        yield row


def run() -> list[Row]:
    cases = [
        *product((200_000, 2_000), (2, 3), ["plain"]),
        *product([200_000], (2, 3), ("text labels", "weights", "tied")),
    ]
    return sorted((row for case in cases for row in compare(*case)), key=lambda row: str(row["work"]))
