"""Charts of one split's accuracy against a gap."""

import numpy as np
from scipy.optimize import isotonic_regression

from fairviz.figures.chart import ACCENT, NEUTRAL, Chart, Trace, colour, line, points
from fairviz.figures.formats import number
from fairviz.studies.sweep import Sweep

_METRIC_NAMES = {"accuracy": "accuracy", "r2": "R²"}


def calibration_gap_chart(key: str, sweep: Sweep, metric: str, unit: str) -> Chart:
    """The form of figures 6 and 8: a point per tolerance, and an isotonic line through them."""
    gaps, values = np.array([reading.calibration_gap for reading in sweep.readings]), sweep.metric(metric)
    order = np.argsort(gaps, kind="stable")
    traces = [
        points("Tolerances", gaps, values, NEUTRAL, size=6, legend=True),
        line("Isotonic summary", gaps[order], isotonic_regression(values[order]).x, ACCENT, legend=True),
        *_ends(sweep, metric, gaps[0], sweep.raw.calibration_gap),
    ]
    name, gap_name = _METRIC_NAMES[metric], f"{sweep.norm_name} gap"
    return Chart(
        key,
        f"Test {name} against the calibration {gap_name}",
        _summary(sweep, metric, f"calibration {gap_name}", gaps[0], sweep.raw.calibration_gap),
        traces,
        f"Calibration {gap_name} ({unit})",
        f"Test {name}",
    )


def held_out_gap_chart(key: str, sweep: Sweep, metric: str, unit: str, tau: float, label: str) -> Chart:
    """The form of figure 7: the frontier, with one tolerance marked."""
    gaps, marked = sweep.gaps, sweep.at(tau)
    traces = [
        line("Frontier", gaps, sweep.metric(metric), NEUTRAL, legend=True),
        points(label, [marked.gap], [marked.metrics[metric]], ACCENT, "circle", 12, legend=True),
        *_ends(sweep, metric, gaps[0], sweep.raw.gap),
    ]
    name, gap_name = _METRIC_NAMES[metric], f"{sweep.norm_name} gap"
    return Chart(
        key,
        f"Test {name} against the test {gap_name}",
        _summary(sweep, metric, f"test {gap_name}", gaps[0], sweep.raw.gap),
        traces,
        f"Test {gap_name} ({unit})",
        f"Test {name}",
    )


def _ends(sweep: Sweep, metric: str, parity_gap: float, raw_gap: float) -> list[Trace]:
    return [
        points("ε = 0", [parity_gap], [sweep.at(0).metrics[metric]], colour(2), "square", 11, legend=True),
        points("Unadjusted", [raw_gap], [sweep.raw.metrics[metric]], colour(5), "diamond", 12, legend=True),
    ]


def _summary(sweep: Sweep, metric: str, gap_name: str, parity_gap: float, raw_gap: float) -> str:
    before, after = (number(sweep.at(tau).metrics[metric], like=0.1, digits=4) for tau in (None, 0))
    return (
        f"From the unadjusted model to ε = 0, the {gap_name} goes from {number(raw_gap)} to "
        f"{number(parity_gap, raw_gap)}, and test {_METRIC_NAMES[metric]} from {before} to {after}."
    )
