"""Python's seconds for each page, the first time that it is opened on an upload, in this order."""

import logging
from collections.abc import Callable

from streamlit.testing.v1 import AppTest

from benchmarks.measuring import Row, seconds, table
from fairviz.system.storage import SITE
from tests.dashboard.steps import upload, visit, works

CASES = [
    (2_000, 2, "smooth"),
    (2_000, 2, "tied"),
    (20_000, 51, "smooth"),
    (1_000_000, 2, "smooth"),
    (1_000_000, 2, "tied"),
    (1_000_000, 9, "heavy"),
    (1_000_000, 51, "smooth"),
    (1_000_000, 51, "tied"),
    (1_000_000, 51, "heavy"),
]


def tour(n_rows: int, n_groups: int, shape: str) -> Row:
    app, content = (
        AppTest.from_file(SITE / "app.py", default_timeout=1800),
        table(n_rows, n_groups, shape).to_parquet(),
    )

    def release() -> None:
        app.session_state.tau = 0.37
        works(app.run())

    def opening(page: str) -> Callable[[], object]:
        return lambda: visit(app, page)

    steps = {
        "data": lambda: upload(app, "table.parquet", content),
        "explore": opening("explore"),
        "release": release,
    }
    steps |= {
        page: opening(page) for page in ("evidence", "compare", "export", "present", "learn", "studies")
    }
    return {
        "rows": n_rows,
        "groups": n_groups,
        "scores": shape,
        **{name: round(seconds(step, 1), 2) for name, step in steps.items()},
    }


def run() -> list[Row]:
    logging.disable(logging.WARNING)
    tour(*CASES[1])  # imports are timed under "startup"
    return [tour(*case) for case in CASES]
