"""The staged, bounded cache: file, table, splits, scores, fits, views."""

import threading
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

from cachetools import LRUCache, cached

from fairviz.dashboard.settings import Scoring, Settings, Source, load_source
from fairviz.datasets.dataset import Dataset, Scored
from fairviz.evaluation.pipeline import fit_and_evaluate
from fairviz.evaluation.result import Evaluation
from fairviz.models.partition import Partition, partition_rows
from fairviz.models.scoring import score_partition, with_group_probabilities
from fairviz.system.progress import Progress, portion, silent

T = TypeVar("T")
Waiting = AbstractContextManager[object]  # entered only if the result is not ready

# An entry costs one unit, and one more for each ROWS_PER_UNIT rows or CELLS_PER_UNIT maps that it holds.
ROWS_PER_UNIT = 250_000
CELLS_PER_UNIT = 4
UNITS = {"file": 3, "checks": 4, "table": 16, "splits": 16, "scores": 24, "fits": 64, "views": 96}
UNSEEN: Waiting = nullcontext()


class Workspace:
    """Threads may share one: a result wanted by several at once is computed once."""

    def __init__(self) -> None:
        self._stages = {name: _stage(units) for name, units in UNITS.items()}

    def reading(self, key: Hashable, read: Callable[[], T], waiting: Waiting = UNSEEN) -> T:
        """A file, as read in the way that ``key`` names."""
        return self._get("file", key, read, lambda _: 0, waiting)

    def check(self, key: Hashable, measure: Callable[[], T], waiting: Waiting) -> T:
        """A saved rule, measured on a file."""
        return self._get("checks", key, measure, lambda _: 0, waiting)

    def dataset(self, source: Source, waiting: Waiting = UNSEEN) -> Dataset:
        return self._get(
            "table",
            source,
            lambda: load_source(source),
            lambda found: len(found.groups.codes) / ROWS_PER_UNIT,
            waiting,
        )

    def partition(self, scoring: Scoring) -> Partition:
        """One split serves every model."""
        dataset = self.dataset(scoring.source)
        trains_classifier = scoring.estimates_groups and dataset.group_probabilities is None
        keeps_training = scoring.keeps_training or scoring.model.is_trained or trains_classifier
        how = scoring.seed, scoring.small_groups, scoring.hold_out, keeps_training
        return self._get(
            "splits",
            (scoring.source, how),
            lambda: partition_rows(dataset, *how),
            lambda found: len(found.parts) / ROWS_PER_UNIT,
        )

    def scored(self, scoring: Scoring, progress: Progress = silent) -> Scored:
        def score() -> Scored:
            progress(0, "Preparing the data")
            partition = self.partition(scoring)
            scored = score_partition(partition, scoring.model, progress)
            if not scoring.estimates_groups:
                return scored
            progress(0, "Estimating each person's group")
            return with_group_probabilities(scored, partition.dataset, scoring.seed)

        return self._get("scores", scoring, score, lambda found: len(found.parts) / ROWS_PER_UNIT)

    def evaluation(self, settings: Settings, progress: Progress = silent) -> Evaluation:
        """At τ = 1, with its sketches ready. The slider decides where it is solved."""

        def fit() -> Evaluation:
            scored = self.scored(settings.scoring, progress)
            how: dict[str, Any] = {
                "scope": settings.scope,
                "threshold": settings.threshold,
                "default_tau": 1.0,
            }
            progress(0, "Preparing the data")
            found = fit_and_evaluate(scored, settings.options, progress=portion(progress, 0, 0.2), **how)
            found.prepare_sketches(portion(progress, 0.2, 1))
            return found

        return self._get("fits", settings, fit, _weight)

    def view(self, settings: Settings, key: Hashable, build: Callable[[], T], waiting: Waiting = UNSEEN) -> T:
        """Anything else that follows from the settings and ``key``."""
        return self._get(
            "views", (settings, key), build, lambda _: _weight(self.evaluation(settings)), waiting
        )

    def _get(
        self,
        stage: str,
        key: Hashable,
        compute: Callable[[], T],
        weigh: Callable[[T], float],
        waiting: Waiting = UNSEEN,
    ) -> T:
        def entry() -> tuple[T, int]:
            found = compute()
            # The largest entry must still fit, or it would be computed again on every rerun.
            return found, min(1 + int(weigh(found)), UNITS[stage] // 2)

        find = self._stages[stage]
        with UNSEEN if key in find.cache else waiting:
            return find(key, entry)[0]


def _stage(units: int) -> Any:
    cache: LRUCache[Hashable, Any] = LRUCache(units, getsizeof=lambda entry: entry[1])
    return cached(cache, key=lambda key, _: key, condition=threading.Condition())(
        lambda _, compute: compute()
    )


def _weight(evaluation: Evaluation) -> float:
    cells = evaluation.sample.cells
    return len(evaluation.sweep.rows.scores) / ROWS_PER_UNIT + len(cells) / CELLS_PER_UNIT
