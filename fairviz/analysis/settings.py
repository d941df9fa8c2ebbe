"""Small frozen values that say what to compute. They are also the cache keys."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from fairviz.datasets.bundled import load_bundled
from fairviz.datasets.census import census_dataset
from fairviz.datasets.dataset import Dataset
from fairviz.datasets.pooling import SmallGroups
from fairviz.datasets.synthetic import Simulation, simulate
from fairviz.datasets.upload import Columns, build_dataset
from fairviz.options import Options
from fairviz.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class BundledSource:
    key: str
    grouping: str
    over_50k: bool = False


@dataclass(frozen=True)
class CensusSource:
    fingerprint: str  # stands for the frame: a state and year, or a file's content hash
    frame: "pd.DataFrame" = field(compare=False, repr=False)
    title: str
    grouping: str
    weighted: bool = False
    over_50k: bool = False


@dataclass(frozen=True)
class TableSource:
    fingerprint: str  # stands for the table
    table: Table = field(compare=False, repr=False)
    columns: Columns


Source = Simulation | BundledSource | CensusSource | TableSource


@dataclass(frozen=True)
class Scoring:
    source: Source
    model: str = "given"
    seed: int = 42
    small_groups: SmallGroups = "pool"


@dataclass(frozen=True)
class Settings:
    scoring: Scoring
    options: Options = field(default_factory=Options)
    threshold: float = 0.5


def load_source(source: Source) -> Dataset:
    match source:
        case Simulation():
            return simulate(source)
        case BundledSource():
            return load_bundled(source.key, source.grouping, source.over_50k)
        case CensusSource():
            return census_dataset(
                source.frame, source.title, source.grouping, source.weighted, source.over_50k
            )
        case TableSource():
            return build_dataset(source.table, source.columns)[0]
