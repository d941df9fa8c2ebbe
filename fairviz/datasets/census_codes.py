"""Readable groups and segments from the Census Bureau's codes."""

from itertools import pairwise

from fairviz.datasets.survey import Grouping

_RACES = {
    1: "White",
    2: "Black",
    3: "American Indian",
    4: "Alaska Native",
    5: "American Indian or Alaska Native, other",
    6: "Asian",
    7: "Pacific Islander",
    8: "Some other race",
    9: "Two or more races",
}
_SEXES = {1: "Male", 2: "Female"}
# Each label holds from its code up to the next.
_EDUCATION = {
    1: "No diploma",
    16: "High school",
    18: "Some college",
    21: "Bachelor's",
    22: "Graduate degree",
    25: "",
}
_OCCUPATIONS = {  # the 2010 and 2018 code lists share these ranges
    1: "Management",
    500: "Business, finance",
    1000: "Computing, science",
    2000: "Education, law, arts",
    3000: "Health professions",
    3600: "Services",
    4700: "Sales",
    5000: "Office",
    6000: "Farming, building, repair",
    7700: "Production",
    9000: "Transport, military",
    9900: "",
}


def _by_code(starts: dict[int, str]) -> dict[int, str]:
    return {code: starts[start] for start, end in pairwise(starts) for code in range(start, end)}


GROUPINGS: dict[str, Grouping] = {
    "White / non-White": {"RAC1P": dict.fromkeys(_RACES, "Non-White") | {1: "White"}},
    "White / Black / Asian": {"RAC1P": {code: _RACES[code] for code in (1, 2, 6)}},
    "All races": {"RAC1P": _RACES},
    "Sex": {"SEX": _SEXES},
    "Race × sex": {"RAC1P": _RACES, "SEX": _SEXES},
}
SEGMENTS: dict[str, Grouping] = {
    "Education": {"SCHL": _by_code(_EDUCATION)},
    "Occupation": {"OCCP": _by_code(_OCCUPATIONS)},
}
