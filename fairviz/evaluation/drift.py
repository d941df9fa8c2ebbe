"""How each group's scores in a later batch differ from those that the rule was fitted on."""

from dataclasses import dataclass

import numpy as np

from fairviz.evaluation.intervals import Uncertainty
from fairviz.evaluation.sample import OVERALL
from fairviz.numerics.curves import ranks
from fairviz.numerics.distances import size
from fairviz.numerics.resampling import rows_at_ranks


@dataclass(frozen=True)
class Drift:
    """One group's raw scores against its calibration rows', on the measured scale and the central ranks.

    Attributes
    ----------
    group : str
    segment : str or None
        If the rule holds within segments.
    rows : int
        In the batch.
    shift : float
        The mean change. It is positive where the batch's scores are higher.
    distance : float
        Between the two distributions, in the rule's norm.
    beyond_noise : bool
        Whether two samples of one population would seldom differ so, given how many groups are tested.
    """

    group: str
    segment: str | None
    rows: int
    shift: float
    distance: float
    beyond_noise: bool


def drifts(uncertainty: Uncertainty) -> tuple[Drift, ...]:
    """Those beyond noise first, and then the furthest."""
    sample, (low, high) = uncertainty.sample, uncertainty.ranks
    source, found = sample.calibration, []
    for cell, people, fit_people in zip(
        sample.cells, uncertainty.people, uncertainty.fit_people, strict=True
    ):
        if (curve := source.fit_curve(cell.segment, cell.group)) is None:
            continue
        at = ranks(len(curve))
        central = np.abs(at - 0.5) <= max((high - low) / 2, 1 / len(curve))
        changes = cell.rows.scores[rows_at_ranks(cell.rows, at[central])] - curve[central]
        # A Kolmogorov-Smirnov test, which ties and heavy tails cannot mislead. A knot can be a row out.
        below, through = cell.rows.rank_span(curve[central])
        apart = np.maximum(below - at[central], at[central] - through).max() - 1 / min(len(curve), fit_people)
        chance = 2 * np.exp(-2 * max(apart, 0) ** 2 / (1 / people + 1 / fit_people))
        index = source.segment_index
        found.append(
            Drift(
                source.group_index.names[cell.group],
                None if index is None or cell.segment == OVERALL else index.names[cell.segment],
                len(cell.rows),
                float(changes.mean()),
                float(size(changes, sample.norm)),
                bool(chance * len(sample.cells) < 1 - uncertainty.confidence),
            )
        )
    return tuple(sorted(found, key=lambda drift: (not drift.beyond_noise, -drift.distance)))
