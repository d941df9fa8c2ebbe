"""How sure the held-out numbers are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from propcache import cached_property

from fairviz.errors import count
from fairviz.evaluation.cell import Cell, Probe
from fairviz.evaluation.sample import OVERALL, Sample
from fairviz.numerics.curves import Floats, SortedGroup
from fairviz.numerics.distances import gap
from fairviz.numerics.gap_bounds import BoundedGap, GapBounds, SampledCell, graded_ranks
from fairviz.numerics.resampling import (
    CentralMeans,
    Resampler,
    far_quantiles,
    mean_widening,
    people_in,
    quantiles,
    unseen_share,
)
from fairviz.numerics.run_sums import blocks
from fairviz.rules.base import Calibration, Rule
from fairviz.rules.fitting import FEWEST_ROWS

FEWEST_PEOPLE = 20
LEAST_TAIL_UNDER_WINF = 0.01
FIT_RANKS = 300
RESOLUTION = 0.02  # the share of the calibration gap by which a fit may miss its tolerance on its own rows
MOST_NAMED = 5
LONG_CELL = 5_000  # rows, from which the calls for each cell cost less than the memory for all


@dataclass(frozen=True)
class Ceiling:
    """The part of an ``Estimate`` that says whether a limit is passed. It reads few of the rows."""

    central_gap: float
    gap_ceiling: float


@dataclass(frozen=True)
class Estimate:
    """What the rows say about the population, over the central ranks. These are the frontier's columns."""

    central_gap: float
    gap_low: float
    gap_high: float
    gap_ceiling: float  # one-sided, as recommendations are
    noise_floor: float  # the gap that identical groups of these sizes would typically show
    noise_floor_high: float
    error_change: float
    error_change_low: float
    error_change_high: float
    central_error_before: float
    central_variance: float  # of the outcomes, or 0 without them


class Uncertainty:
    """One set of resamples, shared by every tolerance. Every claim covers only the central ``ranks``.

    ``with_fit`` is for claims that involve the calibration rows too: it keeps to the ranks that both can see.
    """

    def __init__(self, sample: Sample, confidence: float = 0.95, with_fit: bool = False) -> None:
        self.sample, self.confidence = sample, confidence
        self.people = np.array([people_in(cell.rows, sample.rows.clusters) for cell in sample.cells])
        self._enough = self.people > FEWEST_PEOPLE - 0.5
        kept = ([place for place in stratum.cells if self._enough[place]] for stratum in sample.strata)
        # For each stratum, the places of its cells that have enough people.
        self.compared = [cells for cells in kept if len(cells) > 1]
        places = [place for cells in self.compared for place in cells] or range(len(sample.cells))
        self.smallest = min(places, key=self.people.__getitem__)
        sizes = np.minimum(self.people, self.fit_people) if with_fit else self.people
        tail = unseen_share(sizes[list(places)].min())
        self._tail = max(tail, LEAST_TAIL_UNDER_WINF) if sample.norm == np.inf else tail
        self.ranks = (self._tail, 1 - self._tail)
        self._unit = "held-out rows" if sample.rows.clusters is None else "held-out people"
        self._weighted = "" if sample.rows.weights is None else ", allowing for weights"

    @cached_property
    def shortage(self) -> str | None:
        """Why these rows can promise nothing, if that is so."""
        sample, names = self.sample, self.sample.calibration.group_index.names
        if sample.by_segment:
            need = f"two groups of {FEWEST_PEOPLE} {self._unit}{self._weighted}"
            return None if self.compared else f"Intervals need a segment with {need}."
        sizes = np.zeros(len(names))
        sizes[sample.present] = self.people
        if len(sample.present) == len(names) and self._enough.all():
            return None
        return (
            f"Intervals need {FEWEST_PEOPLE} {self._unit} in every group, "
            f"but {names[sizes.argmin()]} has {sizes.min():.0f}{self._weighted}."
        )

    @property
    def thinnest(self) -> str:
        """The smallest compared cell and its size, for a sentence."""
        name = self._name_of(self.sample.cells[self.smallest])
        return f"{name} has {self.people[self.smallest]:,.0f} {self._unit}{self._weighted}"

    @cached_property
    def left_out(self) -> str:
        """A sentence on the segments that claims about the gap leave out, in whole or in part, if any."""
        cells, index = self.sample.cells, self.sample.calibration.segment_index
        if index is None:
            return ""
        compared = {place for places in self.compared for place in places}
        thin = [cell for place, cell in enumerate(cells) if place not in compared]
        covered = {cells[place].segment for place in compared}
        names = [name for code, name in enumerate(index.names) if code not in covered]
        names += [self._name_of(cell) for cell in thin if cell.segment in covered]
        if not names:
            return ""
        rows = count(sum(len(cell.rows) for cell in thin))
        return f"Too thin to judge, and left out: {listed(names)} ({rows} in all)."

    @cached_property
    def fit_people(self) -> Floats:
        """Each cell's people at the fit, taken to have had as many rows each as they have here."""
        source, cells = self.sample.calibration, self.sample.cells
        return self.people * [_fit_size(source, cell) / cell.rows.effective_size for cell in cells]

    def estimate(self, rule: Rule) -> Estimate:
        adjusted, tail = self._adjusted(rule), (1 - self.confidence) / 2
        bounded = self._gaps(rule, adjusted)
        low, chance = bounded.lower_bound(self.confidence)
        change, resampled = self._error_change(rule, adjusted)
        change_low, change_high = self._quantiles(resampled, [tail, 1 - tail])
        seen, ceiling, high = self._upper_bounds(rule, bounded)
        noise_floor, noise_floor_high = quantiles(chance, [0.5, self.confidence])
        return Estimate(
            seen,
            max(low, 0.0),
            high,
            ceiling,
            noise_floor,
            noise_floor_high,
            change,
            min(change_low, change),
            max(change_high, change),
            self._raw_error[0],
            self._variance,
        )

    def gap(self, rule: Rule) -> float:
        return self._gaps(rule).seen

    def ceiling(self, rule: Rule) -> Ceiling:
        return Ceiling(*self._upper_bounds(rule, self._gaps(rule))[:2])

    def gap_ceiling(self, rule: Rule) -> float:
        """The population's gap is at most this, at the chosen confidence."""
        return self.ceiling(rule).gap_ceiling

    def gap_interval(self, rule: Rule) -> tuple[float, float, float]:
        """The gap on these rows, and its interval's ends."""
        bounded = self._gaps(rule)
        seen, _, high = self._upper_bounds(rule, bounded)
        return seen, max(bounded.lower_bound(self.confidence)[0], 0.0), high

    def fit_allowance(self, rule: Rule) -> float:
        """How far above the tolerance the gap's lower end may lie while the population is that of the fit."""
        adjusted, inflations = self.sample.adjust(rule), np.sqrt(1 + self.people / self.fit_people)
        both = self._gaps(rule, adjusted), self._gaps(rule, adjusted, inflations)
        alone, with_fit = (bounded.lower_bound(self.confidence)[0] for bounded in both)
        met = rule.epsilon + RESOLUTION * rule.calibration.baseline_gap
        # The tolerance is for all ranks, and a gap can lie wholly in the central ones.
        met /= (1 - 2 * self._tail) ** (1 / self.sample.norm)
        return met - rule.epsilon + max(alone - with_fit, 0.0)

    def extra_error(self, rule: Rule) -> tuple[float, float]:
        """The share by which the error grows on these rows, and the most in the population."""
        change, resampled = self._error_change(rule, self._adjusted(rule))
        raw, raw_resampled = self._raw_error
        seen = change / max(raw, 1e-100)
        (ceiling,) = self._quantiles(resampled / np.maximum(raw_resampled, 1e-100), [self.confidence])
        return seen, max(ceiling, seen)

    def _upper_bounds(self, rule: Rule, bounded: BoundedGap) -> tuple[float, float, float]:
        """The gap on these rows, its one-sided bound, and its interval's upper end."""
        seen = bounded.seen
        ceiling, high = bounded.ceilings([self.confidence, (1 + self.confidence) / 2])
        margin = max(ceiling - seen, 0.0)
        # Rows that look much fairer than the rule's own were probably lucky, and would promise too much.
        ceiling = seen + float(np.clip(self._fit_gap(rule) - seen + margin / 2, margin, 3 * margin))
        return seen, ceiling, max(high, ceiling)

    def _fit_gap(self, rule: Rule) -> float:
        """The calibration rows' gap over the same ranks and cells, or 0 if a score has no one result."""
        source = self.sample.calibration
        if not source.keeps_order or source.options.ties == "split":
            return 0.0
        probes, masses = self._fit_curves
        return max(gap(one.results(rule).reshape(-1, FIT_RANKS), self.sample.norm, masses) for one in probes)

    def _gaps(
        self, rule: Rule, adjusted: Sequence[Floats] | None = None, inflations: Floats | None = None
    ) -> BoundedGap:
        """``adjusted`` has every row's result, if those are at hand."""
        sample = self.sample
        if inflations is None and sample.calibration.keeps_order:
            return self._shared_bounds.of([probe.by_cell(rule) for probe in self._read])
        adjusted = adjusted or sample.adjust(rule)
        if sample.calibration.keeps_order:
            bounds = self._bounds(self._cells, inflations)
        else:
            cells = [
                SampledCell(replace(cell.rows, scores=new).take(order), cell.buckets[order])
                for cell, new, order in zip(self._cells, adjusted, map(np.argsort, adjusted), strict=True)
            ]
            bounds, adjusted = self._bounds(cells, inflations), [cell.rows.scores for cell in cells]
        sets = (zip(*one, strict=True) for one in zip(self.compared, bounds.rows, strict=True))
        return bounds.of([[adjusted[place][rows] for place, rows in one] for one in sets])

    def _bounds(self, cells: Sequence[SampledCell], inflations: Floats | None = None) -> GapBounds:
        if inflations is not None:
            cells = [replace(cell, inflation=by) for cell, by in zip(cells, inflations, strict=True)]
        sets = [[cells[place] for place in places] for places in self.compared]
        return GapBounds(sets, self._resampler, self._tail, self.sample.norm, self.people[self.smallest])

    def _adjusted(self, rule: Rule | None) -> list[Floats] | None:
        """Every row's result, unless it is quicker never to hold them all."""
        sample = self.sample
        stands_alone = sample.calibration.keeps_order and sample.error != "rank_error"
        return None if stands_alone and len(sample) > LONG_CELL * len(sample.cells) else sample.adjust(rule)

    def _errors(self, rule: Rule | None, adjusted: list[Floats] | None) -> Iterator[Floats]:
        """Each row's error or, without outcomes, its squared move: all at once, or block by block."""
        sample = self.sample

        def errors(results: Floats, rows: SortedGroup | Sample) -> Floats:
            if rows.outcomes is None:
                return (results - rows.scores) ** 2
            return sample.errors_of(results, rows.outcomes, self._means.weights)

        if adjusted is not None:
            yield errors(np.concatenate(adjusted), sample)
            return
        for block in self._blocks:
            yield errors(block.results(rule), block.rows[0])

    def _error_change(self, rule: Rule, adjusted: list[Floats] | None) -> tuple[float, Floats]:
        """Seen and resampled."""
        both = zip(self._errors(rule, adjusted), self._raw_errors, strict=True)
        return self._means(np.subtract(errors, raw, out=errors) for errors, raw in both)

    def _name_of(self, cell: Cell) -> str:
        source = self.sample.calibration
        group = source.group_index.names[cell.group]
        if cell.segment == OVERALL or source.segment_index is None:
            return group
        return f"{group} in {source.segment_index.names[cell.segment]}"

    def _quantiles(self, resampled: Floats, levels: list[float]) -> list[float]:
        return far_quantiles(resampled, levels, mean_widening(self.people[self.smallest]))

    @cached_property
    def _resampler(self) -> Resampler:
        sample = self.sample
        cells, seed = [cell.rows for cell in sample.cells], sample.calibration.options.random_state
        return Resampler(cells, sample.rows.clusters, self.confidence, seed)

    @cached_property
    def _cells(self) -> list[SampledCell]:
        return list(map(SampledCell, (cell.rows for cell in self.sample.cells), self._resampler.buckets))

    @cached_property
    def _shared_bounds(self) -> GapBounds:
        return self._bounds(self._cells)

    @cached_property
    def _read(self) -> list[Probe]:
        """For each compared set, the rows that the bounds read."""
        return list(map(self.sample.probe, self.compared, self._shared_bounds.rows))

    @cached_property
    def _blocks(self) -> list[Probe]:
        cells = enumerate(self.sample.cells)
        return [self.sample.probe([place], [rows]) for place, cell in cells for rows in blocks(len(cell))]

    @cached_property
    def _fit_curves(self) -> tuple[list[Probe], Floats]:
        (ranks, masses), source = graded_ranks(self._tail, FIT_RANKS), self.sample.calibration

        def at_ranks(cell: Cell) -> SortedGroup:
            curve = source.fit_curve(cell.segment, cell.group)
            assert curve is not None  # only adjusted cells are compared
            return SortedGroup(curve[(ranks * len(curve)).astype(np.intp)])

        sets = ([self.sample.cells[place] for place in places] for places in self.compared)
        return [Probe(source, cells, list(map(at_ranks, cells))) for cells in sets], masses

    @cached_property
    def _means(self) -> CentralMeans:
        return CentralMeans([cell.rows for cell in self.sample.cells], self._tail, self._resampler)

    @cached_property
    def _raw_errors(self) -> list[Floats]:
        return list(self._errors(None, self._adjusted(None)))

    @cached_property
    def _raw_error(self) -> tuple[float, Floats]:
        return self._means(self._raw_errors)

    @cached_property
    def _variance(self) -> float:
        outcomes = [cell.rows.outcomes for cell in self.sample.cells if cell.rows.outcomes is not None]
        if not outcomes:
            return 0.0
        weights = np.split(self._means.weights, self.sample.edges[1:-1])
        total = self._means.weights.sum()
        mean = sum(map(np.dot, outcomes, weights)) / total
        return float(sum(map(np.dot, ((own - mean) ** 2 for own in outcomes), weights)) / total)


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return "; ".join(names[:MOST_NAMED]) + more


def _fit_size(source: Calibration, cell: Cell) -> float:
    """A version 1 rule keeps no sizes. This is then the fewest rows that its knots can have come from."""
    if (size := source.fit_size(cell.segment, cell.group)) is not None:
        return size
    if (curve := source.fit_curve(cell.segment, cell.group)) is None:
        return FEWEST_ROWS
    return max(len(np.unique(curve) if source.options.n_quantiles else curve), FEWEST_ROWS)
