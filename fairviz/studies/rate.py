"""How fast the fitted curves near the population's as calibration rows are added."""

import numpy as np
import pandas as pd

from fairviz.plotting.chart import NEUTRAL, Chart, Trace, colour, line, points, symbol
from fairviz.plotting.formats import NORM_NAMES, number
from fairviz.studies import published, trials
from fairviz.studies.cache import Job
from fairviz.studies.findings import Findings, Plan, StudyTable
from fairviz.studies.request import Request
from fairviz.studies.spread import mean_and_error
from fairviz.studies.trials import NORMS, RATE_SIZES, THREE_GROUP_RANKS, Record


def plan(request: Request) -> Plan:
    return Plan([Job(trials.rate, {"seed": seed}) for seed in request.seeds(full=200, quick=20)], _report)


def _report(records: list[Record]) -> Findings:
    means, errors = mean_and_error([record["errors"] for record in records])
    sizes, names = np.array(RATE_SIZES), [NORM_NAMES[norm] for norm in NORMS]
    centred = np.log(sizes) - np.log(sizes).mean()
    leverage = centred / (centred @ centred)
    slopes = np.log(means) @ leverage
    slope_errors = np.sqrt((errors / means) ** 2 @ leverage**2)  # the sizes are independent draws
    middles = np.exp(np.log(means).mean(axis=1))

    traces: list[Trace] = []
    measured = pd.DataFrame({"Calibration rows": sizes})
    for index, name in enumerate(names):
        label = f"{name}, slope {number(slopes[index], like=1)}"
        traces += [
            line(label, sizes, middles[index] * np.exp(slopes[index] * centred), colour(index), width=1.5),
            points(label, sizes, means[index], colour(index), symbol(index), legend=True),
        ]
        measured[f"{name} squared error"], measured[f"{name} standard error"] = means[index], errors[index]
    theory = f"slope {number(published.RATE_SLOPE, digits=1)}"
    guide = middles.min() / 2 * np.exp(published.RATE_SLOPE * centred)  # below the points, to hide none
    traces.append(line(f"Published {theory}", sizes, guide, NEUTRAL, "dash", 1.5, legend=True))
    fitted = ", ".join(f"{number(slope, like=1)} ({name})" for slope, name in zip(slopes, names, strict=True))
    chart = Chart(
        "rate",
        "Squared error of the fitted curves",
        f"From {sizes[0]:,} to {sizes[-1]:,} calibration rows, the fitted slopes on log axes are {fitted}.",
        traces,
        "Calibration rows",
        "Share-weighted squared error",
        {"type": "log", "tickvals": list(RATE_SIZES)},
        {"type": "log", "dtick": 1, "exponentformat": "power"},
    )
    frame = pd.DataFrame(
        {
            "Norm": names,
            "Our slope": slopes,
            "Standard error": slope_errors,
            "Published": published.RATE_SLOPE,
        }
    )
    distances = np.abs(slopes - published.RATE_SLOPE)
    notes = (
        f"The paper's theorem gives {theory}. Ours differ from it by at most {distances.max():.2f}, "
        f"and by at most {(distances / slope_errors).max():.1f} standard errors.",
        f"Each point is the mean of {len(records)} draws of the three-group process, with its true scores "
        "and the plug-in cost. ε is half of the population's gap. The error is the squared distance, on "
        f"{THREE_GROUP_RANKS} ranks, from the solution for the population's exact normal curves.",
    )
    tables = [
        StudyTable("rate-slopes", "Fitted slopes", frame),
        StudyTable("rate-errors", f"Means of {len(records)} replications", measured),
    ]
    return Findings([chart], tables, notes)
