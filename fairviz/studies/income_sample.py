"""Which records the income studies run on, and whether they are the paper's."""

from dataclasses import dataclass
from functools import cache

import pandas as pd

from fairviz.datasets.bundled import BUNDLED, CALIFORNIA, bundled_path
from fairviz.datasets.census import NOTES_FOR_UNKNOWN_YEARS, census_options
from fairviz.datasets.census_download import cached_census
from fairviz.errors import InputError
from fairviz.studies import published, trials
from fairviz.studies.cache import Job
from fairviz.studies.request import CensusTable, Request
from fairviz.studies.trials import Record

_NO_COMPARISON = "The published numbers are shown for reference, and no agreement with them is claimed."


@dataclass(frozen=True)
class IncomeSample:
    census: CensusTable

    @classmethod
    def chosen(cls, request: Request) -> "IncomeSample":
        if request.census is None:
            frame = cached_census("CA", 2018)
            return cls(_bundled() if frame is None else CensusTable("ACS California 2018", frame))
        options = census_options(request.census.frame)
        if not (options.has_income and trials.TWO_RACES in options.groupings):
            raise InputError(
                f"The income studies need the columns PINCP and RAC1P in {request.census.title}."
            )
        return cls(request.census)

    @property
    def title(self) -> str:
        return self.census.title

    def jobs(self, grouping: str, model: str, seeds: range) -> list[Job]:
        settings = [{"grouping": grouping, "model": model, "seed": seed} for seed in seeds]
        data = (self.census.frame, self.title)
        return [Job(trials.census_incomes, one, data, self.census.fingerprint) for one in settings]

    def is_papers(self, record: Record) -> bool:
        """As far as counts can tell: the paper gives no checksum."""
        return (
            record["filtered_rows"] == published.ACS_ROWS
            and record["rows"] in (published.ACS_ROWS, published.ACS_THREE_ROWS)
            and record["has_every_feature"]
        )

    def data_notes(self, record: Record) -> list[str]:
        needless = NOTES_FOR_UNKNOWN_YEARS if self.census is _bundled() else ()
        return [note for note in record["notes"] if note not in needless]

    def note(self, record: Record) -> str:
        if self.census is _bundled():
            return (
                f"This is a different sample from the paper's: {record['rows']:,} rows of the bundled table "
                f"{self.title}, which has neither the paper's {published.ACS_ROWS:,} rows nor all of its "
                f"features. {_NO_COMPARISON} "
                "To run the paper's sample, download or supply the California 2018 person file."
            )
        if self.is_papers(record):
            return (
                f"This is the paper's sample, as far as counts can tell: {self.title} has its "
                f"{published.ACS_ROWS:,} rows after its filter, and all of its features."
            )
        if record["filtered_rows"] != published.ACS_ROWS:
            cause = (
                f"has {record['filtered_rows']:,} rows after the paper's filter, not {published.ACS_ROWS:,}"
            )
        elif record["has_every_feature"]:
            cause = f"has {record['rows']:,} rows in the three groups, not {published.ACS_THREE_ROWS:,}"
        else:
            cause = f"has the paper's {published.ACS_ROWS:,} rows, but lacks some of its features"
        return f"This is a different sample from the paper's: {self.title} {cause}. {_NO_COMPARISON}"


@cache
def _bundled() -> CensusTable:
    return CensusTable(BUNDLED[CALIFORNIA].title, pd.read_csv(bundled_path(CALIFORNIA)))
