"""A path of 25 tolerances against CVXPY with Clarabel, which compiles the problem once."""

import time
import warnings
from itertools import product

import cvxpy as cp
import numpy as np
from fairviz.rules.calibration import calibrate, sort_rows

from benchmarks.measuring import Row, seconds, table
from fairviz.inputs.checks import check_rows
from fairviz.rules.group_index import GroupIndex
from fairviz.rules.options import Options
from tests.library import oracle

N_RANKS = 500
TAUS = np.arange(1, 26) / 26
CASES = {
    "squared plug-in": {},
    "ties": {},
    "bounds": {"bounds": (-1.5, 2.5)},
    "observed": {"cost": "observed"},
    "logistic": {"loss": "logistic"},
    "Poisson": {"loss": "poisson"},
}
# Looser than Clarabel's defaults, so that it works to about our accuracy and no finer.
CLARABEL = {"tol_gap_abs": 1e-7, "tol_gap_rel": 1e-6, "tol_feas": 1e-6}


def compare(case: str, n_groups: int, norm: float) -> Row:
    data = table(2_000 * n_groups, n_groups, "tied" if case == "ties" else "smooth")
    rows = check_rows(data.score, data.outcome if case == "observed" else None, data.group, None)
    options = Options.checked(norm, n_quantiles=N_RANKS, **CASES[case])
    groups, group_index = sort_rows(rows, options), GroupIndex.of(rows.groups.labels)

    def ours() -> list[np.ndarray]:
        fresh = calibrate(groups, group_index, options)
        return [fresh.rule(tau).curves for tau in TAUS]

    source = calibrate(groups, group_index, options)
    targets = oracle.MEANS[options.loss](source.curves) if source.targets is None else source.targets
    start, epsilon = time.perf_counter(), cp.Parameter(nonneg=True)
    problem, curves = oracle.build(
        source.curves,
        targets,
        source.shares,
        "inf" if norm == np.inf else norm,
        options.loss,
        CASES[case].get("bounds"),
        epsilon,
    )
    theirs = {}
    for place, tau in enumerate(TAUS):
        epsilon.value = tau * source.baseline_gap
        try:
            problem.solve(cp.CLARABEL, **CLARABEL)
            theirs[place] = curves.value
        except cp.SolverError:
            pass
    peer, own, found = time.perf_counter() - start, seconds(ours, 3), ours()

    def cost(solution: np.ndarray) -> float:
        return oracle.cost_of(solution, targets, source.shares, options.loss)

    free = cost(source.rule(100).curves)
    excess = max(
        (
            (cost(found[place]) - cost(other)) / (cost(other) - free)
            for place, other in theirs.items()
            if cost(other) > free + 1e-6
        ),
        default=np.nan,
    )
    return {
        "case": case,
        "groups": n_groups,
        "norm": f"W{norm:g}",
        "ours (ms)": 1e3 * own,
        "times faster": peer / own,
        "our worst excess cost": excess,
        "Clarabel failures": len(TAUS) - len(theirs),
    }


def run() -> list[Row]:
    warnings.filterwarnings("ignore", "Solution may be inaccurate")
    return [compare(*case) for case in product(CASES, (3, 9), (1, 2, np.inf))]
