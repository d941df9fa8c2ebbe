"""How often ``check`` calls a steady population breached, and how often it catches a drift.

``FAIRVIZ_RUNS`` sets the runs in each cell. Every run has a fit of its own, whose noise is under test.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchmarks.populations import Population
from fairviz.evaluation.monitoring import check


@dataclass(frozen=True)
class Watch:
    population: str
    norm: float
    fit_rows: int  # in each group
    batch_rows: int
    design: str = "plain"

    def runs(self, n_runs: int) -> Iterator[dict[str, bool]]:
        """In a drift, the second group's scores rise by half the calibration gap."""
        population = Population(self.population, 2, self.design)
        for seed in range(n_runs):
            generator = np.random.default_rng([seed, self.fit_rows, self.batch_rows])
            calibration = population.fit(self.norm, self.fit_rows, generator)
            rule = calibration.rule(max((0, 0.25, 0.5)[seed % 3], calibration.least_tau))
            batch = population.draw(self.batch_rows, generator)
            moved = batch.scores + (batch.groups.codes == 1) * calibration.baseline_gap / 2
            steady, drifted = check(rule, batch), check(rule, replace(batch, scores=moved))
            yield {
                "steady: breached": steady.verdict == "breached",
                "steady: within": steady.verdict == "within",
                "steady: group named": bool(steady.drifted),
                "drift: breached": drifted.verdict == "breached",
                "drift: within": drifted.verdict == "within",
                "drift: group named": bool(drifted.drifted) and drifted.drifted[0].group == "1",
            }


def watches() -> Iterator[Watch]:
    for norm in (1, 2, np.inf):
        for population in ("normal", "lognormal"):
            for sizes in ((200, 5000), (5000, 200), (2000, 2000)):
                yield Watch(population, norm, *sizes)
    for design in ("clusters", "weights", "segments", "ties"):
        yield Watch("lognormal", 1, 2000, 2000, design)


def summary(watch: Watch, n_runs: int) -> dict[str, object]:
    shares = (100 * pd.DataFrame(watch.runs(n_runs)).mean()).round(1)
    return {**vars(watch), "norm": f"W{watch.norm:g}", "runs": n_runs, **shares}


def run() -> list[dict[str, object]]:
    return [summary(watch, int(os.environ.get("FAIRVIZ_RUNS", 120))) for watch in watches()]
