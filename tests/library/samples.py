import numpy as np
import pandas as pd

NORMS = [1, 2, "inf"]


def sample(seed, sizes, decimals=None):
    """Scores, outcomes and groups that differ in centre and spread, shuffled."""
    generator = np.random.default_rng(seed)
    groups = generator.permutation(np.repeat(np.arange(len(sizes)), sizes))
    scores = generator.normal(size=len(groups)) * (1 + 0.3 * (groups % 3)) + 0.8 * (groups % 4)
    if decimals is not None:
        scores = scores.round(decimals)
    return scores, scores + generator.normal(size=len(groups)), groups


def payroll(seed, n_rows=4_000):
    """Women are paid less in two job families and more in one, and are mostly in the lowest paid."""
    random = np.random.default_rng(seed)
    sex = random.choice(["F", "M"], n_rows)
    job = np.where(random.random(n_rows) < np.where(sex == "F", 0.5, 0.15), 0, random.integers(1, 3, n_rows))
    level = np.array([30e3, 60e3, 90e3])[job] * np.where(sex == "F", np.array([1.05, 0.9, 0.75])[job], 1)
    pay = (level * random.lognormal(0, 0.3, n_rows)).round(-2)
    columns = {"sex": sex, "job": np.array(["care", "office", "medical"])[job], "pay": pay}
    return pd.DataFrame(
        columns | {"paid": pay * random.lognormal(0, 0.1, n_rows), "w": random.uniform(1, 5, n_rows)}
    )


def incomes(seed, sizes):
    """Lognormal money and its groups, which differ in level and in skew."""
    generator = np.random.default_rng(seed)
    groups = generator.permutation(np.repeat(np.arange(len(sizes)), sizes))
    centres, spreads = (
        np.take(x, groups, mode="wrap") for x in ([10.3, 10.6, 10, 10.5], [1, 1.25, 0.8, 1.1])
    )
    return np.exp(generator.normal(centres, spreads)), groups
