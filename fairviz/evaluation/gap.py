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

    ``n_quantiles`` is the number of ranks compared: by default the smallest group's rows, held between
    100 and 2,000. ``"exact"`` gives the distance between the empirical distributions.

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
