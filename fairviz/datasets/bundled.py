"""The survey tables that ship with fairviz."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from fairviz.datasets.census_codes import GROUPINGS, SEGMENTS
from fairviz.datasets.dataset import About, Dataset
from fairviz.datasets.survey import (
    HIGH_INCOME,
    Grouping,
    Target,
    choose_grouping,
    income_target,
    survey_dataset,
)
from fairviz.errors import InputError
from fairviz.system import storage


@dataclass(frozen=True, eq=False)
class BundledTable:
    title: str
    provenance: str
    features: tuple[str, ...]
    definitions: Mapping[str, Grouping]
    segment_definitions: Mapping[str, Grouping]
    has_over_50k: bool = False

    @property
    def groupings(self) -> tuple[str, ...]:
        """Readable names. The first is the default."""
        return tuple(self.definitions)

    @property
    def segments(self) -> tuple[str, ...]:
        return tuple(self.segment_definitions)


_ETHNICITY = {"ethnicity": {"cauc": "White", "afam": "Black"}}
_REGION = {"region": {name: name.title() for name in ("northeast", "midwest", "south", "west")}}
_METRO = {"smsa": {"yes": "Metropolitan", "no": "Non-metropolitan"}}
_SEX = {"gender": {"male": "Male", "female": "Female"}}
_WHITE_OR_NOT = {"race": {"white": "White"} | dict.fromkeys(("black", "asian", "other"), "Non-White")}
_AGE = {
    "age": {
        age: "19 to 34" if age < 35 else "35 to 54" if age < 55 else "55 and over" for age in range(19, 100)
    }
}
_MARRIED = {"married": {"yes": "Married", "no": "Not married"}}
_YEARS_OF_SCHOOL = {
    "education": dict.fromkeys(range(12), "Under 12 years")
    | {12: "12 years"}
    | dict.fromkeys(range(13, 16), "13 to 15 years")
    | dict.fromkeys(range(16, 19), "16 years or more")
}
_DEGREE = {"edu": {"hs or lower": "High school or less", "college": "College", "grad": "Graduate degree"}}

CALIFORNIA = "california2018"
PREDICTED_INCOME = "PREDICTED_PINCP"
BUNDLED = {
    CALIFORNIA: BundledTable(
        "California incomes (ACS 2018)",
        "34,425 Californians at work, from the US Census Bureau's 2018 American Community Survey, without "
        "survey weights. Not the paper's sample. The bundled predictions come from Poisson gradient boosting "
        "on age, education, occupation, class of worker, marital status and birthplace, but not sex or race. "
        "Each is made by a model that did not see that person (five-fold cross-fitting). The Bureau "
        "top-codes the highest incomes.",
        ("AGEP", "COW", "SCHL", "MAR", "OCCP", "POBP", "SEX"),
        {"Sex": GROUPINGS["Sex"]} | GROUPINGS,
        SEGMENTS,
        has_over_50k=True,
    ),
    "cps1988": BundledTable(
        "US men's wages (CPS 1988)",
        "28,155 men aged 18 to 70 in the US Census Bureau's March 1988 Current Population Survey, with "
        "weekly wages in 1992 dollars (Bierens and Ginther, 2001; R package AER). Not the paper's data.",
        ("education", "experience", "smsa", "region", "parttime"),
        {
            "White / Black": _ETHNICITY,
            "Region": _REGION,
            "Metropolitan or not": _METRO,
            "Race × region": _ETHNICITY | _REGION,
        },
        {"Education": _YEARS_OF_SCHOOL},
    ),
    "acs2012": BundledTable(
        "US incomes (ACS 2012 sample)",
        "A 2,000-person teaching sample of the US Census Bureau's 2012 American Community Survey, without "
        "survey weights (R package openintro). Not the paper's California sample.",
        (
            "age",
            "edu",
            "employment",
            "hrs_work",
            "time_to_work",
            "gender",
            "married",
            "citizen",
            "lang",
            "disability",
        ),
        {
            "Sex": _SEX,
            "White / non-White": _WHITE_OR_NOT,
            "Age": _AGE,
            "Sex × marital status": _SEX | _MARRIED,
        },
        {"Education": _DEGREE},
        has_over_50k=True,
    ),
}


def bundled_path(key: str) -> Path:
    return storage.SITE / "data" / f"{key}.csv.gz"


def load_bundled(key: str, grouping: str, over_50k: bool = False, segments: str | None = None) -> Dataset:
    """Load a table of ``BUNDLED``, with pay as the outcome or else income over $50,000."""
    if key not in BUNDLED:
        raise InputError(f"Unknown bundled table {key!r}: choose from {', '.join(BUNDLED)}.")
    table = BUNDLED[key]
    if over_50k and not table.has_over_50k:
        raise InputError(f"{table.title} has no yearly income to compare with ${HIGH_INCOME:,}.")
    frame, about = pd.read_csv(bundled_path(key)), About(table.title, table.provenance)
    filters: dict[str, pd.Series] = {}
    scores = None
    if key == CALIFORNIA:
        target = income_target(frame["PINCP"], over_50k, in_dollars=True)
        scores = None if over_50k else frame[PREDICTED_INCOME]
        about = replace(about, model_name="Bundled gradient boosting", uses_group=False)
    elif key == "cps1988":
        target = Target(np.log(frame["wage"]), "predicted weekly wage", amounts=frame["wage"])
    else:
        target = income_target(frame["income"], over_50k)
        filters = {"aged 18 or under": frame["age"] > 18, "with no positive income": frame["income"] > 0}
    return survey_dataset(
        frame,
        about,
        grouping=choose_grouping(table.definitions, grouping),
        target=target,
        features=list(table.features),
        filters=filters,
        segments=choose_grouping(table.segment_definitions, segments, "segments") if segments else None,
        scores=scores,
    )
