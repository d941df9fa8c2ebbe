"""Figures 7 to 9: predicted incomes in the American Community Survey."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fairviz.plotting.chart import Chart
from fairviz.plotting.formats import number
from fairviz.studies import published
from fairviz.studies.findings import Findings, Plan, StudyTable
from fairviz.studies.income_sample import IncomeSample
from fairviz.studies.recorded_path import RecordedPath, paths_by_norm
from fairviz.studies.request import Request
from fairviz.studies.spread import Quantity, seeds_note, spread_frame, spread_verdict
from fairviz.studies.tradeoff import calibration_gap_chart, held_out_gap_chart
from fairviz.studies.trials import HALF, MEASURING_RANKS, THREE_RACES, TWO_RACES, Record

# A study's own charts, quantities and notes.
Parts = tuple[list[Chart], list[Quantity], list[str]]

_UNIT = "log income"
_MARKED_TAU, _MARKED_LABEL = 14 / 29, "τ = 14/29"
_MODEL_NOTES = {
    "paper_boosting": "The base model is the paper's gradient boosting.",
    "boosting": "To be quick, histogram gradient boosting stands in for the paper's base model.",
}
_STEADY_ROWS = 1_000
_NOISY = (
    f"A group has under {_STEADY_ROWS:,} calibration rows and about as few test rows. Even identical groups "
    "show a gap in samples so small, so test gaps stay well above zero at τ = 0 and may even rise."
)


def two_groups_plan(request: Request) -> Plan:
    return _plan(request, TWO_RACES, "figure-7", _two_groups)


def three_groups_plan(request: Request) -> Plan:
    return _plan(request, THREE_RACES, "figures-8-9", _three_groups)


def _plan(request: Request, grouping: str, key: str, parts: Callable[[list[Record]], Parts]) -> Plan:
    sample, seeds = IncomeSample.chosen(request), request.seeds(full=6, quick=3)
    model = "boosting" if request.quick else "paper_boosting"

    def report(records: list[Record]) -> Findings:
        charts, quantities, own_notes = parts(records)
        first, frame = records[0], spread_frame(quantities)
        is_papers, path = sample.is_papers(first), first["paths"][0]
        sizes = "; ".join(map("{}, {:,}".format, path["names"], path["calibration_rows"]))
        notes = (
            sample.note(first),
            *([spread_verdict(frame, len(seeds))] if is_papers and not request.quick else []),
            *own_notes,
            *([_NOISY] if min(path["calibration_rows"]) < _STEADY_ROWS else []),
            f"{_MODEL_NOTES[model]} Rows are unweighted and split 40/30/30, and test gaps are measured on "
            f"{MEASURING_RANKS:,} ranks. Calibration rows: {sizes}.",
            *sample.data_notes(first),
            seeds_note(len(seeds)),
        )
        title = f"Spread over {len(seeds)} splits of {sample.title}"
        caveat = "" if is_papers else " (the published numbers are from a different sample)"
        return Findings(charts, [StudyTable(key, title + caveat, frame)], notes)

    return Plan(sample.jobs(grouping, model, seeds), report)


def _two_groups(records: list[Record]) -> Parts:
    by_norm = paths_by_norm(records)
    paths = by_norm[2.0]  # the two ends of the frontier are the same rules under either norm
    charts, cuts = [], []
    quantities = [
        Quantity("Test R², unadjusted", [path.raw.metrics["r2"] for path in paths], published.ACS_R2),
        Quantity("R² lost at τ = 0", [_cost(path, 0) for path in paths], published.ACS_PARITY_COST),
    ]
    for norm, found in by_norm.items():
        first, name = found[0], found[0].norm_name
        key = f"figure-7-{first.norm_slug}"
        charts.append(held_out_gap_chart(key, first, "r2", _UNIT, _MARKED_TAU, _MARKED_LABEL))
        quantities += [
            Quantity(f"Test {name} gap, unadjusted", [s.raw.gap for s in found], published.ACS_GAP[norm]),
            Quantity(f"Test {name} gap, τ = 0", [path.at(0).gap for path in found]),
            Quantity(
                f"Share of the lost R² won back at {_MARKED_LABEL}, {name}",
                list(map(_won_back, found)),
                published.ACS_COST_WON_BACK[norm],
            ),
        ]
        before, after = (float(np.mean([path.at(tau).gap for path in found])) for tau in (None, 0))
        cuts.append(f"from {number(before)} to {number(after, before)} under {name}")
    notes = [
        f"On average τ = 0 takes the test gap {' and '.join(cuts)}. "
        f"The published cut is over {published.ACS_LEAST_GAP_CUT:.0%}.",
        f"{_MARKED_LABEL}, about 0.48, is the tolerance that the paper marks.",
    ]
    if free := sum(_cost(path, 0) <= 0 for path in paths):
        notes.append(f"In {free} of {len(paths)} splits τ = 0 loses no R², so they have no share won back.")
    return charts, quantities, notes


def _three_groups(records: list[Record]) -> Parts:
    (paths,) = paths_by_norm(records).values()
    first = paths[0]
    densities = first.curve_charts(_UNIT).densities(first.curves[1])
    before, after = (first.at(tau).calibration_gap for tau in (None, HALF))
    change = f"The calibration W2 gap goes from {number(before)} to {number(after, before)}."
    charts = [
        calibration_gap_chart("figure-8", first, "r2", _UNIT),
        replace(
            densities,
            key="figure-9",
            title=f"Calibration predictions before and after, τ = {HALF}",
            summary=f"{densities.summary} {change}",
        ),
    ]
    quantities = [
        Quantity("Test R², unadjusted", [path.raw.metrics["r2"] for path in paths]),
        Quantity("Test R², τ = 1", [path.at(1).metrics["r2"] for path in paths]),
        Quantity("R² lost at τ = 0", [_cost(path, 0) for path in paths], published.ACS_THREE_PARITY_COST),
        Quantity("Largest test gap, unadjusted", [s.raw.gap for s in paths], published.ACS_THREE_GAP),
        Quantity("Largest test gap, τ = 0", [s.at(0).gap for s in paths], published.ACS_THREE_PARITY_GAP),
    ]
    widest = np.bincount([measurement.pairs.argmax() for path in paths for measurement in path.measurements])
    notes = [
        f"The pair with the widest test gap is most often {first.pair_names[widest.argmax()]}: at "
        f"{widest.max() / widest.sum():.0%} of tolerances over all splits. "
        f"In the paper it is {published.ACS_THREE_WIDEST_PAIR} throughout.",
        "The cost is the paper's observed loss, with one outcome per rank. It refits the curves to those "
        "outcomes, so τ = 1 is not the unadjusted model, and with small groups R² may fall as τ rises.",
    ]
    return charts, quantities, notes


def _cost(path: RecordedPath, tau: float) -> float:
    return path.raw.metrics["r2"] - path.at(tau).metrics["r2"]


def _won_back(path: RecordedPath) -> float:
    return 1 - _cost(path, _MARKED_TAU) / _cost(path, 0) if _cost(path, 0) > 0 else np.nan
