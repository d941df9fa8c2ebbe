"""A rule fitted on every row of a file, with none held out."""

from dataclasses import dataclass

import numpy as np

from fairviz.dashboard.settings import TableSource, load_source
from fairviz.errors import InputError, count
from fairviz.evaluation.measuring import HeldOut
from fairviz.inputs.groups import Rows
from fairviz.models.partition import groups_with_weight
from fairviz.models.pooling import SmallGroups, pool_small_groups
from fairviz.models.splitting import CALIBRATION
from fairviz.rules.calibration import FEWEST_ROWS, Rule, calibrate, sort_rows
from fairviz.rules.kinds import scale_of
from fairviz.rules.options import Options
from fairviz.system.progress import Progress


@dataclass(frozen=True)
class WholeFit:
    rule: Rule
    rows: HeldOut  # the calibration rows themselves
    notes: tuple[str, ...]


def fit_all_rows(
    source: TableSource,
    options: Options,
    tau: float | None,
    epsilon: float | None,
    small_groups: SmallGroups | None,
    progress: Progress,
) -> WholeFit:
    progress(0.4, "Checking the rows")
    data = load_source(source)
    assert data.scores is not None
    counted, notes = groups_with_weight(data)
    sizes = counted.sizes()
    if len(sizes) < 2:
        raise InputError(f"There must be at least two groups, but every row is in {data.groups.names[0]!r}.")
    if small_groups is None and sizes.min() < FEWEST_ROWS:
        raise InputError(
            f"The group {data.groups.names[sizes.argmin()]!r} has {count(sizes.min())}"
            f"{'' if counted is data.groups else ' with a weight above zero'}, and each needs {FEWEST_ROWS}. "
            "Give --small-groups pool or --small-groups drop."
        )
    parts = np.full(len(data.scores), CALIBRATION, np.int8)
    pooling = pool_small_groups(counted, parts, small_groups or "drop", FEWEST_ROWS, tested=False)
    rows = Rows(data.scores, pooling.groups, data.outcomes, data.weights).take(pooling.groups.codes >= 0)

    progress(0.7, "Fitting")
    groups = sort_rows(rows, options)
    calibration = calibrate(groups, source.group_index(pooling.groups.labels, pooling.members), options)
    scale, n_ranks = scale_of(data.about, options.link), calibration.curves.shape[1]
    measured = (
        HeldOut(groups, calibration, scale, n_ranks)
        if options.ties == "keep"
        else HeldOut.matched(rows, calibration, scale, n_ranks)
    )
    return WholeFit(calibration.rule(tau, epsilon), measured, notes + pooling.notes)
