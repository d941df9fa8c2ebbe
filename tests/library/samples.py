import numpy as np

NORMS = [1, 2, "inf"]


def sample(seed, sizes, decimals=None):
    """Scores, outcomes and groups that differ in centre and spread, shuffled."""
    generator = np.random.default_rng(seed)
    groups = generator.permutation(np.repeat(np.arange(len(sizes)), sizes))
    scores = generator.normal(size=len(groups)) * (1 + 0.3 * (groups % 3)) + 0.8 * (groups % 4)
    if decimals is not None:
        scores = scores.round(decimals)
    return scores, scores + generator.normal(size=len(groups)), groups
