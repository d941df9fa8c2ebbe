"""Who gains and who loses, by rank."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from fairviz.evaluation.changes import changes_of, real_moves
from fairviz.evaluation.sample import Sample
from fairviz.numerics.curves import Floats, SortedGroup
from fairviz.numerics.run_sums import Figures, run_sums, sums_between
from fairviz.rules.base import Rule

BANDS = ("lowest fifth", "second fifth", "middle fifth", "fourth fifth", "highest fifth")
WHOLE_GROUP = "all"
_EDGES = np.linspace(0, 1, len(BANDS) + 1)


def impact(sample: Sample, rule: Rule, log_money: bool, with_errors: bool = True) -> pd.DataFrame:
    """Mean changes for each group as a whole and for each fifth of its ranks.

    Predictions are on the outcome's scale. With ``log_money``, the mean amount and its change are also given
    in money, and that change as a percentage.
    """
    cells = sample.unmerged
    adjusted = cells.results(rule)
    moves = real_moves(cells, adjusted)

    def figures(rows: slice) -> dict[str, np.ndarray]:
        scores, moved = cells.scores[rows], moves(rows)
        before = sample.predictions(scores)
        change = changes_of(moved, scores, before, sample.predictions(adjusted[rows]))
        found = {"before": before, "change": change, "share_raised": moved > 0, "share_lowered": moved < 0}
        # A row's share of an AUC says nothing about that person.
        if with_errors and cells.outcomes is not None and sample.error != "rank_error":
            raw, errors = (sample.errors_of(s, cells.outcomes[rows], None) for s in (scores, scores + moved))
            found |= {"error_before": raw, "error_change": errors - raw}
        if log_money:
            found |= {"money_before": (money := np.exp(before)), "money_change": money * np.expm1(change)}
        return found

    means = _band_means(sample, figures)
    # Sums leave a last digit where nobody moves.
    means |= {name: means[name].round(12) for name in ("share_raised", "share_lowered")}
    still = (means["share_raised"] == 0) & (means["share_lowered"] == 0)
    means |= {name: np.where(still, 0.0, means[name]) for name in means if name.endswith("change")}
    table = pd.DataFrame(
        {
            "group": [name for name in sample.names for _ in range(1 + len(BANDS))],
            "ranks": [WHOLE_GROUP, *BANDS] * len(sample.names),
            **means,
        }
    )
    if log_money:
        table["percent_change"] = 100 * table.money_change / table.money_before
    return table


def _band_means(sample: Sample, figures: Figures) -> dict[str, Floats]:
    """Group after group, each figure's mean over all its rows and then in each band.

    Each group's scores are cut into stretches at some levels, of which each is a stretch of its own. So
    equal scores at a band's edge are shared by the bands on either side.
    """
    cells, levels = sample.unmerged, list(map(_levels, sample.group_parts))
    firsts = np.cumsum([0, *(2 * len(own) + 1 for own in levels)])
    starts, stretches = [], []
    for cell, group, start in zip(cells.cells, cells.cell_groups, cells.edges, strict=False):
        ties = [cell.rows.scores.searchsorted(levels[group], side) for side in ("left", "right")]
        starts.append(start + np.append(0, np.transpose(ties)))
        stretches.append(np.arange(firsts[group], firsts[group + 1]))
    edges, stretch = np.concatenate([*starts, [len(cells)]]), np.concatenate(stretches)
    counts = np.diff(edges)
    weights = counts if cells.weights is None else sums_between(cells.weights, edges)
    people = np.bincount(stretch, weights).astype(float)
    sums = run_sums(figures, np.unique(edges), cells.weights)
    table = np.transpose([np.bincount(stretch[counts > 0], own, len(people)) for own in sums.values()])
    means = [_overlaps(people[start:stop]) @ table[start:stop] for start, stop in pairwise(firsts)]
    return dict(zip(sums, np.vstack(means).T, strict=True))


def _levels(parts: Sequence[SortedGroup]) -> Floats:
    """Scores that include those at the bands' edges, each of which lies among the parts' own."""
    own = np.array([part.scores[part.rows_reaching(_EDGES[1:-1])] for part in parts])
    between = [
        part.scores[part.scores.searchsorted(low, "right") : part.scores.searchsorted(high)]
        for part in parts
        for low, high in zip(own.min(axis=0), own.max(axis=0), strict=True)
    ]
    return np.unique(np.concatenate([*own, *between]))


def _overlaps(people: Floats) -> Floats:
    """What takes the sums of a group's stretches to its mean, and then to each band's."""
    through = np.append(0, people.cumsum())
    ranks = through / through[-1]
    below = ((_EDGES[:, None] - ranks[:-1]) / np.maximum(np.diff(ranks), 1e-300)).clip(0, 1)
    below[-1] = 1
    return np.vstack([below[-1], np.diff(below, axis=0) * len(BANDS)]) / through[-1]
