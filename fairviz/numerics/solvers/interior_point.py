"""Clarabel's interior-point method, for the few problems on which splitting stalls.

Those are tiny tolerances with long chains of ties. It is slower by far, but their length does not trouble it.
"""

from typing import Any

import numpy as np

from fairviz.errors import SolverError
from fairviz.numerics.curves import Floats, Indices
from fairviz.numerics.distances import gap, pair_gaps, pairs
from fairviz.numerics.losses import SQUARED
from fairviz.numerics.problem import COST_TOLERANCE, Problem
from fairviz.numerics.solvers.admm import Iterate

MOST_ROUNDS = 40


def solve(problem: Problem, epsilon: float, inner: Floats, start: Iterate) -> Floats:
    return _newton(problem, epsilon, inner, problem.within(start.curves, epsilon, inner), start.links)


def tightest(problem: Problem) -> Floats:
    """The least costly curves among those of smallest gap."""
    middle = (problem.box[0].max(axis=0) + problem.box[1].min(axis=0)) / 2
    curves = problem.ordered(middle.clip(*problem.box), problem.box)
    links = pair_gaps(curves, problem.norm, problem.masses).argsort()[-len(curves) :]
    least = _solve_all_pairs(problem, gap(curves, problem.norm, problem.masses), curves, links, True)
    epsilon = gap(least, problem.norm, problem.masses) + 1e-4 * problem.free_gap
    return _newton(problem, epsilon, least, least, links)


def _newton(problem: Problem, epsilon: float, inner: Floats, curves: Floats, links: Indices) -> Floats:
    """Newton's method on the loss."""
    links = np.union1d(links, pair_gaps(curves, problem.norm, problem.masses).argmax())
    for _ in range(MOST_ROUNDS):
        proposal = problem.within(_solve_all_pairs(problem, epsilon, curves, links), epsilon, inner)
        # The slope toward the model's optimum bounds what is left to gain.
        promised = problem.total((problem.loss.mean(curves) - problem.targets) * (curves - proposal))
        curves = min((curves + (proposal - curves) / 2**halving for halving in range(12)), key=problem.rise)
        if (
            problem.loss is SQUARED
            or promised <= COST_TOLERANCE / 10 * problem.rise(curves) + problem.rounding
        ):
            return curves
    raise SolverError(f"No solution could be confirmed at ε = {epsilon:.3g}. Try 0 or a larger tolerance.")


def _solve_all_pairs(
    problem: Problem, epsilon: float, around: Floats, links: Indices, least: bool = False
) -> Floats:
    """Add pairs as they are found outside the tolerance."""
    while (proposal := _solve_quadratic(problem, epsilon, around, links, least)) is not None:
        gaps = pair_gaps(proposal, problem.norm, problem.masses)
        links = links[links < len(gaps)]
        outside = np.flatnonzero(gaps > max(gaps[links].max(), 0 if least else epsilon) * (1 + 1e-7))
        if problem.norm == np.inf or not len(outside):
            return problem.ordered(proposal).clip(*problem.box)
        links = np.union1d(links, outside)
    raise SolverError(f"No solution could be confirmed at ε = {epsilon:.3g}. Try 0 or a larger tolerance.")


def _solve_quadratic(
    problem: Problem, epsilon: float, around: Floats, links: Indices, least: bool
) -> Floats | None:
    """Minimise the loss's quadratic model, or the gap. Unknowns are tied blocks' steps, in units of ε."""
    import clarabel  # these two are slow to import and seldom needed
    from scipy import sparse

    base = around.ravel()[problem.block_starts]
    means = problem.loss.mean(around)
    curvature = problem.loss.curvature(means)
    slope = problem.block_means(means - problem.targets)
    scale = problem.block_weights / (np.abs(slope) @ problem.block_weights + 1e-300)

    blocks = sparse.eye_array(len(base), format="csr")
    fairness, radii, cones = _fairness(problem, [blocks[row] for row in problem.block_of], links)
    extra = (0, fairness.shape[1] - len(base))
    centre = np.pad(base, (0, extra[1]))
    if problem.norm == np.inf:
        centre[len(base) :] = around.min(axis=0)
    limits = (0 if least else radii) - fairness @ centre / epsilon
    inner = np.setdiff1d(np.arange(len(base)), problem.block_of[:, -1])
    low, high = (np.broadcast_to(b, around.shape).ravel()[problem.block_starts] for b in problem.box)
    order = sparse.vstack([blocks[inner] - blocks[inner + 1], -blocks, blocks])
    room = np.concatenate([base[inner + 1] - base[inner], base - low, high - base])
    order.resize(order.shape[0], fairness.shape[1])
    rows = sparse.vstack([order, fairness], format="csc")
    squares, slopes = (
        np.pad(problem.block_means(curvature) * scale * epsilon, extra),
        np.pad(slope * scale, extra),
    )
    if least:
        rows = sparse.hstack([rows, -np.pad(radii, (len(room), 0))[:, None]], format="csc")
        squares, slopes = np.zeros(len(slopes) + 1), np.append(0 * slopes, 1)

    settings = clarabel.DefaultSettings()
    settings.verbose = False
    found = clarabel.DefaultSolver(
        sparse.diags_array(squares, format="csc"),
        slopes,
        rows,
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
