"""Each feature of the commands, on an input and on one with ten times the rows or segments."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.files import timed
from benchmarks.measuring import Row

PAY = "in.csv --score pay --group sex"
BY_ROWS = {
    "fit": f"fit {PAY} -o rule.json",
    "fit in percent, raises only, capped": (
        f"fit {PAY} --percent --direction up --max-relative-change 15% --tau 0.6 -o limits.json"
    ),
    "fit to a budget": f"fit {PAY} --direction up --budget 2% -o budget.json",
    "fit within segments": f"fit {PAY} --within job -o within.json",
    "fit, blind": f"fit {PAY} --probability p_f -o blind.json",
    "apply within segments": "apply within.json in.csv -o out.csv",
    "apply, blind": "apply blind.json in.csv -o out.csv",
    "report by segment, with people": f"report {PAY} --outcome later --by job --person id -o report.html",
    "report on two models": f"report {PAY} --score rival --outcome later -o models.html",
    "slides and their rule": f"report {PAY} --outcome later --save-rule shown.json -o deck.pptx",
    "check, with a report": "check rule.json in.csv --outcome later -o check.html",
    "sql within segments": "sql within.json",
}
BY_SEGMENTS = {
    "fit within segments": BY_ROWS["fit within segments"],
    "check within segments": "check within.json in.csv",
    "report within segments": f"report {PAY} --within job -o report.html",
}


def payroll(n_rows: int, n_segments: int) -> pa.Table:
    random = np.random.default_rng(0)
    female, job = random.random(n_rows) < 0.45, random.integers(n_segments, size=n_rows)
    pay = random.lognormal(10.5 + job / n_segments - 0.15 * female, 0.5)
    return pa.table(
        {
            "id": np.arange(n_rows) // 2,
            "pay": pay.round(-1),
            "rival": (pay * random.lognormal(0.1 * female, 0.1)).round(),
            "later": (pay * random.lognormal(0, 0.3, n_rows)).round(),
            "sex": np.where(female, "F", "M"),
            "p_f": (0.4 * female + 0.6 * random.random(n_rows)).round(3),
            "job": job,
        }
    )


def compared(lines: dict[str, str], sizes: str, *inputs: pa.Table) -> list[Row]:
    times = []
    for cells in inputs:
        with tempfile.TemporaryDirectory() as folder:
            pyarrow.csv.write_csv(cells, Path(folder) / "in.csv")
            times.append([timed(line, Path(folder)).seconds for line in lines.values()])
    return [
        {"work": work, "sizes": sizes, "small, seconds": small, "large": large, "ratio": large / small}
        for work, small, large in zip(lines, *times, strict=True)
    ]


def run() -> list[Row]:
    return [
        *compared(BY_ROWS, "50,000 and 500,000 rows", payroll(50_000, 20), payroll(500_000, 20)),
        *compared(BY_SEGMENTS, "20 and 200 segments", payroll(100_000, 20), payroll(100_000, 200)),
    ]
