"""Who gains and who loses."""

import numpy as np
import pandas as pd

from fairviz.evaluation.measuring import HeldOut
from fairviz.numerics.metrics import predictions
from fairviz.rules.calibration import Rule

BANDS = ("lowest fifth", "second fifth", "middle fifth", "fourth fifth", "highest fifth")
WHOLE_GROUP = "all"


def impact(held_out: HeldOut, rule: Rule, log_money: bool = False) -> pd.DataFrame:
    """Mean changes for each group as a whole and for each fifth of its ranks.

    Predictions are on the outcome's scale. With ``log_money``, changes are also given as a percentage
    and in money, both for the typical (geometric mean) prediction.
    """
    adjusted = held_out.adjust(rule, held_out.groups)
    errors = [held_out.row_errors(scores) for scores in (held_out.adjust(None, held_out.groups), adjusted)]
    # A row's share of an AUC says nothing about that person.
    has_errors = held_out.has_outcomes and held_out.error != "rank_error"
    tables = []
    for index, (name, group) in enumerate(zip(held_out.names, held_out.groups, strict=True)):
        before = predictions(group.scores, held_out.scale)
        change = predictions(adjusted[index], held_out.scale) - before
        columns = {
            "before": before,
            "change": change,
            "share_raised": change > 0,
            "share_lowered": change < 0,
        }
        if has_errors:
            columns |= {"error_before": errors[0][index], "error_change": errors[1][index] - errors[0][index]}
        means = {
            column: group.cell_means(values.astype(float), len(BANDS)) for column, values in columns.items()
        }
        tables.append(
            pd.DataFrame(
                {
                    "group": name,
                    "ranks": [WHOLE_GROUP, *BANDS],
                    **{c: np.append(m.mean(), m) for c, m in means.items()},
                }
            )
        )
    table = pd.concat(tables, ignore_index=True)
    if log_money:
        table["percent_change"] = 100 * np.expm1(table["change"])
        table["money_change"] = np.exp(table["before"]) * np.expm1(table["change"])
    return table
