"""How often the intervals and recommendations are right, against known populations."""

from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats

from fairviz import FairAdjuster
from fairviz.evaluation.recommendation import loosest_within_gap
from fairviz.numerics.curves import Floats, ranks
from fairviz.numerics.distances import central_ranks, gap

POPULATIONS = {
    "normal": [stats.norm(0, 1), stats.norm(1, 1.3), stats.norm(0.4, 0.8), stats.norm(0.8, 1.1)],
    "skewed": [
        stats.gamma(4, 0, 0.5),
        stats.gamma(4, 0.5, 0.7),
        stats.gamma(6, -0.2, 0.4),
        stats.t(5, 2.8, 0.9),
    ],
}
N_RUNS = 1000
RANKS = ranks(4000)


def one_run(seed: int, norm: float, n_groups: int, n_rows: int) -> dict[str, float]:
    """Half the runs use each population, and half of each have survey weights."""
    generator = np.random.default_rng([seed, n_groups, n_rows])
    laws = list(POPULATIONS.values())[seed % 2][:n_groups]
    groups = np.repeat(np.arange(n_groups), n_rows // n_groups)

    def draw() -> tuple[Floats, Floats | None]:
        scores = np.concatenate([law.rvs(n_rows // n_groups, random_state=generator) for law in laws])
        return scores, generator.uniform(1, 3, len(scores)) if seed % 4 >= 2 else None

    (fitting, fitting_weights), (testing, weights) = draw(), draw()
    adjuster = FairAdjuster(norm).fit(fitting, sensitive_features=groups, sample_weight=fitting_weights)
    calibration = adjuster.rule_.calibration
    outcomes = testing + generator.normal(size=len(testing))
    uncertainty = adjuster.evaluate(
        testing, outcomes, sensitive_features=groups, sample_weight=weights
    ).sweep.uncertainty
    population = np.array([law.ppf(RANKS) for law in laws])

    def adjusted(tau: float) -> Floats:
        return np.array(
            [move(curve) for move, curve in zip(calibration.rule(tau).maps, population, strict=True)]
        )

    def true_gap(tau: float) -> float:
        return gap(adjusted(tau)[:, central_ranks(len(RANKS)) if norm == np.inf else slice(None)], norm)

    tau = generator.choice([0, 0.25, 0.5, 0.75])
    gaps, errors = (
        uncertainty.gap_interval(calibration.rule(tau)),
        uncertainty.error_change_interval(calibration.rule(tau)),
    )
    target = true_gap(1) * generator.uniform(0.3, 0.9)
    chosen = loosest_within_gap(uncertainty, target)
    used = np.nan if chosen is None else true_gap(chosen) / target
    return {
        "gap interval": gaps.low <= true_gap(tau) <= gaps.high,
        "error interval": errors.low <= np.mean((adjusted(tau) - population) ** 2) <= errors.high,
        "answered": chosen is not None,
        "answers right": np.nan if chosen is None else used <= 1,
        "gap used": used,
    }


def run() -> list[dict[str, object]]:
    rows = []
    for norm, n_groups in product((1, 2, np.inf), (2, 4)):
        for n_rows in (300, 1000, 3000 * n_groups, 30_000):
            runs = Parallel(-1)(delayed(one_run)(seed, norm, n_groups, n_rows) for seed in range(N_RUNS))
            shares = (100 * pd.DataFrame(runs, dtype=float).mean()).round(1)
            rows.append({"norm": f"W{norm:g}", "groups": n_groups, "rows": n_rows, **shares})
    return rows
