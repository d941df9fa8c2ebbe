"""The paper's income study, on any table of Census person records."""

from dataclasses import dataclass

import pandas as pd

from fairviz.datasets.census_codes import GROUPINGS, SEGMENTS
from fairviz.datasets.census_file import INCOME, INCOME_FACTOR, OVER_50K, RENAMED, WEIGHT, census_features
from fairviz.datasets.dataset import About, Dataset
from fairviz.datasets.survey import (
    choose_grouping,
    high_income_target,
    income_target,
    survey_dataset,
)
from fairviz.errors import InputError

# The paper's filter: a column, the value it must exceed, and the words for a row that fails.
_FILTERS = (
    ("AGEP", 18, "aged 18 or under"),
    ("COW", 0, "with no class of worker"),
    (INCOME, 0, "with no positive income"),
)
_TOP_CODING = "The Census Bureau top-codes the highest incomes, so gaps at the very top are blurred."
_MIXED_DOLLARS = f"Without the column {INCOME_FACTOR}, incomes may mix several years' dollars."
_RACE_CODING = (
    "The Census Bureau changed how it asks about and codes race in 2020, so far fewer people count as White "
    "alone. Groups from 2020 on do not match earlier ones, and a 5-year file may mix both."
)
NOTES_FOR_UNKNOWN_YEARS = (_MIXED_DOLLARS, _RACE_CODING)


@dataclass(frozen=True)
class CensusOptions:
    groupings: tuple[str, ...]
    has_weights: bool
    has_income: bool  # without it, the only target is over_50k, which every table supports
    segments: tuple[str, ...]


def census_options(frame: pd.DataFrame) -> CensusOptions:
    """What ``census_dataset`` can be asked of this table."""
    groupings, segments = (
        tuple(name for name, columns in definitions.items() if set(columns) <= set(frame))
        for definitions in (GROUPINGS, SEGMENTS)
    )
    return CensusOptions(groupings, WEIGHT in frame, INCOME in frame, segments)


def census_dataset(
    frame: pd.DataFrame,
    title: str,
    grouping: str,
    weighted: bool = False,
    over_50k: bool = False,
    segments: str | None = None,
) -> Dataset:
    """Apply the paper's filter, with log income as the outcome or else income over $50,000."""
    options = census_options(frame)
    definition = choose_grouping({name: GROUPINGS[name] for name in options.groupings}, grouping)
    known_segments = {name: SEGMENTS[name] for name in options.segments}
    if weighted and not options.has_weights:
        raise InputError(f"{title} has no survey weights: the column {WEIGHT} is missing.")
    if not over_50k and not options.has_income:
        raise InputError(f"{title} has no {INCOME} column, so it can only predict income over $50,000.")

    filters = {reason: frame[name] > floor for name, floor, reason in _FILTERS if name in frame}
    if options.has_income:
        target = income_target(frame[INCOME] * _income_factors(frame), over_50k)
    else:
        target = high_income_target(frame[OVER_50K])
        filters[f"where {OVER_50K} is neither 0 nor 1"] = frame[OVER_50K].isin((0, 1))
    if weighted:
        filters["with a missing or negative weight"] = frame[WEIGHT] >= 0

    features = [RENAMED[name] if RENAMED.get(name) in frame else name for name in census_features()]
    notes = []
    if missing := [name for name in features if name not in frame]:
        notes.append(f"Features of the paper that this file lacks: {', '.join(missing)}.")
    if skipped := [f"{name} > {floor}" for name, floor, _ in _FILTERS if name not in frame]:
        notes.append(f"Filters of the paper skipped for lack of a column: {', '.join(skipped)}.")
    notes += _income_notes(frame) if options.has_income else []
    if "RAC1P" in definition and "RELP" not in frame:  # only files from before 2019 have that column
        notes.append(_RACE_CODING)
    weighting = "with survey weights" if weighted else "unweighted"
    provenance = f"American Community Survey person records (US Census Bureau), {weighting}."
    return survey_dataset(
        frame,
        About(title, provenance, notes=tuple(notes)),
        grouping=definition,
        target=target,
        features=[name for name in features if name in frame],
        filters=filters,
        weights=frame[WEIGHT] if weighted else None,
        segments=choose_grouping(known_segments, segments, "segments") if segments else None,
    )


def _income_factors(frame: pd.DataFrame) -> pd.Series | float:
    """Into one year's dollars. The Bureau's files leave out the factor's decimal point."""
    if INCOME_FACTOR not in frame:
        return 1.0
    factors = frame[INCOME_FACTOR].where(frame[INCOME_FACTOR] < 1_000, frame[INCOME_FACTOR] / 1e6)
    if not factors.dropna().between(0.5, 2).all():
        raise InputError(f"{INCOME_FACTOR} must hold the Census Bureau's income factors, such as 1013097.")
    return factors  # a row without one has no income that can be compared


def _income_notes(frame: pd.DataFrame) -> list[str]:
    converted = f"Incomes are converted to the dollars of the survey's last year with {INCOME_FACTOR}."
    return [converted if INCOME_FACTOR in frame else _MIXED_DOLLARS, _TOP_CODING]
