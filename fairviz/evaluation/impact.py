"""Who gains and who loses, by rank."""

import numpy as np
import pandas as pd

from fairviz.evaluation.audit import real_moves
from fairviz.evaluation.sample import Sample
from fairviz.numerics.curves import SortedGroup
from fairviz.rules.base import Rule

BANDS = ("lowest fifth", "second fifth", "middle fifth", "fourth fifth", "highest fifth")
WHOLE_GROUP = "all"


def impact(sample: Sample, rule: Rule, log_money: bool = False) -> pd.DataFrame:
    """Mean changes for each group as a whole and for each fifth of its ranks.

    Predictions are on the outcome's scale. With ``log_money``, the mean amount and its change are also given
    in money, and that change as a percentage.
    """
    adjusted = np.concatenate(sample.adjust(rule))
    moves, before = real_moves(sample, adjusted), sample.predictions(sample.scores)
    columns = {
        "before": before,
        "change": np.where(moves == 0, 0.0, sample.predictions(adjusted) - before),
        "share_raised": moves > 0,
        "share_lowered": moves < 0,
    }
    # A row's share of an AUC says nothing about that person.
    if sample.has_outcomes and sample.error != "rank_error":
        raw, errors = (np.concatenate(sample.row_errors([s])) for s in (sample.scores, sample.scores + moves))
        columns |= {"error_before": raw, "error_change": errors - raw}
    if log_money:
        columns |= {
            "money_before": np.exp(before),
            "money_change": np.exp(before) * np.expm1(columns["change"]),
        }

    tables, start = [], 0
    for name, group in zip(sample.names, sample.groups, strict=True):
        # A group's cells follow each other, each in order.
        order = start + np.argsort(sample.scores[start : start + len(group)], kind="stable")
        start += len(group)
        weights = None if sample.weights is None else sample.weights[order]
        ranked = SortedGroup(group.scores, weights=weights)
        means = {
            c: ranked.cell_means(values[order].astype(float), len(BANDS)) for c, values in columns.items()
        }
        figures = {column: np.append(found.mean(), found) for column, found in means.items()}
        tables.append(pd.DataFrame({"group": name, "ranks": [WHOLE_GROUP, *BANDS], **figures}))
    table = pd.concat(tables, ignore_index=True)
    # Running sums leave a last digit where nobody moves.
    table[["share_raised", "share_lowered"]] = table[["share_raised", "share_lowered"]].round(12)
    still = (table.share_raised == 0) & (table.share_lowered == 0)
    table.loc[still, [column for column in table if column.endswith("change")]] = 0.0
    if log_money:
        table["percent_change"] = 100 * table.money_change / table.money_before
    return table
