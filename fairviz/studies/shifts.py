"""Table 3 and figures 1 to 3, which share their replications of the mean shift and the tail shift."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from fairviz.datasets.synthetic import PROCESSES
from fairviz.plotting.chart import Chart, Trace, colour, line, points, ribbon, symbol
from fairviz.plotting.formats import NORM_NAMES, number
from fairviz.studies import published, trials
from fairviz.studies.cache import Job
from fairviz.studies.findings import Findings, Plan, StudyTable
from fairviz.studies.recorded_path import RecordedPath, paths_by_norm
from fairviz.studies.request import Request
from fairviz.studies.spread import Quantity, mean_and_error, seeds_note, spread_frame
from fairviz.studies.trials import HALF, MEASURING_RANKS, NORMS, Record

Paths = dict[tuple[str, float], list[RecordedPath]]  # by process and norm, one per seed

_CURVE_FIGURES = {"mean_shift": 2, "tail_shift": 3}
_TITLES = {process: PROCESSES[process].title for process in _CURVE_FIGURES}
_DISTANCE = "Distance (combined standard errors)"
_AGREEMENT = 3
_SET_UP = (
    f"Each replication draws {PROCESSES['mean_shift'].n_rows:,} rows in two groups, splits them 40/30/30 "
    "into training, calibration and test, and trains a random forest per group. The fit has as many ranks as "
    f"the smaller group has calibration rows. Test gaps are measured on {MEASURING_RANKS:,} ranks."
)


def table3_plan(request: Request) -> Plan:
    return _plan(request.seeds(full=50, quick=4), _table3)


def frontiers_plan(request: Request) -> Plan:
    return _plan(request.seeds(full=50, quick=4), _frontiers)


def curves_plan(request: Request) -> Plan:
    return _plan(request.seeds(full=10, quick=4), _curves)


def _plan(seeds: range, report: Callable[[Paths, int], Findings]) -> Plan:
    def gather(records: list[Record]) -> Findings:
        paths = {
            (process, norm): found
            for place, process in enumerate(_TITLES)
            for norm, found in paths_by_norm(records[place :: len(_TITLES)]).items()
        }
        return report(paths, len(seeds))

    jobs = [Job(trials.shift, {"process": process, "seed": seed}) for seed in seeds for process in _TITLES]
    return Plan(jobs, gather)


def _table3(paths: Paths, n_seeds: int) -> Findings:
    rows = []
    for (process, norm), found in paths.items():
        measurements = [path.at(HALF) for path in found]
        measures = {
            published.MSE: [measurement.metrics["mse"] for measurement in measurements],
            published.GAP: [measurement.gap for measurement in measurements],
        }
        for measure, values in measures.items():
            mean, error = mean_and_error(values)
            their_mean, their_error = published.TABLE_3[process, norm][measure]
            rows.append(
                {
                    "Process": _TITLES[process],
                    "Norm": NORM_NAMES[norm],
                    "Measure": measure,
                    "Ours": mean,
                    "Our standard error": error,
                    "Published": their_mean,
                    "Published standard error": their_error,
                    _DISTANCE: (mean - their_mean) / np.hypot(error, their_error),
                }
            )
    frame = pd.DataFrame(rows)
    distances = frame[_DISTANCE].abs()
    farthest = frame.loc[distances.idxmax()]
    notes = (
        f"With {n_seeds} replications, {(distances <= _AGREEMENT).sum()} of {len(frame)} cells lie within "
        f"{_AGREEMENT} combined standard errors of the published ones. The farthest is {distances.max():.1f} "
        f"away: {farthest['Process']}, {farthest['Norm']}, {farthest['Measure']}.",
        _SET_UP,
        "A distance is ours less the published mean, divided by √(our error² + published error²).",
        "Past the outermost calibration scores the paper's map is flat and ours keeps rising. "
        "W∞ is set by the outermost ranks, so expect its test gaps to differ most.",
    )
    title = f"Table 3: means of {n_seeds} replications at τ = {HALF}"
    return Findings([], [StudyTable("table-3", title, frame)], notes)


def _frontiers(paths: Paths, n_seeds: int) -> Findings:
    means = {key: _mean_frontier(found) for key, found in paths.items()}
    charts = []
    for norm in NORMS:
        traces: list[Trace] = []
        sentences, name = [], NORM_NAMES[norm]
        for index, (process, title) in enumerate(_TITLES.items()):
            frontier, hue = means[process, norm], colour(index)
            gaps, mse, error = (
                frontier[c].to_numpy() for c in ("Test gap", "Test MSE", "MSE standard error")
            )
            theirs = published.TABLE_3[process, norm]
            their_point = [theirs[published.GAP][0]], [theirs[published.MSE][0]]
            traces += [
                ribbon(f"{title}, one standard error", gaps, mse - error, mse + error, hue),
                line(title, gaps, mse, hue),
                points(title, gaps[::5], mse[::5], hue, symbol(index), 7, legend=True),
                points(
                    f"Published, τ = {HALF}: {title}", *their_point, hue, f"{symbol(index)}-open", 13, True
                ),
            ]
            sentences.append(
                f"{title}: closing the gap from {number(gaps[-1])} to {number(gaps[0], gaps[-1])} "
                f"takes the MSE from {number(mse[-1])} to {number(mse[0])}."
            )
        key, title = (
            f"figure-1-{paths['mean_shift', norm][0].norm_slug}",
            f"Test MSE against the test {name} gap",
        )
        charts.append(Chart(key, title, " ".join(sentences), traces, f"Test {name} gap", "Test MSE"))
    labelled = {(_TITLES[process], NORM_NAMES[norm]): frame for (process, norm), frame in means.items()}
    frame = pd.concat(labelled, names=["Process", "Norm"]).reset_index(["Process", "Norm"])
    notes = (
        f"Lines are means of {n_seeds} replications, with ribbons of one standard error of the MSE and a "
        "filled mark at every quarter of τ. Open marks are the published means of Table 3.",
        _SET_UP,
    )
    table = StudyTable("figure-1", f"Means of {n_seeds} replications", frame.reset_index(drop=True))
    return Findings(charts, [table], notes)


def _mean_frontier(paths: list[RecordedPath]) -> pd.DataFrame:
    gaps, gap_errors = mean_and_error([path.gaps for path in paths])
    mse, mse_errors = mean_and_error([path.metric("mse") for path in paths])
    return pd.DataFrame(
        {
            "τ": paths[0].taus.round(6),
            "Test gap": gaps,
            "Gap standard error": gap_errors,
            "Test MSE": mse,
            "MSE standard error": mse_errors,
        }
    )


def _curves(paths: Paths, n_seeds: int) -> Findings:
    charts, quantities = [], []
    for (process, _), found in paths.items():
        first, label = found[0], f"{_TITLES[process]}, {found[0].norm_name}"
        key = f"figure-{_CURVE_FIGURES[process]}-{first.norm_slug}"
        chart = first.curve_charts("prediction").quantiles(first.curves[1], f"{label}, τ = {HALF}", key)
        before, after = ([path.at(tau).calibration_gap for path in found] for tau in (None, HALF))
        change = f"The calibration gap goes from {number(before[0])} to {number(after[0], before[0])}."
        charts.append(replace(chart, summary=f"{chart.summary} {change}"))
        quantities += [
            Quantity(f"{label}: calibration gap, unadjusted", before),
            Quantity(f"{label}: calibration gap, τ = {HALF}", after),
            Quantity(
                f"{label}: test RMS move, τ = {HALF}", [s.at(HALF).metrics["rms_change"] for s in found]
            ),
        ]
    frame = spread_frame(quantities).drop(columns="Published")
    notes = (_SET_UP, seeds_note(n_seeds), "There are no published numbers to set beside these figures.")
    return Findings(charts, [StudyTable("figures-2-3", f"Spread over {n_seeds} seeds", frame)], notes)
