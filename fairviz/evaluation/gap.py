"""The gap between groups, for any scores."""

from typing import Any

from fairviz.inputs.checks import check_rows, present_groups
from fairviz.numerics.distances import exact_gap
from fairviz.numerics.pair_grid import PairGrid
from fairviz.rules.options import check_n_quantiles, check_norm


def wasserstein_gap(
    scores: Any,
    *,
    sensitive_features: Any,
    norm: int | float | str = 2,
    n_quantiles: int | str | None = None,
    sample_weight: Any = None,
) -> float:
    """The largest Wasserstein distance between any two groups' scores.

    Parameters
    ----------
    scores : array-like of shape (n,)
    sensitive_features : array-like of shape (n,) or (n, columns)
        Each row's group. Several columns are crossed.
    norm : 1, 2 or "inf"
    n_quantiles : int or "exact", optional
        The number of evenly spaced ranks to compare, or "exact" for the distance between the empirical
        distributions. By default a pair is compared at its smaller group's own rows or, when both have
        1,000 rows or more, at 2,000 ranks and, under W1 and W2, step by step in the tails.
    sample_weight : array-like of shape (n,), optional

    Returns
    -------
    float
        In the scores' units.

    Examples
    --------
    >>> wasserstein_gap([1, 2, 4, 5], sensitive_features=list("aabb"), norm=1)
    3.0
    """
    order = check_norm(norm)
    rows = check_rows(scores, None, sensitive_features, sample_weight)
    everyone = rows.sorted_groups
    groups = [everyone[code] for code in present_groups(everyone)]
    if n_quantiles == "exact":
        return exact_gap(groups, order)
    check_n_quantiles(n_quantiles)
    grid = PairGrid(groups, int(n_quantiles) if n_quantiles else None)
    return float(grid.gaps([g.scores[at] for g, at in zip(groups, grid.rows, strict=True)], order).max())
