"""The two survey tables that ship with fairviz."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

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
    has_over_50k: bool = False

    @property
    def groupings(self) -> tuple[str, ...]:
        """Readable names. The first is the default."""
        return tuple(self.definitions)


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

BUNDLED = {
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
        has_over_50k=True,
    ),
}


def load_bundled(key: str, grouping: str, over_50k: bool = False) -> Dataset:
    """Load a table of ``BUNDLED``, with log pay as the outcome or else income over $50,000."""
    if key not in BUNDLED:
        raise InputError(f"Unknown bundled table {key!r}: choose from {', '.join(BUNDLED)}.")
    table = BUNDLED[key]
    if over_50k and not table.has_over_50k:
        raise InputError(f"{table.title} has no yearly income to compare with ${HIGH_INCOME:,}.")
    frame = pd.read_csv(storage.SITE / "data" / f"{key}.csv.gz")
    if key == "cps1988":
        target, filters = Target(np.log(frame["wage"]), "log weekly wage"), {}
    else:
        target = income_target(frame["income"], over_50k)
        filters = {"aged 18 or under": frame["age"] > 18, "with no positive income": frame["income"] > 0}
    return survey_dataset(
        frame,
        About(table.title, table.provenance),
        grouping=choose_grouping(table.definitions, grouping),
        target=target,
        features=list(table.features),
        filters=filters,
    )
