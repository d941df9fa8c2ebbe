"""Clarabel's interior-point method, for the few problems on which splitting stalls.

Those are tiny tolerances with long chains of ties. It is slower by far, but their length does not trouble it.
"""

from typing import Any

import numpy as np

from fairviz.errors import SolverError
from fairviz.numerics.curves import Floats, Indices
from fairviz.numerics.distances import pair_gaps, pairs
from fairviz.numerics.losses import SQUARED
from fairviz.numerics.problem import COST_TOLERANCE, Problem
from fairviz.numerics.solvers.admm import Iterate

MOST_ROUNDS = 40


def solve(problem: Problem, epsilon: float, start: Iterate) -> Floats:
    """Newton's method on the loss, adding pairs as they are found outside the tolerance."""
    curves = problem.within(start.curves, epsilon)
    links = np.union1d(start.links, pair_gaps(curves, problem.norm, problem.masses).argmax())
    for _ in range(MOST_ROUNDS):
        proposal = _solve_quadratic(problem, epsilon, curves, links)
        if proposal is None:
            break
        if problem.norm != np.inf:
            outside = np.flatnonzero(pair_gaps(proposal, problem.norm, problem.masses) > epsilon * (1 + 1e-7))
            if len(np.setdiff1d(outside, links)):
                links = np.union1d(links, outside)
                continue
        proposal = problem.within(problem.ordered(proposal).clip(*problem.box), epsilon)
        # The slope toward the model's optimum bounds what is left to gain.
        promised = problem.total((problem.loss.mean(curves) - problem.targets) * (curves - proposal))
        curves = min((curves + (proposal - curves) / 2**halving for halving in range(12)), key=problem.rise)
        if (
            problem.loss is SQUARED
            or promised <= COST_TOLERANCE / 10 * problem.rise(curves) + problem.rounding
        ):
            return curves
    raise SolverError(f"No solution could be confirmed at ε = {epsilon:.3g}. Try 0 or a larger tolerance.")


def _solve_quadratic(problem: Problem, epsilon: float, around: Floats, links: Indices) -> Floats | None:
    """Minimise the loss's quadratic model. Unknowns are tied blocks' distances from parity, in units of ε."""
    import clarabel  # these two are slow to import and seldom needed
    from scipy import sparse

    base = problem.parity.ravel()[problem.block_starts]
    means = problem.loss.mean(around)
    curvature = problem.loss.curvature(means)
    slope = problem.block_means(means - problem.targets + curvature * (problem.parity - around))
    scale = problem.block_weights / (np.abs(slope) @ problem.block_weights + 1e-300)

    blocks = sparse.eye_array(len(base), format="csr")
    fairness, limits, cones = _fairness(problem, [blocks[row] for row in problem.block_of], links)
    lowest, highest = problem.block_of[:, 0], problem.block_of[:, -1]
    inner = np.setdiff1d(np.arange(len(base)), highest)
    order = sparse.vstack([blocks[inner] - blocks[inner + 1], -blocks[lowest], blocks[highest]])
    room = np.concatenate(
        [base[inner + 1] - base[inner], base[lowest] - problem.box[0], problem.box[1] - base[highest]]
    )
    order.resize(order.shape[0], fairness.shape[1])
    extra = (0, fairness.shape[1] - len(base))

    settings = clarabel.DefaultSettings()
    settings.verbose = False
    found = clarabel.DefaultSolver(
        sparse.diags_array(np.pad(problem.block_means(curvature) * scale * epsilon, extra), format="csc"),
        np.pad(slope * scale, extra),
        sparse.vstack([order, fairness], format="csc"),
        # No step of 10,000 ε is ever wanted, and larger limits spoil the conditioning.
        np.concatenate([np.minimum(room / epsilon, 1e4), limits]),
        [clarabel.NonnegativeConeT(len(room)), *cones],
        settings,
    ).solve()
    if found.status not in (clarabel.SolverStatus.Solved, clarabel.SolverStatus.AlmostSolved):
        return None
    return problem.spread(base + epsilon * np.array(found.x[: len(base)]))


def _fairness(problem: Problem, curves: list[Any], links: Indices) -> tuple[Any, Floats, list[Any]]:
    """Rows A, limits b and cones with b − Ax in the cones. ``curves[k] @ x`` is group k's curve."""
    import clarabel
    from scipy import sparse

    n_columns, n_links = len(problem.masses), len(links)
    if problem.norm == np.inf:
        # Extra unknowns: the floor of each column's window.
        values, floors = sparse.vstack(curves), sparse.vstack([sparse.eye_array(n_columns)] * len(curves))
        rows = sparse.block_array([[values, -floors], [-values, floors]])
        return rows, np.repeat([1.0, 0.0], values.shape[0]), [clarabel.NonnegativeConeT(rows.shape[0])]
    spans = [curves[k] - curves[m] for k, m in np.transpose(pairs(len(curves)))[links]]
    if problem.norm == 2:
        head, root = sparse.csr_array((1, curves[0].shape[1])), sparse.diags_array(np.sqrt(problem.masses))
        rows = sparse.vstack([part for span in spans for part in (head, root @ span)])
        limits = np.tile(np.eye(1, n_columns + 1)[0], n_links)
        return rows, limits, [clarabel.SecondOrderConeT(n_columns + 1)] * n_links
    # Extra unknowns: the size of each difference.
    values, sizes = sparse.vstack(spans), sparse.eye_array(n_links * n_columns)
    totals = sparse.kron(sparse.eye_array(n_links), problem.masses[None, :])
    rows = sparse.block_array([[values, -sizes], [-values, -sizes], [None, totals]])
    return (
        rows,
        np.repeat([0.0, 1.0], [2 * values.shape[0], n_links]),
        [clarabel.NonnegativeConeT(rows.shape[0])],
    )
