"""The ranks at which each pair of groups is compared. No third group has a say in them.

A pair with a small group is compared at that group's own rows. Two large groups are compared at evenly
spaced ranks and, under W1 and W2, step by step in the outer 1% of ranks, where skewed scores differ most.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate

import numpy as np
from propcache import cached_property

from fairviz.numerics.curves import MOST_RANKS, Floats, Indices, SortedGroup, group_slices, ranks
from fairviz.numerics.distances import pair_gaps, pair_places, pairs, place_of_pair
from fairviz.numerics.matches import Matches, Part, beyond_extremes, ranks_in, row_of
from fairviz.numerics.outlines import RANK_MARGIN, Outline, by_size, outline_of, shared_by_ties

TAIL = 0.01
PAIRS_AT_ONCE = 128
_CENTRE = np.array([TAIL - RANK_MARGIN, 1 - TAIL + RANK_MARGIN])


class PairRanks:
    """Gaps for any values that are put in place of the outlines' scores, one outline after another."""

    def __init__(self, outlines: Sequence[Outline]) -> None:
        self.outlines = list(outlines)
        self.counts = np.array([len(outline.scores) for outline in outlines])
        self.starts = np.array([0, *accumulate(self.counts.tolist())])
        self.groups = group_slices(self.starts)
        self._has_equal_steps = all(outline.has_equal_steps for outline in outlines)
        self._order = by_size(self.outlines)
        self._even = tuple(
            k for k, outline in enumerate(outlines) if outline.rows is None or outline.is_large
        )
        self.has_tails = outlines[0].rows is not None and len(self._even) > 1  # two groups are large

    @property
    def is_convex(self) -> bool:
        """Whether gaps are convex in the values. Tying small groups' rows of unequal weight moves ranks."""
        return all(self.outlines[k].has_equal_weights for k in self._small)

    def joined_gaps(self, values: Floats, norm: float, part: Part = "all") -> Floats:
        """Shape (..., steps) gives (pairs, ...)."""
        n_groups = len(self.outlines)
        found = np.empty((n_groups * (n_groups - 1) // 2, *values.shape[:-1]))
        for group, matches in self._small.items():
            powers = matches.powers(values, norm, part)
            for place in self._newly_tied(group, values):
                powers.T[place[::-1]] = self._own_matches(group, values[place]).powers(
                    values[place], norm, part
                )
            found[matches.pairs] = powers
        if len(self._even) > 1:
            self._add_even(found, values, norm, part)
        return np.sqrt(found, out=found) if norm == 2 else found

    def _add_even(self, found: Floats, values: Floats, norm: float, part: Part) -> None:
        """Fill in the ``powers`` of the pairs that share evenly spaced ranks."""
        with_tails = self.has_tails and norm != np.inf
        n_ranks = self._even_steps.shape[1]
        steps = self._even_steps[
            :, ranks_in(_even_central(n_ranks), n_ranks, "central" if with_tails else part)
        ]
        gaps = pair_gaps(np.moveaxis(values.take(steps, -1), -2, 0), norm)
        powers = np.square(gaps) if norm == 2 else gaps
        if with_tails:
            tails = np.concatenate([one.powers(values, norm) for one in self._tails])
            powers = (1 - 2 * TAIL) * powers + tails
        found[pair_places(self._even, len(self.outlines))] = powers

    def matches_of(self, pair: int, values: Floats, norm: float) -> tuple[Indices, Indices, Floats]:
        """The steps that one pair's gap compares, and the mass of each comparison."""
        groups = [int(side[pair]) for side in pairs(len(self.outlines))]
        if not set(groups) <= set(self._even):
            smaller, larger = sorted(groups, key=self._order.index)
            if not self._newly_tied(smaller, values):
                return row_of([self._small[smaller]], pair)
            return row_of([self._own_matches(smaller, values, [larger])], pair)
        first, second = (self._even_steps[self._even.index(group)] for group in groups)
        even = first, second, np.full(len(first), 1 / len(first))
        if norm == np.inf or not self.has_tails:
            return even
        central = _even_central(len(first))
        parts = zip(even, row_of(self._tails, pair), strict=True)
        return tuple(np.append(middle[central], tails) for middle, tails in parts)  # type: ignore[return-value]

    def further_apart(self, values: Floats, limits: Floats) -> tuple[Indices, Indices, Indices]:
        """The comparisons that exceed each row of values' limit: that row, the higher step and the lower."""
        found = [matches.beyond(values, limits) for matches in self._small.values()]
        for group in self._small:
            for (row,) in self._newly_tied(group, values):
                rows, one, other = self._own_matches(group, values[row]).beyond(values[[row]], limits[[row]])
                found.append((rows + row, one, other))
        if len(self._even) > 1:
            found.append(beyond_extremes(self._even_steps, values, limits))
        rows, one, other = map(np.concatenate, zip(*found, strict=True))
        is_higher = values[rows, one] > values[rows, other]
        return rows, np.where(is_higher, one, other), np.where(is_higher, other, one)

    def _steps_at(self, groups: Sequence[int], at: Floats) -> Indices:
        at, chosen = np.maximum(at - RANK_MARGIN, RANK_MARGIN), np.array(groups)[:, None]
        if self._has_equal_steps:
            return (at * self.counts[chosen]).astype(np.intp) + self.starts[chosen]
        # With each group's ranks moved up by its place, one search serves them all.
        return self._upper_edges.searchsorted(at + chosen)

    @cached_property
    def _upper_edges(self) -> Floats:
        return np.concatenate([outline.edges[1:] + k for k, outline in enumerate(self.outlines)])

    @cached_property
    def _even_steps(self) -> Indices:
        if self.has_tails:
            return self._steps_at(self._even, ranks(MOST_RANKS))
        return np.arange(self.starts[-1]).reshape(len(self.outlines), -1)

    @cached_property
    def _small(self) -> dict[int, Matches]:
        return {group: self._own_matches(group) for group in self._order[:-1] if group not in self._even}

    def _own_matches(self, group: int, values: Floats | None = None, larger: Sequence[int] = ()) -> Matches:
        """A small group against some or all of the larger ones, with the ties that these values have."""
        own, steps = self.outlines[group], np.arange(self.starts[group], self.starts[group + 1])
        if values is not None:
            own = replace(own, edges=shared_by_ties(own.edges, values[steps]))
        larger = larger or self._order[self._order.index(group) + 1 :]
        places = _pair_table(len(self.outlines))[group].take(larger)
        return Matches(
            places, steps[None], self._steps_at(larger, own.ranks), own.masses[None], _central(own.ranks)
        )

    def _newly_tied(self, group: int, values: Floats) -> list[tuple[int, ...]]:
        """The sets of values that tie rows of unequal weight, which moves those rows' ranks."""
        outline = self.outlines[group]
        if outline.has_equal_weights:
            return []
        own = values[..., self.groups[group]]
        tied = (own[..., 1:] == own[..., :-1]) & (np.abs(np.diff(outline.masses)) > RANK_MARGIN)
        return list(map(tuple, np.argwhere(tied.any(axis=-1))))

    @cached_property
    def _tails(self) -> list[Matches]:
        large = self._even
        own = [edges[np.abs(edges - 0.5) > 0.5 - TAIL] for edges in (self.outlines[k].edges for k in large)]
        cuts = np.full((len(large), max(map(len, own)) + 2), TAIL)
        cuts[:, -1] = 1 - TAIL
        for row, edges in zip(cuts, own, strict=True):
            row[: len(edges)] = edges

        cuts.sort()
        # The step that follows each cut, of which every group has its first at 0.
        steps = self._steps_at(large, (cuts + 2 * RANK_MARGIN).clip(max=1))
        width = cuts.shape[1]

        def matches(first: Indices, second: Indices) -> Matches:
            edges = np.hstack([cuts[first], cuts[second]])
            order = edges.argsort(kind="stable")
            widths = np.diff(np.take_along_axis(edges, order, 1))
            own_cuts = (order[:, :-1] < width).cumsum(axis=1)
            others = (np.arange(2 * width - 1) - own_cuts).clip(0)
            is_real = (widths > RANK_MARGIN) & (widths < 0.5)  # the one wide step is the centre
            kept = np.argsort(~is_real, kind="stable")[:, : is_real.sum(axis=1).max()]
            own_cuts, others, masses = (
                np.take_along_axis(x, kept, 1) for x in (own_cuts, others, widths * is_real)
            )
            return Matches(
                _pair_table(len(self.outlines))[np.take(large, first), np.take(large, second)],
                steps[first[:, None], own_cuts - 1],
                steps[second[:, None], others],
                masses,
                slice(0),
            )

        firsts, seconds = pairs(len(large))
        blocks = (slice(start, start + PAIRS_AT_ONCE) for start in range(0, len(firsts), PAIRS_AT_ONCE))
        return [matches(firsts[some], seconds[some]) for some in blocks]


class PairGrid(PairRanks):
    """Which rows a gap reads. They are the same under any map that keeps order, so they are found once."""

    def __init__(self, groups: Sequence[SortedGroup], n_ranks: int | None = None) -> None:
        outlines, rows = zip(*(_fewest_steps(group, n_ranks) for group in groups), strict=True)
        super().__init__(outlines)
        self.rows: list[Indices] = list(rows)

    def gaps(self, values: Sequence[Floats], norm: float) -> Floats:
        """Each pair's gap. ``values[k]`` has shape (..., len(rows[k])), and the result (pairs, ...)."""
        return self.joined_gaps(np.concatenate(values, axis=-1, dtype=float), norm)


def _fewest_steps(group: SortedGroup, n_ranks: int | None) -> tuple[Outline, Indices]:
    """A large group's tied rows share a result, unless by lottery, so one step does for them all."""
    outline, rows = outline_of(group, n_ranks)
    if not outline.is_large or group.draws is not None:
        return outline, rows
    is_new = np.append(True, outline.scores[1:] != outline.scores[:-1])
    edges = outline.edges[np.append(is_new, True)]
    return replace(outline, scores=outline.scores[is_new], edges=edges), rows[is_new]


@cache
def _pair_table(n_groups: int) -> Indices:
    """The place of each pair, by its two groups."""
    groups = np.arange(n_groups)
    return place_of_pair(groups[:, None], groups, n_groups)


def _central(at: Floats) -> slice:
    return slice(*at.searchsorted(_CENTRE).tolist())


@cache
def _even_central(n_ranks: int) -> slice:
    return _central(ranks(n_ranks))
