"""Who gains and who loses, by rank."""

import numpy as np
import pandas as pd

from fairviz.evaluation.audit import real_moves
from fairviz.evaluation.sample import Sample
from fairviz.numerics.curves import Floats, Indices, SortedGroup
from fairviz.numerics.run_sums import run_sums
from fairviz.rules.base import Rule

BANDS = ("lowest fifth", "second fifth", "middle fifth", "fourth fifth", "highest fifth")
WHOLE_GROUP = "all"
_EDGES = np.linspace(0, 1, len(BANDS) + 1)


def impact(sample: Sample, rule: Rule, log_money: bool) -> pd.DataFrame:
    """Mean changes for each group as a whole and for each fifth of its ranks.

    Predictions are on the outcome's scale. With ``log_money``, the mean amount and its change are also given
    in money, and that change as a percentage.
    """
    adjusted = sample.results(rule)
    moves, order = real_moves(sample, adjusted), None
    cuts, overlaps = zip(*map(_bands, sample.groups), strict=True)
    starts = np.cumsum([0, *map(len, sample.groups[:-1])])
    if sample.by_segment:  # a group's cells follow each other, each in order
        parts = zip(starts, np.split(sample.scores, starts[1:]), strict=True)
        order = np.concatenate([start + np.argsort(part, kind="stable") for start, part in parts])

    def figures(block: slice) -> dict[str, np.ndarray]:
        rows = block if order is None else order[block]
        scores, moved = sample.scores[rows], moves(rows)
        before, after = sample.predictions(scores), sample.predictions(adjusted[rows])
        change = moved if before is scores else np.where(moved == 0, 0.0, after - before)
        found = {"before": before, "change": change, "share_raised": moved > 0, "share_lowered": moved < 0}
        # A row's share of an AUC says nothing about that person.
        if sample.outcomes is not None and sample.error != "rank_error":
            raw, errors = (sample.errors_of(s, sample.outcomes[rows], None) for s in (scores, scores + moved))
            found |= {"error_before": raw, "error_change": errors - raw}
        if log_money:
            found |= {"money_before": (money := np.exp(before)), "money_change": money * np.expm1(change)}
        return found

    edges = np.concatenate([[0], *(start + own[1:] for start, own in zip(starts, cuts, strict=True))])
    weights = sample.weights if order is None or sample.weights is None else sample.weights[order]
    sums = run_sums(figures, edges, weights)
    by_group = np.split(np.transpose(list(sums.values())), np.cumsum([len(own) - 1 for own in cuts[:-1]]))
    means = dict(zip(sums, np.vstack(list(map(np.matmul, overlaps, by_group))).T, strict=True))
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


def _bands(group: SortedGroup) -> tuple[Indices, Floats]:
    """Cuts into runs of rows, and what takes the runs' sums to the group's mean and then each band's.

    Equal scores at a band's edge are one run, which the bands on either side share.
    """
    at_edges = group.scores[group.rows_reaching(_EDGES[1:-1])]
    ties = [group.scores.searchsorted(at_edges, side) for side in ("left", "right")]
    cuts = np.unique(np.concatenate([[0, len(group)], *ties]))
    ranks = np.append(0, cuts[1:] if group.weights is None else group.cumulative[cuts[1:] - 1]) / group.total
    below = ((_EDGES[:, None] - ranks[:-1]) / np.maximum(np.diff(ranks), 1e-300)).clip(0, 1)
    below[-1] = 1
    return cuts, np.vstack([below[-1], np.diff(below, axis=0) * len(BANDS)]) / group.total
