"""Each what-if through the library: on a small table, then with ten times the rows or the segments."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import fairviz
from benchmarks.measuring import Row, seconds
from fairviz.evaluation.table_check import check_table
from fairviz.tables.frames import table_of

ROWS, SEGMENTS = 50_000, 20


def payroll(
    n_rows: int, n_segments: int, seed: int = 0, rounding: int | None = -2, n_groups: int = 2
) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    group, segment = random.integers(n_groups, size=n_rows), random.integers(n_segments, size=n_rows)
    standing = group / (n_groups - 1)
    pay = random.lognormal(10.5 + 0.5 * segment / n_segments + (0.1 + 0.1 * (segment % 3)) * standing, 0.5)
    chance = 0.4 * standing + 0.6 * random.random(n_rows)
    columns = {"pay": pay if rounding is None else pay.round(rounding), "group": group, "segment": segment}
    others = {name: pay * random.lognormal(0, 0.2, n_rows) for name in ("outcome", "rival")}
    return pd.DataFrame(columns | others | {"p0": 1 - chance, "p1": chance})


def jobs(table: pd.DataFrame, folder: Path) -> dict[str, Callable[[], object]]:
    def explore(**options: object) -> fairviz.Evaluation:
        return fairviz.explore(table, "pay", "group", "outcome", kind="money", **options)

    rule = explore(within="segment").rule
    return {
        "frontier within segments": lambda: explore(within="segment").frontier(),
        "the same, raises only": lambda: explore(within="segment", direction="up").frontier(),
        "frontier under a cap": lambda: explore(max_relative_change=0.05).frontier(),
        "frontier in percent": lambda: explore(link="log").frontier(),
        "frontier of a blind rule": lambda: explore(group_probabilities=["p0", "p1"]).frontier(),
        "budget": lambda: explore(within="segment", direction="up").recommend(max_total_change=0.02),
        "two models": lambda: fairviz.compare(table, ["pay", "rival"], "group", "outcome").table,
        "notebook output": lambda: explore(within="segment")._repr_html_(),
        "slides": lambda: explore(within="segment").to_pptx(folder / "deck.pptx"),
        "check": lambda: check_table(rule, table_of(table)).verdict,
    }


def run() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        small, longer, finer = (
            {name: seconds(job, 2) for name, job in jobs(payroll(*size), Path(folder)).items()}
            for size in ((ROWS, SEGMENTS), (10 * ROWS, SEGMENTS), (ROWS, 10 * SEGMENTS))
        )
    return [
        {"work": name, "seconds": base, "10x rows": longer[name] / base, "10x segments": finer[name] / base}
        for name, base in small.items()
    ]
