"""Small tables with readable headings."""

import pandas as pd

from fairviz.evaluation.result import Evaluation
from fairviz.plotting.formats import decimal_places


def pair_table(evaluation: Evaluation) -> pd.DataFrame:
    """Widest pair first."""
    now = evaluation.by_pair
    gap = "Choosing rows' gap" if evaluation.chosen else "Held-out gap"
    table = pd.DataFrame(
        {
            "Pair": now["first"] + " and " + now["second"],
            "Calibration gap": now.calibration_gap,
            f"{gap}, before": evaluation.before.pairs,
            f"{gap}, after": now.gap,
            "Binds": now.binds.map({True: "Yes", False: "No"}),
        }
    )
    return rounded(table.sort_values(f"{gap}, after", ascending=False), evaluation.before.gap)


def group_table(evaluation: Evaluation) -> pd.DataFrame:
    measurement = evaluation.after
    table = pd.DataFrame(
        {
            "Group": evaluation.names,
            **({"Calibration rows": scored.sizes[0]} if (scored := evaluation.sweep.scored) else {}),
            f"{evaluation.role.capitalize()} rows": list(map(len, evaluation.sample.groups)),
            "Typical change": measurement.moves,
        }
    )
    table = rounded(table, evaluation.sketch(0).after.moves.max())
    if len(measurement.selection_rates):
        table["Selected before (%)"] = (100 * evaluation.before.selection_rates).round(1)
        table["Selected after (%)"] = (100 * measurement.selection_rates).round(1)
    return table


def rounded(table: pd.DataFrame, like: float, digits: int = 3) -> pd.DataFrame:
    return table.round(decimal_places(like, digits))
