"""Figures 4 and 5: three simulated groups of unequal size."""

from dataclasses import replace

import numpy as np

from fairviz.datasets.synthetic import PROCESSES
from fairviz.plotting.pair_chart import pair_chart
from fairviz.studies import published, trials
from fairviz.studies.cache import Job
from fairviz.studies.findings import Findings, Plan, StudyTable
from fairviz.studies.recorded_path import RecordedPath, paths_by_norm
from fairviz.studies.request import Request
from fairviz.studies.spread import Quantity, seeds_note, spread_frame, spread_verdict
from fairviz.studies.trials import HALF, THREE_GROUP_RANKS, Record


def plan(request: Request) -> Plan:
    return Plan([Job(trials.three_groups, {"seed": s}) for s in request.seeds(full=50, quick=10)], _report)


def _report(records: list[Record]) -> Findings:
    (paths,) = paths_by_norm(records).values()
    first = paths[0]
    gaps = pair_chart(first.taus, first.measurements, first.names, "W2")
    charts = [
        replace(gaps, key="figure-4", title="Each pair's test W2 gap"),
        first.curve_charts("prediction").quantiles(first.curves[1], f"Curves at τ = {HALF}", "figure-5"),
    ]
    moves = np.array([path.at(HALF).moves for path in paths]).T.tolist()
    frame = spread_frame(
        [
            *(
                Quantity(f"Test MSE, τ = {tau:g}", [path.at(tau).metrics["mse"] for path in paths], theirs)
                for tau, theirs in published.THREE_GROUPS_MSE.items()
            ),
            Quantity("Test MSE, unadjusted", [path.raw.metrics["mse"] for path in paths]),
            Quantity(
                f"Smallest group's RMS move, τ = {HALF}", moves[0], published.THREE_GROUPS_SMALLEST_MOVE
            ),
            Quantity(f"Largest group's RMS move, τ = {HALF}", moves[-1], published.THREE_GROUPS_LARGEST_MOVE),
            Quantity(
                "τ from which only the low–high pair binds",
                list(map(_one_pair_from, paths)),
                published.THREE_GROUPS_ONE_PAIR_FROM,
            ),
        ]
    )
    notes = (
        spread_verdict(frame, len(paths)),
        f"{PROCESSES['three_groups'].n_rows:,} rows in groups of 20%, 30% and 50%, split 40/30/30, with "
        f"least squares as the base model. W2 on {THREE_GROUP_RANKS} ranks, at {len(first.taus)} tolerances.",
        "The cost is the paper's observed loss, with one outcome per rank. It refits the curves to those "
        "outcomes, so τ = 1 is not the unadjusted model, and keeping their order leaves flat stretches.",
        seeds_note(len(paths)),
    )
    return Findings(charts, [StudyTable("figures-4-5", f"Spread over {len(paths)} seeds", frame)], notes)


def _one_pair_from(path: RecordedPath) -> float:
    """The first tolerance after the last at which another pair binds."""
    low_and_high = [0, len(path.names) - 1]
    others_bind = [any(pair != low_and_high for pair in binding) for binding in path.binding_pairs]
    return float(path.taus[path.taus > path.taus[others_bind].max()].min(initial=path.taus[-1]))
