"""Small frozen values that say what to compute. They are also the cache keys."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from fairviz.datasets.bundled import load_bundled
from fairviz.datasets.census import census_dataset
from fairviz.datasets.dataset import Dataset
from fairviz.datasets.from_table import build_dataset
from fairviz.datasets.synthetic import Simulation, simulate
from fairviz.evaluation.pipeline import Scope
from fairviz.models.pooling import SmallGroups
from fairviz.rules.options import Options
from fairviz.tables.roles import Columns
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
    threshold: float | None = None
    scope: Scope = "overall"


def load_source(source: Source) -> Dataset:
    match source:
        case Simulation():
            dataset = simulate(source)
            title, truth = f"Simulated: {dataset.about.title}", "The true mean (no model error)"
            return replace(dataset, about=replace(dataset.about, title=title, model_name=truth))
        case BundledSource():
            return load_bundled(source.key, source.grouping, source.over_50k)
        case CensusSource():
            return census_dataset(
                source.frame, source.title, source.grouping, source.weighted, source.over_50k
            )
        case TableSource():
            return build_dataset(source.table, source.columns)[0]
