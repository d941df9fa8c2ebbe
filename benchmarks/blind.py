"""Blind rules on real tables, beside a rewrite of the published peer.

The peer is Generali Lince, Divol, Flamary, Gaucher and Loiseau (arXiv 2605.28233), for two groups. It is
rewritten here with POT from a description of the method: this is not its authors' code.
"""

import os
import time
import tracemalloc
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import ot
import pandas as pd
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.metrics import r2_score

from benchmarks.measuring import Row
from fairviz import BlindAdjuster, wasserstein_gap
from fairviz.numerics.curves import Floats

SEEDS = range(5, 10)  # the search's constants were chosen on seeds 0 to 4
CALIBRATION_ROWS, TRAINING_ROWS = 5_000, 10_000  # the rest are held out
FRONTIER_POINTS = 25
# The peer's λ, times the variance of d. A shift along d would keep 1 / (1 + this) of a gap in means.
PENALTIES = (0.3, 0.8, 2, 5, 15, 100)


@dataclass(frozen=True)
class Part:
    scores: Floats
    probabilities: Floats
    groups: np.ndarray
    outcomes: Floats


def tables() -> Iterator[tuple[str, pd.DataFrame, pd.Series, pd.Series]]:
    """A name, features without the group, the outcome and the group."""
    wages = pd.read_csv(Path(__file__).parents[1] / "data" / "cps1988.csv.gz")
    features = pd.get_dummies(wages.drop(columns=["wage", "ethnicity"]))
    yield "CPS 1988, race", features, np.log(wages.wage), wages.ethnicity == "cauc"
    if not (folder := os.environ.get("FAIRVIZ_TEST_DATA")):
        print("FAIRVIZ_TEST_DATA is not set, so three tables are left out.")
        return
    people = pd.read_csv(Path(folder, "acs-ca-2018-workers.csv.gz"))
    features = people.drop(columns=["SEX", "RAC1P", "PINCP"])
    yield "California, White / non-White", features, np.log(people.PINCP), people.RAC1P == 1
    yield "California, sex", features, np.log(people.PINCP), people.SEX == 1
    students = pd.read_csv(Path(folder, "lawschool.csv.gz")).dropna(subset=["race", "zfygpa", "lsat", "ugpa"])
    features = students[["cluster", "lsat", "ugpa", "fulltime", "fam_inc", "age"]]
    yield "Law school, White / non-White", features, students.zfygpa, students.race == 7


def scored(features: pd.DataFrame, outcomes: pd.Series, groups: pd.Series, seed: int) -> list[Part]:
    """The calibration rows and the held-out rows."""
    X, y, g = features.to_numpy(float), outcomes.to_numpy(), groups.to_numpy()
    order = np.random.default_rng(seed).permutation(len(y))
    calibration, training, test = np.split(order, np.cumsum([CALIBRATION_ROWS, TRAINING_ROWS]))
    settings = {"max_iter": 60, "max_leaf_nodes": 15, "early_stopping": False}
    model = HistGradientBoostingRegressor(**settings).fit(X[training], y[training])
    proxy = HistGradientBoostingClassifier(**settings).fit(X[training], g[training])
    return [
        Part(model.predict(X[at]), proxy.predict_proba(X[at]), g[at], y[at]) for at in (calibration, test)
    ]


def peer_point(fitting: Part, test: Part, penalty: float) -> tuple[float, float]:
    """The held-out gap and R²."""
    contrast = np.array([-1, 1]) / fitting.probabilities.mean(axis=0)
    scores, d = fitting.scores, fitting.probabilities @ contrast
    strength = penalty * np.abs(d).mean() / 2 / d.var()  # the transport's masses are |d| over this mean
    up, down = d > 0, d < 0
    apart = scores[up, None] - scores[down]
    pull = strength * apart / (1 + strength * (d[up, None] - d[down]))
    plan = ot.emd(d[up] / d[up].sum(), d[down] / d[down].sum(), pull * apart, numItermax=10**7)
    moved = scores.copy()
    for side, axis in ((up, 1), (down, 0)):
        moved[side] -= d[side] * (plan * pull).sum(axis) / plan.sum(axis)
    forest = RandomForestRegressor(50, min_samples_leaf=3, random_state=0).fit(np.c_[scores, d], moved)
    adjusted = forest.predict(np.c_[test.scores, test.probabilities @ contrast])
    return wasserstein_gap(adjusted, sensitive_features=test.groups), r2_score(test.outcomes, adjusted)


def our_frontier(fitting: Part, test: Part) -> Floats:
    """Held-out gaps and R², from the loosest tolerance to the tightest."""
    blind = BlindAdjuster(tau=1).fit(
        fitting.scores, sensitive_features=fitting.groups, group_probabilities=fitting.probabilities
    )
    frontier = blind.frontier(
        test.scores,
        test.outcomes,
        sensitive_features=test.groups,
        group_probabilities=test.probabilities,
        taus=np.linspace(blind.rule_.calibration.least_tau, 1, FRONTIER_POINTS),
    )
    return frontier[["gap", "r2"]].to_numpy()[::-1]


def r2_at(frontier: Floats, gaps: Floats) -> Floats:
    """R² where a frontier first comes down to each gap."""
    record = frontier[frontier[:, 0] == np.minimum.accumulate(frontier[:, 0])][::-1]
    return np.interp(gaps, *record.T)


def lead_over(peer: Floats, ours: Floats) -> Floats:
    """Our R² less the peer's, at each of its gaps or else at the least that both reach."""
    gaps = np.maximum(peer[:, 0], ours[:, 0].min())
    return r2_at(ours, gaps) - r2_at(peer, gaps)


def compare(name: str, *table: pd.DataFrame | pd.Series) -> Row:
    leads, least_gaps, times = [], [], []
    for seed in SEEDS:
        fitting, test = scored(*table, seed)
        start = time.process_time()
        ours = our_frontier(fitting, test)
        between = time.process_time()
        peer = np.array([peer_point(fitting, test, penalty) for penalty in PENALTIES])
        times.append([between - start, (time.process_time() - between) * FRONTIER_POINTS / len(PENALTIES)])
        leads.append(lead_over(peer, ours))
        least_gaps.append([ours[0, 0], ours[:, 0].min(), peer[:, 0].min()])
    our_seconds, peer_seconds = np.median(times, axis=0)
    return {
        "table": name,
        **dict(zip(("gap before", "least gap", "peer's"), np.mean(least_gaps, axis=0), strict=True)),
        "R² less peer's": np.mean(leads),
        "at worst λ": np.mean(leads, axis=0).min(),
        "in worst seed": np.mean(leads, axis=1).min(),
        "CPU s": our_seconds,
        "times faster": peer_seconds / our_seconds,
    }


def fit_at_scale(n_rows: int) -> Row:
    random = np.random.default_rng(0)
    chance = random.uniform(size=n_rows)
    scores, groups = random.normal(chance), random.random(n_rows) < chance
    probabilities = np.c_[1 - chance, chance]
    tracemalloc.start()
    start = time.process_time()
    BlindAdjuster().fit_transform(scores, sensitive_features=groups, group_probabilities=probabilities)
    elapsed, (_, peak) = time.process_time() - start, tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return {"table": f"fit and transform, {n_rows:,} rows", "CPU s": elapsed, "peak MB": peak / 1e6}


def run() -> list[Row]:
    return [*(compare(*table) for table in tables()), *map(fit_at_scale, (10**5, 10**6))]
