"""Small tables with readable headings, in the reader's numbers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fairviz.evaluation.result import Evaluation
from fairviz.plotting.units import Quantity, units_of
from fairviz.plotting.wording import on_rows

# By heading. A page shows two of these on every run, and a data frame takes longer to make than they do.
DisplayTable = dict[str, np.ndarray]


def pair_table(evaluation: Evaluation) -> DisplayTable:
    """Widest pair first."""
    gap, name, order = (
        units_of(evaluation).gap,
        on_rows(evaluation, "gap"),
        np.argsort(-evaluation.after.pairs, kind="stable"),
    )
    now = {heading: column[order] for heading, column in evaluation.pair_columns.items()}
    gaps = {
        "Calibration gap": now["calibration_gap"],
        f"{name}, before": now["gap_before"],
        f"{name}, after": now["gap"],
    }
    return {
        "Pair": now["first"] + " and " + now["second"],
        **shown_columns({heading: (values, gap) for heading, values in gaps.items()}, evaluation.gap_before),
        "Binds": np.where(now["binds"], "Yes", "No"),
    }


def group_table(evaluation: Evaluation) -> DisplayTable:
    """How many rows each group has in each role."""
    sweep, sizes = evaluation.sweep, {}
    if sweep.scored and sweep.of_everyone is not sweep:
        everyone = sweep.of_everyone.sample.sizes
        sizes = {"All rows": everyone, "Calibration rows": sweep.scored.sizes[0]}
    sizes[f"{evaluation.role.capitalize()} rows"] = evaluation.sample.sizes
    return {"Group": np.array(evaluation.names, object)} | {
        heading: np.array(own) for heading, own in sizes.items()
    }


def segment_table(evaluation: Evaluation) -> pd.DataFrame:
    """On every row that gets a result, as the chart of segments is."""
    found, units = evaluation.everyone.by_segment, units_of(evaluation)
    names = evaluation.everyone.sweep.segment_auditor.segments.names
    columns = {f"Gap {side}": (found[f"gap_{side}"], units.gap) for side in ("before", "after")}
    for side in ("before", "after"):
        columns[f"{found.attrs['difference']}, {side}"] = (found[f"difference_{side}"], units.change)
    present = evaluation.everyone.sweep.segment_auditor.rows.any(axis=1)
    return pd.DataFrame(
        {
            "Segment": np.array(names, object)[present],
            "Rows": found.rows.to_numpy(),
            **shown_columns(columns),
            "Rows too few to compare": found.rows_not_compared.to_numpy(),
        }
    )


def shown_columns(columns: Mapping[str, tuple[Any, Quantity]], like: float | None = None) -> dict[str, Any]:
    """Held numbers as the reader's, rounded, under headings that name the unit."""
    found = {}
    for heading, (values, quantity) in columns.items():
        held = np.asarray(values, float)
        places = quantity.places(np.nan_to_num(np.abs(held)).max() if like is None else like)
        found[quantity.label(heading)] = quantity.shown(held).round(places) + 0.0  # no negative zero
    return found
