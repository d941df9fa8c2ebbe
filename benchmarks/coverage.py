"""How often the intervals and recommendations are right, against known populations.

``FAIRVIZ_RUNS`` sets the runs in each cell.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.populations import Population
from fairviz.evaluation.pipeline import evaluate
from fairviz.rules.base import Calibration

RUNS_PER_FIT = 10
LIGHT = ("normal", "skewed")
NORMS = (1, 2, np.inf)


@dataclass(frozen=True)
class Case:
    population: str
    norm: float
    n_groups: int
    n_rows: int  # in each group, both at the fit and held out
    design: str = "plain"

    def runs(self, n_runs: int) -> Iterator[dict[str, float]]:
        """Promises are about a fitted rule, so each fit meets several held-out samples."""
        for seed in range(n_runs // RUNS_PER_FIT):
            generator = np.random.default_rng([seed, self.n_groups, self.n_rows])
            population = self.variant(seed)
            calibration = population.fit(self.norm, self.n_rows, generator)
            vars(calibration).update(rule=cache(calibration.rule))
            vars(calibration.sketches).update(at=cache(calibration.sketches.at))
            for _ in range(RUNS_PER_FIT):
                yield _one_run(population, calibration, self.n_rows, generator)

    def variant(self, seed: int) -> Population:
        """Of the "light" fits, half are normal and half skewed. Half of all plain ones have mild weights."""
        name = LIGHT[seed % 2] if self.population == "light" else self.population
        design = "mild weights" if self.design == "plain" and seed % 4 >= 2 else self.design
        return Population(name, self.n_groups, design)


def _one_run(
    population: Population, calibration: Calibration, n_rows: int, generator: np.random.Generator
) -> dict[str, float]:
    tau = max(generator.choice([0, 0.25, 0.5, 0.75]), calibration.least_tau)
    result = evaluate(calibration.rule(tau), population.draw(n_rows, generator))
    if (found := result.estimate) is None or result.ranks is None:
        return {}
    truth = population.truth(calibration, result.ranks[0])
    # Under long tails, a share of the gap over all ranks would be met with no adjustment.
    tail = (0.01 if result.options.norm == np.inf else 1e-4) if population.name in LIGHT else result.ranks[0]
    max_gap = population.truth(calibration, tail).gap(1) * generator.uniform(0.3, 0.9)
    for_gap = result.recommend(max_gap=max_gap).tau
    max_error = truth.extra_error(calibration.least_tau) * generator.uniform(0.2, 0.9)
    for_error = result.recommend(max_extra_error=max_error).tau
    gap_used = np.nan if for_gap is None else truth.gap(for_gap) / max_gap
    error_used = np.nan if for_error is None else truth.extra_error(for_error) / max_error
    # A rule that moves nobody in the central ranks changes the error by rounding alone.
    change, noise = truth.error_change(tau), 1e-12 * found.central_error_before
    return {
        "gap interval": found.gap_low <= truth.gap(tau) <= found.gap_high,
        "error interval": found.error_change_low - noise <= change <= found.error_change_high + noise,
        "gap kept": not gap_used > 1,
        "error kept": not error_used > 1,
        "answered": for_gap is not None,
        "answers right": np.nan if for_gap is None else gap_used <= 1,
        "gap used": gap_used,
        "error used": error_used,
    }


def cases() -> Iterator[Case]:
    for norm, n_groups in product(NORMS, (2, 4)):
        for n_rows in (300 // n_groups, 1000 // n_groups, 3000, 30_000 // n_groups):
            yield Case("light", norm, n_groups, n_rows)
    for norm in NORMS:
        yield Case("light", norm, 2, 50)
    for population, norm, n_rows in product(("lognormal", "Pareto", "outliers"), NORMS, (50, 150, 1000)):
        yield Case(population, norm, 2, n_rows)
    for design, norm in product(("clusters", "weights", "segments", "ties"), NORMS):
        yield Case("lognormal", norm, 2, 3000 if design == "segments" else 1000, design)
    yield Case("lognormal", 2, 2, 500, "blind")


def summary(case: Case, n_runs: int) -> dict[str, object]:
    runs = pd.DataFrame(filter(None, case.runs(n_runs)), dtype=float)
    return {**vars(case), "norm": f"W{case.norm:g}", "runs": len(runs), **(100 * runs.mean()).round(1)}


def run() -> list[dict[str, object]]:
    return [summary(case, int(os.environ.get("FAIRVIZ_RUNS", 200))) for case in cases()]
