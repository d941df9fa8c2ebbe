"""The staged, bounded cache: table, scores, sorted groups, path, readings."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, TypeVar

from cachetools import LRUCache, cached

from fairviz.dashboard.settings import Scoring, Settings, Source, TableSource, load_source
from fairviz.datasets.dataset import Dataset, Scored
from fairviz.evaluation.measuring import HeldOut
from fairviz.evaluation.result import Analysis
from fairviz.evaluation.sweep import Sweep
from fairviz.models.scoring import score_dataset
from fairviz.numerics.curves import SortedGroup
from fairviz.rules.calibration import calibrate, sort_rows
from fairviz.rules.group_index import GroupIndex
from fairviz.rules.kinds import scale_of
from fairviz.rules.options import Options
from fairviz.system.progress import Progress, silent

T = TypeVar("T")
Sorted = tuple[SortedGroup, ...]

# An entry costs one unit, and one more for each ROWS_PER_UNIT rows or KNOTS_PER_UNIT knots that it holds.
ROWS_PER_UNIT = 250_000
KNOTS_PER_UNIT = 10_000
UNITS = {"table": 16, "scores": 24, "sorted": 24, "path": 64, "readings": 64, "views": 96}


class Workspace:
    """Threads may share one: a result wanted by several at once is computed once."""

    def __init__(self) -> None:
        self._stages = {name: _stage(units) for name, units in UNITS.items()}

    def dataset(self, source: Source) -> Dataset:
        return self._get(
            "table",
            source,
            lambda: load_source(source),
            lambda found: len(found.groups.codes) / ROWS_PER_UNIT,
        )

    def scored(self, scoring: Scoring, progress: Progress = silent) -> Scored:
        def score() -> Scored:
            progress(0, "Preparing the data")
            dataset = self.dataset(scoring.source)
            return score_dataset(
                dataset,
                scoring.model,
                seed=scoring.seed,
                small_groups=scoring.small_groups,
                progress=progress,
            )

        return self._get("scores", scoring, score, lambda found: len(found.parts) / ROWS_PER_UNIT)

    def analysis(self, settings: Settings, progress: Progress = silent) -> Analysis:
        def analyse() -> Analysis:
            sweep = self._sweep(settings.scoring, settings.options, progress)
            return Analysis(settings, self.scored(settings.scoring), sweep, progress)

        return self._get("readings", settings, analyse, lambda found: _weight(found.sweep))

    def other_ties(self, analysis: Analysis, progress: Progress = silent) -> Analysis | None:
        """The same analysis under the other treatment of ties, where that makes a difference."""
        if not analysis.sweep.ties_matter:
            return None
        options = analysis.settings.options
        other = replace(options, ties="split" if options.ties == "keep" else "keep")
        return self.analysis(replace(analysis.settings, options=other), progress)

    def view(self, analysis: Analysis, key: Hashable, build: Callable[[], T]) -> T:
        """Anything else that follows from an analysis and ``key``."""
        return self._get("views", (analysis.settings, key), build, lambda _: _weight(analysis.sweep))

    def _sorted(self, scoring: Scoring, link: str, progress: Progress) -> tuple[Sorted, Sorted]:
        def sort() -> tuple[Sorted, Sorted]:
            scored, options = self.scored(scoring, progress), Options(link=link)
            progress(0, "Sorting each group")
            return sort_rows(scored.calibration, options), sort_rows(scored.test, options)

        return self._get(
            "sorted", (scoring, link), sort, lambda found: 2 * sum(map(len, found[1])) / ROWS_PER_UNIT
        )

    def _sweep(self, scoring: Scoring, options: Options, progress: Progress) -> Sweep:
        def solve() -> Sweep:
            fitting, testing = self._sorted(scoring, options.link, progress)
            scored = self.scored(scoring)
            source, labels = scoring.source, scored.test.groups.labels
            named = source.group_index if isinstance(source, TableSource) else GroupIndex
            group_index = named(labels, scored.members)
            calibration, scale = (
                calibrate(fitting, group_index, options),
                scale_of(scored.about, options.link),
            )
            if options.ties == "split":
                return Sweep(calibration, HeldOut.matched(scored.test, calibration, scale), progress)
            return Sweep(calibration, HeldOut(testing, calibration, scale), progress)

        return self._get("path", (scoring, options), solve, _weight)

    def _get(self, stage: str, key: Hashable, compute: Callable[[], T], weigh: Callable[[T], float]) -> T:
        def entry() -> tuple[T, int]:
            found = compute()
            # The largest entry must still fit, or it would be computed again on every rerun.
            return found, min(1 + int(weigh(found)), UNITS[stage] // 2)

        return self._stages[stage](key, entry)[0]


def _stage(units: int) -> Callable[[Hashable, Callable[[], Any]], Any]:
    cache: LRUCache[Hashable, Any] = LRUCache(units, getsizeof=lambda entry: entry[1])
    return cached(cache, key=lambda key, _: key, condition=threading.Condition())(
        lambda _, compute: compute()
    )


def _weight(sweep: Sweep) -> float:
    return (
        sum(map(len, sweep.held_out.groups)) / ROWS_PER_UNIT
        + sweep.calibration.curves.size / KNOTS_PER_UNIT
        + len(sweep.held_out.groups) / 10
    )
