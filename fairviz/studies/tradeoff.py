"""Charts of one split's accuracy against a gap."""

import numpy as np
from scipy.optimize import isotonic_regression

from fairviz.plotting.chart import ACCENT, NEUTRAL, Chart, Trace, colour, line, points
from fairviz.plotting.formats import number, sentence_case
from fairviz.studies.recorded_path import RecordedPath

_METRIC_NAMES = {"accuracy": "accuracy", "r2": "R²"}


def calibration_gap_chart(key: str, path: RecordedPath, metric: str, unit: str) -> Chart:
    """The form of figures 6 and 8: a point per tolerance, and an isotonic line through them."""
    gaps, values = (
        np.array([measurement.calibration_gap for measurement in path.measurements]),
        path.metric(metric),
    )
    order = np.argsort(gaps, kind="stable")
    traces = [
        points("Tolerances", gaps, values, NEUTRAL, size=6, legend=True),
        line("Isotonic summary", gaps[order], isotonic_regression(values[order]).x, ACCENT, legend=True),
    ]
    return _chart(key, path, metric, unit, traces, "calibration", gaps[0], path.raw.calibration_gap)


def held_out_gap_chart(key: str, path: RecordedPath, metric: str, unit: str, tau: float, label: str) -> Chart:
    """The form of figure 7: the frontier, with one tolerance marked."""
    gaps, marked = path.gaps, path.at(tau)
    traces = [
        line("Frontier", gaps, path.metric(metric), NEUTRAL, legend=True),
        points(label, [marked.gap], [marked.metrics[metric]], ACCENT, "circle", 12, legend=True),
    ]
    return _chart(key, path, metric, unit, traces, "test", gaps[0], path.raw.gap)


def _chart(
    key: str,
    path: RecordedPath,
    metric: str,
    unit: str,
    traces: list[Trace],
    rows: str,
    parity_gap: float,
    raw_gap: float,
) -> Chart:
    """``traces`` with both ends marked. ``rows`` names where the gaps were measured."""
    name, gap_name = _METRIC_NAMES[metric], f"{rows} {path.norm_name} gap"
    raw, parity = (path.at(tau).metrics[metric] for tau in (None, 0))
    ends = [
        points("ε = 0", [parity_gap], [parity], colour(2), "square", 11, legend=True),
        points("Unadjusted", [raw_gap], [raw], colour(5), "diamond", 12, legend=True),
    ]
    before, after = (number(value, like=0.1, digits=4) for value in (raw, parity))
    return Chart(
        key,
        f"Test {name} against the {gap_name}",
        f"From the unadjusted model to ε = 0, the {gap_name} goes from {number(raw_gap)} to "
        f"{number(parity_gap, raw_gap)}, and test {name} from {before} to {after}.",
        [*traces, *ends],
        f"{sentence_case(gap_name)} ({unit})",
        f"Test {name}",
    )
