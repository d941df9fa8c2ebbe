"""Which moves are real, and what they are as changes in the amounts."""

from collections.abc import Callable, Iterable

import numpy as np

from fairviz.evaluation.cell_rows import CellRows
from fairviz.numerics.curves import Floats
from fairviz.numerics.run_sums import blocks
from fairviz.rules.base import Calibration, Rule

# A move under this share of the gap, and of the largest move, is within the solvers' tolerance.
NEGLIGIBLE = 1e-4


def noise_in(moves: Iterable[Floats], source: Calibration) -> Floats:
    """For each rule, the size up to which a move counts as none. ``moves`` must include its largest."""
    largest = np.max([np.abs(some).max(axis=-1, keepdims=True) for some in moves], axis=0)
    gap, largest_score = source.baseline_gap, max(-source.span[0], source.span[1])
    return NEGLIGIBLE * np.minimum(gap, largest) + 1e-9 * gap + 1e-14 * largest_score


def beyond(noise: Floats, moves: Floats) -> Floats:
    """This overwrites ``moves``."""
    moves[np.abs(moves) <= noise] = 0.0
    return moves


def real_moves(cells: CellRows, adjusted: Floats) -> Callable[[slice], Floats]:
    """For any of the rows, their moves on the measured scale, with rounding and solver noise as zero."""

    def moves(rows: slice) -> Floats:
        return adjusted[..., rows] - cells.scores[rows]

    noise = noise_in(map(moves, blocks(len(cells))), cells.calibration)
    return lambda rows: beyond(noise, moves(rows))


def changes_of(moves: Floats, scores: Floats, before: Floats, after: Floats) -> Floats:
    """Those moves as changes from ``before`` to ``after``, which may be on another scale than the scores."""
    return moves if before is scores else np.where(moves == 0, 0.0, after - before)


def median_change(cells: CellRows, rule: Rule) -> float:
    """The least size of change that half of the people do not exceed."""
    adjusted, sizes = cells.results(rule), np.empty(len(cells))
    moves = real_moves(cells, adjusted)
    for rows in blocks(len(cells)):
        scores, after = cells.scores[rows], cells.amounts(adjusted[rows])
        sizes[rows] = np.abs(changes_of(moves(rows), scores, cells.amounts(scores), after))
    if cells.weights is not None:
        return float(np.quantile(sizes, 0.5, weights=cells.weights, method="inverted_cdf"))
    sizes.partition(middle := (len(sizes) - 1) // 2)
    return float(sizes[middle])
