"""What a study needs to compute, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from fairviz.plotting.chart import Chart
from fairviz.studies.cache import Job
from fairviz.studies.trials import Record


@dataclass(frozen=True, eq=False)
class StudyTable:
    key: str  # names downloads
    title: str
    frame: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Findings:
    charts: list[Chart]
    tables: list[StudyTable]
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class StudyResult(Findings):
    computed_at: datetime  # of the oldest replication, in UTC
    from_cache: bool  # whether any replication came from disk


@dataclass(frozen=True, eq=False)
class Plan:
    jobs: list[Job]
    report: Callable[[list[Record]], Findings]  # takes a record per job, in their order
