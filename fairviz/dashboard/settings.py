"""Small frozen values that say what to compute. They are also the cache keys."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Final

from fairviz.datasets.bundled import load_bundled
from fairviz.datasets.census import census_dataset
from fairviz.datasets.dataset import Dataset
from fairviz.datasets.from_table import dataset_of
from fairviz.datasets.synthetic import Simulation, simulate
from fairviz.models.base_models import BaseModel
from fairviz.models.pooling import SmallGroups
from fairviz.rules.declared import Scope
from fairviz.rules.options import Options
from fairviz.tables.roles import Columns
from fairviz.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd

# The data sets that are not built in, as a URL names them.
OWN_FILE: Final = "own"
CENSUS_FILE: Final = "census_file"
CENSUS_DOWNLOAD: Final = "census"
# The settings in the score's units. A bound meant for incomes must not clip the next data's probabilities.
AMOUNTS = ("lower", "upper", "cutoff", "person_score", "max_gap", "max_change")


@dataclass(frozen=True)
class BundledSource:
    key: str
    grouping: str
    over_50k: bool = False
    segments: str | None = None


@dataclass(frozen=True)
class CensusSource:
    fingerprint: str  # stands for the frame: a state and year, or a file's digest
    frame: "pd.DataFrame" = field(compare=False, repr=False)
    title: str
    grouping: str
    weighted: bool = False
    over_50k: bool = False
    segments: str | None = None
    owner: str = ""  # the digest of the open file that it came from
    content: bytes | None = field(default=None, compare=False, repr=False)  # of that file, for its export


@dataclass(frozen=True)
class TableSource:
    fingerprint: str  # stands for the table
    table: Table = field(compare=False, repr=False)
    columns: Columns
    owner: str = ""


Source = Simulation | BundledSource | CensusSource | TableSource


@dataclass(frozen=True)
class Scoring:
    source: Source
    model: BaseModel = field(default_factory=BaseModel)
    seed: int = 42
    small_groups: SmallGroups = "pool"
    hold_out: bool | None = None
    estimates_groups: bool = False  # whether the rows need group probabilities
    keeps_training: bool = False  # to share its split with a model that is trained


@dataclass(frozen=True)
class Settings:
    scoring: Scoring
    options: Options = field(default_factory=Options)
    threshold: float | None = None
    scope: Scope = "overall"

    @property
    def owner(self) -> str:
        return owner_of(self.scoring.source)

    def with_options(self, **changes: Any) -> "Settings":
        return replace(self, options=replace(self.options, **changes))

    def with_scoring(self, **changes: Any) -> "Settings":
        return replace(self, scoring=replace(self.scoring, **changes))


def owner_of(source: Source) -> str:
    """The digest of the visitor's file behind it. Empty for built-in data."""
    return source.owner if isinstance(source, TableSource | CensusSource) else ""


def rows_of(source: Source) -> Hashable:
    """Names its people, whichever of their columns are read."""
    if isinstance(source, TableSource | CensusSource):
        return source.fingerprint
    return source.key if isinstance(source, BundledSource) else source


def load_source(source: Source) -> Dataset:
    match source:
        case Simulation():
            dataset = simulate(source)
            title, truth = f"Simulated: {dataset.about.title}", "The true mean (no model error)"
            return replace(dataset, about=replace(dataset.about, title=title, model_name=truth))
        case BundledSource():
            return load_bundled(source.key, source.grouping, source.over_50k, source.segments)
        case CensusSource():
            return census_dataset(
                source.frame, source.title, source.grouping, source.weighted, source.over_50k, source.segments
            )
        case TableSource():
            return dataset_of(source.table, source.columns)
