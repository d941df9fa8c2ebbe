"""Time and memory of fit and transform, from 1 to 10 million rows."""

import tracemalloc

from benchmarks.measuring import Row, seconds, table
from fairviz import FairAdjuster


def measure(n_rows: int, n_groups: int) -> tuple[float, float]:
    data = table(n_rows, n_groups)
    scores, groups = data.score.to_numpy(), data.group.to_numpy()

    def work() -> None:
        FairAdjuster().fit_transform(scores, sensitive_features=groups)

    time = seconds(work, 3)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return time, 1 + peak / (scores.nbytes + groups.nbytes)


def run() -> list[Row]:
    rows = []
    for n_groups in (2, 51):
        (small, _), (large, memory) = measure(1_000_000, n_groups), measure(10_000_000, n_groups)
        rows.append(
            {
                "groups": n_groups,
                "1 million (s)": small,
                "10 million (s)": large,
                "growth": large / small,
                "peak over inputs": memory,
            }
        )
    return rows
