"""A fit and a frontier within 20 segments, against the same on the same 200,000 rows without."""

from itertools import product

from benchmarks.features import SEGMENTS, payroll
from benchmarks.measuring import Row, seconds
from fairviz import FairAdjuster


def compare(n_groups: int, rounding: int | None, direction: str) -> Row:
    old, new = (payroll(200_000, SEGMENTS, seed, rounding, n_groups) for seed in (0, 1))

    def frontier_time(norm: int | str, within: bool) -> float:
        fitting, testing = (
            {"sensitive_features": part.group, "control_features": part.segment if within else None}
            for part in (old, new)
        )
        adjuster = FairAdjuster(norm, direction=direction)
        return seconds(lambda: adjuster.fit(old.pay, **fitting).frontier(new.pay, new.outcome, **testing), 5)

    row: Row = {
        "groups": n_groups,
        "scores": "smooth" if rounding is None else "tied",
        "direction": direction,
    }
    for norm in (1, 2, "inf"):
        none, within = frontier_time(norm, False), frontier_time(norm, True)
        row |= {f"W{norm} (s)": within, f"W{norm} over none": within / none}
    return row


def run() -> list[Row]:
    return [compare(*case) for case in product((2, 3), (None, -2), ("both", "up"))]
