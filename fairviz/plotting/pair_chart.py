"""Each pair's gap along the tolerance."""

from collections.abc import Sequence

import numpy as np

from fairviz.evaluation.measurement import Measurement
from fairviz.numerics.curves import Floats
from fairviz.numerics.distances import pairs
from fairviz.plotting.chart import (
    NEUTRAL,
    OTHER_COLOURS,
    TAU_TITLE,
    Chart,
    Trace,
    decoration,
    line,
    points,
    symbol,
    ticks,
)
from fairviz.plotting.units import Quantity

MOST_PAIRS = 6


def pair_chart(
    taus: Floats,
    measurements: Sequence[Measurement],
    names: Sequence[str],
    norm_name: str,
    gap: Quantity = Quantity(),  # noqa: B008
) -> Chart:
    """The widest pairs' measured gaps, with the calibration gap and ε."""
    gaps = np.array([measurement.pairs for measurement in measurements])
    first, second = pairs(len(names))
    widest, every = np.argsort(-gaps.max(axis=0), kind="stable")[:MOST_PAIRS], max(len(taus) // 8, 1)
    traces: list[Trace] = []
    for place, pair in enumerate(widest):
        name, hue = f"{names[first[pair]]} and {names[second[pair]]}", OTHER_COLOURS[place]
        heights = gap.shown(gaps[:, pair])
        marks = points(name, taus[::every], heights[::every], hue, symbol(place), 7, legend=True)
        traces += [line(name, taus, heights, hue), decoration(marks)]
    reached, asked = gap.shown(np.transpose([(one.calibration_gap, one.epsilon) for one in measurements]))
    traces += [
        line("Calibration gap", taus, reached, NEUTRAL, "dash", 2, legend=True),
        line("Tolerance ε", taus, asked, NEUTRAL, "dot", 2, legend=True),
    ]
    top = widest[0]
    some = f"The {len(widest)} widest of {len(first):,} pairs, over" if len(first) > len(widest) else "Over"
    summary = (
        f"{some} all ranks. {names[first[top]]} and {names[second[top]]} go from {gap(gaps[-1, top])} "
        f"at τ = {taus[-1]:g} to {gap(gaps[0, top], gaps[-1, top])} at the tightest."
    )
    y_title = gap.label(f"{norm_name} gap")
    return Chart("pair-gaps", "Each pair's gap", summary, traces, TAU_TITLE, y_title, y_axis=ticks(gap))
