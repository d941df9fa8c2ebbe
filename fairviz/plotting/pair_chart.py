"""Each pair's gap along the tolerance."""

from collections.abc import Sequence

import numpy as np

from fairviz.evaluation.measurement import Measurement
from fairviz.numerics.curves import Floats
from fairviz.numerics.distances import pairs
from fairviz.plotting.chart import NEUTRAL, OTHER_COLOURS, SYMBOLS, Chart, Trace, line, points
from fairviz.plotting.formats import number


def pair_chart(taus: Floats, measurements: Sequence[Measurement], names: Sequence[str], unit: str) -> Chart:
    """The widest pairs' held-out gaps, with the calibration gap and ε."""
    gaps = np.array([measurement.pairs for measurement in measurements])
    first, second = pairs(len(names))
    widest = np.argsort(-gaps.max(axis=0), kind="stable")[: len(OTHER_COLOURS)]
    traces: list[Trace] = []
    for pair, hue, shape in zip(widest, OTHER_COLOURS, SYMBOLS, strict=False):
        name = f"{names[first[pair]]} and {names[second[pair]]}"
        every = max(len(taus) // 8, 1)
        traces += [
            line(name, taus, gaps[:, pair], hue),
            points(name, taus[::every], gaps[::every, pair], hue, shape, 7, legend=True),
        ]
    traces += [
        line(
            "Calibration gap",
            taus,
            [measurement.calibration_gap for measurement in measurements],
            NEUTRAL,
            "dash",
            2,
            legend=True,
        ),
        line(
            "Tolerance ε",
            taus,
            [measurement.epsilon for measurement in measurements],
            NEUTRAL,
            "dot",
            2,
            legend=True,
        ),
    ]
    top = widest[0]
    some = f", for the {len(widest)} widest of {len(first):,} pairs" if len(first) > len(widest) else ""
    summary = (
        f"Solid lines are the gaps on rows not used to fit{some}. "
        f"The widest, {names[first[top]]} and {names[second[top]]}, goes from {number(gaps[-1, top])} "
        f"at τ = {taus[-1]:g} to {number(gaps[0, top], gaps[-1, top])} at τ = {taus[0]:g}."
    )
    return Chart("pair-gaps", "Each pair's gap", summary, traces, "Tolerance τ", f"Gap ({unit})")
