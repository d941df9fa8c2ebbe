"""Bringing the rows to parity, once the curves are there.

Two rows that a gap compares stand at slightly different ranks, so they differ where the common curve is
steep. The cure is to cap its rise there.
"""

from collections.abc import Iterator

import numpy as np

from fairviz.numerics.curves import MOST_RANKS, Floats, Indices
from fairviz.numerics.knot_results import KnotResults

MOST_ROUNDS = 40
PAIRS_PER_ROUND = 100
DEAREST = 2

Comparisons = tuple[Indices, Indices, Floats]  # two knots, and the mass of their difference


def eased(parity: Floats, tied: np.ndarray, results: KnotResults, aim: float) -> Floats:
    """A curve near ``parity`` that leaves the rows within ``aim``.

    ``tied`` marks the steps from one rank to the next that must stay level.
    """
    curve = _eased(parity, tied, results, aim, sees_between=True)
    if results.limits is None or curve is parity:
        return curve
    # A limit can make the rows between knots far dearer than they are worth.
    cheaper = _eased(parity, tied, results, aim, sees_between=False)
    costs = [results.cost(results.of_common(one)) for one in (curve, cheaper)]
    return curve if costs[0] <= DEAREST * costs[1] else cheaper


def _eased(parity: Floats, tied: np.ndarray, results: KnotResults, aim: float, sees_between: bool) -> Floats:
    curve = parity
    caps = np.where(tied, 0.0, np.ptp(parity))
    # A tie takes none of the rise between two knots.
    spans = np.interp(results.positions, np.arange(len(parity)), np.append(0, np.cumsum(~tied)))
    for done in range(MOST_ROUNDS):
        values = results.of_common(curve)
        if not (apart := list(_too_far_apart(values, results, aim, sees_between))):
            break
        for first, second, masses in apart:
            span = np.abs(spans[first] - spans[second])
            allowed = _allowances(
                np.abs(values[first] - values[second]), masses, results.norm, aim * 0.97 ** (done + 1)
            )
            kept = (span > 0) & (masses > 0)
            _lower(
                caps,
                results.positions[first[kept]],
                results.positions[second[kept]],
                allowed[kept] / span[kept],
            )
        curve = _capped(parity, np.append(0.0, np.cumsum(caps)), results)
    return curve


def widest_distance(values: Floats, gaps: Floats, results: KnotResults) -> float:
    """The widest of those that easing brings within its aim. ``gaps`` are the values' own."""
    return max([float(gaps.max()), *(gap for gap, _ in _between_knots(values, results))])


def _too_far_apart(
    values: Floats, results: KnotResults, aim: float, sees_between: bool
) -> Iterator[Comparisons]:
    """The comparisons behind each of the widest distances above ``aim``."""
    gaps = results.gaps(values)
    for pair in np.argsort(-gaps)[: min(PAIRS_PER_ROUND, np.count_nonzero(gaps > aim))].tolist():
        yield results.pair_ranks.matches_of(pair, values, results.norm)
    if sees_between:
        yield from (comparisons for gap, comparisons in _between_knots(values, results) if gap > aim)


def _between_knots(values: Floats, results: KnotResults) -> Iterator[tuple[float, Comparisons]]:
    """The gap cannot see a large group's rows between two knots, but an exact distance does."""
    pair_ranks, norm = results.pair_ranks, results.norm
    if norm == np.inf or sum(outline.is_large for outline in pair_ranks.outlines) < 2:
        return
    for outline, start in zip(pair_ranks.outlines, pair_ranks.starts, strict=False):
        if outline.rows is not None and outline.rows > MOST_RANKS:
            unseen = (outline.masses - 1 / outline.rows).clip(0)
            knots, masses = start + np.arange(len(unseen) - 1), (unseen[:-1] + unseen[1:]) / 6
            gap = (np.abs(values[knots + 1] - values[knots]) ** norm @ masses) ** (1 / norm)
            yield float(gap), (knots, knots + 1, masses)


def _allowances(differences: Floats, masses: Floats, norm: float, aim: float) -> Floats:
    """Where to clip each difference for their norm to be ``aim``. The lighter its mass, the more it keeps."""
    if norm == np.inf:
        return np.full(len(masses), aim)
    masses = np.maximum(masses, 1e-15)
    order = np.argsort(differences * masses)
    levels, weights = (differences * masses)[order] ** norm, masses[order] ** (1 - norm)
    later = np.append(np.cumsum(weights[:0:-1])[::-1], 0)
    clipped_at_each = np.cumsum(levels * weights) + levels * later
    return np.interp(aim**norm, np.append(0, clipped_at_each), np.append(0, levels)) ** (1 / norm) / masses


def _lower(caps: Floats, ends: Floats, other_ends: Floats, new_caps: Floats) -> None:
    """Lower the cap on every step that lies between two positions."""
    starts = np.minimum(ends, other_ends).astype(np.intp)
    counts = np.ceil(np.maximum(ends, other_ends)).astype(np.intp) - starts
    crossed = np.arange(counts.sum()) + np.repeat(starts - (np.cumsum(counts) - counts), counts)
    np.minimum.at(caps, crossed, np.repeat(new_caps, counts))


def _capped(curve: Floats, steepest: Floats, results: KnotResults) -> Floats:
    """Cut the top of each steep stretch and raise its foot, keeping the mean as far as the limits allow."""
    cuts, raises, masses = _cuts(curve, steepest), _raises(curve, steepest), results.grid.masses
    share = float(cuts @ masses) / max(float((cuts + raises) @ masses), 1e-300)
    capped = curve + share * raises - (1 - share) * cuts
    if results.limits is None:
        return capped
    lower, upper = np.clip(results.limits.around_measured(results.grid.curves), curve[0], curve[-1])
    lower, upper = lower.max(axis=0), upper.min(axis=0)
    return capped.clip(lower + _raises(lower, steepest), upper - _cuts(upper, steepest))


def _cuts(curve: Floats, steepest: Floats) -> Floats:
    """The least that must come off a curve for it to rise nowhere faster than ``steepest``."""
    height = curve - curve[0] - steepest
    return height - np.minimum.accumulate(height)


def _raises(curve: Floats, steepest: Floats) -> Floats:
    return _cuts(-curve[::-1], -steepest[::-1])[::-1]
