"""From a group's fitted curve to a rule for any score."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from propcache import cached_property

from fairviz.numerics.change_limits import ChangeLimits
from fairviz.numerics.curves import Floats, Indices, SortedGroup, narrowed

RUN = 2**13


class Outside(NamedTuple):
    """The places of the scores that lie under the knots and over them, and by how much."""

    low: Indices
    high: Indices
    below: Floats  # negative
    above: Floats


@dataclass(frozen=True, eq=False)
class GroupMap:
    """A broken line through the knots, continued with ``slope`` beyond them.

    Several rules' maps on the same knots may be stacked: ``values`` then has shape (rules, knots), the slope
    and the span's ends are columns, and results have shape (rules, rows).
    """

    scores: Floats
    values: Floats
    slope: Any
    span: tuple[Any, Any]  # the range of all calibration scores and fitted knots
    bounds: tuple[float, float]
    chances: Floats | None = None  # under a lottery, each knot's chance among those of its score
    limits: ChangeLimits | None = None

    @cached_property
    def is_identity(self) -> bool:
        alone = self.values.ndim == 1
        return alone and self.slope == 1 and np.array_equal(self.values, self.scores.clip(*self.bounds))

    def __call__(self, scores: Floats, draws: Indices | None = None) -> Floats:
        if self.is_identity:
            return scores.clip(*self.bounds)
        return self.completed(self._between_knots(scores), scores, draws, outside(scores, self.scores))

    def beyond(self, scores: Floats) -> Floats:
        """The same for scores that all lie outside the knots."""
        if self.is_identity:
            return scores.clip(*self.bounds)
        level = np.where(scores < self.scores[0], self.values[..., :1], self.values[..., -1:])
        return self.completed(level, scores, None, outside(scores, self.scores))

    def completed(self, adjusted: Floats, scores: Floats, draws: Indices | None, outer: Outside) -> Floats:
        """From the line through the knots, which is level beyond them, to the results."""
        if len(low := outer.low):
            floor = np.maximum(np.minimum(scores[low], self.span[0]), self.bounds[0])
            adjusted[..., low] = np.maximum(adjusted.take(low, -1) + self.slope * outer.below, floor)
        if len(high := outer.high):
            ceiling = np.minimum(np.maximum(scores[high], self.span[1]), self.bounds[1])
            adjusted[..., high] = np.minimum(adjusted.take(high, -1) + self.slope * outer.above, ceiling)
        if draws is not None:
            adjusted = np.where(draws < 0, adjusted, self.values[..., draws])
        if self.limits is not None:
            keep_within(adjusted, *np.clip(self.limits.around_measured(scores), *self.bounds))
        if self.values.ndim > 1 and len(self._identities):
            adjusted[self._identities] = scores.clip(*self.bounds)
        return adjusted

    @cached_property
    def _identities(self) -> Indices:
        """The stacked rules that move nothing, not even by a last digit."""
        loose = np.flatnonzero(self.slope == 1)
        return loose[(self.values[loose] == self.scores.clip(*self.bounds)).all(axis=1)]

    def _between_knots(self, scores: Floats) -> Floats:
        if self.values.ndim == 1:
            return np.interp(scores, self.scores, self.values)
        return Between(np.interp(scores, self.scores, np.arange(len(self.scores))))(self.values)

    def unsorted(self, scores: Floats, draws: Indices | None = None) -> Floats:
        """The same for scores in no order. Sorting short runs first is quicker than searching for each."""
        if draws is not None or self.is_identity:
            return self(scores, draws)
        scores, adjusted = np.asarray(scores, float), np.empty(len(scores))
        for start in range(0, len(scores), RUN):
            order = start + _rough_order(scores[start : start + RUN])
            adjusted[order] = self(scores[order])
        return adjusted

    def bent_at_bounds(self) -> "GroupMap":
        """Add a knot where a bound cuts the curve, so that scores within it end unchanged as ε nears D."""
        bent = self
        for bound, side in zip(self.bounds, (-1, 1), strict=True):
            place = int(np.searchsorted(bent.scores, bound))
            beyond = place - 1 if side < 0 else place
            if 0 <= beyond < len(bent.scores) and bound not in bent.scores:
                straight, outer = bent(np.array([bound])), bent.values[..., [beyond]]
                value = outer + (1 - self.slope) * (straight - outer)
                values = np.concatenate([bent.values[..., :place], value, bent.values[..., place:]], axis=-1)
                bent = replace(
                    bent,
                    scores=np.insert(bent.scores, place, bound),
                    values=np.maximum.accumulate(values, axis=-1),
                    chances=None if bent.chances is None else np.insert(bent.chances, place, 1.0),
                )
        return bent

    def draw(self, scores: Floats, generator: np.random.Generator) -> Indices:
        """The knot that each row with a tied score wins, or -1.

        Rows that share a score are shuffled and dealt evenly over its knots. That gives each the same
        chances as separate draws would, without their noise.
        """
        assert self.chances is not None
        levels, firsts, counts = np.unique(self.scores, return_index=True, return_counts=True)
        level = np.searchsorted(levels, scores).clip(max=len(levels) - 1)
        tied = generator.permutation(np.flatnonzero((levels[level] == scores) & (counts[level] > 1)))
        tied = tied[np.argsort(narrowed(level[tied]), kind="stable")]
        level = level[tied]
        entrants = np.bincount(level, minlength=len(levels))
        # With fewer rows than knots, a fixed offset would leave some knots out of everyone's reach.
        offsets = np.where(entrants < counts, generator.random(len(levels)), 0.5)
        places = np.arange(len(tied)) - (np.cumsum(entrants) - entrants)[level] + offsets[level]
        won = np.searchsorted(np.cumsum(self.chances), level + places / entrants[level])
        draws = np.full(len(scores), -1)
        draws[tied] = won.clip(firsts[level], (firsts + counts - 1)[level])
        return draws


def outside(scores: Floats, knots: Floats) -> Outside:
    first, last = knots.item(0), knots.item(-1)
    low, high = (scores < first).nonzero()[0], (scores > last).nonzero()[0]
    return Outside(low, high, scores[low] - first, scores[high] - last)


def _rough_order(run: Floats) -> Indices:
    """Nearly the order that sorts a run. With each place in a score's last bits, a plain sort finds it."""
    tagged = (run.view(np.int64) & -RUN) | np.arange(len(run))
    tagged.view(np.float64).sort()
    return tagged & (RUN - 1)


def keep_within(values: Floats, lower: Floats | float, upper: Floats | float) -> Floats:
    """Clip in place. With arrays for limits, ``np.clip`` takes several times as long."""
    if not isinstance(lower, np.ndarray):
        return values.clip(lower, upper, out=values)
    return np.minimum(np.maximum(values, lower, out=values), upper, out=values)


class Between:
    """Reads every row of values at positions, counted from ``starts``, that may lie between two entries."""

    def __init__(self, positions: Floats, starts: Indices | None = None) -> None:
        whole = np.floor(positions)
        self._shares, self._left = positions - whole, whole.astype(np.intp)
        if starts is not None:
            self._left += starts
        self._right = self._left + (self._shares > 0)

    def __call__(self, values: Floats) -> Floats:
        found, rises = values.take(self._left, axis=1), values.take(self._right, axis=1)
        rises -= found
        rises *= self._shares
        found += rises
        return found


def lottery_chances(group: SortedGroup, curve: Floats, edges: Floats) -> Floats:
    """Each knot's part of the ranks that its score holds among the calibration rows."""
    below, through = group.rank_span(curve)
    changes = curve[1:] != curve[:-1]
    start = np.where(np.append(True, changes), below, edges[:-1])
    end = np.where(np.append(changes, True), through, edges[1:])
    return np.divide(end - start, through - below, out=np.ones(len(curve)), where=through > below).clip(0, 1)
