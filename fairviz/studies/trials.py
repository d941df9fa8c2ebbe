"""One replication of each study. Whatever decides a stored number is here, so an edit renews the cache."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from math import inf
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from fairviz.datasets.census import census_dataset
from fairviz.datasets.census_file import census_features
from fairviz.datasets.dataset import Dataset, Scored
from fairviz.datasets.synthetic import PROCESSES, simulate
from fairviz.errors import InputError
from fairviz.evaluation.pipeline import fit_and_evaluate
from fairviz.evaluation.result import Evaluation
from fairviz.inputs.groups import Rows
from fairviz.models.scoring import score_dataset
from fairviz.numerics.curves import Floats, ranks
from fairviz.numerics.solvers.path import Path
from fairviz.rules.fitting import calibrate
from fairviz.rules.options import Options
from fairviz.rules.quantile_rule import QuantileRule

Record = dict[str, Any]  # what JSON can hold, and arrays

FIRST_SEED = 42
HALF = 0.5
NORMS = (1.0, 2.0, inf)
MEASURING_RANKS = 2_000
THREE_GROUP_RANKS = 100
CLASSIFICATION_RANKS = 200
RATE_SIZES = (1_000, 2_000, 4_000, 8_000, 16_000, 32_000, 64_000)
TWO_RACES, THREE_RACES = "White / non-White", "White / Black / Asian"
_LOG_INCOME_BOUNDS = (0.0, 20.0)
_MOST_CHART_RANKS = 500
# The three-group process's true scores are normal: means α, and a standard deviation of |β|.
_TRUE_SCORES = [NormalDist(mean, 1.5) for mean in (1, 3, 5)]


def shift(process: str, seed: int) -> Record:
    scored = _simulated(process, "forest", seed)
    taus = np.linspace(0, 1, 21)
    return {"paths": [_recorded(scored, Options(norm), taus, MEASURING_RANKS, seed) for norm in NORMS]}


def three_groups(seed: int) -> Record:
    scored = _simulated("three_groups", "linear", seed)
    options = Options(2.0, cost="concomitant", n_quantiles=THREE_GROUP_RANKS)
    return {"paths": [_recorded(scored, options, np.linspace(0, 1, 25), THREE_GROUP_RANKS, seed)]}


def classification(seed: int) -> Record:
    scored = _simulated("classification", "linear", seed)
    options = Options(inf, link="logit", n_quantiles=CLASSIFICATION_RANKS)
    return {"paths": [_recorded(scored, options, np.linspace(0, 1.1, 30), CLASSIFICATION_RANKS, seed)]}


def census_incomes(frame: pd.DataFrame, title: str, grouping: str, model: str, seed: int) -> Record:
    everyone = census_dataset(frame, title, TWO_RACES)
    dataset = everyone if grouping == TWO_RACES else census_dataset(frame, title, grouping)
    record = _incomes(dataset, grouping, model, seed)
    return record | {
        "filtered_rows": len(everyone.groups.codes),
        "has_every_feature": set(census_features()) <= set(frame),
    }


def rate(seed: int) -> Record:
    """Per norm and size, the share-weighted squared distance from the population's own solution."""
    process = PROCESSES["three_groups"]
    shares = np.array(process.shares)
    population = np.array([list(map(scores.inv_cdf, ranks(THREE_GROUP_RANKS))) for scores in _TRUE_SCORES])
    paths = [Path(population, shares, norm) for norm in NORMS]
    epsilons = [HALF * path.baseline_gap for path in paths]
    solutions = [path.solve(epsilon) for path, epsilon in zip(paths, epsilons, strict=True)]
    errors = np.empty((len(NORMS), len(RATE_SIZES)))
    for column, size in enumerate(RATE_SIZES):
        # A seed of its own makes each size an independent draw.
        dataset = simulate(replace(process, n_rows=size, seed=seed * len(RATE_SIZES) + column))
        assert dataset.scores is not None
        rows = Rows(dataset.scores, dataset.groups)
        for row, norm in enumerate(NORMS):
            rule = calibrate(rows, Options(norm, n_quantiles=THREE_GROUP_RANKS)).rule(epsilon=epsilons[row])
            assert isinstance(rule, QuantileRule)
            errors[row, column] = shares @ ((rule.curves - solutions[row]) ** 2).mean(axis=1)
    return {"errors": errors}


def _simulated(process: str, model: str, seed: int) -> Scored:
    return score_dataset(simulate(replace(PROCESSES[process], seed=seed)), model, seed=seed, hold_out=True)


def _incomes(dataset: Dataset, grouping: str, model: str, seed: int) -> Record:
    scored = score_dataset(dataset, model, seed=seed, small_groups="drop", hold_out=True)
    if grouping == TWO_RACES:
        choices, taus = [Options(1.0), Options(2.0)], np.linspace(0, 1, 30)
    elif len(names := scored.calibration.groups.names) == 3:
        choices, taus = [Options(2.0, cost="concomitant")], np.linspace(0, 1, 25)
    else:
        raise InputError(
            f"This study needs White, Black and Asian people, but {dataset.about.title} has enough rows "
            f"only for {' and '.join(names)}."
        )
    paths = [
        _recorded(scored, replace(options, bounds=_LOG_INCOME_BOUNDS), taus, MEASURING_RANKS, seed)
        for options in choices
    ]
    return {"paths": paths, "rows": len(dataset.groups.codes), "notes": scored.about.notes}


def _recorded(scored: Scored, options: Options, taus: Floats, n_ranks: int, seed: int) -> Record:
    fitted = fit_and_evaluate(scored, options, tau=HALF)
    rule = fitted.rule
    assert isinstance(rule, QuantileRule)
    # The paper measures every pair on one grid.
    on_grid = Evaluation.of(replace(fitted.sweep, n_ranks=n_ranks), rule)
    results = list(map(on_grid.at, taus.tolist()))
    # Only the first seed's curves are drawn.
    curves = [rule.calibration.even_curves, rule.even_curves] if seed == FIRST_SEED else []
    return {
        "norm": str(options.norm),
        "names": on_grid.names,
        "calibration_rows": scored.sizes[0],
        "taus": taus,
        "raw": asdict(on_grid.before),
        "measurements": [asdict(result.after) for result in results],
        "binding_pairs": [result.binding_pairs for result in results],
        "curves": _for_charts(curves),
    }


def _for_charts(curves: Sequence[Floats]) -> list[Floats]:
    return [
        one[:, (ranks(min(one.shape[1], _MOST_CHART_RANKS)) * one.shape[1]).astype(int)] for one in curves
    ]
