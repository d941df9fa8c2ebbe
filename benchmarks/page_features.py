"""Python's seconds for each what-if on the pages, in this order, and with ten times the rows or segments."""

import logging
from collections.abc import Callable

import numpy as np
from streamlit.testing.v1 import AppTest

import fairviz
from benchmarks.measuring import Row, seconds, table
from fairviz.rules.json_format import rule_json
from fairviz.system.storage import SITE
from tests.dashboard.steps import click, enter, upload, visit, works

N_ROWS, N_SEGMENTS = 30_000, 15


def tour(n_rows: int, n_segments: int) -> dict[str, float]:
    random, rows = np.random.default_rng(1), table(n_rows, 2)
    pay, outcome = (50_000 * np.exp(0.3 * rows[name]) for name in ("score", "outcome"))
    chance = 1 / (1 + np.exp(1 - 2 * rows.group - random.normal(size=n_rows) * 1.4))
    rival, grade = pay * random.lognormal(0, 0.1, n_rows), random.integers(n_segments, size=n_rows)
    content = rows.assign(score=pay, outcome=outcome, rival=rival, grade=grade, chance=chance).to_parquet()
    rule = rule_json(fairviz.FairAdjuster().fit(pay, sensitive_features=rows.group).rule_).encode()
    app = AppTest.from_file(SITE / "app.py", default_timeout=1800)

    def describe() -> None:
        upload(app, "pay.parquet", content)
        columns = {"Segment": "grade", "Other models": "rival", "Group probabilities": "chance"}
        for label, name in columns.items():
            enter(app, "multiselect", label, [name])

    def only(**settings: str) -> AppTest:
        stored = app.session_state.visit.values
        for name in ("within", "direction", "max_relative_change", "blind"):
            stored.pop(name, None)
        stored.update({name: [value] for name, value in settings.items()})
        return app

    steps: dict[str, Callable[[], object]] = {
        "open and describe": describe,
        "see by segment": lambda: visit(app, "explore"),
        "hold within segments": lambda: enter(app, "toggle", "Hold the gap", True),
        "and raises only": lambda: enter(app, "radio", "Who may move", "up"),
        "its evidence and budget": lambda: visit(app, "evidence"),
        "its slides": lambda: click(visit(app, "export"), "Slides"),
        "its table": lambda: click(app, "Parquet"),
        "a 5% cap": lambda: visit(only(max_relative_change="5"), "explore"),
        "a blind rule": lambda: visit(only(blind="True"), "explore"),
        "two models": lambda: visit(only(), "compare"),
        "check a rule": lambda: visit(app, "data").file_uploader[1].set_value(("r.json", rule, "")).run(),
    }
    times = {}
    for name, step in steps.items():
        times[name] = seconds(step, 1)
        works(app)
    return times


def run() -> list[Row]:
    logging.disable(logging.WARNING)
    tour(2_000, 2)  # imports are timed under "startup"
    usual, rows, segments = (
        tour(N_ROWS, N_SEGMENTS),
        tour(10 * N_ROWS, N_SEGMENTS),
        tour(N_ROWS, 10 * N_SEGMENTS),
    )
    return [
        {
            "step": name,
            f"{N_ROWS:,} rows, {N_SEGMENTS} segments": time,
            "10x rows": rows[name],
            "its ratio": rows[name] / time,
            "10x segments": segments[name],
            "that ratio": segments[name] / time,
        }
        for name, time in usual.items()
    ]
