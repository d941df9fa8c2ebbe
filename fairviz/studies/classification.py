"""Figure 6: clipping a classifier's logits."""

from fairviz.datasets.synthetic import PROCESSES
from fairviz.studies import published, trials
from fairviz.studies.cache import Job
from fairviz.studies.findings import Findings, Plan, StudyTable
from fairviz.studies.recorded_path import paths_by_norm
from fairviz.studies.request import Request
from fairviz.studies.spread import Quantity, seeds_note, spread_frame, spread_verdict
from fairviz.studies.tradeoff import calibration_gap_chart
from fairviz.studies.trials import CLASSIFICATION_RANKS, Record


def plan(request: Request) -> Plan:
    return Plan([Job(trials.classification, {"seed": s}) for s in request.seeds(full=50, quick=10)], _report)


def _report(records: list[Record]) -> Findings:
    (paths,) = paths_by_norm(records).values()
    first, quantities = paths[0], []
    for tau, (accuracy, gap) in published.CLASSIFICATION.items():
        measurements, label = (
            [path.at(tau) for path in paths],
            "unadjusted" if tau is None else f"τ = {tau:g}",
        )
        quantities += [
            Quantity(f"Test accuracy, {label}", [one.metrics["accuracy"] for one in measurements], accuracy),
            Quantity(f"Test W∞ gap, {label}", [one.gap for one in measurements], gap),
        ]
    frame = spread_frame(quantities)
    notes = (
        spread_verdict(frame, len(paths)),
        f"{PROCESSES['classification'].n_rows:,} rows in two groups, split 40/30/30, with logistic "
        "regression as the base model. Logits are adjusted under squared loss and W∞ on "
        f"{CLASSIFICATION_RANKS} ranks, at {len(first.taus)} values of τ from 0 to {first.taus[-1]:g}.",
        seeds_note(len(paths)),
    )
    chart = calibration_gap_chart("figure-6", first, "accuracy", "logits")
    return Findings([chart], [StudyTable("figure-6", f"Spread over {len(paths)} seeds", frame)], notes)
