"""Small tables with readable headings."""

import pandas as pd

from fairviz.evaluation.result import Analysis, Position
from fairviz.plotting.formats import decimal_places


def pair_table(analysis: Analysis, tau: float, chosen: bool = False) -> pd.DataFrame:
    """Widest pair first."""
    now = analysis.held_out.pair_table(analysis.measurement(Position(tau)))
    gap = "Choosing rows' gap" if chosen else "Held-out gap"
    table = pd.DataFrame(
        {
            "Pair": now["first"] + " and " + now["second"],
            "Calibration gap": now.calibration_gap,
            f"{gap}, before": analysis.raw.pairs,
            f"{gap}, after": now.gap,
            "Binds": now.binds.map({True: "Yes", False: "No"}),
        }
    )
    return rounded(table.sort_values(f"{gap}, after", ascending=False), analysis.raw.gap)


def group_table(analysis: Analysis, tau: float) -> pd.DataFrame:
    measurement = analysis.measurement(Position(tau))
    table = pd.DataFrame(
        {
            "Group": analysis.names,
            "Calibration rows": analysis.calibration_sizes,
            "Held-out rows": analysis.test_sizes,
            "Typical change": measurement.moves,
        }
    )
    table = rounded(table, analysis.measurements[0].moves.max())
    if len(measurement.selection_rates):
        table["Selected before (%)"] = (100 * analysis.raw.selection_rates).round(1)
        table["Selected after (%)"] = (100 * measurement.selection_rates).round(1)
    return table


def rounded(table: pd.DataFrame, like: float, digits: int = 3) -> pd.DataFrame:
    return table.round(decimal_places(like, digits))
